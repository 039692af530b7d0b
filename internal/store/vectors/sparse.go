package vectors

import (
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Sparse is some rows of a block: its row k is row List[k] of that. A nil list stands for all rows.
// In a right-hand side the other rows are zero, and repeated ones add up.
type Sparse[T scalar.Number] struct {
	crs.Dense[T]
	List []int
}

// CheckRows returns a [*crs.ShapeError] unless a list has only rows of a matrix that has n.
func CheckRows(what string, list []int, n int) error {
	if k := slices.IndexFunc(list, func(i int) bool { return i < 0 || i >= n }); k >= 0 {
		return &crs.ShapeError{Reason: fmt.Sprintf("entry %d of %s is %d; expected a row from 0 to %d", k, what, list[k], n-1)}
	}
	return nil
}

// Check returns a [*crs.ShapeError] unless s is a valid part of a block of n rows.
func (s Sparse[T]) Check(what string, n int) error {
	switch {
	case s.List == nil && s.Rows != n:
		return &crs.ShapeError{Reason: fmt.Sprintf("%s has %d rows and no list of them, so it needs all %d", what, s.Rows, n)}
	case s.List != nil && s.Rows != len(s.List):
		return &crs.ShapeError{Reason: fmt.Sprintf("%s has %d rows, and its list names %d", what, s.Rows, len(s.List))}
	}
	if err := CheckRows("the list of rows of "+what, s.List, n); err != nil {
		return err
	}
	return s.Validate()
}

// Row returns the k-th that s holds.
func (s Sparse[T]) Row(k int) []T { return s.Data[k*s.Stride:][:s.Cols] }

// Columns views the columns [lo, hi).
func (s Sparse[T]) Columns(lo, hi int) Sparse[T] {
	s.Dense = Columns(s.Dense, lo, hi)
	return s
}

// Whole returns a block for all n rows: the storage of s if it has them, and else new zeros.
func (s Sparse[T]) Whole(n int) crs.Dense[T] {
	if s.List == nil {
		return s.Dense
	}
	return crs.NewDense[T](n, s.Cols)
}

// Spread returns all n rows of a right-hand side. Unless s has them, they are written to the given block, which may be a
// zero one.
func (s Sparse[T]) Spread(to crs.Dense[T], n int) crs.Dense[T] {
	switch {
	case s.List == nil:
		return s.Dense
	case to.Data == nil:
		to = crs.NewDense[T](n, s.Cols)
	default:
		Clear(to)
	}
	for k, i := range s.List {
		for j, x := range s.Row(k) {
			to.Data[i*to.Stride+j] += x
		}
	}
	return to
}

// Pick sets the rows of s from a result of [Sparse.Whole].
func (s Sparse[T]) Pick(whole crs.Dense[T]) {
	for k, i := range s.List {
		copy(s.Row(k), whole.Data[i*whole.Stride:])
	}
}

// Clear sets d to zero.
func Clear[T scalar.Number](d crs.Dense[T]) {
	if d.Stride == d.Cols {
		clear(d.Data[:d.Rows*d.Cols])
		return
	}
	for i := 0; i < d.Rows && d.Cols > 0; i++ {
		clear(d.Data[i*d.Stride:][:d.Cols])
	}
}

// IsZero reports whether all of a row is.
func IsZero[T scalar.Number](row []T) bool {
	for _, x := range row {
		if x != 0 {
			return false
		}
	}
	return true
}

// NextNonzero returns the first row from i on that is not zero, or else the number of rows.
func NextNonzero[T scalar.Number](d crs.Dense[T], i int) int {
	if d.Cols == 1 && d.Stride == 1 {
		for i < d.Rows && d.Data[i] == 0 {
			i++
		}
		return i
	}
	for i < d.Rows && (d.Cols == 0 || IsZero(d.Data[i*d.Stride:][:d.Cols])) {
		i++
	}
	return i
}

// sparseShare of its rows, at most, make a block worth treating as sparse.
const sparseShare = 16

// Compress copies the rows of d that are not zero, if they are few. Otherwise it returns all of d.
func Compress[T scalar.Number](d crs.Dense[T]) Sparse[T] {
	all, s := Sparse[T]{Dense: d}, Sparse[T]{crs.Dense[T]{Cols: d.Cols, Stride: d.Cols}, []int{}}
	for i := NextNonzero(d, 0); i < d.Rows; i = NextNonzero(d, i+1) {
		if s.Rows > d.Rows/sparseShare {
			return all
		}
		s.Rows, s.List, s.Data = s.Rows+1, append(s.List, i), append(s.Data, all.Row(i)...)
	}
	return s
}
