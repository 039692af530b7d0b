package frontal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A unit is a block of the store, which is a batch or a panel of the top, and the part of the factor that was made there.
type unit[T scalar.Number] struct {
	symbolic.Unit
	node int32 // its first panel in the layout

	chunks      [][]T // the first is the block, which holds the panels unless delays enlarge them
	chunk, used int

	tape    tape
	panels  []record
	labels  []int32 // for each panel, those of its pivots and then of the fully summed rows left
	blocks  [][]T   // for each panel, its numbers
	terms   []term[T]
	d       []kernel.Weight[T]
	outcome Outcome
	added   int64 // the operations that delays added

	firstPivot, endPivot int // of the factor
}

// A record describes a panel of the factor.
type record struct {
	node           int32 // the panel of the analysis that it was made of
	pivots, labels int32
}

// A term is a panel of the top as a source of updates: its later columns, and where its part of D lies in the unit's.
type term[T scalar.Number] struct {
	later        []T
	first, depth int
}

func newUnits[T scalar.Number](store *supernodal.Store[T]) []unit[T] {
	units := make([]unit[T], len(store.Blocks))
	for _, span := range store.Units {
		for node, end := store.PanelStart[span.Lo], store.PanelStart[span.Hi]; node < end; {
			b, first, rows := store.Panels[node].Block, node, 0
			for ; node < end && store.Panels[node].Block == b; node++ {
				rows += int(store.Panels[node].K)
			}
			u, panels := &units[b], int(node-first)
			u.Unit, u.node, u.chunks = span, first, store.Blocks[b:b+1:b+1]
			rows += rows/4 + spareRows
			u.panels, u.blocks, u.labels = make([]record, 0, panels), make([][]T, 0, panels), make([]int32, 0, rows)
			if u.tape.now = make([]move, 0, rows+3*panels); span.Top {
				u.d = make([]kernel.Weight[T], 0, store.Panels[first].K+spareRows)
			}
		}
	}
	return units
}

func (u *unit[T]) reset() {
	u.chunk, u.used, u.outcome, u.added, u.tape.played = 0, 0, Outcome{}, 0, 0
	u.tape.now, u.panels, u.labels, u.blocks, u.terms, u.d = u.tape.now[:0], u.panels[:0], u.labels[:0], u.blocks[:0], u.terms[:0], u.d[:0]
}

// take returns the memory of the next panel, and a vector more, since narrow rows are written as whole vectors.
// The same sizes get the same places in every run.
func (u *unit[T]) take(b *Budget, size int) ([]T, error) {
	for u.used+size+kernel.MaxLanes > len(u.chunks[u.chunk]) {
		if u.chunk+1 == len(u.chunks) {
			// A batch's chunks start small and grow; a panel of the top seldom needs more than one.
			least := max(len(u.chunks[0])/32, len(u.chunks[u.chunk])/4*min(5*u.chunk, 5))
			if u.Top {
				least = size + size/8
			}
			chunk, err := grow[T](b, max(size, least)+kernel.MaxLanes)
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
