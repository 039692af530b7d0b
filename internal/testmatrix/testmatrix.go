// Package testmatrix makes seeded matrices for the tests of the factorizations, and checks solutions without them.
package testmatrix

import (
	"math/rand/v2"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Edge joins two rows.
type Edge [2]int

// Grid returns the edges of a grid with the given sides, and its number of nodes.
func Grid(sides ...int) (n int, edges []Edge) {
	n = 1
	for _, side := range sides {
		n *= side
	}
	step := 1
	for _, side := range sides {
		for i := range n {
			if i/step%side+1 < side {
				edges = append(edges, Edge{i, i + step})
			}
		}
		step *= side
	}
	return n, edges
}

// Random returns n nodes and so many random edges.
func Random(rng *rand.Rand, n, count int) (int, []Edge) {
	edges := make([]Edge, count)
	for i := range edges {
		edges[i] = Edge{rng.IntN(n), rng.IntN(n)}
	}
	return n, edges
}

// Bordered returns n nodes, of which the last few are joined to all.
func Bordered(n, border int) (int, []Edge) {
	var edges []Edge
	for j := n - border; j < n; j++ {
		for i := range j {
			edges = append(edges, Edge{i, j})
		}
	}
	return n, edges
}

// Value returns a number whose parts are uniform in (-1, 1).
func Value[T scalar.Number](rng *rand.Rand) T {
	return scalar.From[T](complex(2*rng.Float64()-1, 2*rng.Float64()-1))
}

// Definite returns a whole Hermitian matrix with random values on the edges, and a diagonal that dominates them.
func Definite[T scalar.Number](rng *rand.Rand, n int, edges []Edge) *crs.Matrix[T] {
	var h hermitian[T]
	sums := make([]float64, n)
	for _, e := range edges {
		if x := Value[T](rng); e[0] != e[1] {
			h.add(e[0], e[1], x)
			sums[e[0]], sums[e[1]] = sums[e[0]]+scalar.Abs(x), sums[e[1]]+scalar.Abs(x)
		}
	}
	for i, sum := range sums {
		h.add(i, i, scalar.FromReal[T](sum+0.1+rng.Float64()))
	}
	return h.matrix(n)
}

// Dense returns random values, with two unused elements after each row.
func Dense[T scalar.Number](rng *rand.Rand, rows, cols int) crs.Dense[T] {
	d := crs.Dense[T]{Rows: rows, Cols: cols, Stride: cols + 2, Data: make([]T, rows*(cols+2))}
	for i := range d.Data {
		d.Data[i] = Value[T](rng)
	}
	return d
}

// BackwardError returns the maximum over the columns of |b - Ax| / (|A| |x| + |b|) for a whole matrix,
// in units of T's roundoff. It is NaN if x is.
func BackwardError[T scalar.Number](a *crs.Matrix[T], x, b crs.Dense[T]) (worst float64) {
	start, columns := a.Pattern().Arrays()
	values := crs.Convert[complex128](a).Values()
	var aNorm float64
	for i := range b.Rows {
		sum := 0.0
		for _, value := range values[start[i]:start[i+1]] {
			sum += scalar.Abs(value)
		}
		aNorm = max(aNorm, sum)
	}
	column := make([]complex128, b.Rows)
	for c := range b.Cols {
		var residual, xNorm, bNorm float64
		for i := range column {
			column[i] = scalar.Complex(x.Data[i*x.Stride+c])
			xNorm = max(xNorm, scalar.Abs(column[i]))
		}
		for i := range b.Rows {
			r := scalar.Complex(b.Data[i*b.Stride+c])
			bNorm = max(bNorm, scalar.Abs(r))
			for p := start[i]; p < start[i+1]; p++ {
				r -= values[p] * column[columns[p]]
			}
			residual = max(residual, scalar.Abs(r))
		}
		if residual != 0 {
			worst = max(worst, residual/(aNorm*xNorm+bNorm))
		}
	}
	return worst / scalar.Roundoff[T]()
}
