// Package indefinite computes S P A P' S = U'DU for a Hermitian A, where S scales, U is unit upper triangular and D has
// blocks of order 1 and 2.
//
// The method is multifrontal, with a-posteriori threshold pivoting (Duff, Hogg and Lopez, 2020).
//
// A front eliminates those of its fully summed rows that keep U under 1/threshold, and delays the rest to its parent.
// The result is an assembly tree of the pivots as they were taken, on which package supernodal solves.
//
// No cut of the work and no choice of a pivot depends on the threads, so neither do the bits.
package indefinite

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// ErrOverflow is the error of a factorization whose numbers left the range of their type.
var ErrOverflow = errors.New("the factor is not finite: it overflows")

// cyclesPerThread repay the waking of a thread.
const cyclesPerThread = 1.5e6

// Options are fixed for the life of a [Factorizer].
type Options struct {
	Threads   int
	MaxMemory int64   // zero is the memory available
	Threshold float64 // in (0, 1/2]

	// With Signs, by rows of A, nothing is pivoted. Signs times Regularization is added to the diagonal, and replaces
	// any pivot that does not reach half of it.
	Signs          []int8
	Regularization float64
}

// An Outcome tells what a factorization met.
type Outcome struct {
	Delays   int // the times that a row passed from a front to its parent
	Zeros    int // columns that were negligible
	Replaced int // pivots that their shift replaced

	// WrongRow is the first row whose pivot had not its sign and no shift to replace it, or -1.
	WrongRow   int
	WrongPivot float64
}

// A Factorizer factors matrices of one analysis, one at a time, and keeps its memory between them.
//
// It names a row by its label: its pivot's number in the analysis.
type Factorizer[T scalar.Number] struct {
	tree     *symbolic.Tree
	entries  *symbolic.Entries
	kernels  *kernel.Set[T]
	threads  int // as many as the work can use
	cycles   float64
	patience int64 // the operations that delays may add before the matrix is scaled another way
	Options

	scaling  scaling[T]
	budget   budget
	shared   pool[T]
	units    []unit[T]
	leaves   []int32            // the units that wait for no other
	waiting  []*contribution[T] // of the supernodes whose parent is in another unit
	byLabel  supernodal.Diagonal[T]
	workers  []*worker[T]
	factor   *supernodal.Solver[T]
	diagonal supernodal.Diagonal[T]
	labels   []int32 // of the factor's pivots; nil while the factor does not match the units' records

	ctx        context.Context
	observer   *task.Observer
	allowance  atomic.Int64 // what is left of the patience
	nextLeaf   atomic.Int32
	stopped    atomic.Bool
	mu         sync.Mutex // guards the rest
	err        error
	outcome    Outcome
	wrongLabel int32
}

// A worker holds one thread's workspaces.
type worker[T scalar.Number] struct {
	*panel.Engine[T]
	number[T]
	run    *Factorizer[T]
	thread *task.Worker
	front  front[T]
	local  pool[T]
	stack  []*contribution[T] // of the current batch
	spare  []*contribution[T]
	shape  supernodal.Store[T] // of one block, to lay out a panel in it

	left, weighted []T
	segments       []kernel.Segment
}

// NewFactorizer allocates what a factorization without delays takes, or returns a [*crs.LimitError].
func NewFactorizer[T scalar.Number](a *symbolic.Analysis, kernels *kernel.Set[T], o Options) (*Factorizer[T], error) {
	t := a.Tree()
	size := estimate(t, kernels.Lanes, o.Threads)
	f := &Factorizer[T]{tree: t, entries: a.Entries(), kernels: kernels, threads: size.threads, Options: o}
	_, flops := a.Counts()
	f.cycles, f.patience = size.cycles, int64(min(flops+matchingFlops*float64(a.Pattern().NNZ()), maxFlops))
	f.budget.limit = o.MaxMemory
	if err := f.budget.reserve(size.bytes(t, a.Pattern().NNZ(), scalar.Size[T]())); err != nil {
		return nil, err
	}
	f.shared.init(&f.budget, size.shared)
	f.workers = make([]*worker[T], f.threads)
	for id := range f.workers {
		f.workers[id] = f.newWorker(size.local)
	}
	f.units, f.leaves = newUnits[T](t, size.units)
	n := len(t.Perm)
	f.waiting = make([]*contribution[T], t.Len())
	f.byLabel = supernodal.Diagonal[T]{Inverse: make([]T, n), Coupling: make([]T, n)}
	f.diagonal = supernodal.Diagonal[T]{Scale: make([]T, n), Inverse: make([]T, n), Coupling: make([]T, n)}
	f.scaling.init(a.Pattern(), a.Triangle(), f.threads)
	return f, nil
}

func (f *Factorizer[T]) newWorker(local int) *worker[T] {
	w := &worker[T]{Engine: panel.NewEngine(f.kernels), number: newNumber[T](), run: f}
	w.shape = supernodal.Store[T]{Layout: &supernodal.Layout{Lanes: w.Lanes}, Kernels: f.kernels, Blocks: make([][]T, 1)}
	w.local.init(&f.budget, local)
	return w
}

