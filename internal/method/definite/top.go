package definite

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// blockSize holds the product of a full panel with one register tile's columns, before it is added to its target.
const blockSize = (symbolic.MaxPanel + kernel.MaxLanes) * kernel.TileVectors * kernel.MaxLanes

// load sets a panel to the entries of A.
func (w *worker[T]) load(p *topPanel) {
	triangle, _ := w.store.Parts(p.Panel)
	w.PrefetchEntries(w.run.values, w.run.entries.Sources(p.First, p.First+p.K), nil)
	clear(triangle.Data[:w.plan.PanelSize(p.Panel)])
	skipped, conjugates := int(p.First-w.plan.First[p.supernode]), w.store.Conjugates()
	entries, values := w.entries(p.First, p.First+p.K)
	for _, e := range entries {
		x := values[e.Source]
		if conjugates && e.Mirrored() {
			x = scalar.Conj(x)
		}
		*w.store.At(p.Panel, e.Row(p.First), e.Column()-skipped) = x
	}
}

// mapColumns records the places of a panel's columns [lo, hi).
func (w *worker[T]) mapColumns(p *topPanel, lo, hi int32) {
	for j, column := range p.columns[lo:hi] {
		w.place[column] = lo + int32(j)
	}
}

// locate returns the places in the target of a contribution's rows and columns.
func (w *worker[T]) locate(target *topPanel, later []int32, c contribution) (rows, columns []int32) {
	w.rel = w.rel[:0]
	for _, column := range later[c.rows.lo:c.rows.hi] {
		w.rel = append(w.rel, column-target.columns[0])
	}
	for _, column := range later[c.columns.lo:c.columns.hi] {
		w.rel = append(w.rel, w.place[column])
	}
	return w.rel[:c.rows.len()], w.rel[c.rows.len():]
}

// extend adds a block, stored by rows, to the given rows and columns of a panel. Its column j is column j+skipped of
// an upper triangle that starts at its first row.
func (w *worker[T]) extend(p *topPanel, block []T, stride int, rows, columns []int32, skipped int) {
	triangle, later := w.store.Parts(p.Panel)
	pivots := min(len(columns), max(0, len(rows)-skipped))
	w.segments = w.Segments(w.segments[:0], columns[:pivots], 0, 0)
	// A stair's strips are not evenly spaced, so segments count in vectors from the panel's start.
	for i := range w.segments {
		s := &w.segments[i]
		s.Dst, s.Rows = s.Dst*(s.Dst+1)/2<<w.Shift, s.Rows+int32(skipped)
	}
	inTriangle, start := len(w.segments), int32(len(triangle.Data)-len(later))>>w.Shift
	w.segments = w.Segments(w.segments, columns[pivots:], pivots, -int(p.K))
	for i := inTriangle; i < len(w.segments); i++ {
		s := &w.segments[i]
		s.Dst, s.Rows = start+s.Dst*p.K, int32(len(rows))
	}
	w.Extend(panel.View[T]{Data: triangle.Data, Row: w.Lanes, Vec: w.Lanes}, 0, block, stride, rows, 0, len(rows), w.segments)
}

// push adds updates that left a batch to a panel.
func (w *worker[T]) push(target *topPanel, from span) {
	w.mapColumns(target, 0, target.K+target.M)
	for i, c := range w.plan.pushes[from.lo:from.hi] {
		rows, columns := w.locate(target, w.plan.top.front[c.source], c)
		block, stride := w.run.inRing(c)
		if push := from.lo + int32(i); w.run.saved != nil {
			block, stride = w.run.saveOrRecall(push, block, stride)
		} else if w.plan.Paging != nil && w.plan.Paging.spilled[push].block != 0 {
			block, stride = w.run.spilledPush(push), c.columns.len()
		}
		w.extend(target, block, stride, rows, columns, 0)
	}
}

// inRing returns the block of a push where its batch has left it, and its stride.
func (f *Factorizer[T]) inRing(c contribution) ([]T, int) {
	stride := f.plan.updateStride(len(f.plan.InParent(c.source)))
	return f.ring[f.plan.update[c.source]+int(c.rows.lo)*(stride+1):], stride
}

