package crs

import (
	"sort"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/sys/rounding"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// CheckFinite returns a [*NotFiniteError] if a value is infinite or NaN.
func (a *Matrix[T]) CheckFinite() error {
	for k, v := range a.values {
		if !scalar.IsFinite(v) {
			i := sort.SearchInts(a.pattern.rowStart, k+1) - 1
			return &NotFiniteError{Row: i, Col: a.pattern.columns[k], Value: scalar.Complex(v)}
		}
	}
	return nil
}

// CheckHermitian returns a [*NotSquareError] or a [*NotSymmetricError] unless A equals its conjugate transpose to
// rounding. The gap between A(i,j) and conj A(j,i), or the imaginary part of A(i,i), may be 1e-12 in double precision,
// and 1e-5 in single, of the largest of
//
//	|A(i,j)|, |A(j,i)|, sqrt(low(i) low(j)), min(sqrt(high(i) high(j)), m),
//
// and of sqrt(d(i) d(j)), unless one of those two is under the tolerance of the other.
// With d(i) = |Re A(i,i)|, a neighbour k suggests the size |A(i,k)|^2 / d(k) for that entry, as eliminating k would.
// low(i) is d(i), lowered to the largest suggestion, so that a penalty on the diagonal hides nothing. high(i) is d(i),
// raised to the largest suggestion of a k with d(k) >= tolerance * d(i), so that a zero diagonal still has a scale;
// where both are zero, k suggests |A(i,k)|. m is the largest entry of rows i and j but the larger of their diagonal ones.
//
// An entry that is not stored counts as zero; values that are not finite are left to [Matrix.CheckFinite].
// Zero threads means GOMAXPROCS. The error is the same on any number. One thread allocates nothing, unless a gap is over
// what its pair, d(i) and d(j) alone allow.
func (a *Matrix[T]) CheckHermitian(threads int) error {
	return a.checkMirror(threads, scalar.IsComplex[T]())
}

// CheckSymmetric is [Matrix.CheckHermitian] for the plain transpose, with d(i) = |A(i,i)|.
func (a *Matrix[T]) CheckSymmetric(threads int) error { return a.checkMirror(threads, false) }

func (a *Matrix[T]) checkMirror(threads int, conjugate bool) error {
	p := a.pattern
	if p.rows != p.cols {
		return &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	if a.upperMirrorsLower(threads, conjugate) {
		return nil
	}
	judge := a.judge(conjugate)
	i, j, found := judge.FirstMismatch(0, p.rows)
	if !found {
		return nil
	}
	e := &NotSymmetricError{Row: i, Col: j, Value: scalar.Complex(a.At(i, j)), Mirror: scalar.Complex(a.At(j, i)),
		Complex: conjugate}
	if i != j {
		e.OnlyTriangle = a.onlyTriangle()
	}
	if e.Complex {
		e.ComplexSymmetric = a.checkMirror(threads, false) == nil
	}
	return e
}

func (a *Matrix[T]) judge(conjugate bool) rounding.Judge[T] {
	return rounding.Judge[T]{RowStart: a.pattern.rowStart, Columns: a.pattern.columns, Values: a.values, Conjugate: conjugate}
}

// upperMirrorsLower settles the usual case with one search for each pair: every entry of the upper triangle agrees
// with its mirror image, and those images are the whole lower triangle.
func (a *Matrix[T]) upperMirrorsLower(threads int, conjugate bool) bool {
	if threads = task.Threads(threads); threads == 1 || a.pattern.rows <= rowsort.RowsPerTask {
		unpaired, agree := a.compareUpper(0, a.pattern.rows, conjugate)
		return agree && unpaired == 0
	}
	var total atomic.Int64
	var differ atomic.Bool
	task.Chunks(threads, a.pattern.rows, rowsort.RowsPerTask, func(_, lo, hi int) {
		unpaired, agree := a.compareUpper(lo, hi, conjugate)
		total.Add(int64(unpaired))
		if !agree {
			differ.Store(true)
		}
	})
	return !differ.Load() && total.Load() == 0
}

// compareUpper checks the upper triangle of rows [lo, hi), and returns their lower entries less the images found.
func (a *Matrix[T]) compareUpper(lo, hi int, conjugate bool) (unpaired int, agree bool) {
	p, judge := a.pattern, a.judge(conjugate)
	for i := lo; i < hi; i++ {
		for k := p.rowStart[i]; k < p.rowStart[i+1]; k++ {
			j := p.columns[k]
			var mirror T
			if j < i {
				unpaired++
				continue
			} else if j == i {
				mirror = a.values[k]
			} else if m := p.find(j, i); m >= 0 {
				mirror = a.values[m]
				unpaired--
			}
			if conjugate {
				mirror = scalar.Conj(mirror)
			}
			if a.values[k] != mirror && !judge.PlainlyExplains(i, j, a.values[k], mirror) {
				return 0, false
			}
		}
	}
	return unpaired, true
}

func (a *Matrix[T]) onlyTriangle() Triangle {
	judge := a.judge(false)
	switch lower, upper := judge.Sides(0, a.pattern.rows); {
	case lower == upper:
		return 0
	case lower:
		return Lower
	}
	return Upper
}
