package gpufactor

import (
	"context"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Factor factors the matrix of these values, and returns the least pivot that is not positive and finite, or -1.
func (e *Engine[T]) Factor(ctx context.Context, values []T) (failed int, err error) {
	least := []int32{-1}
	err = e.do(func() {
		d, main := e.device, e.device.Streams[0]
		cuda.Upload(d, e.values, values)
		main.Set(e.failed, 0xff, 4)
		main.Set(e.readers, 0, 4*int64(len(e.plan.Fronts)))
		for i, ops := range e.plan.Segments {
			if main.Synchronize(); d.Fail(ctx.Err()) {
				return
			}
			e.queue(&e.segments[i], e.factored, func() {
				for _, op := range ops {
					e.launch(op)
				}
			})
		}
		e.factored = true
		cuda.Download(d, least, e.failed)
	})
	return int(least[0]), err
}

func (e *Engine[T]) launch(op rounds.Op) {
	main, side := e.device.Streams[0], e.device.Streams[op.Stream]
	args := factorArgs[arrays]{e.arrays, cuda.At[rounds.Job](e.jobs, int64(op.Lo)), int64(op.Hi - op.Lo)}
	grid := cuda.Grid{Blocks: op.Blocks, Threads: blockThreads}
	switch op.Kind {
	case rounds.Small:
		const overrun = 4 // the kernel reads columns of the update four at a time
		size := int(op.Size)
		grid.Threads, grid.SharedBytes = 2*size, (size*(size+1)/2+overrun)*scalar.Size[T]()
		if size == rounds.LargestSmall {
			grid.Threads = 256
		}
		cuda.Launch(main, e.small, grid, args)
	case rounds.Assemble:
		cuda.Launch(main, e.assemble, grid, args)
	case rounds.Step:
		cuda.Launch(main, e.step, grid, args)
	case rounds.Update:
		cuda.Launch(main, e.update, grid, args)
	case rounds.Product:
		side.After(main)
		e.product(side, e.plan.Jobs[op.Lo])
	case rounds.Join:
		main.After(side)
	}
}

// tallRatio is the shape from which one GEMM, which wastes the upper triangle, beats a SYRK and a GEMM.
const tallRatio = 4

func (e *Engine[T]) product(s *cuda.Stream, job rounds.Job) {
	f := &e.plan.Fronts[job.Front]
	panel := func(row, column int32) cuda.Matrix {
		return cuda.Matrix{Data: cuda.At[T](e.panels, f.Panel+int64(column)*int64(f.PanelStride)+int64(row)), Stride: int(f.PanelStride)}
	}
	row, source := job.Column, job.Column-job.Depth
	right := panel(row, source)
	if job.Column == f.K {
		cuda.Syrk[T](s, int(f.M), int(f.K), -1, right, 1, cuda.Matrix{Data: cuda.At[T](e.updates, f.Update), Stride: int(f.UpdateStride)})
		return
	}
	if f.Size()-row < tallRatio*job.Width {
		cuda.Syrk[T](s, int(job.Width), int(job.Depth), -1, right, 1, panel(row, job.Column))
		row += job.Width
	}
	if right.Transposed = true; row < f.Size() {
		cuda.Gemm[T](s, int(f.Size()-row), int(job.Width), int(job.Depth), -1, panel(row, source), right, 1, panel(row, job.Column))
	}
}

// Pivots returns what was left of each diagonal entry when its turn came, in a list that the next call overwrites.
func (e *Engine[T]) Pivots() ([]float64, error) {
	if e.ownPivots == nil {
		e.ownPivots = memory.Raw[T](int(e.solver.N))
	}
	err := e.do(func() { cuda.Download(e.device, e.ownPivots, e.pivots) })
	e.widePivots = rounds.Widen(e.widePivots, e.ownPivots)
	return e.widePivots, err
}
