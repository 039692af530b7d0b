package supernodal

import "slices"

// A Part is one rank's view of a mapping.
type Part struct {
	// The layout has only the units that involve the rank, and the blocks of other ranks are empty. Its Perm leads to
	// the rank's own rows: first the Owned ones, in the order of Pivots, then the others of its shared supernodes.
	*Layout
	Mapping     *Mapping
	Rank        int32
	Owned, Rows int
}

// Part returns a rank's view.
func (m *Mapping) Part(rank int32) *Part {
	tree, layout := *m.Tree, *m.Layout
	p := &Part{Layout: &layout, Mapping: m, Rank: rank}
	layout.Tree, layout.BlockSizes, layout.solves = &tree, make([]int, len(m.BlockSizes)), new(plannedSolves)
	for b, size := range m.BlockSizes {
		if m.owner[b] == rank {
			layout.BlockSizes[b] = size
		}
	}
	tree.Perm, tree.Parent, tree.Units = make([]int32, m.First[m.Len()]), slices.Repeat([]int32{-1}, m.Len()), nil
	number := func(lo, hi int32) {
		for k := lo; k < hi; k++ {
			tree.Perm[k] = int32(p.Rows)
			p.Rows++
		}
	}
	m.Pivots(rank, number)
	p.Owned = p.Rows
	for _, u := range m.Units {
		if m.involves(u.Lo, rank) {
			tree.Units = append(tree.Units, u)
			copy(tree.Parent[u.Lo:u.Hi], m.Parent[u.Lo:])
		}
	}
	for _, shared := range m.Shared {
		if panel := &m.Panels[shared.Panel]; m.involves(shared.Supernode, rank) && !p.Owns(panel) {
			number(panel.First, panel.First+panel.K)
		}
	}
	tree.LinkChildren()
	return p
}

// Owns reports whether the rank holds a panel.
func (p *Part) Owns(panel *Panel) bool { return p.Mapping.Owner(panel) == p.Rank }
