// A Gaussian Markov random field on a torus has the precision matrix Q = kappa I + the graph Laplacian.
// One analysis serves a sample, a sweep of the log-likelihood on many goroutines, and the variances.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
)

const side, n = 120, side * side

func main() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	var edges [][]int
	for i := range n {
		edges = append(edges, []int{i, i - i%side + (i+1)%side}, []int{i, (i + side) % n})
	}
	var laplacian crs.Matrix[float64]
	check(laplacian.SetAssembled(must(crs.NewElementAssembly(n, edges, 0)), slices.Repeat([]float64{1, -1, -1, 1}, 2*n), 0))
	eye, analysis := crs.Diagonal(slices.Repeat([]float64{1}, n)), must(tacho.Analyze(ctx, laplacian.Pattern(), nil))
	factorize := func(q *crs.Matrix[float64], kappa float64) *tacho.Factor[float64] {
		check(q.SetSum(kappa, eye, 1, &laplacian, 1))
		return must(tacho.Factorize(ctx, q, &tacho.Options{Analysis: analysis, Threads: 1}))
	}

	// With Q = G'G, inv(G) turns white noise into a sample.
	f, sample := factorize(new(crs.Matrix[float64]), 0.5), make([]float64, n)
	for i := range sample {
		sample[i] = rng.NormFloat64()
	}
	check(must(f.Triangles()).Solve(sample, sample))

	kappas, likelihoods := floats.Span(make([]float64, 8), 0.25, 2), make([]float64, 8)
	var sweep sync.WaitGroup
	for k, kappa := range kappas {
		sweep.Go(func() {
			q, product := new(crs.Matrix[float64]), make([]float64, n)
			logDet := must(factorize(q, kappa).Summary()).LogDet
			check(q.MulVec(product, sample))
			likelihoods[k] = (logDet - floats.Dot(sample, product)) / 2
		})
	}
	sweep.Wait()
	fmt.Println("the likeliest kappa is", kappas[floats.MaxIdx(likelihoods)])
	fmt.Printf("variance %.1f, in the sample %.1f\n", must(must(f.SelectedInverse(ctx)).On(eye.Pattern())).At(0, 0), floats.Dot(sample, sample)/n)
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
