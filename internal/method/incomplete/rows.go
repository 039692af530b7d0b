package incomplete

// The operations, row by row: u(i,j) = (a(i,j) - sum over p < i of conj(u(p,i)) u(p,j)) / u(i,i).
//
// The part of row i in hand is spread over a dense vector. Updates go there without a test, and those outside the
// pattern are dropped by never being read back.

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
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
		columns, values := w.columns[start[i]:start[i+1]], w.values[start[i]:start[i+1]]
		w.spread(columns, values)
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
		above, within := splitLinks(w.links[w.linkStart[i]:w.linkStart[i+1]], l.Start[l.Cuts[s.row]])
		w.spread(columns, values)
		switch s.operation {
		case cholesky:
			w.update(within, columns, left, right)
			w.finish(i, columns, values)
		case trsm:
			w.update(within, columns, left, right)
			w.scale(columns, values, w.values[l.Start[i]])
		default:
			w.update(above, columns, left, right)
			for q, j := range columns {
				values[q] = w.dense[j]
			}
		}
	}
}

// splitLinks parts the links that start before an offset from the others.
func splitLinks(links []link, at int) (above, within []link) {
	k, first := len(links), newLink(at, at)
	for k > 0 && links[k-1] >= first {
		k--
	}
	return links[:k], links[k:]
}

func (w *worker[T]) spread(columns []int32, values []T) {
	dense, values := w.dense, values[:len(columns)]
	for k, j := range columns {
		dense[j] = values[k]
	}
}

// update subtracts the columns [left, right) of the linked rows, which cover the target's.
func (w *worker[T]) update(links []link, target []int32, left, right int32) {
	longest := searchRatio * len(target)
	for len(links) > 0 {
		if left == 0 && !w.isComplex {
			if links = subtractWhole(w.dense, links, w.columns, w.values, longest, right); len(links) == 0 {
				return
			}
		}
		at, end := links[0].span()
		u := w.values[at]
		if links = links[1:]; w.isComplex {
			u = scalar.Conj(u)
		}
		if end = at + sparseblock.Below(w.columns[at:end], right); left > 0 {
			at += sparseblock.Below(w.columns[at:end], left)
		}
		if end-at > longest {
			subtractFound(w.dense, target, u, w.columns[at:end], w.values[at:end])
		} else {
			subtract(w.dense, u, w.columns[at:end], w.values[at:end])
		}
	}
}

// subtractWhole is the common case of update, small enough to stay in registers: real values, and whole links.
// It returns the links from the first one that is too long, or reaches the column right.
//
//go:noinline
func subtractWhole[T scalar.Number](dense []T, links []link, columns []int32, values []T, longest int, right int32) []link {
	values = values[:len(columns)]
	for k, l := range links {
		at, end := l.span()
		if end-at > longest || columns[end-1] >= right {
			return links[k:]
		}
		for u := values[at]; at < end; at++ {
			dense[columns[at]] -= u * values[at]
		}
	}
	return nil
}

//go:noinline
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
	if !(pivot > w.leastPivots[i]) {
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