// Run factors the matrix that has these values. One that is not finite gives [ErrOverflow].
// The factor is valid until the next run, and only if the outcome has no zeros and no wrong row.
func (f *Factorizer[T]) Run(ctx context.Context, values []T) (*supernodal.Solver[T], Outcome, error) {
	if !f.scaling.equilibrate(values, f.Regularization) {
		return nil, Outcome{}, ErrOverflow
	}
	f.ctx, f.observer = ctx, task.Observing(ctx)
	if f.attempt(f.patience); errors.Is(f.err, errDelays) {
		if f.err = f.rescale(values); f.err == nil {
			f.attempt(math.MaxInt64)
		}
	}
	f.ctx, f.observer = nil, nil
	if f.err != nil {
		f.labels = nil
		return nil, f.outcome, f.err
	}
	f.collect()
	return f.factor, f.outcome, nil
}

// errDelays ends an attempt whose delays cost more than another scaling. Each front adds a whole number to a sum that
// only grows, so whether that happens does not depend on the threads.
var errDelays = errors.New("too many delays")

// matchingFlops for each entry of the matrix take about as long as a matching does.
const matchingFlops = 4000

// maxFlops is more than any front that fits in memory takes, and keeps counts within 64 bits.
const maxFlops = 1 << 56

func (f *Factorizer[T]) rescale(values []T) error {
	f.labels = nil
	bytes := matchingEntryBytes*int64(len(values)) + matchingRowBytes*int64(len(f.tree.Perm))
	if err := f.budget.reserve(bytes); err != nil {
		return err
	}
	defer f.budget.release(bytes)
	if !f.scaling.rescale(values, func() bool { return f.ctx.Err() == nil }) {
		return ErrOverflow
	}
	return nil
}

// attempt factors the scaled matrix, unless delays add more than so many operations.
func (f *Factorizer[T]) attempt(patience int64) {
	f.err, f.outcome = nil, Outcome{WrongRow: -1}
	f.stopped.Store(false)
	f.nextLeaf.Store(0)
	f.allowance.Store(patience)
	f.shared.reset()
	for _, w := range f.workers {
		w.local.reset()
		w.stack = w.stack[:0]
	}
	for u := range f.units {
		f.units[u].reset()
	}
	f.observer.Expect(f.cycles)
	task.Run(f.threads, func(thread *task.Worker) { f.spread(thread, f.threads) })
}

// spread puts so many threads to work. One that runs out of units helps with the fronts of the others.
func (f *Factorizer[T]) spread(thread *task.Worker, threads int) {
	if threads > 1 {
		thread.Fork(func(t *task.Worker) { f.spread(t, threads/2) }, func(t *task.Worker) { f.spread(t, threads-threads/2) })
		return
	}
	w := f.workers[thread.ID()]
	w.thread = thread
	// Leaves go in postorder, and a parent goes as soon as it can: that keeps few contributions alive.
	for i := f.nextLeaf.Add(1) - 1; int(i) < len(f.leaves) && !f.stopped.Load(); i = f.nextLeaf.Add(1) - 1 {
		for ready := []int32{f.leaves[i]}; len(ready) > 0; {
			u := &f.units[ready[len(ready)-1]]
			if ready = ready[:len(ready)-1]; !w.factorUnit(u) {
				return
			}
			for _, parent := range u.parents {
				if f.units[parent].pending.Add(-1) == 0 {
					ready = append(ready, parent)
				}
			}
		}
	}
}

// frontsPerPoll is how often a batch, which may be one long chain, looks for a cancellation.
const frontsPerPoll = 256

func (w *worker[T]) factorUnit(u *unit[T]) bool {
	defer w.run.observer.Finished(w.thread.ID(), time.Now(), u.cycles)
	for s := u.Lo; s < u.Hi; s++ {
		if (s-u.Lo)%frontsPerPoll == 0 && !w.run.goesOn() {
			return false
		}
		if err := w.factorFront(u, s); err != nil {
			w.run.stop(err)
			return false
		}
	}
	return true
}

func (f *Factorizer[T]) goesOn() bool {
	if err := f.ctx.Err(); err != nil {
		f.stop(err)
	}
	return !f.stopped.Load()
}

// errStopped ends a front after the run's own error has been recorded.
var errStopped = errors.New("stopped")

func (f *Factorizer[T]) stop(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stopped.Swap(true) {
		f.err = err
	}
}

// each calls body for each i in [0, n), on the idle threads too if the worker's front is large.
func (w *worker[T]) each(n int, body func(w *worker[T], f *front[T], i int)) {
	if !w.front.unit.Top || n < 2 || w.run.threads == 1 {
		for i := range n {
			body(w, &w.front, i)
		}
		return
	}
	w.share(n, body)
}

func (w *worker[T]) share(n int, body func(w *worker[T], f *front[T], i int)) {
	w.thread.For(n, func(helper *task.Worker, i int) {
		if helper != w.thread {
			defer w.run.observer.Finished(helper.ID(), time.Now(), 0)
		}
		body(w.run.workers[helper.ID()].prepared(), &w.front, i)
	})
}

// prepared allocates the workspaces on the thread that first uses them.
func (w *worker[T]) prepared() *worker[T] {
	if w.left == nil {
		rows := min(symbolic.MaxPanel, len(w.run.tree.Perm))
		w.left, w.weighted = aligned[T]((rows+1)*leftStride), aligned[T](rows*bandRows)
	}
	return w
}
