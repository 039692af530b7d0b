// Package crs holds sparse matrices in compressed-row storage.
//
// A [Pattern] says where the entries are, and never changes. A [Matrix] adds their values, and means exactly what it
// stores: a symmetric matrix holds both triangles. Indices count from 0; the messages of errors count from 1.
package crs

import (
	"fmt"
	"slices"
)

// A Triangle names one side of the diagonal.
type Triangle int

const (
	// Lower is the side where the row is greater than the column.
	Lower Triangle = iota + 1
	// Upper is the side where the column is greater than the row.
	Upper
)

func (t Triangle) String() string {
	switch t {
	case Lower:
		return "lower"
	case Upper:
		return "upper"
	}
	return fmt.Sprintf("Triangle(%d)", int(t))
}

// A Pattern is the set of positions that a matrix stores. It is immutable, and safe to share.
type Pattern struct {
	rows, cols int
	rowStart   []int
	columns    []int
}

// NewPattern returns the pattern whose row i has the columns columns[rowStart[i]:rowStart[i+1]], which must be
// strictly ascending. It keeps both slices, so the caller must not change them afterwards.
func NewPattern(rows, cols int, rowStart, columns []int) (*Pattern, error) {
	switch {
	case rows < 0 || cols < 0:
		return nil, shapeErrorf("the size %d x %d is negative", rows, cols)
	case len(rowStart)-1 != rows:
		return nil, shapeErrorf("%d rows need one more row start than that, not %d", rows, len(rowStart))
	case rowStart[0] != 0 || rowStart[rows] != len(columns):
		return nil, shapeErrorf("the row starts run from %d to %d, not from 0 to %d", rowStart[0], rowStart[rows], len(columns))
	}
	for i := range rows {
		if rowStart[i+1] < rowStart[i] || rowStart[i+1] > len(columns) {
			return nil, shapeErrorf("row %d runs from offset %d to %d of %d entries", i+1, rowStart[i], rowStart[i+1], len(columns))
		}
		previous := -1
		for _, j := range columns[rowStart[i]:rowStart[i+1]] {
			if j < 0 || j >= cols {
				return nil, outsideError(i, j, rows, cols)
			}
			if j <= previous {
				return nil, shapeErrorf("row %d has column %d after column %d; columns must ascend without repeats", i+1, j+1, previous+1)
			}
			previous = j
		}
	}
	return &Pattern{rows, cols, rowStart, columns}, nil
}

// Dims returns the numbers of rows and columns.
func (p *Pattern) Dims() (rows, cols int) { return p.rows, p.cols }

// NNZ returns the number of stored entries.
func (p *Pattern) NNZ() int { return len(p.columns) }

// Arrays returns the pattern's own storage, as [NewPattern] takes it. The caller must not change it.
func (p *Pattern) Arrays() (rowStart, columns []int) { return p.rowStart, p.columns }

// Equal reports whether p and q have the same size and positions. It is instant when they are one pointer.
func (p *Pattern) Equal(q *Pattern) bool {
	return p == q || p != nil && q != nil && p.rows == q.rows && p.cols == q.cols &&
		slices.Equal(p.rowStart, q.rowStart) && slices.Equal(p.columns, q.columns)
}

// Triangle returns the positions that lie at least offset diagonals into t: 0 keeps the diagonal and 1 drops it.
// A t that is neither [Lower] nor [Upper] keeps everything.
func (p *Pattern) Triangle(t Triangle, offset int) *Pattern {
	rowStart := make([]int, p.rows+1)
	for i := range p.rows {
		lo, hi := p.span(i, t, offset)
		rowStart[i+1] = rowStart[i] + hi - lo
	}
	columns := make([]int, rowStart[p.rows])
	for i := range p.rows {
		lo, hi := p.span(i, t, offset)
		copy(columns[rowStart[i]:], p.columns[lo:hi])
	}
	return &Pattern{p.rows, p.cols, rowStart, columns}
}

// span returns the range of the entries of row i that Triangle keeps.
func (p *Pattern) span(i int, t Triangle, offset int) (lo, hi int) {
	lo, hi = p.rowStart[i], p.rowStart[i+1]
	reach := max(p.rows, p.cols)
	offset = max(-reach, min(offset, reach))
	switch t {
	case Lower:
		k, _ := slices.BinarySearch(p.row(i), i-offset+1)
		hi = lo + k
	case Upper:
		k, _ := slices.BinarySearch(p.row(i), i+offset)
		lo += k
	}
	return lo, hi
}

func (p *Pattern) row(i int) []int { return p.columns[p.rowStart[i]:p.rowStart[i+1]] }

// find returns the offset of entry (i, j), or -1.
func (p *Pattern) find(i, j int) int {
	const scan = 16 // over two cache lines, a scan is faster than bisection
	lo, hi := p.rowStart[i], p.rowStart[i+1]
	for hi-lo > scan {
		if mid := (lo + hi) >> 1; p.columns[mid] <= j {
			lo = mid
		} else {
			hi = mid
		}
	}
	for k, column := range p.columns[lo:hi] {
		if column == j {
			return lo + k
		}
	}
	return -1
}
