// Gauss-Newton closes a loop of planar poses (x, y, angle). The pattern of J'J is analyzed once, each step
// refactors it, and the selected inverse of the last factor gives the marginal covariances.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

const (
	poses, radius = 400, 20.0
	sigma         = 0.01 // of each measurement
)

// An edge measures pose j from pose i.
type edge struct {
	i, j int
	seen [3]float64
}

// relative returns pose j as pose i sees it, and its derivatives by the two poses.
func relative(x []float64, i, j int) ([3]float64, [3][6]float64) {
	sin, cos := math.Sincos(x[3*i+2])
	dx, dy := x[3*j]-x[3*i], x[3*j+1]-x[3*i+1]
	ahead, left := cos*dx+sin*dy, cos*dy-sin*dx
	return [3]float64{ahead, left, x[3*j+2] - x[3*i+2]},
		[3][6]float64{{-cos, -sin, left, cos, sin, 0}, {sin, -cos, -ahead, -sin, cos, 0}, {0, 0, -1, 0, 0, 1}}
}

// linearize returns J'J, J'r and r'r. Zeros stay in the pattern, so every step has the same one.
func linearize(x []float64, edges []edge) (*crs.Matrix[float64], []float64, float64) {
	rows, cols, values := []int{0, 1, 2}, []int{0, 1, 2}, []float64{1e10, 1e10, 1e10} // pins the first pose
	gradient, cost := make([]float64, len(x)), 0.0
	for _, e := range edges {
		predicted, jacobian := relative(x, e.i, e.j)
		unknowns := [6]int{3 * e.i, 3*e.i + 1, 3*e.i + 2, 3 * e.j, 3*e.j + 1, 3*e.j + 2}
		for k, row := range jacobian {
			r := (predicted[k] - e.seen[k]) / sigma
			cost += r * r
			for a, i := range unknowns {
				gradient[i] += row[a] / sigma * r
				for b, j := range unknowns {
					rows, cols, values = append(rows, i), append(cols, j), append(values, row[a]*row[b]/(sigma*sigma))
				}
			}
		}
	}
	return must(crs.FromTriplets(len(x), len(x), rows, cols, values)), gradient, cost
}

func main() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	var x []float64
	for i := range poses {
		angle := 2 * math.Pi * float64(i) / poses
		x = append(x, radius*math.Sin(angle), radius*(1-math.Cos(angle)), angle)
	}
	var edges []edge
	for i := range poses {
		for _, j := range []int{(i + 1) % poses, (i + 5) % poses} {
			seen, _ := relative(x, i, j)
			for k := range seen {
				seen[k] += sigma * rng.NormFloat64()
			}
			edges = append(edges, edge{i, j, seen})
		}
	}
	for i := 3; i < len(x); i++ {
		x[i] += 0.1 * rng.NormFloat64() // a poor first guess
	}

	normal, step, cost := linearize(x, edges)
	f := must(cholesky.Factorize(ctx, normal))
	for range 10 {
		check(f.Solve(step, step))
		for i := range x {
			x[i] -= step[i]
		}
		normal, step, cost = linearize(x, edges)
		check(f.Refactorize(ctx, normal))
	}
	fmt.Printf("cost for each degree of freedom %.1f\n", cost/float64(3*len(edges)-3*(poses-1)))

	covariance := must(must(f.SelectedInverse(ctx)).On(normal.Pattern()))
	for _, i := range []int{1, poses / 2} {
		fmt.Printf("pose %d is known to %.2f\n", i, math.Sqrt(covariance.At(3*i, 3*i)+covariance.At(3*i+1, 3*i+1)))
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
