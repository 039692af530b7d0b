package numeric

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// frontsPerPoll is how often a batch, which may be one long chain, looks for a cancellation.
const frontsPerPoll = 256

func (w *worker[T]) factorBatch(batch symbolic.Unit) {
	for s := batch.Lo; s < batch.Hi; s++ {
		if (s-batch.Lo)%frontsPerPoll == 0 && (w.run.ctx.Err() != nil || w.plan.First[s] > w.run.failed.Load()) {
			return
		}
		if s+frontsAhead < batch.Hi {
			w.prefetch(s + frontsAhead)
		}
		if !w.factorFront(s, batch) {
			return
		}
	}
}

// A front's entries of A, which are scattered, and the start of its place in the factor are fetched this far ahead.
const frontsAhead, prefetchBytes = 1, 2048

func (w *worker[T]) prefetch(s int32) {
	entries, p := w.run.entries.Between(w.plan.First[s], w.plan.First[s+1]), &w.plan.Panels[w.plan.PanelStart[s]]
	f := w.Prefetcher()
	f.Base, f.Index = unsafe.SliceData(w.run.values), (*int32)(unsafe.Pointer(unsafe.SliceData(entries)))
	f.Count, f.IndexStep, f.Stride = min(len(entries), prefetchBytes/32), int(unsafe.Sizeof(entries[0])/4), 1
	f.Start, f.Bytes = &w.store.Blocks[p.Block][p.Offset], min(prefetchBytes, int(p.K*(p.K/2+p.M))*scalar.Size[T]())
	w.Fetch(f)
}

// A front is the pivots' rows of a supernode while they are worked on. Its later columns start at a whole strip.
type front[T scalar.Number] struct {
	panel.View[T]
	k, m, laterStart int
}

// factorFront assembles and factors the pivots' rows, writes the update without clearing it first, and only then adds
// the children's part of the update.
func (w *worker[T]) factorFront(s int32, batch symbolic.Unit) bool {
	t := w.plan.Tree
	k, m := t.Size(s)
	f := front[T]{w.Strips(w.front, k), k, m, w.RoundUp(k)}
	clear(f.Data[:k*(f.laterStart+w.RoundUp(m))])
	w.loadFront(&f, t.First[s])
	w.addChildrenToPivots(&f, s)
	if !w.factor(f.View, t.First[s], k, f.laterStart+m) {
		return false
	}
	w.storeFront(&f, s)
	if m == 0 {
		return true
	}
	update := w.ByRows(w.stack, w.plan.updateStride(m))
	if !t.Inside(s, batch) {
		update.Data = w.run.ring
	}
	update.Data = update.Data[w.plan.update[s]:]
	later := w.From(f.View, 0, f.laterStart)
	w.Symmetric(kernel.Negate, update, later, later, m, k)
	w.addChildrenToUpdate(&f, update, s)
	return true
}

func (w *worker[T]) loadFront(f *front[T], first int32) {
	values, data, gap := w.run.values, f.Data, f.laterStart-f.k
	lanes, shift, conjugates := w.Lanes, w.Shift&63, scalar.IsComplex[T]()
	for _, e := range w.run.entries.Between(first, first+int32(f.k)) {
		j, x := e.Column(), values[e.Source]
		j += gap & ((f.k - 1 - j) >> 63)
		if conjugates && e.Mirrored() {
			x = scalar.Conj(x)
		}
		data[j>>shift*f.Vec+e.Row(first)<<shift+j&(lanes-1)] = x
	}
}

// addChildrenToPivots leaves, for each child, the number of its rows that are pivots here and the bounds of the
// segments of its other columns in segmentEnds.
func (w *worker[T]) addChildrenToPivots(f *front[T], s int32) {
	w.segments, w.segmentEnds = w.segments[:0], w.segmentEnds[:0]
	for _, c := range w.plan.Children(s) {
		rel, pivots, start := w.plan.InParent(c), 0, len(w.segments)
		for pivots < len(rel) && int(rel[pivots]) < f.k {
			pivots++
		}
		w.segments = w.Segments(w.segments, rel[:pivots], 0, 0)
		middle := len(w.segments)
		w.segments = w.Segments(w.segments, rel[pivots:], pivots, f.laterStart-f.k)
		w.segmentEnds = append(w.segmentEnds, pivots, middle, len(w.segments))
		w.Extend(f.View, 0, w.stack[w.plan.update[c]:], w.plan.updateStride(len(rel)), rel, 0, pivots, w.segments[start:])
	}
}

func (w *worker[T]) addChildrenToUpdate(f *front[T], update panel.View[T], s int32) {
	origin := f.k*update.Row + f.laterStart
	for i, c := range w.plan.Children(s) {
		rel, ends := w.plan.InParent(c), w.segmentEnds[3*i:]
		w.Extend(update, origin, w.stack[w.plan.update[c]:], w.plan.updateStride(len(rel)), rel, ends[0], len(rel), w.segments[ends[1]:ends[2]])
	}
}

// storeFront copies the front to the factor, closing up the padding. Ascending order repairs what each copy overruns.
func (w *worker[T]) storeFront(f *front[T], s int32) {
	triangle, later := w.store.Parts(&w.plan.Panels[w.plan.PanelStart[s]])
	w.StoreStair(triangle, f.View)
	whole, from := f.m&^(w.Lanes-1), f.Data[f.k*f.laterStart:]
	copy(later, from[:f.k*whole])
	if whole < f.m {
		w.Scale(panel.View[T]{Data: later[f.k*whole:], Row: f.m - whole}, w.Strips(from[f.k*whole:], f.k), f.k, 1, 1)
	}
}
