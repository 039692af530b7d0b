package supernodal

import (
	"cmp"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A Mapping gives each block of a layout to one of several ranks, by proportional mapping (Pothen and Sun, 1993).
//
// The ranks are the real line from 0 to Ranks. A supernode divides its interval among its children in proportion to
// their work, and deals its own panels in turn to the ranks that the interval meets, in proportion to their parts of it.
// A supernode is shared if several ranks work in its subtree.
//
// A large front is dealt in two dimensions, as in the fan-both method (Ashcraft, 1993). Its ranks stand in a grid, with a
// column for each remainder of their numbers. A panel goes to a team of one rank from each column, which takes it from those
// later panels whose numbers leave that remainder. So a rank sends one row's share of the front, and one column's share of
// its sums, and both fall with the root of the ranks. A mapping depends on the tree and the ranks alone.
type Mapping struct {
	*Layout
	Ranks int
	// Cycles is each rank's work, which includes the updates that its panels make to those of other ranks.
	Cycles []float64
	// Shared lists the panels of the shared supernodes, each after all that update it, by when they are needed.
	Shared []SharedPanel
	// Turn is the place of a shared panel in Shared.
	Turn map[int32]int

	owner   []int32           // of each block
	members map[int32][]int32 // of each supernode of the top, the ranks that work in its subtree, ascending
	teams   map[int32][]int32 // of each panel that has one: its owner, and then the ranks for the next panels in turn
}

// A SharedPanel is a panel of a shared supernode.
type SharedPanel struct {
	Supernode, Panel int32
	lead             float64 // the time from its start to the end of the factorization
}

// sliver is the part of a rank that is not worth the messages of sharing.
const sliver = 0.01

// A grid has at most gridShape times as many columns as rows, so fewer than eight ranks have none. A square one would save
// a twentieth of the traffic, and its copies of panels would cost a sixth more memory.
const gridShape = 0.55

type interval struct{ lo, hi float64 }

// ranks returns the first and the last rank that hold more than a sliver of the interval, or else its middle.
func (v interval) ranks(count int) (first, last int) {
	if first, last = int(v.lo+sliver), int(math.Ceil(v.hi-sliver))-1; first >= last {
		first = min(count-1, int((v.lo+v.hi)/2))
		return first, first
	}
	return first, last
}

func (v interval) share(rank int) float64 {
	return min(v.hi, float64(rank+1)) - max(v.lo, float64(rank))
}

// cyclesOf estimates the time to factor panels and make their updates.
func cyclesOf(panels []Panel) (cycles float64) {
	for _, p := range panels {
		cycles += symbolic.FrontCycles(int(p.K), int(p.M))
	}
	return cycles
}

// NewMapping maps a layout, which may be that of an outline, to so many ranks.
func NewMapping(l *Layout, ranks int) *Mapping {
	m := &Mapping{Layout: l, Ranks: ranks, Cycles: make([]float64, ranks), Turn: map[int32]int{},
		owner: make([]int32, len(l.BlockSizes)), members: map[int32][]int32{}, teams: map[int32][]int32{}}
	intervals := m.divide()
	due := make([]float64, ranks) // the work that each rank would have had so far, if work could be cut anywhere
	for _, u := range l.Units {
		if u.Top {
			m.dealPanels(u.Lo, intervals[u.Lo], due)
			continue
		}
		panels := l.Panels[l.PanelStart[u.Lo]:l.PanelStart[u.Hi]]
		owner := m.deal(cyclesOf(panels), interval{intervals[u.Lo].lo, intervals[u.Hi-1].hi}, due, 0, 1)
		for _, p := range panels {
			m.owner[p.Block] = owner
		}
	}
	m.orderShared(intervals)
	m.spareFirst()
	return m
}

// divide returns the interval of each supernode.
func (m *Mapping) divide() []interval {
	subtree, intervals := make([]float64, m.Len()), make([]interval, m.Len())
	var roots []int32
	for s, parent := range m.Parent {
		if subtree[s] += cyclesOf(m.PanelsOf(int32(s))); parent >= 0 {
			subtree[parent] += subtree[s]
		} else {
			roots = append(roots, int32(s))
		}
	}
	split := func(v interval, children []int32) {
		var total, before float64
		for _, c := range children {
			total += subtree[c]
		}
		for _, c := range children {
			intervals[c].lo = v.lo + (v.hi-v.lo)*before/total
			before += subtree[c]
			intervals[c].hi = v.lo + (v.hi-v.lo)*before/total
		}
	}
	split(interval{0, float64(m.Ranks)}, roots)
	for s := int32(m.Len()) - 1; s >= 0; s-- {
		split(intervals[s], m.Children(s))
	}
	return intervals
}

// deal gives work to the rank of an interval that is furthest behind its due, which is cyclic where shares are equal.
// It looks only at one column of a grid.
func (m *Mapping) deal(cycles float64, v interval, due []float64, column, columns int) int32 {
	first, last := v.ranks(m.Ranks)
	v = interval{max(v.lo, float64(first)), min(v.hi, float64(last+1))}
	best := -1
	for rank := first; rank <= last; rank++ {
		share := 1.0
		if first < last {
			share = v.share(rank) / (v.hi - v.lo)
		}
		if due[rank] += cycles * share; rank%columns == column && (best < 0 || due[rank]-m.Cycles[rank] > due[best]-m.Cycles[best]) {
			best = rank
		}
	}
	m.Cycles[best] += cycles
	return int32(best)
}

// gridColumns returns the size of a panel's team. It is a power of two, so that the columns of a parent's grid lie within
// its children's, and a rank's sums for both go to the same panels. Each member has a full panel or more to update.
func gridColumns(p *Panel, v interval) int {
	columns := 1
	for float64(4*columns*columns) <= gridShape*(v.hi-v.lo) && 2*columns*symbolic.MaxPanel <= int(p.M) {
		columns *= 2
	}
	return columns
}

func (m *Mapping) dealPanels(s int32, v interval, due []float64) {
	var members []int32
	for i := m.PanelStart[s]; i < m.PanelStart[s+1]; i++ {
		team := make([]int32, gridColumns(&m.Panels[i], v))
		for j := range team {
			team[j] = m.deal(cyclesOf(m.Panels[i:i+1])/float64(len(team)), v, due, (int(i)+j)%len(team), len(team))
		}
		if m.owner[m.Panels[i].Block], members = team[0], append(members, team...); len(team) > 1 {
			m.teams[i] = team
		}
	}
	for _, c := range m.Children(s) {
		members = append(append(members, m.members[c]...), m.Owner(&m.PanelsOf(c)[0]))
	}
	slices.Sort(members)
	m.members[s] = slices.Clone(slices.Compact(members))
}

// spareFirst gives rank 0, which also holds the vectors, the place of the rank that stores least.
func (m *Mapping) spareFirst() {
	elements := m.Elements()
	least := int32(slices.Index(elements, slices.Min(elements)))
	exchange := func(ranks []int32) {
		for i, rank := range ranks {
			if rank == 0 || rank == least {
				ranks[i] = least - rank
			}
		}
	}
	exchange(m.owner)
	for _, team := range m.teams {
		exchange(team)
	}
	for _, members := range m.members {
		exchange(members)
		slices.Sort(members)
	}
	m.Cycles[0], m.Cycles[least] = m.Cycles[least], m.Cycles[0]
}

// orderShared starts each shared panel as late as the panels above it allow. A postorder would not do: a rank that
// is in two groups would make the second wait for the first.
func (m *Mapping) orderShared(intervals []interval) {
	leads := map[int32]float64{}
	for _, u := range slices.Backward(m.Units) {
		if s := u.Lo; m.IsShared(s) {
			leads[s] = leads[m.Parent[s]]
			for i := m.PanelStart[s+1] - 1; i >= m.PanelStart[s]; i-- {
				leads[s] += cyclesOf(m.Panels[i:i+1]) / max(1, intervals[s].hi-intervals[s].lo)
				m.Shared = append(m.Shared, SharedPanel{s, i, leads[s]})
			}
		}
	}
	slices.SortFunc(m.Shared, func(a, b SharedPanel) int { return cmp.Or(cmp.Compare(b.lead, a.lead), cmp.Compare(a.Panel, b.Panel)) })
	for turn, p := range m.Shared {
		m.Turn[p.Panel] = turn
	}
}

// Owner returns the rank that holds a panel.
func (m *Mapping) Owner(p *Panel) int32 { return m.owner[p.Block] }

// Team returns the ranks that take the panel of that number from later ones, its owner first, or nil if the owner does it all.
func (m *Mapping) Team(panel int32) []int32 { return m.teams[panel] }

// Updater returns the rank that takes one panel from a later one.
func (m *Mapping) Updater(source, target int32) int32 {
	if team := m.teams[source]; team != nil {
		return team[int(target-source)%len(team)]
	}
	return m.Owner(&m.Panels[source])
}

// IsShared reports whether several ranks work in the subtree of s.
func (m *Mapping) IsShared(s int32) bool { return len(m.members[s]) > 1 }

// Involves reports whether a rank works in the subtree of s.
func (m *Mapping) Involves(s, rank int32) bool {
	_, member := slices.BinarySearch(m.members[s], rank)
	return member || m.Owner(&m.PanelsOf(s)[0]) == rank
}

// Pivots calls visit on the ranges of pivots that a rank owns, ascending.
func (m *Mapping) Pivots(rank int32, visit func(lo, hi int32)) {
	for _, u := range m.Units {
		if !m.Involves(u.Lo, rank) {
			continue
		}
		if !m.IsShared(u.Lo) {
			visit(m.First[u.Lo], m.First[u.Hi])
			continue
		}
		for _, p := range m.PanelsOf(u.Lo) {
			if m.Owner(&p) == rank {
				visit(p.First, p.First+p.K)
			}
		}
	}
}

// Elements returns the numbers that each rank stores, with its copies of the panels whose teams it is in.
func (m *Mapping) Elements() []int {
	elements := make([]int, m.Ranks)
	for b, size := range m.BlockSizes {
		elements[m.owner[b]] += size
	}
	for panel, team := range m.teams {
		for _, rank := range team[1:] {
			elements[rank] += m.BlockSizes[m.Panels[panel].Block]
		}
	}
	return elements
}

// CriticalPath returns the fraction of the arithmetic on the longest chain that ranks cannot share, and the elements of
// each message along it. A shared panel adds its last update, its triangle and its solve.
func (m *Mapping) CriticalPath() (fraction float64, messages []int) {
	path, via := make([]float64, m.Len()+1), slices.Repeat([]int32{-1}, m.Len()+1)
	total := 0.0
	for s, parent := range m.Parent {
		s := int32(s)
		flops := symbolic.FrontFlops(m.Size(s))
		if total += flops; m.IsShared(s) {
			flops = 0
			for _, p := range m.PanelsOf(s) {
				flops += float64(p.K) * float64(p.K) * float64(p.K+3*p.M)
			}
		}
		switch path[s] += flops; {
		case parent >= 0 && !m.IsShared(parent):
			path[parent] += path[s]
			continue
		case parent < 0:
			parent = int32(m.Len())
		}
		if path[s] > path[parent] {
			path[parent], via[parent] = path[s], s
		}
	}
	for s := via[m.Len()]; s >= 0 && m.IsShared(s); s = via[s] {
		for _, p := range m.PanelsOf(s) {
			messages = append(messages, m.PanelSize(&p))
		}
	}
	return path[m.Len()] / max(1, total), messages
}
