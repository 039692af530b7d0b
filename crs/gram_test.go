package crs_test

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

func TestGramProductsAreTheirSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const rows, cols = 9, 14
	var is, js []int
	var values []complex128
	for range 30 {
		is, js, values = append(is, rng.IntN(rows-1)), append(js, rng.IntN(cols)), append(values, complex(rng.Float64(), rng.Float64()))
	}
	a, _ := crs.FromTriplets(rows, cols, is, js, values)
	d := make([]float64, cols)
	for j := range d {
		d[j] = rng.NormFloat64()
	}
	for _, triangle := range []crs.Triangle{0, crs.Lower, crs.Upper} {
		byRows, _ := crs.NewRowGram[complex128](a.Pattern(), triangle, 0)
		byColumns, _ := crs.NewColumnGram[complex128](a.Pattern().Transpose(), triangle, 0)
		for g, factor := range map[*crs.Gram[complex128]]*crs.Matrix[complex128]{byRows: a, byColumns: a.ConjTranspose()} {
			if allocations := testing.AllocsPerRun(2, func() { _, _ = g.Compute(factor, d, 1) }); allocations > 0 {
				t.Errorf("a repeated product allocates %v times", allocations)
			}
			for k := range rows * rows {
				i, l, want := k/rows, k%rows, 0i
				for j := 0; j < cols && (triangle != crs.Lower || l <= i) && (triangle != crs.Upper || l >= i); j++ {
					want += a.At(i, j) * complex(d[j], 0) * cmplx.Conj(a.At(l, j))
				}
				if got := g.Matrix().At(i, l); cmplx.Abs(got-want) > 1e-14 {
					t.Fatalf("%v: entry (%d, %d) is %v, want %v", triangle, i, l, got, want)
				}
			}
			if _, err := g.Compute(factor, d[1:], 1); err == nil {
				t.Error("a short diagonal is taken")
			}
		}
	}
}
