package modify

// Where a change goes: from the supernode of each column's first pivot to the root.

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A budget sums the cycles of factoring a tree, from the root down and only as far as it is asked.
type budget struct {
	tree   *symbolic.Tree
	cycles float64
	summed int
}

// factorsWithin reports whether a factorization takes under so many cycles.
func (b *budget) factorsWithin(t *symbolic.Tree, cycles float64) bool {
	if b.tree != t {
		*b = budget{tree: t}
	}
	for ; b.cycles < cycles && b.summed < t.Len(); b.summed++ {
		b.cycles += symbolic.FrontCycles(t.Size(int32(t.Len() - 1 - b.summed)))
	}
	return b.cycles < cycles
}

// pivotOf takes new rows for the pivots after the last.
func pivotOf[T crs.Scalar](s *supernodal.Store[T], row int32) int32 {
	if int(row) >= len(s.Perm) {
		return row
	}
	return s.PivotOf(int(row))
}

// A column of W has the entries [lo, hi) of those of a change. Its first pivot is in the supernode.
type column struct {
	first, supernode int32
	lo, hi           int
}

// A change is W in a layout's terms. Its columns are in the order of their first pivots, which keeps those of a subtree together.
type change[T crs.Scalar] struct {
	columns []column
	// places are the entries' pivots until they are placed, and then their places in their column's first front.
	places []int32
	values []T
	chain  []int32
}

func (c *change[T]) set(s *supernodal.Store[T], w sparse[T]) {
	index, values := w.entries()
	c.columns, c.places, c.values = c.columns[:0], c.places[:0], values
	for _, i := range index {
		c.places = append(c.places, pivotOf(s, i))
	}
	for k := range w.Len() {
		if lo, hi := w.Start[k]-w.Start[0], w.Start[k+1]-w.Start[0]; lo < hi {
			first := slices.Min(c.places[lo:hi])
			c.columns = append(c.columns, column{first, s.SupernodeOf(first), lo, hi})
		}
	}
	slices.SortFunc(c.columns, func(x, y column) int { return cmp.Or(cmp.Compare(x.first, y.first), cmp.Compare(x.lo, y.lo)) })
}

// place reports whether each column lies within its first front. Otherwise the places are spoiled.
func (c *change[T]) place(t *symbolic.Tree) bool {
	for _, w := range c.columns {
		if k, m := t.Size(w.supernode); w.hi-w.lo > k+m {
			return false
		}
		c.chain = append(c.chain[:0], w.supernode)
		for p := w.lo; p < w.hi; p++ {
			if c.places[p] = c.placeOf(t, c.places[p]); c.places[p] < 0 {
				return false
			}
		}
	}
	return true
}

// placeOf follows a pivot from its own supernode down the chain of ancestors, and gives -1 where it leaves the fronts.
func (c *change[T]) placeOf(t *symbolic.Tree, pivot int32) int32 {
	own := t.SupernodeOf(pivot)
	for last := c.chain[len(c.chain)-1]; last < own && t.Parent[last] >= 0; last = t.Parent[last] {
		c.chain = append(c.chain, t.Parent[last])
	}
	depth, found := slices.BinarySearch(c.chain, own)
	place := pivot - t.First[own]
	for ; found && depth > 0; depth-- {
		s, later := c.chain[depth-1], 0
		later, found = slices.BinarySearch(t.InParent(s), place)
		place = t.First[s+1] - t.First[s] + int32(later)
	}
	if !found {
		return -1
	}
	return place
}

// A visit is a supernode on the paths of the columns [lo, hi), of which those from own on start there.
type visit struct {
	supernode      int32
	lo, own, hi    int32
	child, sibling int32 // the visits below it form a list, which ends with -1
	panels         []supernodal.Panel
	// These are set by a pass: the rank that its kernels take, and its places in the workspace.
	rank, stride, x, mirrors int
}

// walk lists the supernodes on the paths of some columns, in postorder. Those whose parent is yet to come form a stack.
func walk(visits []visit, l *supernodal.Layout, columns []column) []visit {
	visits = visits[:0]
	for next, top := int32(0), int32(-1); int(next) < len(columns) || top >= 0; {
		s := int32(l.Len())
		if int(next) < len(columns) {
			s = columns[next].supernode
		}
		if top >= 0 {
			s = min(s, l.Parent[visits[top].supernode])
		}
		v := visit{supernode: s, lo: next, own: next, child: -1, sibling: -1, panels: l.PanelsOf(s)}
		for top >= 0 && l.Parent[visits[top].supernode] == s {
			below := &visits[top]
			v.lo, v.child, below.sibling, top = below.lo, top, v.child, below.sibling
		}
		for v.child < 0 && v.panels[0].First+v.panels[0].K <= columns[next].first {
			v.panels = v.panels[1:]
		}
		for int(next) < len(columns) && columns[next].supernode == s {
			next++
		}
		if v.hi = next; l.Parent[s] >= 0 {
			v.sibling, top = top, int32(len(visits))
		}
		visits = append(visits, v)
	}
	return visits
}

// size returns the rows that a visit changes, and their entries.
func (v *visit) size() (rows, entries int) {
	first, last := &v.panels[0], &v.panels[len(v.panels)-1]
	rows = int(last.First + last.K - first.First)
	return rows, symbolic.FrontEntries(rows, int(last.M))
}

// A load is what the passes of a change do, each of which takes [kernel.MaxRank] columns.
type load struct {
	fronts, rows, entries float64 // summed over the passes
	rankedRows, ranked    float64 // rows and entries, summed over the columns
	distinct              float64 // entries
}

func loadOf(visits []visit) (l load) {
	for i := range visits {
		v := &visits[i]
		rows, entries := v.size()
		passes, rank := float64((v.hi-1)/kernel.MaxRank-v.lo/kernel.MaxRank+1), float64(v.hi-v.lo)
		l.add(load{passes, passes * float64(rows), passes * float64(entries), rank * float64(rows), rank * float64(entries), float64(entries)})
	}
	return l
}

// leastFor returns the load of so many times as many columns like these, if all their passes were full.
func (l load) leastFor(times float64) load {
	rows, entries := times*l.rankedRows, times*l.ranked
	return load{rows: rows / kernel.MaxRank, entries: entries / kernel.MaxRank, rankedRows: rows, ranked: entries}
}

func (l *load) add(m load) {
	*l = load{l.fronts + m.fronts, l.rows + m.rows, l.entries + m.entries, l.rankedRows + m.rankedRows, l.ranked + m.ranked, l.distinct + m.distinct}
}

// cycles estimates the time in the unit of [symbolic.FrontCycles]. Like those costs these are fixed, since the bits follow them.
func (l load) cycles() float64 {
	const front, row, rankedRow, entry, rankedEntry = 600, 150, 30, 1.5, 0.2
	return front*l.fronts + row*l.rows + rankedRow*l.rankedRows + entry*l.entries + rankedEntry*l.ranked
}
