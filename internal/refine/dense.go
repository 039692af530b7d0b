package refine

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// Vector views x as a matrix of one column.
func Vector[T scalar.Number](x []T) crs.Dense[T] {
	return crs.Dense[T]{Rows: len(x), Cols: 1, Stride: 1, Data: x}
}

// Columns views the columns [lo, hi) of a matrix that has rows.
func Columns[T scalar.Number](d crs.Dense[T], lo, hi int) crs.Dense[T] {
	d.Cols, d.Data = hi-lo, d.Data[lo:]
	return d
}

// Copy copies src to dst, which has its shape.
func Copy[T scalar.Number](dst, src crs.Dense[T]) {
	for i := 0; i < src.Rows && src.Cols > 0; i++ {
		copy(dst.Data[i*dst.Stride:], src.Data[i*src.Stride:][:src.Cols])
	}
}

// Clone returns a copy of d without gaps between its rows.
func Clone[T scalar.Number](d crs.Dense[T]) crs.Dense[T] {
	clone := crs.NewDense[T](d.Rows, d.Cols)
	Copy(clone, d)
	return clone
}

// Overlap reports whether the memory from the first to the last entry of x meets that of b.
func Overlap[T scalar.Number](x, b crs.Dense[T]) bool {
	if x.Rows*x.Cols == 0 || b.Rows*b.Cols == 0 {
		return false
	}
	at := func(d crs.Dense[T], i int) uintptr { return uintptr(unsafe.Pointer(&d.Data[i])) }
	return at(x, 0) <= at(b, (b.Rows-1)*b.Stride+b.Cols-1) && at(b, 0) <= at(x, (x.Rows-1)*x.Stride+x.Cols-1)
}

// CheckShapes returns a [*crs.ShapeError] unless x and b are valid, and have n rows and equal columns.
func CheckShapes[T scalar.Number](n int, x, b crs.Dense[T]) error {
	switch {
	case b.Rows != n:
		return &crs.ShapeError{Reason: fmt.Sprintf("the right-hand side has %d rows, and the matrix has %d", b.Rows, n)}
	case x.Rows != n || x.Cols != b.Cols:
		return &crs.ShapeError{Reason: fmt.Sprintf("the solution is %d x %d, and the right-hand side is %d x %d", x.Rows, x.Cols, b.Rows, b.Cols)}
	}
	if err := b.Validate(); err != nil {
		return err
	}
	return x.Validate()
}

// CheckFinite names the first entry of a right-hand side that is infinite or NaN.
func CheckFinite[T scalar.Number](b crs.Dense[T]) error {
	for i := 0; i < b.Rows && b.Cols > 0; i++ {
		for j, x := range b.Data[i*b.Stride:][:b.Cols] {
			if !scalar.IsFinite(x) {
				return fmt.Errorf("the right-hand side: %w", &crs.NotFiniteError{Row: i, Col: j, Value: scalar.Complex(x)})
			}
		}
	}
	return nil
}

// columnNorms returns the largest modulus in each column, which is NaN if any is.
func columnNorms[T scalar.Number](d crs.Dense[T]) []float64 {
	norms := make([]float64, d.Cols)
	doubles, isDouble := any(d.Data).([]float64)
	for i := range d.Rows {
		for j := range norms {
			var a float64
			if isDouble {
				a = math.Abs(doubles[i*d.Stride+j])
			} else {
				a = scalar.Abs(d.Data[i*d.Stride+j])
			}
			if a > norms[j] || math.IsNaN(a) {
				norms[j] = a
			}
		}
	}
	return norms
}