// updateTile takes the products of earlier panels from a tile.
func (w *worker[T]) updateTile(target *topPanel, tile int32, from []contribution) {
	lo, hi := target.tile(tile)
	w.mapColumns(target, lo, hi)
	for _, c := range from {
		source := &w.plan.top.panels[c.source]
		if w.run.pivoter == nil {
			u := w.laterColumns(source)
			w.subtract(target, source, c, &Term[T]{Left: u, Right: u, Depth: int(source.K)})
			continue
		}
		for i := 0; ; i++ {
			term, ok := w.run.pivoter.Term(w.id, source.Panel, i, int(c.rows.lo), int(c.rows.hi))
			if !ok {
				break
			}
			w.subtract(target, source, c, &term)
		}
	}
}

func (w *worker[T]) subtract(target, source *topPanel, c contribution, term *Term[T]) {
	if source.supernode == target.supernode && c.columns.hi > c.rows.hi {
		w.subtractAligned(target, c, term)
		c.columns.hi = c.rows.hi
	}
	if c.columns.len() > 0 {
		w.subtractScattered(target, source, c, term)
	}
}

func (w *worker[T]) laterColumns(p *topPanel) panel.View[T] {
	_, later := w.store.Parts(p.Panel)
	return w.Strips(later, int(p.K))
}

// subtractAligned updates later columns from a panel of the same supernode, whose strips match the target's.
func (w *worker[T]) subtractAligned(target *topPanel, c contribution, term *Term[T]) {
	u, dst, group := term.Right, w.laterColumns(target), kernel.TileVectors*w.Lanes
	for j, end := int(max(c.columns.lo, c.rows.hi)), int(c.columns.hi); j < end; j += group {
		b, tile := w.From(u, 0, j), w.From(dst, 0, j-int(c.rows.hi))
		t := w.Operands(tile, term.Left, int(c.rows.lo)-term.Skipped, b)
		t.Mode, t.Rows, t.Vectors, t.Depth = kernel.Subtract, c.rows.len(), w.Vectors(min(group, end-j)), term.Depth
		if j+group < end {
			w.Prefetch(t, &b.Data[group*t.Depth], &tile.Data[group*t.Rows], group*t.Depth)
		}
		w.Tile(t)
	}
}

// subtractScattered forms the product a few strips at a time, in a block that stays in L1, and adds that to the target.
func (w *worker[T]) subtractScattered(target, source *topPanel, c contribution, term *Term[T]) {
	u, dst := term.Right, w.laterColumns(target)
	rows, columns := w.locate(target, source.columns[source.K:], c)
	firstRow, firstColumn, end := int(c.rows.lo), int(c.columns.lo), int(c.columns.hi)
	top := firstRow &^ (w.Rows - 1)
	group := kernel.TileVectors * w.Lanes * max(1, symbolic.MaxPanel/2/max(int(c.rows.hi)-top, term.Depth))
	for j := firstColumn &^ (w.Lanes - 1); j < end; j += group {
		lo, hi := max(j, firstColumn), min(j+group, end)
		b, places := w.From(u, 0, j), columns[lo-firstColumn:hi-firstColumn]
		t := w.Operands(w.ByRows(w.block, group), term.Left, top-term.Skipped, b)
		t.Mode, t.Rows, t.Vectors, t.Depth = kernel.Negate, min(int(c.rows.hi), hi)-top, w.Vectors(hi-j), term.Depth
		landing := &dst.Data[w.Offset(dst, 0, max(0, int(places[0]-target.K))&^(w.Lanes-1))]
		w.Prefetch(t, &b.Data[w.RoundUp(hi-j)*t.Depth], landing, group*t.Depth)
		w.Tile(t)
		w.extend(target, w.block[(firstRow-top)*group+lo-j:], group, rows, places, lo-firstRow)
	}
}

// finishTile factors the panel's triangle if the tile ends it, and solves the tile's later columns with it.
func (w *worker[T]) finishTile(p *topPanel, tile int32) {
	triangle, _ := w.store.Parts(p.Panel)
	lo, hi := p.tile(tile)
	if k := int(p.K); lo < p.K {
		square := w.Strips(w.front, k)
		w.LoadStair(square, triangle)
		if !w.factor(square, p.First, k, k) {
			return
		}
		w.StoreStair(triangle, square)
		lo = p.K
	}
	// Groups of columns stay in L1 while the triangle passes them.
	later, group := w.laterColumns(p), kernel.TileVectors*w.Lanes*max(1, symbolic.MaxPanel/int(p.K))
	for j := int(lo - p.K); j < int(hi-p.K); j += group {
		w.SolveTransposed(triangle, w.From(later, 0, j), min(group, int(hi-p.K)-j), 1)
	}
}
