package modify

import (
	"fmt"
	"math"
	"sort"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A sparse is W by columns: column c has the ascending rows Index[Start[c]:Start[c+1]], with as many finite Values.
type sparse[T crs.Scalar] struct {
	Rows   int
	Start  []int
	Index  []int32
	Values []T
}

// columnsOf copies a matrix. It skips empty rows by bisection, so that a few entries cost nothing like n.
func columnsOf[T crs.Scalar](w *crs.Matrix[T], threads int) (sparse[T], error) {
	if w.Pattern() == nil {
		return sparse[T]{}, engine.NilMatrixError()
	}
	rows, cols := w.Dims()
	if rows > math.MaxInt32 {
		return sparse[T]{}, &crs.LimitError{What: "W", Needed: int64(rows), Available: math.MaxInt32, Unit: "rows"}
	}
	if err := engine.CheckMemory("the list of W's columns", 8*min(int64(cols), math.MaxInt64/8), 0); err != nil {
		return sparse[T]{}, err
	}
	if err := w.CheckFinite(); err != nil {
		return sparse[T]{}, fmt.Errorf("in W, %w", err)
	}
	rowStart, columns := w.Pattern().Arrays()
	start, index, values := memory.Make[int](cols+2), memory.Raw[int32](len(columns)), memory.Raw[T](len(columns))
	for _, c := range columns {
		start[c+2]++
	}
	for c := range cols {
		start[c+2] += start[c+1]
	}
	parts := min(threads, 1+len(columns)/summedPerThread)
	task.For(parts, parts, func(_, part int) { // each takes some columns
		lo, hi, i := part*cols/parts, (part+1)*cols/parts, 0
		for p, c := range columns {
			if uint(c-lo) >= uint(hi-lo) {
				continue
			}
			if rowStart[i+1] <= p {
				if i++; rowStart[i+1] <= p {
					if i++; rowStart[i+1] <= p {
						i += sort.SearchInts(rowStart[i+1:], p+1)
					}
				}
			}
			index[start[c+1]], values[start[c+1]] = int32(i), w.Values()[p]
			start[c+1]++
		}
	})
	return sparse[T]{rows, start[:cols+1], index, values}, nil
}

// Len returns the number of columns.
func (w sparse[T]) Len() int { return max(0, len(w.Start)-1) }

func (w sparse[T]) column(c int) ([]int32, []T) {
	return w.Index[w.Start[c]:w.Start[c+1]], w.Values[w.Start[c]:w.Start[c+1]]
}

// entries returns those of all columns.
func (w sparse[T]) entries() ([]int32, []T) {
	return w.Index[w.Start[0]:w.Start[w.Len()]], w.Values[w.Start[0]:w.Start[w.Len()]]
}

// part returns the columns [lo, hi), for a matrix of n rows. Only the last part has rows that it does not reach.
func (w sparse[T]) part(lo, hi, n int) sparse[T] {
	last := hi == w.Len()
	if w.Start = w.Start[lo : hi+1]; !last && w.Rows > n {
		index, _ := w.entries()
		w.Rows = n
		for _, i := range index {
			w.Rows = max(w.Rows, int(i)+1)
		}
	}
	return w
}

// sample copies so many columns, evenly spaced.
func (w sparse[T]) sample(count int) sparse[T] {
	some := sparse[T]{Rows: w.Rows, Start: make([]int, count+1)}
	for k := range count {
		index, values := w.column(k * w.Len() / count)
		some.Index, some.Values = append(some.Index, index...), append(some.Values, values...)
		some.Start[k+1] = len(some.Index)
	}
	return some
}

// longest returns the most entries of a column.
func (w sparse[T]) longest() (most int) {
	for c := range w.Len() {
		most = max(most, w.Start[c+1]-w.Start[c])
	}
	return most
}
