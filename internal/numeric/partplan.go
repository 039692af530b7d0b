package numeric

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/message"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/task"
)

// A PartPlan is one rank's side of the factorization of a mapped tree.
//
// The rank factors its subtrees as one process would. For each shared panel in turn it then sums the updates that its
// own panels make: in place if the panel is its own, and else in a [partial], which it sends. Every rank follows the
// same turns, and waits only for earlier ones, so bounded buffers cannot deadlock.
type PartPlan struct {
	*Plan
	Load
	schedule *message.Schedule
	extra    map[int32]partStep
	offsets  []int // of each partial in the buffer; its block follows those of the layout
}

// A partStep is a task that concerns partials. A message has only its source.
type partStep struct {
	target, source *topPanel // the target stands in for the step's; with no source and no updates, it is cleared
	columns        span      // of the source
}

type partPlanner struct {
	planner
	plan          *PartPlan
	part          *supernodal.Part
	topIndex      map[int32]int32 // from a panel's block
	partials      [][]partial
	collectors    map[int32]*topPanel
	outbox, inbox ring
	slots         []message.Slot
}

// NewPartPlan plans a rank's work on at most the given number of threads.
func NewPartPlan(part *supernodal.Part, threads int) *PartPlan {
	m := part.Mapping
	p := &partPlanner{planner: newPlanner(part.Layout, m.Layout, threads), part: part, topIndex: map[int32]int32{}, collectors: map[int32]*topPanel{}}
	p.partials = findPartials(m, p.top)
	p.plan = &PartPlan{Plan: p.Plan, Load: sumLoads(m, p.partials)[part.Rank], extra: map[int32]partStep{}}
	p.outbox, p.inbox = ring{size: p.plan.outbox.size()}, ring{size: p.plan.inbox.size()}
	for i, panel := range p.top.panels {
		p.topIndex[panel.Block] = int32(i)
	}
	p.placeCollectors()
	local, due := p.localUnits()
	for turn := 0; turn <= len(m.Shared); turn++ {
		for ; len(local) > 0 && due[local[0]] == turn; local = local[1:] {
			p.addLocal(local[0])
		}
		if turn < len(m.Shared) {
			p.addShared(turn)
		}
	}
	p.Graph.Finish()
	if p.Threads > 1 {
		p.Graph.CriticalPathFirst(p.Threads)
	}
	p.plan.schedule = message.NewSchedule(p.Graph.Len(), p.slots)
	return p.plan
}

// localUnits orders the units that are not shared by the first turn that needs them.
func (p *partPlanner) localUnits() (local []int32, due []int) {
	m := p.part.Mapping
	due = make([]int, len(p.Units))
	for u, unit := range slices.Backward(p.Units) {
		if m.IsShared(unit.Lo) {
			due[u] = m.Turn[p.PanelStart[unit.Lo]]
			continue
		}
		due[u], local = len(m.Shared), append(local, int32(u))
		for _, parent := range p.Parent[unit.Lo:unit.Hi] {
			if parent >= unit.Hi {
				due[u] = min(due[u], due[p.UnitOf(parent)])
			}
		}
	}
	slices.SortFunc(local, func(a, b int32) int { return cmp.Or(cmp.Compare(due[a], due[b]), cmp.Compare(a, b)) })
	return local, due
}

func (p *partPlanner) target(turn int) int32 {
	return p.topIndex[p.Panels[p.part.Mapping.Shared[turn].Panel].Block]
}

// place returns a partial of a panel as a panel of its own, at an offset in the buffer.
func (p *partPlanner) place(target int32, q *partial, offset int) *topPanel {
	whole, shape := &p.top.panels[target], q.shape()
	shape.First, shape.Block = whole.First, int32(len(p.BlockSizes)+len(p.plan.offsets))
	p.plan.offsets = append(p.plan.offsets, offset)
	panel := *whole
	panel.Panel, panel.ends = shape, tileEnds(shape.K, shape.M, p.tileColumns)
	if shape.K < whole.K || shape.M < whole.M {
		panel.columns = slices.Concat(whole.columns[q.first-whole.columns[0]:][:q.k], q.later)
	}
	return &panel
}

func (p *partPlanner) placeCollectors() {
	offset := p.outbox.size + p.inbox.size
	for turn, list := range p.partials {
		for _, q := range list {
			if q.collected && q.from == p.part.Rank {
				p.collectors[p.target(turn)] = p.place(p.target(turn), &q, offset)
				offset += q.room(p.Layout)
			}
		}
	}
}

// addLocal plans a unit as for one process, and then turns the pushes to other ranks' panels to their collectors.
func (p *partPlanner) addLocal(u int32) {
	if unit := p.Units[u]; unit.Top {
		for _, panel := range p.PanelsOf(unit.Lo) {
			p.addPanel(p.topIndex[panel.Block])
		}
		return
	}
	first := int32(len(p.steps))
	p.addBatch(u)
	for t := first; int(t) < len(p.steps); t++ {
		if collector := p.collectors[p.steps[t].target]; collector != nil && p.steps[t].kind != stepBatch {
			p.plan.extra[t] = partStep{target: collector}
		}
	}
}

