package selinv

import (
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// blockColumns is the order of a gathered block of Z22: whole register tiles of every kernel set, and with the same
	// columns of a full panel, about the size of L2.
	blockColumns = 192
	blockSize    = max(blockColumns, symbolic.MaxPanel)*blockColumns + panel.Slack
	// groupColumns of Z11 go together. Narrow groups waste little above the diagonal, which is not computed.
	groupColumns = kernel.TileVectors * kernel.MaxLanes
	// taskCycles is the least work, about a third of a millisecond, for which a panel is cut.
	taskCycles = 1e6
	// flopsPerCycle turns arithmetic into costs; gathering an entry takes about a cycle.
	flopsPerCycle = 14
	// bytesPerChild of the top hold its later columns, and its place in their map.
	bytesPerChild = 130
)

// A Plan is the task graph of an inversion, and the places of its fronts. It is immutable.
type Plan struct {
	*supernodal.Layout
	whole   bool
	graph   task.Graph
	steps   []step
	threads int

	top   []topPanel        // ascending
	later map[int32][]int32 // the later columns, as pivots, of the supernodes of the top and their children
	front []int             // where each supernode of a batch has its front in the stack

	blockSizes                  []int
	stored, stackSize, leftSize int
}

// A topPanel is a panel of the top, with its later columns as pivots.
type topPanel struct {
	*supernodal.Panel
	later []int32
}

type stepKind uint8

const (
	stepJoin     stepKind = iota // nothing: the tasks before it are complete
	stepBatch                    // a whole batch
	stepLater                    // the columns [lo, hi) of a panel's Z12
	stepTriangle                 // the rows [lo, hi) of a panel's Z11
)

type step struct {
	kind           stepKind
	target, lo, hi int
}

// NewPlan plans an inversion on at most the given number of threads. Unless it is whole, it keeps the diagonal alone.
func NewPlan(l *supernodal.Layout, threads int, whole bool) *Plan {
	p := &Plan{Layout: l, whole: whole, later: map[int32][]int32{}, front: make([]int, l.Len())}
	p.listTop()
	p.sizeMemory()
	done, next := map[int32]int32{-1: task.None}, len(p.top)
	for u, unit := range slices.Backward(l.Units) {
		if !unit.Top {
			p.addBatch(u, done)
			continue
		}
		last := done[l.Parent[unit.Lo]]
		for range l.PanelsOf(unit.Lo) {
			next--
			last = p.addPanel(next, last)
		}
		done[unit.Lo] = last
	}
	p.threads = min(threads, 1+int(p.graph.Work()/(2*taskCycles)))
	p.graph.Finish()
	p.graph.CriticalPathFirst(p.threads)
	return p
}

// Elements returns the numbers that an inverter allocates.
func (p *Plan) Elements() int {
	return p.stored + len(p.Perm) + p.threads*(p.stackSize+p.leftSize+2*blockSize)
}

func (p *Plan) listTop() {
	for _, unit := range slices.Backward(p.Units) {
		if !unit.Top {
			continue
		}
		s, first := unit.Lo, p.First[unit.Lo]
		k, m := p.Size(s)
		front := make([]int32, k, k+m)
		for j := range front {
			front[j] = first + int32(j)
		}
		front = append(front, p.later[s]...)
		for _, c := range p.Children(s) {
			p.later[c] = make([]int32, len(p.InParent(c)))
			symbolic.Lift(p.later[c], p.InParent(c), first, k, front[k:])
		}
		for i := p.PanelStart[s+1] - 1; i >= p.PanelStart[s]; i-- {
			p.top = append(p.top, topPanel{&p.Panels[i], front[len(front)-int(p.Panels[i].M):]})
		}
	}
	slices.Reverse(p.top)
}

// owner returns the panel of the top that has a pivot.
func (p *Plan) owner(pivot int32) *topPanel {
	return &p.top[sort.Search(len(p.top), func(i int) bool { return p.top[i].First > pivot })-1]
}

