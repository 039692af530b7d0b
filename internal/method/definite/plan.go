// Package definite computes the Cholesky factor of a symbolic tree, by two methods that meet at the top of the tree.
//
// A batch of small subtrees is one task, and is multifrontal: its fronts and updates stay in cache, on a private stack.
// The top of the tree is updated in place, left-looking, tile by tile: its updates would be a third of the factor's size
// if they were stored, and its panels are already packed for the kernels. The updates that leave a batch wait in a ring
// until they have been added to the top.
//
// Each tile receives its sums in an order that the plan fixes, so the bits do not depend on the threads.
//
// All is one task graph, without barriers. Tasks are ranked by the serial order, for the cache, moved forward by the path
// behind them, for the critical path. The less work each thread has, the narrower the tiles, which changes no sum.
//
// An extend-add moves whole vectors: an expanding load spreads a piece of the child's row over its lanes in the parent. The
// arithmetic of fronts up to 4 pivots and 16 later columns is under 2% of a factorization, so they have no kernels of their
// own, and do not share a vector's lanes.
package definite

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Plan is the task graph of a factorization, and the places of its updates. It is immutable.
type Plan struct {
	*supernodal.Layout
	Graph   task.Graph // costs are in cycles
	Threads int        // as many as the work can use
	Paging  *paging    // nil for a factor in memory

	steps   []step
	top     *topColumns
	targets []topPanel     // the panels of the top, and then a rank's partials
	pushes  []contribution // from the updates that leave batches, and from partials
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
	stepJoin                   // nothing: the panel is complete, or a partial travels
	stepPivot                  // have the pivoter eliminate a panel
	stepClear                  // set a partial to zero
	stepAbsorb                 // add a partial that has arrived to a tile
	stepSpill                  // pack pushes for a later window
	stepClaim                  // give a block a place in the pool
	stepRead                   // the same, and read it
	stepWrite                  // write a block
)

type step struct {
	kind         stepKind
	target, tile int32 // a unit, a move, or one of the targets
	from         span  // of pushes, of updates, or of a batch's supernodes
}

// A contribution is a block of a source's update. Both spans are positions among the source's later columns, or
// among all those of a partial.
type contribution struct {
	source        int32 // a supernode of a batch, or one of the targets
	rows, columns span
}

// entries counts those that are not under the diagonal.
func (c contribution) entries() float64 {
	tall, short := max(0, c.rows.hi-c.columns.lo), max(0, c.rows.hi-c.columns.hi) // the sides of the part that is
	return float64(c.rows.len()*c.columns.len()) - float64(tall*tall-short*short)/2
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
	ring     task.Ring
	loaded   []int32           // the last task so far that loads or pushes to each panel
	complete []int32           // the task that completes each panel
	ready    []float64         // the earliest time at which it can
	incoming [][]contribution  // the panels that update each panel
	below    map[int32][]int32 // for a pivoter alone: the tasks that complete the children of each supernode
}

// NewPlan plans the factorization of a complete tree on at most the given number of threads.
func NewPlan(l *supernodal.Layout, threads int) *Plan {
	p := newPlanner(l, threads, true)
	return p.addUnits()
}

func (p *planner) addUnits() *Plan {
	next := int32(0)
	for u, unit := range p.Units {
		if !unit.Top {
			p.addBatch(int32(u))
			continue
		}
		for range p.PanelsOf(unit.Lo) {
			p.addPanel(next)
			next++
		}
	}
	return p.finish()
}

func (p *planner) finish() *Plan {
	p.Graph.Finish()
	p.Graph.CriticalPathFirst(p.Threads)
	return p.Plan
}

// newPlanner starts a plan. That of a rank may not cut a panel's triangle into tiles, since it sends whole ones.
func newPlanner(l *supernodal.Layout, threads int, mayCut bool) planner {
	p := planner{Plan: new(newSizedPlan(l, threads))}
	p.grain = grainFor(threads, totalCycles(l.Tree))
	p.cutsTriangle = p.cutsTriangle && mayCut
	p.top, p.ring = newTopColumns(l, p.grain), task.Ring{Size: p.ringSize}
	p.targets = slices.Clip(p.top.panels)
	panels := len(p.targets)
	p.loaded, p.complete = slices.Repeat([]int32{task.None}, panels), make([]int32, panels)
	p.ready, p.incoming = make([]float64, panels), make([][]contribution, panels)
	return p
}

