package lu

// Partial refactorization and sparse solves. No diagonal block's factor depends on another's, so a change stays in its block.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/circuit"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

func (o *blockOrderer) markChanging(rows []int) {
	if len(rows) > 0 {
		o.changes = make([]bool, len(o.Rows))
	}
	for _, i := range rows {
		o.changes[i] = true
	}
}

// changingAmong returns their places in a block's rows.
func (o *blockOrderer) changingAmong(rows []int32) (places []int) {
	for k := 0; k < len(rows) && o.changes != nil; k++ {
		if o.changes[rows[k]] {
			places = append(places, k)
		}
	}
	return places
}

// sortChanges returns where they enter the factor: the turns of the circuit method, and the labels of each front.
func (e *Engine[T]) sortChanges(c engine.Changes) (turns []int32, labels [][]int32) {
	if e.turns == nil {
		e.turns = graph.Inverse(e.analysis.Rows)
	}
	labels = make([][]int32, len(e.fronts))
	add := func(turn, slot int32) {
		after, _ := slices.BinarySearchFunc(e.fronts, turn+1, func(f frontFactorizer[T], turn int32) int { return int(f.lo - turn) })
		if i := after - 1; i >= 0 && int(turn-e.fronts[i].lo) < len(e.fronts[i].rowScale) && slot >= e.fronts[i].lo {
			labels[i] = append(labels[i], min(turn, slot)-e.fronts[i].lo)
		} else {
			turns = append(turns, turn)
		}
	}
	for _, i := range c.Rows {
		add(e.turns[i], e.turns[i])
	}
	for _, entry := range c.Entries {
		add(e.turns[entry.Row], e.analysis.Slots[entry.At])
	}
	return turns, labels
}

// Expect is that of an [engine.Reviser].
func (e *Engine[T]) Expect(rows []int) {
	if e.factorizer == nil {
		return
	}
	_, labels := e.sortChanges(engine.Changes{Rows: rows})
	for i, f := range e.fronts {
		f.Expect(labels[i])
	}
}

// Revise is that of an [engine.Reviser].
func (e *Engine[T]) Revise(ctx context.Context, a refine.System[T], c engine.Changes) (w engine.Work, done bool) {
	if e.factorizer == nil || !e.replays {
		return w, false
	}
	turns, labels := e.sortChanges(c)
	redone, done := e.factorizer.Revise(ctx, a.Matrix.Values(), turns)
	w = e.circuitWork(redone)
	for i := 0; i < len(e.fronts) && done; i++ {
		if f := &e.fronts[i]; len(labels[i]) > 0 {
			if !f.CanRevise() {
				return w, false
			}
			own, err := f.Revise(ctx, a.Matrix.Values(), f.patience(), labels[i])
			w, done = w.Then(own), f.isSound(err)
		}
	}
	e.keepFronts()
	return w, done
}

func (e *Engine[T]) circuitWork(r circuit.Redone) engine.Work {
	size := float64(scalar.Size[T]())
	w := engine.Arithmetic[T](r.Flops, perf.Traffic{Read: size * r.Flops / 2, Written: size * float64(r.Steps+r.Rows), Footprint: size * float64(r.Steps+r.Rows)})
	return w.With(engine.Effort{{Routine: "circuit replay entries", Units: float64(r.Steps + 2*r.Rows), Ways: 1},
		{Routine: "circuit replay flops", Units: w.Count.Flops, Ways: 1}, {Routine: "listed steps", Units: float64(r.Scanned), Ways: 1}}, 0)
}

// SolveSparse is that of an [engine.SparseSolver].
func (e *Engine[T]) SolveSparse(ctx context.Context, x, b vectors.Sparse[T]) (supernodal.Visit, error) {
	v, finite, err := e.Store.SolveSparse(ctx, x, b, e.threads)
	return v, engine.Finite(finite, err)
}

// IsStable is that of an [engine.SparseSolver]: the pivots may grow.
func (e *Engine[T]) IsStable() bool { return false }
