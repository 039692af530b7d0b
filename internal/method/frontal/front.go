package frontal

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A front is the fully summed rows of a panel of the analysis while they are worked on: its own pivots, then the rows
// that were delayed to it. They change places as pivots are chosen. The columns are the same rows, zeros up to a whole
// vector, and the later columns. What lies under the diagonal means nothing.
//
// In LU that is the upper triangle, with the labels of the columns. The twin's front is the lower one, transposed, with
// those of the rows; its diagonal means nothing.
type front[T scalar.Number] struct {
	unit               *unit[T]
	planned            *supernodal.Panel
	node               int32 // the planned panel's number
	own, summed, later int
	frontShape
	labels   []int32
	arrivals []*delayed[T]
	// In a batch, strips has the summed rows, and update takes that of the later ones.
	strips, update panel.View[T]
	pool           *pool[T]
	lease          extent

	// The open panel is the pivots [start, next), and is to be closed at end. Their rows hold D U. The rows after them do
	// not have its update yet, so a trial of further pivots needs to save only the rows that it tries.
	start, next, end int
	rows, u, saved   []T                // u has the open panel's rows of U
	d, inverse       []kernel.Weight[T] // its parts of D and of inv(D)
	closed           int                // panels so far

	block block
}

func (f *front[T]) row(i int) []T { return f.rows[i*f.stride:] }

// factorRow returns the row of U for pivot i of the open panel.
func (f *front[T]) factorRow(i int) []T { return f.u[(i-f.start)*f.uStride:] }

// A frontShape places a front's rows, then those of U, then those that a trial saves.
type frontShape struct {
	laterStart, width     int // the later columns, in whole vectors
	stride, uStride       int
	uStart, savedAt, size int
}

// shapeOf gives U only one range of the later columns in the top, where they are tested and later computed again.
func shapeOf(summed int, p *supernodal.Panel, lanes int) (s frontShape) {
	s.laterStart = (summed + lanes - 1) &^ (lanes - 1)
	s.width = s.laterStart + (int(p.M)+lanes-1)&^(lanes-1)
	if s.stride = s.width; s.stride >= 64 {
		s.stride |= lanes // an odd number of vectors spreads a column over the cache
	}
	if s.uStride = s.stride; p.Padded {
		s.uStride = min(s.stride, (s.laterStart+rangeColumns)|lanes)
	}
	s.uStart = summed * s.stride
	s.savedAt = s.uStart + min(summed, symbolic.MaxPanel)*s.uStride
	s.size = s.savedAt + min(summed, blockRows)*s.stride
	return s
}

// A delayed is the rows that a front leaves to its parent. Their columns are themselves, then its later ones.
type delayed[T scalar.Number] struct {
	labels []int32
	rows   []T
	rel    []int32  // the places of the later columns in the parent; nil within a supernode, where they are all of it
	pool   *pool[T] // nil for a copy that outlives the attempt
	lease  extent
}

// Front is that of a [definite.Pivoter].
func (f *Factorizer[T]) Front(id int, s int32, rows, update panel.View[T]) bool {
	w := f.workers[id]
	w.front.strips, w.front.update = rows, update
	return f.isLower || f.goesOn(w.factorFront(s, f.store.PanelStart[s]))
}

// Panel is that of a [definite.Pivoter].
func (f *Factorizer[T]) Panel(id int, s int32, p *supernodal.Panel) bool {
	return f.goesOn(f.workers[id].factorFront(s, f.units[p.Block].node))
}

func (w *worker[T]) factorFront(s, node int32) (err error) {
	for _, side := range w.sides {
		if err := side.openFront(s, node); err != nil {
			return err
		}
	}
	for i := 0; i < len(w.sides) && len(w.front.arrivals) > 0; i++ {
		w.sides[i].addArrivals()
	}
	err = w.eliminate()
	for _, side := range w.sides {
		f := &side.front
		if err == nil && f.next < f.summed && f.later > 0 {
			err = side.delay(s)
		}
		f.pool.give(f.lease)
	}
	return err
}

func (w *worker[T]) openFront(s, node int32) (err error) {
	f := &w.front
	f.node, f.planned, f.pool = node, &w.run.store.Panels[node], &w.local
	if f.unit = &w.run.units[f.planned.Block]; f.planned.Padded {
		f.pool = &w.run.shared
	}
	if err := w.gatherLabels(s); err != nil {
		return err
	}
	f.frontShape = shapeOf(f.summed, f.planned, w.Lanes)
	if f.rows, f.lease, err = f.pool.take(f.size); err != nil {
		return err
	}
	f.u, f.saved = f.rows[f.uStart:], f.rows[f.savedAt:]
	w.load(f.strips)
	return nil
}

// gatherLabels finds the rows that were delayed to the front, and with them its size.
func (w *worker[T]) gatherLabels(s int32) error {
	f, run := &w.front, w.run
	f.own, f.later = int(f.planned.K), int(f.planned.M)
	f.arrivals, f.labels = f.arrivals[:0], slices.Grow(f.labels[:0], f.own)[:f.own]
	for i := range f.labels {
		f.labels[i] = f.planned.First + int32(i)
	}
	isFirst := f.node == run.store.PanelStart[s]
	if isFirst {
		for _, c := range run.tree.Children(s) {
			f.receive(&run.waiting[c])
		}
	} else {
		f.receive(&run.waiting[s])
	}
	for i := range f.unit.guests {
		f.receive(&f.unit.guests[i])
	}
	if f.summed = len(f.labels); isFirst && f.summed > f.own {
		k, m := run.tree.Size(s)
		added := int64(min(symbolic.FrontFlops(k+f.summed-f.own, m)-symbolic.FrontFlops(k, m), MaxFlops))
		if f.unit.added += added; run.allowance.Add(-added) < 0 {
			return ErrDelays
		}
	}
	return nil
}

