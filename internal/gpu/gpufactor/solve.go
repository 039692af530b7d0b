package gpufactor

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// maxWidth right-hand sides are solved together. They share the waits, and the factor's passage through the cache.
const maxWidth = 8

// The workspace of a solve starts with these words, so that one memset readies it all.
const (
	finiteAt        = 0
	ticketsAt       = 4 // one for each launch
	workHeaderBytes = 256
)

func (e *Engine[T]) workStride() int64 { return 2*e.n + e.rel }

func (e *Engine[T]) workBytes(width int) int64 {
	return workHeaderBytes + int64(scalar.Size[T]()*width)*e.workStride()
}

// Solve sets X = inv(A) B, and reports whether X is finite. X is B, or apart from it.
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error) {
	finite = true
	err = e.do(func() {
		for lo := 0; lo < b.Cols && b.Rows > 0 && !e.device.Fail(ctx.Err()); lo += maxWidth {
			hi := min(b.Cols, lo+maxWidth)
			finite = e.solveBlock(vectors.Columns(x, lo, hi), vectors.Columns(b, lo, hi)) && finite
		}
	})
	return finite, err
}

func (e *Engine[T]) solveBlock(x, b crs.Dense[T]) (finite bool) {
	d, width := e.device, b.Cols
	if b.Stride != width {
		vectors.Copy(e.packed(width), b)
		b = e.packed(width)
	}
	cuda.Upload(d, e.vectors, b.Data[:b.Rows*width])
	e.queue(&e.sweeps[width], e.solved, func() { e.sweep(width) })
	e.solved = true
	flag := []int32{0}
	cuda.Download(d, flag, e.work+finiteAt)
	if x.Stride == width {
		cuda.Download(d, x.Data[:x.Rows*width], e.vectors)
	} else {
		cuda.Download(d, e.packed(width).Data, e.vectors)
		vectors.Copy(x, e.packed(width))
	}
	return flag[0] != 0
}

// packed returns the host's buffer for columns that have gaps between their rows.
func (e *Engine[T]) packed(width int) crs.Dense[T] {
	e.staging = slices.Grow(e.staging[:0], int(e.n)*width)[:int(e.n)*width]
	return crs.Dense[T]{Rows: int(e.n), Cols: width, Stride: width, Data: e.staging}
}

func (e *Engine[T]) sweep(width int) {
	main := e.device.Streams[0]
	main.Set(e.work, 0xff, e.workBytes(width))
	args := sweepArgs{arrays: e.arrays, vectors: e.vectors, work: e.work + workHeaderBytes,
		ticket: e.work + ticketsAt, finite: e.work + finiteAt, n: e.n, workStride: e.workStride(), width: int64(width)}
	launch := func(kernel cuda.Kernel, tiles cuda.Pointer, count, perBlock, threads int) {
		args.tiles, args.count = tiles, int64(count)
		cuda.Launch(main, kernel, cuda.Grid{Blocks: (width*count + perBlock - 1) / perBlock, Threads: threads}, args)
		args.ticket += 4
	}
	launch(e.forwardTwigs, e.twigs, len(e.plan.Twigs), twigsPerBlock, 32*twigsPerBlock)
	launch(e.forward, e.forwardTiles, len(e.plan.Forward), 1, blockThreads)
	launch(e.backward, e.backwardTiles, len(e.plan.Backward), 1, blockThreads)
	launch(e.backwardTwigs, e.twigs, len(e.plan.Twigs), twigsPerBlock, 32*twigsPerBlock)
}
