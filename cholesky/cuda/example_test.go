package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/crs"
)

// A program that wants the CPU where there is no GPU says so: the package never falls back by itself.
func Example() {
	ctx := context.Background()
	a, err := crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{4, 1, 1, 3})
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := cholesky.Analyze(ctx, a.Pattern())
	if err != nil {
		log.Fatal(err)
	}

	var factor interface{ Solve(x, b []float64) error }
	device, err := cuda.Open()
	if _, missing := errors.AsType[*cuda.UnavailableError](err); missing {
		factor, err = cholesky.Factorize(ctx, a, cholesky.WithAnalysis(analysis))
	} else if err == nil {
		defer device.Close() // and the factor with it
		factor, err = cuda.Factorize(ctx, device, analysis, a)
	}
	if err != nil {
		log.Fatal(err)
	}

	x := make([]float64, 2)
	if err := factor.Solve(x, []float64{6, 7}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", x)
	// Output: [1.000 2.000]
}
