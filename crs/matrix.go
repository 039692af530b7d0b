package crs

import "unsafe"

// Scalar is a type that a matrix holds.
type Scalar interface {
	float32 | float64 | complex64 | complex128
}

// A Matrix is a [Pattern] with a value for each of its positions. A stored value may be zero.
//
// The Set methods store their result in the receiver, as gonum's do. The zero Matrix takes the result's pattern, and is
// good for nothing else until then. Any other must have that pattern already, and keeps its storage. A call that
// repeats the last one with new values finds no pattern again, and on one thread allocates nothing. The receiver may be an
// operand, and an error leaves it as it was. Zero threads means GOMAXPROCS; no result depends on the number.
type Matrix[T Scalar] struct {
	pattern *Pattern
	values  []T
	plan    *plan[T] // of the last Set method that needed one
}

// New returns the matrix of the compressed arrays that [NewPattern] describes, with one value for each column index.
// It keeps the slices.
func New[T Scalar](rows, cols int, rowStart, columns []int, values []T) (*Matrix[T], error) {
	p, err := NewPattern(rows, cols, rowStart, columns)
	if err != nil {
		return nil, err
	}
	return FromPattern(p, values)
}

// FromPattern returns the matrix that has these values at the positions of p. It keeps both.
func FromPattern[T Scalar](p *Pattern, values []T) (*Matrix[T], error) {
	if p == nil {
		return nil, shapeErrorf("the pattern is nil")
	}
	if len(values) != p.NNZ() {
		return nil, shapeErrorf("%d values were given for %d entries", len(values), p.NNZ())
	}
	return &Matrix[T]{pattern: p, values: values}, nil
}

// WithValues returns a matrix that shares the pattern of a, and keeps the given values.
func (a *Matrix[T]) WithValues(values []T) (*Matrix[T], error) { return FromPattern(a.pattern, values) }

// Pattern returns the positions that a stores, or nil for a nil matrix.
func (a *Matrix[T]) Pattern() *Pattern {
	if a == nil {
		return nil
	}
	return a.pattern
}

// Values returns the matrix's own storage, in the order of [Pattern.Arrays].
// The caller may overwrite it while nothing else uses a, such as before a refactorization.
func (a *Matrix[T]) Values() []T { return a.values }

// Dims returns the numbers of rows and columns.
func (a *Matrix[T]) Dims() (rows, cols int) { return a.pattern.Dims() }

// NNZ returns the number of stored entries.
func (a *Matrix[T]) NNZ() int { return len(a.values) }

// At returns entry (i, j). It is zero where nothing is stored, which includes everywhere outside the matrix.
func (a *Matrix[T]) At(i, j int) T {
	if i >= 0 && i < a.pattern.rows {
		if k := a.pattern.find(i, j); k >= 0 {
			return a.values[k]
		}
	}
	return 0
}

// MulVec sets dst = A x. The two may overlap. [Matrix.Apply] takes transposes and threads too.
func (a *Matrix[T]) MulVec(dst, x []T) error {
	p := a.pattern
	if len(dst) != p.rows || len(x) != p.cols {
		return shapeErrorf("a %d x %d matrix cannot map a vector of length %d to one of length %d", p.rows, p.cols, len(x), len(dst))
	}
	dotRows(dst, p.rowStart, p.columns, a.values, apart(dst, x))
	return nil
}

func overlap[T Scalar](x, y []T) bool {
	return len(x) > 0 && len(y) > 0 &&
		uintptr(unsafe.Pointer(&x[0])) <= uintptr(unsafe.Pointer(&y[len(y)-1])) &&
		uintptr(unsafe.Pointer(&y[0])) <= uintptr(unsafe.Pointer(&x[len(x)-1]))
}