// newSizedPlan sizes the workspaces, which needs only an outline of the tree.
func newSizedPlan(l *supernodal.Layout, threads int) Plan {
	p := Plan{Layout: l, update: make([]int, l.Len())}
	var largest, total int
	for _, u := range l.Units {
		if !u.Top {
			p.stackSize = max(p.stackSize, l.StackOffsets(p.update, u, p.updateSize))
		}
		leaving := 0
		for s := u.Lo; s < u.Hi; s++ {
			k, m := l.Size(s)
			if u.Top {
				k, m = min(k, symbolic.MaxPanel), 0
			} else if l.Parent[s] >= u.Hi {
				leaving += p.updateSize(s)
			}
			p.frontSize = max(p.frontSize, k*(p.roundUp(k)+p.roundUp(m)))
		}
		largest, total = max(largest, leaving), total+leaving
	}
	p.Threads = min(threads, 1+int(totalCycles(l.Tree)/cyclesPerThread))
	// Room for a batch on each thread and one more, but never for more than a sixteenth of the factor for each 16 threads.
	p.ringSize = min(total, (p.Threads+1)*largest, max(3*largest, l.Elements()/256*max(16, p.Threads)))
	return p
}

func totalCycles(t *symbolic.Tree) (cycles float64) {
	for s := range int32(t.Len()) {
		cycles += symbolic.FrontCycles(t.Size(s))
	}
	return cycles
}

// WorkspaceSize returns the elements, beside the store, that a factorization of a tree or an outline takes.
func WorkspaceSize(l *supernodal.Layout, threads int) int {
	p := newSizedPlan(l, threads)
	return p.ringSize + p.Threads*p.workerSize()
}

func (p *Plan) workerSize() int { return p.stackSize + p.frontSize + blockSize }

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
	batch, updates, runs := p.addFronts(u, func(before []int32) int32 { return p.addPart(u, p.Units[u], before...) })
	for _, run := range runs {
		updates.Use(p.addPush(run, batch))
	}
}

// A pushRun is the pushes from one batch to one panel.
type pushRun struct {
	target  int32
	from    span
	entries int
}

// addPart adds the task of some supernodes of a batch.
func (p *planner) addPart(u int32, part symbolic.Unit, before ...int32) int32 {
	cycles := 0.0
	for s := part.Lo; s < part.Hi; s++ {
		cycles += symbolic.FrontCycles(p.Size(s))
	}
	return p.add(step{kind: stepBatch, target: u, from: span{part.Lo, part.Hi}}, cycles, before...)
}

// addFronts has addParts add the tasks of a batch, and returns the last. It also returns the lease of the updates that leave
// the batch, and their pushes by targets.
func (p *planner) addFronts(u int32, addParts func(before []int32) int32) (batch int32, updates *task.Lease, runs []pushRun) {
	type push struct {
		contribution
		target int32
	}
	var pushes []push
	var roots []int32
	unit, size := p.Units[u], 0
	for s := unit.Lo; s < unit.Hi; s++ {
		if p.Parent[s] >= unit.Hi {
			roots, p.update[s], size = append(roots, s), size, size+p.updateSize(s)
			columns := p.top.front[s]
			p.top.eachTarget(columns, func(target int32, rows span) {
				pushes = append(pushes, push{contribution{s, rows, span{rows.lo, int32(len(columns))}}, target})
			})
		}
	}
	var readers []int32
	if size > 0 {
		updates, readers = p.ring.Take(size)
	}
	batch = addParts(readers)
	for _, s := range roots {
		if p.noteChild(s, batch); size > 0 {
			p.update[s] += updates.Start
		}
	}
	slices.SortStableFunc(pushes, func(a, b push) int { return cmp.Compare(a.target, b.target) })
	for i, next := range pushes {
		if i == 0 || next.target != pushes[i-1].target {
			runs = append(runs, pushRun{target: next.target, from: span{lo: int32(len(p.pushes))}})
		}
		run := &runs[len(runs)-1]
		p.pushes = append(p.pushes, next.contribution)
		run.from.hi, run.entries = int32(len(p.pushes)), run.entries+next.rows.len()*next.columns.len()
	}
	return batch, updates, runs
}

// addPush adds the task of a run whose numbers a task supplies.
func (p *planner) addPush(run pushRun, supplier int32) int32 {
	p.loaded[run.target] = p.add(step{kind: stepPush, target: run.target, from: run.from}, float64(run.entries*cyclesPerEntry), supplier, p.load(run.target))
	return p.loaded[run.target]
}

func (p *planner) addPanel(target int32) { p.addPanelAfter(target, p.sourcesOf(target)) }

// compareReady orders panels as every tile takes them. Each follows all that it waits for.
func (p *planner) compareReady(a, b int32) int {
	return cmp.Or(cmp.Compare(p.ready[a], p.ready[b]), cmp.Compare(a, b))
}

