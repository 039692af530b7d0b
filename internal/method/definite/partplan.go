package definite

// One rank's plan. The rank factors its subtrees as one process would. For each shared panel in turn it then sums the
// updates that fall to it: in place if the panel is its own, and else in a [partial], which it sends. The owner adds the
// partials that arrive, factors the panel, and passes it to its team, if it has one. Under pivoting the owner also waits for
// the rows that were delayed to the panel.
//
// Every rank follows the same turns, and no task waits for one of a later turn. Partials can therefore pass through
// a [lodging] of bounded size without deadlock.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A PartPlan is one rank's side of the factorization of a mapped tree.
type PartPlan struct {
	*Plan
	// Lodged is the elements of the array that holds the shared panels and the buffers, for each side.
	Lodged int

	schedule *message.Schedule
	lodgers
	duties  map[int32]duty
	parcels int
}

// lodgers are places in that array.
type lodgers struct {
	panels   []lodger
	partials []int // whose blocks follow those of the layout
	ring     int
	spare    int // where the panels start
}

type lodger struct {
	block       int32
	start, size int
}

// A duty is a task that only a rank has. To the rest of the plan it is a join.
type duty struct {
	kind  dutyKind
	index int // a side, or a parcel
}

type dutyKind uint8

const (
	moveBlock  dutyKind = iota // send or receive one side of the target
	moveSize                   // the same for the size of a parcel
	sendParcel                 // and for its content
	receiveParcel
	carryDelays // pack or unpack the rows that were delayed to the target
	carryTerms  // the same for the terms that it makes
)

type partPlanner struct {
	planner
	part         *Assignment
	sides        int
	partials     [][]partial         // by turn
	targetOf     map[int32]int32     // from the block of a panel of the top
	collectors   map[int32]collector // from a shared panel
	lodging      *lodging
	lodgers      lodgers
	updatesLease *task.Lease // of the planner's ring
	duties       map[int32]duty
	parcels      int
	slots        []message.Slot
	handovers    []handover // of this turn and later ones
}

// A collector is the partial that takes the pushes to a shared panel.
type collector struct {
	target int32
	lease  *task.Lease
}

// NewPartPlan plans a rank's work on at most the given number of threads. The factor of a [Pivoter] has one side or two,
// and Cholesky's counts as none. The part's layout loses the blocks that are lodged, until [NewPartFactorizer].
func NewPartPlan(part *Assignment, threads, sides int) *PartPlan {
	p := &partPlanner{planner: newPlanner(part.Layout, threads, false), part: part, sides: max(1, sides), handovers: part.handovers,
		duties: map[int32]duty{}, targetOf: map[int32]int32{}, collectors: map[int32]collector{}}
	if sides > 0 {
		p.below = map[int32][]int32{}
	}
	for i, panel := range p.top.panels {
		p.targetOf[panel.Block] = int32(i)
	}
	p.partials = part.partials(func(turn int) *topPanel { return &p.top.panels[p.shared(turn)] })
	local := p.localUnits()
	p.lodge(local)
	for turn, units := range local {
		for _, u := range units {
			p.addLocal(u)
		}
		if turn < len(part.Shared) {
			p.addTurn(turn)
		}
	}
	p.Graph.Finish()
	if p.Threads > 1 {
		p.Graph.CriticalPathFirst(p.Threads)
	}
	p.ringSize = 0
	for _, panel := range p.lodgers.panels {
		p.BlockSizes[panel.block] = 0
	}
	return &PartPlan{p.Plan, p.lodging.Size, message.NewSchedule(p.Graph.Len(), p.slots), p.lodgers, p.duties, p.parcels}
}

