package supernodal

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A Part is all that one rank knows of a mapping: a tree of its own subtrees and the shared supernodes above them, which
// numbers its supernodes, panels and pivots without gaps. The rank owns every panel that is not shared.
type Part struct {
	*Layout
	Rank, Ranks int32
	// Labels are the numbers of its pivots in the whole tree, ascending.
	Labels []int32
	// Shared lists the panels of its shared supernodes, by their turns.
	Shared []PartPanel

	memberLists []int32
	places      map[int32]int // in Shared
}

// A PartPanel is a shared panel as one rank sees it.
type PartPanel struct {
	Supernode, Panel int32
	// Number and Turn are those in the mapping.
	Number, Turn, Owner int32
	// Team is the size of its team, in which the rank has a Seat, gets a copy From a rank, and passes one on To another.
	// Each of the three may be -1.
	Team, Seat, From, To int32

	firstMember, endMember int32
}

// Part returns that of a rank, without its layout. See [Part.Place].
func (m *Mapping) Part(rank int32) *Part {
	t := &symbolic.Tree{First: []int32{0}, RelStart: []int{0}}
	p := &Part{Layout: &Layout{Tree: t}, Rank: rank, Ranks: int32(m.Ranks)}
	units := slices.DeleteFunc(slices.Clone(m.Units), func(u symbolic.Unit) bool { return !m.Involves(u.Lo, rank) })
	tops, panels, supernodes, pivots, places := map[int32]PartPanel{}, int32(0), int32(0), int32(0), 0
	for _, u := range units {
		if first := int32(len(p.memberLists)); u.Top {
			if m.IsShared(u.Lo) {
				p.memberLists = append(p.memberLists, m.members[u.Lo]...)
			}
			tops[u.Lo] = PartPanel{Supernode: supernodes, Panel: panels, firstMember: first, endMember: int32(len(p.memberLists))}
		}
		supernodes, panels = supernodes+u.Hi-u.Lo, panels+m.PanelStart[u.Hi]-m.PanelStart[u.Lo]
		pivots, places = pivots+m.First[u.Hi]-m.First[u.Lo], places+m.RelStart[u.Hi]-m.RelStart[u.Lo]
	}
	p.Labels, t.Rel = make([]int32, 0, pivots), make([]int32, 0, places)
	for _, u := range units {
		shift := int32(t.Len()) - u.Lo
		t.Units = append(t.Units, symbolic.Unit{Lo: u.Lo + shift, Hi: u.Hi + shift, Top: u.Top})
		for s := u.Lo; s < u.Hi; s++ {
			parent := m.Parent[s]
			if parent >= u.Hi {
				parent = tops[parent].Supernode
			} else if parent >= 0 {
				parent += shift
			}
			for k := m.First[s]; k < m.First[s+1]; k++ {
				p.Labels = append(p.Labels, k)
			}
			t.Rel = append(t.Rel, m.InParent(s)...)
			t.First, t.Parent, t.RelStart = append(t.First, int32(len(p.Labels))), append(t.Parent, parent), append(t.RelStart, len(t.Rel))
		}
	}
	for turn, shared := range m.Shared {
		if q, involved := tops[shared.Supernode]; involved {
			q.Panel += shared.Panel - m.PanelStart[shared.Supernode]
			q.Number, q.Turn, q.Owner = shared.Panel, int32(turn), m.Owner(&m.Panels[shared.Panel])
			p.Shared = append(p.Shared, q.inTeam(m.Team(shared.Panel), rank))
		}
	}
	return p
}

// inTeam has the panel pass along its team, which is the order in which the members need it.
func (q PartPanel) inTeam(team []int32, rank int32) PartPanel {
	i := slices.Index(team, rank)
	if q.Team, q.Seat, q.From, q.To = int32(max(1, len(team))), int32(i), -1, -1; i > 0 {
		q.From = team[i-1]
	}
	if i >= 0 && i+1 < len(team) {
		q.To = team[i+1]
	}
	return q
}

