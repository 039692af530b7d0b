// Package numeric computes the Cholesky factor of a symbolic tree, by two methods that meet at the top of the tree.
//
// A batch of small subtrees is one task, and is multifrontal: its fronts and updates stay in cache, on a private stack.
// The top of the tree is updated in place, left-looking, tile by tile: its updates would be a third of the factor's size
// if they were stored, and its panels are already packed for the kernels. The updates that leave a batch wait in a ring
// until they have been added to the top.
//
// Each tile receives its sums in an order that the plan fixes, so the bits do not depend on the threads.
package numeric

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// A Plan is the task graph of a factorization, and the places of its updates. It is immutable.
type Plan struct {
	*supernodal.Layout
	Graph   task.Graph // costs are in cycles
	Threads int        // as many as the work can use

	steps   []step
	top     *topColumns
	pushes  []contribution // from the updates that leave batches
	updates []contribution // from panels of the top

	update                         []int // where each supernode of a batch has its update: in the stack or the ring
	stackSize, ringSize, frontSize int
}

type stepKind uint8

const (
	stepBatch  stepKind = iota // factor a batch
	stepLoad                   // set a panel to A's entries
	stepPush                   // add the updates of one batch to a panel
	stepUpdate                 // take a run of earlier panels from a tile
	stepFinish                 // the same, then factor the tile, or solve it with the panel's triangle
	stepJoin                   // nothing: the panel is complete
)

type step struct {
	kind         stepKind
	target, tile int32 // a unit, or a panel of the top
	from         span  // of pushes or updates
}

// A contribution is a block of a source's update. Both spans are positions among the source's later columns.
type contribution struct {
	source        int32 // a supernode of a batch, or a panel of the top
	rows, columns span
}

const (
	// cyclesPerThread repay the waking of a thread.
	cyclesPerThread = 1.5e6
	// flopsPerCycle and cyclesPerEntry turn arithmetic and memory traffic into costs.
	flopsPerCycle, cyclesPerEntry = 14, 2
)

// A planner builds a plan unit by unit. Tasks are numbered in that order, which is left-looking.
type planner struct {
	*Plan
	grain
	ring     ring
	loaded   []int32          // the last task so far that loads or pushes to each panel
	complete []int32          // the task that completes each panel
	ready    []float64        // the earliest time at which it can
	incoming [][]contribution // the panels that update each panel
}

// NewPlan plans the factorization of a complete tree on at most the given number of threads.
func NewPlan(l *supernodal.Layout, threads int) *Plan {
	p := newPlanner(l, l, threads)
	next := int32(0)
	for u, unit := range l.Units {
		if !unit.Top {
			p.addBatch(int32(u))
			continue
		}
		for range l.PanelsOf(unit.Lo) {
			p.addPanel(next)
			next++
		}
	}
	p.Graph.Finish()
	p.Graph.CriticalPathFirst(p.Threads)
	return p.Plan
}

// newPlanner starts a plan for the units of l, which are all or some of those of whole.
func newPlanner(l, whole *supernodal.Layout, threads int) planner {
	p := planner{Plan: newSizedPlan(l, threads), grain: grainFor(threads)}
	p.top, p.ring = newTopColumns(whole, p.grain), ring{size: p.ringSize}
	panels := len(p.top.panels)
	p.loaded, p.complete = slices.Repeat([]int32{task.None}, panels), make([]int32, panels)
	p.ready, p.incoming = make([]float64, panels), make([][]contribution, panels)
	return p
}

// newSizedPlan sizes the workspaces, which needs only an outline of the tree.
func newSizedPlan(l *supernodal.Layout, threads int) *Plan {
	p := &Plan{Layout: l, update: make([]int, l.Len())}
	var cycles float64
	var largest, total int
	for _, u := range l.Units {
		if !u.Top {
			p.stackSize = max(p.stackSize, l.StackOffsets(p.update, u, p.updateSize))
		}
		leaving := 0
		for s := u.Lo; s < u.Hi; s++ {
			k, m := l.Size(s)
			cycles += symbolic.FrontCycles(k, m)
			if u.Top {
				k, m = min(k, symbolic.MaxPanel), 0
			} else if l.Parent[s] >= u.Hi {
				leaving += p.updateSize(s)
			}
			p.frontSize = max(p.frontSize, k*(p.roundUp(k)+p.roundUp(m)))
		}
		largest, total = max(largest, leaving), total+leaving
	}
	p.Threads = min(threads, 1+int(cycles/cyclesPerThread))
	// Room for a batch on each thread and one more, but never for more than a sixteenth of the factor.
	p.ringSize = min(total, (p.Threads+1)*largest, max(3*largest, l.Elements()/16))
	return p
}

// WorkspaceSize returns the elements, beside the store, that a factorization of a tree or an outline takes.
func WorkspaceSize(l *supernodal.Layout, threads int) int {
	p := newSizedPlan(l, threads)
	return p.ringSize + p.Threads*(p.stackSize+p.frontSize+blockSize)
}

func (p *Plan) roundUp(n int) int { return (n + p.Lanes - 1) &^ (p.Lanes - 1) }

// updateStride is the length of a row of an update with m columns: whole vectors, and an odd number of them where
// it is long, so that the rows of a column fall in different sets of the cache.
func (p *Plan) updateStride(m int) int {
	if m = p.roundUp(m); m >= 64 {
		return m | p.Lanes
	}
	return m
}

