package definite

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Factorizer runs a plan on a store. It keeps its workspaces between runs, of which it does one at a time.
type Factorizer[T scalar.Number] struct {
	plan    *Plan
	store   *supernodal.Store[T]
	entries *symbolic.Entries
	pivoter Pivoter[T]     // nil for Cholesky
	twin    *Factorizer[T] // sums the other triangle of an unsymmetric matrix, in step with this one
	ring    []T
	workers []*worker[T]
	shelf   *memory.Shelf[worker[T]] // if not nil, it holds the only worker between runs
	// Both are nil unless parts of the factor are to be redone. See revise.go.
	saved    [][]T     // by push
	revision *Revision // of this run
	// Both are nil unless the blocks are in a file.
	region *scratch.Region
	needed Needed

	ctx         context.Context
	values      []T
	failed      atomic.Int32 // the least pivot so far that was not positive
	mu          sync.Mutex   // orders the failures
	failedValue T
}

// A worker holds one thread's workspaces.
type worker[T scalar.Number] struct {
	*panel.Engine[T]
	id    int
	run   *Factorizer[T]
	twin  *worker[T]
	plan  *Plan
	store *supernodal.Store[T]

	front, stack, block []T
	segments            []kernel.Segment
	segmentEnds         []int
	place, rel          []int32
}

// NewFactorizer returns a factorizer for a plan and a store of the same layout.
func NewFactorizer[T scalar.Number](plan *Plan, store *supernodal.Store[T], entries *symbolic.Entries) *Factorizer[T] {
	f := &Factorizer[T]{plan: plan, store: store, entries: entries, workers: make([]*worker[T], plan.Workers())}
	if plan.ringSize > 0 || plan.top.count > 0 {
		f.ring = memory.Uninitialized[T](plan.ringSize + panel.Slack)
	}
	return f
}

// Run factors the matrix that has these values. It returns the first pivot that is not positive and finite, or -1.
// That is the same on any number of threads, since all work on earlier pivots goes on after a failure.
func (f *Factorizer[T]) Run(ctx context.Context, crew *task.Crew, values []T) (pivot int, err error) {
	return f.runBy(ctx, values, func() error {
		if f.region != nil {
			return f.runPaged(ctx)
		}
		return crew.Run(ctx, &f.plan.Graph, f.plan.Threads, f)
	})
}

// runBy is Run for any way to run the graph.
func (f *Factorizer[T]) runBy(ctx context.Context, values []T, runGraph func() error) (pivot int, err error) {
	if f.ctx, f.values = ctx, values; f.twin != nil {
		f.twin.values = values
	}
	f.failed.Store(math.MaxInt32)
	err = runGraph()
	f.ctx, f.values = nil, nil
	if f.twin != nil {
		f.twin.values = nil
	}
	if w := f.workers[0]; f.shelf != nil && w != nil {
		w.Release()
		w.run, w.store, f.workers[0] = nil, nil, nil
		f.shelf.Put(w)
	}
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
	if w == nil && f.shelf != nil {
		if w = f.shelf.Take(); w != nil {
			w.run, w.store, f.workers[id] = f, f.store, w
		}
	}
	if w == nil {
		w = &worker[T]{Engine: f.store.NewEngine(), id: id, run: f, plan: p, store: f.store, place: make([]int32, p.top.count)}
		slack := panel.SlackVectors * p.Lanes
		w.front, w.stack = f.store.Workspace(p.frontSize, slack), f.store.Workspace(p.stackSize, slack)
		if p.top.count > 0 {
			w.block = memory.Zeros[T](blockSize + panel.Slack)
		}
		if f.workers[id] = w; f.twin != nil {
			w.twin = f.twin.worker(id)
		}
	}
	return w
}

// Do runs a step of the plan.
func (f *Factorizer[T]) Do(id int, t int32) {
	w, p := f.worker(id), f.plan
	s := &p.steps[t]
	if f.revision != nil && !f.revision.runs[t] {
		return
	}
	switch s.kind {
	case stepBatch:
		batch := p.Units[s.target]
		if s.from != (span{batch.Lo, batch.Hi}) {
			w = f.worker(p.Threads)
		}
		w.factorBatch(batch, s.from)
		return
	case stepClaim:
		_ = f.RunErrand(t) // which cannot fail
		return
	case stepSpill:
		for side := f; side != nil; side = side.twin {
			side.spill(s.from)
		}
		return
	}
	target := &p.targets[s.target]
	if target.First > f.failed.Load() && s.kind != stepClear { // a partial is sent all the same
		return
	}
	if w.twin != nil && s.kind != stepPivot {
		w.twin.doInTop(s, target)
	}
	w.doInTop(s, target)
}

func (w *worker[T]) doInTop(s *step, target *topPanel) {
	f, p := w.run, w.plan
	switch s.kind {
	case stepLoad:
		w.load(target)
	case stepPush:
		w.push(target, s.from)
	case stepUpdate:
		w.updateTile(target, s.tile, p.updates[s.from.lo:s.from.hi])
	case stepFinish:
		w.updateTile(target, s.tile, p.updates[s.from.lo:s.from.hi])
		w.finishTile(target, s.tile)
	case stepPivot:
		f.stopUnless(f.pivoter.Panel(w.id, target.supernode, target.Panel))
	case stepClear:
		clear(f.numbers(target))
	case stepAbsorb:
		w.absorb(target, s.tile, p.pushes[s.from.lo])
	}
}
