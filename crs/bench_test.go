package crs_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

// plate returns the elements of a square of quadrilaterals, with two unknowns at each node.
func plate(side int) (n int, elements [][]int) {
	for cell := range (side - 1) * (side - 1) {
		k := 2 * (cell + cell/(side-1))
		l := k + 2*side
		elements = append(elements, []int{k, k + 1, k + 2, k + 3, l + 2, l + 3, l, l + 1})
	}
	return 2 * side * side, elements
}

func tripletsOf(elements [][]int) (is, js []int) {
	for _, unknowns := range elements {
		for _, i := range unknowns {
			for _, j := range unknowns {
				is, js = append(is, i), append(js, j)
			}
		}
	}
	return is, js
}

func scattered(rng *rand.Rand, n, count int) []int {
	x := make([]int, count)
	for k := range x {
		x[k] = rng.IntN(n)
	}
	return x
}

func noise(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for k := range x {
		x[k] = rng.NormFloat64()
	}
	return x
}

// An operation stores its result in dst, or in out if it is dense.
type operation struct {
	name string
	run  func(dst *crs.Matrix[float64], threads int) error
	out  []float64
}

// operations returns every operation, on the matrix of the given triplets.
func operations(n int, is, js []int) []operation {
	type matrix = crs.Matrix[float64]
	rng := rand.New(rand.NewPCG(1, 2))
	values, d, x := noise(rng, len(is)), noise(rng, n), noise(rng, 8*n)
	y, y8, norm := make([]float64, n), make([]float64, 8*n), make([]float64, 1)
	a := must(crs.FromTriplets(n, n, is, js, values))
	other := must(crs.FromTriplets(n, n, scattered(rng, n, 5*n), scattered(rng, n, 5*n), noise(rng, 5*n)))
	var shifted matrix
	must(0, shifted.SetSum(1, a, 1, crs.Diagonal(d), 1))
	var free, fixed []int
	for i := range n {
		if i%50 == 0 {
			fixed = append(fixed, i)
		} else {
			free = append(free, i)
		}
	}
	var assembly *crs.Assembly
	var gram *crs.Gram[float64]
	var dirichlet *crs.Dirichlet
	isNew := func(dst *matrix) bool { return dst.Pattern() == nil }
	many := func(data []float64) crs.Dense[float64] {
		return crs.Dense[float64]{Rows: n, Cols: 8, Stride: 8, Data: data}
	}
	normOf := func(kind float64) func(*matrix, int) error {
		return func(_ *matrix, t int) (err error) { norm[0], err = a.Norm(kind, t); return err }
	}
	return []operation{
		{"assemble", func(dst *matrix, t int) error {
			if isNew(dst) {
				assembly = must(crs.NewAssembly(n, n, is, js, t))
			}
			return dst.SetAssembled(assembly, values, t)
		}, nil},
		{"sum", func(dst *matrix, t int) error { return dst.SetSum(2, a, 3, other, t) }, nil},
		{"sum-same", func(dst *matrix, t int) error { return dst.SetSum(2, a, 3, a, t) }, nil},
		{"product", func(dst *matrix, t int) error { return dst.SetProduct(a, a, t) }, nil},
		{"gram", func(dst *matrix, t int) error {
			if isNew(dst) {
				gram = must(crs.NewRowGram[float64](a.Pattern(), 0, t))
			}
			*dst = *must(gram.Compute(a, d, t))
			return nil
		}, nil},
		{"scale", func(dst *matrix, t int) error { return dst.SetScaled(d, a, d, t) }, nil},
		{"transpose", func(dst *matrix, t int) error { return dst.SetTranspose(crs.Transposed, a, t) }, nil},
		{"submatrix", func(dst *matrix, t int) error { return dst.SetSubmatrix(a, free, free, t) }, nil},
		{"blocks", func(dst *matrix, t int) error { return dst.SetBlocks([][]*matrix{{a, other}, {other, a}}, t) }, nil},
		{"dirichlet", func(dst *matrix, t int) error {
			if isNew(dst) {
				dirichlet = must(crs.NewDirichlet(shifted.Pattern(), fixed))
			}
			must(0, shifted.Lift(y, dirichlet, d[:len(fixed)]))
			return dst.SetConstrained(&shifted, dirichlet, t)
		}, nil},
		{"Ax", func(_ *matrix, t int) error { return a.Apply(y, crs.Plain, d, t) }, y},
		{"A'x", func(_ *matrix, t int) error { return a.Apply(y, crs.Transposed, d, t) }, y},
		{"AX", func(_ *matrix, t int) error { return a.ApplyMany(many(y8), crs.Plain, many(x), t) }, y8},
		{"A'X", func(_ *matrix, t int) error { return a.ApplyMany(many(y8), crs.Transposed, many(x), t) }, y8},
		{"norm-1", normOf(1), norm},
		{"norm-2", normOf(2), norm},
		{"norm-inf", normOf(math.Inf(1)), norm},
		{"row-norms", func(_ *matrix, t int) error { return a.RowNorms(y, 2, t) }, y},
		{"col-norms", func(_ *matrix, t int) error { return a.ColNorms(y, 2, t) }, y},
	}
}

// BenchmarkAlgebra has the figures of docs/algebra.md. It uses the threads that -cpu gives.
func BenchmarkAlgebra(b *testing.B) {
	n, elements := plate(142)
	is, js := tripletsOf(elements)
	rng := rand.New(rand.NewPCG(3, 4))
	for k, all := range [][]operation{operations(n, is, js), operations(n, scattered(rng, n, 5*n), scattered(rng, n, 5*n))} {
		for _, op := range all {
			name := []string{"plate/", "random/"}[k] + op.name
			if op.out == nil {
				b.Run(name+"/first", func(b *testing.B) {
					for b.Loop() {
						must(0, op.run(new(crs.Matrix[float64]), 0))
					}
				})
			}
			b.Run(name+"/again", func(b *testing.B) {
				var dst crs.Matrix[float64]
				must(0, op.run(&dst, 0))
				for b.Loop() {
					must(0, op.run(&dst, 0))
				}
			})
		}
	}
}
