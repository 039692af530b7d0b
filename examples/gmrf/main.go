// A Gaussian Markov random field on a torus has the precision matrix Q = kappa I + the graph Laplacian.
// One analysis serves a sample, a sweep of the log-likelihood on many goroutines, and the variances.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

const side, n = 120, side * side

func precision(kappa float64) *crs.Matrix[float64] {
	var rows, cols []int
	var values []float64
	for i := range n {
		right, below := i-i%side+(i+1)%side, (i+side)%n
		rows, cols = append(rows, i, i, right, i, below), append(cols, i, right, i, below, i)
		values = append(values, 4+kappa, -1, -1, -1, -1)
	}
	return must(crs.FromTriplets(n, n, rows, cols, values))
}

func main() {
	ctx, rng, q := context.Background(), rand.New(rand.NewPCG(1, 2)), precision(0.5)
	analysis := must(cholesky.Analyze(ctx, q.Pattern()))
	f := must(cholesky.Factorize(ctx, q, cholesky.WithAnalysis(analysis)))

	// With Q = G'G, inv(G) turns white noise into a sample.
	sample := make([]float64, n)
	for i := range sample {
		sample[i] = rng.NormFloat64()
	}
	check(f.Triangular().Solve(sample, sample))

	kappas := floats.Span(make([]float64, 8), 0.25, 2)
	likelihoods := make([]float64, len(kappas))
	var sweep sync.WaitGroup
	for k, kappa := range kappas {
		sweep.Go(func() {
			q, product := precision(kappa), make([]float64, n)
			f := must(cholesky.Factorize(ctx, q, cholesky.WithAnalysis(analysis), cholesky.WithThreads(1)))
			check(q.MulVec(product, sample))
			likelihoods[k] = (must(f.LogDet()) - floats.Dot(sample, product)) / 2
		})
	}
	sweep.Wait()
	fmt.Println("the likeliest kappa is", kappas[floats.MaxIdx(likelihoods)])
	fmt.Printf("variance %.1f, in the sample %.1f\n", must(f.InverseDiagonal(ctx))[0], floats.Dot(sample, sample)/n)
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
