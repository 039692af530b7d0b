package supernodal

import (
	"context"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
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
	// Twin, if not nil, does the backward sweep, so that the matrix is U' D V with the twin's V. Its tree differs only in
	// Perm and Rel. As each is the other's twin, one solves with a matrix and the other with its transpose.
	Twin *Solver[T]

	// Crew runs the solves, and may run the factorizations too.
	Crew task.Crew

	plan    *solvePlan
	threads int

	// Shelf may be replaced by one that all solvers of the layout share, if they have as many threads.
	Shelf *Shelf[T]
	own   Shelf[T]
}

// A Shelf keeps the workspaces of solves.
type Shelf[T scalar.Number] struct{ memory.Shelf[solve[T]] }

// NewSolver plans the solves with a store on at most the given number of threads.
func NewSolver[T scalar.Number](store *Store[T], threads int) *Solver[T] {
	s := &Solver[T]{Store: store, plan: store.planSolves(), threads: threads}
	s.Shelf = &s.own
	return s
}

// Close ends the crew of a solver, which may be nil.
func (s *Solver[T]) Close() {
	if s != nil {
		s.Crew.Dismiss()
	}
}

// Solve sets x from b. They have the factor's rows and equal columns, and are either the same or disjoint.
// It reports whether x is finite.
func (s *Solver[T]) Solve(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps) (finite bool, err error) {
	run := s.take()
	defer s.put(run)
	run.sweeps = sweeps
	run.overflow.Store(false)
	width := s.blockColumns()
	for lo := 0; lo < b.Cols && b.Rows > 0 && err == nil; lo += width {
		run.x, run.b = panel.View[T]{Data: x.Data[lo:], Row: x.Stride}, panel.View[T]{Data: b.Data[lo:], Row: b.Stride}
		if s.paging != nil {
			err = run.solvePaged(ctx, run.x, run.b, min(width, b.Cols-lo))
			continue
		}
		run.prepare(min(width, b.Cols-lo))
		err = run.sweepAll(ctx)
	}
	return !run.overflow.Load(), err
}

// blockColumns returns how many right-hand sides go together.
func (s *Solver[T]) blockColumns() int {
	affordable := (s.plan.entries/2 + sharedAllowance) / max(1, s.plan.sharedRows)
	return min(maxColumns, max(1, affordable&^(s.Lanes-1)))
}

func (r *solve[T]) sweepAll(ctx context.Context) error {
	return r.Crew.Run(ctx, &r.plan.graph, r.usefulThreads(), r)
}

func (r *solve[T]) usefulThreads() int {
	return min(r.threads, 1+r.plan.entries*(r.columns+3)/4/entriesPerThread)
}

func (s *Solver[T]) take() *solve[T] {
	if run := s.Shelf.Take(); run != nil {
		run.Solver = s
		return run
	}
	return s.newSolve()
}

func (s *Solver[T]) newSolve() *solve[T] {
	return &solve[T]{Solver: s, workers: make([]*solveWorker[T], s.threads+1)} // one for the parts of batches
}

func (s *Solver[T]) put(run *solve[T]) {
	run.x.Data, run.b.Data = nil, nil
	for _, w := range run.workers {
		if w != nil {
			w.Release()
			w.store, w.diagonal = nil, nil
		}
	}
	run.Solver = nil
	s.Shelf.Put(run)
}

// A solve is the workspace of one call.
type solve[T scalar.Number] struct {
	*Solver[T]
	sweeps, byPaths Sweeps // the graph leaves those by paths to a sparse solve
	x, b            panel.View[T]
	columns, stride int // a row of a front has stride elements: 1, or whole vectors
	shared          []T
	between         []T // the right-hand sides between the sweeps, by pivots, unless they wait in x
	workers         []*solveWorker[T]
	overflow        atomic.Bool
	paths           *paths[T]
}

func (r *solve[T]) setColumns(columns int) {
	r.columns, r.stride = columns, 1
	if columns > 1 {
		r.stride = r.Kernels.RoundUp(columns)
	}
}

func (r *solve[T]) prepare(columns int) {
	r.setColumns(columns)
	if size := r.betweenSize(); len(r.between) < size {
		r.between = r.scratch(size)
	}
	if size := r.plan.sharedRows * r.stride; len(r.shared) < size {
		r.shared = memory.Uninitialized[T](size)
	}
}

func (r *solve[T]) waitsBetween() bool { return r.isPlainVector() || r.Twin != nil }

func (r *solve[T]) betweenSize() int {
	if !r.waitsBetween() {
		return 0
	}
	return (len(r.Perm) + 1) * r.stride // a last front may have no pivot
}

// scratch returns n numbers of any value.
func (r *solve[T]) scratch(n int) []T {
	if n < panel.Slack {
		return r.Workspace(n, 0)
	}
	return memory.Uninitialized[T](n)
}

// A solveWorker does the steps of a solve on one thread.
type solveWorker[T scalar.Number] struct {
	*panel.Engine[T]
	run      *solve[T]
	store    *Store[T]
	tree     *symbolic.Tree
	diagonal *Diagonal[T]
	stack    []T
	// The kernels of one right-hand side leave these as zeros: a stack for the forward sweep, and their sums.
	zeros, sums []T
}

// backwardSide returns the solver of the backward sweep.
func (s *Solver[T]) backwardSide() *Solver[T] {
	if s.Twin != nil {
		return s.Twin
	}
	return s
}

// worker returns one that is ready for a sweep.
func (r *solve[T]) worker(id int, backward bool) *solveWorker[T] {
	w := r.workers[id]
	if w == nil {
		w = &solveWorker[T]{Engine: r.NewEngine(), run: r}
		both := memory.Zeros[T](r.plan.vectorRows + (r.plan.maxPivots+2)*r.Lanes)
		w.zeros, w.sums = both[:r.plan.vectorRows], both[r.plan.vectorRows:]
		w.Sweeper().Sums = &w.sums[0]
		r.workers[id] = w
	}
	side := r.Solver
	if backward {
		side = r.backwardSide()
	}
	w.store, w.tree, w.diagonal = side.Store, side.Tree, side.Diagonal
	return w
}

// Do runs a step of the plan.
func (r *solve[T]) Do(worker int, t int32) { r.do(worker, &r.plan.steps[t]) }

func (r *solve[T]) do(worker int, step *solveStep) {
	if due := r.sweeps &^ r.byPaths; step.backward && due&Backward == 0 || !step.backward && due&Forward == 0 {
		return
	}
	w := r.worker(worker, step.backward)
	if size := r.plan.stackRows * r.stride; len(w.stack) < size {
		w.stack = r.Workspace(size, 0)
	}
	unit := r.Units[step.unit]
	switch plain := !unit.Top && r.isPlainVector(); {
	case plain && step.backward:
		w.backwardBatch(unit, step.part(unit))
	case plain:
		w.forwardBatch(unit, step.part(unit))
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
		part := step.part(unit)
		for s = part.Lo; s < part.Hi; s++ {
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
		part := step.part(unit)
		for s = part.Hi - 1; s >= part.Lo; s-- {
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
