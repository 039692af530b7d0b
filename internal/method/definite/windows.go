package definite

// The plan of a factor in a scratch file. The panels of the top are taken in windows that fill most of the pool, and all
// else streams through the rest of it: the batches, on their way out; their updates for later windows, out and back; and
// the earlier panels that update a window, once for each window and only from the rows that it needs.
//
// A tile gets the same terms in the same order as in memory. Its pushes come first, by batches. Its sources follow by
// their readiness, which is one order for all tiles, and in that order they are read.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Shape is what decides how a factor is paged.
type Shape struct {
	*supernodal.Layout
	ElementSize int
	// Sides is 1, or 2 for a factor with a twin. With Pivots, it is for a [Pivoter].
	Sides  int
	Pivots bool
	// Stretch is the share by which each block is enlarged.
	Stretch float64
}

// A paging is the part of a plan that moves blocks.
type paging struct {
	// BlockPages are those of one side's blocks: the layout's, and then those that hold spilled pushes.
	BlockPages []int
	// Read and Written are the bytes that a factorization moves.
	Read, Written int64

	moves    []move
	spilled  []spot // by push
	hasParts bool
}

// Workers returns one more than the threads if a batch is cut into parts. All those run in turn on the last, which keeps their stack.
func (p *Plan) Workers() int {
	if p.Paging != nil && p.Paging.hasParts {
		return p.Threads + 1
	}
	return p.Threads
}

// hasParts reports whether the paged plan will cut a batch.
func (s Shape) hasParts() bool {
	return slices.ContainsFunc(s.Units, func(u symbolic.Unit) bool {
		return !u.Top && s.Panels[s.PanelStart[u.Lo]].Block != s.Panels[s.PanelStart[u.Hi]-1].Block
	})
}

// A move gives a block a place in the pool, where its sides follow each other, or writes it from there.
type move struct {
	block   int32
	at      int
	skipped int32 // the later columns that a read may leave out
	first   int32 // the move serves no pivot before this one
}

// A spot is the place of a push in a block, or has block 0.
type spot struct {
	block  int32
	offset int
}

// A spill is the pushes from one batch to one window.
type spill struct {
	block, written int32
	runs           []pushRun
}

type windowPlanner struct {
	planner
	shape           Shape
	windows, stream task.Ring
	ends            []int32       // window w has the panels from ends[w-1], or 0, to ends[w]
	spills          [][]spill     // by window
	leases          []*task.Lease // the latest of each panel
	lastPart        int32
}

// extremes returns the pages of one side: of the largest panel, of the largest block or spill, and of all blocks and spills.
func (s Shape) extremes() (panel, largest, all int) {
	pages := s.BlockPages(s.ElementSize, s.Stretch)
	for _, u := range s.Units {
		first, last := s.Panels[s.PanelStart[u.Lo]].Block, s.Panels[s.PanelStart[u.Hi]-1].Block
		leaving, roots := 0, 0
		for _, n := range pages[first : last+1] {
			if all, largest = all+n, max(largest, n); u.Top {
				panel = max(panel, n)
			}
		}
		if u.Top {
			continue
		}
		for root := u.Lo; root < u.Hi; root++ {
			if _, m := s.Size(root); s.Parent[root] >= u.Hi {
				leaving, roots = leaving+m*(m+min(m, symbolic.MaxPanel))/2, roots+1
			}
		}
		spilled := scratch.Pages(leaving * s.ElementSize)
		largest, all = max(largest, spilled), all+spilled+min(roots, 1)*spillsPerBatch
	}
	return panel, largest, all
}

// spillsPerBatch is more than is usual. Each may waste a page.
const spillsPerBatch = 16

// StoreBytes are those of the blocks, in memory.
func (s Shape) StoreBytes() int64 { return int64(s.Sides*s.ElementSize) * int64(s.Elements()) }

// Demand returns what the factor takes, given what it takes in memory.
func (s Shape) Demand(whole int64) scratch.Demand {
	panel, largest, all := s.extremes()
	rows := s.SharedRows() + len(s.Perm)*(s.Sides-1)
	for i := 0; i < len(s.Panels) && s.Pivots; i++ { // each panel will be a supernode
		if p := &s.Panels[i]; p.Padded {
			rows += int(p.K + p.M)
		}
	}
	pool := max(s.Sides*(panel+2*largest), s.LeastPoolPages(s.ElementSize, largest, rows))
	fixed := whole - s.StoreBytes()
	if s.hasParts() {
		fixed += int64(s.Sides*s.ElementSize) * int64(new(newSizedPlan(s.Layout, 1)).workerSize())
	}
	return scratch.Demand{Whole: whole, Fixed: fixed, Pool: int64(pool) * scratch.Page, Disk: int64(s.Sides*all) * scratch.Page}
}