// localUnits lists the units that are not shared by the first turn that needs them, and last those that none does.
func (p *partPlanner) localUnits() [][]int32 {
	turns := len(p.part.Shared)
	due, units := make([]int, len(p.Units)), make([][]int32, turns+1)
	for u, unit := range slices.Backward(p.Units) {
		var shared bool
		if due[u], shared = p.part.TurnOf(p.PanelStart[unit.Lo]); shared {
			continue
		}
		due[u] = turns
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
	return p.targetOf[p.Panels[p.part.Shared[turn].Panel].Block]
}

// place makes a target of one of a turn's partials, at an offset in the lodging.
func (p *partPlanner) place(turn int, q *partial, offset int) int32 {
	whole := &p.top.panels[p.shared(turn)]
	panel := topPanel{q.shape(), whole.supernode, whole.columns, p.tileEnds(q.k, int32(len(q.later)), int32(p.Lanes))}
	panel.First, panel.Block = whole.First, int32(len(p.BlockSizes)+len(p.lodgers.partials))
	if panel.K < whole.K || panel.M < whole.M {
		panel.columns = slices.Concat(whole.columns[q.first-whole.columns[0]:][:q.k], q.later)
	}
	p.targets, p.lodgers.partials = append(p.targets, panel), append(p.lodgers.partials, offset)
	return int32(len(p.targets) - 1)
}

// lodge places what is held from the start: the collectors, and the ring of updates, which lasts until the last batch.
func (p *partPlanner) lodge(local [][]int32) {
	demands, last := make([]demand, len(local)), 0
	for turn, units := range local {
		if slices.ContainsFunc(units, func(u int32) bool { return !p.Units[u].Top }) {
			last = turn
		}
	}
	for turn, list := range p.partials {
		demands[turn].panel = p.BlockSizes[p.top.panels[p.shared(turn)].Block]
		for _, q := range list {
			demands[turn].add(&q, q.room(p.Layout), p.part.Rank)
		}
	}
	collected, ring := demands[last].held, (p.ringSize+2*panel.Slack)&^(panel.Slack-1)
	demands[last].held += ring
	p.lodging = newLodging(demands, gapLimit(p.Elements(), int(p.part.Ranks)))
	p.updatesLease = p.lodging.hold(last, collected, ring)
	p.lodgers.ring, p.lodgers.spare = p.updatesLease.Start, p.lodging.ceilings[len(demands)]
	for turn, list := range p.partials {
		for _, q := range list {
			if q.collected && q.from == p.part.Rank {
				lease := p.lodging.hold(turn, 0, q.room(p.Layout))
				p.collectors[p.shared(turn)] = collector{p.place(turn, &q, lease.Start), lease}
			}
		}
	}
}

// addLocal plans a unit as for one process, and then turns the pushes to shared panels to their collectors.
func (p *partPlanner) addLocal(u int32) {
	if unit := p.Units[u]; unit.Top {
		for _, panel := range p.PanelsOf(unit.Lo) {
			p.addPanel(p.targetOf[panel.Block])
		}
		return
	}
	batch, pushes := len(p.steps), []int32(nil)
	p.addBatch(u)
	for t := batch + 1; t < len(p.steps); t++ {
		s := &p.steps[t]
		if s.kind == stepPush {
			pushes = append(pushes, int32(t))
		}
		if collector, ok := p.collectors[s.target]; ok {
			if s.target = collector.target; s.kind == stepLoad {
				s.kind = stepClear
			}
		}
	}
	if len(pushes) > 0 {
		p.updatesLease.Use(p.add(step{kind: stepJoin}, 0, pushes...))
	}
}

func (p *partPlanner) addDuty(d duty, target int32, before ...int32) int32 {
	t := p.add(step{kind: stepJoin, target: target}, 0, before...)
	p.duties[t] = d
	return t
}

// addMessage adds one from a rank to another, of which one is this. Both list their messages in the order of the turns.
func (p *partPlanner) addMessage(d duty, target, from, to int32, before ...int32) int32 {
	slot := message.Slot{Task: p.addDuty(d, target, before...), Peer: from}
	if from == p.part.Rank {
		slot.Peer, slot.Send = to, true
	}
	p.slots = append(p.slots, slot)
	return slot.Task
}

// addBlocks moves all sides of a target.
func (p *partPlanner) addBlocks(target, from, to int32, before ...int32) int32 {
	moved := p.addMessage(duty{moveBlock, 0}, target, from, to, before...)
	if p.sides == 1 {
		return moved
	}
	return p.add(step{kind: stepJoin, target: target}, 0, moved, p.addMessage(duty{moveBlock, 1}, target, from, to, before...))
}

// addParcel moves the latest one.
func (p *partPlanner) addParcel(target, from, to int32, before ...int32) int32 {
	size := p.addMessage(duty{moveSize, p.parcels - 1}, target, from, to, before...)
	if from == p.part.Rank {
		return p.addMessage(duty{sendParcel, p.parcels - 1}, target, from, to, before...)
	}
	return p.addMessage(duty{receiveParcel, p.parcels - 1}, target, from, to, size)
}

func (p *partPlanner) addTurn(turn int) {
	shared, target := &p.part.Shared[turn], p.shared(turn)
	delays := p.addHandovers(turn)
	p.sendPartials(turn)
	start, lodgers := p.lodging.settle(turn)
	if panel := p.top.panels[target]; p.BlockSizes[panel.Block] > 0 {
		p.lodgers.panels = append(p.lodgers.panels, lodger{panel.Block, start, p.BlockSizes[panel.Block]})
	}
	if shared.Owner == p.part.Rank {
		loaded := p.add(step{kind: stepLoad, target: target}, float64(p.lodging.demands[turn].panel), lodgers...)
		p.complete[target] = p.addFinish(target, p.addSum(turn, target, loaded, nil), delays)
	}
	if shared.Owner == p.part.Rank || shared.From >= 0 {
		p.addRelay(shared, target, lodgers)
		p.announceShared(shared, target)
	}
}

// addHandovers passes on the rows that were delayed to a turn's panel. It returns the tasks after which its owner has all.
func (p *partPlanner) addHandovers(turn int) (delays []int32) {
	if p.below == nil {
		return nil
	}
	shared, target := &p.part.Shared[turn], p.shared(turn)
	if delays = p.below[shared.Supernode]; shared.Panel > p.PanelStart[shared.Supernode] {
		if delays = nil; p.part.Owns(shared.Panel - 1) {
			delays = []int32{p.complete[target-1]}
		}
	}
	for ; len(p.handovers) > 0 && int(p.handovers[0].turn) == turn; p.handovers = p.handovers[1:] {
		h, carry := p.handovers[0], duty{carryDelays, p.parcels}
		if p.parcels++; h.from == p.part.Rank {
			p.addParcel(target, h.from, h.to, p.addDuty(carry, target, delays...))
		} else { // in a chain, which fixes the order of the rows
			delays = []int32{p.addDuty(carry, target, append(delays, p.addParcel(target, h.from, h.to))...)}
		}
	}
	return delays
}

// sendPartials sends what the rank has collected for a turn, and the sum of its top panels' updates.
func (p *partPlanner) sendPartials(turn int) {
	for _, q := range p.partials[turn] {
		switch panel := p.shared(turn); {
		case q.from != p.part.Rank || q.to == q.from:
		case q.collected:
			p.collectors[panel].lease.Use(p.addBlocks(p.collectors[panel].target, q.from, q.to, p.loaded[panel]))
		default:
			lease, readers := p.lodging.pass(turn, q.room(p.Layout), nil)
			sum := p.place(turn, &q, lease.Start)
			cleared := p.add(step{kind: stepClear, target: sum}, float64(q.room(p.Layout)), readers...)
			lease.Use(p.addBlocks(sum, q.from, q.to, p.addSum(turn, sum, cleared, lease)...))
		}
	}
}

// addFinish factors a panel after the last task of each tile, and returns the task that completes it.
func (p *partPlanner) addFinish(target int32, last, delays []int32) int32 {
	panel := &p.top.panels[target]
	if p.below != nil {
		complete := p.add(step{kind: stepPivot, target: target}, float64(panel.K*panel.K)*float64(panel.K+panel.M)/flopsPerCycle, append(last, delays...)...)
		if panel.First+panel.K == p.First[panel.supernode+1] {
			p.noteChild(panel.supernode, complete)
		}
		return complete
	}
	for q := range int32(len(last)) {
		lo, hi := panel.tile(q)
		last[q] = p.add(step{kind: stepFinish, target: target, tile: q}, float64(panel.K*panel.K)*float64(hi-lo)/flopsPerCycle, last[0], last[q])
	}
	return p.add(step{kind: stepJoin, target: target}, 0, last...)
}

// addRelay takes a complete panel from the member of its team before this rank, and passes it to the one after.
func (p *partPlanner) addRelay(shared *supernodal.PartPanel, target int32, lodgers []int32) {
	if shared.Team == 1 {
		return
	}
	var held int32 // the task after which the rank can pass it on
	move, carry := p.addBlocks, duty{carryTerms, p.parcels}
	if p.below != nil {
		move, p.parcels = p.addParcel, p.parcels+1
	}
	switch {
	case shared.From >= 0:
		held = move(target, shared.From, p.part.Rank, lodgers...)
		if p.complete[target] = held; p.below != nil {
			p.complete[target] = p.addDuty(carry, target, held)
		}
	case p.below != nil:
		held = p.addDuty(carry, target, p.complete[target])
	default:
		held = p.complete[target]
	}
	if shared.To >= 0 {
		move(target, p.part.Rank, shared.To, held)
	}
}

// announceShared makes a panel a source of those that the rank takes it from.
func (p *partPlanner) announceShared(shared *supernodal.PartPanel, source int32) {
	panel := &p.top.panels[source]
	p.top.eachTarget(panel.columns[panel.K:], func(later int32, rows span) {
		if shared.Updates(p.part.SharedPanel(panelOf(p.Layout, &p.top.panels[later]))) {
			p.incoming[later] = append(p.incoming[later], contribution{source, rows, span{rows.lo, rows.lo}})
		}
	})
}

// addSum adds the rank's updates to a turn's panel or its partial, and then the partials that the rank receives for
// it. It returns the last task of each tile.
func (p *partPlanner) addSum(turn int, sum, start int32, formed *task.Lease) []int32 {
	last := make([]int32, len(p.targets[sum].ends))
	for q := range last {
		c := p.chainUpdates(sum, int32(q), start, p.incoming[p.shared(turn)], 0)
		last[q] = p.endRun(&c)
	}
	for _, q := range p.partials[turn] {
		switch panel := p.shared(turn); {
		case q.to != p.part.Rank:
		case q.from == q.to:
			p.addAbsorption(sum, p.collectors[panel].target, p.loaded[panel], last, p.collectors[panel].lease)
		default:
			lease, readers := p.lodging.pass(turn, q.room(p.Layout), formed)
			source := p.place(turn, &q, lease.Start)
			p.addAbsorption(sum, source, p.addBlocks(source, q.from, q.to, readers...), last, lease)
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
