package graph

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Triangle holds each edge of A + A' once, in sorted rows: all above the diagonal, or all below.
// It borrows the arrays of A where it can.
type Triangle struct {
	lo, hi  []int // row i is columns[lo[i]:hi[i]], with or without its diagonal entry
	columns []int
	lower   bool
	whole   []int // the row starts, if columns hold both triangles of a symmetric pattern
	threads int
}

// NewTriangle takes the compressed rows of a square pattern, whose columns are sorted and unique.
func NewTriangle(rowStart, columns []int, threads int) *Triangle {
	n := max(0, len(rowStart)-1)
	t := &Triangle{lo: rowStart[:n], hi: rowStart[len(rowStart)-n:], columns: columns}
	t.threads = min(task.Threads(threads), 1+len(columns)/entriesPerThread)
	var above, below bool
	for i := 0; i < n && (!above || !below); i++ {
		if lo, hi := t.lo[i], t.hi[i]; lo < hi {
			below, above = below || columns[lo] < i, above || columns[hi-1] > i
		}
	}
	if !above || !below {
		t.lower = below
		return t
	}
	if diagonal, symmetric := t.findDiagonal(); symmetric {
		t.lo, t.whole = diagonal, rowStart
		return t
	}
	return t.folded()
}

// entriesPerThread repay waking a core for a pass over them, and rowsPerTask a task.
const entriesPerThread, rowsPerTask = 100_000, 2048

// findDiagonal returns where each row reaches the diagonal, and whether the pattern S is symmetric: whether x'Sy = y'Sx for
// random x and y (Freivalds, 1977), which needs no access out of order. They are hashes of the indices under a new key,
// so that no pattern can be made to pass wrongly.
func (t *Triangle) findDiagonal() (diagonal []int, symmetric bool) {
	diagonal = memory.Raw[int](len(t.lo))
	seed := maphash.MakeSeed()
	key, factor := maphash.String(seed, "key"), maphash.String(seed, "factor")
	random := func(i int) (x, y uint64) {
		hi, lo := bits.Mul64(uint64(i)^key, factor)
		return hi ^ lo, (hi ^ lo) >> 32
	}
	var difference atomic.Uint64
	task.Chunks(t.threads, len(t.lo), rowsPerTask, func(_, lo, hi int) {
		var sum uint64
		for i := lo; i < hi; i++ {
			at, sx, sy := t.lo[i], uint64(0), uint64(0)
			for _, j := range t.columns[at:t.hi[i]] {
				x, y := random(j)
				at, sx, sy = at-(j-i)>>63, sx+x, sy+y
			}
			x, y := random(i)
			diagonal[i], sum = at, sum+x*sy-y*sx
		}
		difference.Add(sum)
	})
	return diagonal, difference.Load() == 0
}

// folded returns the upper triangle of A + A' for any A.
func (t *Triangle) folded() *Triangle {
	n := len(t.lo)
	f := &Triangle{lo: make([]int, n+1), hi: make([]int, n), threads: t.threads}
	for i := range n {
		for _, j := range t.columns[t.lo[i]:t.hi[i]] {
			f.lo[min(i, j)+1]++
		}
	}
	for i := range n {
		f.lo[i+1] += f.lo[i]
	}
	f.columns, f.lo = make([]int, f.lo[n]), f.lo[:n]
	copy(f.hi, f.lo)
	for i := range n {
		for _, j := range t.columns[t.lo[i]:t.hi[i]] {
			f.columns[f.hi[min(i, j)]] = max(i, j)
			f.hi[min(i, j)]++
		}
	}
	task.Chunks(t.threads, n, rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			row := f.columns[f.lo[i]:f.hi[i]]
			slices.Sort(row)
			f.hi[i] = f.lo[i] + len(slices.Compact(row))
		}
	})
	return f
}

// row returns row i without the diagonal.
func (t *Triangle) row(i int) []int {
	lo, hi := t.lo[i], t.hi[i]
	if lo < hi && t.columns[lo] == i {
		lo++
	} else if lo < hi && t.columns[hi-1] == i {
		hi--
	}
	return t.columns[lo:hi]
}

