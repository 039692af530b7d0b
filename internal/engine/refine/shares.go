package refine

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Shares are a matrix whose rows lie with the ranks of a job. A method that [System] has too is that one. A pass that has
// no error to return gives NaN if the network fails.
type Shares[T scalar.Number] interface {
	// Size returns the rows and the columns, the stored entries, and those that they stand for.
	Size() (rows, cols, stored, nnz int)
	// Diagonal returns the entries there, which the caller must not change.
	Diagonal() []T
	// Transposed returns shares that serve only products, sums, passes and the diagonal.
	Transposed(conjugated bool) Shares[T]
	SumRows(sums []float64, unit float64)
	Deduct(r, x crs.Dense[T], sizes []float64)
}

// Led shares are those of rank 0, which has whole vectors, and whose commands the other ranks serve.
type Led[T scalar.Number] interface {
	Shares[T]
	// Gather returns the matrix, if there is memory for it.
	Gather() (*crs.Matrix[T], error)
	// Pick sets values to the stored ones of some numbers, which ascend.
	Pick(values []T, numbers []uint32) error
	// Each takes a pass over rank 0's piece, while the others serve the pass of that name.
	Each(name Pass, own func(Piece[T])) error

	As(Form) Shares[T]
	Pattern() (*crs.Pattern, error)
	Check() error
	CheckFinite() error
}

// A Piece is a rank's rows of a matrix, without the columns that they do not touch. If the whole is square, so is the
// piece: it has an empty row for each other column. Either way the whole is the sum of the pieces. So a pass over the
// entries is that of one process, between a loan of its vectors and a sum of its results.
type Piece[T scalar.Number] struct {
	System[T]
	Rows, Cols *message.Axis
	Threads    int
}

// A Pass names one that a method takes over a matrix. The other ranks run the same function as rank 0, with no vectors.
type Pass uint8

// The passes of this package, of LDL', of LU and of least squares.
const (
	Bodies Pass = iota
	Couplings

	LargestEntries
	ScaledProduct
	MatchingCosts

	Equilibration
	Logarithms

	Lengths
	ColumnScaling
	JoinedColumns
	AddedDiagonal
	AdjointProduct
	FitError
)

// Serve takes a pass on another rank than 0, if it is one of this package.
func Serve[T scalar.Number](name Pass, p Piece[T]) {
	switch name {
	case Bodies:
		p.joinBodies(nil, nil, nil)
	case Couplings:
		p.deductCouplings(nil, nil, nil)
	}
}

// JoinColumns has a function join sets of the piece's columns, and so joins those of the whole matrix.
func (p Piece[T]) JoinColumns(whole graph.Sets, join func(own graph.Sets)) {
	if p.Cols == nil {
		join(whole)
		return
	}
	own := graph.NewSets(len(p.Cols.Rows))
	join(own)
	message.Fold(p.Cols, message.Block[int32]{Width: 1}, own.Leaders(), func(_ message.Block[int32], leaders, columns []int32) {
		for k, leader := range leaders {
			whole.Join(int(columns[k]), int(columns[leader]))
		}
	})
}

// Led returns the shares, or nil.
func (s System[T]) Led() Led[T] {
	led, _ := s.Shares.(Led[T])
	return led
}

// Each is [Led.Each], or else a pass over the whole matrix on so many threads.
func (s System[T]) Each(name Pass, threads int, own func(Piece[T])) error {
	if s.Shares != nil {
		return s.Led().Each(name, own)
	}
	own(Piece[T]{System: s, Threads: threads})
	return nil
}

// As returns the same matrix, read in a form.
func (s System[T]) As(form Form) System[T] {
	if s.Form = form; s.Shares != nil {
		s.Shares = s.Led().As(form)
	}
	return s
}

// Whole returns the system with its matrix, which it gathers if that is in shares. The caller drops it soon.
func (s System[T]) Whole() (whole System[T], err error) {
	if s.Shares != nil {
		s.Matrix, err = s.Led().Gather()
	}
	s.Shares = nil
	return s, err
}

// Pattern does the same for that alone.
func (s System[T]) Pattern() (*crs.Pattern, error) {
	if s.Shares != nil {
		return s.Led().Pattern()
	}
	return s.Matrix.Pattern(), nil
}

// Dims returns the numbers of rows and columns.
func (s System[T]) Dims() (rows, cols int) {
	if s.Shares == nil {
		return s.Matrix.Dims()
	}
	rows, cols, _, _ = s.Shares.Size()
	return rows, cols
}

// Stored counts the entries that are.
func (s System[T]) Stored() int {
	if s.Shares == nil {
		return s.Matrix.NNZ()
	}
	_, _, stored, _ := s.Shares.Size()
	return stored
}

// Values returns the matrix's, or nil if it is in shares.
func (s System[T]) Values() []T {
	if s.Shares != nil {
		return nil
	}
	return s.Matrix.Values()
}

// Outline returns the matrix or, if that is in shares, one of its shape that has no entry.
func (s System[T]) Outline() *crs.Matrix[T] {
	if s.Shares != nil {
		rows, cols := s.Dims()
		s.Matrix, _ = crs.New[T](rows, cols, make([]int, rows+1), nil, nil) // it is valid
	}
	return s.Matrix
}
