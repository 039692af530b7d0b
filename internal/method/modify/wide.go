package modify

// A wide change is added to a copy of the matrix on all threads. Each takes some rows, and their terms in the order of the
// columns, so the bits are those of [ledger.add].

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// summedPerThread, of the matrix and eight times over of W, repay a thread.
const summedPerThread = 1 << 16

// plainSum returns the values of the settled matrix with more columns, in the spare array if that fits. It gives nil unless
// every term lies in the pattern, swamps nothing, and leaves a finite sum.
func (l *ledger[T]) plainSum(w sparse[T], sign int8, spare []T) []T {
	start, _ := l.Matrix.Pattern().Arrays()
	rows, old := len(start)-1, l.Matrix.Values()
	if len(l.lost) > 0 || w.Rows != rows {
		return nil
	}
	if len(spare) != len(old) {
		spare = memory.Raw[T](len(old))
	}
	var failed atomic.Bool
	parts := min(l.threads, 1+(len(old)+8*(w.Start[w.Len()]-w.Start[0]))/summedPerThread)
	task.For(parts, parts, func(_, part int) {
		lo, hi := sort.SearchInts(start, part*len(old)/parts), sort.SearchInts(start, (part+1)*len(old)/parts)
		if part+1 == parts {
			hi = rows
		}
		copy(spare[start[lo]:start[hi]], old[start[lo]:])
		if !l.addToRows(spare, lo, hi, l.waiting, func(c int) int8 { return l.signs[c] }) || !l.addToRows(spare, lo, hi, w, func(int) int8 { return sign }) {
			failed.Store(true)
		}
	})
	if failed.Load() {
		return nil
	}
	return spare
}

// ahead entries of W have their rows of the matrix fetched together, so that the cache misses overlap.
const ahead = 128

// addToRows adds the terms of the rows [lo, hi) to sums, and reports whether all were plain.
func (l *ledger[T]) addToRows(sums []T, lo, hi int, w sparse[T], signOf func(column int) int8) bool {
	start, columns := l.Matrix.Pattern().Arrays()
	var own, first [ahead]int
	var zero T
	c, ratio, last := 0, swamping[T](), w.Start[w.Len()]
	for next := w.Start[0]; next < last; {
		count, touched := 0, 0
		for ; next < last && count < ahead; next++ {
			own[count] = next
			if uint(int(w.Index[next])-lo) < uint(hi-lo) {
				count++
			}
		}
		for k, entry := range own[:count] {
			first[k] = min(start[w.Index[entry]], start[hi]-1)
		}
		for _, at := range first[:count] {
			nextLine := min(at+7, start[hi]-1)
			touched, zero = touched|columns[at]|columns[nextLine], zero+sums[at]*0+sums[nextLine]*0
		}
		for _, entry := range own[:count] {
			for w.Start[c+1] <= entry {
				c++
			}
			index, values := w.column(c)
			p, i := entry-w.Start[c], w.Index[entry]
			row, sums := columns[start[i]:start[i+1]], sums[start[i]:start[i+1]]
			onDiagonal, found := slices.BinarySearch(row, int(i))
			if !found || touched < 0 {
				return false
			}
			if diagonal, _ := l.parts(sums[onDiagonal]); l.squared(values[p]) > ratio*diagonal {
				return false
			}
			sign := l.from(float64(signOf(c)), 0)
			for q, end := l.held(p, len(index)); q < end; q++ {
				at := onDiagonal
				if q != p {
					if at, found = slices.BinarySearch(row, int(index[q])); !found {
						return false
					}
				}
				sums[at] += T(sign * l.product(values, p, q)) //nolint:unconvert // it forbids a fused multiply-add
				zero += sums[at] * 0
			}
		}
	}
	return zero == 0
}
