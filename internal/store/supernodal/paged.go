package supernodal

// A store may keep its blocks in a scratch file. Each then has a fixed place in the pool, which it shares with others: runs
// of blocks, called extents, lie end to end round a ring. A sweep reads each extent as soon as those in its place have been
// used. The next sweep runs the other way, and so finds its first extents in the pool.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// extentPages are read at a disk's full rate.
	extentPages = 512
	// leastColumns right-hand sides always go together, or a vector of them if that is more.
	leastColumns = 4
)

// paging is the plan of the solves with a store in a file.
type paging struct {
	*scratch.Region
	extents   []extent
	extentOf  []int32 // of each block in the file
	ringPages int     // the rest of the pool holds right-hand sides

	graph task.Graph
	tasks []pagedTask
}

// An extent is the blocks [lo, hi), from a page of the pool on.
type extent struct {
	lo, hi int32
	at     int
}

// A pagedTask is a step of the solve's plan, or the read of an extent that precedes one.
type pagedTask struct {
	solveStep
	extent int32 // None for the step itself
}

// BlockPages returns the pages of each block, were it larger by a share.
func (l *Layout) BlockPages(elementSize int, stretch float64) []int {
	pages := make([]int, len(l.BlockSizes))
	for b, size := range l.BlockSizes {
		pages[b] = scratch.Pages((size + int(stretch*float64(size))) * elementSize)
	}
	return pages
}

// LeastPoolPages are those that solves take, if the largest block has so many pages and the fronts so many rows.
func (l *Layout) LeastPoolPages(elementSize, largest, rows int) int {
	return 2*largest + workPages(max(rows+len(l.Perm), rows*max(leastColumns, l.Lanes)), elementSize)
}

// SharedRows returns those of the fronts that a solve keeps.
func (l *Layout) SharedRows() int { return l.planSolves().sharedRows }

// Page puts the store's first blocks, of which it has so many, in a region. Paired says that it is one of twins.
func (s *Store[T]) Page(r *scratch.Region, blocks int, paired bool) {
	p, plan := &paging{Region: r, extentOf: make([]int32, blocks)}, s.planSolves()
	joined := make([]bool, blocks) // to the block before: one step uses both
	for _, step := range plan.steps {
		if u := s.Units[step.unit]; step.kind == stepUnit && u.Top {
			for _, p := range s.PanelsOf(u.Lo)[1:] {
				joined[p.Block] = true
			}
		}
	}
	largest := p.cut(joined, min(extentPages, r.PoolPages()/32))
	p.ringPages = max(min(r.PoolPages(), 2*largest), s.RingPages(scalar.Size[T](), r.PoolPages(), paired))
	at := 0
	for i := range p.extents {
		e := &p.extents[i]
		if at+r.PagesOf(e.lo, e.hi) > p.ringPages {
			at = 0
		}
		e.at = at
		for b := e.lo; b < e.hi; b++ {
			s.Blocks[b], at = memory.As[T](r.Memory(at, r.PagesOf(b, b+1))), at+r.PagesOf(b, b+1)
		}
	}
	p.weave(s.Layout, plan)
	s.paging = p
}

// RingPages returns those of a pool that solves leave to the factor. The rest holds as many right-hand sides as go
// together, if half of it can.
func (l *Layout) RingPages(elementSize, poolPages int, paired bool) int {
	rows, all := l.SharedRows(), l.SharedRows()+len(l.Perm)+1
	if paired {
		rows = all
	}
	least := workPages(max(all, rows*max(leastColumns, l.Lanes)), elementSize)
	return poolPages - max(least, min(workPages(rows*maxColumns, elementSize), poolPages/2))
}

func workPages(elements, size int) int { return scratch.Pages((elements + 2*panel.Slack) * size) }

// pieces returns a step as tasks that read one extent each, or none.
func (p *paging) pieces(l *Layout, step solveStep) (tasks []pagedTask) {
	extentOf := func(block int32) int32 {
		if block < 0 || int(block) >= len(p.extentOf) {
			return task.None
		}
		return p.extentOf[block]
	}
	switch step.kind {
	case stepTriangle, stepRange:
		return []pagedTask{{step, extentOf(l.Panels[step.panel].Block)}}
	case stepUnit:
		for block, part := range l.Stretches(l.Units[step.unit], len(p.extentOf)) {
			step.lo, step.hi = part.Lo, part.Hi
			tasks = append(tasks, pagedTask{step, extentOf(block)})
		}
		if step.backward {
			slices.Reverse(tasks)
		}
		return tasks
	}
	return []pagedTask{{step, task.None}}
}

