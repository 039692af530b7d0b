package frontal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// spareRows can be delayed to a panel of the top before it outgrows its place in the store.
const spareRows = 2

// room bounds the elements that k pivots of a front with n columns take in the top.
func room(k, n, lanes int) int { return k*(n-k/2+5*lanes/2) + kernel.MaxLanes }

// openPanel starts a panel. The first of a front in the top ends where it fills the place that the front was summed in,
// less a row for the second half of a 2 x 2 pivot.
func (w *worker[T]) openPanel() {
	f := &w.front
	f.start, f.end = f.next, min(f.summed, f.next+symbolic.MaxPanel)
	if f.planned.Padded && f.closed == 0 && f.summed > f.own+spareRows {
		for f.end > 1 && room(f.end+1, f.summed+f.later, w.Lanes) > f.unit.planned {
			f.end--
		}
	}
}

// bandRows of a front are updated together, so that little is computed under the diagonal.
const bandRows = 96

// closePanel moves the open panel to the factor, and takes it from the rest of the front.
func (w *worker[T]) closePanel() error {
	if w.front.closed > 0 && w.run.ctx.Err() != nil {
		return w.run.ctx.Err()
	}
	for _, side := range w.sides {
		if err := side.closeSide(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker[T]) closeSide() error {
	f, u := &w.front, w.front.unit
	place, err := w.store()
	if err != nil {
		return err
	}
	depth := f.next - f.start
	u.panels = append(u.panels, record{node: f.node, pivots: int32(depth), labels: int32(f.summed - f.start), spot: place})
	u.labels = append(u.labels, f.labels[f.start:]...)
	for i := f.next; i < f.summed && depth > 0; i += bandRows {
		w.subtractPanel(f.row(i), i, min(bandRows, f.summed-i), f.width)
	}
	if !f.planned.Padded && f.later > 0 {
		mode := kernel.Subtract
		if f.closed == 0 {
			mode = kernel.Negate
		}
		w.Symmetric(mode, f.update, w.ByRows(w.twin.front.u[f.laterStart:], f.stride), w.ByRows(f.row(f.start)[f.laterStart:], f.stride), f.later, depth)
	}
	f.closed++
	w.openPanel()
	return nil
}

// store copies the open panel to the factor. The fully summed columns that are left follow the later ones, which so lie
// where the plan expects them.
func (w *worker[T]) store() (place spot, err error) {
	f, u := &w.front, w.front.unit
	k, columns := f.next-f.start, f.later+f.summed-f.next
	p := supernodal.Panel{K: int32(k), M: int32(columns), Padded: f.planned.Padded}
	if place, err = u.take(w.run.Budget, w.shape.PanelSize(&p)); err != nil || k == 0 {
		return place, err
	}
	w.shape.Blocks[0] = u.at(place)
	triangle, later := w.shape.Parts(&p)
	w.StoreStair(triangle, w.ByRows(f.u[f.start:], f.uStride))
	if p.Padded {
		for i := range k {
			clear(w.Strip(triangle, k-1).Data[i*w.Lanes:][(k-1)&(w.Lanes-1)+1 : w.Lanes])
		}
		columns, u.d = w.RoundUp(columns), append(u.d, f.d[:k]...)
		u.terms = append(u.terms, term{spot{place.chunk, place.offset + int32(w.shape.LaterOffset(&p, 0))}, len(u.d) - k, k})
	}
	switch {
	case f.later == 0:
	case p.Padded:
		for i, end := f.start, 0; i < f.next; i = end {
			if end = min(f.next, i+streamRows); f.d[end-1-f.start].Step > 0 {
				end++
			}
			w.divide(w.From(w.Strips(later, k), i-f.start, 0), i, end, f.laterStart, f.width)
		}
	default:
		src, whole := w.ByRows(f.u[f.laterStart:], f.stride), min(columns&^(w.Lanes-1), w.RoundUp(f.later))
		if w.copyBlock(w.Strips(later, k), src, k, whole); whole < f.later {
			w.Scale(panel.View[T]{Data: later[k*whole:], Row: columns - whole}, w.From(src, 0, whole), k, 1, 1)
		}
	}
	for j := f.later; j < columns && f.next < f.summed; j++ {
		strip, from := j&^(w.Lanes-1), f.next+j-f.later
		dst, step := later[strip*k+j-strip:], min(w.Lanes, columns-strip)
		for i := range k {
			if dst[i*step] = 0; from < f.summed {
				dst[i*step] = f.u[i*f.uStride+from]
			}
		}
	}
	return place, nil
}

// Term is that of a [definite.Pivoter]: (D U)' U for one of the panels that were made of p. The first U is the twin's.
func (f *Factorizer[T]) Term(id int, p *supernodal.Panel, i, lo, hi int) (definite.Term[T], bool) {
	w, u := f.workers[id], &f.units[p.Block]
	if i == len(u.terms) {
		return definite.Term[T]{}, false
	}
	t, skipped := &u.terms[i], lo&^(w.Lanes-1)
	left, right := w.Strips(w.weighted, t.depth), w.Strips(u.at(t.spot), t.depth)
	w.MixRows(left, w.From(w.Strips(f.twin.units[p.Block].at(t.spot), t.depth), 0, skipped), w.Vectors(hi-skipped), u.d[t.first:][:t.depth], w.squares)
	return definite.Term[T]{Left: left, Right: right, Depth: t.depth, Skipped: skipped}, true
}
