package graph

import "slices"

// A Triangle holds each edge of A + A' once, in sorted rows: all above the diagonal, or all below.
// It borrows the arrays of A where it can.
type Triangle struct {
	lo, hi  []int // row i is columns[lo[i]:hi[i]], with or without its diagonal entry
	columns []int
	lower   bool
}

// NewTriangle takes the compressed rows of a square pattern, whose columns are sorted and unique.
func NewTriangle(rowStart, columns []int) *Triangle {
	n := max(0, len(rowStart)-1)
	t := &Triangle{lo: rowStart[:n], hi: rowStart[len(rowStart)-n:], columns: columns}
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
	if t.keepUpperIfSymmetric() {
		return t
	}
	return t.folded()
}

// keepUpperIfSymmetric strikes each entry above the diagonal off the front of its mirror's row.
// The pattern is symmetric if that always works and leaves nothing below the diagonal.
func (t *Triangle) keepUpperIfSymmetric() bool {
	front := slices.Clone(t.lo)
	for i, hi := range t.hi {
		for _, j := range t.columns[front[i]:hi] {
			if j == i {
				continue
			}
			if j < i || front[j] == t.hi[j] || t.columns[front[j]] != i {
				return false
			}
			front[j]++
		}
	}
	t.lo = front
	return true
}

// folded returns the upper triangle of A + A' for any A.
func (t *Triangle) folded() *Triangle {
	n := len(t.lo)
	f := &Triangle{lo: make([]int, n+1), hi: make([]int, n)}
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
	for i := range n {
		row := f.columns[f.lo[i]:f.hi[i]]
		slices.Sort(row)
		f.hi[i] = f.lo[i] + len(slices.Compact(row))
	}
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

// Edges returns the number of entries off the diagonal.
func (t *Triangle) Edges() (edges int) {
	for i := range t.lo {
		edges += len(t.row(i))
	}
	return edges
}

// Graph returns the graph with one vertex for each row. Its lists are sorted.
func (t *Triangle) Graph() *Graph {
	// start[v+2] first counts v's neighbours; start[v+1] is then the cursor of v's list, and ends as its end.
	n := len(t.lo)
	start := Ints(n + 2)
	for i := range n {
		row := t.row(i)
		start[i+2] += int32(len(row))
		for _, j := range row {
			start[j+2]++
		}
	}
	for v := range n {
		start[v+2] += start[v+1]
	}
	adj, cursor := Ints(int(start[n+1])), start[1:]
	for i := range n {
		row := t.row(i)
		own := adj[cursor[i]:][:len(row)]
		cursor[i] += int32(len(row))
		for k, j := range row {
			own[k], adj[cursor[j]] = int32(j), int32(i)
			cursor[j]++
		}
	}
	return &Graph{Start: start[:n+1], Adj: adj, Weight: Filled(nil, n, 1)}
}
