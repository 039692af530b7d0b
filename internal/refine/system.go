// Package refine measures and improves solutions of Hermitian systems, whichever factorization gave them.
package refine

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/task"
)

// A System is a Hermitian matrix as the user stored it: whole if Triangle is zero, else as that triangle.
type System[T scalar.Number] struct {
	Matrix   *crs.Matrix[T]
	Triangle crs.Triangle
}

// row returns the entries of row i that count: those on the diagonal or in a whole matrix, which stand for
// themselves, and those that stand for their mirror images too. Both are ranges of the matrix's arrays.
func (s System[T]) row(i int) (ownLo, ownHi, mirroredLo, mirroredHi int) {
	start, columns := s.Matrix.Pattern().Arrays()
	lo, hi := start[i], start[i+1]
	if s.Triangle == 0 {
		return lo, hi, hi, hi
	}
	if s.Triangle == crs.Upper && lo < hi && columns[lo] == i {
		return lo, lo + 1, lo + 1, hi
	}
	before, found := slices.BinarySearch(columns[lo:hi], i)
	diagonal, after := lo+before, lo+before
	if found {
		after++
	}
	if s.Triangle == crs.Lower {
		return diagonal, after, lo, diagonal
	}
	return diagonal, after, after, hi
}

// Check returns an error unless the matrix is Hermitian. Of a triangle, that asks for a real diagonal.
func (s System[T]) Check(threads int) error {
	if s.Triangle == 0 {
		// A factorization reads one triangle, and would not notice a NaN in the other.
		if err := s.Matrix.CheckFinite(); err != nil {
			return err
		}
		return s.Matrix.CheckHermitian(threads)
	}
	if !scalar.IsComplex[T]() {
		return nil
	}
	n, _ := s.Matrix.Dims()
	for i := range n {
		d := scalar.Complex(s.Matrix.At(i, i))
		if math.IsNaN(imag(d)) || math.IsInf(imag(d), 0) {
			return &crs.NotFiniteError{Row: i, Col: i, Value: d}
		}
		if math.Abs(imag(d)) > 100*scalar.Roundoff[T]()*math.Abs(real(d)) {
			return &crs.NotSymmetricError{Row: i, Col: i, Value: d, Mirror: d, Complex: true}
		}
	}
	return nil
}

// CheckFinite returns a [*crs.NotFiniteError] if an entry that counts is infinite or NaN.
func (s System[T]) CheckFinite() error {
	if s.Triangle == 0 {
		return s.Matrix.CheckFinite()
	}
	return s.Matrix.Triangle(s.Triangle, 0).CheckFinite()
}

// Norm returns the largest sum of moduli of a row: both the 1-norm and the infinity norm.
func (s System[T]) Norm() float64 {
	n, _ := s.Matrix.Dims()
	_, columns := s.Matrix.Pattern().Arrays()
	values, sums := s.Matrix.Values(), make([]float64, n+1)
	doubles, isDouble := any(values).([]float64)
	abs := func(p int) float64 {
		if isDouble {
			return math.Abs(doubles[p])
		}
		return scalar.Abs(values[p])
	}
	for i := range n {
		lo, hi, mirroredLo, mirroredHi := s.row(i)
		sum := 0.0
		for p := lo; p < hi; p++ {
			sum += abs(p)
		}
		for p := mirroredLo; p < mirroredHi; p++ {
			a := abs(p)
			sum, sums[columns[p]] = sum+a, sums[columns[p]]+a
		}
		sums[i] += sum
	}
	return slices.Max(sums)
}

// columnsPerTask fill a cache line of doubles.
const columnsPerTask = 8

// Subtract sets R -= A X. Threads take columns, so each sum has one order.
func (s System[T]) Subtract(r, x crs.Dense[T], threads int) {
	if x.Rows == 0 {
		return
	}
	if s.Matrix.NNZ()*x.Cols < 1<<20 {
		threads = 1
	}
	task.Chunks(threads, x.Cols, columnsPerTask, func(_, lo, hi int) {
		s.subtract(Columns(r, lo, hi), Columns(x, lo, hi))
	})
}

func (s System[T]) subtract(r, x crs.Dense[T]) {
	_, columns := s.Matrix.Pattern().Arrays()
	values, conjugates := s.Matrix.Values(), scalar.IsComplex[T]()
	for i := range x.Rows {
		lo, hi, mirroredLo, mirroredHi := s.row(i)
		for c := range x.Cols {
			xs, rs := x.Data[c:], r.Data[c:]
			sum, own := rs[i*r.Stride], xs[i*x.Stride]
			for p := lo; p < hi; p++ {
				sum -= values[p] * xs[columns[p]*x.Stride]
			}
			for p := mirroredLo; p < mirroredHi; p++ {
				a, j := values[p], columns[p]
				sum -= a * xs[j*x.Stride]
				if conjugates {
					a = scalar.Conj(a)
				}
				rs[j*r.Stride] -= a * own
			}
			rs[i*r.Stride] = sum
		}
	}
}
