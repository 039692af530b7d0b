// One step of an interior-point method for a problem that is not convex. The KKT matrix [H + delta I, A'; A, 0] is held
// in james-bowman/sparse and gonum types, and delta grows until its inertia says that the step descends.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

const variables, constraints = 3000, 1000

func kkt(delta float64) *sparse.CSR {
	k := sparse.NewDOK(variables+constraints, variables+constraints)
	for i := range variables {
		const curvature, barrier = -0.5, 0.2
		k.Set(i, i, curvature+barrier+delta)
		row := variables + i/3 // each constraint sums three variables
		k.Set(row, i, 1)
		k.Set(i, row, 1)
	}
	return k.ToCSR()
}

func main() {
	ctx, delta := context.Background(), 0.0
	f := must(cholesky.FactorizeLDL(ctx, must(crs.FromGonum(kkt(delta)))))
	for must(f.Inertia()) != (cholesky.Inertia{Positive: variables, Negative: constraints}) {
		delta = max(1e-3, 10*delta)
		check(f.Refactorize(ctx, must(crs.FromGonum(kkt(delta)))))
	}
	fmt.Printf("delta %g gives the inertia %+v\n", delta, must(f.Inertia()))

	rhs := mat.NewVecDense(variables+constraints, nil)
	for i := range rhs.Len() {
		rhs.SetVec(i, float64(i%7))
	}
	var step, residual mat.VecDense
	check(cholesky.SolveVecTo(f, &step, rhs))
	residual.MulVec(crs.View(must(crs.FromGonum(kkt(delta)))), &step)
	fmt.Println("the step solves the system:", mat.EqualApprox(&residual, rhs, 1e-12))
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
