package testmatrix

import (
	"math/rand/v2"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// General returns a matrix with a random value from the first to the second end of each edge, and larger ones along a
// permutation that moves about half of the rows. The permutation depends on n alone.
func General[T scalar.Number](rng *rand.Rand, n int, edges []Edge) *crs.Matrix[T] {
	var h hermitian[T]
	add := func(i, j int, x T) {
		h.rows, h.cols, h.values = append(h.rows, i), append(h.cols, j), append(h.values, x)
	}
	for _, e := range edges {
		add(e[0], e[1], Value[T](rng))
	}
	for i := range n {
		j := i
		if i%6 < 3 && i/6*6+2 < n {
			j = i/6*6 + (i+1)%3
		}
		add(i, j, Value[T](rng)+scalar.FromReal[T](float64(6*rng.IntN(2)-3)))
	}
	return h.matrix(n)
}

// Loops returns an edge from each node to itself.
func Loops(n int) []Edge {
	edges := make([]Edge, n)
	for i := range edges {
		edges[i] = Edge{i, i}
	}
	return edges
}

// Symmetric returns a matrix that equals its plain transpose, with random values on the edges and on the diagonal, of
// which a share is zero.
func Symmetric[T scalar.Number](rng *rand.Rand, n int, edges []Edge, zeros float64) *crs.Matrix[T] {
	var h hermitian[T]
	for _, e := range append(Loops(n), edges...) {
		x := Value[T](rng)
		if e[0] == e[1] && rng.Float64() < zeros {
			x = 0
		}
		h.rows, h.cols, h.values = append(h.rows, e[0], e[1]), append(h.cols, e[1], e[0]), append(h.values, x, x)
	}
	return h.matrix(n)
}
