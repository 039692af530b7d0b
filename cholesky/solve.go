package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// Solve sets x = inv(A) b. The two may overlap. On one thread, a call after the first allocates nothing.
//
// A right-hand side that is not finite gives a [*crs.NotFiniteError], and a solution that is not gives [ErrOverflow].
func (f *Factor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Factor.Solve] for each column of B. It is much faster than one column at a time.
func (f *Factor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.sweep(ctx, x, b, supernodal.Both)
}

func (f *Factor[T]) sweep(ctx context.Context, x, b crs.Dense[T], sweeps supernodal.Sweeps) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return ErrNotFactored
	}
	return solveChecked(ctx, f.solver, x, b, sweeps)
}

func solveChecked[T crs.Scalar](ctx context.Context, solver *supernodal.Solver[T], x, b crs.Dense[T], sweeps supernodal.Sweeps) error {
	if err := refine.CheckShapes(len(solver.Perm), x, b); err != nil {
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
	finite, err := solver.Solve(ctx, x, b, sweeps)
	if err != nil || finite {
		return err
	}
	if err := refine.CheckFinite(b); err != nil && !overwrites {
		return err
	}
	return ErrOverflow
}

// A Refinement tells how good a solution is.
type Refinement struct {
	// Steps counts the corrections that were computed.
	Steps int
	// BackwardError is the maximum over the columns of |b - Ax| / (|A| |x| + |b|), in the infinity norm.
	BackwardError float64

	_ struct{}
}

// Refine measures a solution X of A X = B, and improves it by at most maxSteps of iterative refinement: while the
// backward error is over 100 units of roundoff and still falling. With zero steps it only measures.
// X and B must not overlap.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (Refinement, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return Refinement{}, ErrNotFactored
	}
	return refineChecked(ctx, f.system, func(ctx context.Context, r crs.Dense[T]) error {
		return solveChecked(ctx, f.solver, r, r, supernodal.Both)
	}, x, b, maxSteps, f.threads)
}

func refineChecked[T crs.Scalar](ctx context.Context, system refine.System[T], solve refine.Solver[T], x, b crs.Dense[T], maxSteps, threads int) (r Refinement, err error) {
	r.Steps, r.BackwardError, err = system.CheckAndRefine(ctx, solve, x, b, maxSteps, threads)
	return r, err
}
