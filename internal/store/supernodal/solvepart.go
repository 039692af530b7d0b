package supernodal

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A PartSolver is one rank's side of a solve with a mapped factor.
//
// Each member of a shared supernode has its own copy of the front's right-hand sides. Going forward the copies add up
// to the true front, and a panel's rows are summed at its owner. Going backward the owner sends them to all members.
type PartSolver[T scalar.Number] struct {
	// Owned rows come first among the Rows that the rank works on, in the order of its pivots.
	Owned, Rows int

	sides    []*Solver[T]
	run      *solve[T]
	schedule *message.Schedule
	rows     map[int32]frontRows // of each task that moves or sums rows
	inboxes  int                 // rows
	inbox    []T
}

// frontRows are the pivots' rows of a panel, in the shared area and in an inbox.
type frontRows struct {
	front, inbox, count int
	received            bool // the message is the inbox's
}

// partPlanner builds a solve plan in which shared supernodes are cut at every panel.
type partPlanner struct {
	*solvePlan
	part    *Part
	slots   []message.Slot
	rows    map[int32]frontRows
	inboxes int
}

// NewPartSolver plans the solves with the factor of a part, and takes over its solver, and any twin: their Perm then leads
// to the rank's own rows.
func NewPartSolver[T scalar.Number](part *Part, solver *Solver[T], threads int) *PartSolver[T] {
	p := &partPlanner{solvePlan: &solvePlan{front: make([]int, part.Len()), entries: part.Elements()}, part: part, rows: map[int32]frontRows{}}
	p.addUnits(part.Layout, p.addPartUnit)
	s := &PartSolver[T]{sides: []*Solver[T]{solver, solver.backwardSide()}, schedule: message.NewSchedule(p.graph.Len(), p.slots), rows: p.rows, inboxes: p.inboxes}
	perm := make([]int32, len(part.Perm))
	for _, owned := range []bool{true, false} {
		s.Owned = s.Rows
		part.Pivots(owned, func(lo, hi int32) {
			for k := lo; k < hi; k++ {
				perm[k] = int32(s.Rows)
				s.Rows++
			}
		})
	}
	for _, side := range s.sides {
		side.Perm, side.plan, side.threads = perm, p.solvePlan, threads
	}
	s.run = solver.newSolve()
	return s
}

// Columns returns the most right-hand sides that the rank can afford at once.
func (s *PartSolver[T]) Columns() int { return s.sides[0].blockColumns() }

func (p *partPlanner) addPartUnit(l *Layout, step solveStep, before []int32) int32 {
	s := l.Units[step.unit].Lo
	if !p.part.IsShared(s) {
		return p.addUnit(l, step, before)
	}
	// Range c of the front ends at ends[c]. The first ones are the panels' pivots.
	k, m := l.Size(s)
	var ends []int32
	for _, panel := range l.PanelsOf(s) {
		ends = append(ends, int32(k+m)-panel.M)
	}
	for end := k; end < k+m; end += rangeColumns {
		ends = append(ends, int32(min(k+m, end+rangeColumns)))
	}
	f := sharedFront{p, step, s, l.PanelsOf(s), ends, p.add(step, stepBegin, k+m, before...)}
	if step.backward {
		return p.add(step, stepEnd, k+m, f.addBackward()...)
	}
	return p.add(step, stepEnd, k+m, f.addForward()...)
}

// A sharedFront adds the tasks of one sweep over a shared supernode.
type sharedFront struct {
	*partPlanner
	step      solveStep
	supernode int32
	panels    []Panel
	ends      []int32
	begin     int32
}

func (f *sharedFront) owns(c int) bool { return c < len(f.panels) && f.part.Owns(f.onPanel(c).panel) }

func (f *sharedFront) shared(c int) *PartPanel { return f.part.SharedPanel(f.onPanel(c).panel) }

func (f *sharedFront) others() []int32 {
	return slices.DeleteFunc(slices.Clone(f.part.members(f.supernode)), func(rank int32) bool { return rank == f.part.Rank })
}

func (f *sharedFront) onPanel(i int) solveStep {
	step := f.step
	step.panel = f.part.PanelStart[f.supernode] + int32(i)
	return step
}

func (f *sharedFront) addTriangle(c int, before ...int32) int32 {
	return f.add(f.onPanel(c), stepTriangle, int(f.panels[c].K*f.panels[c].K/2), before...)
}

func (f *sharedFront) addProduct(i, c int, before ...int32) int32 {
	step := f.onPanel(i)
	step.lo, step.hi = f.ends[c-1]-f.ends[i], f.ends[c]-f.ends[i]
	return f.add(step, stepRange, int(f.panels[i].K*(step.hi-step.lo)), before...)
}

