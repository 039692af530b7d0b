package tacho

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
)

// Update changes a Cholesky factor of A into that of A + W W', at the cost of the paths from W's rows to the root of the
// tree, or else of adding W W' and refactoring. It takes the factors that [Factor.Triangles] does, and waits for solves.
//
// W may have any number of columns, and entries anywhere; its stored zeros enter the pattern. If it has more rows than A,
// then A first grows by rows of zeros, which W must make definite. Both can add fill: [Factor.Summary] tells when a new
// ordering would pay.
//
// The factor's matrix follows the change, in a copy: see [Factor.Matrix]. Neither W nor the caller's A is modified, and W
// is not kept. After an error the factor is as it was. A change that has begun to write does not stop for the context.
func (f *Factor[T]) Update(ctx context.Context, w *crs.Matrix[T]) error {
	return f.open().Change(ctx, engine.Updating, w, math.MaxInt)
}

// Downdate is [Factor.Update] for A - W W'. If that is not positive definite, it gives a [*factor.NotPositiveDefiniteError].
func (f *Factor[T]) Downdate(ctx context.Context, w *crs.Matrix[T]) error {
	return f.open().Change(ctx, engine.Downdating, w, math.MaxInt)
}

// Matrix returns a copy of the factor's matrix, with all updates and downdates, in the form that it was given: whole, or as
// one triangle. With the option Triangle, only that one has the changes. [Factor.Refactorize] takes its pattern, and
// [Factorize] orders it anew.
func (f *Factor[T]) Matrix() (*crs.Matrix[T], error) { return f.open().Matrix() }
