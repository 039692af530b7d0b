package modify

// The matrix of a changed factor. Columns wait in a list until it is asked for, and are then added in their order, so its
// bits do not depend on when that is. The caller's matrix is copied before the first.

import (
	"maps"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

type ledger[T crs.Scalar] struct {
	refine.System[T]
	kind[T]
	threads int
	owned   bool // its values may be overwritten

	waiting sparse[T]
	signs   []int8 // of the waiting columns
	// lost has what rounding has taken from the entries that a penalty swamped, so that its removal leaves them as they were.
	lost map[position]T
}

// A position is a row in the high half, and a column in the low.
type position uint64

func positionOf(i, j int32) position { return position(i)<<32 | position(j) }

// A term is to be added to an entry.
type term[T crs.Scalar] struct {
	position
	value  T
	swamps bool
}

// swamping is the ratio of a term to an entry at which a quarter of that one's digits are lost.
func swamping[T crs.Scalar]() float64 { return math.Sqrt(math.Sqrt(1 / scalar.Roundoff[T]())) }

// leastWaiting entries may wait beside a matrix of any size. Beyond that, no more do than it has.
const leastWaiting = 1 << 16

func newLedger[T crs.Scalar](a refine.System[T], threads int) ledger[T] {
	rows, _ := a.Matrix.Dims()
	return ledger[T]{System: a, kind: kind[T]{scalar.IsComplex[T]()}, threads: threads, waiting: sparse[T]{Rows: rows, Start: []int{0}}}
}

func (l *ledger[T]) enter(w sparse[T], sign int8) {
	index, values := w.entries()
	for _, end := range w.Start[1:] {
		l.waiting.Start, l.signs = append(l.waiting.Start, len(l.waiting.Index)+end-w.Start[0]), append(l.signs, sign)
	}
	l.waiting.Rows, l.waiting.Index, l.waiting.Values = w.Rows, append(l.waiting.Index, index...), append(l.waiting.Values, values...)
	if len(l.waiting.Index)+len(l.signs) > max(leastWaiting, l.Matrix.NNZ()) {
		l.settle()
	}
}

func (l *ledger[T]) settle() {
	if w := &l.waiting; w.Len() > 0 {
		l.add(*w, func(c int) int8 { return l.signs[c] })
		w.Start, w.Index, w.Values, l.signs = w.Start[:1], w.Index[:0], w.Values[:0], l.signs[:0]
	}
}

// with returns a settled ledger that has more columns, if that is finite, and leaves l as it is. It may use a spare array.
func (l *ledger[T]) with(w sparse[T], sign int8, spare []T) (ledger[T], error) {
	next := newLedger(l.System, l.threads)
	if sums := l.plainSum(w, sign, spare); sums != nil {
		next.Matrix, _ = l.Matrix.WithValues(sums) // the lengths agree
		next.owned = true
		return next, nil
	}
	next.lost, next.waiting.Rows = maps.Clone(l.lost), w.Rows
	next.add(l.waiting, func(c int) int8 { return l.signs[c] })
	next.add(w, func(int) int8 { return sign })
	return next, next.CheckFinite()
}

// held returns the entries of a column that pair with its entry p in the triangle that the matrix holds.
func (l *ledger[T]) held(p, entries int) (lo, hi int) {
	switch l.Triangle {
	case crs.Upper:
		return p, entries
	case crs.Lower:
		return 0, p + 1
	}
	return 0, entries
}

// find returns the offset of an entry in the values, or -1.
func (l *ledger[T]) find(at position) int {
	start, columns := l.Matrix.Pattern().Arrays()
	if i := int(at >> 32); i+1 < len(start) {
		if k, found := slices.BinarySearch(columns[start[i]:start[i+1]], int(int32(at))); found {
			return start[i] + k
		}
	}
	return -1
}

// covers reports whether the pattern has all that some columns would add.
func (l *ledger[T]) covers(w sparse[T]) bool {
	for c := range w.Len() {
		index, _ := w.column(c)
		for p, i := range index {
			if lo, hi := l.held(p, len(index)); slices.ContainsFunc(index[lo:hi], func(j int32) bool { return l.find(positionOf(i, j)) < 0 }) {
				return false
			}
		}
	}
	return true
}

func (l *ledger[T]) add(w sparse[T], signOf func(column int) int8) {
	var outside []term[T]
	ratio := swamping[T]()
	for c := range w.Len() {
		index, values := w.column(c)
		swamps, sign := false, l.from(float64(signOf(c)), 0)
		for p, i := range index {
			diagonal, _ := l.parts(l.Matrix.At(int(i), int(i)))
			swamps = swamps || diagonal > 0 && l.squared(values[p]) > ratio*diagonal
		}
		for p, i := range index {
			for q, hi := l.held(p, len(index)); q < hi; q++ {
				t := term[T]{positionOf(i, index[q]), T(sign * l.product(values, p, q)), swamps} //nolint:unconvert // it forbids a fused multiply-add
				if offset := l.find(t.position); offset >= 0 {
					l.addAt(offset, t)
				} else {
					outside = append(outside, t)
				}
			}
		}
		if len(outside) > max(leastWaiting, l.Matrix.NNZ()) {
			l.extend(w.Rows, outside)
			outside = outside[:0]
		}
	}
	if rows, _ := l.Matrix.Dims(); len(outside) > 0 || rows < w.Rows {
		l.extend(w.Rows, outside)
	}
}

// product returns entry (p, q) of w w', which is Hermitian to the bit however the compiler fuses its operations.
func (l *ledger[T]) product(w []T, p, q int) T {
	switch {
	case !l.isComplex:
		return T(w[p] * w[q]) //nolint:unconvert // it forbids a fused multiply-add
	case p == q:
		return l.from(l.squared(w[p]), 0)
	case p < q:
		return w[p] * l.conj(w[q])
	}
	return l.conj(w[q] * l.conj(w[p]))
}

func (l *ledger[T]) addAt(offset int, t term[T]) {
	if !l.owned {
		l.own()
	}
	entry := &l.Matrix.Values()[offset]
	low, exact := l.lost[t.position]
	if !exact && !t.swamps {
		*entry += t.value
		return
	}
	if l.lost == nil {
		l.lost = map[position]T{}
	}
	sum, rest := twoSum(*entry, t.value)
	*entry, l.lost[t.position] = twoSum(sum, low+rest)
}

// twoSum returns a rounded sum, and its error.
func twoSum[T crs.Scalar](a, b T) (sum, rest T) {
	sum = a + b
	ofB := sum - a
	return sum, (a - (sum - ofB)) + (b - ofB)
}

func (l *ledger[T]) own() {
	values := memory.Raw[T](l.Matrix.NNZ())
	copyAll(values, l.Matrix.Values(), l.threads)
	l.Matrix, _ = l.Matrix.WithValues(values) // the lengths agree
	l.owned = true
}

func copyAll[T crs.Scalar](dst, src []T, threads int) {
	const perTask = 1 << 18
	task.Chunks(threads, len(src), perTask, func(_, lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
}

// extend gives the matrix so many rows, and adds terms that lie outside its pattern.
func (l *ledger[T]) extend(rows int, outside []term[T]) {
	fresh := make([]position, len(outside))
	for k, t := range outside {
		fresh[k] = t.position
	}
	slices.Sort(fresh)
	fresh = slices.Compact(fresh)
	oldStart, oldColumns := l.Matrix.Pattern().Arrays()
	oldValues, size := l.Matrix.Values(), len(oldColumns)+len(fresh)
	start, columns, values := make([]int, rows+1), memory.Raw[int](size), memory.Raw[T](size)
	startOf := func(i int) int { return oldStart[min(i, len(oldStart)-1)] }
	copied := 0
	for k, at := range fresh {
		i, j := int(at>>32), int(int32(at))
		before, _ := slices.BinarySearch(oldColumns[startOf(i):startOf(i+1)], j)
		before += startOf(i)
		copy(columns[copied+k:], oldColumns[copied:before])
		copy(values[copied+k:], oldValues[copied:before])
		columns[before+k], values[before+k], copied = j, 0, before
		start[i+1]++
	}
	copy(columns[copied+len(fresh):], oldColumns[copied:])
	copy(values[copied+len(fresh):], oldValues[copied:])
	for i := range rows {
		start[i+1] += start[i] + startOf(i+1) - startOf(i)
	}
	l.Matrix, _ = crs.New(rows, rows, start, columns, values) // a merge of sorted rows is valid
	l.owned = true
	for _, t := range outside {
		l.addAt(l.find(t.position), t)
	}
}
