// Transposes and submatrices, whose entries are each a copy of one entry of the operand.

package crs

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// SetTranspose sets the receiver to op(X). Unlike [Matrix.Transpose], it can be repeated in the same storage.
func (a *Matrix[T]) SetTranspose(op Op, x *Matrix[T], threads int) error {
	if err := present(a, x); err != nil {
		return err
	}
	if op == Plain {
		return a.SetScaled(nil, x, nil, threads)
	}
	if err := op.validate(); err != nil {
		return err
	}
	p := x.pattern
	threads = threadsFor(threads, p.NNZ())
	if !a.plan.serves(transposing, p) {
		if err := fits("the transpose", float64(p.cols), 8); err != nil {
			return err
		}
		source := memory.Raw[int](p.NNZ())
		if err := a.follow(p.transpose(threads, source), &plan[T]{operation: transposing, operands: []*Pattern{p}, source: source}); err != nil {
			return err
		}
	}
	spread(threads, a.NNZ(), gatherJob[T]{a.values, apart(a.values, x.values), a.plan.source, op == Adjoint})
	return nil
}

// SetSubmatrix sets the receiver to the matrix whose entry (k, l) is X(rows[k], cols[l]).
// The indices may come in any order, and repeat.
func (a *Matrix[T]) SetSubmatrix(x *Matrix[T], rows, cols []int, threads int) error {
	if err := present(a, x); err != nil {
		return err
	}
	p := x.pattern
	if !a.plan.serves(selecting, p) || !slices.Equal(a.plan.rows, rows) || !slices.Equal(a.plan.cols, cols) {
		how := &plan[T]{operation: selecting, operands: []*Pattern{p}, rows: slices.Clone(rows), cols: slices.Clone(cols)}
		part, source, err := p.submatrix(how.rows, how.cols, threadsFor(threads, p.NNZ()))
		if err != nil {
			return err
		}
		how.source = source
		if err := a.follow(part, how); err != nil {
			return err
		}
	}
	spread(threadsFor(threads, a.NNZ()), a.NNZ(), gatherJob[T]{a.values, apart(a.values, x.values), a.plan.source, false})
	return nil
}

func (p *Pattern) submatrix(rows, cols []int, threads int) (part *Pattern, source []int, err error) {
	if err := checkIndices("rows", rows, p.rows); err != nil {
		return nil, nil, err
	}
	if err := checkIndices("columns", cols, p.cols); err != nil {
		return nil, nil, err
	}
	if err := fits("the map of the columns", float64(p.cols), 8); err != nil {
		return nil, nil, err
	}
	// Column j becomes the columns images[start[j]:start[j+1]].
	start, images := make([]int, p.cols+1), make([]int, len(cols))
	for _, j := range cols {
		start[j+1]++
	}
	next := rowsort.Cursors(start)
	for l, j := range cols {
		images[next[j]] = l
		next[j]++
	}
	rowStart := make([]int, len(rows)+1)
	spread(threads, len(rows), jobFunc(func(_, lo, hi int) {
		for k := lo; k < hi; k++ {
			length := 0
			for _, j := range p.row(rows[k]) {
				length += start[j+1] - start[j]
			}
			rowStart[k+1] = length
		}
	}))
	if part, err = patternOfLengths(len(cols), rowStart); err != nil {
		return nil, nil, err
	}
	source = memory.Raw[int](part.NNZ())
	spread(threads, len(rows), jobFunc(func(_, lo, hi int) {
		for k := lo; k < hi; k++ {
			listImages(part.row(k), source[rowStart[k]:], p.row(rows[k]), p.rowStart[rows[k]], start, images)
		}
	}))
	if !slices.IsSorted(cols) {
		rowsort.Sort(threads, rowStart, part.columns, source)
	}
	return part, source, nil
}

func listImages(columns, source, row []int, offset int, start, images []int) {
	source = source[:len(columns)]
	at := 0
	for k, j := range row {
		for m, end := start[j], start[j+1]; m < end; m++ {
			columns[at], source[at] = images[m], offset+k
			at++
		}
	}
}

type gatherJob[T Scalar] struct {
	dst, x    []T
	source    []int
	conjugate bool
}

func (g gatherJob[T]) run(_, lo, hi int) {
	dst, x := g.dst[lo:hi], g.x
	for k, from := range g.source[lo:hi] {
		dst[k] = x[from]
	}
	if g.conjugate {
		scalar.Conjugate(dst)
	}
}
