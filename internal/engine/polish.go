package engine

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
)

// A Polished is an engine whose solutions can be refined where its factor is.
type Polished interface {
	// Polishers returns a [refine.Polisher] for its own type and, if that is single, one for the double.
	Polishers() []any
}

// polish is [refine.Polish], if the engine offers that.
func (f *Factor[T]) polish(ctx context.Context, x, b crs.Dense[T], op Op, given bool, maxSteps int) (r factor.Refinement, lent, done bool, err error) {
	if e, ok := Offered[Polished](f.engine); ok && (op == Plain || op == Adjoint && f.system.Hermitian) {
		for _, offer := range e.Polishers() {
			if p, ok := offer.(refine.Polisher[T]); ok {
				return refine.Polish(ctx, p, f.system, x, b, given, maxSteps)
			}
		}
	}
	return r, false, false, nil
}
