package crs

import (
	"fmt"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
)

// FromTriplets returns the matrix with the value v[k] at (i[k], j[k]). The entries may come in any order;
// those at one position are summed in the order given, and zeros stay in the pattern. The slices are not kept.
func FromTriplets[T Scalar](rows, cols int, i, j []int, v []T) (*Matrix[T], error) {
	if rows < 0 || cols < 0 {
		return nil, shapeErrorf("the size %d x %d is negative", rows, cols)
	}
	if len(i) != len(v) || len(j) != len(v) {
		return nil, shapeErrorf("%d rows and %d columns were given for %d values", len(i), len(j), len(v))
	}
	if needed, available, ok := memory.Fits(8 * float64(rows)); !ok {
		return nil, &LimitError{What: fmt.Sprintf("a matrix of %d rows", rows), Needed: needed, Available: available}
	}
	rowStart := make([]int, rows+1)
	for k, row := range i {
		if row < 0 || row >= rows || j[k] < 0 || j[k] >= cols {
			return nil, outsideError(row, j[k], rows, cols)
		}
		rowStart[row+1]++
	}
	next := rowsort.Cursors(rowStart)
	columns, values := make([]int, len(v)), make([]T, len(v))
	for k, row := range i {
		columns[next[row]], values[next[row]] = j[k], v[k]
		next[row]++
	}
	rowsort.Sort(1, rowStart, columns, values)
	columns, values = rowsort.SumDuplicates(rowStart, columns, values)
	return &Matrix[T]{pattern: &Pattern{rows, cols, rowStart, columns}, values: values}, nil
}
