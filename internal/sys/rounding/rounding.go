// Package rounding tells whether rounding explains the gap between an entry and its mirror image, by the rule that
// crs.Matrix.CheckHermitian states.
//
// An entry that cancelled to nearly zero is no measure of its own error, so its two rows must give one. Their diagonal
// entries do in a definite matrix, but are too small in a saddle-point system and too large under a penalty. The
// neighbours tell these apart: |A(i,k)|^2 / |A(k,k)| scales under D A D as A(i,i) does.
package rounding

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// The tolerances admit an assembly that summed the two triangles in different orders.
const (
	doubleTolerance = 1e-12
	singleTolerance = 1e-5
)

// A Judge holds a square matrix by sorted rows.
type Judge[T scalar.Number] struct {
	RowStart, Columns []int
	Values            []T
	Conjugate         bool // the matrix is meant to be Hermitian, and not equal to its plain transpose

	lower, upper bool // that triangle stands for the matrix
	measured     bool // a pair of rows has been
	rows         []RowScale
}

// ImaginaryDiagonal returns the first row of a square matrix whose diagonal entry has an imaginary part that is not
// finite, or more than rounding. With lower or upper, that triangle stands for a Hermitian matrix.
func ImaginaryDiagonal[T scalar.Number](rowStart, columns []int, values []T, lower, upper bool) (row int, found bool) {
	if !scalar.IsComplex[T]() {
		return 0, false
	}
	r := Judge[T]{RowStart: rowStart, Columns: columns, Values: values, Conjugate: true, lower: lower, upper: upper}
	for i := range len(rowStart) - 1 {
		v := r.onDiagonal(i)
		if part := imag(scalar.Complex(v)); part != 0 && (!scalar.IsFinite(part) || !r.Explains(i, i, v, scalar.Conj(v))) {
			return i, true
		}
	}
	return 0, false
}

// A RowScale holds low and high as square roots, so that their products cannot overflow or vanish.
type RowScale struct{ diagonal, offDiagonal, low, high float64 }

func (r *Judge[T]) tolerance() float64 {
	if scalar.IsSingle[T]() {
		return singleTolerance
	}
	return doubleTolerance
}

func (r *Judge[T]) at(i, j int) T {
	if at, found := slices.BinarySearch(r.Columns[r.RowStart[i]:r.RowStart[i+1]], j); found {
		return r.Values[r.RowStart[i]+at]
	}
	return 0
}

func (r *Judge[T]) onDiagonal(i int) T { return r.at(i, i) }

