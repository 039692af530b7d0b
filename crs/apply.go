// Products with vectors and dense matrices. For a transpose, each thread takes a range of the columns of A, so that
// every sum runs down its column in the same order.

package crs

import "github.com/tacho-solver/tacho/internal/sys/scalar"

// An Op says how a matrix is read.
type Op int

const (
	// Plain is the matrix itself.
	Plain Op = iota
	// Transposed is its transpose, without conjugation.
	Transposed
	// Adjoint is its conjugate transpose.
	Adjoint
)

func (op Op) validate() error {
	if op < Plain || op > Adjoint {
		return shapeErrorf("Op(%d) is not plain, transposed or adjoint", int(op))
	}
	return nil
}

// Apply sets dst = op(A) x. The two may overlap, at the cost of a copy.
func (a *Matrix[T]) Apply(dst []T, op Op, x []T, threads int) error {
	return a.ApplyMany(Dense[T]{len(dst), 1, 1, dst}, op, Dense[T]{len(x), 1, 1, x}, threads)
}

// ApplyMany is [Matrix.Apply] for each column of X. It is much faster than one column at a time.
func (a *Matrix[T]) ApplyMany(dst Dense[T], op Op, x Dense[T], threads int) error {
	for _, err := range [...]error{present(a, a), op.validate(), dst.Validate(), x.Validate()} {
		if err != nil {
			return err
		}
	}
	rows, cols := a.Dims()
	if op != Plain {
		rows, cols = cols, rows
	}
	if dst.Rows != rows || x.Rows != cols || dst.Cols != x.Cols {
		return shapeErrorf("a %d x %d matrix cannot map a %d x %d one to a %d x %d one", rows, cols, x.Rows, x.Cols, dst.Rows, dst.Cols)
	}
	if rows == 0 || x.Cols == 0 {
		return nil
	}
	x.Data = apart(dst.extent(), x.extent())
	j := applyJob[T]{a.pattern, apart(dst.extent(), a.values), dst, x, op}
	if threads = threadsFor(threads, a.NNZ()*x.Cols); op == Plain {
		spread(threads, rows, j)
	} else {
		spreadColumns(threads, rows, j)
	}
	return nil
}

// extent returns the values from the first entry to the last.
func (d Dense[T]) extent() []T {
	if d.Rows == 0 {
		return nil
	}
	return d.Data[:(d.Rows-1)*d.Stride+d.Cols]
}

func (d Dense[T]) row(i int) []T { return d.Data[i*d.Stride:][:d.Cols] }

type applyJob[T Scalar] struct {
	p      *Pattern
	values []T
	dst, x Dense[T]
	op     Op
}

func (j applyJob[T]) run(_, lo, hi int) {
	p, vector := j.p, j.x.Stride == 1 && j.dst.Stride == 1
	switch {
	case j.op == Plain && vector:
		dotRows(j.dst.Data[lo:hi], p.rowStart[lo:], p.columns, j.values, j.x.Data)
	case j.op == Plain:
		for i := lo; i < hi; i++ {
			sumRows(j.dst.row(i), p.row(i), j.values[p.rowStart[i]:], j.x.Data, j.x.Stride)
		}
	case vector && hi-lo == p.cols && !scalar.IsComplex[T](): // two loops might fuse a complex product differently
		clear(j.dst.Data)
		scatterAll(j.dst.Data, j.x.Data, p.rowStart, p.columns, j.values)
	default:
		j.transposed(lo, hi, j.op == Adjoint && scalar.IsComplex[T]())
	}
}

func (j *applyJob[T]) transposed(lo, hi int, conjugate bool) {
	p, dst := j.p, j.dst
	if dst.Stride == dst.Cols {
		clear(dst.Data[lo*dst.Cols : hi*dst.Cols])
	} else {
		for i := lo; i < hi; i++ {
			clear(dst.row(i))
		}
	}
	var conjugates [32]T
	for i := range p.rows {
		first, end := p.between(i, lo, hi)
		if first == end {
			continue
		}
		if !conjugate {
			addToRows(dst.Data, p.columns[first:end], j.values[first:], j.x.row(i), dst.Stride)
			continue
		}
		for ; first < end; first += len(conjugates) {
			part := conjugates[:copy(conjugates[:], j.values[first:end])]
			scalar.Conjugate(part)
			addToRows(dst.Data, p.columns[first:][:len(part)], part, j.x.row(i), dst.Stride)
		}
	}
}
