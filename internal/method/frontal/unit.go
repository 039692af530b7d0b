package frontal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"slices"
)

// A unit is a block of the store, which is a batch or a panel of the top, and the part of the factor that was made there.
type unit[T scalar.Number] struct {
	symbolic.Unit
	node int32 // its first panel in the layout

	// Chunk 0 is the block, which holds the panels unless delays enlarge them. It may move, and exceed its planned size.
	block           *[]T
	more            [][]T
	planned, filled int // elements of the block
	chunk, used     int

	guests  []*delayed[T] // the rows that other ranks have delayed to it
	tape    tape
	panels  []record
	labels  []int32 // for each panel, those of its pivots and then of the fully summed rows left
	terms   []term
	d       []kernel.Weight[T]
	outcome Outcome
	added   int64 // the operations that delays added

	firstPivot, endPivot int // of the factor
}

// A record describes a panel of the factor.
type record struct {
	node           int32 // the panel of the analysis that it was made of
	pivots, labels int32
	spot
}

// A spot is a place in a unit's chunks.
type spot struct{ chunk, offset int32 }

func (u *unit[T]) at(s spot) []T {
	if s.chunk == 0 {
		return (*u.block)[s.offset:]
	}
	return u.more[s.chunk-1][s.offset:]
}

func (u *unit[T]) lengthOf(chunk int) int { return len(u.at(spot{chunk: int32(chunk)})) }

// A term is a panel of the top as a source of updates: its later columns, and where its part of D lies in the unit's.
type term struct {
	spot
	first, depth int
}

func newUnits[T scalar.Number](store *supernodal.Store[T]) []unit[T] {
	units := make([]unit[T], len(store.BlockSizes))
	for _, span := range store.Units {
		for node, end := store.PanelStart[span.Lo], store.PanelStart[span.Hi]; node < end; {
			b, first, rows := store.Panels[node].Block, node, 0
			for ; node < end && store.Panels[node].Block == b; node++ {
				rows += int(store.Panels[node].K)
			}
			u, panels := &units[b], int(node-first)
			u.Unit, u.node, u.block, u.planned = span, first, &store.Blocks[b], store.BlockSizes[b]
			rows += rows/4 + spareRows
			u.panels, u.labels = make([]record, 0, panels), make([]int32, 0, rows)
			if u.tape.now = make([]move, 0, rows+3*panels); span.Top {
				u.d = make([]kernel.Weight[T], 0, store.Panels[first].K+spareRows)
			}
		}
	}
	return units
}

func (u *unit[T]) reset() {
	u.chunk, u.used, u.filled, u.outcome, u.added, u.tape.played = 0, 0, 0, Outcome{}, 0, 0
	u.tape.now, u.panels, u.labels, u.terms, u.d = u.tape.now[:0], u.panels[:0], u.labels[:0], u.terms[:0], u.d[:0]
}

// maxChunk keeps offsets within 32 bits.
const maxChunk = 1 << 30

// take returns the place of the next panel, with a vector more, since narrow rows are written as whole vectors.
// The same sizes get the same places in every run.
func (u *unit[T]) take(b *Budget, size int) (spot, error) {
	for u.used+size+kernel.MaxLanes > u.lengthOf(u.chunk) || u.used > max(maxChunk, u.planned) {
		if u.chunk == len(u.more) {
			// A batch's chunks start small and grow; a panel of the top seldom needs more than one.
			least := min(maxChunk, max(u.planned/32, u.lengthOf(u.chunk)/4*min(5*u.chunk, 5)))
			if u.Top {
				least = size + size/8
			}
			chunk, err := grow[T](b, max(size, least)+kernel.MaxLanes)
			if err != nil {
				return spot{}, err
			}
			u.more = append(u.more, chunk)
		}
		u.chunk, u.used = u.chunk+1, 0
	}
	place := spot{int32(u.chunk), int32(u.used)}
	if u.used += size; u.chunk == 0 {
		u.filled = u.used
	}
	return place, nil
}

// evenSides drops a chunk that the other side of a failed attempt did not get, since the two share their places.
func (f *Factorizer[T]) evenSides() {
	for i := 0; i < len(f.units) && f.twin != f; i++ {
		if u, count := &f.units[i], len(f.twin.units[i].more); len(u.more) > count {
			f.Budget.Release(grownBytes[T](len(u.more[count])))
			u.more = slices.Delete(u.more, count, count+1)
		}
	}
}
