package definite

import (
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/store/supernodal"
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
	c := new(topColumns)
	for _, u := range l.Units {
		if u.Top {
			c.count += int(l.First[u.Hi] - l.First[u.Lo])
		}
	}
	if slices.ContainsFunc(l.Units, func(u symbolic.Unit) bool { return u.Top }) {
		c.front = map[int32][]int32{}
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
			c.panels = append(c.panels, topPanel{p, s, front[p.First-l.First[s]:], g.tileEnds(p.K, p.M, int32(l.Lanes))})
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
	// cutsTriangle has several tiles update a triangle. Else it lies in tile 0.
	cutsTriangle bool
}

// grainFor trades some of the kernels' speed for a shorter critical path, once the threads can use that: the less work
// each has, the narrower the tiles.
func grainFor(threads int, cycles float64) grain {
	switch share := cycles / float64(threads); {
	case threads <= 4:
		return grain{384, 6e6, false}
	case share > 64e6:
		return grain{192, 2e6, false}
	case share > 16e6:
		return grain{96, 5e5, true}
	}
	return grain{48, 1e5, true}
}

// tileEnds cuts a panel into tiles. The triangle of a wide one has tiles of its own, being on the critical path.
// Tiles are updated side by side and by whole vectors, so no two may share one.
func (g grain) tileEnds(k, m, lanes int32) (ends []int32) {
	if m == 0 && !g.cutsTriangle || k+m <= g.tileColumns*3/2 {
		return []int32{k + m}
	}
	cut := func(lo, hi, width int32) {
		for end := lo + width; end < hi-width/4; end += width {
			ends = append(ends, end)
		}
		ends = append(ends, hi)
	}
	if g.cutsTriangle {
		cut(0, k, (g.tileColumns/2+lanes-1)/lanes*lanes)
	} else {
		ends = []int32{k}
	}
	if m > 0 {
		cut(k, k+m, g.tileColumns)
	}
	return ends
}

func (p *topPanel) tile(q int32) (lo, hi int32) {
	if q > 0 {
		lo = p.ends[q-1]
	}
	return lo, p.ends[q]
}

// nextInTile returns the positions of those of some ascending columns that fall in tile q, given those of the tile before.
func (p *topPanel) nextInTile(q int32, columns []int32, before span) span {
	count, _ := slices.BinarySearch(columns[before.hi:], p.columns[p.ends[q]-1]+1)
	return span{before.hi, before.hi + int32(count)}
}

// A span is the positions [lo, hi) of a list.
type span struct{ lo, hi int32 }

func (s span) len() int { return int(s.hi - s.lo) }

// search returns the first panel that passes a test which all later ones pass.
func (c *topColumns) search(passes func(*topPanel) bool) int {
	return sort.Search(len(c.panels), func(i int) bool { return passes(&c.panels[i]) })
}

// eachTarget cuts ascending columns into the runs that are the pivots of one panel each.
func (c *topColumns) eachTarget(columns []int32, visit func(target int32, rows span)) {
	for lo := 0; lo < len(columns); {
		target := c.search(func(p *topPanel) bool { return p.columns[0] > columns[lo] }) - 1
		p := &c.panels[target]
		count, _ := slices.BinarySearch(columns[lo:], p.columns[0]+p.K)
		visit(int32(target), span{int32(lo), int32(lo + count)})
		lo += count
	}
}
