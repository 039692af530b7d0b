package lu

import (
	"context"
	"errors"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
)

// remoteShare of the largest frontal block's operations takes another to the back end too. Lesser ones would not repay a call.
const remoteShare = 1.0 / 64

// A Remote is the engine whose large frontal blocks are on a back end. It has none of the optional interfaces, which need
// the numbers.
type Remote[T crs.Scalar] struct {
	host    *Engine[T]
	fronts  []frontal.Remote[T]
	covered bool // the only block solves in the matrix's numbering
}

// NewRemote is [New] in a place.
func NewRemote[T crs.Scalar](a *Analysis, threshold float64, limits engine.Limits, place frontal.Place[T]) (*Remote[T], error) {
	host, err := newEngine(a, threshold, limits, place)
	if err != nil {
		return nil, err
	}
	r := &Remote[T]{host: host}
	for _, f := range host.fronts {
		if f.Remote != nil {
			r.fronts = append(r.fronts, f.Remote)
		}
	}
	if len(a.Ends) == 1 && len(r.fronts) == 1 {
		var whole frontal.Coverer
		if whole, r.covered = r.fronts[0].(frontal.Coverer); r.covered {
			if err := whole.Cover(a.Pattern, a.Rows, a.Columns); err != nil {
				return nil, errors.Join(err, r.Close())
			}
		}
	}
	return r, nil
}

func (a *Analysis) markLarge() {
	largest := 0.0
	for _, f := range a.fronts {
		largest = max(largest, f.flops)
	}
	for _, f := range a.fronts {
		f.large = f.flops >= remoteShare*largest
	}
}

// placeOf returns the place of a block: the given one, or the host.
func placeOf[T crs.Scalar](f *front, place frontal.Place[T]) frontal.Place[T] {
	if !f.large {
		return frontal.Place[T]{}
	}
	return place
}

// solveRemotely is the Elsewhere of a block in the store. The caller of that looks at all of the solution.
func (f frontFactorizer[T]) solveRemotely(ctx context.Context, x crs.Dense[T], transposed bool) error {
	system := frontal.Unscaled
	if transposed {
		system = frontal.Transposed
	}
	_, err := f.Remote.Solve(ctx, x, x, system)
	return err
}

// Factor is that of an [engine.Engine].
func (r *Remote[T]) Factor(ctx context.Context, a refine.System[T]) error {
	return r.host.Factor(ctx, a)
}

// Solve is that of an [engine.Engine].
func (r *Remote[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if r.covered {
		return frontal.Solve(ctx, r.fronts[0], x, b, op, frontal.General)
	}
	return r.host.Solve(ctx, x, b, op)
}

// Polishers is that of an [engine.Polished].
func (r *Remote[T]) Polishers() []any {
	if !r.covered {
		return nil
	}
	return frontal.Polishers(r.fronts[0])
}

// Summary is that of an [engine.Engine].
func (r *Remote[T]) Summary() (factor.Summary, error) {
	for _, f := range r.host.fronts {
		if err := f.Fetch(); err != nil {
			return factor.Summary{}, err
		}
	}
	s, err := r.host.Summary()
	for _, f := range r.host.fronts {
		if f.Remote != nil { // the store has counted its pivots once, and taken them off twice
			s.Pivoting.Stored += f.Stored + int64(len(f.rowScale))
			frontal.Describe(f.Remote, &s)
		}
	}
	return s, err
}

// Work is that of an [engine.Engine].
func (r *Remote[T]) Work(phase engine.Phase, columns int) engine.Work {
	if len(r.fronts) == 0 {
		return r.host.Work(phase, columns)
	}
	return r.fronts[0].Locate(r.host.arithmetic(phase, columns), phase, columns)
}

// Scale is that of a [refine.Scaler].
func (r *Remote[T]) Scale() []float64 { return r.host.Scale() }

// ColumnScale is that of a [refine.ColumnScaler].
func (r *Remote[T]) ColumnScale() []float64 { return r.host.ColumnScale() }

// Close is that of an [engine.Engine].
func (r *Remote[T]) Close() error { return r.host.Close() }
