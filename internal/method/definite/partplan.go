package definite

// One rank's plan, by the fan-in method. The rank factors its subtrees as one process would. For each shared panel in
// turn it then sums the updates that its own panels make: in place if the panel is its own, and else in a [partial],
// which it sends. The owner adds the partials that arrive, and factors the panel.
//
// Every rank follows the same turns, and no task waits for one of a later turn. Partials can therefore pass through
// rings of bounded size without deadlock. The buffer holds the outbox, the inbox and then the collected partials.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A PartPlan is one rank's side of the factorization of a mapped tree.
type PartPlan struct {
	*Plan
	Load
	schedule *message.Schedule
	offsets  []int // of each partial in the buffer; its block follows those of the layout
}

type partPlanner struct {
	planner
	part          *supernodal.Part
	partials      [][]partial     // by turn
	targetOf      map[int32]int32 // from the block of a panel of the top
	collectors    map[int32]int32 // from another rank's panel, the partial that takes the pushes to it
	outbox, inbox task.Ring
	offsets       []int
	slots         []message.Slot
}

// NewPartPlan plans a rank's work on at most the given number of threads.
func NewPartPlan(part *supernodal.Part, threads int) *PartPlan {
	m := part.Mapping
	p := &partPlanner{planner: newPlanner(part.Layout, m.Layout, threads), part: part, targetOf: map[int32]int32{}, collectors: map[int32]int32{}}
	for i, panel := range p.top.panels {
		p.targetOf[panel.Block] = int32(i)
	}
	p.partials = findPartials(m, p.top)
	load := sumLoads(m, p.partials)[part.Rank]
	p.outbox.Size, p.inbox.Size = load.outbox.size(), load.inbox.size()
	p.placeCollectors()
	for turn, units := range p.localUnits() {
		for _, u := range units {
			p.addLocal(u)
		}
		if turn < len(m.Shared) {
			p.sendPartials(turn)
			p.finishIfOwned(turn)
		}
	}
	p.Graph.Finish()
	if p.Threads > 1 {
		p.Graph.CriticalPathFirst(p.Threads)
	}
	return &PartPlan{p.Plan, load, message.NewSchedule(p.Graph.Len(), p.slots), p.offsets}
}

// localUnits lists the units that are not shared by the first turn that needs them, and last those that none does.
func (p *partPlanner) localUnits() [][]int32 {
	m := p.part.Mapping
	due, units := make([]int, len(p.Units)), make([][]int32, len(m.Shared)+1)
	for u, unit := range slices.Backward(p.Units) {
		if m.IsShared(unit.Lo) {
			due[u] = m.Turn[p.PanelStart[unit.Lo]]
			continue
		}
		due[u] = len(m.Shared)
		for _, parent := range p.Parent[unit.Lo:unit.Hi] {
			if parent >= unit.Hi {
				due[u] = min(due[u], due[p.UnitOf(parent)])
			}
		}
		units[due[u]] = append(units[due[u]], int32(u))
	}
	for _, list := range units {
		slices.Reverse(list)
	}
	return units
}

// shared returns the panel whose turn it is.
func (p *partPlanner) shared(turn int) int32 {
	return p.targetOf[p.Panels[p.part.Mapping.Shared[turn].Panel].Block]
}

// place makes a target of one of a turn's partials, at an offset in the buffer.
func (p *partPlanner) place(turn int, q *partial, offset int) int32 {
	whole := &p.top.panels[p.shared(turn)]
	panel := topPanel{q.shape(), whole.supernode, whole.columns, p.tileEnds(q.k, int32(len(q.later)), int32(p.Lanes))}
	panel.First, panel.Block = whole.First, int32(len(p.BlockSizes)+len(p.offsets))
	if panel.K < whole.K || panel.M < whole.M {
		panel.columns = slices.Concat(whole.columns[q.first-whole.columns[0]:][:q.k], q.later)
	}
	p.targets, p.offsets = append(p.targets, panel), append(p.offsets, offset)
	return int32(len(p.targets) - 1)
}

func (p *partPlanner) placeCollectors() {
	offset := p.outbox.Size + p.inbox.Size
	for turn, list := range p.partials {
		for _, q := range list {
			if q.collected && q.from == p.part.Rank {
				p.collectors[p.shared(turn)] = p.place(turn, &q, offset)
				offset += q.room(p.Layout)
			}
		}
	}
}

