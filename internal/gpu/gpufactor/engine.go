// Package gpufactor runs the plans of package rounds on an NVIDIA GPU.
package gpufactor

import (
	"errors"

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
		BLASFlops:    1e11,    // loading its kernels takes 50 ms, and under this it saves less than 0.5 ms
		SegmentFlops: 2e12,    // a cancelled run stops within about 0.1 s
		SegmentOps:   1 << 12, // bounds the time and the memory of recording one graph
	}
}

// An Engine is a factor's memory and graphs on a device. Its calls take turns with all others on the device.
type Engine[T scalar.Real] struct {
	device *cuda.Device
	owner  *cuda.Owner // nil once closed
	plan   *rounds.Plan
	n, rel int64
	kernels
	arrays
	jobs, twigs, forwardTiles, backwardTiles, vectors, work cuda.Pointer

	factored bool // once, so that a graph may repay its recording
	segments []cuda.Graph
	sweeps   [maxWidth + 1]cuda.Graph // by the number of right-hand sides
	solved   bool
	staging  []T
}

// A part is one array of an engine's memory.
type part struct {
	at    *cuda.Pointer
	bytes int64
	fill  func() // nil for a workspace
}

func copyOf[E any](d *cuda.Device, at *cuda.Pointer, values []E) part {
	return part{at, cuda.Bytes(values), func() { cuda.Upload(d, *at, values) }}
}

func (p part) padded() int64 { return (p.bytes + 255) &^ 255 }

// parts lists the engine's memory. Columns is the tree's, and is asked for only when it is copied.
func (e *Engine[T]) parts(a *symbolic.Analysis, columns func() []int32) (parts []part, bytes int64) {
	d, p, t, size := e.device, e.plan, a.Tree(), int64(scalar.Size[T]())
	parts = []part{
		copyOf(d, &e.fronts, p.Fronts), copyOf(d, &e.children, p.Children), copyOf(d, &e.jobs, p.Jobs),
		copyOf(d, &e.twigs, p.Twigs), copyOf(d, &e.forwardTiles, p.Forward), copyOf(d, &e.backwardTiles, p.Backward),
		copyOf(d, &e.arrays.rel, t.Rel), copyOf(d, &e.perm, t.Perm),
		copyOf(d, &e.entryStart, a.Entries().Start), copyOf(d, &e.entries, a.Entries().List),
		{&e.columns, cuda.Bytes(t.Rel), func() { cuda.Upload(d, e.columns, columns()) }},
		{at: &e.values, bytes: size * int64(a.Pattern().NNZ())},
		{at: &e.panels, bytes: size * p.PanelElements},
		{at: &e.updates, bytes: size * p.UpdateElements},
		{at: &e.pivots, bytes: size * e.n},
		{at: &e.readers, bytes: 4 * int64(len(p.Fronts))},
		{at: &e.failed, bytes: 4},
		{at: &e.vectors, bytes: size * e.n * maxWidth},
		{at: &e.work, bytes: e.workBytes(maxWidth)},
	}
	for _, part := range parts {
		bytes += part.padded()
	}
	return parts, bytes
}

func newEngine[T scalar.Real](d *cuda.Device, a *symbolic.Analysis, tuning rounds.Tuning) *Engine[T] {
	return &Engine[T]{device: d, plan: rounds.New(a, tuning), n: int64(len(a.Tree().Perm)), rel: int64(len(a.Tree().Rel))}
}

// Bytes returns the device memory that [New] allocates.
func Bytes[T scalar.Real](a *symbolic.Analysis) int64 {
	_, bytes := newEngine[T](nil, a, Tuning()).parts(a, nil)
	return bytes
}

// reserveBytes stay free for the graphs, and for the kernels that cuBLAS loads on first use.
const reserveBytes = 256 << 20

// New allocates a factor and copies its structure to the device. One that needs more than is free, or than a positive
// limit, gives a [*crs.LimitError] first.
func New[T scalar.Real](d *cuda.Device, a *symbolic.Analysis, tuning rounds.Tuning, limit int64) (*Engine[T], error) {
	columns := make(chan []int32, 1)
	go func() {
		columns <- a.Tree().Columns()
		close(columns)
	}()
	defer func() { <-columns }()
	e := newEngine[T](d, a, tuning)
	parts, bytes := e.parts(a, func() []int32 { return <-columns })
	if err := d.Do(func() {
		e.kernels = loadKernels[T](d)
		available := max(0, d.FreeMemory()-reserveBytes)
		if limit > 0 {
			available = min(available, limit)
		}
		if bytes > available {
			d.Fail(&crs.LimitError{What: "the factor on the GPU", Needed: bytes, Available: available})
			return
		}
		e.owner = d.NewOwner()
		next := e.owner.Allocate(bytes)
		for _, part := range parts {
			*part.at, next = next, next+cuda.Pointer(part.padded())
			if part.fill != nil {
				part.fill()
			}
		}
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
	err := e.do(func() {
		e.owner.Release()
		e.owner = nil
	})
	if errors.Is(err, cuda.ErrClosed) {
		return nil
	}
	return err
}
