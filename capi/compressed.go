package main

// This file copies the host's compressed rows or columns into a crs.Matrix.

import (
	"fmt"
	"math"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A hostMatrix is the arguments of tacho_matrix_new.
type hostMatrix struct {
	rows, cols, base        int
	byColumns, wide         bool
	starts, indices, values unsafe.Pointer
}

// compressed is a hostMatrix whose starts have been checked. A line is a row or a column.
type compressed[T crs.Scalar, I int32 | int64] struct {
	hostMatrix
	start, index []I
	value        []T
}

func copyMatrix[T crs.Scalar](h hostMatrix) (*crs.Matrix[T], error) {
	if h.wide {
		return copyCompressed[T, int64](h)
	}
	return copyCompressed[T, int32](h)
}

// recent remembers patterns that are still in use, by their number of entries. The matrix of a refactorization so shares
// the factor's, and only its values are stored.
var recent [61]atomic.Pointer[weak.Pointer[crs.Pattern]]

func copyCompressed[T crs.Scalar, I int32 | int64](h hostMatrix) (*crs.Matrix[T], error) {
	c := compressed[T, I]{hostMatrix: h}
	if err := c.open(); err != nil {
		return nil, err
	}
	values, slot := memory.Raw[T](len(c.value)), &recent[len(c.value)%len(recent)]
	if last := slot.Load(); last != nil {
		if p := last.Value(); p != nil && c.placeOn(p, values) {
			return crs.FromPattern(p, values)
		}
	}
	if err := c.checkIndices(); err != nil {
		return nil, err
	}
	rowStart, columns := memory.Make[int](c.rows+1), memory.Raw[int](len(values))
	if c.byColumns {
		c.transpose(rowStart, columns, values)
	} else {
		rebase(rowStart, c.start, c.base)
		rebase(columns, c.index, c.base)
		copy(values, c.value)
	}
	a, err := crs.New(c.rows, c.cols, rowStart, columns, values)
	if err != nil { // all else has been checked, so a row is out of order or has duplicates
		rowsort.Sort(1, rowStart, columns, values)
		columns, values = rowsort.SumDuplicates(rowStart, columns, values)
		return crs.New(c.rows, c.cols, rowStart, columns, values)
	}
	slot.Store(new(weak.Make(a.Pattern())))
	return a, nil
}

func (c *compressed[T, I]) open() (err error) {
	if min(c.rows, c.cols) < 0 {
		return fmt.Errorf("the size %d x %d is negative", c.rows, c.cols)
	}
	if n := max(c.rows, c.cols); n > math.MaxInt32 {
		return &crs.LimitError{What: "the matrix", Needed: int64(n), Available: math.MaxInt32, Unit: "rows or columns"}
	}
	lines := c.rows
	if c.byColumns {
		lines = c.cols
	}
	if c.start, err = view[I]("starts", c.starts, lines+1); err != nil {
		return err
	}
	if int(c.start[0]) != c.base {
		return fmt.Errorf("the first start is %d; expected the base, %d", c.start[0], c.base)
	}
	for i, next := range c.start[1:] {
		if next < c.start[i] {
			return fmt.Errorf("start %d is %d, and the next is %d; expected them to rise", i+1, c.start[i], next)
		}
	}
	entries := int(c.start[lines]) - c.base
	if err := graph.CheckRoom("the matrix", float64(entries)*float64(8+scalar.Size[T]())+8*float64(c.rows)); err != nil {
		return err
	}
	if c.index, err = view[I]("indices", c.indices, entries); err != nil {
		return err
	}
	c.value, err = view[T]("values", c.values, entries)
	return err
}

func (c *compressed[T, I]) line(l int) ([]I, []T) {
	lo, hi := int(c.start[l])-c.base, int(c.start[l+1])-c.base
	return c.index[lo:hi], c.value[lo:hi]
}

func (c *compressed[T, I]) checkIndices() error {
	limit := c.cols
	if c.byColumns {
		limit = c.rows
	}
	for k, index := range c.index {
		if uint(int(index)-c.base) >= uint(limit) {
			return fmt.Errorf("entry %d of the matrix has the index %d; expected %d to %d", k+1, index, c.base, c.base+limit-1)
		}
	}
	return nil
}

func rebase[I int32 | int64](to []int, from []I, base int) {
	for k, index := range from {
		to[k] = int(index) - base
	}
}

func same[I int32 | int64](ours []int, theirs []I, base int) bool {
	for k, index := range theirs {
		if ours[k] != int(index)-base {
			return false
		}
	}
	return true
}

func (c *compressed[T, I]) transpose(rowStart, columns []int, values []T) {
	for _, i := range c.index {
		rowStart[int(i)-c.base+1]++
	}
	next, base := rowsort.Cursors(rowStart), c.base
	for j := range c.cols {
		rows, v := c.line(j)
		for k, i := range rows {
			at := next[int(i)-base]
			columns[at], values[at], next[int(i)-base] = j, v[k], at+1
		}
	}
}

// placeOn stores the values in the order of p, and reports whether they have just its positions.
func (c *compressed[T, I]) placeOn(p *crs.Pattern, values []T) bool {
	rowStart, columns := p.Arrays()
	if rows, cols := p.Dims(); rows != c.rows || cols != c.cols || len(columns) != len(values) {
		return false
	}
	if !c.byColumns {
		if !same(rowStart, c.start, c.base) || !same(columns, c.index, c.base) {
			return false
		}
		copy(values, c.value)
		return true
	}
	next, base := memory.Raw[int](c.rows), c.base
	copy(next, rowStart)
	for j := range c.cols {
		rows, v := c.line(j)
		for k, index := range rows {
			i := int(index) - base
			if uint(i) >= uint(len(next)) || next[i] == rowStart[i+1] || columns[next[i]] != j {
				return false
			}
			values[next[i]] = v[k]
			next[i]++
		}
	}
	return true
}
