package definite

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// An Assignment is a rank's part of a tree, and the messages that it cannot tell from that.
type Assignment struct {
	supernodal.Part
	postings  []posting // by turns
	columns   []int32   // the later ones of the postings
	handovers []handover
	firsts    []int32 // of each shared panel: its first pivot, as a top column of the whole tree
}

// A posting is a partial that the rank sends or receives. Its columns are those of the whole tree.
type posting struct {
	turn, from, to, first, k int32
	later                    span // of the assignment's columns, unless it is whole
	collected, whole         bool
}

// A handover is the rows that one rank has delayed to a shared panel of another.
type handover struct{ turn, from, to int32 }

// An Assigner makes the assignments of a mapping.
type Assigner struct {
	mapping  *supernodal.Mapping
	firsts   []int32     // by turn
	partials [][]partial // by turn
	// Loads has that of each rank.
	Loads []Load
}

// NewAssigner takes a mapping whose tree is complete.
func NewAssigner(m *supernodal.Mapping) *Assigner {
	top := newTopColumns(m.Layout, grainFor(1, 0))
	a := &Assigner{mapping: m, firsts: make([]int32, len(m.Shared)), partials: findPartials(m, top)}
	for i := range top.panels {
		if p := &top.panels[i]; m.IsShared(p.supernode) {
			a.firsts[m.Turn[panelOf(m.Layout, p)]] = p.columns[0]
		}
	}
	a.Loads = sumLoads(m, a.partials)
	return a
}

// Assign returns that of a rank.
func (a *Assigner) Assign(rank int32) *Assignment {
	m := a.mapping
	s := &Assignment{Part: *m.Part(rank)}
	for turn, shared := range s.Shared {
		s.firsts = append(s.firsts, a.firsts[shared.Turn])
		for _, q := range a.partials[shared.Turn] {
			if q.from != rank && q.to != rank {
				continue
			}
			whole := &m.Panels[shared.Number]
			p := posting{int32(turn), q.from, q.to, q.first, q.k, span{lo: int32(len(s.columns))}, q.collected, q.k == whole.K && len(q.later) == int(whole.M)}
			if !p.whole {
				s.columns = append(s.columns, q.later...)
			}
			p.later.hi = int32(len(s.columns))
			s.postings = append(s.postings, p)
		}
		for _, from := range predecessors(m, m.Shared[shared.Turn]) {
			if from != shared.Owner && (from == rank || shared.Owner == rank) {
				s.handovers = append(s.handovers, handover{int32(turn), from, shared.Owner})
			}
		}
	}
	return s
}

// predecessors returns the owners of the panels that may delay rows to a shared one, ascending.
func predecessors(m *supernodal.Mapping, p supernodal.SharedPanel) (owners []int32) {
	if p.Panel > m.PanelStart[p.Supernode] {
		return []int32{m.Owner(&m.Panels[p.Panel-1])}
	}
	for _, c := range m.Children(p.Supernode) {
		owners = append(owners, m.Owner(&m.Panels[m.PanelStart[c+1]-1]))
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// Carry describes an assignment in a parcel.
func (s *Assignment) Carry(c *message.Parcel) {
	message.List(c, &s.postings)
	message.List(c, &s.columns)
	message.List(c, &s.handovers)
	message.List(c, &s.firsts)
	s.Part.Carry(c)
}

// partials returns the postings by turns, in the numbering of the rank's own top. Shared gives the panel of each turn there.
func (s *Assignment) partials(shared func(turn int) *topPanel) [][]partial {
	type start struct{ whole, own int32 }
	starts := make([]start, len(s.firsts))
	for turn, first := range s.firsts {
		starts[turn] = start{first, shared(turn).columns[0]}
	}
	slices.SortFunc(starts, func(a, b start) int { return cmp.Compare(a.whole, b.whole) })
	partials := make([][]partial, len(s.Shared))
	for _, p := range s.postings {
		panel := shared(int(p.turn))
		later := panel.columns[panel.K:]
		if !p.whole {
			later = slices.Clone(s.columns[p.later.lo:p.later.hi])
		}
		for j, at := 0, 0; j < len(later) && !p.whole; j++ {
			for at+1 < len(starts) && starts[at+1].whole <= later[j] {
				at++
			}
			later[j] += starts[at].own - starts[at].whole
		}
		partials[p.turn] = append(partials[p.turn], partial{from: p.from, to: p.to, collected: p.collected, first: p.first - s.firsts[p.turn] + panel.columns[0], k: p.k, later: later})
	}
	return partials
}