// Carry describes a part, without its layout, in a parcel.
func (p *Part) Carry(c *message.Parcel) {
	if c.Reads() {
		p.Layout = &Layout{Tree: new(symbolic.Tree)}
	}
	message.Value(c, &p.Rank)
	message.Value(c, &p.Ranks)
	message.List(c, &p.First)
	message.List(c, &p.Parent)
	message.List(c, &p.RelStart)
	message.List(c, &p.Units)
	message.List(c, &p.Labels)
	message.List(c, &p.Shared)
	message.List(c, &p.memberLists)
	message.List(c, &p.Rel)
}

// Place lays out the part's tree. The blocks of other ranks' panels are empty, unless they are to take copies.
func (p *Part) Place(lay func(*symbolic.Tree) *Layout, copies bool) {
	p.Perm = make([]int32, len(p.Labels))
	for k := range p.Perm {
		p.Perm[k] = int32(k)
	}
	p.LinkChildren()
	p.Layout = lay(p.Tree)
	p.index()
	for _, q := range p.Shared {
		if q.Owner != p.Rank && (q.From < 0 || !copies) {
			p.BlockSizes[p.Panels[q.Panel].Block] = 0
		}
	}
}

func (p *Part) index() {
	p.places = make(map[int32]int, len(p.Shared))
	for i, q := range p.Shared {
		p.places[q.Panel] = i
	}
}

// Pivoted returns the part for the factor that pivoting has made of this one, as far as solves need it. There, supernode s
// is one panel, and came from the panel origins[s].
func (p *Part) Pivoted(l *Layout, origins []int32) *Part {
	pivoted := &Part{Layout: l, Rank: p.Rank, memberLists: p.memberLists}
	for s, origin := range origins {
		if q := p.SharedPanel(origin); q != nil {
			pivoted.Shared = append(pivoted.Shared, *q)
			q = &pivoted.Shared[len(pivoted.Shared)-1]
			q.Supernode, q.Panel = int32(s), l.PanelStart[s]
		}
	}
	pivoted.index()
	return pivoted
}

// SharedPanel returns the panel of that number in the part, or nil if it is not shared.
func (p *Part) SharedPanel(panel int32) *PartPanel {
	if i, shared := p.TurnOf(panel); shared {
		return &p.Shared[i]
	}
	return nil
}

// TurnOf returns the place of a panel in Shared, if it has one.
func (p *Part) TurnOf(panel int32) (place int, shared bool) {
	if p.Panels[panel].Padded {
		place, shared = p.places[panel]
	}
	return place, shared
}

// IsShared reports whether several ranks work in the subtree of s.
func (p *Part) IsShared(s int32) bool { return p.SharedPanel(p.PanelStart[s]) != nil }

func (p *Part) members(s int32) []int32 {
	q := p.SharedPanel(p.PanelStart[s])
	return p.memberLists[q.firstMember:q.endMember]
}

// Owns reports whether the rank holds the panel of that number.
func (p *Part) Owns(panel int32) bool {
	q := p.SharedPanel(panel)
	return q == nil || q.Owner == p.Rank
}

// Updates reports whether the rank takes a panel, which it has, from a later one.
func (q *PartPanel) Updates(target *PartPanel) bool {
	return q.Team == 1 || (target.Number-q.Number)%q.Team == q.Seat
}

// Pivots calls visit on the ranges of pivots that the rank owns, or else on the others, ascending.
func (p *Part) Pivots(owned bool, visit func(lo, hi int32)) {
	for _, u := range p.Units {
		if !u.Top && owned {
			visit(p.First[u.Lo], p.First[u.Hi])
		}
		for i := p.PanelStart[u.Lo]; u.Top && i < p.PanelStart[u.Hi]; i++ {
			if panel := &p.Panels[i]; p.Owns(i) == owned {
				visit(panel.First, panel.First+panel.K)
			}
		}
	}
}

// Owned appends the elements of a list by pivots that belong to the rank's own.
func Owned[E any](p *Part, to, byPivots []E) []E {
	p.Pivots(true, func(lo, hi int32) { to = append(to, byPivots[lo:hi]...) })
	return to
}
