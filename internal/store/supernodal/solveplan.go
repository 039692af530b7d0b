package supernodal

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A solvePlan is the task graph of a forward and a backward solve, and the places of the fronts' right-hand sides.
//
// The solve is multifrontal. Going forward, a supernode adds up its children's contributions in their order and works
// on one dense front; going backward, it hands each child the part of the solution that the child needs.
// So no two tasks add to the same row at once, and the sums do not depend on the threads.
type solvePlan struct {
	graph task.Graph
	steps []solveStep

	// front gives each front's first row: in the shared area for the top and its children, else in a worker's stack.
	front                 []int
	sharedRows, stackRows int
	vector                []int32 // the same in a stack of vectorRows, for a batch and one right-hand side
	vectorRows            int
	maxPivots             int
	entries               int
}

type stepKind uint8

const (
	stepUnit     stepKind = iota // a whole batch, or a whole small supernode
	stepBegin                    // fill a large front
	stepTriangle                 // solve with a panel's triangle
	stepRange                    // multiply by the later columns [lo, hi) of a panel
	stepEnd                      // hand a large front's results on
)

type solveStep struct {
	kind        stepKind
	backward    bool
	unit, panel int32
	lo, hi      int32
}

// part returns the supernodes of a stepUnit: those from lo to hi, or else all.
func (s *solveStep) part(u symbolic.Unit) symbolic.Unit {
	if s.hi > 0 {
		u.Lo, u.Hi = s.lo, s.hi
	}
	return u
}

// rangeColumns makes a task of a full panel read 400 KB, which takes some ten microseconds.
const rangeColumns = 256

// plannedSolves is what the factors of a layout share.
type plannedSolves struct {
	once   sync.Once
	stores atomic.Int64 // of the layout, so far
	solvePlan
}

// SolveGraph returns the tasks of a solve, with the entries that each reads as its cost.
func (l *Layout) SolveGraph() *task.Graph { return &l.planSolves().graph }

// planSolves plans once for all factors of a layout.
func (l *Layout) planSolves() *solvePlan {
	p := &l.solves.solvePlan
	l.solves.once.Do(func() {
		p.front, p.entries = make([]int, l.Len()), l.Elements()
		p.steps = make([]solveStep, 0, 2*len(l.Units))
		p.graph.Expect(2 * len(l.Units))
		p.addUnits(l, p.addUnit)
	})
	return p
}

// addUnits builds the graph from the tasks that addUnit gives each unit.
func (p *solvePlan) addUnits(l *Layout, addUnit func(l *Layout, step solveStep, before []int32) int32) {
	p.placeFronts(l)
	done := make([]int32, len(l.Units))
	var before []int32
	for u, unit := range l.Units {
		before = before[:0]
		for _, c := range l.Children(unit.Lo) {
			before = append(before, done[l.UnitOf(c)])
		}
		done[u] = addUnit(l, solveStep{unit: int32(u)}, slices.Compact(before))
	}
	for u, unit := range slices.Backward(l.Units) {
		before = append(before[:0], done[u])
		for s := unit.Lo; s < unit.Hi; s++ {
			if l.Parent[s] >= unit.Hi {
				before = append(before, done[l.UnitOf(l.Parent[s])])
			}
		}
		done[u] = addUnit(l, solveStep{unit: int32(u), backward: true}, slices.Compact(before))
	}
	p.graph.Finish()
}

// frontRows end with a vector to spare, which the kernels of one right-hand side rewrite.
func (l *Layout) frontRows(s int32) int {
	k, m := l.Size(s)
	return (k+m)&^(l.Lanes-1) + 2*l.Lanes
}

func (p *solvePlan) placeFronts(l *Layout) {
	rows := l.frontRows
	p.vector = make([]int32, l.Len())
	for _, u := range l.Units {
		stack := 0
		if !u.Top {
			p.vectorRows = max(p.vectorRows, placeVectors(l.Tree, p.vector, u, rows))
			stack = l.StackOffsets(p.front, u, rows)
		}
		p.stackRows = max(p.stackRows, stack)
		for s := u.Lo; s < u.Hi; s++ {
			switch {
			case isShared(l.Tree, s, u):
				p.front[s] = p.sharedRows
				p.sharedRows += rows(s)
			case l.Parent[s] < 0:
				p.front[s], p.stackRows = stack, max(p.stackRows, stack+rows(s))
			}
		}
	}
	p.stackRows = max(p.stackRows, p.vectorRows)
	for i := range l.Panels {
		p.maxPivots = max(p.maxPivots, int(l.Panels[i].K))
	}
}

