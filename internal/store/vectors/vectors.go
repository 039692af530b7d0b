// Package vectors views, copies and checks blocks of right-hand sides and solutions.
package vectors

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Vector views x as a matrix of one column.
func Vector[T scalar.Number](x []T) crs.Dense[T] {
	return crs.Dense[T]{Rows: len(x), Cols: 1, Stride: 1, Data: x}
}

// Columns views the columns [lo, hi).
func Columns[T scalar.Number](d crs.Dense[T], lo, hi int) crs.Dense[T] {
	if d.Cols = hi - lo; d.Rows > 0 {
		d.Data = d.Data[lo:]
	}
	return d
}

// Copy copies src to dst, which has its shape.
func Copy[T scalar.Number](dst, src crs.Dense[T]) {
	if dst.Stride == src.Cols && src.Stride == src.Cols {
		copy(dst.Data, src.Data[:src.Rows*src.Cols])
		return
	}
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

// Conjugate conjugates d in place.
func Conjugate[T scalar.Number](d crs.Dense[T]) {
	for i := 0; i < d.Rows && d.Cols > 0; i++ {
		scalar.Conjugate(d.Data[i*d.Stride:][:d.Cols])
	}
}

// Reinterpret views d in another type of its precision: a complex column is two real ones.
func Reinterpret[To, From scalar.Number](d crs.Dense[From]) crs.Dense[To] {
	count := func(n int) int { return n * scalar.Size[From]() / scalar.Size[To]() }
	return crs.Dense[To]{Rows: d.Rows, Cols: count(d.Cols), Stride: count(d.Stride), Data: unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(d.Data))), count(len(d.Data)))}
}

// Overlap reports whether the memory from the first to the last entry of x meets that of b.
func Overlap[T scalar.Number](x, b crs.Dense[T]) bool {
	if x.Rows*x.Cols == 0 || b.Rows*b.Cols == 0 {
		return false
	}
	at := func(d crs.Dense[T], i int) uintptr { return uintptr(unsafe.Pointer(&d.Data[i])) }
	return at(x, 0) <= at(b, (b.Rows-1)*b.Stride+b.Cols-1) && at(b, 0) <= at(x, (x.Rows-1)*x.Stride+x.Cols-1)
}

// CheckShapes returns a [*crs.ShapeError] unless x and b are valid, and fit a matrix of the given size.
func CheckShapes[T scalar.Number](rows, cols int, x, b crs.Dense[T]) error {
	switch {
	case b.Rows != rows:
		return &crs.ShapeError{Reason: fmt.Sprintf("the right-hand side has %d rows, and the matrix has %d", b.Rows, rows)}
	case x.Rows != cols || x.Cols != b.Cols:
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

// Norms appends the largest modulus in each column, which is NaN if any is.
func Norms[T scalar.Number](to []float64, d crs.Dense[T]) []float64 {
	doubles, isDouble := any(d.Data).([]float64)
	if isDouble && d.Stride == 1 && d.Cols == 1 {
		return append(to, Largest(doubles[:d.Rows]))
	}
	to = slices.Grow(to, d.Cols)[:len(to)+d.Cols]
	norms := to[len(to)-d.Cols:]
	clear(norms)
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
	return to
}

// Largest returns the largest modulus, or NaN if there is one. Moduli sort as their bits do, with NaN last.
func Largest[R scalar.Real](x []R) float64 {
	var bits uint64
	for _, entry := range x {
		bits = max(bits, math.Float64bits(float64(entry))&^(1<<63))
	}
	return math.Float64frombits(bits)
}

// LargestDifference returns the largest modulus of x - y, which is NaN if any is.
func LargestDifference[T scalar.Number](x, y []T) (largest float64) {
	for i := range x {
		largest = max(largest, scalar.Abs(x[i]-y[i]))
	}
	return largest
}

// ScaleRows sets each row of dst to that of src times its factor. They are the same or disjoint.
func ScaleRows[T scalar.Number](dst, src crs.Dense[T], factors []float64) {
	for i := 0; i < src.Rows && src.Cols > 0; i++ {
		row, factor := dst.Data[i*dst.Stride:][:src.Cols], scalar.FromReal[T](factors[i])
		for j, x := range src.Data[i*src.Stride:][:src.Cols] {
			row[j] = x * factor
		}
	}
}
