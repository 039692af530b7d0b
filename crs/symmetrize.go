package crs

import (
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Symmetrize returns the pattern of A + A'. Zero threads means GOMAXPROCS.
func (p *Pattern) Symmetrize(threads int) (*Pattern, error) {
	return p.unionWithTranspose(threads, true)
}

// Graph returns the pattern of A + A' without its diagonal: row i lists the neighbours of vertex i.
// Zero threads means GOMAXPROCS.
func (p *Pattern) Graph(threads int) (*Pattern, error) { return p.unionWithTranspose(threads, false) }

// Symmetrize returns the Hermitian part (A + A')/2, where ' conjugates. Zero threads means GOMAXPROCS.
func (a *Matrix[T]) Symmetrize(threads int) (*Matrix[T], error) {
	p, err := a.pattern.Symmetrize(threads)
	if err != nil {
		return nil, err
	}
	values := make([]T, p.NNZ())
	task.Chunks(threads, p.rows, rowsort.RowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			for k, j := range p.row(i) {
				x, y := a.At(i, j), scalar.Conj(a.At(j, i))
				if x != y {
					x = x*0.5 + y*0.5 // halved first, so that the sum cannot overflow
				}
				values[p.rowStart[i]+k] = x
			}
		}
	})
	return &Matrix[T]{pattern: p, values: values}, nil
}

// Transpose returns the pattern of A'.
func (p *Pattern) Transpose() *Pattern { return p.transpose(1, nil) }

// transpose gives each thread a range of columns, so that no counter is shared and every row comes out sorted.
// Unless source is nil, it receives the entry of p for each entry of the result.
func (p *Pattern) transpose(threads int, source []int) *Pattern {
	threads = threadsFor(threads, p.NNZ())
	rowStart, columns := make([]int, p.cols+1), memory.Raw[int](p.NNZ())
	spreadColumns(threads, p.cols, jobFunc(func(_, lo, hi int) {
		counts := rowStart[1:]
		for i := range p.rows {
			first, end := p.between(i, lo, hi)
			for _, j := range p.columns[first:end] {
				counts[j]++
			}
		}
	}))
	next := rowsort.Cursors(rowStart)
	spreadColumns(threads, p.cols, jobFunc(func(_, lo, hi int) {
		for i := range p.rows {
			first, end := p.between(i, lo, hi)
			for k, j := range p.columns[first:end] {
				at := next[j]
				columns[at], next[j] = i, at+1
				if source != nil {
					source[at] = first + k
				}
			}
		}
	}))
	return &Pattern{p.cols, p.rows, rowStart, columns}
}

func (p *Pattern) unionWithTranspose(threads int, diagonal bool) (*Pattern, error) {
	if p.rows != p.cols {
		return nil, &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	t := p.transpose(threads, nil)
	union := func(dst []int, i int) []int {
		if diagonal {
			return appendUnion(dst, p.row(i), t.row(i), -1)
		}
		return appendUnion(dst, p.row(i), t.row(i), i)
	}
	rowStart := make([]int, p.rows+1)
	task.Chunks(threads, p.rows, rowsort.RowsPerTask, func(_, lo, hi int) {
		var row []int
		for i := lo; i < hi; i++ {
			row = union(row[:0], i)
			rowStart[i+1] = len(row)
		}
	})
	for i := range p.rows {
		rowStart[i+1] += rowStart[i]
	}
	columns := make([]int, rowStart[p.rows])
	task.Chunks(threads, p.rows, rowsort.RowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			union(columns[rowStart[i]:rowStart[i]], i)
		}
	})
	return &Pattern{p.rows, p.cols, rowStart, columns}, nil
}

// appendUnion merges two sorted sets, less the element skip.
func appendUnion(dst, x, y []int, skip int) []int {
	for len(x) > 0 || len(y) > 0 {
		var j int
		switch {
		case len(y) == 0 || len(x) > 0 && x[0] < y[0]:
			j, x = x[0], x[1:]
		case len(x) == 0 || y[0] < x[0]:
			j, y = y[0], y[1:]
		default:
			j, x, y = x[0], x[1:], y[1:]
		}
		if j != skip {
			dst = append(dst, j)
		}
	}
	return dst
}
