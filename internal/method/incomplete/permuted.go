// Package incomplete computes the level-k incomplete Cholesky factor U of P A P', and runs conjugate gradients with it.
//
// Each entry of U receives its updates in the order of the rows that they come from. Its bits therefore depend
// neither on the blocks nor on the threads.
//
// Sparse blocks hold little work, so tasks are coarser than the block tree. A subtree of at most g = max(8192, entries / (4
// max(threads, 4))) entries is one task, as is a separator over fewer than 6g. Higher ones are cut into strips of rows.
package incomplete

import (
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Permuted is the pattern of P (A + A') P', in sorted rows, with the way back to A's values.
type Permuted struct {
	start   []int
	lower   []int32 // how many entries of each row lie left of the diagonal
	columns []int32
	source  []int // twice an index into A's values, plus one where the entry is that value's mirror image
}

// Permute takes a square pattern, of which only the triangle counts unless that is zero.
func Permute(p *crs.Pattern, triangle crs.Triangle, perm []int32, threads int) *Permuted {
	n, rank := len(perm), graph.Inverse(perm)
	threads = sparseblock.Threads(threads, p.NNZ())
	m := &Permuted{start: make([]int, n+1), lower: make([]int32, n)}
	eachEntry(p, triangle, func(i, _, _ int) { m.start[rank[i]+1]++ })
	total := 0
	for _, count := range m.start {
		total += count
	}
	next, wide := rowsort.Cursors(m.start), memory.Make[int](total)
	m.columns, m.source = memory.Make[int32](total), memory.Make[int](total)
	eachEntry(p, triangle, func(i, j, source int) {
		at := &next[rank[i]]
		wide[*at], m.source[*at] = int(rank[j]), source
		*at++
	})
	rowsort.Sort(threads, m.start, wide, m.source)
	task.Chunks(threads, n, rowsort.RowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			for e := m.start[i]; e < m.start[i+1]; e++ {
				if m.columns[e] = int32(wide[e]); wide[e] < i {
					m.lower[i]++
				}
			}
		}
	})
	return m
}

// eachEntry visits the entries that count, and those of their mirror images that do not count themselves.
func eachEntry(p *crs.Pattern, triangle crs.Triangle, visit func(i, j, source int)) {
	start, columns := p.Arrays()
	for i, end := range start[1:] {
		for e := start[i]; e < end; e++ {
			j := columns[e]
			if triangle == crs.Upper && j < i || triangle == crs.Lower && j > i {
				continue
			}
			visit(i, j, 2*e)
			mirrorCounts := j == i
			if triangle == 0 {
				_, mirrorCounts = slices.BinarySearch(columns[start[j]:start[j+1]], i)
			}
			if !mirrorCounts {
				visit(j, i, 2*e+1)
			}
		}
	}
}

func (m *Permuted) len() int { return len(m.lower) }

func (m *Permuted) row(i int32) []int32 { return m.columns[m.start[i]:m.start[i+1]] }

func (m *Permuted) bytes() int64 { return 12 * int64(len(m.start)+len(m.columns)) }

// valueAt returns the value that an entry of source stands for.
func valueAt[T scalar.Number](values []T, source int, isComplex bool) T {
	if isComplex && source&1 != 0 {
		return scalar.Conj(values[source>>1])
	}
	return values[source>>1]
}
