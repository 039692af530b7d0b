package gemm

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// packRows rows are packed together, so that both the source and the strips move by whole cache lines.
const packRows = 8

// room returns a buffer of at least n elements, and the slack that the kernels read past them.
func room[T crs.Scalar](buffer *[]T, n int) []T {
	if len(*buffer) < n+panel.Slack {
		*buffer = memory.Zeros[T](n + n/8 + panel.Slack)
	}
	return *buffer
}

// pack sets dst to factor times src, with zeros after each row up to a whole vector.
func (w *worker[T]) pack(dst panel.View[T], src view[T], factor T) {
	if src.conjugate {
		factor = scalar.Conj(factor)
	}
	whole := src.cols &^ (w.Lanes - 1)
	switch {
	case whole == 0:
	case src.across == 1:
		for i := 0; i < src.rows; i += packRows {
			w.Scale(w.From(dst, i, 0), w.ByRows(src.data[src.index(i, 0):], src.down), min(packRows, src.rows-i), whole/w.Lanes, factor)
		}
	case src.down == 1:
		w.packTransposed(dst, src, whole, factor)
	default:
		whole = 0
	}
	for j := whole; j < w.RoundUp(src.cols); j++ {
		column, from := dst.Data[w.Offset(dst, 0, j):], src.index(0, j)
		for i := range src.rows {
			column[i*dst.Row] = 0
			if j < src.cols {
				column[i*dst.Row] = factor * src.data[from+i*src.down]
			}
		}
	}
	if src.conjugate {
		scalar.Conjugate(dst.Data[:w.Offset(dst, src.rows-1, w.RoundUp(src.cols)-1)+1])
	}
}

// packTransposed packs columns that are contiguous in the source, two at a time: every vector length is even.
func (w *worker[T]) packTransposed(dst panel.View[T], src view[T], columns int, factor T) {
	for j := 0; j < columns; j += 2 {
		first, second := src.data[src.index(0, j):][:src.rows], src.data[src.index(0, j+1):][:src.rows]
		at := w.Offset(dst, 0, j)
		for i, x := range first {
			pair := dst.Data[at : at+2 : at+2]
			pair[0], pair[1] = factor*x, factor*second[i]
			at += dst.Row
		}
	}
}

// unpack copies src to dst.
func (w *worker[T]) unpack(dst view[T], src panel.View[T]) {
	whole := 0
	if dst.across == 1 && dst.cols >= w.Lanes {
		whole = dst.cols &^ (w.Lanes - 1)
		for i := 0; i < dst.rows; i += packRows {
			w.Scale(w.ByRows(dst.data[dst.index(i, 0):], dst.down), w.From(src, i, 0), min(packRows, dst.rows-i), whole/w.Lanes, 1)
		}
	}
	for j := whole; j < dst.cols; j++ {
		column, to := src.Data[w.Offset(src, 0, j):], dst.index(0, j)
		for i := range dst.rows {
			dst.data[to+i*dst.down] = column[i*src.Row]
		}
	}
}
