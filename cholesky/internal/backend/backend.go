// Package backend holds what the factors of packages cuda and cluster have in common.
package backend

import (
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// A Factor has their methods, which are those of a [cholesky.Factor], and Close. They embed it, so each is promised.
type Factor[T crs.Scalar] struct{ cycle method.Factor[T] }

// Cycle returns the life cycle of a factor.
func Cycle[T crs.Scalar](f *Factor[T]) *method.Factor[T] { return &f.cycle }

// Configure applies the options that are not nil.
func Configure[C any, O ~func(*C)](c C, opts []O) *C {
	for _, option := range opts {
		if option != nil {
			option(&c)
		}
	}
	return &c
}

// Solve sets x = inv(A) b. The two may overlap.
func (f *Factor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is Solve for each column of B.
func (f *Factor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.cycle.Solve(ctx, x, b, engine.Plain)
}

// Refine measures and improves a solution. This process forms the residuals.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (cholesky.Refinement, error) {
	return f.cycle.Refine(ctx, x, b, engine.Plain, maxSteps)
}

// Condition estimates the condition number in the 1-norm.
func (f *Factor[T]) Condition(ctx context.Context) (float64, error) { return f.cycle.Condition(ctx) }

// Refactorize factors a matrix of the same pattern in the same storage. After any error the factor refuses to solve,
// until a later call succeeds.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return f.cycle.Refactorize(ctx, a)
}

// LogDet returns the natural logarithm of A's determinant. It neither overflows nor underflows.
func (f *Factor[T]) LogDet() (float64, error) {
	s, err := f.cycle.Facts()
	return s.LogDet, err
}

// SmallestPivot returns the pivot of the least ratio to A's diagonal entry.
func (f *Factor[T]) SmallestPivot() (cholesky.Pivot, error) {
	s, err := f.cycle.Facts()
	return s.SmallestPivot, err
}

// Analysis returns the analysis that the factor was made on.
func (f *Factor[T]) Analysis() *cholesky.Analysis { return (*cholesky.Analysis)(f.cycle.Analysis) }

// Permutation returns P: entry k is the row of A that is eliminated k-th.
func (f *Factor[T]) Permutation() []int { return f.Analysis().Permutation() }

// Close frees the factor. A second call does nothing.
func (f *Factor[T]) Close() error { return f.cycle.Close() }