func (p *Plan) updateSize(s int32) int {
	_, m := p.Size(s)
	return m * p.updateStride(m)
}

func (p *planner) add(s step, cycles float64, before ...int32) int32 {
	p.steps = append(p.steps, s)
	return p.Graph.Add(cycles, before...)
}

// load returns the last task that has added to a panel, of which the first loads it.
func (p *planner) load(target int32) int32 {
	if p.loaded[target] == task.None {
		size := p.PanelSize(p.top.panels[target].Panel)
		p.loaded[target] = p.add(step{kind: stepLoad, target: target}, float64(size))
	}
	return p.loaded[target]
}

func (p *planner) addBatch(u int32) {
	type push struct {
		contribution
		target int32
	}
	var pushes []push
	var roots []int32
	unit, cycles, size := p.Units[u], 0.0, 0
	for s := unit.Lo; s < unit.Hi; s++ {
		cycles += symbolic.FrontCycles(p.Size(s))
		if p.Parent[s] >= unit.Hi {
			roots, p.update[s], size = append(roots, s), size, size+p.updateSize(s)
			columns := p.top.front[s]
			p.top.eachTarget(columns, func(target int32, rows span) {
				pushes = append(pushes, push{contribution{s, rows, span{rows.lo, int32(len(columns))}}, target})
			})
		}
	}
	start, readers := p.ring.take(size)
	for _, s := range roots {
		p.update[s] += start
	}
	batch := p.add(step{kind: stepBatch, target: u}, cycles, readers...)

	slices.SortStableFunc(pushes, func(a, b push) int { return cmp.Compare(a.target, b.target) })
	for len(pushes) > 0 {
		target, from, entries := pushes[0].target, span{lo: int32(len(p.pushes))}, 0
		for ; len(pushes) > 0 && pushes[0].target == target; pushes = pushes[1:] {
			p.pushes, entries = append(p.pushes, pushes[0].contribution), entries+pushes[0].rows.len()*pushes[0].columns.len()
		}
		from.hi = int32(len(p.pushes))
		p.loaded[target] = p.add(step{kind: stepPush, target: target, from: from}, float64(entries*cyclesPerEntry), batch, p.load(target))
		p.ring.addReader(p.loaded[target])
	}
}

func (p *planner) addPanel(target int32) {
	panel, sources := &p.top.panels[target], p.incoming[target]
	p.incoming[target] = nil
	slices.SortStableFunc(sources, func(a, b contribution) int { return cmp.Compare(p.ready[a.source], p.ready[b.source]) })
	finished := make([]int32, len(panel.ends))
	for q := range int32(len(finished)) {
		finished[q] = p.addTile(target, q, sources, finished[0])
	}
	p.complete[target] = finished[0]
	if len(finished) > 1 {
		p.complete[target] = p.add(step{kind: stepJoin, target: target}, 0, finished...)
	}
	if len(sources) > 0 {
		p.ready[target] = p.ready[sources[len(sources)-1].source]
	}
	p.ready[target] += float64(panel.K) * float64(panel.K+panel.M)
	if p.IsKept(panel.First) {
		return
	}
	p.top.eachTarget(panel.columns[panel.K:], func(later int32, rows span) {
		p.incoming[later] = append(p.incoming[later], contribution{target, rows, span{rows.lo, rows.lo}})
	})
}

// addTile adds the chain of tasks that completes a tile, and returns the last. It moves the sources' columns on to
// those of the tile.
func (p *planner) addTile(target, q int32, sources []contribution, triangle int32) int32 {
	panel := &p.top.panels[target]
	lo, hi := panel.tile(q)
	before := []int32{p.load(target)}
	run := step{kind: stepUpdate, target: target, tile: q, from: span{int32(len(p.updates)), int32(len(p.updates))}}
	cycles := 0.0
	endRun := func() {
		before = append(before[:0], p.add(run, cycles, before...))
		run.from.lo, cycles = run.from.hi, 0
	}
	for i := range sources {
		c, source := &sources[i], &p.top.panels[sources[i].source]
		count, _ := slices.BinarySearch(source.columns[source.K+c.columns.hi:], panel.columns[hi-1]+1)
		if c.columns = (span{c.columns.hi, c.columns.hi + int32(count)}); count == 0 {
			continue
		}
		// The last source is on the critical path, so nothing else waits for it.
		if cycles > p.taskCycles || i == len(sources)-1 && cycles > p.taskCycles/16 {
			endRun()
		}
		entries := float64(c.rows.len() * count)
		if q == 0 {
			entries -= float64(c.rows.len()*c.rows.len()) / 2
		}
		cycles += entries * (2*float64(source.K)/flopsPerCycle + 1)
		p.updates, before = append(p.updates, *c), append(before, p.complete[c.source])
		run.from.hi++
	}
	if q > 0 {
		if cycles > 0 {
			endRun()
		}
		before = append(before, triangle)
	}
	if !p.IsKept(panel.First) {
		run.kind = stepFinish
	}
	pivots := max(0, float64(panel.K-lo))
	cycles += float64(panel.K) * float64(panel.K) * (float64(hi-lo) - pivots/2) / flopsPerCycle
	return p.add(run, cycles, before...)
}