// IsFullBand reports whether each row is a run of at most width entries beside the diagonal, whose far end never goes back.
// The order of such a matrix has no fill.
func (t *Triangle) IsFullBand(width int) bool {
	before := 0
	for i := range t.lo {
		row := t.row(i)
		end, far := i+len(row), len(row)-1
		if t.lower {
			end, far = i-len(row), 0
		}
		if len(row) > width || end < before || len(row) > 0 && row[far] != end {
			return false
		}
		before = end
	}
	return true
}

// Edges returns the number of entries off the diagonal.
func (t *Triangle) Edges() (edges int) {
	for i := range t.lo {
		edges += len(t.row(i))
	}
	return edges
}

// Graph returns the graph with one vertex for each row. Its lists are sorted.
func (t *Triangle) Graph() *Graph {
	if t.whole != nil {
		return t.narrowed()
	}
	n, cursors := len(t.lo), make([][]int32, t.parts())
	t.eachPart(func(part, lo, hi int) {
		count := Ints(n)
		for i := lo; i < hi; i++ {
			row := t.row(i)
			count[i] += int32(len(row))
			for _, j := range row {
				count[j]++
			}
		}
		cursors[part] = count
	})
	g := &Graph{Start: Accumulate(cursors), Weight: cursors[0]}
	g.Adj = Raw(int(g.Start[n]))
	t.eachPart(func(part, lo, hi int) {
		adj, cursor := g.Adj, cursors[part]
		for i := lo; i < hi; i++ {
			row := t.row(i)
			own := adj[cursor[i]:][:len(row)]
			cursor[i] += int32(len(row))
			for k, j := range row {
				own[k], adj[cursor[j]] = int32(j), int32(i)
				cursor[j]++
			}
		}
	})
	Filled(g.Weight, n, 1)
	return g
}

func (t *Triangle) parts() int { return min(t.threads, MaxParts) }

func (t *Triangle) eachPart(body func(part, lo, hi int)) {
	EachPart(t.parts(), t.lo, len(t.columns), body)
}

// narrowed copies both triangles.
func (t *Triangle) narrowed() *Graph {
	n := len(t.lo)
	g := &Graph{Start: Ints(n + 1), Weight: Raw(n)}
	first := make([]int32, n/rowsPerTask+2) // the arcs before each task
	task.Chunks(t.threads, n, rowsPerTask, func(_, lo, hi int) {
		arcs := 0
		for i := lo; i < hi; i++ {
			arcs += t.lo[i] - t.whole[i] + len(t.row(i))
		}
		first[lo/rowsPerTask+1] = int32(arcs)
	})
	for k := range len(first) - 1 {
		first[k+1] += first[k]
	}
	g.Adj = Raw(int(first[len(first)-1]))
	task.Chunks(t.threads, n, rowsPerTask, func(_, lo, hi int) {
		adj, arc := g.Adj[:first[lo/rowsPerTask+1]], int(first[lo/rowsPerTask])
		for i := lo; i < hi; i++ {
			for _, j := range t.columns[t.whole[i]:t.hi[i]] {
				if arc < len(adj) {
					adj[arc] = int32(j)
				}
				arc += int(uint(-(i ^ j)) >> 63)
			}
			g.Start[i+1], g.Weight[i] = int32(arc), 1
		}
	})
	return g
}

// Effort returns that of making the triangle, and of reading it once more.
func (t *Triangle) Effort() task.Effort {
	visits := 2 * (len(t.columns) + 4*len(t.lo))
	if t.whole == nil {
		return task.Shared(2*visits, min(MaxParts, len(t.columns)/entriesPerThread))
	}
	return task.Shared(visits, len(t.lo)/rowsPerTask)
}

// IsSymmetric reports whether the pattern had both triangles, and they agree.
func (t *Triangle) IsSymmetric() bool { return t.whole != nil }
