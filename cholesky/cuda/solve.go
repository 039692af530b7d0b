package cuda

import (
	"context"
	"errors"
	"math"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
)

// Solve sets x = inv(A) b, where both are on the host and may overlap. Its errors are those of [cholesky.Factor.Solve].
func (f *Factor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Factor.Solve] for each column of B.
func (f *Factor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.use(func() error { return f.solve(ctx, x, b) })
}

func (f *Factor[T]) solve(ctx context.Context, x, b crs.Dense[T]) error {
	if err := refine.CheckShapes(f.analysis.Len(), x, b); err != nil {
		return err
	}
	// A bad entry of B shows in X, so B is searched only then, unless the solve is about to overwrite it.
	overwrites := refine.Overlap(x, b)
	if overwrites {
		if err := refine.CheckFinite(b); err != nil {
			return err
		}
		if &x.Data[0] != &b.Data[0] || x.Stride != b.Stride {
			b = refine.Clone(b)
		}
	}
	finite, err := f.engine.Solve(ctx, x, b)
	if err != nil || finite {
		return err
	}
	if err := refine.CheckFinite(b); err != nil && !overwrites {
		return err
	}
	return cholesky.ErrOverflow
}

func (f *Factor[T]) solveInPlace(ctx context.Context, r crs.Dense[T]) error {
	return f.solve(ctx, r, r)
}

// Refine is [cholesky.Factor.Refine]. The residuals are formed on the host.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (r cholesky.Refinement, err error) {
	if err := refine.CheckShapes(f.analysis.Len(), x, b); err != nil {
		return r, err
	}
	if refine.Overlap(x, b) {
		if &x.Data[0] == &b.Data[0] {
			return r, &crs.ShapeError{Reason: "refinement needs the right-hand side apart from the solution"}
		}
		b = refine.Clone(b)
	}
	if err := refine.CheckFinite(b); err != nil {
		return r, err
	}
	err = f.use(func() (err error) {
		r.Steps, r.BackwardError, err = f.system.Refine(ctx, f.solveInPlace, x, b, maxSteps, f.threads)
		return err
	})
	return r, err
}

// Condition is [cholesky.Factor.Condition].
func (f *Factor[T]) Condition(ctx context.Context) (estimate float64, err error) {
	err = f.use(func() (err error) {
		estimate, err = f.system.Condition(ctx, f.solveInPlace)
		return err
	})
	if errors.Is(err, cholesky.ErrOverflow) {
		return math.Inf(1), nil
	}
	return estimate, err
}
