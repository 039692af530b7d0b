package task

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A Graph is a static set of tasks, numbered from 0 so that each follows those that it waits for.
// One thread runs them in that order. Several take the ready task of the lowest rank: its number, unless
// [Graph.CriticalPathFirst] says otherwise. A finished graph is read-only.
type Graph struct {
	cost         []float64
	before       []int32 // the predecessors of task t end at beforeEnd[t]
	beforeEnd    []int32
	after        []int32 // the successors of task t start at afterStart[t]
	afterStart   []int32
	rank, ranked []int32 // inverse permutations
}

// None stands for no task in a list of predecessors.
const None int32 = -1

// Expect makes room in an empty graph for so many tasks.
func (g *Graph) Expect(tasks int) {
	both := make([]int32, 2*tasks)
	g.cost, g.beforeEnd, g.before = make([]float64, 0, tasks), both[:0:tasks], both[tasks:tasks]
}

// Add appends a task that waits for the given ones, and returns its number. The cost is in any one unit.
func (g *Graph) Add(cost float64, after ...int32) int32 {
	for _, t := range after {
		if t != None {
			g.before = append(g.before, t)
		}
	}
	g.cost = append(g.cost, cost)
	g.beforeEnd = append(g.beforeEnd, int32(len(g.before)))
	return int32(len(g.cost) - 1)
}

// Len returns the number of tasks.
func (g *Graph) Len() int { return len(g.cost) }

// Cost returns that of a task.
func (g *Graph) Cost(t int32) float64 { return g.cost[t] }

// Predecessors returns the tasks that t waits for.
func (g *Graph) Predecessors(t int32) []int32 {
	if t == 0 {
		return nil
	}
	return g.before[g.beforeEnd[t-1]:g.beforeEnd[t]]
}

func (g *Graph) successors(t int32) []int32 { return g.after[g.afterStart[t]:g.afterStart[t+1]] }

// Finish ends the building. It must precede every run.
func (g *Graph) Finish() {
	n := g.Len()
	all := make([]int32, 2*n+2+len(g.before))
	g.afterStart, g.rank, g.after = all[:n+2], all[n+2:][:n], all[2*n+2:]
	for _, t := range g.before {
		g.afterStart[t+2]++
	}
	for t := range n {
		g.afterStart[t+2] += g.afterStart[t+1]
	}
	for t := range int32(n) {
		g.rank[t] = t
		for _, p := range g.Predecessors(t) {
			g.after[g.afterStart[p+1]] = t
			g.afterStart[p+1]++
		}
	}
	g.ranked = g.rank
}

// remaining returns, for each task, the cost of the longest path that starts with it.
func (g *Graph) remaining() []float64 {
	path := make([]float64, g.Len())
	for t := int32(g.Len()) - 1; t >= 0; t-- {
		for _, s := range g.successors(t) {
			path[t] = max(path[t], path[s])
		}
		path[t] += g.cost[t]
	}
	return path
}

// CriticalPathFirst ranks the tasks for a number of threads by the time at which each must start: its start in
// the serial order, shared among the threads, or earlier where the path behind it is longer than the work left.
// Few threads so keep the serial order and its locality, and many follow the critical path.
func (g *Graph) CriticalPathFirst(threads int) {
	if g.Len() < 2 {
		return
	}
	urgency, left := g.remaining(), 0.0
	for t := g.Len() - 1; t >= 0; t-- {
		left += g.cost[t] / float64(threads)
		urgency[t] += left
	}
	g.ranked = slices.Clone(g.ranked)
	slices.SortFunc(g.ranked, func(s, t int32) int {
		switch {
		case urgency[s] > urgency[t]:
			return -1
		case urgency[s] < urgency[t]:
			return 1
		}
		return int(s - t)
	})
	g.rank = make([]int32, g.Len())
	for r, t := range g.ranked {
		g.rank[t] = int32(r)
	}
}

// A Body does the work of a graph's tasks.
type Body interface {
	// Do runs a task on a worker that is numbered from 0.
	Do(worker int, task int32)
}

// BodyFunc makes a function a [Body].
type BodyFunc func(worker int, task int32)

// Do calls f.
func (f BodyFunc) Do(worker int, task int32) { f(worker, task) }

// Run does every task once, unless ctx ends first: then it returns ctx's error after the running tasks.
// On one thread it allocates nothing.
func (g *Graph) Run(ctx context.Context, threads int, body Body) error {
	if min(Threads(threads), g.Len()) > 1 {
		crew := new(Crew)
		crew.dismissed.Store(true) // its helpers stay for one run
		defer crew.Dismiss()
		return crew.Run(ctx, g, threads, body)
	}
	observer := Observing(ctx)
	observer.begin(g)
	for t := int32(0); int(t) < g.Len() && ctx.Err() == nil; t++ {
		observer.do(g, body, 0, t)
	}
	return ctx.Err()
}

// A run is the state of one parallel execution of a graph.
type run struct {
	graph           *Graph
	events          Events           // or nil
	isErrand        func(int32) bool // or nil
	errands         chan int32       // those that are due
	mu              sync.Mutex
	waiting         []int32 // unfinished predecessors
	ready           Heap
	due             []int32 // events that can start
	available, left atomic.Int32
	idle            signal
}

func newRun(g *Graph, events Events) *run {
	r := &run{graph: g, events: events}
	r.start()
	return r
}

func (r *run) start() {
	g := r.graph
	r.waiting = make([]int32, g.Len())
	r.left.Store(int32(g.Len()))
	for t := range int32(g.Len()) {
		if r.waiting[t] = int32(len(g.Predecessors(t))); r.waiting[t] == 0 {
			r.release(t)
		}
	}
}

func (r *run) release(t int32) {
	switch {
	case r.events != nil && r.events.Has(t):
		r.due = append(r.due, t)
	case r.isErrand != nil && r.isErrand(t):
		r.errands <- t
	default:
		r.ready.Push(r.graph.rank[t])
	}
}

func (r *run) finish(t int32) {
	r.left.Add(-1)
	for _, s := range r.graph.successors(t) {
		if r.waiting[s]--; r.waiting[s] == 0 {
			r.release(s)
		}
	}
}

// advance retires tasks. Then it takes the events that are due, if given a list for them, or else a ready task or None.
func (r *run) advance(finished []int32, due *[]int32) int32 {
	t := None
	r.mu.Lock()
	for _, f := range finished {
		r.finish(f)
	}
	if due != nil && len(r.due) > 0 {
		*due, r.due = r.due, (*due)[:0]
	} else if len(r.ready) > 0 {
		t = r.graph.ranked[r.ready.Pop()]
	}
	r.available.Store(int32(len(r.ready)))
	r.mu.Unlock()
	if r.hasNews() {
		r.idle.wake()
	}
	return t
}

// work does ready tasks, and waits for more, until none is left.
func (r *run) work(do func(int32)) {
	for finished := make([]int32, 0, 1); r.left.Load() > 0; {
		t := r.advance(finished, nil)
		if finished = finished[:0]; t == None {
			r.idle.await(r.hasNews)
			continue
		}
		do(t)
		finished = append(finished, t)
	}
}

// stop ends the run after the running tasks.
func (r *run) stop() {
	r.left.Store(0)
	r.idle.wake()
}

func (r *run) hasNews() bool { return r.available.Load() > 0 || r.left.Load() <= 0 }
