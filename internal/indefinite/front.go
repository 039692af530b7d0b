package indefinite

import (
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// bandRows of a front are one task. They share each strip of a panel while it is in L1.
const bandRows = 96

// A band is the rows [lo, hi) of an upper triangle, by rows, from the column first on. A vector of margin precedes
// each row, so kernels may start and end anywhere. What lies there, or under the diagonal, means nothing.
type band[T scalar.Number] struct {
	data                  []T
	lo, hi, first, stride int
	margin                int
	lease                 extent
}

func (b *band[T]) from(i, j int) []T { return b.data[b.margin+(i-b.lo)*b.stride+j-b.first:] }

func (w *worker[T]) newBand(p *pool[T], lo, hi, first, columns int) (b band[T], err error) {
	b = band[T]{lo: lo, hi: hi, first: first, stride: w.RoundUp(columns-first) + w.Lanes, margin: w.Lanes}
	if b.stride >= 64 {
		b.stride |= w.Lanes // an odd number of vectors spreads a column over the cache
	}
	b.data, b.lease, err = p.take(b.margin + (hi-lo)*b.stride)
	return b, err
}

func (p *pool[T]) giveBands(bands ...band[T]) {
	for i := range bands {
		p.give(bands[i].lease)
	}
}

// A contribution is what a front leaves to its parent.
type contribution[T scalar.Number] struct {
	pool    *pool[T]
	update  []band[T] // of the later rows
	labels  []int32   // of the delayed rows
	delayed band[T]   // their columns are themselves, then the later ones

	rel      []int32
	segments []kernel.Segment // that send the update's columns to the parent's
}

// A front is a supernode's dense matrix while it is worked on. Its n rows are its own pivots, the rows that its
// children delayed, and its later rows. The first two kinds are fully summed, and change places as pivots are chosen.
type front[T scalar.Number] struct {
	number[T]
	unit           *unit[T]
	supernode      int32
	own, summed, n int
	pad, skew      int // column j is lane (j+pad) mod Lanes, and fully summed row i is in band (i+skew)/bandRows
	bands          []band[T]
	labels         []int32
	children       []*contribution[T]
	out            *contribution[T]

	// The open panel is the pivots [start, next), and is to be closed at end. The bands do not have its update yet,
	// so a trial of further pivots changes nothing that would have to be restored.
	start, next, end int
	u                band[T]              // its rows of U
	d, coupling      [symbolic.MaxPanel]T // its part of D; a coupling marks the first row of a 2 x 2 pivot
	inverse          [symbolic.MaxPanel]pair[T]
	closed           int  // panels so far
	regular          bool // those are the panels of one supernode

	trial   trial[T]
	failure atomic.Int32  // the first row of the trial that is over the limit
	stored  panel.View[T] // the later columns of the panel that is being closed
}

// row returns a fully summed row from its diagonal on.
func (f *front[T]) row(i int) []T { return f.bands[uint(i+f.skew)/bandRows].from(i, i)[:f.n-i] }

// factorRow returns the row of U for pivot i of the open panel, by the front's columns.
func (f *front[T]) factorRow(i int) []T { return f.u.from(i-f.start, 0) }

// swap exchanges the fully summed rows i and j, and their columns in the rows of U before the given one.
func (f *front[T]) swap(i, j, rows int) {
	if i == j {
		return
	}
	f.swapSymmetric(f.row, f.next, min(i, j), max(i, j))
	for p := f.start; p < rows; p++ {
		u := f.factorRow(p)
		u[i], u[j] = u[j], u[i]
	}
	f.labels[i], f.labels[j] = f.labels[j], f.labels[i]
	f.regular = f.regular && f.closed == 0
}

// swapSymmetric exchanges the rows and columns i < j of an upper triangle, whose rows from lo on start at the diagonal.
func (n number[T]) swapSymmetric(row func(int) []T, lo, i, j int) {
	upper, lower := row(i), row(j)
	for p := lo; p < i; p++ {
		r := row(p)
		r[i-p], r[j-p] = r[j-p], r[i-p]
	}
	for p := i + 1; p < j; p++ {
		across := &row(p)[j-p]
		upper[p-i], *across = n.conj(*across), n.conj(upper[p-i])
	}
	upper[0], lower[0], upper[j-i] = lower[0], upper[0], n.conj(upper[j-i])
	upper, lower = upper[j-i+1:], lower[1:]
	for p := range lower {
		upper[p], lower[p] = lower[p], upper[p]
	}
}

func (w *worker[T]) factorFront(u *unit[T], s int32) error {
	f, scratch := &w.prepared().front, &w.local
	if u.Top {
		scratch = &w.run.shared
	}
	f.number, f.unit, f.supernode = w.number, u, s
	if w.gatherChildren(); f.summed > f.own {
		added := symbolic.FrontFlops(f.summed, f.n-f.summed) - symbolic.FrontFlops(f.own, f.n-f.summed)
		if w.run.allowance.Add(-int64(min(added, maxFlops))) < 0 {
			return errDelays
		}
	}
	if err := w.allocate(scratch); err != nil {
		return err
	}
	w.assemble()
	if err := w.eliminate(); err != nil {
		return err
	}
	err := w.handOn()
	scratch.giveBands(f.bands...)
	scratch.giveBands(f.u)
	return err
}

// gatherChildren finds the children's contributions, and with them the front's rows.
func (w *worker[T]) gatherChildren() {
	f, t := &w.front, w.run.tree
	f.children, f.labels = f.children[:0], f.labels[:0]
	if children := t.Children(f.supernode); f.unit.Top {
		for _, c := range children {
			f.children, w.run.waiting[c] = append(f.children, w.run.waiting[c]), nil
		}
	} else {
		rest := len(w.stack) - len(children)
		f.children, w.stack = append(f.children, w.stack[rest:]...), w.stack[:rest]
	}
	for label := t.First[f.supernode]; label < t.First[f.supernode+1]; label++ {
		f.labels = append(f.labels, label)
	}
	for _, c := range f.children {
		f.labels = append(f.labels, c.labels...)
	}
	k, m := t.Size(f.supernode)
	f.own, f.summed, f.n = k, len(f.labels), len(f.labels)+m
	f.pad, f.skew = -f.summed&(w.Lanes-1), (bandRows-f.summed%bandRows)%bandRows
}

// allocate cuts the front so that its later columns start a vector and a band.
func (w *worker[T]) allocate(scratch *pool[T]) (err error) {
	f := &w.front
	if last := len(w.spare) - 1; last >= 0 {
		f.out, w.spare = w.spare[last], w.spare[:last]
	} else {
		f.out = new(contribution[T])
	}
	out := f.out
	f.bands, out.update, out.pool, out.rel = f.bands[:0], out.update[:0], &w.local, w.run.tree.InParent(f.supernode)
	if !w.run.tree.Inside(f.supernode, f.unit.Unit) {
		out.pool = &w.run.shared
	}
	var b band[T]
	for lo, m := 0, f.n-f.summed; lo < m && err == nil; lo += bandRows {
		b, err = w.newBand(out.pool, lo, min(m, lo+bandRows), lo, m)
		out.update = append(out.update, b)
	}
	for lo := -f.skew; lo < f.summed && err == nil; lo += bandRows {
		b, err = w.newBand(scratch, max(0, lo), lo+bandRows, max(-f.pad, lo), f.n)
		f.bands = append(f.bands, b)
	}
	if err == nil {
		f.u, err = w.newBand(scratch, 0, min(f.summed, symbolic.MaxPanel), -f.pad, f.n)
	}
	return err
}

// releaseChildren ends the children's contributions, once the front has all of them.
func (w *worker[T]) releaseChildren() {
	const keep = 256 // more than a batch's stack holds, unless a front has very many children
	for _, c := range w.front.children {
		c.pool.giveBands(c.update...)
		if len(c.labels) > 0 {
			c.pool.giveBands(c.delayed)
		}
		if len(w.spare) < keep {
			w.spare = append(w.spare, c)
		}
	}
}

// handOn completes the front's contribution with the rows that it could not eliminate.
func (w *worker[T]) handOn() (err error) {
	f, out := &w.front, w.front.out
	out.labels = append(out.labels[:0], f.labels[f.next:]...)
	if f.next < f.summed {
		f.unit.outcome.Delays += len(out.labels)
		if out.delayed, err = w.newBand(out.pool, 0, len(out.labels), 0, f.n-f.next); err != nil {
			return err
		}
		for i := range out.labels {
			copy(out.delayed.from(i, i), f.row(f.next+i))
		}
	}
	switch t := w.run.tree; {
	case t.Parent[f.supernode] < 0:
		w.spare = append(w.spare, out)
	case t.Inside(f.supernode, f.unit.Unit):
		w.stack = append(w.stack, out)
	default:
		w.run.waiting[f.supernode] = out
	}
	return nil
}
