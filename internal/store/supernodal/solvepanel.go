package supernodal

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
)

// These steps apply one panel to the rows of a front, counted from the panel's first pivot.
// One right-hand side streams the panel through the sweep kernels; several go through the register tile.

const (
	// prefetchBytes covers the latency of memory at the rate of one core, and the pauses between small panels.
	prefetchBytes = 6144
	// panelsAhead small panels take about as long as memory takes to answer.
	panelsAhead = 3
	// tileColumns of a panel, with their rows of the front, stay in cache while the register tile passes over them.
	tileColumns = 128
)

// prefetch fetches the start of a panel that comes soon, from where the kernels' own prefetch takes over, and its pivots'
// rows of one right-hand side.
func (w *solveWorker[T]) prefetch(index int32, caller panel.View[T]) {
	if uint(index) >= uint(len(w.store.Panels)) {
		return
	}
	p, f := &w.store.Panels[index], w.Prefetcher()
	block := w.store.Blocks[p.Block]
	if p.K == 0 || len(block) == 0 {
		return
	}
	f.Base, f.Index, f.IndexStep, f.Stride, f.Count = &caller.Data[0], &w.tree.Perm[p.First], 1, caller.Row, 0
	if w.run.columns == 1 {
		f.Count = int(p.K)
	}
	f.Start, f.Bytes = &block[p.Offset], min(prefetchBytes, w.bytes(int(p.K)*int(p.K/2+2+p.M)))
	w.Fetch(f)
}

func (w *solveWorker[T]) forwardTriangle(p *Panel, rows []T) {
	if u, _ := w.store.Parts(p); w.run.columns > 1 {
		w.SolveTransposed(u, w.ByRows(rows, w.run.stride), w.run.stride, w.Conjugate)
	} else {
		w.Forward(w.triangleSweep(u, rows, w.sums[w.Lanes:]))
	}
}

func (w *solveWorker[T]) backwardTriangle(p *Panel, rows []T) {
	if u, _ := w.store.Parts(p); w.run.columns > 1 {
		w.Solve(u, w.ByRows(rows, w.run.stride), w.run.stride)
	} else {
		w.Backward(w.triangleSweep(u, rows, rows))
	}
}

func (w *solveWorker[T]) bytes(elements int) int { return elements * int(unsafe.Sizeof(w.stack[0])) }

func (w *solveWorker[T]) sweep(m, narrow, wide []T, depth, columns int) *kernel.Sweep[T] {
	s := w.Sweeper()
	s.M, s.Narrow, s.Wide, s.Index = &m[0], &narrow[0], &wide[0], nil
	s.Depth, s.Columns, s.Solves = depth, columns, 0
	return s
}

func (w *solveWorker[T]) triangleSweep(u panel.Stair[T], rows, front []T) *kernel.Sweep[T] {
	s := w.sweep(u.Data, rows, rows, u.K, 0)
	s.Front, s.Solves, s.LastStep = &front[0], 1, u.Tail
	return s
}

// forwardRange takes the later columns [lo, hi) of a panel, times the pivots' rows, from their rows.
func (w *solveWorker[T]) forwardRange(p *Panel, rows []T, lo, hi int) {
	k, stride := int(p.K), w.run.stride
	if _, later := w.store.Parts(p); k > 0 && hi > lo && stride == 1 {
		w.Forward(w.sweep(later[lo*k:], rows, rows[k+lo:], k, w.store.width(p, int32(hi-lo))))
		return
	}
	for k > 0 && lo < hi {
		strips, columns := w.nextStrips(p, lo, hi)
		t := w.Operands(w.ByRows(rows[(k+lo)*stride:], stride), strips, 0, w.ByRows(rows, stride))
		t.Mode, t.Rows, t.Vectors, t.Depth = kernel.Subtract, columns, w.Vectors(stride), k
		w.prefetchNext(t, strips.Data, k*columns)
		w.Tile(t)
		lo += columns
	}
}

// backwardRange takes the later columns [lo, hi) of a panel, times their rows, from the pivots' rows.
func (w *solveWorker[T]) backwardRange(p *Panel, rows []T, lo, hi int) {
	k, stride := int(p.K), w.run.stride
	if _, later := w.store.Parts(p); k > 0 && hi > lo && stride == 1 {
		w.Backward(w.sweep(later[lo*k:], rows, rows[k+lo:], k, w.store.width(p, int32(hi-lo))))
		return
	}
	for k > 0 && lo < hi {
		strips, columns := w.nextStrips(p, lo, hi)
		t := w.Operands(w.ByRows(rows, stride), strips, 0, w.ByRows(rows[(k+lo)*stride:], stride))
		t.AStep, t.ARow, t.AJump, t.Conjugate = 1, strips.Row, strips.Vec-w.Lanes, 0
		t.ANext0, t.ANext1 = w.Rows*strips.Row, w.Rows*strips.Row
		t.Mode, t.Rows, t.Vectors, t.Depth = kernel.Subtract, k, w.Vectors(stride), columns
		w.prefetchNext(t, strips.Data, k*columns)
		w.Tile(t)
		lo += columns
	}
}

// nextStrips returns the later columns of a panel from lo on that one call of the register tile takes, and their number.
func (w *solveWorker[T]) nextStrips(p *Panel, lo, hi int) (panel.View[T], int) {
	_, later := w.store.Parts(p)
	strips, columns := w.Strips(later[lo*int(p.K):], int(p.K)), min(tileColumns, hi-lo)
	switch {
	case p.Padded:
	case columns < w.Lanes:
		strips.Row = columns
	default:
		columns &^= w.Lanes - 1
	}
	return strips, columns
}

// prefetchNext has t fetch as many elements as it reads from data, from those that follow.
func (w *solveWorker[T]) prefetchNext(t *kernel.Tile[T], data []T, elements int) {
	w.Prefetch(t, &data[0], &data[elements/2], elements/2)
	t.Fetch0 += uintptr(w.bytes(elements))
	t.Fetch1 += uintptr(w.bytes(elements))
}
