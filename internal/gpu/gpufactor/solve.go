package gpufactor

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// The workspace of a solve starts with these words, so that one memset readies it all.
const (
	finiteAt  = 0
	ticketsAt = 4 // one for each launch
)

// A solver takes right-hand sides to the device, through the sweeps of any factor, and back.
type solver[T crs.Scalar] struct {
	device *cuda.Device
	rounds.Sweeps
	link, forward, backward, forwardTwigs, backwardTwigs cuda.Kernel
	mover[T]
}

func (s *solver[T]) load(d *cuda.Device, find func(name string) cuda.Kernel) {
	s.device, s.link = d, find("link")
	s.forward, s.backward, s.forwardTwigs, s.backwardTwigs = find("forward"), find("backward"), find("forwardTwigs"), find("backwardTwigs")
}

func (s *solver[T]) vectors() cuda.Pointer {
	return cuda.At[T](s.Space+rounds.SweepHeader, rounds.SweepWidth*s.Stride())
}

// solve sets X = inv(A) B by a function that queues the sweeps of so many columns, and reports whether X is finite.
// X is B, or apart from it.
func (s *solver[T]) solve(ctx context.Context, x, b crs.Dense[T], sweep func(width int)) (finite bool) {
	finite = true
	for lo := 0; lo < b.Cols && b.Rows > 0 && !s.device.Fail(ctx.Err()); lo += rounds.SweepWidth {
		hi := min(b.Cols, lo+rounds.SweepWidth)
		finite = s.solveBlock(vectors.Columns(x, lo, hi), vectors.Columns(b, lo, hi), sweep) && finite
	}
	return finite
}

func (s *solver[T]) solveBlock(x, b crs.Dense[T], sweep func(width int)) (finite bool) {
	s.upload(s.device, s.vectors(), b)
	sweep(b.Cols)
	flag := []int32{0}
	cuda.Download(s.device, flag, s.Space+finiteAt)
	s.download(s.device, x, s.vectors())
	return flag[0] != 0
}

// A mover copies blocks of vectors, which on the device have no gaps between their rows.
type mover[T crs.Scalar] struct{ staging []T }

// packed returns a block, or a buffer of its shape if it has gaps.
func (m *mover[T]) packed(x crs.Dense[T]) crs.Dense[T] {
	if x.Stride != x.Cols {
		m.staging = slices.Grow(m.staging[:0], x.Rows*x.Cols)
		x.Data, x.Stride = m.staging, x.Cols
	}
	x.Data = x.Data[:x.Rows*x.Cols]
	return x
}

func (m *mover[T]) upload(d *cuda.Device, dst cuda.Pointer, b crs.Dense[T]) {
	packed := m.packed(b)
	if b.Stride != b.Cols {
		vectors.Copy(packed, b)
	}
	cuda.Upload(d, dst, packed.Data)
}

func (m *mover[T]) download(d *cuda.Device, x crs.Dense[T], src cuda.Pointer) {
	packed := m.packed(x)
	if cuda.Download(d, packed.Data, src); x.Stride != x.Cols {
		vectors.Copy(x, packed)
	}
}

func (s *solver[T]) links() links { return links{s.Links, cuda.At[int64](s.Links, s.Rows)} }

// queueLinks makes those of a factor whose fronts are on the device.
func queueLinks[T crs.Scalar, A any](s *solver[T], arrays A) {
	main := s.device.Streams[0]
	main.Set(s.Links, 0, s.LinkBytes())
	cuda.Launch(main, s.link, cuda.Grid{Blocks: int(s.Fronts), Threads: linkThreads}, sweepArgs[A]{arrays: arrays, links: s.links()})
}

// queueSweeps takes the factor as each direction sees it.
func queueSweeps[T crs.Scalar, A any](s *solver[T], width int, forward, backward A) {
	main := s.device.Streams[0]
	main.Set(s.Space, 0xff, rounds.SweepHeader+int64(scalar.Size[T]()*width)*s.Stride())
	args := sweepArgs[A]{links: s.links(), vectors: s.vectors(), work: s.Space + rounds.SweepHeader,
		ticket: s.Space + ticketsAt, finite: s.Space + finiteAt, n: s.N, workStride: s.Stride(), width: int64(width)}
	launch := func(kernel cuda.Kernel, arrays A, list, perBlock, threads int) {
		args.arrays, args.tiles, args.count = arrays, s.Tiles[list], int64(s.Counts[list])
		cuda.Launch(main, kernel, cuda.Grid{Blocks: (width*s.Counts[list] + perBlock - 1) / perBlock, Threads: threads}, args)
		args.ticket += 4
	}
	launch(s.forwardTwigs, forward, rounds.Twigs, twigsPerBlock, 32*twigsPerBlock)
	launch(s.forward, forward, rounds.Forward, 1, blockThreads)
	launch(s.backward, backward, rounds.Backward, 1, blockThreads)
	launch(s.backwardTwigs, backward, rounds.Twigs, twigsPerBlock, 32*twigsPerBlock)
}

// Solve sets X = inv(A) B, and reports whether X is finite. X is B, or apart from it.
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error) {
	err = e.do(func() { finite = e.solver.solve(ctx, x, b, e.sweep) })
	return finite, err
}

func (e *Engine[T]) sweep(width int) {
	e.queue(&e.sweeps[width], e.solved, func() { queueSweeps(&e.solver, width, e.arrays, e.arrays) })
	e.solved = true
}

// Lend runs body on the device, for a [Refinery].
func (e *Engine[T]) Lend(body func(Swept)) error {
	return e.do(func() { body(Swept{e.values, e.solver.vectors(), e.sweep}) })
}
