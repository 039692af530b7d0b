// Package gemm is dense linear algebra on tacho's vector kernels: GEMM, SYRK, TRSM and POTRF, for all four types.
//
// An [Engine] runs them serially, or by blocks as a task graph. Matrices are row-major, as in gonum, and ' is the
// conjugate transpose. An output must not overlap an input. For one tile edge, results do not depend on the threads.
package gemm

import (
	"context"
	"fmt"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An Engine holds the choice of kernels, threads and tiles, and reuses its workspaces. It is safe for concurrent use.
//
// Its methods return a [*crs.ShapeError] for wrong shapes, before they touch anything, and the context's error
// if that ends first, which leaves the output half done.
type Engine[T crs.Scalar] struct {
	config
	kernels *kernel.Set[T]
	idle    sync.Pool
}

type config struct{ threads, tile int }

// An Option configures an [Engine].
type Option func(*config)

// WithThreads sets the most threads of a call. The default, and zero, is GOMAXPROCS; 1 is serial.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithTile cuts the matrices into square tiles of this edge, each step on which is a task.
// The default, and zero, chooses for each call.
func WithTile(edge int) Option { return func(c *config) { c.tile = edge } }

// New returns an engine on this CPU's kernels, or on those that TACHO_KERNEL names.
func New[T crs.Scalar](opts ...Option) (*Engine[T], error) {
	e := new(Engine[T])
	for _, option := range opts {
		if option != nil {
			option(&e.config)
		}
	}
	if e.tile < 0 {
		return nil, fmt.Errorf("gemm: the tile edge is %d, and must not be negative", e.tile)
	}
	e.threads = task.Threads(e.threads)
	var err error
	if e.kernels, err = kernel.For[T](); err != nil {
		return nil, err
	}
	return e, nil
}

// A worker does serial operations, and holds their packed blocks.
type worker[T crs.Scalar] struct {
	*panel.Engine[T]
	ctx                     context.Context
	left, right, edge, tile []T
}

// serially calls body with a worker.
func (e *Engine[T]) serially(ctx context.Context, body func(*worker[T])) {
	w, ok := e.idle.Get().(*worker[T])
	if !ok {
		w = &worker[T]{Engine: panel.NewEngine(e.kernels)}
	}
	w.ctx = ctx
	body(w)
	w.ctx = nil
	w.Release()
	e.idle.Put(w)
}

// flopsPerThread take about as long as a thread takes to wake.
const flopsPerThread = 8e6

func (e *Engine[T]) threadsFor(flops float64) int {
	return int(min(float64(e.threads), 1+flops/flopsPerThread))
}

// A schedule is a task graph whose tasks are closures.
type schedule[T crs.Scalar] struct {
	graph  task.Graph
	bodies []func(*worker[T])
}

func (s *schedule[T]) add(flops int, body func(*worker[T]), after ...int32) int32 {
	s.bodies = append(s.bodies, body)
	return s.graph.Add(float64(flops), after...)
}

func (e *Engine[T]) run(ctx context.Context, s *schedule[T]) error {
	s.graph.Finish()
	threads := e.threadsFor(s.graph.Work())
	s.graph.CriticalPathFirst(threads)
	return s.graph.Run(ctx, threads, task.BodyFunc(func(_ int, t int32) { e.serially(ctx, s.bodies[t]) }))
}

// maxTiles along a side bounds a graph at a few hundred thousand tasks, however small a tile is asked for.
const maxTiles = 96

// A cut divides [0, n) into pieces of one length, of which the last may be short.
type cut struct{ n, edge int }

func newCut(n, edge int) cut { return cut{n, max(edge, 1, (n+maxTiles-1)/maxTiles)} }

// stripes cuts n into about so many pieces, of whole register tiles.
func (e *Engine[T]) stripes(n, pieces int) cut {
	group := kernel.TileVectors * e.kernels.Lanes
	return newCut(n, ((n+pieces-1)/pieces+group-1)/group*group)
}

func (c cut) len() int      { return (c.n + c.edge - 1) / c.edge }
func (c cut) at(i int) span { return span{i * c.edge, min(c.n, (i+1)*c.edge)} }

func isReal[T crs.Scalar](x T) bool { return x == scalar.Conj(x) }