// addRows adds a task on the pivots' rows of panel c, which [partBody] runs.
func (f *sharedFront) addRows(c int, rows frontRows, before ...int32) int32 {
	t := f.add(f.step, stepUnit, 0, before...)
	rows.front, rows.count = f.front[f.supernode]+int(f.ends[c]-f.panels[c].K), int(f.panels[c].K)
	f.rows[t] = rows
	return t
}

func (f *sharedFront) addMessage(c int, peer int32, send bool, rows frontRows, before ...int32) int32 {
	slot := message.Slot{Task: f.addRows(c, rows, before...), Peer: peer, Send: send, Turn: int(f.shared(c).Turn)}
	if f.step.backward {
		slot.Turn = math.MaxInt32 - slot.Turn
	}
	f.slots = append(f.slots, slot)
	return slot.Task
}

// addForward is left-looking, so that all ranks work on the rows that are needed next.
func (f *sharedFront) addForward() []int32 {
	last := slices.Repeat([]int32{f.begin}, len(f.ends))
	for c := range last {
		for i := range min(c, len(f.panels)) {
			if f.owns(i) {
				last[c] = f.addProduct(i, c, last[i], last[c])
			}
		}
		switch {
		case f.owns(c):
			for _, peer := range f.others() {
				received := f.addMessage(c, peer, false, frontRows{inbox: f.inboxes, received: true})
				last[c] = f.addRows(c, frontRows{inbox: f.inboxes}, received, last[c])
				f.inboxes += int(f.panels[c].K)
			}
			last[c] = f.addTriangle(c, last[c])
		case c < len(f.panels):
			last[c] = f.addMessage(c, f.shared(c).Owner, true, frontRows{}, last[c])
		}
	}
	return last
}

// addBackward is right-looking, so that all ranks work on the rows that have just arrived. The front's end scales its
// rows in place, so it also waits for their sends.
func (f *sharedFront) addBackward() []int32 {
	last, sends := slices.Repeat([]int32{f.begin}, len(f.ends)), []int32(nil)
	for c := len(f.ends) - 1; c >= 0; c-- {
		switch {
		case f.owns(c):
			last[c] = f.addTriangle(c, last[c])
			for _, peer := range f.others() {
				sends = append(sends, f.addMessage(c, peer, true, frontRows{}, last[c]))
			}
		case c < len(f.panels):
			last[c] = f.addMessage(c, f.shared(c).Owner, false, frontRows{}, f.begin)
		}
		for i := min(c, len(f.panels)) - 1; i >= 0; i-- {
			if f.owns(i) {
				last[i] = f.addProduct(i, c, last[i], last[c])
			}
		}
	}
	return append(last, sends...)
}

// Solve overwrites the right-hand sides x, which have the part's rows and no gaps, with the solution. Only the owned
// rows count. The twin, if it is asked for, does the forward sweep. All ranks call it together. After ctx has ended it leaves no solution, but still passes its messages.
func (s *PartSolver[T]) Solve(ctx context.Context, link *message.Link, x []T, columns int, fromTwin bool) error {
	r := s.run
	if r.Solver = s.sides[0]; fromTwin {
		r.Solver = s.sides[1]
	}
	clear(x[s.Owned*columns : s.Rows*columns])
	r.sweeps, r.x, r.b = Both, panel.View[T]{Data: x, Row: columns}, panel.View[T]{Data: x, Row: columns}
	r.prepare(columns)
	if len(s.inbox) < s.inboxes*r.stride {
		s.inbox = memory.Uninitialized[T](s.inboxes * r.stride)
	}
	threads := min(r.threads, 1+r.plan.entries*(columns+3)/4/entriesPerThread)
	return s.schedule.Run(ctx, link, &r.plan.graph, threads, partBody[T]{s, ctx})
}

type partBody[T scalar.Number] struct {
	*PartSolver[T]
	ctx context.Context
}

func (b partBody[T]) Do(worker int, t int32) {
	r := b.run
	if rows, sums := b.rows[t]; sums {
		front := r.shared[rows.front*r.stride:]
		for i, x := range b.inbox[rows.inbox*r.stride:][:rows.count*r.stride] {
			front[i] += x
		}
	} else if b.ctx.Err() == nil {
		r.Do(worker, t)
	}
}

func (b partBody[T]) Buffer(t int32) []byte {
	rows, stride := b.rows[t], b.run.stride
	if rows.received {
		return message.Bytes(b.inbox[rows.inbox*stride:][:rows.count*stride])
	}
	return message.Bytes(b.run.shared[rows.front*stride:][:rows.count*stride])
}

// OwnedReciprocals returns 1 / U(k, k) for each pivot k of a part, whose store this is.
func (s *Store[T]) OwnedReciprocals(part *Part) []T {
	diagonal := make([]T, 0, len(s.Perm))
	for i := range s.Panels {
		for j, p := 0, &s.Panels[i]; j < int(p.K) && part.Owns(int32(i)); j++ {
			diagonal = append(diagonal, *s.At(p, j, j))
		}
	}
	return diagonal
}
