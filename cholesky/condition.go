package cholesky

import (
	"context"
	"errors"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// Condition estimates the condition number |A| |inv(A)| in the 1-norm, in about five solves. The estimate is a lower
// bound, nearly always within a factor of two. It is +Inf if it overflows.
func (f *Factor[T]) Condition(ctx context.Context) (float64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return 0, ErrNotFactored
	}
	return condition(ctx, f.system, func(ctx context.Context, r crs.Dense[T]) error {
		return solveChecked(ctx, f.solver, r, r, supernodal.Both)
	})
}

func condition[T crs.Scalar](ctx context.Context, system refine.System[T], solve refine.Solver[T]) (float64, error) {
	estimate, err := system.Condition(ctx, solve)
	if errors.Is(err, ErrOverflow) {
		return math.Inf(1), nil
	}
	return estimate, err
}
