// The lowest modes K x = lambda M x of a square membrane with a fixed rim, by subspace iteration with inv(K - shift M) M.
// An iteration can miss a mode, so the count is checked: K - s M has a negative pivot for each eigenvalue under s.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

const (
	side, h       = 61, 1.0 / (side - 1)
	wanted, width = 6, 16 // spare vectors speed the iteration
	shift         = 10.0
)

// membrane returns the stiffness and the mass of bilinear squares, on the nodes inside the rim.
func membrane() (k, m *crs.Matrix[float64]) {
	var squares [][]int
	var inside []int
	for cell := range (side - 1) * (side - 1) {
		node := cell + cell/(side-1)
		squares = append(squares, []int{node, node + 1, node + side + 1, node + side})
		if node > side && node%side > 0 {
			inside = append(inside, node)
		}
	}
	mesh := must(crs.NewElementAssembly(side*side, squares, 0))
	assemble := func(own, edge, across float64) *crs.Matrix[float64] {
		block := []float64{own, edge, across, edge, edge, own, edge, across, across, edge, own, edge, edge, across, edge, own}
		var all, part crs.Matrix[float64]
		check(all.SetAssembled(mesh, slices.Repeat(block, len(squares)), 0))
		check(part.SetSubmatrix(&all, inside, inside, 0))
		return &part
	}
	return assemble(4.0/6, -1.0/6, -2.0/6), assemble(h*h/9, h*h/18, h*h/36)
}

func dense(x *mat.Dense) crs.Dense[float64] {
	r := x.RawMatrix()
	return crs.Dense[float64]{Rows: r.Rows, Cols: r.Cols, Stride: r.Stride, Data: r.Data}
}

// project returns X'A X, and leaves A X in ax.
func project(ax *mat.Dense, a *crs.Matrix[float64], x *mat.Dense) *mat.Dense {
	check(a.ApplyMany(dense(ax), crs.Plain, dense(x), 0))
	var small mat.Dense
	small.Mul(x.T(), ax)
	return &small
}

// eigen returns the eigenvalues of a symmetric matrix, ascending, and its eigenvectors.
func eigen(a *mat.Dense) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	if !e.Factorize(mat.NewSymDense(width, a.RawMatrix().Data), true) {
		log.Fatal("the projected problem did not converge")
	}
	var vectors mat.Dense
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors
}

func main() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	k, m := membrane()
	var shifted crs.Matrix[float64]
	check(shifted.SetSum(1, k, -shift, m, 0))
	f := must(tacho.Factorize(ctx, &shifted, nil))

	n, _ := k.Dims()
	x, mx, work := mat.NewDense(n, width, nil), mat.NewDense(n, width, nil), mat.NewDense(n, width, nil)
	mx.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, mx)
	lambda := make([]float64, width)
	for last := math.Inf(1); math.Abs(lambda[wanted]-last) > 1e-8*lambda[wanted]; {
		last = lambda[wanted]
		check(f.SolveMany(ctx, dense(x), dense(mx)))
		// Rayleigh-Ritz: make the basis orthonormal under M, and then K diagonal on it.
		stiffness := project(work, k, x)
		masses, basis := eigen(project(work, m, x))
		basis.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(masses[j]) }, basis)
		stiffness.Product(basis.T(), stiffness, basis)
		var rotation *mat.Dense
		lambda, rotation = eigen(stiffness)
		mx.Product(work, basis, rotation)
	}
	for _, l := range lambda[:wanted] {
		fmt.Printf("%.1f ", l/(math.Pi*math.Pi))
	}
	fmt.Println("times pi^2")

	check(shifted.SetSum(1, k, -(lambda[wanted-1]+lambda[wanted])/2, m, 0))
	check(f.Refactorize(ctx, &shifted))
	fmt.Println("found", wanted, "modes, and the inertia counts", must(f.Summary()).Inertia.Negative)
}

func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