// streamShare of the pool lets the disk run ahead. The rest makes the windows few.
const streamShare = 0.3

// NewPagedPlan is [NewPlan] or [NewPivotingPlan] for a pool that meets the shape's demand.
func NewPagedPlan(s Shape, threads, poolPages int) *Plan {
	p := windowPlanner{planner: newPlanner(s.Layout, threads, true), shape: s, lastPart: task.None}
	if s.Pivots {
		p.below = map[int32][]int32{}
	}
	p.Paging, p.leases = &paging{BlockPages: s.BlockPages(s.ElementSize, s.Stretch)}, make([]*task.Lease, len(p.targets))
	panel, largest, _ := s.extremes()
	p.cutWindows(poolPages - max(2*s.Sides*largest, min(int(streamShare*float64(poolPages)), poolPages-s.Sides*panel)))
	p.stream.Size, p.spills = poolPages-p.windows.Size, make([][]spill, len(p.ends))
	u, lo := int32(0), int32(0)
	for w, hi := range p.ends {
		p.open(lo, hi, p.spills[w])
		for ; int(u) < len(p.Units) && (w+1 == len(p.ends) || p.Units[u].Lo < p.targets[hi-1].supernode); u++ {
			if !p.Units[u].Top {
				p.addPagedBatch(u, hi)
			}
		}
		p.addRounds(lo, hi)
		lo = hi
	}
	return p.finish()
}

func (p *windowPlanner) pagesOf(block int32) int { return p.shape.Sides * p.Paging.BlockPages[block] }

// cutWindows makes at least one, of up to so many pages.
func (p *windowPlanner) cutWindows(most int) {
	pages := 0
	for t := range p.targets {
		if pages += p.pagesOf(p.targets[t].Block); pages > most {
			p.ends, pages = append(p.ends, int32(t)), p.pagesOf(p.targets[t].Block)
		}
		p.windows.Size = max(p.windows.Size, pages)
	}
	p.ends = append(p.ends, int32(len(p.targets)))
}

func (p *windowPlanner) addMove(kind stepKind, m move, before ...int32) int32 {
	bytes := int64(p.pagesOf(m.block)) * scratch.Page
	switch kind {
	case stepWrite:
		p.Paging.Written += bytes
	case stepRead:
		p.Paging.Read += bytes
	}
	p.Paging.moves = append(p.Paging.moves, m)
	return p.add(step{kind: kind, target: int32(len(p.Paging.moves) - 1)}, 0, before...)
}

// bring adds the task that gives a block the next place in the stream.
func (p *windowPlanner) bring(kind stepKind, m move, before ...int32) (lease *task.Lease, done int32) {
	lease, users := p.stream.Take(p.pagesOf(m.block))
	lease.Start += p.windows.Size
	m.at = lease.Start
	return lease, p.addMove(kind, m, append(users, before...)...)
}

func (p *windowPlanner) write(block, first int32, lease *task.Lease, complete int32) int32 {
	written := p.addMove(stepWrite, move{block: block, at: lease.Start, first: first}, complete)
	lease.Use(written)
	return written
}

// open loads the panels of a window, and adds what earlier batches have left for them.
func (p *windowPlanner) open(lo, hi int32, spills []spill) {
	for t, at := lo, 0; t < hi; t++ {
		target := &p.targets[t]
		lease, users := p.windows.TakeAt(at, p.pagesOf(target.Block))
		placed := p.addMove(stepClaim, move{block: target.Block, at: at}, users...)
		p.loaded[t] = p.add(step{kind: stepLoad, target: t}, float64(p.PanelSize(target.Panel)), placed)
		p.leases[t], at = lease, at+p.pagesOf(target.Block)
	}
	for _, s := range spills {
		lease, read := p.bring(stepRead, move{block: s.block, first: p.targets[lo].First}, s.written)
		for _, run := range s.runs {
			lease.Use(p.addPush(run, read))
		}
	}
}

