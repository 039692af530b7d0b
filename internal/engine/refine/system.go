// Package refine measures and improves solutions of linear systems, whichever factorization gave them.
package refine

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/rounding"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A System is a matrix as the user stored it.
type System[T scalar.Number] struct {
	Matrix *crs.Matrix[T]
	Form
	// Shares, if not nil, take the place of the matrix.
	Shares Shares[T]
}

// A Form says how to read a stored matrix.
type Form struct {
	// Hermitian says that it must be so, and ComplexSymmetric that it must equal its plain transpose instead.
	// With either, Triangle stands for it unless that is zero.
	Hermitian, ComplexSymmetric bool
	Triangle                    crs.Triangle
}

// Hermitian returns the system of a matrix that is whole if the triangle is zero.
func Hermitian[T scalar.Number](a *crs.Matrix[T], triangle crs.Triangle) System[T] {
	return System[T]{Matrix: a, Form: Form{Hermitian: true, Triangle: triangle}}
}

// Transposed returns the transpose, conjugated or not. It copies what it must change.
func (s System[T]) Transposed(conjugated bool) System[T] {
	if s.Shares != nil {
		s.Shares = s.Shares.Transposed(conjugated)
		return s
	}
	if !s.Hermitian && !s.ComplexSymmetric {
		s.Matrix = s.Matrix.ConjTranspose()
	}
	if conjugated == s.ComplexSymmetric && scalar.IsComplex[T]() {
		s.Matrix, _ = s.Matrix.WithValues(slices.Clone(s.Matrix.Values())) // the lengths agree
		scalar.Conjugate(s.Matrix.Values())
	}
	return s
}

// Mirror returns the entry across the diagonal from x, where a triangle stands for the matrix.
func (s System[T]) Mirror(x T) T {
	if s.ComplexSymmetric {
		return x
	}
	return scalar.Conj(x)
}

// NNZ counts the entries that the stored ones stand for.
func (s System[T]) NNZ() (count int) {
	if s.Shares != nil {
		_, _, _, count = s.Shares.Size()
		return count
	}
	rows := s.rows()
	for i := range rows.len() {
		lo, hi, mirroredLo, mirroredHi := rows.split(i)
		count += hi - lo + 2*(mirroredHi-mirroredLo)
	}
	return count
}

// Diagonal returns the real part of entry (i, i), or its modulus in a complex symmetric matrix.
func (s System[T]) Diagonal(i int) float64 {
	var d T
	if s.Shares != nil {
		d = s.Shares.Diagonal()[i]
	} else if p, found := s.rows().diagonal(i); found {
		d = s.Matrix.Values()[p]
	}
	if s.ComplexSymmetric {
		return scalar.Abs(d)
	}
	return scalar.Re(d)
}

// Diagonals returns them all.
func (s System[T]) Diagonals() []float64 {
	n, _ := s.Dims()
	d := memory.Raw[float64](n)
	if s.Shares != nil {
		for i, entry := range s.Shares.Diagonal() {
			d[i] = scalar.Re(entry)
		}
		return d
	}
	rows, values := s.rows(), s.Matrix.Values()
	for i := range d {
		d[i] = 0
		if p, found := rows.diagonal(i); found {
			d[i] = scalar.Re(values[p])
		}
	}
	return d
}

// storedRows are those of a pattern, of which only a triangle counts unless that is zero.
type storedRows struct {
	start, columns []int
	triangle       crs.Triangle
}

func (s System[T]) rows() *storedRows {
	start, columns := s.Matrix.Pattern().Arrays()
	return &storedRows{start, columns, s.Triangle}
}

func (r *storedRows) len() int { return len(r.start) - 1 }

// diagonal is a binary search that first tries the end at which a triangle has its diagonal.
func (r *storedRows) diagonal(i int) (place int, found bool) {
	lo, hi := r.start[i], r.start[i+1]
	if place = hi - 1; r.triangle == crs.Upper {
		place = lo
	}
	if lo < hi && r.columns[place] == i {
		return place, true
	}
	place, found = slices.BinarySearch(r.columns[lo:hi], i)
	return lo + place, found
}

// split returns the entries of row i that count: those on the diagonal or in a whole matrix, which stand for
// themselves, and those that stand for their mirror images too. Both are ranges of the matrix's arrays.
func (r *storedRows) split(i int) (ownLo, ownHi, mirroredLo, mirroredHi int) {
	lo, hi := r.start[i], r.start[i+1]
	if r.triangle == 0 {
		return lo, hi, hi, hi
	}
	diagonal, found := r.diagonal(i)
	after := diagonal
	if found {
		after++
	}
	if r.triangle == crs.Lower {
		return diagonal, after, lo, diagonal
	}
	return diagonal, after, after, hi
}

// Check returns an error unless the matrix has its form. Of a Hermitian triangle, that asks for a real diagonal.
func (s System[T]) Check(threads int) error {
	if !s.Hermitian && (!s.ComplexSymmetric || s.Triangle != 0) {
		return nil
	}
	if s.Shares != nil {
		return s.Led().Check()
	}
	if s.Triangle == 0 {
		// A factorization reads one triangle, and would not notice a NaN in the other.
		if err := s.Matrix.CheckFinite(); err != nil {
			return err
		}
		if s.ComplexSymmetric {
			return s.Matrix.CheckSymmetric(threads)
		}
		return s.Matrix.CheckHermitian(threads)
	}
	start, columns := s.Matrix.Pattern().Arrays()
	i, found := rounding.ImaginaryDiagonal(start, columns, s.Matrix.Values(), s.Triangle == crs.Lower, s.Triangle == crs.Upper)
	if !found {
		return nil
	}
	d := scalar.Complex(s.Matrix.At(i, i))
	if !scalar.IsFinite(imag(d)) {
		return &crs.NotFiniteError{Row: i, Col: i, Value: d}
	}
	return &crs.NotSymmetricError{Row: i, Col: i, Value: d, Mirror: d, Complex: true}
}

// CheckFinite returns a [*crs.NotFiniteError] if an entry that counts is infinite or NaN.
func (s System[T]) CheckFinite() error {
	if s.Shares != nil {
		return s.Led().CheckFinite()
	}
	if err := s.Matrix.CheckFinite(); err == nil || s.Triangle == 0 {
		return err
	}
	return s.Matrix.Triangle(s.Triangle, 0).CheckFinite()
}
