package definite

import (
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// frontsPerPoll is how often a batch, which may be one long chain, looks for a cancellation, and fetches its lists.
const frontsPerPoll = 64

func (w *worker[T]) factorBatch(batch symbolic.Unit, part span) {
	for s := part.lo; s < part.hi; s++ {
		if (s-part.lo)%frontsPerPoll == 0 {
			if w.run.ctx.Err() != nil || w.plan.First[s] > w.run.failed.Load() {
				return
			}
			w.prefetchLists(s, min(batch.Hi, s+frontsPerPoll+frontsAhead))
		}
		if s+frontsAhead < part.hi {
			w.prefetch(s + frontsAhead)
		}
		if !w.factorFront(s, batch) {
			return
		}
	}
}

// prefetchLists fetches what describes some fronts. Those streams advance too slowly for the processor to notice them.
func (w *worker[T]) prefetchLists(lo, hi int32) {
	p, e := w.plan, w.run.entries
	panel.PrefetchList(w.Engine, p.Panels[p.PanelStart[lo]:p.PanelStart[hi]])
	panel.PrefetchList(w.Engine, p.First[lo:hi])
	panel.PrefetchList(w.Engine, p.RelStart[lo:hi])
	panel.PrefetchList(w.Engine, p.update[lo:hi])
	panel.PrefetchList(w.Engine, e.Start[p.First[lo]:p.First[hi]])
	panel.PrefetchList(w.Engine, p.Rel[p.RelStart[lo]:p.RelStart[hi]])
	panel.PrefetchList(w.Engine, e.Between(p.First[lo], p.First[hi]))
}

// A front's entries of A, which are scattered, and the start of its place in the factor are fetched this far ahead.
const frontsAhead = 1

func (w *worker[T]) prefetch(s int32) {
	p := &w.plan.Panels[w.plan.PanelStart[s]]
	w.PrefetchEntries(w.run.values, w.run.entries.Sources(p.First, p.First+p.K), w.store.Blocks[p.Block][p.Offset:][:p.K*(p.K/2+p.M)])
}

// A front is the pivots' rows of a supernode while they are worked on. Its later columns start at a whole strip.
type front[T scalar.Number] struct {
	panel.View[T]
	k, m, laterStart int
	update           []T // by rows
	stride           int
}

// factorFront assembles and factors the pivots' rows, writes the update without clearing it first, and only then adds
// the children's part of the update.
func (w *worker[T]) factorFront(s int32, batch symbolic.Unit) bool {
	var f, other front[T] // set field by field, since a copy of the whole would wait for the stores
	if w.twin != nil {
		w.twin.assemble(&other, s, batch)
		w.twin.eliminate(&other, s)
	}
	if w.assemble(&f, s, batch); !w.eliminate(&f, s) {
		return false
	}
	if f.m > 0 {
		if w.addChildrenToUpdate(&f, s); w.twin != nil {
			w.twin.addChildrenToUpdate(&other, s)
		}
	}
	return true
}

func (w *worker[T]) assemble(f *front[T], s int32, batch symbolic.Unit) {
	t := w.plan.Tree
	k, m := t.Size(s)
	f.Data, f.Row, f.Vec, f.k, f.m, f.laterStart = w.front, w.Lanes, k*w.Lanes, k, m, w.RoundUp(k)
	f.update, f.stride = w.stack, w.plan.updateStride(m)
	if m > 0 && !t.Inside(s, batch) {
		f.update = w.run.ring
	}
	f.update = f.update[w.plan.update[s]:]
	clear(f.Data[:k*(f.laterStart+w.RoundUp(m))])
	w.loadFront(f, t.First[s])
	w.addChildrenToPivots(f, s)
}

func (w *worker[T]) eliminate(f *front[T], s int32) bool {
	if pivoter := w.run.pivoter; pivoter != nil {
		return w.run.stopUnless(pivoter.Front(w.id, s, f.View, w.ByRows(f.update, f.stride)))
	}
	if !w.factor(f.View, w.plan.First[s], f.k, f.laterStart+f.m) {
		return false
	}
	p := &w.plan.Panels[w.plan.PanelStart[s]]
	w.Update(f.update, f.stride, f.Data[f.k*f.laterStart:], f.m, f.k)
	w.StoreFront(w.store.Blocks[p.Block][p.Offset:], f.Data, f.k, f.m)
	return true
}

func (w *worker[T]) loadFront(f *front[T], first int32) {
	entries, values := w.entries(first, first+int32(f.k))
	placeEntries(f.Data, values, entries, first, f.k, f.laterStart-f.k, w.Lanes)
	if !w.store.Conjugates() {
		return
	}
	for _, e := range entries {
		if j := e.Column(); e.Mirrored() {
			x := &f.Data[w.Offset(f.View, e.Row(first), j+(f.laterStart-f.k)*min(1, j/f.k))]
			*x = scalar.Conj(*x)
		}
	}
}

// placeEntries is on its own, and calls nothing, so that its loop stays in registers.
//
//go:noinline
func placeEntries[T scalar.Number](front, values []T, entries []symbolic.Entry, first int32, k, gap, lanes int) {
	for _, e := range entries {
		j := e.Column()
		j += gap & ((k - 1 - j) >> 63)
		front[j&-lanes*k+e.Row(first)*lanes+j&(lanes-1)] = values[e.Source]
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

func (w *worker[T]) addChildrenToUpdate(f *front[T], s int32) {
	origin := f.k*f.stride + f.laterStart
	for i, c := range w.plan.Children(s) {
		rel, ends := w.plan.InParent(c), w.segmentEnds[3*i:]
		w.Extend(panel.View[T]{Data: f.update, Row: f.stride, Vec: w.Lanes}, origin, w.stack[w.plan.update[c]:], w.plan.updateStride(len(rel)), rel, ends[0], len(rel), w.segments[ends[1]:ends[2]])
	}
}
