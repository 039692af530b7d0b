package testmatrix

import (
	"math"
	"math/rand/v2"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Indefinite returns a whole Hermitian matrix with random values on the edges. A share of its diagonal is absent,
// and the rest has either sign and a size from 1 down to 1e-4.
func Indefinite[T scalar.Number](rng *rand.Rand, n int, edges []Edge, absent float64) *crs.Matrix[T] {
	var h hermitian[T]
	for _, e := range edges {
		if e[0] != e[1] {
			h.add(e[0], e[1], Value[T](rng))
		}
	}
	for i := range n {
		if rng.Float64() >= absent {
			h.add(i, i, scalar.FromReal[T](math.Copysign(math.Pow(1e-4, rng.Float64()), rng.NormFloat64())))
		}
	}
	return h.matrix(n)
}

// KKT returns [H B'; B 0], where H is [Definite] on the edges. B has a row for every so many nodes, which joins that
// node to its neighbours, and has full rank. So there are n positive eigenvalues, and the rest are negative.
func KKT[T scalar.Number](rng *rand.Rand, n int, edges []Edge, every int) *crs.Matrix[T] {
	var h hermitian[T]
	definite := Definite[T](rng, n, edges)
	start, columns := definite.Pattern().Arrays()
	for i := range n {
		for p := start[i]; p < start[i+1]; p++ {
			j := columns[p]
			if j >= i {
				h.add(i, j, definite.Values()[p])
			}
			switch {
			case i%every != 0:
			case j == i:
				h.add(j, n+i/every, 2)
			case j%every != 0:
				h.add(j, n+i/every, Value[T](rng))
			}
		}
	}
	return h.matrix(n + (n+every-1)/every)
}

// hermitian gathers entries with their mirror images.
type hermitian[T scalar.Number] struct {
	rows, cols []int
	values     []T
}

func (h *hermitian[T]) add(i, j int, x T) {
	h.rows, h.cols, h.values = append(h.rows, i), append(h.cols, j), append(h.values, x)
	if i != j {
		h.rows, h.cols, h.values = append(h.rows, j), append(h.cols, i), append(h.values, scalar.Conj(x))
	}
}

func (h *hermitian[T]) matrix(n int) *crs.Matrix[T] {
	a, err := crs.FromTriplets(n, n, h.rows, h.cols, h.values)
	if err != nil {
		panic(err)
	}
	return a
}
