package gemm

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// GEMM sets C = alpha A B + beta C. With beta zero, C is not read.
func (e *Engine[T]) GEMM(ctx context.Context, c crs.Dense[T], alpha T, a, b Operand[T], beta T) error {
	if err := validate(c, a.stored, b.stored); err != nil {
		return err
	}
	left, right, out := a.view(), b.view(), Plain(c).view()
	if left.cols != right.rows || out.rows != left.rows || out.cols != right.cols {
		return shapeErrorf("a %d x %d matrix is not the product of a %d x %d and a %d x %d", out.rows, out.cols, left.rows, left.cols, right.rows, right.cols)
	}
	threads := e.threadsFor(2 * float64(out.rows) * float64(out.cols) * float64(left.cols))
	if e.tile == 0 && threads > 1 && alpha != 0 && out.rows >= blocksPerThread*threads*blocksFor(e.kernels, out, left).height {
		return e.multiplyShared(ctx, out, alpha, left, right, beta, threads)
	}
	// Each tile packs its own operands, so by default they are few and as square as the threads allow.
	down := threads
	for down > 1 && (threads%down != 0 || float64(down) > 1.5*math.Sqrt(float64(threads*out.rows)/float64(out.cols))) {
		down--
	}
	rows, cols := e.stripes(out.rows, down), e.stripes(out.cols, threads/down)
	if e.tile > 0 {
		rows, cols = newCut(out.rows, e.tile), newCut(out.cols, e.tile)
	}
	var s schedule[T]
	for i := range rows.len() {
		for j := range cols.len() {
			rows, cols := rows.at(i), cols.at(j)
			s.add(2*rows.len()*cols.len()*left.cols, func(w *worker[T]) {
				w.multiply(out.block(rows, cols), alpha, left.rowsOf(rows), right.colsOf(cols), beta)
			})
		}
	}
	return e.run(ctx, &s)
}

// The cache blocks, after Goto and van de Geijn (2008): three strips of B stay in L1, a block of A in L2,
// and a panel of B in L3.
const (
	maxDepth    = 256
	leftBytes   = 192 << 10
	maxLeftRows = 240
	maxColumns  = 2016
)

// even returns the length of the fewest equal pieces of n, each a multiple of unit, that are about limit or less.
func even(n, limit, unit int) int {
	pieces := (n + limit - 1) / limit
	return ((n+pieces-1)/pieces + unit - 1) / unit * unit
}

type blocks struct{ height, width, depth int }

// blocksFor returns the cache blocks of a product that is not empty.
func blocksFor[T crs.Scalar](set *kernel.Set[T], c, a view[T]) blocks {
	depth := even(a.cols, maxDepth, kernel.MaxLanes)
	return blocks{depth: depth, width: even(c.cols, maxColumns, kernel.TileVectors*set.Lanes),
		height: even(c.rows, min(maxLeftRows, leftBytes/scalar.Size[T]()/min(depth, a.cols)), set.Lanes)}
}

// multiply is the serial GEMM. C has a stride of 1 in one direction.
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
	size := blocksFor(w.Set, c, a)
	height, width, depth := size.height, size.width, size.depth
	for p := 0; p < a.cols; p, mode = p+depth, kernel.Subtract {
		inner := span{p, min(a.cols, p+depth)}
		for j := 0; j < c.cols; j += width {
			cols := span{j, min(c.cols, j+width)}
			right := w.Strips(room(&w.right, inner.len()*width), inner.len())
			w.pack(right, b.block(inner, cols), -alpha)
			for i := 0; i < c.rows && w.ctx.Err() == nil; i += height {
				rows := span{i, min(c.rows, i+height)}
				w.multiplyBlock(mode, c.block(rows, cols), a.block(rows, inner), right)
			}
		}
	}
}

// multiplyBlock packs a block of A, in whichever direction needs no transpose, and applies it with a packed panel of B.
func (w *worker[T]) multiplyBlock(mode kernel.Mode, c, a view[T], right panel.View[T]) {
	stride := w.RoundUp(a.cols) | w.Lanes // an odd number of vectors spreads the rows over the sets of the cache
	left := w.Strips(room(&w.left, w.RoundUp(a.rows)*stride), a.cols)
	out := w.ByRows(c.data[c.origin:], c.down)
	if a.across == 1 {
		w.pack(w.ByRows(left.Data, stride), a, 1)
	} else {
		w.pack(left, a.transpose(), 1)
	}
	t := w.Operands(out, left, 0, right)
	if a.across == 1 {
		t.AStep, t.ARow, t.ANext0, t.ANext1 = 1, stride, w.Rows*stride, w.Rows*stride
	}
	t.Mode, t.Rows, t.Depth, t.Conjugate = mode, c.rows, a.cols, 0
	whole := c.cols &^ (w.Lanes - 1)
	if t.Vectors = whole / w.Lanes; t.Vectors > 0 {
		// One address runs a group of strips ahead through all of B.
		ahead := &right.Data[min(kernel.TileVectors*right.Vec, len(right.Data)-1)]
		w.Prefetch(t, ahead, t.A, whole*a.cols)
		w.Tile(t)
	}
	if whole == c.cols {
		return
	}
	// The columns past the last whole vector go through a buffer, since kernels store whole vectors.
	edge := room(&w.edge, c.rows*w.Lanes)
	t.B, t.C, t.CRow, t.Mode, t.Vectors, t.FetchStep = &right.Data[whole*a.cols], &edge[0], w.Lanes, kernel.Negate, 1, 0
	w.Tile(t)
	for i := range c.rows {
		row := out.Data[i*out.Row:][whole:c.cols]
		if mode == kernel.Negate {
			clear(row)
		}
		for j := range row {
			row[j] += edge[i*w.Lanes+j]
		}
	}
}
