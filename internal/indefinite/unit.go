package indefinite

import (
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A unit is a task, and the part of the factor that it made.
type unit[T scalar.Number] struct {
	symbolic.Unit
	parents  []int32 // the unit that each of its contributions goes to
	cycles   float64
	children int32
	pending  atomic.Int32

	chunks      [][]T // the first holds the panels if no row is delayed to the unit or within it
	chunk, used int

	panels  rewritten[record]
	labels  rewritten[int32] // for each panel, those of its pivots and then of the fully summed rows left
	blocks  [][]T            // for each panel, its numbers
	outcome Outcome
}

// A record describes a panel of the factor.
type record struct {
	front          int32 // a supernode of the analysis
	pivots, labels int32
	continues      bool // it forms one supernode with the panel before it
}

// A rewritten is a list that knows whether it has come out as in the run before.
type rewritten[E comparable] struct{ now, before []E }

func (r *rewritten[E]) restart()      { r.now, r.before = r.before[:0], r.now }
func (r *rewritten[E]) changed() bool { return !slices.Equal(r.now, r.before) }

func newUnits[T scalar.Number](t *symbolic.Tree, sizes []int) (units []unit[T], leaves []int32) {
	total := 0
	for _, size := range sizes {
		total += size
	}
	units, rest := make([]unit[T], len(t.Units)), aligned[T](total)
	for i, span := range t.Units {
		u := &units[i]
		u.Unit, u.chunks, rest = span, [][]T{rest[:sizes[i]]}, rest[sizes[i]:]
		u.blocks = make([][]T, 0, span.Hi-span.Lo)
		for s := span.Lo; s < span.Hi; s++ {
			u.cycles += symbolic.FrontCycles(t.Size(s))
			if parent := t.Parent[s]; parent >= span.Hi {
				above := t.UnitOf(parent)
				u.parents = append(u.parents, above)
				units[above].children++
			}
		}
		if u.children == 0 {
			leaves = append(leaves, int32(i))
		}
	}
	return units, leaves
}

func (u *unit[T]) reset() {
	u.pending.Store(u.children)
	u.chunk, u.used, u.blocks, u.outcome = 0, 0, u.blocks[:0], Outcome{}
	u.panels.restart()
	u.labels.restart()
}

// take returns the memory of the next panel, and a vector more, since narrow rows are written as whole vectors.
// The same sizes get the same places in every run.
func (u *unit[T]) take(b *budget, size int) ([]T, error) {
	for u.used+size+kernel.MaxLanes > len(u.chunks[u.chunk]) {
		if u.chunk+1 == len(u.chunks) {
			chunk, err := grow[T](b, max(size+kernel.MaxLanes, len(u.chunks[0])/8, len(u.chunks[u.chunk])/8*min(u.chunk, 9)))
			if err != nil {
				return nil, err
			}
			u.chunks = append(u.chunks, chunk)
		}
		u.chunk, u.used = u.chunk+1, 0
	}
	block := u.chunks[u.chunk][u.used:]
	u.used, u.blocks = u.used+size, append(u.blocks, block)
	return block, nil
}
