package definite

// A revision runs only those steps of the plan whose target depends on some pivots: their units, and all above those. It
// adds the same terms in the same order as a whole run, so it gives the same bits.
//
// The terms from the top are products of panels, which the factor has. Those from a batch pass through the ring, so they are
// saved for the panels that are expected to change. A batch whose terms were not is run again, and then they are.

import (
	"context"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Revision is a choice of steps. Nil is all of them.
type Revision struct {
	engine.Redone
	plan     *Plan
	fates    []fate // of the units
	runs     []bool // by step
	recalled []bool // by push: its batch is skipped
}

type fate uint8

const (
	skipped  fate = iota
	repeated      // it has not changed, but its updates are needed
	redone
)

// Skips reports whether a unit is left as it is.
func (r *Revision) Skips(u symbolic.Unit) bool { return r != nil && r.fateOf(u.Lo) == skipped }

// Repeats reports whether a unit is run although it has not changed.
func (r *Revision) Repeats(u symbolic.Unit) bool { return r != nil && r.fateOf(u.Lo) == repeated }

func (r *Revision) fateOf(s int32) fate { return r.fates[r.plan.UnitOf(s)] }

// A Reserver counts so many more bytes, or refuses them.
type Reserver func(bytes int64) error

// ExpectStages has runs save the terms of the rows that were ordered last, and reports whether there are any.
func (f *Factorizer[T]) ExpectStages(reserve Reserver) bool {
	var pivots []int32
	for s, stage := range f.plan.Stage {
		if stage > 0 {
			pivots = append(pivots, f.plan.First[s])
		}
	}
	if pivots != nil {
		f.Select(pivots, reserve)
	}
	return pivots != nil
}

// Select returns the revision of some pivots, and makes room to save its terms. It, or a whole run, must come next.
func (f *Factorizer[T]) Select(pivots []int32, reserve Reserver) *Revision {
	p := f.plan
	r := &Revision{plan: p, fates: make([]fate, len(p.Units)), runs: make([]bool, len(p.steps)), recalled: make([]bool, len(p.pushes))}
	r.markPaths(pivots)
	changes := make([]bool, len(p.targets))
	for target, u := 0, 0; target < len(changes); target++ {
		for p.Units[u].Lo < p.targets[target].supernode {
			u++
		}
		changes[target] = r.fates[u] == redone
	}
	var batch int // the step that the pushes follow
	var unsaved []span
	for t, s := range p.steps {
		if s.kind == stepBatch {
			batch, r.runs[t] = t, r.fates[s.target] == redone
		} else if r.runs[t] = changes[s.target]; r.runs[t] && s.kind == stepPush && (f.saved == nil || f.saved[s.from.lo] == nil) {
			u := p.steps[batch].target
			r.runs[batch], r.fates[u], unsaved = true, max(r.fates[u], repeated), append(unsaved, s.from)
		}
	}
	f.makeRoom(unsaved, reserve)
	r.count(f.entries, changes)
	return r
}

func (r *Revision) markPaths(pivots []int32) {
	p := r.plan
	for _, pivot := range pivots {
		r.fates[p.UnitOf(p.SupernodeOf(pivot))] = redone
	}
	for u, unit := range p.Units {
		for s := unit.Lo; s < unit.Hi && r.fates[u] == redone; s++ {
			if p.Parent[s] >= unit.Hi {
				r.fates[p.UnitOf(p.Parent[s])] = redone
			}
		}
	}
}

// count also marks the pushes that are recalled.
func (r *Revision) count(entries *symbolic.Entries, changes []bool) {
	p, batch := r.plan, 0
	for u, unit := range p.Units {
		for s := unit.Lo; s < unit.Hi && r.fates[u] != skipped; s++ {
			k, m := p.Size(s)
			r.AddFront(k, m, len(entries.Between(p.First[s], p.First[s+1])))
		}
	}
	for t, s := range p.steps {
		switch {
		case s.kind == stepBatch:
			batch = t
		case !r.runs[t]:
		case s.kind == stepPush:
			for i := s.from.lo; i < s.from.hi && !r.runs[batch]; i++ {
				c := p.pushes[i]
				r.recalled[i] = true
				r.AddProduct(0, c.rows.len(), c.columns.len(), c.entries())
			}
		default:
			for _, c := range p.updates[s.from.lo:s.from.hi] {
				if !changes[c.source] {
					r.AddProduct(int(p.targets[c.source].K), c.rows.len(), c.columns.len(), c.entries())
				}
			}
		}
	}
}

// makeRoom gives some pushes a place on each side, unless that would pass the limit on memory.
func (f *Factorizer[T]) makeRoom(pushes []span, reserve Reserver) {
	const slack = kernel.MaxLanes
	size, sides := 2*slack, []*Factorizer[T]{f}
	for _, from := range pushes {
		for _, c := range f.plan.pushes[from.lo:from.hi] {
			size += c.rows.len() * c.columns.len()
		}
	}
	if f.twin != nil {
		sides = append(sides, f.twin)
	}
	if len(pushes) == 0 || reserve(int64(len(sides)*size*scalar.Size[T]())) != nil {
		return
	}
	for _, side := range sides {
		if side.saved == nil {
			side.saved = make([][]T, len(f.plan.pushes))
		}
		room := make([]T, size)[slack:]
		for _, from := range pushes {
			for i := from.lo; i < from.hi; i++ {
				c := f.plan.pushes[i]
				side.saved[i], room = room, room[c.rows.len()*c.columns.len():]
			}
		}
	}
}

// saveOrRecall returns the block of a push and its stride, given its place in the ring.
func (f *Factorizer[T]) saveOrRecall(push int32, inRing []T, stride int) ([]T, int) {
	saved, c := f.saved[push], f.plan.pushes[push]
	if f.revision != nil && f.revision.recalled[push] {
		return saved, c.columns.len()
	}
	if saved != nil {
		pack(saved, inRing, stride, c)
	}
	return inRing, stride
}

// Redo is [Factorizer.Run] for the steps of a revision, after a run that succeeded.
func (f *Factorizer[T]) Redo(ctx context.Context, crew *task.Crew, values []T, r *Revision) (pivot int, err error) {
	if r == nil {
		return f.Run(ctx, crew, values)
	}
	f.follow(r)
	defer f.follow(nil)
	return f.runBy(ctx, values, func() error { return crew.Run(ctx, &f.plan.Graph, min(f.plan.Threads, r.Threads()), f) })
}

func (f *Factorizer[T]) follow(r *Revision) {
	if f.revision = r; f.twin != nil {
		f.twin.revision = r
	}
}

// Expect is that of an [engine.Reviser].
func (e *Engine[T]) Expect(rows []int) {
	if e.factorizer != nil {
		e.factorizer.Select(engine.Changes{Rows: rows}.Pivots(e.Solver.PivotOf), e.reserve)
	}
}

// Revise is that of an [engine.Reviser].
func (e *Engine[T]) Revise(ctx context.Context, a refine.System[T], c engine.Changes) (w engine.Work, done bool) {
	if e.factorizer == nil {
		return w, false
	}
	r := e.factorizer.Select(c.Pivots(e.Solver.PivotOf), e.reserve)
	pivot, err := e.factorizer.Redo(ctx, &e.Solver.Crew, a.Matrix.Values(), r)
	e.Matrix = a
	return engine.RedoneWork[T](string(factor.Cholesky), &r.Redone, 1), err == nil && pivot < 0
}

func (e *Engine[T]) reserve(bytes int64) error {
	err := e.CheckRoom("its saved updates", e.savedBytes+bytes)
	if err == nil {
		e.savedBytes += bytes
	}
	return err
}