// addPagedBatch spills the pushes to the panels from end on.
func (p *windowPlanner) addPagedBatch(u, end int32) {
	unit := p.Units[u]
	batch, updates, runs := p.addFronts(u, func(before []int32) (last int32) {
		for block, part := range p.Stretches(unit, len(p.BlockSizes)) {
			lease, placed := p.bring(stepClaim, move{block: block})
			if part != unit {
				before, p.Paging.hasParts = append(before, p.lastPart), true
			}
			if last, before = p.addPart(u, part, append(before, placed)...), nil; part != unit {
				p.lastPart = last
			}
			p.write(block, p.First[part.Lo], lease, last)
		}
		return last
	})
	p.Paging.spilled = append(p.Paging.spilled, make([]spot, len(p.pushes)-len(p.Paging.spilled))...)
	for ; len(runs) > 0 && runs[0].target < end; runs = runs[1:] {
		updates.Use(p.addPush(runs[0], batch))
	}
	for len(runs) > 0 {
		w, _ := slices.BinarySearch(p.ends, runs[0].target+1)
		count, _ := slices.BinarySearchFunc(runs, p.ends[w], func(r pushRun, end int32) int { return cmp.Compare(r.target, end) })
		s, from, size := spill{block: int32(len(p.Paging.BlockPages)), runs: runs[:count]}, span{runs[0].from.lo, runs[count-1].from.hi}, 0
		for i := from.lo; i < from.hi; i++ {
			p.Paging.spilled[i], size = spot{s.block, size}, size+p.pushes[i].rows.len()*p.pushes[i].columns.len()
		}
		p.Paging.BlockPages = append(p.Paging.BlockPages, scratch.Pages(size*p.shape.ElementSize))
		lease, placed := p.bring(stepClaim, move{block: s.block})
		packed := p.add(step{kind: stepSpill, from: from}, float64(size*cyclesPerEntry), batch, placed)
		updates.Use(packed)
		s.written = p.write(s.block, p.First[unit.Lo], lease, packed)
		p.spills[w], runs = append(p.spills[w], s), runs[count:]
	}
}

// addRounds updates and factors the panels of a window, in rounds. Each reads a group of earlier panels, and takes every
// panel as far as the last of those allows.
func (p *windowPlanner) addRounds(lo, hi int32) {
	sources, firstRow := make([][]contribution, hi-lo), map[int32]int32{}
	for t := lo; t < hi; t++ {
		sources[t-lo] = p.sourcesOf(t)
		for _, c := range sources[t-lo] {
			if _, seen := firstRow[c.source]; !seen && c.source < lo {
				firstRow[c.source] = c.rows.lo
			}
		}
	}
	earlier, done := slices.SortedFunc(maps.Keys(firstRow), p.compareReady), make([]bool, hi-lo)
	for more := true; more; {
		var last int32
		for pages := 0; len(earlier) > 0 && (pages == 0 || pages+p.pagesOf(p.targets[earlier[0]].Block) <= p.stream.Size/3); {
			last, earlier = earlier[0], earlier[1:]
			source, skipped := &p.targets[last], firstRow[last]&^(kernel.MaxLanes-1)
			p.leases[last], p.complete[last] = p.bring(stepRead, move{block: source.Block, skipped: skipped, first: p.targets[lo].First}, p.leases[last].Users...)
			p.Paging.Read -= int64(p.shape.Sides*(p.LaterOffset(source.Panel, int(skipped))*p.shape.ElementSize/scratch.Page)) * scratch.Page
			pages += p.pagesOf(source.Block)
		}
		more = len(earlier) > 0
		for t := lo; t < hi; t++ {
			taken, end := sources[t-lo], task.None
			switch {
			case done[t-lo]:
			case !more || p.compareReady(t, last) < 0:
				end, done[t-lo] = p.addPanelAfter(t, taken), true
				p.write(p.targets[t].Block, p.targets[t].First, p.leases[t], end)
			case len(taken) > 0 && p.compareReady(taken[0].source, last) <= 0:
				count, _ := slices.BinarySearchFunc(taken, last, func(c contribution, last int32) int { return 2*p.compareReady(c.source, last) - 1 })
				taken = taken[:count]
				end = p.add(step{kind: stepJoin, target: t}, 0, p.addUpdates(t, taken, p.taskCycles)...)
				p.loaded[t] = end
			}
			if end != task.None {
				for _, c := range taken {
					p.leases[c.source].Use(end)
				}
				sources[t-lo] = sources[t-lo][len(taken):]
			}
		}
	}
}
