package crs

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Triangle returns a copy of the entries that [Pattern.Triangle] keeps.
func (a *Matrix[T]) Triangle(t Triangle, offset int) *Matrix[T] {
	p := a.pattern.Triangle(t, offset)
	values := make([]T, p.NNZ())
	for i := range p.rows {
		lo, hi := a.pattern.span(i, t, offset)
		copy(values[p.rowStart[i]:], a.values[lo:hi])
	}
	return &Matrix[T]{pattern: p, values: values}
}

// Transpose returns the transpose of a, without conjugation.
func (a *Matrix[T]) Transpose() *Matrix[T] {
	p := a.pattern
	rowStart := make([]int, p.cols+1)
	for _, j := range p.columns {
		rowStart[j+1]++
	}
	next := rowsort.Cursors(rowStart)
	columns, values := make([]int, p.NNZ()), make([]T, p.NNZ())
	for i := range p.rows {
		for k := p.rowStart[i]; k < p.rowStart[i+1]; k++ {
			j := p.columns[k]
			columns[next[j]], values[next[j]] = i, a.values[k]
			next[j]++
		}
	}
	return &Matrix[T]{pattern: &Pattern{p.cols, p.rows, rowStart, columns}, values: values}
}

// ConjTranspose returns the conjugate transpose of a.
func (a *Matrix[T]) ConjTranspose() *Matrix[T] {
	t := a.Transpose()
	scalar.Conjugate(t.values)
	return t
}

// Hermitian returns the full matrix that has triangle t of a, with its diagonal, and the conjugates across from them.
// It ignores the other triangle.
func (a *Matrix[T]) Hermitian(t Triangle) (*Matrix[T], error) {
	p := a.pattern
	if p.rows != p.cols {
		return nil, &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	if t != Lower && t != Upper {
		return nil, shapeErrorf("%v is neither lower nor upper", t)
	}
	span := func(i int) (lo, hi int) { return p.span(i, t, 0) }
	rowStart, columns, values := rowsort.Mirror(p.rows, span, p.columns, a.values, rowsort.Conjugated)
	return &Matrix[T]{pattern: &Pattern{p.rows, p.cols, rowStart, columns}, values: values}, nil
}

// Permute returns P A P', whose entry (k, l) is entry (perm[k], perm[l]) of a.
func (a *Matrix[T]) Permute(perm []int) (*Matrix[T], error) {
	p, values, err := permute(a.pattern, a.values, perm)
	if err != nil {
		return nil, err
	}
	return &Matrix[T]{pattern: p, values: values}, nil
}

// Permute returns the pattern that [Matrix.Permute] gives.
func (p *Pattern) Permute(perm []int) (*Pattern, error) {
	q, _, err := permute(p, make([]struct{}, p.NNZ()), perm)
	return q, err
}

func permute[T any](p *Pattern, from []T, perm []int) (*Pattern, []T, error) {
	if p.rows != p.cols {
		return nil, nil, &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	inverse, err := invert(perm, p.rows)
	if err != nil {
		return nil, nil, err
	}
	rowStart, columns, values := make([]int, p.rows+1), make([]int, 0, p.NNZ()), make([]T, 0, p.NNZ())
	for k, i := range perm {
		for _, j := range p.row(i) {
			columns = append(columns, inverse[j])
		}
		values = append(values, from[p.rowStart[i]:p.rowStart[i+1]]...)
		rowStart[k+1] = len(columns)
	}
	rowsort.Sort(1, rowStart, columns, values)
	return &Pattern{p.rows, p.cols, rowStart, columns}, values, nil
}

func invert(perm []int, n int) ([]int, error) {
	if len(perm) != n {
		return nil, shapeErrorf("the permutation has %d entries, and the matrix has %d rows", len(perm), n)
	}
	inverse := slices.Repeat([]int{-1}, n)
	for k, i := range perm {
		if i < 0 || i >= n {
			return nil, shapeErrorf("entry %d of the permutation is row %d, outside 1 to %d", k+1, i+1, n)
		}
		if inverse[i] >= 0 {
			return nil, shapeErrorf("entries %d and %d of the permutation are both row %d", inverse[i]+1, k+1, i+1)
		}
		inverse[i] = k
	}
	return inverse, nil
}

// Convert returns a copy of a in the type U, which shares its pattern. It rounds to nearest, so a value too large for
// single precision becomes infinite. A real U drops the imaginary parts.
func Convert[U, T Scalar](a *Matrix[T]) *Matrix[U] {
	values := make([]U, len(a.values))
	switch sameKind := scalar.IsComplex[U]() == scalar.IsComplex[T](); {
	case sameKind && scalar.IsSingle[U]() && !scalar.IsSingle[T]():
		convertParts(scalar.Parts[float32](values), scalar.Parts[float64](a.values))
	case sameKind && !scalar.IsSingle[U]() && scalar.IsSingle[T]():
		convertParts(scalar.Parts[float64](values), scalar.Parts[float32](a.values))
	default:
		for k, v := range a.values {
			values[k] = scalar.From[U](scalar.Complex(v))
		}
	}
	return &Matrix[U]{pattern: a.pattern, values: values}
}

func convertParts[U, T scalar.Real](dst []U, src []T) {
	for k, v := range src {
		dst[k] = U(v)
	}
}
