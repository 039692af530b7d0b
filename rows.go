package tacho

// The calls that pay only for some rows.

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// RefactorizeRows is [Factor.Refactorize] for a matrix that has changed only in the given rows. It redoes what depends on
// those, with the same tests of the pivots and the same errors. That is very little if they were the option Changing.
//
// The factor keeps a copy of the values, and compares all with it. So a change in another row costs time, and is never missed.
// Without Changing, the first call makes the copy, and is a whole refactorization. So is every call for least squares, with
// Semidefinite, in mixed precision or on a back end. A row out of range gives a [*crs.ShapeError].
func (f *Factor[T]) RefactorizeRows(ctx context.Context, a *crs.Matrix[T], rows []int) error {
	return f.open().RefactorizeRows(ctx, a, rows)
}

// SolveSparse is [Factor.SolveMany] for some rows. Row k of B is row bRows[k] of the right-hand sides, whose other rows are
// zero; repeated rows add up. Row k of X receives row xRows[k] of the solution. For a block of all rows, the list is nil.
// So the entry (i, j) of the inverse takes B = [1], xRows = {i} and bRows = {j}.
//
// With two short lists it reads only a few paths of the factor. The first call makes an index of the rows. Some rows of a
// solution have no residual, so LDL' and LU also try one whole solve after each factorization, unless with [NoRefinement].
// If its error is not small, and for least squares, with Semidefinite, in mixed precision or on a back end, the rows are
// taken from a whole solve.
func (f *Factor[T]) SolveSparse(ctx context.Context, x crs.Dense[T], xRows []int, b crs.Dense[T], bRows []int) error {
	return f.open().SolveSparse(ctx, sparse(x, xRows), sparse(b, bRows), f.open().Refines, f.SolveMany)
}

// sparse takes a nil list for an empty one if the block has no rows.
func sparse[T crs.Scalar](d crs.Dense[T], rows []int) vectors.Sparse[T] {
	if rows == nil && d.Rows == 0 {
		rows = []int{}
	}
	return vectors.Sparse[T]{Dense: d, List: rows}
}

func checkChanging(c *method.Config, p *crs.Pattern) error {
	if len(c.Changing) == 0 || p == nil {
		return nil
	}
	if c.IsLeastSquares(p) {
		return &OptionError{Field: "Changing", Reason: "least squares has no partial refactorization"}
	}
	rows, _ := p.Dims()
	if err := vectors.CheckRows("the list", c.Changing, rows); err != nil {
		return &OptionError{Field: "Changing", Reason: err.Error()}
	}
	return nil
}
