package cluster

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
)

// Solve sets x = inv(A) b. The two may overlap.
func (f *Factor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Factor.Solve] for each column of B. It is much faster than one column at a time.
func (f *Factor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.use(func() error { return f.solve(ctx, x, b) })
}

func (f *Factor[T]) solve(ctx context.Context, x, b crs.Dense[T]) error {
	if err := refine.CheckShapes(f.analysis.Len(), x, b); err != nil || b.Rows == 0 {
		return err
	}
	if err := refine.CheckFinite(b); err != nil {
		return err
	}
	if refine.Overlap(x, b) && (&x.Data[0] != &b.Data[0] || x.Stride != b.Stride) {
		b = refine.Clone(b)
	}
	var o outcome
	err := f.together(command{Op: opSolve, Columns: b.Cols}, func() (err error) {
		o, err = f.part.solve(ctx, x, b, b.Cols)
		return err
	})
	if err = cmp.Or(err, o.cancellation(ctx)); err == nil && refine.CheckFinite(x) != nil {
		return cholesky.ErrOverflow
	}
	return err
}

// Refine is [cholesky.Factor.Refine]. Rank 0 computes the residuals.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (r cholesky.Refinement, err error) {
	err = f.use(func() (err error) {
		solve := func(ctx context.Context, r crs.Dense[T]) error { return f.solve(ctx, r, r) }
		r.Steps, r.BackwardError, err = f.system.CheckAndRefine(ctx, solve, x, b, maxSteps, f.threads)
		return err
	})
	return r, err
}
