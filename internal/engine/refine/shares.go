package refine

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Shares are a square matrix whose rows lie with the ranks of a job, while the vectors are whole here. A method that
// [System] has too is that one. A pass that has no error to return gives NaN if the network fails.
type Shares[T scalar.Number] interface {
	// Size returns the rows, the stored entries, and those that they stand for.
	Size() (rows, stored, nnz int)
	// Gather returns the matrix, if there is memory for it.
	Gather() (*crs.Matrix[T], error)
	// Pick sets values to the stored ones of some numbers, which ascend.
	Pick(values []T, numbers []uint32) error
	// Diagonal returns the entries there, which the caller must not change.
	Diagonal() []T
	// PlainlyPasses reports whether no rank finds a cause for [System.Check] to refuse the matrix.
	PlainlyPasses() bool

	CheckFinite() error
	// Transposed returns shares that serve only products, sums and the diagonal.
	Transposed(conjugated bool) Shares[T]
	SumRows(sums []float64, unit float64)
	Deduct(r, x crs.Dense[T], sizes []float64)
}

// Whole returns the system with its matrix, which it gathers if that is in shares. The caller drops it soon.
func (s System[T]) Whole() (whole System[T], err error) {
	if s.Shares != nil {
		s.Matrix, err = s.Shares.Gather()
	}
	s.Shares = nil
	return s, err
}

// Dims returns the numbers of rows and columns.
func (s System[T]) Dims() (rows, cols int) {
	if s.Shares == nil {
		return s.Matrix.Dims()
	}
	rows, _, _ = s.Shares.Size()
	return rows, rows
}

// Stored counts the entries that are.
func (s System[T]) Stored() int {
	if s.Shares == nil {
		return s.Matrix.NNZ()
	}
	_, stored, _ := s.Shares.Size()
	return stored
}

// Values returns the matrix's, or nil if it is in shares.
func (s System[T]) Values() []T {
	if s.Shares != nil {
		return nil
	}
	return s.Matrix.Values()
}

// checkShares is [System.Check]. Only the whole matrix can tell a gap from rounding where a share cannot.
func (s System[T]) checkShares(threads int) (err error) {
	if s.Shares.PlainlyPasses() {
		return nil
	}
	if err := s.CheckFinite(); err != nil {
		return err
	}
	if s, err = s.Whole(); err != nil {
		return err
	}
	return s.Check(threads)
}
