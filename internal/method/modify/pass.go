package modify

// A pass takes a few columns up their paths, as a multifrontal forward solve takes right-hand sides: each supernode gathers
// X = W' from its children into a dense front. A large front is cut into tasks by ranges of columns, so that one panel's
// triangle, which is serial, runs beside the ranges of the panel before.

import (
	"context"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// rangeColumns are whole groups of strips on any kernels. With a full panel they take some twenty microseconds.
	rangeColumns = 192
	// cutEntries make a front worth several tasks, and entriesPerThread a pass worth another thread.
	cutEntries, entriesPerThread = 20_000, 60_000
)

type stepKind uint8

const (
	stepVisits   stepKind = iota // all of the visits [lo, hi)
	stepGather                   // fill a large front
	stepTriangle                 // find a panel's mirrors
	stepRange                    // apply them to its later columns [lo, hi)
)

type step struct {
	kind         stepKind
	visit, panel int32
	lo, hi       int32
}

type pass[T crs.Scalar] struct {
	store   *supernodal.Store[T]
	change  *change[T]
	columns []column
	sign    float64
	dry     bool // it only finds whether it would fail
	threads int

	visits  []visit
	steps   []step
	graph   task.Graph
	ends    []int32 // the tasks that complete a visit
	endsOf  []int   // where those of each start
	space   []T
	workers []*worker[T]

	failed atomic.Int32 // the least pivot that was not positive
	mu     sync.Mutex
	pivot  float64
}

// plan readies a pass of some columns of a change.
func (p *pass[T]) plan(store *supernodal.Store[T], c *change[T], columns []column, threads int) {
	p.store, p.change, p.columns, p.visits = store, c, columns, walk(p.visits, store.Layout, columns)
	p.steps, p.ends, p.endsOf, p.graph = p.steps[:0], p.ends[:0], append(p.endsOf[:0], 0), task.Graph{}
	p.graph.Expect(cap(p.steps))
	size, total := 0, 0
	for i := range p.visits {
		v := &p.visits[i]
		k, m := store.Size(v.supernode)
		v.rank, v.stride = 1<<bits.Len32(uint32(v.hi-v.lo-1)), store.Kernels.RoundUp(k+m)+store.Lanes
		v.x, v.mirrors = size, size+v.rank*v.stride
		size = store.Kernels.RoundUp(v.mirrors + k*(2+2*v.rank))
		_, entries := v.size()
		p.addVisit(int32(i), entries)
		total, p.endsOf = total+entries, append(p.endsOf, len(p.ends))
	}
	if p.graph.Finish(); len(p.space) < size {
		p.space = memory.Uninitialized[T](size + size/2)
	}
	if p.threads = min(threads, 1+total/entriesPerThread); len(p.workers) < p.threads {
		p.workers = make([]*worker[T], threads)
	}
}

func (p *pass[T]) add(s step, before ...int32) int32 {
	p.steps = append(p.steps, s)
	return p.graph.Add(1, before...)
}

func (p *pass[T]) addVisit(i int32, entries int) {
	v := &p.visits[i]
	small := entries < cutEntries
	if last := len(p.steps) - 1; small && v.child >= 0 && p.visits[v.child].sibling < 0 && p.steps[last].kind == stepVisits {
		p.steps[last].hi++ // an only child is the visit before
		p.ends = append(p.ends, int32(last))
		return
	}
	var before []int32
	for c := v.child; c >= 0; c = p.visits[c].sibling {
		before = append(before, p.ends[p.endsOf[c]:p.endsOf[c+1]]...)
	}
	if small {
		p.ends = append(p.ends, p.add(step{kind: stepVisits, lo: i, hi: i + 1}, before...))
		return
	}
	p.addPanels(i, p.add(step{kind: stepGather, visit: i}, before...))
}

// addPanels chains the writers of each range. Ranges are cut where the later columns start, which is a vector's edge in every panel.
func (p *pass[T]) addPanels(i, gather int32) {
	v := &p.visits[i]
	k, m := p.store.Size(v.supernode)
	shift, size := (rangeColumns-k%rangeColumns)%rangeColumns, k+m
	rangeOf := func(column int) int { return (column + shift) / rangeColumns }
	for range rangeOf(size-1) + 1 {
		p.ends = append(p.ends, gather)
	}
	last := p.ends[p.endsOf[i]:]
	addTriangle := func(panel int) int32 {
		end := size - int(v.panels[panel].M)
		writers := last[rangeOf(end-int(v.panels[panel].K)) : rangeOf(end-1)+1]
		writers[len(writers)-1] = p.add(step{kind: stepTriangle, visit: i, panel: int32(panel)}, writers...)
		return writers[len(writers)-1]
	}
	next := addTriangle(0)
	for panel := range v.panels {
		triangle, end := next, size-int(v.panels[panel].M)
		for c := rangeOf(end); c < len(last) && end < size; c++ {
			lo, hi := max(0, c*rangeColumns-shift-end), min(size, (c+1)*rangeColumns-shift)-end
			last[c] = p.add(step{stepRange, i, int32(panel), int32(lo), int32(hi)}, triangle, last[c])
			if panel+1 < len(v.panels) && c == rangeOf(size-int(v.panels[panel+1].M)-1) {
				next = addTriangle(panel + 1)
			}
		}
	}
}

// run does not stop for the context. Its error names the same pivot on any threads, since the work on earlier ones goes on.
func (p *pass[T]) run(ctx context.Context, crew *task.Crew, sign int8, dry bool) error {
	p.sign, p.dry = float64(sign), dry
	p.failed.Store(math.MaxInt32)
	if err := crew.Run(context.WithoutCancel(ctx), &p.graph, p.threads, p); err != nil {
		return err
	}
	if failed := p.failed.Load(); failed != math.MaxInt32 {
		return &factor.NotPositiveDefiniteError{Row: int(p.store.Perm[failed]), Pivot: p.pivot}
	}
	return nil
}

// release lets go of the store, which a refactorization may replace.
func (p *pass[T]) release() {
	p.store = nil
	for _, w := range p.workers {
		if w != nil {
			w.args, w.fetch = kernel.Reflect[T]{}, kernel.Fetch[T]{}
		}
	}
}

func (p *pass[T]) fail(pivot int32, value float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pivot < p.failed.Load() {
		p.failed.Store(pivot)
		p.pivot = value
	}
}

// Do runs a step.
func (p *pass[T]) Do(id int, t int32) {
	if p.workers[id] == nil {
		p.workers[id] = newWorker(p)
	}
	w, s := p.workers[id], &p.steps[t]
	switch v := &p.visits[s.visit]; s.kind {
	case stepGather:
		w.gather(v)
	case stepTriangle:
		w.triangle(v, &v.panels[s.panel])
	case stepRange:
		w.later(v, &v.panels[s.panel], int(s.lo), int(s.hi))
	case stepVisits:
		for i := s.lo; i < s.hi; i++ {
			if v = &p.visits[i]; int(i)+1 < len(p.visits) {
				w.prefetch(&p.visits[i+1].panels[0])
			}
			w.gather(v)
			for k := range v.panels {
				w.triangle(v, &v.panels[k])
				w.later(v, &v.panels[k], 0, int(v.panels[k].M))
			}
		}
	}
}
