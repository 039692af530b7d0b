package numeric

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A Factorizer runs a plan on a store. It keeps its workspaces between runs, of which it does one at a time.
type Factorizer[T scalar.Number] struct {
	plan    *Plan
	store   *supernodal.Store[T]
	entries *symbolic.Entries
	ring    []T
	workers []*worker[T]

	ctx         context.Context
	values      []T
	failed      atomic.Int32 // the least pivot so far that was not positive
	mu          sync.Mutex   // orders the failures
	failedValue T
}

// A worker holds one thread's workspaces.
type worker[T scalar.Number] struct {
	*panel.Engine[T]
	run   *Factorizer[T]
	plan  *Plan
	store *supernodal.Store[T]

	front, stack, block []T
	segments            []kernel.Segment
	segmentEnds         []int
	place, rel          []int32
}

// NewFactorizer returns a factorizer for a plan and a store of the same layout.
func NewFactorizer[T scalar.Number](plan *Plan, store *supernodal.Store[T], entries *symbolic.Entries) *Factorizer[T] {
	return &Factorizer[T]{plan: plan, store: store, entries: entries,
		ring: arena.Uninitialized[T](plan.ringSize + panel.Slack), workers: make([]*worker[T], plan.Threads)}
}

// Run factors the matrix that has these values. It returns the first pivot that is not positive and finite, or -1.
// That is the same on any number of threads, since all work on earlier pivots goes on after a failure.
func (f *Factorizer[T]) Run(ctx context.Context, values []T) (pivot int, err error) {
	f.ctx, f.values = ctx, values
	f.failed.Store(math.MaxInt32)
	err = f.plan.Graph.Run(ctx, f.plan.Threads, f)
	f.ctx, f.values = nil, nil
	if pivot = int(f.failed.Load()); pivot == math.MaxInt32 {
		pivot = -1
	}
	return pivot, err
}

// FailedValue returns the value of the pivot that the last run returned.
func (f *Factorizer[T]) FailedValue() float64 { return scalar.Re(f.failedValue) }

// factor factors a block whose first pivot has the given number, and records a failure.
func (w *worker[T]) factor(block panel.View[T], first int32, k, columns int) bool {
	done := w.Factor(block, k, columns)
	if done == k {
		return true
	}
	f := w.run
	f.mu.Lock()
	defer f.mu.Unlock()
	if pivot := first + int32(done); pivot < f.failed.Load() {
		f.failed.Store(pivot)
		f.failedValue = block.Data[w.Offset(block, done, done)]
	}
	return false
}

func (f *Factorizer[T]) worker(id int) *worker[T] {
	w, p := f.workers[id], f.plan
	if w == nil {
		w = &worker[T]{Engine: panel.NewEngine(f.store.Kernels), run: f, plan: p, store: f.store, place: make([]int32, p.top.count)}
		w.front, w.stack = arena.Zeros[T](p.frontSize+panel.Slack), arena.Zeros[T](p.stackSize+panel.Slack)
		if p.top.count > 0 {
			w.block = arena.Zeros[T](blockSize + panel.Slack)
		}
		f.workers[id] = w
	}
	return w
}

// Do runs a step of the plan.
func (f *Factorizer[T]) Do(id int, t int32) {
	w, p := f.worker(id), f.plan
	s := &p.steps[t]
	if s.kind == stepBatch {
		w.factorBatch(p.Units[s.target])
		return
	}
	target := &p.top.panels[s.target]
	if target.First > f.failed.Load() {
		return
	}
	switch s.kind {
	case stepLoad:
		w.load(target)
	case stepPush:
		w.push(target, p.pushes[s.from.lo:s.from.hi])
	case stepUpdate:
		w.updateTile(target, s.tile, p.updates[s.from.lo:s.from.hi])
	case stepFinish:
		w.updateTile(target, s.tile, p.updates[s.from.lo:s.from.hi])
		w.finishTile(target, s.tile)
	}
}
