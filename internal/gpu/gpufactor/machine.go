package gpufactor

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/levels"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
)

// A Machine is the [levels.Machine] of a GPU.
type Machine[T crs.Scalar] struct {
	deviceMemory
	solver  solver[T]
	kernels [levels.Kinds]cuda.Kernel
}

// NewMachine loads the kernels that pivot.
func NewMachine[T crs.Scalar](d *cuda.Device) (*Machine[T], error) {
	m := &Machine[T]{deviceMemory: deviceMemory{Device: d}}
	return m, d.Do(func() {
		module := loadModule(d, "pivoting-"+typeName[T]())
		find := func(name string) cuda.Kernel { return module.Kernel(name + "Kernel") }
		for kind, name := range [levels.Kinds]string{"whole", "assemble", "scatter", "step", "update", "search", "finish", "judge"} {
			m.kernels[kind] = find(name)
		}
		m.solver.load(d, find)
		d.AllowShared(m.kernels[levels.Whole], int(m.SharedBytes()))
	})
}

// SharedBytes is that of a [levels.Machine].
func (m *Machine[T]) SharedBytes() int64 {
	const declared = 1 << 10 // bounds what the kernel has besides
	return int64(m.MostSharedBytes - declared)
}

// Prepare is that of a [levels.Machine].
func (m *Machine[T]) Prepare(a levels.Arrays, s rounds.Sweeps) {
	m.solver.Sweeps = s
	queueLinks(&m.solver, a)
}

// Launch is that of a [levels.Machine].
func (m *Machine[T]) Launch(a levels.Arrays, op levels.Op) {
	stream, side := m.Streams[0], m.Streams[1]
	if op.Beside {
		side.After(stream)
		stream = side
	} else if op.Joins {
		stream.After(side)
	}
	cuda.Launch(stream, m.kernels[op.Kind], cuda.Grid{Blocks: op.Blocks, Threads: op.Threads, SharedBytes: op.SharedBytes}, factorArgs[levels.Arrays]{a, op.Jobs, int64(op.Count)})
}

// Solve is that of a [levels.Machine].
func (m *Machine[T]) Solve(ctx context.Context, a levels.Arrays, s rounds.Sweeps, x, b crs.Dense[T]) (finite bool) {
	return m.solver.solve(ctx, x, b, m.Swept(a, s).Sweep)
}

// Swept returns the factor that has these arrays and sweeps.
func (m *Machine[T]) Swept(a levels.Arrays, s rounds.Sweeps) Swept {
	back := a
	back.Side, m.solver.Sweeps = a.Sides()-1-a.Side, s
	return Swept{a.Values, m.solver.vectors(), func(width int) { queueSweeps(&m.solver, width, a, back) }}
}

type deviceMemory struct {
	*cuda.Device
	owner *cuda.Owner // nil while it holds nothing
}

func (m *deviceMemory) Room() int64 { return room(m.Device) }

func (m *deviceMemory) Allocate(bytes int64, onHost bool) cuda.Pointer {
	if m.owner == nil {
		m.owner = m.NewOwner()
	}
	if onHost {
		return m.owner.AllocateOnHost(bytes)
	}
	return m.owner.Allocate(bytes)
}

func (m *deviceMemory) Release() {
	if m.owner != nil {
		m.owner.Release()
	}
	m.owner = nil
}

func (m *deviceMemory) Upload(dst cuda.Pointer, src []byte) { cuda.Upload(m.Device, dst, src) }
