package cholesky_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

func secondDifference() *crs.Matrix[float64] {
	a, err := crs.New(3, 3, []int{0, 2, 5, 7}, []int{0, 1, 0, 1, 2, 1, 2}, []float64{2, -1, -1, 2, -1, -1, 2})
	if err != nil {
		log.Fatal(err)
	}
	return a
}

func ExampleFactorizeMixed() {
	m, err := cholesky.FactorizeMixed(context.Background(), secondDifference())
	if err != nil {
		log.Fatal(err)
	}
	x := make([]float64, 3)
	if err := m.Solve(x, []float64{0, 0, 4}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.12f, fell back: %t\n", x, m.Fallback() != "")
	// Output: [1.000000000000 2.000000000000 3.000000000000], fell back: false
}

func ExampleFactor_InverseDiagonal() {
	ctx := context.Background()
	f, err := cholesky.Factorize(ctx, secondDifference())
	if err != nil {
		log.Fatal(err)
	}
	variances, err := f.InverseDiagonal(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", variances)
	// Output: [0.75 1 0.75]
}

func ExampleFactorizeSchur() {
	s, err := cholesky.FactorizeSchur(context.Background(), secondDifference(), []int{0, 2})
	if err != nil {
		log.Fatal(err)
	}
	complement, err := s.Complement()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", complement.Data)
	// Output: [1.5 -0.5 -0.5 1.5]
}