// sourcesOf returns those of the next panel in their order, and makes it a source in its turn.
func (p *planner) sourcesOf(target int32) []contribution {
	panel, sources := &p.top.panels[target], p.incoming[target]
	p.incoming[target] = nil
	slices.SortFunc(sources, func(a, b contribution) int { return p.compareReady(a.source, b.source) })
	if len(sources) > 0 {
		p.ready[target] = max(p.ready[target], p.ready[sources[len(sources)-1].source])
	}
	p.ready[target] += float64(panel.K) * float64(panel.K+panel.M)
	if parent := p.Parent[panel.supernode]; p.below != nil && parent >= 0 { // which waits for its delays
		first := p.top.search(func(q *topPanel) bool { return q.supernode >= parent })
		p.ready[first] = max(p.ready[first], p.ready[target])
	}
	if !p.IsKept(panel.First) {
		p.announce(target)
	}
	return sources
}

// addPanelAfter adds the tasks that take its last sources from a panel and factor it, and returns the one that completes it.
func (p *planner) addPanelAfter(target int32, sources []contribution) int32 {
	if p.below != nil {
		p.complete[target] = p.addPivoting(target, sources)
	} else {
		p.complete[target] = p.addTiles(target, sources)
	}
	return p.complete[target]
}

// addUpdates adds the tasks that take sources from a panel, and returns the last of each tile.
func (p *planner) addUpdates(target int32, sources []contribution, lateCycles float64) (last []int32) {
	for q := range int32(len(p.top.panels[target].ends)) {
		c := p.chainUpdates(target, q, p.load(target), sources, lateCycles)
		last = append(last, p.endRun(&c))
	}
	return last
}

// addTiles returns the task that completes a panel.
func (p *planner) addTiles(target int32, sources []contribution) int32 {
	panel := &p.top.panels[target]
	var finished, before []int32
	for q, end := range panel.ends {
		if end < panel.K {
			c := p.chainUpdates(target, int32(q), p.load(target), sources, p.taskCycles/16)
			before = append(before, p.endRun(&c))
			continue
		}
		finished = append(finished, p.addTile(target, int32(q), sources, before))
		before = finished[:1]
	}
	if len(finished) == 1 {
		return finished[0]
	}
	return p.add(step{kind: stepJoin, target: target}, 0, finished...)
}

// announce makes a panel a source of those that it updates.
func (p *planner) announce(source int32) {
	panel := &p.top.panels[source]
	p.top.eachTarget(panel.columns[panel.K:], func(later int32, rows span) {
		p.incoming[later] = append(p.incoming[later], contribution{source, rows, span{rows.lo, rows.lo}})
	})
}

// addTile adds the chain of tasks that completes a tile, and returns the last. That waits for the triangle's tasks.
func (p *planner) addTile(target, q int32, sources []contribution, triangle []int32) int32 {
	panel, c := &p.top.panels[target], p.chainUpdates(target, q, p.load(target), sources, p.taskCycles/16)
	if len(triangle) > 0 {
		p.endRun(&c)
		c.before = append(c.before, triangle...)
	}
	if !p.IsKept(panel.First) {
		c.run.kind = stepFinish
	}
	lo, hi := panel.tile(q)
	k, columns := float64(panel.K), float64(hi-max(lo, panel.K))
	if lo < panel.K {
		columns += k / 2
	}
	return p.add(c.run, c.cycles+k*k*columns/flopsPerCycle, c.before...)
}

// A chain is the tasks that update one tile in turn, each with a run of sources. The last run is not yet a task.
type chain struct {
	run    step
	cycles float64
	before []int32 // the chain's last task, and those that complete the run's sources
}

// endRun makes a task of the open run, unless it is empty, and returns the chain's last task.
func (p *planner) endRun(c *chain) int32 {
	if c.run.from.len() > 0 {
		c.before = append(c.before[:0], p.add(c.run, c.cycles, c.before...))
		c.run.from.lo, c.cycles = c.run.from.hi, 0
	}
	return c.before[0]
}

// chainUpdates takes sources from tile q, after the task start, and moves their columns on to those of the tile.
// The last source is on the critical path, so at most lateCycles of other work wait for it.
func (p *planner) chainUpdates(target, q, start int32, sources []contribution, lateCycles float64) chain {
	first := int32(len(p.updates))
	c := chain{run: step{kind: stepUpdate, target: target, tile: q, from: span{first, first}}, before: []int32{start}}
	for i := range sources {
		u, source := &sources[i], &p.top.panels[sources[i].source]
		if u.columns = p.targets[target].nextInTile(q, source.columns[source.K:], u.columns); u.columns.len() == 0 {
			continue
		}
		if c.cycles > p.taskCycles || i == len(sources)-1 && c.cycles > lateCycles {
			p.endRun(&c)
		}
		c.cycles += u.entries() * (2*float64(source.K)/flopsPerCycle + 1)
		p.updates, c.before = append(p.updates, *u), append(c.before, p.complete[u.source])
		c.run.from.hi++
	}
	return c
}