// addLocal plans a unit as for one process, and then turns the pushes to other ranks' panels to their collectors.
func (p *partPlanner) addLocal(u int32) {
	if unit := p.Units[u]; unit.Top {
		for _, panel := range p.PanelsOf(unit.Lo) {
			p.addPanel(p.targetOf[panel.Block])
		}
		return
	}
	batch := len(p.steps)
	p.addBatch(u)
	for t := batch + 1; t < len(p.steps); t++ {
		s := &p.steps[t]
		if collector, ok := p.collectors[s.target]; ok {
			if s.target = collector; s.kind == stepLoad {
				s.kind = stepClear
			}
		}
	}
}

// addMessage sends or receives a turn's partial i, which lies in a target.
func (p *partPlanner) addMessage(turn, i int, target int32, before ...int32) int32 {
	q := &p.partials[turn][i]
	slot := message.Slot{Task: p.add(step{kind: stepJoin, target: target}, 0, before...), Peer: q.from, Turn: turn*2*p.part.Mapping.Ranks + i}
	if q.from == p.part.Rank {
		slot.Peer, slot.Send = q.to, true
	}
	p.slots = append(p.slots, slot)
	return slot.Task
}

// sendPartials sends what the rank has collected for a turn, and the sum of its top panels' updates.
func (p *partPlanner) sendPartials(turn int) {
	for i, q := range p.partials[turn] {
		switch panel := p.shared(turn); {
		case q.from != p.part.Rank:
		case q.collected:
			p.addMessage(turn, i, p.collectors[panel], p.loaded[panel])
		default:
			lease, readers := p.outbox.Take(q.room(p.Layout))
			offset := lease.Start
			sum := p.place(turn, &q, offset)
			cleared := p.add(step{kind: stepClear, target: sum}, float64(q.room(p.Layout)), readers...)
			lease.Use(p.addMessage(turn, i, sum, p.addSum(turn, sum, cleared)...))
		}
	}
}

// finishIfOwned sums a turn's panel in place, and factors it.
func (p *partPlanner) finishIfOwned(turn int) {
	target := p.shared(turn)
	panel := &p.top.panels[target]
	if !p.part.Owns(panel.Panel) {
		return
	}
	last := p.addSum(turn, target, p.load(target))
	for q := range int32(len(last)) {
		lo, hi := panel.tile(q)
		last[q] = p.add(step{kind: stepFinish, target: target, tile: q}, float64(panel.K*panel.K)*float64(hi-lo)/flopsPerCycle, last[0], last[q])
	}
	p.complete[target] = p.add(step{kind: stepJoin, target: target}, 0, last...)
	p.announce(target)
}

// addSum adds the rank's updates to a turn's panel or its partial, and then the partials that the rank receives for
// it. It returns the last task of each tile.
func (p *partPlanner) addSum(turn int, sum, start int32) []int32 {
	last := make([]int32, len(p.targets[sum].ends))
	for q := range last {
		c := p.chainUpdates(sum, int32(q), start, p.incoming[p.shared(turn)], 0)
		last[q] = p.endRun(&c)
	}
	for i, q := range p.partials[turn] {
		if q.to == p.part.Rank {
			lease, readers := p.inbox.Take(q.room(p.Layout))
			source := p.place(turn, &q, p.outbox.Size+lease.Start)
			p.addAbsorption(sum, source, p.addMessage(turn, i, source, readers...), last, lease)
		}
	}
	return last
}

// addAbsorption adds a partial, once it is received, to each tile of a sum that it reaches, after that tile's last task.
func (p *partPlanner) addAbsorption(sum, source, received int32, last []int32, lease *task.Lease) {
	c := contribution{source: source, rows: span{0, p.targets[source].K}}
	for q := range int32(len(last)) {
		if c.columns = p.targets[sum].nextInTile(q, p.targets[source].columns, c.columns); c.columns.len() > 0 {
			p.pushes = append(p.pushes, c)
			s := step{kind: stepAbsorb, target: sum, tile: q, from: span{int32(len(p.pushes) - 1), int32(len(p.pushes))}}
			last[q] = p.add(s, float64(c.rows.len()*c.columns.len()*cyclesPerEntry), received, last[q])
			lease.Use(last[q])
		}
	}
}
