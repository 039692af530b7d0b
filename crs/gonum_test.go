package crs_test

import (
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
)

func counting(n int) []float64 {
	values := make([]float64, n)
	for k := range values {
		values[k] = float64(k + 1)
	}
	return values
}

// bandOnly hides all of a matrix's structure but its bandwidth.
type bandOnly struct{ mat.Banded }

// structured returns a matrix of every type that stores a few entries a row, and its transposes.
func structured(n int) (all []mat.Matrix) {
	diagonal, band := mat.NewDiagDense(n, counting(n)), mat.NewBandDense(n, n+1, 1, 2, counting(4*n))
	triangle, three := mat.NewTriBandDense(n, 1, mat.Lower, counting(2*n)), mat.NewTridiag(n, counting(n-1), counting(n), counting(n)[1:])
	definite := mat.NewSymBandDense(n, 1, nil)
	for i := range n {
		definite.SetSymBand(i, min(i+1, n-1), -1)
		definite.SetSymBand(i, i, 4)
	}
	var factor mat.BandCholesky
	factor.Factorize(mat.NewSymBandDense(min(n, 2000), 1, definite.RawSymBand().Data[:2*min(n, 2000)])) // whose estimate of the condition is quadratic
	csr := crs.ToSparse(must(crs.FromGonum(band)))
	for _, m := range []mat.Matrix{
		diagonal, diagonal.TBand(), diagonal.TTri(), diagonal.TTriBand(), band, band.TBand(), band.DiagView(),
		triangle, triangle.TBand(), triangle.TTri(), triangle.TTriBand(), three, three.TBand(), definite, &factor,
		bandOnly{band},
		csr, csr.ToCSC(), csr.ToCOO(), csr.ToDOK(), sparse.NewDIA(n, n+1, counting(n)), sparse.NewVector(n, []int{1}, []float64{2}),
	} {
		all = append(all, m, m.T(), mat.Transpose{Matrix: mat.Transpose{Matrix: m}})
	}
	return all
}

func TestStructuredMatricesAreCopiedWithoutWalkingTheirZeros(t *testing.T) {
	for _, m := range structured(5) {
		if !mat.Equal(crs.View(must(crs.FromGonum(m))), m) {
			t.Errorf("%T changed the matrix", m)
		}
	}
	if testing.Short() {
		return
	}
	// A walk over every position of these would outlast the test's time limit.
	const n = 100_000
	for _, m := range structured(n) {
		if a := must(crs.FromGonum(m)); a.NNZ() == 0 || a.NNZ() > 4*n {
			t.Errorf("%T gives %d entries", m, a.NNZ())
		}
	}
}
