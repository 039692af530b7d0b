package lu

// A matrix that is in shares. The back end fetches the entries of its own blocks, and the host keeps only the rest.

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
)

// Confine drops the entries within the blocks that go to a back end, and numbers the others anew. It is for the only user
// of an analysis.
func (a *Analysis) Confine() {
	dropped := graph.Filled(nil, len(a.Rows), math.MaxInt32) // the first such slot of each row
	for _, f := range a.fronts {
		for k := 0; k < len(f.Tree().Perm) && f.large; k++ {
			dropped[a.Rows[int(f.lo)+k]] = f.lo
		}
	}
	start, slots := make([]int, len(a.Start)), []int32(nil)
	for i, first := range dropped {
		for p := a.Start[i]; p < a.Start[i+1]; p++ {
			if a.Slots[p] < first {
				slots, a.kept = append(slots, a.Slots[p]), append(a.kept, uint32(p))
			}
		}
		start[i+1] = len(slots)
	}
	a.Start, a.Slots = start, slots
	for _, f := range a.fronts {
		for e, entries := 0, f.Entries().List; e < len(entries) && !f.large; e++ {
			place, _ := slices.BinarySearch(a.kept, entries[e].Source)
			entries[e].Source = uint32(place)
		}
	}
}

// valuesOf returns those that the analysis names.
func (e *Engine[T]) valuesOf(a refine.System[T]) ([]T, error) {
	if len(e.kept) == 0 {
		return a.Values(), nil
	}
	return e.kept, a.Shares.Pick(e.kept, e.analysis.kept)
}
