package numeric

import (
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// topColumns numbers the pivots of the top of the tree from 0, in order. Only they are ever updated in place, so
// a worker's map from a column to its place in a panel needs no more entries than that.
type topColumns struct {
	count  int
	front  map[int32][]int32 // of each supernode of the top, the whole front; of each child of one, the later columns
	panels []topPanel        // ascending
}

// A topPanel is a panel of the top.
type topPanel struct {
	*supernodal.Panel
	supernode int32
	columns   []int32 // its pivots, then its later columns
	ends      []int32 // tile q is the columns from ends[q-1], or 0, to ends[q]
}

func newTopColumns(l *supernodal.Layout, g grain) *topColumns {
	c := &topColumns{front: map[int32][]int32{}}
	for _, u := range l.Units {
		if u.Top {
			c.count += int(l.First[u.Hi] - l.First[u.Lo])
		}
	}
	first := int32(c.count)
	for _, u := range slices.Backward(l.Units) {
		if !u.Top {
			continue
		}
		s := u.Lo
		k, _ := l.Size(s)
		first -= int32(k)
		front := make([]int32, k, k+len(c.front[s]))
		for j := range front {
			front[j] = first + int32(j)
		}
		front = append(front, c.front[s]...)
		c.front[s] = front
		for _, child := range l.Children(s) {
			c.front[child] = make([]int32, len(l.InParent(child)))
			symbolic.Lift(c.front[child], l.InParent(child), first, k, front[k:])
		}
		panels := l.PanelsOf(s)
		for i := len(panels) - 1; i >= 0; i-- {
			p := &panels[i]
			c.panels = append(c.panels, topPanel{p, s, front[p.First-l.First[s]:], tileEnds(p.K, p.M, g.tileColumns)})
		}
	}
	slices.Reverse(c.panels)
	return c
}

// A grain says how finely the top is cut into tasks. It changes no sum's order, so it may follow the threads.
type grain struct {
	// tileColumns is the width of a tile. A wide one reuses its sources' rows for longer.
	tileColumns int32
	// taskCycles is the work at which a tile's run of updates is cut. A long run keeps the tile in cache, and a short one
	// can start before the last source is ready.
	taskCycles float64
}

// grainFor trades a few per cent of the kernels' speed for a shorter critical path, once the threads can use that.
func grainFor(threads int) grain {
	if threads <= 4 {
		return grain{384, 6e6}
	}
	return grain{192, 2e6}
}

// tileEnds cuts a panel into tiles. The triangle of a wide one is a tile of its own, being on the critical path.
func tileEnds(k, m, tileColumns int32) []int32 {
	if m == 0 || k+m <= tileColumns*3/2 {
		return []int32{k + m}
	}
	ends := []int32{k}
	for end := k + tileColumns; end < k+m-tileColumns/4; end += tileColumns {
		ends = append(ends, end)
	}
	return append(ends, k+m)
}

func (p *topPanel) tile(q int32) (lo, hi int32) {
	if q > 0 {
		lo = p.ends[q-1]
	}
	return lo, p.ends[q]
}

// A span is the positions [lo, hi) of a list.
type span struct{ lo, hi int32 }

func (s span) len() int { return int(s.hi - s.lo) }

// eachTarget cuts ascending columns into the runs that are the pivots of one panel each.
func (c *topColumns) eachTarget(columns []int32, visit func(target int32, rows span)) {
	for lo := 0; lo < len(columns); {
		target := sort.Search(len(c.panels), func(i int) bool { return c.panels[i].columns[0] > columns[lo] }) - 1
		p := &c.panels[target]
		count, _ := slices.BinarySearch(columns[lo:], p.columns[0]+p.K)
		visit(int32(target), span{int32(lo), int32(lo + count)})
		lo += count
	}
}
