package method

// Updates and downdates, for the factors that can take them.

import (
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/modify"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// Change adds W W' to the factor's matrix in the phase [engine.Updating], and else takes it away, so many columns at a time.
func (f *Factor[T]) Change(ctx context.Context, phase engine.Phase, w *crs.Matrix[T], rank int) error {
	return compiled[T]().Change(ctx, f, phase, w, rank)
}

var errUnchangeable = fmt.Errorf("%w: only a Cholesky factor in memory on the CPU, not in mixed precision or semidefinite, can be updated or downdated", errors.ErrUnsupported)

func (instance[T]) Change(ctx context.Context, f *Factor[T], phase engine.Phase, w *crs.Matrix[T], rank int) error {
	return f.Factor.Change(ctx, phase, func(ctx context.Context, c *engine.Changing[T]) (engine.Counter, error) {
		_, mixed := c.Engine.(engine.Approximator[T])
		e, ok := engine.Offered[*definite.Engine[T]](c.Engine)
		if mixed || !ok {
			return nil, errUnchangeable
		}
		m, ok := c.Changer.(*modify.Modifier[T])
		if !ok {
			m = modify.New(e, c.System, &analyst[T]{f.Analysis, c.Engine, Config{Limits: e.Limits(), Triangle: c.System.Triangle}})
			c.Changer = m
		}
		if phase == engine.Updating {
			return m.Apply(ctx, w, 1, rank, c.Lent)
		}
		return m.Apply(ctx, w, -1, rank, c.Lent)
	})
}

// An analyst keeps the engine that holds a changed factor on its current analysis. The first, if any, is shared.
type analyst[T crs.Scalar] struct {
	first  *symbolic.Analysis
	holder engine.Engine[T]
	config Config
}

func (a *analyst[T]) Analyze(ctx context.Context, p *crs.Pattern, order []int) (*symbolic.Analysis, error) {
	if a.first != nil && a.first.Pattern().Equal(p) {
		return a.first, nil
	}
	a.config.OrderOptions = []ordering.Option{ordering.WithPermutation(order)}
	return a.config.Analyze(ctx, p)
}

func (a *analyst[T]) Adopt(analysis *symbolic.Analysis) {
	switch holder := a.holder.(type) {
	case *chooser[T]:
		holder.analysis = analysis
	case *restored[T]:
		holder.built = true
	}
}
