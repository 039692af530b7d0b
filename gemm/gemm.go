package gemm

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/task"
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
	rows, cols, inners := e.productCuts(left, right)
	var s schedule[T]
	for i := range rows.len() {
		for j := range cols.len() {
			last := task.None
			for p := range max(1, inners.len()) {
				rows, cols, inner, factor := rows.at(i), cols.at(j), inners.at(p), T(1)
				if p == 0 {
					factor = beta
				}
				last = s.add(2*rows.len()*cols.len()*inner.len(), func(w *worker[T]) {
					w.multiply(out.block(rows, cols), alpha, left.block(rows, inner), right.block(inner, cols), factor)
				}, last)
			}
		}
	}
	return e.run(ctx, &s)
}

// blocksPerThread let a faster core take work from a slower one.
const blocksPerThread = 2

// productCuts divides a product into tasks, each of which packs its own operands.
func (e *Engine[T]) productCuts(a, b view[T]) (rows, cols, inners cut) {
	rows, cols, inners = newCut(a.rows, a.rows), newCut(b.cols, b.cols), newCut(a.cols, a.cols)
	threads := e.threadsFor(2 * float64(a.rows) * float64(b.cols) * float64(a.cols))
	switch {
	case e.tile > 0:
		return newCut(a.rows, e.tile), newCut(b.cols, e.tile), inners
	case threads == 1:
		return rows, cols, inners
	}
	// If only B is packed, its cache blocks are tasks at no cost.
	if depths, widths := blocksFor(e.kernels, b); a.across == 1 && widths.len() >= blocksPerThread*threads {
		return rows, widths, depths
	}
	// Otherwise the tiles are few, and as square as the threads allow.
	down := threads
	for down > 1 && (threads%down != 0 || float64(down) > 1.5*math.Sqrt(float64(threads*a.rows)/float64(b.cols))) {
		down--
	}
	return e.stripes(a.rows, down), e.stripes(b.cols, threads/down), inners
}
