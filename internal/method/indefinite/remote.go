package indefinite

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A Remote is the engine whose fronts are on a back end. It has none of the optional interfaces, which need the numbers.
type Remote[T crs.Scalar] struct {
	host   Engine[T]
	fronts frontal.Remote[T]
}

// NewRemote is [New] in a place.
func NewRemote[T crs.Scalar](a *symbolic.Analysis, o Options, place frontal.Place[T]) (*Remote[T], error) {
	f, err := newIn(a, nil, o, place)
	if err != nil {
		return nil, err
	}
	return &Remote[T]{Engine[T]{Supernodal: engine.Supernodal[T]{Counts: engine.CountsOf[T](a)}, factorizer: f}, f.Remote}, nil
}

// Factor is that of an [engine.Engine].
func (r *Remote[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if f := r.host.factorizer; a.Shares != nil {
		f.scaling.shares = a.Shares.(Shares[T])
		f.setEntries(a.Stored())
	}
	return r.host.Factor(ctx, a)
}

// Solve is that of an [engine.Engine].
func (r *Remote[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	return frontal.Solve(ctx, r.fronts, x, b, op, r.host.factorizer.Form)
}

// Summary is that of an [engine.Engine].
func (r *Remote[T]) Summary() (factor.Summary, error) {
	if err := r.host.factorizer.Fetch(); err != nil {
		return factor.Summary{}, err
	}
	s, err := r.host.Summary()
	s.Pivoting.Stored = r.host.factorizer.Stored
	frontal.Describe(r.fronts, &s)
	return s, err
}

// Work is that of an [engine.Engine].
func (r *Remote[T]) Work(phase engine.Phase, columns int) engine.Work {
	return r.fronts.Locate(r.host.Counts.Work(phase, columns), phase, columns)
}

// Scale is that of a [refine.Scaler].
func (r *Remote[T]) Scale() []float64 { return slices.Clone(r.host.factorizer.Scale) }

// Polishers is that of an [engine.Polished].
func (r *Remote[T]) Polishers() []any { return frontal.Polishers(r.fronts) }

// Close is that of an [engine.Engine].
func (r *Remote[T]) Close() error {
	r.host.Solver, r.host.factorizer = nil, nil
	return r.fronts.Close()
}