// FirstMismatch returns the first entry in the rows [lo, hi) of a whole matrix whose gap the rule does not explain.
func (r *Judge[T]) FirstMismatch(lo, hi int) (i, j int, found bool) {
	for i := lo; i < hi; i++ {
		for k := r.RowStart[i]; k < r.RowStart[i+1]; k++ {
			j := r.Columns[k]
			mirror := r.at(j, i)
			if r.Conjugate {
				mirror = scalar.Conj(mirror)
			}
			if r.Values[k] != mirror && !r.Explains(i, j, r.Values[k], mirror) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// Sides reports whether the rows [lo, hi) have a nonzero below the diagonal, and one above it.
func (r *Judge[T]) Sides(lo, hi int) (lower, upper bool) {
	for i := lo; i < hi && (!lower || !upper); i++ {
		for k := r.RowStart[i]; k < r.RowStart[i+1]; k++ {
			lower = lower || r.Columns[k] < i && r.Values[k] != 0
			upper = upper || r.Columns[k] > i && r.Values[k] != 0
		}
	}
	return lower, upper
}

// Scales measures every row. The caller may replace the scales of those that are not whole here.
func (r *Judge[T]) Scales() []RowScale {
	r.measureRows()
	r.measured = true
	return r.rows
}

func (r *Judge[T]) diagonal(i int) float64 {
	if r.Conjugate {
		return math.Abs(scalar.Re(r.onDiagonal(i)))
	}
	return scalar.Abs(r.onDiagonal(i))
}

// within reports whether the gap between x and y is within the tolerance of scale, or is not a number.
func (r *Judge[T]) within(i, j int, x, y T, scale float64) bool {
	if i == j {
		y = scalar.FromReal[T](scalar.Re(x))
	}
	return !(scalar.Abs(x-y) > r.tolerance()*scale)
}

// PlainlyExplains is the part of the rule that needs no look at the rows. x is A(i,j), and y what A(j,i) says of it.
func (r *Judge[T]) PlainlyExplains(i, j int, x, y T) bool {
	if r.within(i, j, x, y, max(scalar.Abs(x), scalar.Abs(y))) {
		return true
	}
	d, e := r.diagonal(i), r.diagonal(j)
	if r.tolerance()*max(d, e) >= min(d, e) { // the larger may be a penalty
		return r.within(i, j, x, y, min(d, e))
	}
	return r.within(i, j, x, y, math.Sqrt(d)*math.Sqrt(e))
}

// Explains is the whole rule. Where the plain part does not settle the matter, it measures the two rows. The first such pair
// usually shows that the matrix is unsymmetric; at the second it measures every row, once.
func (r *Judge[T]) Explains(i, j int, x, y T) bool {
	if r.PlainlyExplains(i, j, x, y) {
		return true
	}
	var u, v RowScale
	if r.measured || r.lower || r.upper {
		if r.rows == nil {
			r.measureRows()
		}
		u, v = r.rows[i], r.rows[j]
	} else {
		u, v, r.measured = r.measureRow(i), r.measureRow(j), true
	}
	largest := max(u.offDiagonal, v.offDiagonal, min(u.diagonal, v.diagonal))
	return r.within(i, j, x, y, max(u.low*v.low, min(u.high*v.high, largest)))
}

func (r *Judge[T]) startRow(i int) RowScale {
	d := r.diagonal(i)
	return RowScale{diagonal: d, high: math.Sqrt(d)}
}

// eachNeighbour visits the finite entries of a row that count, off the diagonal.
func (r *Judge[T]) eachNeighbour(i int, visit func(k int, size float64)) {
	for at := r.RowStart[i]; at < r.RowStart[i+1]; at++ {
		k, size := r.Columns[at], scalar.Abs(r.Values[at])
		if (k < i && !r.upper || k > i && !r.lower) && scalar.IsFinite(size) {
			visit(k, size)
		}
	}
}

// measureRow takes a whole matrix.
func (r *Judge[T]) measureRow(i int) RowScale {
	s := r.startRow(i)
	r.eachNeighbour(i, func(k int, size float64) { s.meet(size, r.diagonal(k), r.tolerance()) })
	return s
}

func (r *Judge[T]) measureRows() {
	r.rows = make([]RowScale, len(r.RowStart)-1)
	for i := range r.rows {
		r.rows[i] = r.startRow(i)
	}
	for i := range r.rows {
		r.eachNeighbour(i, func(k int, size float64) {
			if r.rows[i].meet(size, r.rows[k].diagonal, r.tolerance()); r.lower || r.upper {
				r.rows[k].meet(size, r.rows[i].diagonal, r.tolerance())
			}
		})
	}
}

// meet takes in an entry off the diagonal, and the diagonal entry of the neighbour that it leads to.
func (s *RowScale) meet(size, neighbour, tolerance float64) {
	s.offDiagonal = max(s.offDiagonal, size)
	switch {
	case neighbour > 0:
		suggested := min(size/math.Sqrt(neighbour), math.MaxFloat64)
		s.low = max(s.low, min(suggested, math.Sqrt(s.diagonal)))
		// Beside a multiplier's vanishing diagonal, this row's own is the measure, however small its units make it.
		if neighbour >= tolerance*s.diagonal {
			s.high = max(s.high, suggested)
		}
	case s.diagonal == 0:
		s.high = max(s.high, math.Sqrt(size))
	}
}
