// Package nullspace finds and holds the null space of a Hermitian matrix.
//
// Pivots cannot tell it: rounding leaves a null pivot anywhere up to the size of a true one. Inverse iteration with the
// matrix plus a small shift does, since that magnifies each null vector by the reciprocal of the shift.
package nullspace

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Basis is orthonormal. The vectors of different components of the matrix share its columns, so that thousands of
// components take no more than one.
type Basis[T scalar.Number] struct {
	x          crs.Dense[T]
	components []component
}

// A component has its vectors in its rows of the first columns.
type component struct {
	rows    []int32
	vectors int
}

// Len returns the dimension. The basis may be nil.
func (b *Basis[T]) Len() (count int) {
	if b == nil {
		return 0
	}
	for _, c := range b.components {
		count += c.vectors
	}
	return count
}

func (b *Basis[T]) row(i int32) []T { return b.x.Data[int(i)*b.x.Stride:] }

// remove takes from column j of y, on some rows, its parts along so many first vectors.
func (b *Basis[T]) remove(y crs.Dense[T], j int, rows []int32, count int, parts []T) {
	parts, isComplex := parts[:count], scalar.IsComplex[T]()
	clear(parts)
	for _, i := range rows {
		entry := y.Data[int(i)*y.Stride+j]
		if isComplex {
			entry = scalar.Conj(entry)
		}
		for k, z := range b.row(i)[:count] {
			parts[k] += z * entry
		}
	}
	scalar.Conjugate(parts)
	for _, i := range rows {
		var sum T
		for k, z := range b.row(i)[:count] {
			sum += z * parts[k]
		}
		y.Data[int(i)*y.Stride+j] -= sum
	}
}

// Project takes the null space out of each column of y. The basis may be nil.
func (b *Basis[T]) Project(y crs.Dense[T]) {
	if b == nil {
		return
	}
	parts := make([]T, b.x.Cols)
	for _, c := range b.components {
		for j := range 2 * y.Cols { // the second pass removes the rounding errors of the first
			b.remove(y, j/2, c.rows, c.vectors, parts)
		}
	}
}

// orthonormalize makes vector j of a component so, and returns the length of what the earlier ones left of it.
func (b *Basis[T]) orthonormalize(rows []int32, j int, parts []T) (length float64) {
	for range min(j, 1) * 2 {
		b.remove(b.x, j, rows, j, parts)
	}
	var largest, squares float64
	for _, i := range rows {
		largest = max(largest, scalar.Taxicab(b.row(i)[j], scalar.IsComplex[T]()))
	}
	if largest == 0 {
		return 0
	}
	for _, i := range rows {
		size := scalar.Abs(b.row(i)[j]) / largest
		squares += size * size
	}
	length = largest * math.Sqrt(squares)
	inverse := scalar.FromReal[T](1 / length)
	for _, i := range rows {
		b.row(i)[j] *= inverse
	}
	return length
}

// Scaled returns the basis of the space times a diagonal, and the logarithm of the factor by which its volumes grow.
func (b *Basis[T]) Scaled(d []float64) (scaled *Basis[T], logVolume float64) {
	scaled = &Basis[T]{vectors.Clone(b.x), b.components}
	vectors.ScaleRows(scaled.x, scaled.x, d)
	parts := make([]T, b.x.Cols)
	for _, c := range b.components {
		for j := range c.vectors {
			logVolume += math.Log(scaled.orthonormalize(c.rows, j, parts))
		}
	}
	return scaled, logVolume
}

// Supports returns as many rows as the basis has vectors, on which those are far from dependent, and the logarithm of
// their determinant's modulus there. A spring on each makes the matrix nonsingular, and changes no consistent solution.
func (b *Basis[T]) Supports() (rows []int32, logDet float64) {
	left := &Basis[T]{x: vectors.Clone(b.x)}
	for _, c := range b.components {
		for j := range c.vectors {
			best, size := c.rows[0], 0.0
			for _, i := range c.rows {
				if own := scalar.Abs(left.row(i)[j]); own > size {
					best, size = i, own
				}
			}
			pivot := slices.Clone(left.row(best)[j:c.vectors])
			for _, i := range c.rows {
				row := left.row(i)[j:c.vectors]
				for k, multiple := 0, row[0]/pivot[0]; k < len(row); k++ {
					row[k] -= multiple * pivot[k]
				}
			}
			rows, logDet = append(rows, best), logDet+math.Log(size)
		}
	}
	return rows, logDet
}

// Dense returns a column for each vector, in a matrix of so many rows. The basis may be nil.
func (b *Basis[T]) Dense(rows int) (crs.Dense[T], error) {
	if err := graph.CheckRoom("the basis of the null space", float64(rows)*float64(b.Len())*float64(scalar.Size[T]())); err != nil || b == nil {
		return crs.NewDense[T](rows, 0), err
	}
	dense, first := crs.NewDense[T](rows, b.Len()), 0
	for _, c := range b.components {
		for _, i := range c.rows {
			copy(dense.Data[int(i)*dense.Stride+first:], b.row(i)[:c.vectors])
		}
		first += c.vectors
	}
	return dense, nil
}
