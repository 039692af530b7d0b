// Package rowsort holds the steps that turn entries in any order into compressed rows:
// a counting sort by row, a stable sort within each row, and the summing of duplicates.
package rowsort

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// RowsPerTask makes a loop over rows coarse enough to repay waking a core.
	RowsPerTask = 4096
	// insertionLimit is the longest row on which insertion beats a general sort.
	insertionLimit = 96
)

// Cursors takes the length of row i in rowStart[i+1], and returns next, where next[i] is the first offset of row i.
// It is a view of rowStart, which holds the row starts once each next[i] has been advanced past its row.
func Cursors(rowStart []int) (next []int) {
	next = rowStart[1:]
	total := 0
	for i, count := range next {
		next[i] = total
		total += count
	}
	return next
}

type entry[T any] struct {
	column, arrival int
	value           T
}

// Sort orders each row by column, and keeps the order of the entries that share one.
func Sort[T any](threads int, rowStart, columns []int, values []T) {
	task.Chunks(threads, len(rowStart)-1, RowsPerTask, func(_, lo, hi int) {
		var scratch []entry[T]
		for i := lo; i < hi; i++ {
			c, v := columns[rowStart[i]:rowStart[i+1]], values[rowStart[i]:rowStart[i+1]]
			if len(c) <= insertionLimit {
				insertionSort(c, v)
			} else if !slices.IsSorted(c) {
				scratch = sortLong(c, v, scratch)
			}
		}
	})
}

func insertionSort[T any](columns []int, values []T) {
	for k := 1; k < len(columns); k++ {
		if columns[k-1] <= columns[k] {
			continue
		}
		column, value, at := columns[k], values[k], k
		for ; at > 0 && columns[at-1] > column; at-- {
			columns[at], values[at] = columns[at-1], values[at-1]
		}
		columns[at], values[at] = column, value
	}
}

func sortLong[T any](columns []int, values []T, scratch []entry[T]) []entry[T] {
	scratch = slices.Grow(scratch[:0], len(columns))
	for k, column := range columns {
		scratch = append(scratch, entry[T]{column, k, values[k]})
	}
	slices.SortFunc(scratch, func(a, b entry[T]) int { return cmp.Or(a.column-b.column, a.arrival-b.arrival) })
	for k, e := range scratch {
		columns[k], values[k] = e.column, e.value
	}
	return scratch
}

// SumDuplicates merges, in place, the entries of sorted rows that share a column, and returns the shortened slices.
func SumDuplicates[T scalar.Number](rowStart, columns []int, values []T) ([]int, []T) {
	kept, k := 0, 0
	for i := 1; i < len(rowStart); i++ {
		for previous := -1; k < rowStart[i]; k++ {
			if columns[k] == previous {
				values[kept-1] += values[k]
				continue
			}
			previous = columns[k]
			if kept != k {
				columns[kept], values[kept] = previous, values[k]
			}
			kept++
		}
		rowStart[i] = kept
	}
	return columns[:kept:kept], values[:kept:kept]
}