func isShared(t *symbolic.Tree, s int32, u symbolic.Unit) bool { return u.Top || t.Parent[s] >= u.Hi }

func (p *solvePlan) add(step solveStep, kind stepKind, cost int, before ...int32) int32 {
	step.kind = kind
	p.steps = append(p.steps, step)
	return p.graph.Add(float64(cost), before...)
}

// addUnit adds the tasks of a unit, and returns the last.
func (p *solvePlan) addUnit(l *Layout, step solveStep, before []int32) int32 {
	unit := l.Units[step.unit]
	k, m := l.Size(unit.Lo)
	if !unit.Top || symbolic.FrontEntries(k, m) < symbolic.MaxPanel*rangeColumns {
		cost := 0
		for s := unit.Lo; s < unit.Hi; s++ {
			cost += symbolic.FrontEntries(l.Size(s))
		}
		return p.add(step, stepUnit, cost, before...)
	}
	// Ranges of the front are cut at k + a multiple of rangeColumns, which is a vector's edge in every panel.
	ranges := frontRanges{shift: (rangeColumns - k%rangeColumns) % rangeColumns, size: k + m}
	begin := p.add(step, stepBegin, k+m, before...)
	last := slices.Repeat([]int32{begin}, ranges.of(k+m-1)+1)
	if step.backward {
		p.addBackward(l, step, ranges, last)
	} else {
		p.addForward(l, step, ranges, last)
	}
	return p.add(step, stepEnd, k+m, last...)
}

type frontRanges struct{ shift, size int }

func (r frontRanges) of(column int) int { return (column + r.shift) / rangeColumns }

// within returns the part of range c from the column start on, counted from there.
func (r frontRanges) within(c, start int) (lo, hi int32) {
	return int32(max(0, c*rangeColumns-r.shift-start)), int32(min(r.size, (c+1)*rangeColumns-r.shift) - start)
}

// addForward chains the writers of each range, which last holds.
func (p *solvePlan) addForward(l *Layout, step solveStep, ranges frontRanges, last []int32) {
	s := l.Units[step.unit].Lo
	for step.panel = l.PanelStart[s]; step.panel < l.PanelStart[s+1]; step.panel++ {
		k, end := int(l.Panels[step.panel].K), ranges.size-int(l.Panels[step.panel].M)
		triangle := p.add(step, stepTriangle, k*k/2, last[ranges.of(end-k)], last[ranges.of(end-1)])
		last[ranges.of(end-1)] = triangle
		for c := ranges.of(end); c < len(last) && end < ranges.size; c++ {
			step.lo, step.hi = ranges.within(c, end)
			last[c] = p.add(step, stepRange, k*int(step.hi-step.lo), triangle, last[c])
		}
	}
}

// addBackward chains the products of each panel from the far end, so that only the last waits for the panel after it.
// last holds the latest triangle that solved a part of each range.
func (p *solvePlan) addBackward(l *Layout, step solveStep, ranges frontRanges, last []int32) {
	s := l.Units[step.unit].Lo
	triangle := last[0]
	for step.panel = l.PanelStart[s+1] - 1; step.panel >= l.PanelStart[s]; step.panel-- {
		k, end := int(l.Panels[step.panel].K), ranges.size-int(l.Panels[step.panel].M)
		product := task.None
		for c := len(last) - 1; c >= ranges.of(end) && end < ranges.size; c-- {
			step.lo, step.hi = ranges.within(c, end)
			product = p.add(step, stepRange, k*int(step.hi-step.lo), product, last[c])
		}
		triangle = p.add(step, stepTriangle, k*k/2, product, triangle)
		last[ranges.of(end-k)], last[ranges.of(end-1)] = triangle, triangle
	}
}
