package incomplete

// The operations, row by row: u(i,j) = (a(i,j) - sum over p < i of conj(u(p,i)) u(p,j)) / u(i,i).
//
// The part of row i in hand is spread over a dense vector. Updates go there without a test, and those outside the
// pattern are dropped by never being read back.

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/sparseblock"
)

const (
	// rowsPerPoll is small, as a row of a complete factor can take milliseconds.
	rowsPerPoll = 16
	// searchRatio is how much longer than its target a source must be for a search to beat a pass. It keeps a
	// dense early row from taking quadratic time.
	searchRatio = 32
)

// A worker runs steps on one thread.
type worker[T scalar.Number] struct {
	*Factor[T]
	ctx   context.Context
	dense []T
	// broken is the first row whose pivot has failed here, and pivot is its value.
	broken int32
	pivot  float64
}

// unblocked factors rows [lo, hi), whole, after the earlier rows.
func (w *worker[T]) unblocked(lo, hi int32) {
	start, n := w.layout.Start, int32(len(w.dense))
	for i := lo; i < hi && w.goesOn(i, i); i++ {
		columns, values := w.layout.Columns[start[i]:start[i+1]], w.values[start[i]:start[i+1]]
		w.load(i, columns)
		w.update(w.links[w.linkStart[i]:w.linkStart[i+1]], columns, 0, n)
		w.finish(i, columns, values)
	}
}

// goesOn reports whether row i, which is the k-th of a step, is still wanted.
func (w *worker[T]) goesOn(i, k int32) bool {
	return i < w.firstBroken.Load() && (k%rowsPerPoll != 0 || w.ctx.Err() == nil)
}

// byBlocks runs one of the four operations.
func (w *worker[T]) byBlocks(s step) {
	l := w.layout
	block := &l.Rows[s.row][s.block]
	left, right := l.Cuts[block.Column], l.Cuts[block.Column+1]
	if s.block == 0 {
		left = 0 // an update starts at the diagonal by itself
	}
	for k := s.lo; k < s.hi; k++ {
		var part sparseblock.Segment
		if s.block == 0 {
			part = sparseblock.Segment{At: l.Start[k], Row: k, Len: l.Inner[k]}
		} else {
			part = block.Segments[k]
		}
		i, columns, values := part.Row, l.Columns[part.At:][:part.Len], w.values[part.At:][:part.Len]
		if !w.goesOn(i, k) {
			return
		}
		above, within := splitLinks(w.links[w.linkStart[i]:w.linkStart[i+1]], l.Cuts[s.row])
		if s.operation == herk || s.operation == gemm {
			w.load(i, columns)
			w.update(above, columns, left, right)
			for q, j := range columns {
				values[q] = w.dense[j]
			}
			continue
		}
		for q, j := range columns {
			w.dense[j] = values[q]
		}
		w.update(within, columns, left, right)
		if s.operation == cholesky {
			w.finish(i, columns, values)
		} else {
			w.scale(columns, values, w.values[l.Start[i]])
		}
	}
}

// splitLinks parts the links from rows under first from the others.
func splitLinks(links []link, first int32) (above, within []link) {
	k := len(links)
	for k > 0 && links[k-1].row >= first {
		k--
	}
	return links[:k], links[k:]
}

// load spreads row i of the shifted A, with zeros at the other given columns.
func (w *worker[T]) load(i int32, columns []int32) {
	m, dense := w.matrix, w.dense
	for _, j := range columns {
		dense[j] = 0
	}
	lo, hi := m.start[i]+int(m.lower[i]), m.start[i+1]
	source, input, isComplex := m.source[lo:hi], w.input, w.isComplex
	for e, j := range m.columns[lo:hi] {
		dense[j] = valueAt(input, source[e], isComplex)
	}
	if w.shift != 0 {
		dense[i] += w.shift * dense[i]
	}
}

// update subtracts the columns [left, right) of the linked rows, which cover the target's.
func (w *worker[T]) update(links []link, target []int32, left, right int32) {
	start, allColumns, allValues, dense := w.layout.Start, w.layout.Columns, w.values, w.dense
	longest, isComplex, isPart := searchRatio*len(target), w.isComplex, left > 0 || int(right) < len(dense)
	for _, l := range links {
		at, end := start[l.row]+int(l.offset), start[l.row+1]
		columns, values := allColumns[at:end], allValues[at:end]
		u := values[0]
		if isComplex {
			u = scalar.Conj(u)
		}
		if isPart {
			if columns = columns[:sparseblock.Below(columns, right)]; left > 0 {
				skipped := sparseblock.Below(columns, left)
				columns, values = columns[skipped:], values[skipped:]
			}
		}
		if len(columns) > longest {
			subtractFound(dense, target, u, columns, values)
		} else {
			subtract(dense, u, columns, values)
		}
	}
}

func subtract[T scalar.Number](dense []T, u T, columns []int32, values []T) {
	values = values[:len(columns)]
	for k, j := range columns {
		dense[j] -= u * values[k]
	}
}

// subtractFound is subtract for the target's columns alone.
func subtractFound[T scalar.Number](dense []T, target []int32, u T, columns []int32, values []T) {
	for _, j := range target {
		if k, found := slices.BinarySearch(columns, j); found {
			dense[j] -= u * values[k]
		}
	}
}

// finish takes the pivot of row i, and stores the row from its diagonal on.
func (w *worker[T]) finish(i int32, columns []int32, values []T) {
	pivot := scalar.Re(w.dense[i])
	if !(pivot > w.leastRatio*w.diagonal(i)) {
		w.fail(i, pivot)
		return
	}
	values[0] = scalar.FromReal[T](1 / math.Sqrt(pivot))
	w.scale(columns[1:], values[1:], values[0])
}

func (w *worker[T]) scale(columns []int32, values []T, reciprocal T) {
	dense, values := w.dense, values[:len(columns)]
	for k, j := range columns {
		values[k] = dense[j] * reciprocal
	}
}

// fail stops the later rows. The earlier ones go on, so the first failure is the same on any number of threads.
func (w *worker[T]) fail(i int32, pivot float64) {
	if i < w.broken {
		w.broken, w.pivot = i, pivot
	}
	for first := w.firstBroken.Load(); i < first && !w.firstBroken.CompareAndSwap(first, i); {
		first = w.firstBroken.Load()
	}
}
