package supernodal

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Sweeper is the content of a trisolve.Supernodal, which converts to it: a factor's solve, with its locks and checks.
type Sweeper[T scalar.Number] struct {
	sweep func(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps) error
}

// NewSweeper keeps its argument.
func NewSweeper[T scalar.Number](sweep func(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps) error) *Sweeper[T] {
	return &Sweeper[T]{sweep}
}

// Sweep sets X from B.
func (s *Sweeper[T]) Sweep(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps) error {
	if s.sweep == nil {
		return &crs.ShapeError{Reason: "the triangle did not come from a factor"}
	}
	return s.sweep(ctx, x, b, sweeps)
}
