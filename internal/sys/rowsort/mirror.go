package rowsort

import "github.com/tacho-solver/tacho/internal/sys/scalar"

// An Image says what lies across the diagonal from a value.
type Image int

// The images of symmetric, Hermitian and skew-symmetric matrices.
const (
	Same Image = iota
	Conjugated
	Negated
)

// Reflect returns the image of v.
func Reflect[T scalar.Number](image Image, v T) T {
	switch image {
	case Conjugated:
		return scalar.Conj(v)
	case Negated:
		return -v
	}
	return v
}

// Mirror expands one triangle of an n x n matrix into both. Row i of the triangle is the sorted range span(i) of
// columns and values. Taking the rows in order leaves every row of the result sorted, for either triangle.
func Mirror[T scalar.Number](n int, span func(i int) (lo, hi int), columns []int, values []T, image Image) (rowStart, fullColumns []int, fullValues []T) {
	if image == Conjugated && !scalar.IsComplex[T]() {
		image = Same
	}
	rowStart = make([]int, n+1)
	total := 0
	for i := range n {
		lo, hi := span(i)
		rowStart[i+1] += hi - lo
		total += hi - lo
		for _, j := range columns[lo:hi] {
			if j != i {
				rowStart[j+1]++
				total++
			}
		}
	}
	next := Cursors(rowStart)
	fullColumns, fullValues = make([]int, total), make([]T, total)
	for i := range n {
		lo, hi := span(i)
		copy(fullColumns[next[i]:], columns[lo:hi])
		next[i] += copy(fullValues[next[i]:], values[lo:hi])
		for k := lo; k < hi; k++ {
			if j, v := columns[k], values[k]; j != i {
				if image != Same {
					v = Reflect(image, v)
				}
				fullColumns[next[j]], fullValues[next[j]] = i, v
				next[j]++
			}
		}
	}
	return rowStart, fullColumns, fullValues
}
