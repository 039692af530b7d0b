package definite

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
)

// A partial is the sum of one rank's updates to a panel of another: the fan-in method (Ashcraft, Eisenstat and Liu, 1990).
// It is a panel itself, with only the rows and columns that the updates reach, and travels as it is stored.
//
// The updates that leave batches cannot wait, so their partial is collected all along, even by the panel's owner; it is
// small, since a small subtree meets little of a separator. The partial of a rank's top panels is formed just before it is sent.
type partial struct {
	from, to  int32 // to is the panel's owner, or a rank that adds it to its own partial
	collected bool
	first, k  int32   // its rows, as top columns
	later     []int32 // ascending
	origin    int32   // the supernode whose front it is cut from, or -1 for several
	latest    int     // the turn of its last source, or -1 if none is shared
}

// A feed is an update of a shared panel, before any is computed.
type feed struct {
	rank, supernode int32
	collected       bool
	turn            int
	rows, later     []int32
}

// panelOf returns the number in the layout of a panel of the top.
func panelOf(l *supernodal.Layout, p *topPanel) int32 {
	i, _ := slices.BinarySearchFunc(l.PanelsOf(p.supernode), p.First, func(q supernodal.Panel, first int32) int { return cmp.Compare(q.First, first) })
	return l.PanelStart[p.supernode] + int32(i)
}

// findPartials lists the partials of each shared panel, by its turn, in the order in which they are added.
func findPartials(m *supernodal.Mapping, top *topColumns) [][]partial {
	turns := make([]int, len(top.panels))
	for i := range top.panels {
		if turns[i] = -1; m.IsShared(top.panels[i].supernode) {
			turns[i] = m.Turn[panelOf(m.Layout, &top.panels[i])]
		}
	}
	feeds := make([][]feed, len(m.Shared))
	spread := func(f feed, source int32, columns []int32) {
		top.eachTarget(columns, func(target int32, rows span) {
			turn := turns[target]
			if turn < 0 {
				return
			}
			if f.rank = m.Updater(source, m.Shared[turn].Panel); f.collected || m.Owner(top.panels[target].Panel) != f.rank {
				f.rows, f.later = columns[rows.lo:rows.hi], columns[rows.hi:]
				feeds[turn] = append(feeds[turn], f)
			}
		})
	}
	for _, u := range m.Units {
		for s := u.Lo; s < u.Hi && !u.Top; s++ {
			if m.Parent[s] >= u.Hi {
				spread(feed{supernode: s, collected: true, turn: -2}, m.PanelStart[s], top.front[s])
			}
		}
	}
	for i, p := range slices.Backward(top.panels) {
		spread(feed{supernode: p.supernode, turn: turns[i]}, panelOf(m.Layout, &p), p.columns[p.K:])
	}
	partials := make([][]partial, len(feeds))
	for turn, list := range feeds {
		partials[turn] = sumFeeds(m, list, m.Owner(&m.Panels[m.Shared[turn].Panel]))
	}
	return partials
}

// sumFeeds takes the feeds of top panels in descending order, so that a front is seen before those that it contains.
func sumFeeds(m *supernodal.Mapping, feeds []feed, owner int32) (partials []partial) {
	type sender struct {
		rank      int32
		collected bool
	}
	index := map[sender]int{}
	var covering []int32 // of each partial, the last supernode that widened it
	for _, f := range feeds {
		first, end := f.rows[0], f.rows[len(f.rows)-1]+1
		i, known := index[sender{f.rank, f.collected}]
		if !known {
			index[sender{f.rank, f.collected}], covering = len(partials), append(covering, f.supernode)
			partials = append(partials, partial{from: f.rank, to: owner, collected: f.collected, first: first, k: end - first, later: f.later, origin: f.supernode, latest: f.turn})
			continue
		}
		p, above := &partials[i], f.supernode
		for above < covering[i] {
			above = m.Parent[above]
		}
		if p.latest = max(p.latest, f.turn); above != covering[i] {
			end, p.first = max(end, p.first+p.k), min(first, p.first)
			p.k, p.later, p.origin, covering[i] = end-p.first, union(p.later, f.later), -1, f.supernode
		}
	}
	slices.SortFunc(partials, func(a, b partial) int { return cmp.Or(cmp.Compare(a.latest, b.latest), cmp.Compare(a.from, b.from)) })
	// Partials of one shape are summed along a chain, so that the owner does not receive one from every rank.
	// The last is on the critical path, and goes straight.
	for i := 0; i+2 < len(partials); i++ {
		if p, next := &partials[i], &partials[i+1]; p.origin >= 0 && p.origin == next.origin && !p.collected {
			p.to = next.from
		}
	}
	return partials
}

