package indefinite

import (
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// closePanel moves the open panel to the factor, and takes it from the rest of the front.
func (w *worker[T]) closePanel() error {
	f, u := &w.front, w.front.unit
	if u.Top && !w.run.goesOn() {
		return errStopped
	}
	if err := w.store(); err != nil {
		return err
	}
	u.panels.now = append(u.panels.now, record{front: f.supernode, pivots: int32(f.next - f.start), labels: int32(f.summed - f.start)})
	u.labels.now = append(u.labels.now, f.labels[f.start:]...)
	w.each(f.bandsLeft()+len(f.out.update), (*worker[T]).updateBand)
	if f.closed == 0 {
		w.releaseChildren()
	}
	f.closed, f.regular = f.closed+1, f.regular && f.next == f.end
	f.openPanel()
	return nil
}

// bandsLeft counts the bands that hold fully summed rows that are no pivots yet.
func (f *front[T]) bandsLeft() int {
	if f.next == f.summed {
		return 0
	}
	return len(f.bands) - (f.next+f.skew)/bandRows
}

func (w *worker[T]) store() (err error) {
	f := &w.front
	k, m := f.next-f.start, f.n-f.next
	p := supernodal.Panel{K: int32(k), M: int32(m), Padded: f.unit.Top}
	if w.shape.Blocks[0], err = f.unit.take(&w.run.budget, w.shape.PanelSize(&p)); err != nil || k == 0 {
		return err
	}
	triangle, later := w.shape.Parts(&p)
	w.StoreStair(triangle, w.ByRows(f.u.from(0, f.start), f.u.stride))
	if !p.Padded {
		f.stored = w.ByRows(f.u.from(0, f.next), f.u.stride)
		whole := m &^ (w.Lanes - 1)
		if whole > 0 {
			w.Scale(w.Strips(later, k), f.stored, k, w.Vectors(whole), 1)
		}
		if whole < m {
			w.Scale(panel.View[T]{Data: later[k*whole:], Row: m - whole}, w.From(f.stored, 0, whole), k, 1, 1)
		}
		return nil
	}
	for i := range k {
		clear(f.u.from(i, f.n)[:w.RoundUp(m)-m])
		clear(w.Strip(triangle, k-1).Data[i*w.Lanes:][(k-1)&(w.Lanes-1)+1 : w.Lanes])
	}
	f.stored = w.Strips(later, k)
	w.each((m+rangeColumns-1)/rangeColumns, (*worker[T]).storeRange)
	return nil
}

func (w *worker[T]) storeRange(f *front[T], i int) {
	lo, depth := i*rangeColumns, f.next-f.start
	for p := 0; p < depth; p += streamRows {
		src := w.ByRows(f.u.from(p, f.next+lo), f.u.stride)
		w.Scale(w.From(f.stored, p, lo), src, min(streamRows, depth-p), w.Vectors(min(rangeColumns, f.n-f.next-lo)), 1)
	}
}

// streamRows of U are copied side by side: few enough for the hardware to prefetch each.
const streamRows = 16

// weigh sets dst to so many columns, from j on, of the open panel's D U.
func (w *worker[T]) weigh(f *front[T], dst panel.View[T], j, columns int) {
	depth := f.next - f.start
	for p := 0; p < depth; p += streamRows {
		w.ScaleRows(w.From(dst, p, 0), w.ByRows(f.u.from(p, j), f.u.stride), w.Vectors(columns), f.d[p:min(depth, p+streamRows)])
	}
	for p, coupling := range f.coupling[:depth] {
		if coupling == 0 {
			continue
		}
		d, u, v := pair[T]{f.d[p], coupling, f.d[p+1]}, f.u.from(p, j), f.u.from(p+1, j)
		for c := 0; c < columns; c += w.Lanes {
			x := dst.Data[w.Offset(dst, p, c):]
			w.multiply(x[:min(w.Lanes, columns-c)], x[dst.Row:], d, u[c:], v[c:])
		}
	}
}

// updateBand takes the open panel from one of the bands after it. The first panel also starts the later rows.
func (w *worker[T]) updateBand(f *front[T], i int) {
	if left := f.bandsLeft(); i < left {
		w.subtract(f, &f.bands[len(f.bands)-left+i], 0, kernel.Subtract)
		return
	}
	b := &f.out.update[i-f.bandsLeft()]
	if f.closed > 0 {
		w.subtract(f, b, f.summed, kernel.Subtract)
		return
	}
	if w.subtract(f, b, f.summed, kernel.Negate); f.next == 0 {
		clear(b.data)
	}
	w.addUpdates(f, b, f.own+b.lo, f.own+b.hi, f.summed+b.first)
}

const (
	// deepPanel pivots make a product long enough to hide the fetch of its part of the front, wherever that lies.
	deepPanel = 64
	// cachedElements is how much of a shallow panel may be streamed once for each group of rows: a share of L2.
	cachedElements = 16 << 10
)

// subtract applies (D U)' U to a band, whose rows and columns count from the given one of the front.
func (w *worker[T]) subtract(f *front[T], b *band[T], origin int, mode kernel.Mode) {
	depth := f.next - f.start
	if depth == 0 {
		return
	}
	// From here on, rows and columns count from the panel's first later one.
	shift := f.next - origin
	lo, hi, n := max(0, b.lo-shift), b.hi-shift, f.n-f.next
	weighted, group := w.Strips(w.weighted, depth), kernel.TileVectors*w.Lanes
	w.weigh(f, weighted, f.next+lo, hi-lo)
	c := w.ByRows(b.from(lo+shift, lo&^(w.Lanes-1)+shift), b.stride)
	u := w.From(f.stored, 0, lo&^(w.Lanes-1))
	skipped := lo & (w.Lanes - 1)
	rows, columns := hi-lo, n-lo+skipped
	t := w.Operands(c, weighted, 0, u)
	t.Mode, t.Depth = mode, depth
	if depth >= deepPanel && f.unit.Top {
		for j := 0; j < columns; j += group {
			t.B, t.C = &u.Data[w.Offset(u, 0, j)], &c.Data[j]
			t.Rows, t.Vectors = min(rows, j+group-skipped), w.Vectors(min(group, columns-j))
			if j+2*group <= columns {
				ahead := u.Data[w.Offset(u, 0, j+group):]
				w.Prefetch(t, &ahead[0], &ahead[group*depth/2], group*depth/2)
			}
			w.Tile(t)
		}
		return
	}
	width := max(1, cachedElements/depth/group) * group
	for left := 0; left < columns; left += width {
		right := min(columns, left+width)
		for i := 0; i < min(rows, right-skipped); i += w.Rows {
			j := max(left, (i+skipped)&^(w.Lanes-1))
			t.A, t.B, t.C = &weighted.Data[w.Offset(weighted, 0, i)], &u.Data[w.Offset(u, 0, j)], &c.Data[i*c.Row+j]
			t.Rows, t.Vectors = min(w.Rows, rows-i), w.Vectors(right-j)
			w.Tile(t)
		}
	}
}
