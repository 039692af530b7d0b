package gemm

import (
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Operand is a matrix as an operation reads it: as it is, transposed, or conjugated and transposed.
type Operand[T crs.Scalar] struct {
	stored                crs.Dense[T]
	transposed, conjugate bool
}

// Plain is the operand A.
func Plain[T crs.Scalar](a crs.Dense[T]) Operand[T] { return Operand[T]{stored: a} }

// Transposed is the transpose of A, without conjugation.
func Transposed[T crs.Scalar](a crs.Dense[T]) Operand[T] { return Operand[T]{a, true, false} }

// Adjoint is the operand A'.
func Adjoint[T crs.Scalar](a crs.Dense[T]) Operand[T] { return Operand[T]{a, true, true} }

func (o Operand[T]) view() view[T] {
	v := view[T]{data: o.stored.Data, rows: o.stored.Rows, cols: o.stored.Cols, down: o.stored.Stride, across: 1, conjugate: o.conjugate}
	if o.transposed {
		return v.transpose()
	}
	return v
}

func validate[T crs.Scalar](matrices ...crs.Dense[T]) (err error) {
	for _, m := range matrices {
		err = errors.Join(err, m.Validate())
	}
	return err
}

func shapeErrorf(format string, args ...any) error {
	return &crs.ShapeError{Reason: fmt.Sprintf(format, args...)}
}

func checkTriangle(t crs.Triangle) error {
	if t != crs.Lower && t != crs.Upper {
		return shapeErrorf("the triangle is neither Lower nor Upper")
	}
	return nil
}

// A view has entry (i, j) at data[origin + i*down + j*across], or its conjugate. Transposes and reversals of views
// reduce every case of an operation to one.
type view[T crs.Scalar] struct {
	data                             []T
	origin, rows, cols, down, across int
	conjugate                        bool
}

// A span is the indices [lo, hi).
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (v view[T]) index(i, j int) int { return v.origin + i*v.down + j*v.across }

func (v view[T]) at(i, j int) T {
	if v.conjugate {
		return scalar.Conj(v.data[v.index(i, j)])
	}
	return v.data[v.index(i, j)]
}

// conjugation is the kernels' form of v.conjugate.
func (v view[T]) conjugation() int {
	if v.conjugate {
		return 1
	}
	return 0
}

func (v view[T]) block(rows, cols span) view[T] {
	v.origin, v.rows, v.cols = v.index(rows.lo, cols.lo), rows.len(), cols.len()
	return v
}

func (v view[T]) rowsOf(s span) view[T] { return v.block(s, span{0, v.cols}) }
func (v view[T]) colsOf(s span) view[T] { return v.block(span{0, v.rows}, s) }

func (v view[T]) transpose() view[T] {
	v.rows, v.cols, v.down, v.across = v.cols, v.rows, v.across, v.down
	return v
}

func (v view[T]) adjoint() view[T] {
	v.conjugate = !v.conjugate
	return v.transpose()
}

func (v view[T]) upsideDown() view[T] {
	v.origin, v.down = v.index(v.rows-1, 0), -v.down
	return v
}

// scale multiplies v by beta. Zero clears it, whatever it held.
func (v view[T]) scale(beta T) {
	if beta == 1 {
		return
	}
	if v.across != 1 {
		v = v.transpose()
	}
	for i := 0; i < v.rows && v.cols > 0; i++ {
		row := v.data[v.index(i, 0):][:v.cols]
		if beta == 0 {
			clear(row)
			continue
		}
		for j := range row {
			row[j] *= beta
		}
	}
}
