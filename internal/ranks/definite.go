package ranks

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A definitePart is one rank's piece of a Cholesky factor.
type definitePart[T crs.Scalar] struct {
	part[T]
	view       *supernodal.Part
	store      *supernodal.Store[T]
	factorizer *definite.PartFactorizer[T]
}

func (p *definitePart[T]) build(c command, s *share) outcome {
	kernels, _ := kernel.For[T]() // the census has seen to that
	s.Place(func(t *symbolic.Tree) *supernodal.Layout { return supernodal.NewLayout(t, kernels.Lanes) }, true)
	p.expect(c, s)
	plan := definite.NewPartPlan(&s.Assignment, c.Threads, 0)
	p.view, p.store = &s.Part, supernodal.NewStore(s.Layout, kernels)
	p.factorizer = definite.NewPartFactorizer(plan, definite.NewFactorizer(plan.Plan, p.store, &s.entries), nil)
	p.solver = supernodal.NewPartSolver(p.view, &supernodal.Solver[T]{Store: p.store}, c.Threads)
	o := sound()
	o.Columns = p.solver.Columns()
	return o
}

func (p *definitePart[T]) serve(ctx context.Context, c command) (err error) {
	switch c.Op {
	case opFactor:
		_, err = p.factor(ctx, nil)
	case opSolve:
		_, err = p.solve(ctx, c, end[T]{}, end[T]{})
	case opDiagonal:
		err = p.reciprocals(nil)
	case opOpen:
		err = p.open(c, [2]end[T]{})
	}
	return err
}

// factor takes A's values on rank 0, unless they are scattered.
func (p *definitePart[T]) factor(ctx context.Context, values []T) (outcome, error) {
	began, o := p.link.Sent, sound()
	if values = p.fetchValues(values); p.link.Err() == nil {
		_ = p.link.Watch(ctx, func(ctx context.Context) { // the link keeps its error
			if pivot, _ := p.factorizer.Run(ctx, p.link, values); pivot >= 0 {
				o.WrongRow, o.WrongPivot = int(p.view.Labels[pivot]), p.factorizer.FailedValue()
			}
			o.Cancelled = ctx.Err() != nil
		})
	}
	return p.worst(o, &p.usage.Factor, began)
}

// reciprocals sets rank 0's list to 1 / U(k, k) for each pivot k, by ranks.
func (p *definitePart[T]) reciprocals(all []T) error {
	return message.Collect(p.link, p.store.OwnedReciprocals(p.view), all, p.ends)
}

// A choleskyEngine is rank 0's, of a Cholesky factor on all ranks.
type choleskyEngine[T crs.Scalar] struct {
	engine.Counts[T]
	spread[T]
	own    *definitePart[T]
	matrix refine.System[T]
}

func newCholesky[T crs.Scalar](w *World, c command) engine.Builder[T] {
	return func(a *symbolic.Analysis, limits engine.Limits) (engine.Engine[T], error) {
		e := &choleskyEngine[T]{Counts: engine.CountsOf[T](a), own: new(definitePart[T])}
		err := e.create(w, &e.own.part, e.own, a, c, limits, nil)
		e.offer(e)
		return e, err
	}
}

func (e *choleskyEngine[T]) open(matrix int) error {
	return e.openSides(matrix, command{}, [2]end[T]{{rows: e.planned}})
}

func (e *choleskyEngine[T]) Factor(ctx context.Context, a refine.System[T]) error {
	o, err := e.together(ctx, command{Op: opFactor}, func(command) (outcome, error) { return e.own.factor(ctx, a.Values()) })
	e.factorSent.Store(o.Sent)
	if e.matrix = a; err == nil && o.WrongRow >= 0 {
		return &factor.NotPositiveDefiniteError{Row: int(e.tree.Perm[o.WrongRow]), Pivot: o.WrongPivot}
	}
	return err
}

func (e *choleskyEngine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	return engine.Finite(e.solve(ctx, end[T]{Dense: x, rows: e.planned}, end[T]{Dense: b, rows: e.planned}, false))
}

func (e *choleskyEngine[T]) Summary() (summary factor.Summary, err error) {
	reciprocals, byRanks := make([]T, len(e.planned)), *e.tree
	if _, err := e.together(context.Background(), command{Op: opDiagonal}, func(command) (outcome, error) { return sound(), e.own.reciprocals(reciprocals) }); err != nil {
		return summary, err
	}
	byRanks.Perm = e.planned
	summary = definite.Summarize(e.matrix, e.Counts, &byRanks, slices.Values([][]T{reciprocals}))
	e.Describe(&summary)
	return summary, nil
}

func (e *choleskyEngine[T]) Work(phase engine.Phase, columns int) engine.Work {
	return e.Locate(e.Counts.Work(phase, columns), phase, columns)
}

func (e *choleskyEngine[T]) Close() error {
	e.own, e.matrix = nil, refine.System[T]{}
	return e.spread.Close()
}
