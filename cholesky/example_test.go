package cholesky_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

func Example() {
	ctx := context.Background()
	a, err := crs.FromTriplets(3, 3, []int{0, 1, 1, 2, 2}, []int{0, 0, 1, 1, 2}, []float64{2, -1, 2, -1, 2})
	if err != nil {
		log.Fatal(err)
	}
	f, err := cholesky.Factorize(ctx, a, cholesky.WithTriangle(crs.Lower))
	if err != nil {
		log.Fatal(err)
	}
	x := make([]float64, 3)
	if err := f.Solve(x, []float64{0, 0, 4}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", x)

	a.Values()[0] = -2 // the same pattern, with other values
	if e, ok := errors.AsType[*cholesky.NotPositiveDefiniteError](f.Refactorize(ctx, a)); ok {
		fmt.Println("not positive definite at row", e.Row)
	}
	// Output:
	// [1 2 3]
	// not positive definite at row 0
}
