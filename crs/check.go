package crs

import (
	"math"

	"github.com/tacho-solver/tacho/internal/rowsort"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/task"
)

// The tolerances of CheckHermitian admit an assembly that summed the two triangles in different orders.
const (
	doubleTolerance = 1e-12
	singleTolerance = 1e-5
)

// CheckFinite returns a [*NotFiniteError] if a value is infinite or NaN.
func (a *Matrix[T]) CheckFinite() error {
	for k, v := range a.values {
		if !scalar.IsFinite(v) {
			i := 0
			for a.pattern.rowStart[i+1] <= k {
				i++
			}
			return &NotFiniteError{Row: i, Col: a.pattern.columns[k], Value: scalar.Complex(v)}
		}
	}
	return nil
}

// CheckHermitian returns a [*NotSquareError] or a [*NotSymmetricError] unless, for every i and j,
//
//	|A(i,j) - conj A(j,i)| <= tol * max(|A(i,j)|, |A(j,i)|, sqrt|A(i,i) A(j,j)|),
//
// where tol is 1e-12 in double precision and 1e-5 in single. Scaling A to D A D does not change the outcome.
// An entry that is not stored counts as zero; values that are not finite are left to [Matrix.CheckFinite].
// Zero threads means GOMAXPROCS. The error is the same on any number, and one thread allocates nothing.
func (a *Matrix[T]) CheckHermitian(threads int) error {
	p := a.pattern
	if p.rows != p.cols {
		return &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	if a.upperMirrorsLower(threads) {
		return nil
	}
	i, j, found := a.firstMismatch(scalar.IsComplex[T]())
	if !found {
		return nil
	}
	e := &NotSymmetricError{Row: i, Col: j, Value: scalar.Complex(a.At(i, j)), Mirror: scalar.Complex(a.At(j, i)),
		Complex: scalar.IsComplex[T]()}
	if i != j {
		e.OnlyTriangle = a.onlyTriangle()
	}
	if e.Complex {
		_, _, found = a.firstMismatch(false)
		e.ComplexSymmetric = !found
	}
	return e
}

// upperMirrorsLower settles the usual case with one search for each pair: every entry of the upper triangle agrees
// with its mirror image, and those images are the whole lower triangle.
func (a *Matrix[T]) upperMirrorsLower(threads int) bool {
	if threads = task.Threads(threads); threads == 1 || a.pattern.rows <= rowsort.RowsPerTask {
		unpaired, agree := a.compareUpper(0, a.pattern.rows)
		return agree && unpaired == 0
	}
	tallies := make([]struct {
		unpaired int
		differ   bool
	}, threads)
	task.Chunks(threads, a.pattern.rows, rowsort.RowsPerTask, func(worker, lo, hi int) {
		unpaired, agree := a.compareUpper(lo, hi)
		tallies[worker].unpaired += unpaired
		tallies[worker].differ = tallies[worker].differ || !agree
	})
	unpaired := 0
	for _, t := range tallies {
		if t.differ {
			return false
		}
		unpaired += t.unpaired
	}
	return unpaired == 0
}

// compareUpper checks the upper triangle of rows [lo, hi), and returns their lower entries less the images found.
func (a *Matrix[T]) compareUpper(lo, hi int) (unpaired int, agree bool) {
	p, conjugate := a.pattern, scalar.IsComplex[T]()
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
			if a.values[k] != mirror && a.differ(i, j, a.values[k], mirror) {
				return 0, false
			}
		}
	}
	return unpaired, true
}

func (a *Matrix[T]) firstMismatch(conjugate bool) (i, j int, found bool) {
	p := a.pattern
	for i := range p.rows {
		for k := p.rowStart[i]; k < p.rowStart[i+1]; k++ {
			j := p.columns[k]
			mirror := a.At(j, i)
			if conjugate {
				mirror = scalar.Conj(mirror)
			}
			if a.values[k] != mirror && a.differ(i, j, a.values[k], mirror) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// differ applies the tolerance. The roots are taken apart, so that their product cannot overflow or vanish.
func (a *Matrix[T]) differ(i, j int, x, y T) bool {
	tolerance := doubleTolerance
	if scalar.IsSingle[T]() {
		tolerance = singleTolerance
	}
	gap := scalar.Abs(x - y)
	return gap > tolerance*max(scalar.Abs(x), scalar.Abs(y)) &&
		gap > tolerance*math.Sqrt(scalar.Abs(a.At(i, i)))*math.Sqrt(scalar.Abs(a.At(j, j)))
}

func (a *Matrix[T]) onlyTriangle() Triangle {
	p := a.pattern
	var lower, upper bool
	for i := range p.rows {
		for k := p.rowStart[i]; k < p.rowStart[i+1]; k++ {
			lower = lower || p.columns[k] < i && a.values[k] != 0
			upper = upper || p.columns[k] > i && a.values[k] != 0
		}
	}
	switch {
	case lower == upper:
		return 0
	case lower:
		return Lower
	}
	return Upper
}
