// One step of an interior-point method for a problem that is not convex. In the KKT matrix [H + delta I, A'; A, 0],
// delta grows until the inertia says that the step descends.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

const variables, constraints, n = 3000, 1000, variables + constraints

func main() {
	ctx, delta := context.Background(), 0.0
	eye := crs.Diagonal(slices.Repeat([]float64{1}, constraints))
	h := crs.Diagonal(slices.Repeat([]float64{-0.3}, variables))
	var a, kkt crs.Matrix[float64]
	check(a.SetBlocks([][]*crs.Matrix[float64]{{eye, eye, eye}}, 0)) // each constraint sums three variables
	blocks := [][]*crs.Matrix[float64]{{h, a.Transpose()}, {&a, nil}}
	check(kkt.SetBlocks(blocks, 0))
	f := must(tacho.Factorize(ctx, &kkt, nil))
	for must(f.Summary()).Inertia.Positive != variables {
		next := max(1e-3, 10*delta)
		floats.AddConst(next-delta, h.Values())
		delta = next
		check(kkt.SetBlocks(blocks, 0))
		check(f.Refactorize(ctx, &kkt))
	}
	fmt.Printf("delta %g gives the inertia %+v\n", delta, must(f.Summary()).Inertia)

	rhs, step := floats.Span(make([]float64, n), 0, 1), make([]float64, n)
	check(f.Solve(step, rhs))
	check(kkt.MulVec(step, step))
	fmt.Println("the step solves the system:", floats.EqualApprox(step, rhs, 1e-12))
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
