package modify

// The work of changes, in the terms of docs/model.md. With p entries on the paths of W, and q summed over its columns, it is
// 4q flops and W = sp, at the footprint of one change. A change that refactors counts as that.

import (
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// A counts has the work of the changes of one call.
type counts[T crs.Scalar] struct {
	changes float64 // by reflections
	needed  load
	done    load    // with rehearsals
	copied  float64 // elements, for a journal or a grown store
	regrown float64 // supernodes

	factorizations float64
	factorization  engine.Work // the last
}

// Work is that of an [engine.Counter].
func (t *counts[T]) Work(engine.Phase, int) engine.Work {
	size := float64(scalar.Size[T]())
	path := size * t.needed.distinct / max(1, t.changes)
	w := engine.Arithmetic[T](4*t.needed.ranked, perf.Traffic{Written: size * t.needed.distinct, Footprint: path})
	w.Count.Flops += t.factorizations * t.factorization.Count.Flops
	for _, once := range t.factorization.Count.Traffic {
		w.Count.Traffic = append(w.Count.Traffic, perf.Traffic{Read: t.factorizations * once.Read, Written: t.factorizations * once.Written, Footprint: once.Read + once.Written})
	}
	w.Detail = func() engine.Detail {
		words, ways := size/8, 1+t.needed.distinct/max(1, t.changes)/entriesPerThread/4
		flop := words
		if scalar.IsComplex[T]() {
			flop *= 2
		}
		return engine.Detail{Effort: slices.Concat(engine.Effort{
			{Routine: "change calls", Units: t.changes},
			{Routine: "change fronts", Units: t.done.fronts},
			{Routine: "change rows", Units: t.done.rows, Ways: ways},
			{Routine: "change entries", Units: words * t.done.entries, Ways: ways},
			{Routine: "change flops", Units: 4 * flop * t.done.ranked, Ways: ways},
			{Routine: "change copied entries", Units: words * t.copied},
			{Routine: "change regrown fronts", Units: t.regrown},
			{Routine: tally.Streamed, Units: size * (t.done.entries + t.needed.entries), Size: path},
		}, t.factorization.Effort().Times(t.factorizations))}
	}
	return w
}