func (p *partPlanner) addExtra(s step, extra partStep, cycles float64, before ...int32) int32 {
	t := p.add(s, cycles, before...)
	p.plan.extra[t] = extra
	return t
}

func (p *partPlanner) addMessage(panel *topPanel, peer int32, send bool, turn, index int, before ...int32) int32 {
	t := p.addExtra(step{kind: stepJoin}, partStep{source: panel}, 0, before...)
	p.slots = append(p.slots, message.Slot{Task: t, Peer: peer, Send: send, Turn: turn*2*p.part.Mapping.Ranks + index})
	return t
}

// addShared adds what the rank does for a shared panel.
func (p *partPlanner) addShared(turn int) {
	target, list := p.target(turn), p.partials[turn]
	for i := range list {
		switch q := &list[i]; {
		case q.from != p.part.Rank:
		case q.collected:
			p.addMessage(p.collectors[target], q.to, true, turn, i, p.loaded[target])
		default:
			offset, readers := p.outbox.take(q.room(p.Layout))
			sum := p.place(target, q, offset)
			cleared := p.addExtra(step{kind: stepLoad, target: target}, partStep{target: sum}, float64(q.room(p.Layout)), readers...)
			p.outbox.addReader(p.addMessage(sum, q.to, true, turn, i, p.addSum(turn, sum, cleared)...))
		}
	}
	panel := &p.top.panels[target]
	if !p.part.Owns(panel.Panel) {
		return
	}
	finished := p.addSum(turn, panel, p.load(target))
	for q := range int32(len(finished)) {
		lo, hi := panel.tile(q)
		finished[q] = p.add(step{kind: stepFinish, target: target, tile: q}, float64(panel.K*panel.K)*float64(hi-lo)/flopsPerCycle, finished[0], finished[q])
	}
	p.complete[target] = p.add(step{kind: stepJoin, target: target}, 0, finished...)
	p.top.eachTarget(panel.columns[panel.K:], func(later int32, rows span) {
		p.incoming[later] = append(p.incoming[later], contribution{target, rows, span{rows.lo, rows.lo}})
	})
}

// addSum adds the rank's updates to a panel or its partial, and then the partials that the rank receives for it.
// It returns the last task of each tile.
func (p *partPlanner) addSum(turn int, sum *topPanel, start int32) []int32 {
	target, last := p.target(turn), slices.Repeat([]int32{start}, len(sum.ends))
	for q := range last {
		last[q] = p.addUpdates(target, sum, int32(q), last[q])
	}
	for i, q := range p.partials[turn] {
		if q.to != p.part.Rank {
			continue
		}
		offset, readers := p.inbox.take(q.room(p.Layout))
		source := p.place(target, &q, p.outbox.size+offset)
		received, columns := p.addMessage(source, q.from, false, turn, i, readers...), span{}
		for tile, end := range sum.ends {
			count, _ := slices.BinarySearch(source.columns[columns.hi:], sum.columns[end-1]+1)
			if columns = (span{columns.hi, columns.hi + int32(count)}); count > 0 {
				last[tile] = p.addExtra(step{kind: stepPush, target: target, tile: int32(tile)}, partStep{sum, source, columns},
					float64(int(q.k)*count*cyclesPerEntry), received, last[tile])
				p.inbox.addReader(last[tile])
			}
		}
	}
	return last
}

// addUpdates chains the runs of the rank's updates to one tile, and moves the sources' columns on to the next.
// The last source has a run of its own, so that the others need not wait for it.
func (p *partPlanner) addUpdates(target int32, sum *topPanel, tile, last int32) int32 {
	_, hi := sum.tile(tile)
	sources, before, cycles := p.incoming[target], []int32{task.None}, 0.0
	run := step{kind: stepUpdate, target: target, tile: tile, from: span{int32(len(p.updates)), int32(len(p.updates))}}
	for i := range sources {
		c, source := &sources[i], &p.top.panels[sources[i].source]
		count, _ := slices.BinarySearch(source.columns[source.K+c.columns.hi:], sum.columns[hi-1]+1)
		if c.columns = (span{c.columns.hi, c.columns.hi + int32(count)}); count > 0 {
			cycles += float64(c.rows.len()*count) * (2*float64(source.K)/flopsPerCycle + 1)
			p.updates, before = append(p.updates, *c), append(before, p.complete[c.source])
			run.from.hi++
		}
		if run.from.len() > 0 && (cycles > p.taskCycles || i >= len(sources)-2) {
			before[0] = last
			last = p.addExtra(run, partStep{target: sum}, cycles, before...)
			run.from.lo, before, cycles = run.from.hi, before[:1], 0
		}
	}
	return last
}
