package modify

// Fill. The supernodes keep their pivots. One that gains columns hands them to the supernode of the first, which becomes its
// parent, so old ancestors stay ancestors and any postorder keeps the columns of each front ascending. The result is a tree
// like any other, which solves, inverts and saves by the same code.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

const (
	// mostNewRows are one dense supernode. More are worth an analysis.
	mostNewRows = 96
	// joinedRows is the size up to which the last supernode takes in new rows, so that a map is no chain of tiny fronts.
	joinedRows = 32
	// leastFill entries may be added to a factor of any size. Beyond that, an analysis follows a change that would double it.
	leastFill = 1 << 16
)

// A growth is a tree with fill, in the numbers of the old tree's supernodes and pivots.
type growth struct {
	old           *symbolic.Tree
	first, parent []int32
	columns       []int32           // of the old tree
	grown         map[int32][]int32 // the later columns of the supernodes whose fronts have changed
	// places has, for each of those, the new place of each column of the old front.
	places map[int32][]int32

	entries int // that were added
	flops   float64

	tree   *symbolic.Tree
	origin []int32 // the old number of each of its supernodes
}

// grow returns the tree of so many rows that has room for some columns, given their pivots, or nil for too much fill.
func grow(old *symbolic.Tree, rows int, columns []column, pivots []int32) *growth {
	g := &growth{old: old, first: slices.Clone(old.First), parent: slices.Clone(old.Parent), columns: old.Columns(), grown: map[int32][]int32{}, places: map[int32][]int32{}}
	g.addRows(int32(rows))
	incoming := make([][]int32, len(g.parent))
	for _, w := range columns {
		s := g.supernodeOf(w.first)
		incoming[s] = append(incoming[s], pivots[w.lo:w.hi]...)
	}
	most := old.Entries() + leastFill
	for s := range int32(len(incoming)) {
		if incoming[s] != nil && g.merge(s, incoming[s]) {
			incoming[g.parent[s]] = append(incoming[g.parent[s]], g.grown[s]...)
		}
		if incoming[s] = nil; g.entries > most {
			return nil
		}
	}
	g.renumber()
	return g
}

func (g *growth) addRows(rows int32) {
	n, last, before := int32(len(g.old.Perm)), int32(len(g.parent)-1), 0
	switch {
	case rows == n:
		return
	case last >= 0 && rows-g.first[last] <= joinedRows:
		g.first[last+1], before = rows, int(n-g.first[last])
	default:
		g.first, g.parent, last = append(g.first, rows), append(g.parent, -1), last+1
	}
	g.grown[last], g.places[last] = nil, graph.Identity(before)
	g.count(before, 0, int(rows-g.first[last]), 0)
}

func (g *growth) count(oldK, oldM, k, m int) {
	g.entries += symbolic.FrontEntries(k, m) - symbolic.FrontEntries(oldK, oldM)
	g.flops += symbolic.FrontFlops(k, m) - symbolic.FrontFlops(oldK, oldM)
}

func (g *growth) supernodeOf(pivot int32) int32 {
	return (&symbolic.Tree{First: g.first}).SupernodeOf(pivot)
}

func (g *growth) later(s int32) []int32 {
	if columns, ok := g.grown[s]; ok {
		return columns
	}
	return g.columns[g.old.RelStart[s]:g.old.RelStart[s+1]]
}

// merge gives a supernode more columns, and reports whether any was new.
func (g *growth) merge(s int32, more []int32) bool {
	own, k := g.later(s), int(g.first[s+1]-g.first[s])
	more = slices.DeleteFunc(more, func(j int32) bool { return j < g.first[s+1] })
	slices.Sort(more)
	merged, places := make([]int32, 0, len(own)+len(more)), slices.Grow(graph.Identity(k), len(own))
	more = slices.Compact(more)
	for _, j := range own {
		for ; len(more) > 0 && more[0] <= j; more = more[1:] {
			if more[0] < j {
				merged = append(merged, more[0])
			}
		}
		merged, places = append(merged, j), append(places, int32(k+len(merged)))
	}
	if merged = append(merged, more...); len(merged) == len(own) {
		return false
	}
	g.grown[s], g.places[s], g.parent[s] = merged, places, g.supernodeOf(merged[0])
	g.count(k, len(own), k, len(merged))
	return true
}

// renumber makes the tree.
func (g *growth) renumber() {
	count, n := len(g.parent), int32(len(g.old.Perm))
	g.origin = make([]int32, count)
	symbolic.Postorder(g.origin, g.parent, nil)
	number, changed := graph.Inverse(g.origin), make([]bool, count)
	size := len(g.columns)
	for s, columns := range g.grown {
		changed[s], size = true, size+len(columns)
	}
	t := &symbolic.Tree{Perm: graph.Raw(int(g.first[count]))[:0], First: make([]int32, count+1), Parent: make([]int32, count),
		RelStart: make([]int, count+1), Rel: memory.Raw[int32](size)[:0]}
	for i, s := range g.origin {
		t.Perm = append(t.Perm, g.old.Perm[min(n, g.first[s]):min(n, g.first[s+1])]...)
		for row := max(n, g.first[s]); row < g.first[s+1]; row++ {
			t.Perm = append(t.Perm, row)
		}
		switch p := g.parent[s]; {
		case p < 0:
		case changed[s]:
			t.Rel = g.appendPlaces(t.Rel, g.grown[s], p)
		case changed[p]:
			places := g.places[p]
			for _, place := range g.old.InParent(s) {
				t.Rel = append(t.Rel, places[place])
			}
		default:
			t.Rel = append(t.Rel, g.old.InParent(s)...)
		}
		if t.First[i+1], t.RelStart[i+1], t.Parent[i] = int32(len(t.Perm)), len(t.Rel), -1; g.parent[s] >= 0 {
			t.Parent[i] = number[g.parent[s]]
		}
	}
	t.Schedule()
	g.tree = t
}

// appendPlaces appends the places of some columns in the front of p.
func (g *growth) appendPlaces(places, columns []int32, p int32) []int32 {
	later, at := g.later(p), int32(0)
	for _, j := range columns {
		if j < g.first[p+1] {
			places = append(places, j-g.first[p])
			continue
		}
		for later[at] < j {
			at++
		}
		places = append(places, g.first[p+1]-g.first[p]+at)
	}
	return places
}
