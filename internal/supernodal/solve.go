package supernodal

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// Sweeps says which triangles a solve inverts. With G = P'UP, so that A = G'G, all vectors are in A's numbering.
type Sweeps int

// The sweeps of a solve.
const (
	Forward  Sweeps = 1 << iota // x = inv(G') b
	Backward                    // x = inv(G) b
	Both     = Forward | Backward
)

const (
	// maxColumns right-hand sides go through the factor together: by then a solve is bound by arithmetic.
	maxColumns = 48
	// entriesPerThread of the factor take about as long to read as a thread takes to wake.
	entriesPerThread = 150_000
	// sharedAllowance is the memory for fronts, in elements, that a solve may take beyond half the factor's.
	sharedAllowance = 1 << 22
)

// A Solver solves with a store. It is safe for concurrent use, and keeps its workspaces between calls.
type Solver[T scalar.Number] struct {
	*Store[T]
	Diagonal *Diagonal[T] // nil for a Cholesky factor

	plan    *solvePlan
	threads int

	mu   sync.Mutex
	idle []*solve[T]
}

// NewSolver plans the solves with a store on at most the given number of threads.
func NewSolver[T scalar.Number](store *Store[T], threads int) *Solver[T] {
	return &Solver[T]{Store: store, plan: newSolvePlan(store.Layout), threads: threads}
}

// Graph returns the tasks of a solve, with the entries that each reads as its cost.
func (s *Solver[T]) Graph() *task.Graph { return &s.plan.graph }

// Solve sets x from b. They have the factor's rows and equal columns, and are either the same or disjoint.
// It reports whether x is finite.
func (s *Solver[T]) Solve(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps) (finite bool, err error) {
	run := s.take()
	defer s.put(run)
	run.sweeps = sweeps
	run.overflow.Store(false)
	affordable := (s.plan.entries/2 + sharedAllowance) / max(1, s.plan.sharedRows)
	width := min(maxColumns, max(s.Lanes, affordable&^(s.Lanes-1)))
	for lo := 0; lo < b.Cols && b.Rows > 0 && err == nil; lo += width {
		run.x, run.b = panel.View[T]{Data: x.Data[lo:], Row: x.Stride}, panel.View[T]{Data: b.Data[lo:], Row: b.Stride}
		run.prepare(min(width, b.Cols-lo))
		threads := min(s.threads, 1+s.plan.entries*(run.columns+3)/4/entriesPerThread)
		err = s.plan.graph.Run(ctx, threads, run)
	}
	return !run.overflow.Load(), err
}

func (s *Solver[T]) take() *solve[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		run := s.idle[last]
		s.idle = s.idle[:last]
		return run
	}
	return &solve[T]{Solver: s, workers: make([]*solveWorker[T], s.threads)}
}

