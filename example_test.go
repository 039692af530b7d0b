package tacho_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

// pair returns the matrix [a b; b c].
func pair(a, b, c float64) *crs.Matrix[float64] {
	m, err := crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{a, b, b, c})
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func ExampleFactorize() {
	f, err := tacho.Factorize(context.Background(), pair(4, 1, 3), nil)
	if err != nil {
		log.Fatal(err)
	}
	x := make([]float64, 2)
	if err := f.Solve(x, []float64{6, 7}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", x)
	for _, p := range f.Phases() {
		if p.Work.Flops > 0 {
			fmt.Println(p.Name, p.Work.Flops, "flops")
		}
	}
	// Output:
	// [1.000 2.000]
	// factor 5 flops
	// solve 8 flops
	// check 8 flops
}

// A saddle point has a zero on its diagonal, so it gets LDL'.
func ExampleSolve() {
	b := crs.Dense[float64]{Rows: 2, Cols: 1, Stride: 1, Data: []float64{4, 1}}
	r, err := tacho.Solve(context.Background(), b, b, pair(2, 1, 0), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f by %s, inertia %+v, %d warnings\n", b.Data, r.Method, r.Inertia, len(r.Warnings))
	// Output: [1.000 2.000] by ldl, inertia {Positive:1 Negative:1 Zero:0}, 0 warnings
}

// One analysis serves every matrix of its pattern, and a refactorization changes the method if it must.
func ExampleAnalyze() {
	ctx, a := context.Background(), pair(4, 1, 3)
	analysis, err := tacho.Analyze(ctx, a.Pattern(), nil)
	if err != nil {
		log.Fatal(err)
	}
	f, err := tacho.Factorize(ctx, a, &tacho.Options{Analysis: analysis})
	if err != nil {
		log.Fatal(err)
	}
	for _, coupling := range []float64{2, 5} {
		if err := f.Refactorize(ctx, pair(4, coupling, 3)); err != nil {
			log.Fatal(err)
		}
		s, err := f.Summary()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: sign %d, log-determinant %.3f\n", s.Method, s.DeterminantSign, s.LogDet)
	}
	// Output:
	// cholesky: sign 1, log-determinant 2.079
	// ldl: sign -1, log-determinant 2.565
}

func ExampleLoad() {
	ctx := context.Background()
	f, err := tacho.Factorize(ctx, pair(4, 1, 3), nil)
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := f.Save(ctx, &file); err != nil {
		log.Fatal(err)
	}
	if f, err = tacho.Load[float64](ctx, &file, nil); err != nil {
		log.Fatal(err)
	}
	x := []float64{6, 7}
	if err := f.Solve(x, x); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", x)
	// Output: [1.000 2.000]
}

// A matrix that is singular to rounding is factored, and its summary warns.
func ExampleFactor_Summary() {
	f, err := tacho.Factorize(context.Background(), pair(1, 1, 1+0x1p-51), nil)
	if err != nil {
		log.Fatal(err)
	}
	s, err := f.Summary()
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range s.Warnings {
		fmt.Println(w.Kind)
	}
	// Output: singular
}