func (p *Plan) sizeMemory() {
	p.blockSizes = slices.Clone(p.BlockSizes)
	if len(p.top) > 0 {
		p.leftSize = symbolic.MaxPanel * oddVectors(blockColumns, p.Lanes)
	}
	for _, unit := range p.Units {
		if unit.Top {
			continue
		}
		// Time runs backwards through the factorization's stack: a front lives from its parent's turn to its own.
		stack := p.StackOffsets(p.front, unit, p.frontSize)
		for s := unit.Lo; s < unit.Hi; s++ {
			if !p.Inside(s, unit) {
				p.front[s], p.stackSize = stack, max(p.stackSize, stack+p.frontSize(s))
			}
			k, m := p.Size(s)
			p.leftSize = max(p.leftSize, k*oddVectors(m, p.Lanes))
			if !p.whole {
				p.blockSizes[p.PanelsOf(s)[0].Block] = 0
			}
		}
	}
	for _, size := range p.blockSizes {
		p.stored += size
	}
	// A kernel reads a whole group of rows.
	p.leftSize += kernel.MaxLanes * oddVectors(p.widestBatchFront(), p.Lanes)
}

func (p *Plan) widestBatchFront() int {
	widest := int32(blockColumns)
	for i := range p.Panels {
		if !p.Panels[i].Padded {
			widest = max(widest, p.Panels[i].M)
		}
	}
	return int(widest)
}

// oddVectors rounds a row up to whole vectors, and a long one to an odd number of them, which spreads a column over
// the sets of the cache.
func oddVectors(n, lanes int) int {
	if n = (n + lanes - 1) &^ (lanes - 1); n >= 64 {
		return n | lanes
	}
	return n
}

// frontShape returns where the later columns of a front start, which is at a whole vector, and the length of its rows.
func (p *Plan) frontShape(k, m int) (laterStart, stride int) {
	laterStart = (k + p.Lanes - 1) &^ (p.Lanes - 1)
	return laterStart, oddVectors(laterStart+m, p.Lanes)
}

func (p *Plan) frontSize(s int32) int {
	k, m := p.Size(s)
	_, stride := p.frontShape(k, m)
	return (k + m) * stride
}

func (p *Plan) add(s step, cycles float64, before ...int32) int32 {
	p.steps = append(p.steps, s)
	return p.graph.Add(cycles, before...)
}

// addBatch takes the task that completes each supernode of the top.
func (p *Plan) addBatch(u int, done map[int32]int32) {
	var before []int32
	unit, cycles := p.Units[u], 0.0
	for s := unit.Lo; s < unit.Hi; s++ {
		cycles += 2 * symbolic.FrontCycles(p.Size(s))
		if p.Parent[s] >= unit.Hi {
			before = append(before, done[p.Parent[s]])
		}
	}
	p.add(step{kind: stepBatch, target: u}, cycles, slices.Compact(before)...)
}

// addPanel adds the tasks of a panel after those of the panel that follows it in U, and returns the last.
func (p *Plan) addPanel(target int, before int32) int32 {
	k, m := int(p.top[target].K), int(p.top[target].M)
	before = p.addRanges(step{kind: stepLater, target: target}, m, blockColumns, float64(m)*(1+2*float64(k)/flopsPerCycle), before)
	return p.addRanges(step{kind: stepTriangle, target: target}, k, groupColumns, float64(k*(m+2*k))/flopsPerCycle, before)
}

// addRanges cuts n columns of the given cost into tasks, at multiples of width, and returns one that follows them all.
func (p *Plan) addRanges(s step, n, width int, cycles float64, before int32) int32 {
	width *= 1 + int(taskCycles/(1+cycles*float64(width)))
	var tasks []int32
	for s.lo = 0; s.lo < n; s.lo = s.hi {
		s.hi = min(n, s.lo+width)
		tasks = append(tasks, p.add(s, cycles*float64(s.hi-s.lo), before))
	}
	switch len(tasks) {
	case 0:
		return before
	case 1:
		return tasks[0]
	}
	return p.add(step{kind: stepJoin}, 0, tasks...)
}
