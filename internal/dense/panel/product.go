package panel

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
)

// Operands aims the engine's tile at C and B, and at the conjugate transpose of A from its column j on, which is a
// multiple of Rows. The caller sets the mode and the sizes, and may change the rest before it passes the tile to Tile.
func (e *Engine[T]) Operands(c, a View[T], j int, b View[T]) *kernel.Tile[T] {
	t := &e.tile
	t.A, t.AStep, t.ARow, t.AJump, t.Conjugate = &a.Data[e.Offset(a, 0, j)], a.Row, 1, 0, e.Conjugate
	t.ANext0, t.ANext1 = a.Vec, a.Vec
	if e.Rows < e.Lanes {
		t.ANext0, t.ANext1 = e.Rows, a.Vec-e.Rows
		if j&e.Rows != 0 {
			t.ANext0, t.ANext1 = t.ANext1, t.ANext0
		}
	}
	t.B, t.BStep, t.BVec = &b.Data[0], b.Row, b.Vec
	t.C, t.CRow, t.CVec = &c.Data[0], c.Row, c.Vec
	t.Fetch0, t.Fetch1, t.FetchStep = uintptr(unsafe.Pointer(t.C)), uintptr(unsafe.Pointer(t.C)), 0
	return t
}

// onStrips is Operands for a block whose strips, of so many rows, are both A and B from a whole strip on. It takes no
// views, which cost a small front as much to pass as to use.
func (e *Engine[T]) onStrips(mode kernel.Mode, rows, cRow, cVec int) *kernel.Tile[T] {
	t := &e.tile
	t.Mode, t.AStep, t.ARow, t.AJump, t.Conjugate = mode, e.Lanes, 1, 0, 1
	t.BStep, t.BVec, t.CRow, t.CVec = e.Lanes, rows*e.Lanes, cRow, cVec
	t.Fetch0, t.Fetch1, t.FetchStep = uintptr(unsafe.Pointer(t)), uintptr(unsafe.Pointer(t)), 0
	return t
}

// Update sets the upper triangle of the n x n matrix c, whose rows have the given stride, to -U'U, where u is in strips.
func (e *Engine[T]) Update(c []T, stride int, u []T, n, depth int) {
	if n*depth > cachedElements {
		e.Symmetric(kernel.Negate, e.ByRows(c, stride), e.Strips(u, depth), e.Strips(u, depth), n, depth)
		return
	}
	t := e.onStrips(kernel.Negate, depth, stride, e.Lanes)
	for i := 0; i < n; i += e.Rows {
		j := i & -e.Lanes
		t.A, t.B, t.C = &u[j*depth+i-j], &u[j*depth], &c[i*stride+j]
		t.Rows, t.Vectors, t.Depth = min(e.Rows, n-i), e.Vectors(n-j), depth
		e.Tile(t)
	}
}

// Prefetch spreads a prefetch of two ranges of the given length over the work of t, whose sizes are set.
func (e *Engine[T]) Prefetch(t *kernel.Tile[T], first, second *T, length int) {
	const cacheLine = 64
	slots := (t.Rows + e.Rows - 1) / e.Rows * max(1, t.Vectors/kernel.TileVectors) * (t.Depth >> e.Shift)
	t.Fetch0, t.Fetch1 = uintptr(unsafe.Pointer(first)), uintptr(unsafe.Pointer(second))
	t.FetchStep = min(cacheLine, length*int(unsafe.Sizeof(*first))/max(1, slots)+1)
}

// Product applies A'B to the leading rows and columns of C, where A is taken from its column j on.
func (e *Engine[T]) Product(mode kernel.Mode, c, a View[T], j int, b View[T], rows, columns, depth int) {
	t := e.Operands(c, a, j, b)
	t.Mode, t.Rows, t.Vectors, t.Depth = mode, rows, e.Vectors(columns), depth
	e.Tile(t)
}

// cachedElements is how much of a right operand may be streamed once for each group of rows: a share of L2.
const cachedElements = 16 << 10

// Symmetric applies A'B to the upper triangle of the n x n matrix C, and to some entries just under its diagonal.
// It goes by rows, so that C is written in the order of its memory, over as many columns of B as the cache holds.
func (e *Engine[T]) Symmetric(mode kernel.Mode, c, a, b View[T], n, depth int) {
	group := kernel.TileVectors * e.Lanes
	width := n
	if n*depth > cachedElements {
		width = max(1, cachedElements/depth/group) * group
	}
	t := e.Operands(c, a, 0, b)
	t.Mode, t.Depth = mode, depth
	for lo := 0; lo < n; lo += width {
		hi := min(n, lo+width)
		for i := 0; i < hi; i += e.Rows {
			j := max(lo, i&^(e.Lanes-1))
			t.A, t.B, t.C = &a.Data[e.Offset(a, 0, i)], &b.Data[e.Offset(b, 0, j)], &c.Data[e.Offset(c, i, j)]
			t.Rows, t.Vectors = min(e.Rows, hi-i), e.Vectors(hi-j)
			e.Tile(t)
		}
	}
}
