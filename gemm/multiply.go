package gemm

// The serial GEMM. Its cache blocks are those of Goto and van de Geijn (2008), mirrored for row-major matrices:
// a packed block of B stays in L2, while A and C pass it a few rows at a time, in the order of their memory.

import (
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// maxDepth steps of a register tile hide the load and the store of its part of C.
	maxDepth = 256
	// maxLeftRows keep a packed panel of A in L3.
	maxLeftRows = 2048
)

// even returns the length of the fewest equal pieces of n, each a multiple of unit, that are about limit or less.
func even(n, limit, unit int) int {
	pieces := (n + limit - 1) / limit
	return ((n+pieces-1)/pieces + unit - 1) / unit * unit
}

// blocksFor cuts the depth and the columns of a B that is not empty. Only the first cut changes a sum.
func blocksFor[T crs.Scalar](set *kernel.Set[T], b view[T]) (inner, columns cut) {
	depth := even(b.rows, maxDepth, kernel.MaxLanes)
	width := kernel.L2Bytes() / 2 / scalar.Size[T]() / min(depth, b.rows)
	return cut{b.rows, depth}, cut{b.cols, even(b.cols, width, kernel.TileVectors*set.Lanes)}
}

// multiply sets C = alpha A B + beta C. C has a stride of 1 in one direction.
func (w *worker[T]) multiply(c view[T], alpha T, a, b view[T], beta T) {
	if c.across != 1 {
		c, a, b = c.transpose(), b.transpose(), a.transpose()
	}
	if c.rows == 0 || c.cols == 0 {
		return
	}
	mode := kernel.Negate
	if beta != 0 || alpha == 0 || a.cols == 0 {
		c.scale(beta)
		mode = kernel.Subtract
	}
	if alpha == 0 || a.cols == 0 {
		return
	}
	inners, columns := blocksFor(w.Set, b)
	panels := cut{c.rows, even(c.rows, maxLeftRows, w.Lanes)}
	for p := range inners.len() {
		for i := range panels.len() {
			inner, rows := inners.at(p), panels.at(i)
			left := w.leftOperand(a.block(rows, inner))
			for j := 0; j < columns.len() && w.ctx.Err() == nil; j++ {
				right := w.Strips(room(&w.right, inner.len()*columns.edge), inner.len())
				w.pack(right, b.block(inner, columns.at(j)), -alpha)
				w.multiplyBlock(mode, c.block(rows, columns.at(j)), left, right)
			}
		}
		mode = kernel.Subtract
	}
}

// A leftOperand is a panel of A. The kernels read its leading rows in place, and the others from strips.
type leftOperand[T crs.Scalar] struct {
	view[T]
	inPlace int
	strips  panel.View[T]
}

// leftOperand packs a panel that lies by columns. Of one by rows it packs only a short last group, which the kernels
// would read past.
func (w *worker[T]) leftOperand(a view[T]) leftOperand[T] {
	left := leftOperand[T]{view: a}
	if a.across == 1 {
		left.inPlace = a.rows &^ (w.Rows - 1)
	}
	if rest := a.rowsOf(span{left.inPlace, a.rows}); rest.rows > 0 {
		left.strips = w.Strips(room(&w.left, w.RoundUp(rest.rows)*a.cols), a.cols)
		w.pack(left.strips, rest.transpose(), 1)
	}
	return left
}

// aim points t at the group of rows that starts at i, and its prefetch at the next.
func (w *worker[T]) aim(t *kernel.Tile[T], a *leftOperand[T], i int) {
	ahead, run := w.Lanes*a.cols, a.cols
	if i < a.inPlace {
		t.A, t.AStep, t.ARow, t.Conjugate = &a.data[a.index(i, 0)], 1, a.down, a.conjugation()
		ahead, run = w.Rows*a.down, a.down
	} else {
		t.A, t.AStep, t.ARow, t.Conjugate = &a.strips.Data[w.Offset(a.strips, 0, i-a.inPlace)], w.Lanes, 1, 0
		ahead += (i & (w.Lanes - 1)) * a.cols
	}
	t.Fetch0, t.FetchStep = uintptr(unsafe.Pointer(t.A))+uintptr(ahead*scalar.Size[T]()), run*scalar.Size[T]()
}

// multiplyBlock applies a panel of A and a packed block of B to C.
func (w *worker[T]) multiplyBlock(mode kernel.Mode, c view[T], a leftOperand[T], right panel.View[T]) {
	whole, edge := c.cols&^(w.Lanes-1), room(&w.edge, w.Rows*w.Lanes)
	t := w.Operands(right, right, 0, right)
	t.Depth, t.CVec = a.cols, w.Lanes
	for i := 0; i < c.rows; i += w.Rows {
		w.aim(t, &a, i)
		t.Rows = min(w.Rows, c.rows-i)
		if whole > 0 {
			t.B, t.C, t.CRow, t.Mode, t.Vectors = &right.Data[0], &c.data[c.index(i, 0)], c.down, mode, whole>>w.Shift
			w.Stripe(t)
		}
		if whole == c.cols {
			continue
		}
		// The columns past the last whole vector go through a buffer, since kernels store whole vectors.
		t.B, t.C, t.CRow, t.Mode, t.Vectors = &right.Data[whole*a.cols], &edge[0], w.Lanes, kernel.Negate, 1
		w.Stripe(t)
		for r := range t.Rows {
			row := c.data[c.index(i+r, whole):][:c.cols-whole]
			if mode == kernel.Negate {
				clear(row)
			}
			for j := range row {
				row[j] += edge[r*w.Lanes+j]
			}
		}
	}
}