// cut makes extents of up to so many pages, where the blocks allow it, and returns the pages of the largest.
func (p *paging) cut(joined []bool, pages int) (largest int) {
	for lo, hi := int32(0), int32(0); int(lo) < len(joined); lo = hi {
		for hi = lo + 1; int(hi) < len(joined) && joined[hi]; {
			hi++
		}
		if last := len(p.extents) - 1; last < 0 || p.PagesOf(p.extents[last].lo, hi) > pages {
			p.extents = append(p.extents, extent{lo: lo})
		}
		e := &p.extents[len(p.extents)-1]
		e.hi, largest = hi, max(largest, p.PagesOf(e.lo, hi))
		for b := lo; b < hi; b++ {
			p.extentOf[b] = int32(len(p.extents) - 1)
		}
	}
	return largest
}

// weave adds the reads to a plan, whose sweeps take the extents in order. The parts of batches share a worker, and so a chain.
func (p *paging) weave(l *Layout, plan *solvePlan) {
	var ring task.Ring
	var lease *task.Lease
	var before []int32
	renamed, read, lastPart := make([]int32, len(plan.steps)), task.None, task.None
	for t, step := range plan.steps {
		before = before[:0]
		for _, earlier := range plan.graph.Predecessors(int32(t)) {
			before = append(before, renamed[earlier])
		}
		pieces := p.pieces(l, step)
		for _, piece := range pieces {
			if len(pieces) > 1 {
				before = append(before, lastPart)
			}
			if i := piece.extent; i != task.None {
				if read == task.None || p.tasks[read].extent != i || p.tasks[read].backward != step.backward {
					var users []int32
					lease, users = ring.TakeAt(p.extents[i].at, p.PagesOf(p.extents[i].lo, p.extents[i].hi))
					read, p.tasks = p.graph.Add(0, users...), append(p.tasks, piece)
				}
				before = append(before, read)
				lease.Use(int32(p.graph.Len()))
			}
			renamed[t], p.tasks = p.graph.Add(plan.graph.Cost(int32(t))/float64(len(pieces)), before...), append(p.tasks, pagedTask{piece.solveStep, task.None})
			if before = before[:0]; len(pieces) > 1 {
				lastPart = renamed[t]
			}
		}
	}
	p.graph.Finish()
}

func (p *paging) fetch(i int32) error {
	e := p.extents[i]
	return p.Read(e.lo, e.hi, e.at, 0)
}

// solvePaged takes a group of right-hand sides in parts whose fronts fit the pool. It leaves no column alone that the
// group has in company, since one alone is summed in another order.
func (r *solve[T]) solvePaged(ctx context.Context, x, b panel.View[T], columns int) (err error) {
	p, rows := r.paging, r.plan.sharedRows
	p.Lock()
	defer p.Unlock()
	if r.Twin != nil {
		rows += len(r.Perm) + 1
	}
	spare := p.PoolPages() - p.ringPages
	most := max(leastColumns, r.Lanes, (spare*scratch.Page/scalar.Size[T]()-2*panel.Slack)/max(1, rows)&^(r.Lanes-1))
	for lo, width := 0, 0; lo < columns && err == nil; lo += width {
		if width = min(most, columns-lo); columns-lo-width == 1 {
			width--
		}
		r.x, r.b = panel.View[T]{Data: x.Data[lo:], Row: x.Row}, panel.View[T]{Data: b.Data[lo:], Row: b.Row}
		r.setColumns(width)
		size := r.plan.sharedRows * r.stride // whole vectors
		if pages := workPages(size+r.betweenSize(), scalar.Size[T]()); pages <= spare {
			all := memory.As[T](p.Claim(p.ringPages, pages))
			r.shared, r.between = all[:size], all[size:][:r.betweenSize()]
		} else { // delays have enlarged the fronts
			r.shared, r.between = nil, nil
			r.prepare(width)
		}
		err = p.graph.RunWithErrands(ctx, r.usefulThreads(), (*pagedSolve[T])(r), (*pagedSolve[T])(r))
	}
	r.shared, r.between = nil, nil
	return err
}

// A pagedSolve is a solve, on the tasks of its paging. Twins have the same extents.
type pagedSolve[T scalar.Number] solve[T]

func (r *pagedSolve[T]) Do(worker int, t int32) {
	step := &r.paging.tasks[t].solveStep
	if u := r.Units[step.unit]; step.kind == stepUnit && step.part(u) != u {
		worker = r.threads
	}
	(*solve[T])(r).do(worker, step)
}

func (r *pagedSolve[T]) IsErrand(t int32) bool { return r.paging.tasks[t].extent != task.None }

func (r *pagedSolve[T]) RunErrand(t int32) error {
	side, sweep, read := r.Solver, Forward, r.paging.tasks[t]
	if read.backward {
		side, sweep = r.backwardSide(), Backward
	}
	if r.sweeps&sweep == 0 {
		return nil
	}
	return side.paging.fetch(read.extent)
}