func (s *Solver[T]) put(run *solve[T]) {
	run.x.Data, run.b.Data = nil, nil
	for _, w := range run.workers {
		if w != nil {
			w.Release()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, run)
}

// A solve is the workspace of one call.
type solve[T scalar.Number] struct {
	*Solver[T]
	sweeps          Sweeps
	x, b            panel.View[T]
	columns, stride int // a row of a front has stride elements: 1, or whole vectors
	shared          []T
	between         []T // one right-hand side between the sweeps, by pivots; several wait in x
	workers         []*solveWorker[T]
	overflow        atomic.Bool
}

func (r *solve[T]) prepare(columns int) {
	r.columns, r.stride = columns, 1
	if columns > 1 {
		r.stride = r.Kernels.RoundUp(columns)
	} else if r.between == nil {
		r.between = arena.Uninitialized[T](len(r.Perm))
	}
	if size := r.plan.sharedRows * r.stride; len(r.shared) < size {
		r.shared = arena.Uninitialized[T](size)
	}
}

// A solveWorker does the steps of a solve on one thread.
type solveWorker[T scalar.Number] struct {
	*panel.Engine[T]
	run   *solve[T]
	store *Store[T]
	tree  *symbolic.Tree
	stack []T
}

// Do runs a step of the plan.
func (r *solve[T]) Do(worker int, t int32) {
	step := &r.plan.steps[t]
	if step.backward && r.sweeps&Backward == 0 || !step.backward && r.sweeps&Forward == 0 {
		return
	}
	w := r.workers[worker]
	if w == nil {
		w = &solveWorker[T]{Engine: panel.NewEngine(r.Kernels), run: r, store: r.Store, tree: r.Tree}
		w.Sweeper().Sums = &arena.Uninitialized[T]((r.plan.maxPivots + 1) * kernel.MaxLanes)[0]
		r.workers[worker] = w
	}
	if size := r.plan.stackRows * r.stride; len(w.stack) < size {
		w.stack = arena.Zeros[T](size)
	}
	unit := r.Units[step.unit]
	switch plain := !unit.Top && r.isPlainVector(); {
	case plain && step.backward:
		w.backwardBatch(unit)
	case plain:
		w.forwardBatch(unit)
	case step.backward:
		w.backward(step)
	default:
		w.forward(step)
	}
}

// front returns the right-hand sides of supernode s, which is in the unit or is a child of it.
func (w *solveWorker[T]) front(s int32, unit symbolic.Unit) []T {
	at := w.run.plan.front[s] * w.run.stride
	if isShared(w.tree, s, unit) {
		return w.run.shared[at:]
	}
	return w.stack[at:]
}

// ofPanel returns the rows of a supernode's front from a panel's pivots on.
func (w *solveWorker[T]) ofPanel(front []T, s int32, p *Panel) []T {
	return front[int(p.First-w.tree.First[s])*w.run.stride:]
}

func (w *solveWorker[T]) forward(step *solveStep) {
	unit, l := w.tree.Units[step.unit], w.store.Layout
	s, p := unit.Lo, &l.Panels[step.panel]
	switch front := w.front(s, unit); step.kind {
	case stepBegin:
		w.beginForward(front, s, unit)
	case stepTriangle:
		w.forwardTriangle(p, w.ofPanel(front, s, p))
	case stepRange:
		w.forwardRange(p, w.ofPanel(front, s, p), int(step.lo), int(step.hi))
	case stepEnd:
		w.endForward(front, s)
	case stepUnit:
		for ; s < unit.Hi; s++ {
			front = w.front(s, unit)
			w.prefetch(l.PanelStart[s]+panelsAhead, w.run.b)
			w.beginForward(front, s, unit)
			for i := l.PanelStart[s]; i < l.PanelStart[s+1]; i++ {
				p = &l.Panels[i]
				rows := w.ofPanel(front, s, p)
				w.forwardTriangle(p, rows)
				w.forwardRange(p, rows, 0, int(p.M))
			}
			w.endForward(front, s)
		}
	}
}

func (w *solveWorker[T]) backward(step *solveStep) {
	unit, l := w.tree.Units[step.unit], w.store.Layout
	s, p := unit.Hi-1, &l.Panels[step.panel]
	switch front := w.front(s, unit); step.kind {
	case stepBegin:
		w.beginBackward(front, s, unit)
	case stepRange:
		w.backwardRange(p, w.ofPanel(front, s, p), int(step.lo), int(step.hi))
	case stepTriangle:
		w.backwardTriangle(p, w.ofPanel(front, s, p))
	case stepEnd:
		w.endBackward(front, s, unit)
	case stepUnit:
		for ; s >= unit.Lo; s-- {
			front = w.front(s, unit)
			w.prefetch(l.PanelStart[s]-panelsAhead, w.run.x)
			w.beginBackward(front, s, unit)
			for i := l.PanelStart[s+1] - 1; i >= l.PanelStart[s]; i-- {
				p = &l.Panels[i]
				rows := w.ofPanel(front, s, p)
				w.backwardRange(p, rows, 0, int(p.M))
				w.backwardTriangle(p, rows)
			}
			w.endBackward(front, s, unit)
		}
	}
}
