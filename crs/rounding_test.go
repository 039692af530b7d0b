package crs_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rounding"
)

// squareOf stores the values that are not zero, given by rows.
func squareOf[T crs.Scalar](values ...T) *crs.Matrix[T] {
	n := int(math.Sqrt(float64(len(values))))
	var is, js []int
	var vs []T
	for k, v := range values {
		if v != 0 {
			is, js, vs = append(is, k/n), append(js, k%n), append(vs, v)
		}
	}
	return must(crs.FromTriplets(n, n, is, js, vs))
}

func times(s float64, values []complex128) *crs.Matrix[complex128] {
	a := squareOf(values...)
	for k := range a.Values() {
		a.Values()[k] *= complex(s, 0)
	}
	return a
}

func imaginaryRow[T crs.Scalar](a *crs.Matrix[T], side crs.Triangle) int {
	rowStart, columns := a.Pattern().Arrays()
	if i, found := rounding.ImaginaryDiagonal(rowStart, columns, a.Values(), side == crs.Lower, side == crs.Upper); found {
		return i
	}
	return -1
}

func TestRoundingIsToldFromAsymmetryWhateverTheDiagonal(t *testing.T) {
	// The entry g is rounding at 5.6e-17, and asymmetry at 1e-9.
	for name, matrix := range map[string]func(g complex128) []complex128{
		"definite":             func(g complex128) []complex128 { return []complex128{4, 1, 1 + 4*g, 4} },
		"cancelled entry":      func(g complex128) []complex128 { return []complex128{4, 0, g, 4} },
		"graded diagonal":      func(g complex128) []complex128 { return []complex128{1e11, 0, 3e5 * g, 1} },
		"zero diagonal":        func(g complex128) []complex128 { return []complex128{2, 0, 1, 0, 2, g, 1, 0, 0} },
		"tiny diagonal":        func(g complex128) []complex128 { return []complex128{2, 0, 1, 0, 2, 0, 1, g, -1e-30} },
		"beside a tiny one":    func(g complex128) []complex128 { return []complex128{2, g, 1, 0, 2, 1, 1, 1, -1e-30} },
		"no diagonal":          func(g complex128) []complex128 { return []complex128{0, g, 1, 0, 0, 1, 1, 1, 0} },
		"small units, in B":    func(g complex128) []complex128 { return []complex128{2e-21, 0, 1, 0, 2e-21, g, 1, 0, 0} },
		"small units, in H":    func(g complex128) []complex128 { return []complex128{2e-21, 1e-21 * g, 1, 0, 1e-21, 2, 1, 2, 0} },
		"large units":          func(g complex128) []complex128 { return []complex128{2e11, 0, 1, 0, 2e11, g, 1, 0, 0} },
		"barrier term":         func(g complex128) []complex128 { return []complex128{1e-30, 0, 1, 0, 2, g, 1, 0, 0} },
		"penalty elsewhere":    func(g complex128) []complex128 { return []complex128{1e30, 1, 1, 1, 3, g, 1, 0, 3} },
		"penalty in the row":   func(g complex128) []complex128 { return []complex128{1e30, g, 1, 0, 3, 1, 1, 1, 3} },
		"penalty, multiplier":  func(g complex128) []complex128 { return []complex128{1e30, g, 1, 0, 3, 1, 1, 1, 0} },
		"a scaled row":         func(g complex128) []complex128 { return []complex128{1e30, 1e15, 1e15, 1e15, 3, g, 1e15, 0, 3} },
		"in the zero block":    func(g complex128) []complex128 { return []complex128{2, 1, 1, 1, 0, g, 1, 0, 0} },
		"imaginary diagonal":   func(g complex128) []complex128 { return []complex128{g * 1i, 1 - 1i, 1 + 1i, 3} },
		"imaginary, last":      func(g complex128) []complex128 { return []complex128{3, 1 - 1i, 1 + 1i, 1e-20 + g*1i} },
		"imaginary, hollow":    func(g complex128) []complex128 { return []complex128{g * 1i, 1, 1, 0} },
		"imaginary, all noise": func(g complex128) []complex128 { return []complex128{3e-17 + g*1i, 1, 1, 1e-17 - g*1i} },
	} {
		for _, s := range []float64{1e-250, 1, 1e250} {
			for g, passes := range map[complex128]bool{5.6e-17: true, 1e-9: false, 0.5: false} {
				a := times(s, matrix(g))
				if err := errors.Join(a.CheckHermitian(1), a.ConjTranspose().CheckHermitian(1)); (err == nil) != passes {
					t.Errorf("%s, gap %g, times %g: got %v", name, g, s, err)
				}
				for _, side := range []crs.Triangle{crs.Lower, crs.Upper} {
					want := must(a.Hermitian(side)).CheckHermitian(1)
					if got := imaginaryRow(a, side); (got < 0) != (want == nil) {
						t.Errorf("%s, gap %g, times %g: the %v triangle gives row %d, and the whole %v", name, g, s, side, got, want)
					}
				}
			}
		}
	}
}

func TestScalingTheRowsOfADefiniteMatrixDoesNotChangeTheVerdict(t *testing.T) {
	const n = 6
	rng := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		for gap, passes := range map[float64]bool{1e-15: true, 1e-9: false} {
			values := make([]float64, n*n)
			for i := range n {
				values[i*n+i], values[i*n+(i+1)%n], values[(i+1)%n*n+i] = 3, -1, -1
			}
			values[3] = gap
			for i := range n {
				d := math.Ldexp(1, rng.IntN(200)-100)
				for j := range n {
					values[i*n+j] *= d
					values[j*n+i] *= d
				}
			}
			if err := squareOf(values...).CheckHermitian(1); (err == nil) != passes {
				t.Fatalf("a gap of %g in %g gives %v", gap, values, err)
			}
		}
	}
}

func TestOneTriangleIsRefusedBesideAPenaltyOrAZeroDiagonal(t *testing.T) {
	for _, a := range []*crs.Matrix[float64]{squareOf(1e30, 0, -1, 2), squareOf(2, 0, -1, 1e30), squareOf(2.0, 0, 1, 0), squareOf(0.0, 0, 1, 0)} {
		if e, ok := errors.AsType[*crs.NotSymmetricError](a.CheckHermitian(1)); !ok || e.OnlyTriangle != crs.Lower {
			t.Errorf("%v gives %v", a.Values(), e)
		}
	}
}

func TestTheCheckOfTheDiagonalReadsOneTriangleAndIsUsuallyFree(t *testing.T) {
	a := squareOf[complex64](1e-7i, 0, 1, 3)
	if lower, upper := imaginaryRow(a, crs.Lower), imaginaryRow(a, crs.Upper); lower != -1 || upper != 0 {
		t.Errorf("the lower triangle gives %v, and the upper %v", lower, upper)
	}
	if row := imaginaryRow(squareOf(1, 0, 0, complex(1, math.NaN())), crs.Upper); row != 1 {
		t.Errorf("a NaN gives row %d", row)
	}
	usual := squareOf(4+1e-16i, 1, 1e-17, 1, 3, 0, 0, 2e-17, 5)
	if n := testing.AllocsPerRun(2, func() { must(imaginaryRow(usual, crs.Upper), usual.CheckHermitian(1)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
