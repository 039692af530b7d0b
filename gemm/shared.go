package gemm

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/task"
)

// blocksPerThread of rows let a faster core take work from a slower one.
const blocksPerThread = 3

// multiplyShared is the default parallel GEMM of a tall C, with the sums of the serial one. Each panel of B is packed
// once, by all threads, and each block of rows is a task that uses it. Two buffers take turns, so there is no barrier.
func (e *Engine[T]) multiplyShared(ctx context.Context, c view[T], alpha T, a, b view[T], beta T, threads int) error {
	size := blocksFor(e.kernels, c, a)
	rows, inners, columns := cut{c.rows, size.height}, cut{a.cols, size.depth}, cut{c.cols, size.width}
	var err error
	e.serially(ctx, func(owner *worker[T]) {
		buffers := [2][]T{room(&owner.left, size.depth*size.width), room(&owner.right, size.depth*size.width)}
		var s schedule[T]
		readers, last := [2]int32{task.None, task.None}, slices.Repeat([]int32{task.None}, rows.len())
		for stage := range inners.len() * columns.len() {
			inner, cols := inners.at(stage/columns.len()), columns.at(stage%columns.len())
			right := owner.Strips(buffers[stage%2], inner.len())
			packed := e.addPacking(&s, right, b.block(inner, cols), -alpha, threads, readers[stage%2])
			for i := range last {
				last[i] = s.add(2*rows.at(i).len()*inner.len()*cols.len(), func(w *worker[T]) {
					block, mode := c.block(rows.at(i), cols), kernel.Subtract
					if inner.lo == 0 && beta == 0 {
						mode = kernel.Negate
					} else if inner.lo == 0 {
						block.scale(beta)
					}
					w.multiplyBlock(mode, block, a.block(rows.at(i), inner), right)
				}, packed, last[i])
			}
			readers[stage%2] = s.join(last)
		}
		err = e.run(ctx, &s)
	})
	return err
}

// addPacking adds the tasks that pack a panel once its buffer is free, and returns one that follows them all.
func (e *Engine[T]) addPacking(s *schedule[T], dst panel.View[T], src view[T], factor T, threads int, free int32) int32 {
	stripes := e.stripes(src.cols, threads)
	packs := make([]int32, stripes.len())
	for j := range packs {
		cols := stripes.at(j)
		packs[j] = s.add(src.rows*cols.len(), func(w *worker[T]) { w.pack(w.From(dst, 0, cols.lo), src.colsOf(cols), factor) }, free)
	}
	return s.join(packs)
}

func (s *schedule[T]) join(tasks []int32) int32 { return s.add(0, func(*worker[T]) {}, tasks...) }
