package graph

// A counting sort on several threads. Each part of the rows counts what it has for every list, so that it can then write
// without atomics, and the lists come out as one thread would write them.

import (
	"sort"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// MaxParts bounds the arrays of counts, each as long as the matrix.
const MaxParts = 12

// EachPart calls body in parallel, on so many ranges of rows with about equal shares of the entries.
func EachPart(parts int, rowStart []int, entries int, body func(part, lo, hi int)) {
	if parts == 1 {
		body(0, 0, len(rowStart))
		return
	}
	bound := func(part int) int {
		if part == parts {
			return len(rowStart)
		}
		return sort.SearchInts(rowStart, part*entries/parts)
	}
	task.For(parts, parts, func(_, part int) { body(part, bound(part), bound(part+1)) })
}

// Accumulate turns the parts' counts for each list into their first places, and returns the lists' starts.
func Accumulate[T int32 | uint32](counts [][]T) []T {
	parts, n := len(counts), len(counts[0])
	start := memory.Raw[T](n + 1)
	if start[0] = 0; parts == 1 {
		placeLists(counts, start, 0, n, 0)
		return start
	}
	before := make([]T, parts+1)
	span := func(part int) (lo, hi int) { return part * n / parts, (part + 1) * n / parts }
	task.For(parts, parts-1, func(_, part int) {
		lo, hi := span(part)
		var total T
		for _, count := range counts {
			for _, c := range count[lo:hi] {
				total += c
			}
		}
		before[part+1] = total
	})
	for part := range parts {
		before[part+1] += before[part]
	}
	task.For(parts, parts, func(_, part int) {
		lo, hi := span(part)
		placeLists(counts, start, lo, hi, before[part])
	})
	return start
}

// placeLists is Accumulate for the lists [lo, hi), given the total of those before.
func placeLists[T int32 | uint32](counts [][]T, start []T, lo, hi int, total T) {
	for k := lo; k < hi; k++ {
		for _, count := range counts {
			count[k], total = total, total+count[k]
		}
		start[k+1] = total
	}
}
