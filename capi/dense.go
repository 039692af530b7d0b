package main

// This file views the host's arrays, and turns its dense matrices to rows and back.

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// maxBytes is more than any address space holds, and less than would overflow.
const maxBytes = 1 << 56

// view returns n elements of the host's memory, which must not outlast the call.
func view[E any](name string, data unsafe.Pointer, n int) ([]E, error) {
	switch {
	case n < 0 || n > maxBytes/int(unsafe.Sizeof(*new(E))):
		return nil, fmt.Errorf("%s cannot have %d entries", name, n)
	case n == 0:
		return []E{}, nil
	case data == nil:
		return nil, fmt.Errorf("%s is NULL", name)
	}
	return unsafe.Slice((*E)(data), n), nil
}

// clone is view for an array that is kept.
func clone[E any](name string, data unsafe.Pointer, n int) ([]E, error) {
	s, err := view[E](name, data, n)
	if err == nil {
		err = graph.CheckRoom(name, float64(n)*float64(unsafe.Sizeof(*new(E))))
	}
	if err != nil {
		return nil, err
	}
	return slices.Clone(s), nil
}

// store copies s to the host's memory.
func store[E any](name string, data unsafe.Pointer, s ...E) error {
	to, err := view[E](name, data, len(s))
	copy(to, s)
	return err
}

// A block is a dense matrix of the host's. Its rows follow from the call.
type block struct {
	name     string
	data     unsafe.Pointer
	cols, ld int
	rowMajor bool
}

// A staged block is one by rows: the host's own memory if that is so already, and otherwise a copy.
type staged[T crs.Scalar] struct {
	crs.Dense[T]
	columns []T // the host's, if Dense is a copy
	ld      int
}

// output stages a block without reading it.
func output[T crs.Scalar](b block, rows int) (s staged[T], err error) {
	switch {
	case min(b.cols, b.ld) < 0 || b.cols > math.MaxInt32 || b.ld > maxBytes/max(1, b.cols):
		return s, fmt.Errorf("%s cannot have %d columns and the leading dimension %d", b.name, b.cols, b.ld)
	case b.rowMajor && b.ld != rows:
		return s, fmt.Errorf("%s has %d rows; expected %d", b.name, b.ld, rows)
	case b.ld < rows:
		return s, fmt.Errorf("the leading dimension of %s is %d; expected at least its %d rows", b.name, b.ld, rows)
	}
	s.Rows, s.Cols, s.Stride, s.ld = rows, b.cols, b.cols, b.ld
	if b.rowMajor || b.cols <= 1 || rows == 0 {
		s.Data, err = view[T](b.name, b.data, rows*b.cols)
		return s, err
	}
	if s.columns, err = view[T](b.name, b.data, b.ld*(b.cols-1)+rows); err != nil {
		return s, err
	}
	if err = graph.CheckRoom("the copy of "+b.name, float64(rows*b.cols)*float64(scalar.Size[T]())); err == nil {
		s.Data = memory.Raw[T](rows * b.cols)
	}
	return s, err
}

func input[T crs.Scalar](b block, rows int) (staged[T], error) {
	s, err := output[T](b, rows)
	if err == nil && s.columns != nil {
		transpose(s.Data, s.Stride, s.columns, s.ld, s.Cols, s.Rows)
	}
	return s, err
}

// deliver takes the error of the call that filled the block, and gives the host any result.
func (s staged[T]) deliver(err error) error {
	if _, inaccurate := errors.AsType[*factor.AccuracyError](err); s.columns != nil && (err == nil || inaccurate) {
		transpose(s.columns, s.ld, s.Data, s.Stride, s.Rows, s.Cols)
	}
	return err
}

// mapBlock has body compute the block x from the block b.
func mapBlock[T crs.Scalar](x block, xRows int, b block, bRows int, body func(x, b crs.Dense[T]) error) error {
	from, err := input[T](b, bRows)
	if err != nil {
		return err
	}
	to, err := output[T](x, xRows)
	if err != nil {
		return err
	}
	return to.deliver(body(to.Dense, from.Dense))
}

// transpose sets to[j, i] = from[i, j], for rows x cols of the latter, by tiles that stay in the first cache.
func transpose[T crs.Scalar](to []T, toStride int, from []T, fromStride, rows, cols int) {
	const tile = 32
	for i0 := 0; i0 < rows; i0 += tile {
		for j0 := 0; j0 < cols; j0 += tile {
			for i := i0; i < min(rows, i0+tile); i++ {
				for j, v := range from[i*fromStride+j0 : i*fromStride+min(cols, j0+tile)] {
					to[(j0+j)*toStride+i] = v
				}
			}
		}
	}
}