// union returns the members of two ascending lists, and changes neither.
func union(a, b []int32) []int32 {
	var extra []int32
	for _, column := range b {
		if _, found := slices.BinarySearch(a, column); !found {
			extra = append(extra, column)
		}
	}
	if len(extra) == 0 {
		return a
	}
	merged := make([]int32, 0, len(a)+len(extra))
	for _, column := range extra {
		before, _ := slices.BinarySearch(a, column)
		merged, a = append(append(merged, a[:before]...), column), a[before:]
	}
	return append(merged, a...)
}

func (p *partial) shape() *supernodal.Panel {
	return &supernodal.Panel{K: p.k, M: int32(len(p.later)), Padded: true}
}

// room returns the elements that a partial takes in a buffer, where it has vectors to spare as a block of a store does.
func (p *partial) room(l *supernodal.Layout) int {
	return (l.PanelSize(p.shape())/kernel.MaxLanes + 2) * kernel.MaxLanes
}

// A Load is what a mapping asks of one rank. Sizes count elements.
type Load struct {
	// Stored are its panels, and its copies of others.
	Stored int
	// Messages and Sent are those of a Cholesky factorization.
	Messages, Sent int
	// Spare is what its buffers take beyond its panels.
	Spare int
}

// add counts a partial in the demand of a rank, which may have no part in it.
func (d *demand) add(p *partial, room int, rank int32) {
	switch {
	case p.from == rank && p.collected:
		d.held += room
	case p.from == rank:
		d.out = room
	case p.to == rank:
		d.in = max(d.in, room)
	}
}

func sumLoads(m *supernodal.Mapping, partials [][]partial) []Load {
	loads, demands, latest := make([]Load, m.Ranks), make([][]demand, m.Ranks), slices.Repeat([]int{-1}, m.Ranks)
	send := func(rank int32, p *supernodal.Panel) {
		loads[rank].Messages, loads[rank].Sent = loads[rank].Messages+1, loads[rank].Sent+m.PanelSize(p)
	}
	for turn, list := range partials {
		demandOf := func(rank int32) *demand {
			if latest[rank] < turn {
				latest[rank], demands[rank] = turn, append(demands[rank], demand{})
			}
			return &demands[rank][len(demands[rank])-1]
		}
		for _, p := range list {
			if demandOf(p.from).add(&p, p.room(m.Layout), p.from); p.to != p.from {
				demandOf(p.to).add(&p, p.room(m.Layout), p.to)
				send(p.from, p.shape())
			}
		}
		panel, team := &m.Panels[m.Shared[turn].Panel], m.Team(m.Shared[turn].Panel)
		demandOf(m.Owner(panel)).panel = m.BlockSizes[panel.Block]
		for ; len(team) > 1; team = team[1:] {
			send(team[0], panel)
			demandOf(team[1]).panel = m.BlockSizes[panel.Block]
		}
	}
	for rank, stored := range m.Elements() {
		loads[rank].Stored, loads[rank].Spare = stored, spareFor(demands[rank], gapLimit(stored, m.Ranks))
	}
	return loads
}
