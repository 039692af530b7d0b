// A robot drives in a spiral, and maps planar poses (x, y, angle). Once it has a map, each new pose and each loop closure
// is one update of the factor of J'J, and the map is rebuilt only when the summary calls for it. Gauss-Newton then polishes
// the map by refactorizations, and the selected inverse gives the marginal covariances.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

const (
	lap, closing = 100, 3 // every third pose sees the one that is a lap behind it
	sigma        = 0.01   // the error of each measurement
)

// A measurement is pose j as pose i sees it. Pose -1 is the origin.
type measurement struct {
	i, j int
	seen []float64
}

type graph struct {
	*rand.Rand
	x            []float64 // where the measurements are linearized
	measurements []measurement
}

func truth(i int) []float64 {
	angle, radius := 2*math.Pi*float64(i)/lap, 20+float64(i)/lap
	return []float64{radius * math.Sin(angle), -radius * math.Cos(angle), angle}
}

// relative returns pose b as pose a sees it, and the rows of its derivative by the two.
func relative(a, b []float64) ([]float64, []float64) {
	sin, cos := math.Sincos(a[2])
	dx, dy := b[0]-a[0], b[1]-a[1]
	ahead, left := cos*dx+sin*dy, cos*dy-sin*dx
	return []float64{ahead, left, b[2] - a[2]}, []float64{-cos, -sin, left, cos, sin, 0, sin, -cos, -ahead, -sin, cos, 0, 0, 0, -1, 0, 0, 1}
}

func (g *graph) blur(v []float64) []float64 {
	for k := range v {
		v[k] += sigma * g.NormFloat64()
	}
	return v
}

// drive adds a pose, and returns its measurements: the odometry, and perhaps a loop closure.
func (g *graph) drive() []measurement {
	j, known := len(g.x)/3, len(g.measurements)
	g.x = append(g.x, g.blur(truth(j))...)
	for _, i := range []int{j - 1, j - lap} {
		if i == j-1 || i >= 0 && j%closing == 0 {
			seen, _ := relative(truth(i), truth(j))
			g.measurements = append(g.measurements, measurement{i, j, g.blur(seen)})
		}
	}
	return g.measurements[known:]
}

// linearize returns the residuals of some measurements, and W = J'. Zeros stay in its pattern, which so never varies.
func (g *graph) linearize(measurements []measurement) (residual []float64, w *crs.Matrix[float64]) {
	var rows, cols []int
	var values []float64
	for _, m := range measurements {
		from := truth(-1)
		if m.i >= 0 {
			from = g.x[3*m.i:]
		}
		predicted, derivative := relative(from, g.x[3*m.j:])
		for k, d := range derivative {
			if pose := []int{m.i, m.j}[k/3%2]; pose >= 0 {
				rows, cols, values = append(rows, 3*pose+k%3), append(cols, len(residual)+k/6), append(values, d)
			}
		}
		residual = append(residual, floats.SubTo(predicted, predicted, m.seen)...)
	}
	return residual, must(crs.FromTriplets(len(g.x), len(residual), rows, cols, values))
}

// normal returns J'J and the gradient of all measurements, with their squared residual.
func (g *graph) normal() (a *crs.Matrix[float64], gradient []float64, cost float64) {
	residual, w := g.linearize(g.measurements)
	gradient = make([]float64, len(g.x))
	check(w.MulVec(gradient, residual))
	return must(must(crs.NewRowGram[float64](w.Pattern(), 0, 0)).Compute(w, nil, 0)), gradient, floats.Dot(residual, residual)
}

// A clock keeps the times of each kind of step.
type clock map[string][]float64

func (c clock) time(name string, step func()) {
	start := time.Now()
	step()
	c[name] = append(c[name], time.Since(start).Seconds())
}

func run(mapped, steps int) clock {
	ctx, g, times := context.Background(), &graph{Rand: rand.New(rand.NewPCG(1, 2))}, clock{}
	var f *tacho.Factor[float64]
	var a *crs.Matrix[float64]
	var gradient, step []float64
	rebuild := func() {
		a, gradient, _ = g.normal()
		times.time("rebuild", func() { f = must(tacho.Factorize(ctx, a, nil)) })
	}
	for range mapped {
		g.drive()
	}
	rebuild()
	for k := 1; k <= steps; k++ {
		measured := g.drive()
		residual, w := g.linearize(measured) // it has three more rows than the factor
		times.time([]string{"odometry", "loop closure"}[len(measured)-1], func() { check(f.Update(ctx, w)) })
		step, gradient = make([]float64, len(g.x)), append(gradient, 0, 0, 0)
		check(w.MulVec(step, residual))
		floats.Add(gradient, step)
		times.time("solve", func() { check(f.Solve(step, gradient)) }) // the map is now x - step
		if k%25 == 0 && must(f.Summary()).Reorder {
			floats.Sub(g.x, step)
			clear(step)
			rebuild()
		}
	}

	var cost float64
	for range 5 {
		floats.Sub(g.x, step)
		a, gradient, cost = g.normal()
		check(f.Refactorize(ctx, a))
		check(f.Solve(step, gradient))
	}
	fmt.Printf("cost for each degree of freedom %.1f\n", cost/(sigma*sigma)/float64(3*len(g.measurements)-len(g.x)))
	covariance := must(must(f.SelectedInverse(ctx)).Diagonal()) // over sigma^2
	for _, i := range []int{0, mapped + steps - 1} {
		fmt.Printf("pose %d is known to %.2f\n", i, sigma*math.Sqrt(covariance[3*i]+covariance[3*i+1]))
	}
	return times
}

func main() {
	times := run(10_000, 600)
	for _, name := range []string{"odometry", "loop closure", "solve", "rebuild"} {
		fmt.Printf("%-12s %4d times %7.2f ms each\n", name, len(times[name]), 1e3*floats.Sum(times[name])/float64(len(times[name])))
	}
}

func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