func (f *front[T]) receive(waiting **delayed[T]) {
	if d := *waiting; d != nil {
		f.arrivals, f.labels, *waiting = append(f.arrivals, d), append(f.labels, d.labels...), nil
	}
}

// load fills the front. Its own rows come from the store in the top, and from the given strips in a batch.
func (w *worker[T]) load(strips panel.View[T]) {
	f, run := &w.front, w.run
	if f.summed > f.own {
		clear(f.rows[:f.summed*f.stride])
	}
	rows := w.ByRows(f.rows, f.stride)
	switch {
	case f.planned.Padded:
		triangle, later := run.store.Parts(f.planned)
		for j := 0; j < f.own; j += w.Lanes {
			w.Scale(w.From(rows, 0, j), w.Strip(triangle, j), min(f.own, j+w.Lanes), 1, 1)
		}
		w.copyBlock(w.From(rows, 0, f.laterStart), w.Strips(later, f.own), f.own, f.later)
		for i := 0; i < f.own && f.laterStart+f.later < f.width; i++ {
			clear(f.row(i)[f.laterStart+f.later : f.width])
		}
	case f.laterStart == w.RoundUp(f.own):
		w.copyBlock(rows, strips, f.own, f.width)
	default:
		w.copyBlock(rows, strips, f.own, f.own)
		w.copyBlock(w.From(rows, 0, f.laterStart), w.From(strips, 0, w.RoundUp(f.own)), f.own, f.later)
	}
	for i := 0; i < f.own && run.Signs != nil; i++ {
		row := run.tree.Perm[f.labels[i]]
		f.row(i)[i] += w.FromReal(float64(run.Signs[row]) * run.shift(row))
	}
}

func (w *worker[T]) addArrivals() {
	f := &w.front
	place := f.own
	for _, d := range f.arrivals {
		w.addDelayed(d, place)
		if place += len(d.labels); d.pool != nil {
			d.pool.give(d.lease)
			w.delays.give(d)
		}
	}
}

// streamRows are copied side by side: few enough for the hardware to prefetch each.
const streamRows = 16

// copyBlock copies whole vectors between rows and strips.
func (w *worker[T]) copyBlock(dst, src panel.View[T], rows, columns int) {
	for i := 0; i < rows && columns > 0; i += streamRows {
		w.Scale(w.From(dst, i, 0), w.From(src, i, 0), min(streamRows, rows-i), w.Vectors(columns), 1)
	}
}

// addDelayed puts delayed rows in the front from a place on. Nothing else reaches those rows or columns.
func (w *worker[T]) addDelayed(d *delayed[T], place int) {
	f, count := &w.front, len(d.labels)
	length := len(d.rows) / count
	for i := range count {
		row, src := f.row(place+i), d.rows[i*length:][:length]
		copy(row[place+i:], src[i:count])
		for j, x := range src[count:] {
			if d.rel != nil {
				j = int(d.rel[j])
			}
			if j < f.own {
				w.twin.front.row(j)[place+i] = w.mirror(x)
			} else {
				row[f.laterStart+j-f.own] = x
			}
		}
	}
}

// delay leaves the rows that found no pivot to the next panel of supernode s, or to its parent.
func (w *worker[T]) delay(s int32) (err error) {
	f, run, d := &w.front, w.run, w.delays.take()
	d.labels, d.rel, d.pool = append(d.labels[:0], f.labels[f.next:]...), nil, &run.shared
	count := len(d.labels)
	if f.node+1 == run.store.PanelStart[s+1] {
		d.rel = run.tree.InParent(s)
		f.unit.outcome.Delays += count
	}
	if !f.planned.Padded && run.tree.Inside(s, f.unit.Unit) {
		d.pool = &w.local
	}
	if d.rows, d.lease, err = d.pool.take(count * (count + f.later)); err != nil {
		return err
	}
	for i := range count {
		row, dst := f.row(f.next+i), d.rows[i*(count+f.later):]
		copy(dst[i:], row[f.next+i:f.summed])
		copy(dst[count:], row[f.laterStart:][:f.later])
	}
	if run.waiting[s] = d; run.left != nil && d.rel != nil && d.pool == &run.shared {
		return run.copyDelayed(s, d)
	}
	return nil
}

// swap exchanges the rows and columns i < j of the front, as far as the given column. The rows before pivots are pivots.
func (w *worker[T]) swap(i, j, pivots, columns int) {
	f := &w.front
	rows, u, stride := f.rows, f.u, f.stride
	for p := f.start * stride; p < i*stride; p += stride {
		rows[p+i], rows[p+j] = rows[p+j], rows[p+i]
	}
	for p := 0; p < (pivots-f.start)*f.uStride; p += f.uStride {
		u[p+i], u[p+j] = u[p+j], u[p+i]
	}
	upper, lower := f.row(i)[:columns], f.row(j)[:columns]
	for p := i + 1; p < j; p++ {
		across := &rows[p*stride+j]
		upper[p], *across = w.mirror(*across), w.mirror(upper[p])
	}
	upper[i], lower[j], upper[j] = lower[j], upper[i], w.mirror(upper[j])
	for p := j + 1; p < columns; p++ {
		upper[p], lower[p] = lower[p], upper[p]
	}
	f.labels[i], f.labels[j] = f.labels[j], f.labels[i]
}
