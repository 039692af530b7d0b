// Package gpufactor runs the plans of packages rounds and levels on an NVIDIA GPU.
package gpufactor

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Tuning returns the schedule's constants, which were measured on an H200.
func Tuning() rounds.Tuning {
	return rounds.Tuning{
		SideStreams:  cuda.Streams - 1,
		ProductFlops: 1e9,     // fills the GPU; smaller updates are better off in one batch
		BLASFlops:    1e12,    // loading its kernels takes 0.1 s, and under this it saves less than 6 ms
		SegmentFlops: 2e12,    // a cancelled run stops within about 0.1 s
		SegmentOps:   1 << 12, // bounds the time and the memory of recording one graph
	}
}

// An Engine is a factor's memory and graphs on a device. Its calls take turns with all others on the device.
type Engine[T scalar.Real] struct {
	device *cuda.Device
	owner  *cuda.Owner // nil once closed
	plan   *rounds.Plan
	kernels
	arrays
	jobs   cuda.Pointer
	solver solver[T]

	factored bool // once, so that a graph may repay its recording
	segments []cuda.Graph
	sweeps   [rounds.SweepWidth + 1]cuda.Graph // by the number of right-hand sides
	solved   bool

	ownPivots  []T
	widePivots []float64
}

// parts lists the engine's memory. Columns are the tree's.
func (e *Engine[T]) parts(a *symbolic.Analysis, columns []int32) []cuda.Part {
	p, t, s, size := e.plan, a.Tree(), &e.solver.Sweeps, int64(scalar.Size[T]())
	s.N, s.Rows, s.Fronts = int64(len(t.Perm)), int64(len(t.Rel)), int64(t.Len())
	parts := []cuda.Part{
		cuda.CopyOf(&e.fronts, p.Fronts), cuda.CopyOf(&e.children, p.Children), cuda.CopyOf(&e.jobs, p.Jobs),
		cuda.CopyOf(&e.rel, t.Rel), cuda.CopyOf(&e.columns, columns), cuda.CopyOf(&e.perm, t.Perm),
		cuda.CopyOf(&e.entryStart, a.Entries().Start), cuda.CopyOf(&e.entries, a.Entries().List),
		{At: &e.values, Bytes: size * int64(a.Pattern().NNZ())},
		{At: &e.panels, Bytes: size * p.PanelElements},
		{At: &e.updates, Bytes: size * p.UpdateElements},
		{At: &e.pivots, Bytes: size * s.N},
		{At: &e.readers, Bytes: 4 * int64(len(p.Fronts))},
		{At: &e.failed, Bytes: 4},
		{At: &s.Space, Bytes: s.Bytes(size)},
		{At: &s.Links, Bytes: s.LinkBytes()},
	}
	for i, tiles := range p.Tiles {
		parts, s.Counts[i] = append(parts, cuda.CopyOf(&s.Tiles[i], tiles)), len(tiles)
	}
	return parts
}

// Bytes returns the device memory that [New] allocates.
func Bytes[T scalar.Real](a *symbolic.Analysis) int64 {
	e := &Engine[T]{plan: rounds.New(a, Tuning())}
	return cuda.Total(e.parts(a, a.Tree().Rel)) // as long as the columns
}

// reserveBytes stay free for the graphs, and for the kernels that cuBLAS loads on first use.
const reserveBytes = 256 << 20

func room(d *cuda.Device) int64 { return max(0, d.FreeMemory()-reserveBytes) }

// New allocates a factor and copies its structure to the device. One that needs more than is free, or than a positive
// limit, gives a [*crs.LimitError] first.
func New[T scalar.Real](d *cuda.Device, a *symbolic.Analysis, tuning rounds.Tuning, limit int64) (*Engine[T], error) {
	columns := make(chan []int32, 1)
	go func() { columns <- a.Tree().Columns() }()
	e := &Engine[T]{device: d, plan: rounds.New(a, tuning)}
	parts := e.parts(a, <-columns)
	bytes := cuda.Total(parts)
	if err := d.Do(func() {
		e.loadKernels()
		available := room(d)
		if limit > 0 {
			available = min(available, limit)
		}
		if bytes > available {
			d.Fail(&crs.LimitError{What: "the factor on the GPU", Needed: bytes, Available: available})
			return
		}
		e.owner = d.NewOwner()
		cuda.Lay(parts, e.owner.Allocate(bytes), func(at cuda.Pointer, data []byte) { cuda.Upload(d, at, data) })
		queueLinks(&e.solver, e.arrays)
		e.segments = make([]cuda.Graph, len(e.plan.Segments))
		if d.Fail(nil) {
			e.owner.Release()
		}
	}); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine[T]) do(body func()) error {
	return e.device.Do(func() {
		if e.owner == nil {
			e.device.Fail(cuda.ErrClosed)
			return
		}
		body()
	})
}

// queue runs work directly the first time, and after that replays its graph.
func (e *Engine[T]) queue(graph *cuda.Graph, again bool, work func()) {
	if !again {
		work()
		return
	}
	if *graph == 0 {
		*graph = e.owner.Capture(work)
	}
	e.device.Streams[0].Replay(*graph)
}

// Close returns the engine's memory. It does nothing if the engine or its device is closed.
func (e *Engine[T]) Close() error {
	return cuda.UnlessClosed(e.do(func() {
		e.owner.Release()
		e.owner = nil
	}))
}
