package circuit

// A revision replays the rows that have changed, and each later one of their blocks whose L takes a row that was replayed.

import (
	"context"
	"slices"
	"sort"
)

// Redone counts the work of a revision.
type Redone struct {
	Rows, Steps, Scanned int
	Flops                float64
}

// PartOf returns the one that has a turn.
func (p *Plan) PartOf(turn int32) int {
	return sort.Search(len(p.Parts), func(i int) bool { return p.Parts[i].Hi() > turn })
}

// Revise is [Factorizer.Replay] for a matrix that differs from the last only in the rows of some turns, and sorts those.
// In a foreign part, they are the rows that changed outside of it.
func (f *Factorizer[T]) Revise(ctx context.Context, values []T, turns []int32) (r Redone, passed bool) {
	if f.values = values; f.redone == nil && len(turns) > 0 {
		f.redone = make([]bool, len(f.Rows))
	}
	slices.Sort(turns)
	for passed = true; len(turns) > 0 && passed; {
		i := f.PartOf(turns[0])
		part := &f.Parts[i]
		block, _ := slices.BinarySearch(part.Ends, turns[0]+1)
		count, _ := slices.BinarySearch(turns, part.Ends[block])
		if part.Foreign {
			passed, r.Steps = f.copyOutside(i), r.Steps+part.Steps
		} else {
			passed = f.reviseBlock(ctx, i, turns[:count], part.Ends[block], &r)
		}
		turns = turns[count:]
	}
	return r, passed
}

func (f *Factorizer[T]) reviseBlock(ctx context.Context, part int, turns []int32, end int32, r *Redone) bool {
	steps, x, pivots := f.factor.Parts[part], f.worker(0).x, f.factor.Pivots
	defer func() {
		for _, slot := range pivots[turns[0]:end] {
			f.redone[slot] = false
		}
	}()
	for _, k := range turns {
		f.redone[pivots[k]] = true
	}
	for k := turns[0]; k < end; k++ {
		own, changed := f.rows[k], f.redone[pivots[k]]
		lower := steps[own.inner:own.hi]
		for p := 0; p < len(lower) && !changed; p++ {
			changed = f.redone[lower[p].From]
		}
		if r.Scanned += len(lower); !changed {
			continue
		}
		if f.redone[pivots[k]] = true; !f.replay(ctx, x, job{int32(part), k, k + 1, f.levels[k]}) {
			return false
		}
		upper := int(f.upper[pivots[k]].hi - f.upper[pivots[k]].lo)
		r.Rows, r.Steps, r.Flops = r.Rows+1, r.Steps+int(own.hi-own.lo)+upper, r.Flops+float64(upper)
		for _, step := range lower {
			r.Flops += 2 * float64(f.upper[step.From].hi-f.upper[step.From].lo)
		}
	}
	return true
}
