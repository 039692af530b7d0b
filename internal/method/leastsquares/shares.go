package leastsquares

// A matrix that is in shares. So then are B, the normal equations and the augmented system: each rank makes terms of its own
// rows, and those are summed where their rows lie. The vectors are whole here.

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
)

// Shares are those from which others can be derived.
type Shares[T crs.Scalar] interface {
	refine.Led[T]
	// Derive returns the sum of all ranks' [Terms], whose values are zero until an update.
	Derive(Derivation) (Shares[T], error)
	// Update sums the terms of a derived matrix anew, and Drop frees it.
	Update() error
	Drop()
}

// A Derivation is a way to make one matrix of another.
type Derivation uint8

// The last two are upper triangles. Their patterns have the whole diagonal.
const (
	Copy Derivation = iota
	Adjoint
	Normal    // B'B
	Augmented // [0, B; B', 0]
)

// Terms are what a piece adds to a derived matrix.
type Terms[T crs.Scalar] struct {
	*crs.Pattern
	// Values computes them from the piece as it is now.
	Values func() []T
	// Rows and Cols, which ascend, are their places in the whole matrix, which has the Shape.
	Rows, Cols []int32
	Shape      [2]int
}

// TermsOf takes a piece of a matrix that has so many rows and columns.
func TermsOf[T crs.Scalar](d Derivation, p refine.Piece[T], rows, cols int) (Terms[T], error) {
	t := Terms[T]{p.Matrix.Pattern(), p.Values, p.Rows.Rows, p.Cols.Rows, [2]int{rows, cols}}
	switch d {
	case Adjoint:
		t = Terms[T]{t.Transpose(), func() []T { return p.Matrix.ConjTranspose().Values() }, t.Cols, t.Rows, [2]int{cols, rows}}
	case Normal:
		gram, err := crs.NewColumnGram[T](t.Pattern, crs.Upper, p.Threads)
		if err != nil {
			return t, err
		}
		t = Terms[T]{gram.Matrix().Pattern(), func() []T {
			g, _ := gram.Compute(p.Matrix, nil, p.Threads) // it has the pattern
			return g.Values()
		}, t.Cols, t.Cols, [2]int{cols, cols}}
	case Augmented:
		t.Cols, t.Shape = make([]int32, len(t.Cols)), [2]int{rows + cols, rows + cols}
		for k, j := range p.Cols.Rows {
			t.Cols[k] = int32(rows) + j
		}
	}
	return t, nil
}

// Serve takes a pass on another rank than 0, if it is one of this package.
func Serve[T crs.Scalar](name refine.Pass, p refine.Piece[T]) {
	switch t := new(tall[T]); name {
	case refine.Lengths:
		countLengths(p, nil, 0)
	case refine.ColumnScaling:
		t.scaleColumns(p)
	case refine.JoinedColumns:
		joinColumns(p, nil)
	case refine.AddedDiagonal:
		addDiagonal(p, nil)
	case refine.AdjointProduct:
		deductAdjoint(p, nil, nil, 0)
	case refine.FitError:
		t.measure(p, nil, nil)
	}
}

// derive returns the system of a derived matrix.
func derive[T crs.Scalar](from refine.System[T], d Derivation, form refine.Form) (refine.System[T], error) {
	shares, err := from.Shares.(Shares[T]).Derive(d)
	if err != nil {
		return refine.System[T]{}, err
	}
	return refine.System[T]{Shares: shares}.As(form), nil
}

func update[T crs.Scalar](derived refine.System[T]) error { return derived.Shares.(Shares[T]).Update() }
