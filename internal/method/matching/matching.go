// Package matching pairs the rows of a matrix with its columns, each pair on an entry: as many as can be, which is the
// structural rank, or with the largest product, which gives a scaling.
package matching

import "slices"

// Unmatched is the partner of a row or a column that has none.
const Unmatched = -1

// A Graph joins row i to the columns Adj[Start[i]:Start[i+1]].
type Graph struct {
	Columns int
	Start   []int
	Adj     []int32
	Costs   []int16 // beside Adj; only [Cheapest] reads them
}

func (g *Graph) rows() int { return len(g.Start) - 1 }

// A Matching holds Size pairs.
type Matching struct {
	ColumnOf, RowOf []int32
	Size            int
}

// BytesPerRow bounds the memory that a search takes beside its graph, for each row of a square matrix.
const BytesPerRow = 48

func empty(g *Graph) Matching {
	none := []int32{Unmatched}
	return Matching{ColumnOf: slices.Repeat(none, g.rows()), RowOf: slices.Repeat(none, g.Columns)}
}
