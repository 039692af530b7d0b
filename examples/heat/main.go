// Heat flows over a square plate of linear triangles, from an edge that is held at 1 to one that is held at 0.
// The matrix M + dt K is assembled and factored once, and each implicit Euler step is one solve.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

const side, n, h, dt, steps = 101, side * side, 1.0 / (side - 1), 2e-4, 500

func main() {
	var triangles [][]int // the right angle comes first
	var edges []int
	for cell := range (side - 1) * (side - 1) {
		k := cell + cell/(side-1)
		triangles = append(triangles, []int{k, k + 1, k + side}, []int{k + side + 1, k + side, k + 1})
	}
	for k := 0; k < n; k += side {
		edges = append(edges, k, k+side-1)
	}
	var m, a, constrained crs.Matrix[float64]
	mesh := must(crs.NewElementAssembly(n, triangles, 0))
	check(m.SetAssembled(mesh, slices.Repeat([]float64{2, 1, 1, 1, 2, 1, 1, 1, 2}, len(triangles)), 0))
	check(a.SetAssembled(mesh, slices.Repeat([]float64{2, -1, -1, -1, 1, 0, -1, 0, 1}, len(triangles)), 0))
	check(a.SetSum(1, &m, dt*12/(h*h), &a, 0)) // m is M over h^2/24, and a was 2 K
	held, temperatures := must(crs.NewDirichlet(a.Pattern(), edges)), slices.Repeat([]float64{1, 0}, side)
	check(constrained.SetConstrained(&a, held, 0))
	f := must(tacho.Factorize(context.Background(), &constrained, nil))

	u, b := make([]float64, n), make([]float64, n)
	for range steps {
		check(m.MulVec(b, u))
		check(a.Lift(b, held, temperatures))
		check(f.Solve(u, b))
	}
	fmt.Printf("centre temperature %.2f, exactly %.2f\n", u[n/2], 0.5-2/math.Pi*math.Exp(-math.Pi*math.Pi*dt*steps))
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
