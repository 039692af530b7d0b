package tacho_test

import (
	"flag"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/matrixmarket"
)

var (
	benchmarkFile   = flag.String("matrix", "", "the file of BenchmarkRows, in place of a grid")
	benchmarkMethod = flag.String("method", "", "its method")
)

// patchOf returns a thousandth of the rows, found breadth first from one of them, and never through a dense row.
func patchOf(p *crs.Pattern) []int {
	start, columns := p.Arrays()
	n := len(start) - 1
	patch := []int{n / 3}
	for k := 0; len(patch) < n/1000; k++ {
		if k == len(patch) {
			patch = append(patch, slices.Max(patch)+1)
		}
		for _, j := range columns[start[patch[k]]:start[patch[k]+1]] {
			if start[j+1]-start[j] < 100 && !slices.Contains(patch, j) {
				patch = append(patch, j)
			}
		}
	}
	return patch[:n/1000]
}

// scaledWithin returns a copy in which only some rows differ: their diagonal entries are scaled.
func scaledWithin(a *crs.Matrix[float64], rows []int, by float64) *crs.Matrix[float64] {
	a = copied(a)
	start, columns := a.Pattern().Arrays()
	for _, i := range rows {
		if k, found := slices.BinarySearch(columns[start[i]:start[i+1]], i); found {
			a.Values()[start[i]+k] *= by
		}
	}
	return a
}

// BenchmarkRows reports the best time of RefactorizeRows over that of Refactorize without the option Changing, and the
// mean time of an entry of the inverse over the best of a solve that is not refined. A bordering change also alters
// the patch's columns, and so rows that were not named.
func BenchmarkRows(b *testing.B) {
	var a *crs.Matrix[float64]
	if *benchmarkFile != "" {
		a = must(matrixmarket.ReadFile[float64](*benchmarkFile))
	} else {
		n, edges := testmatrix.Grid(500, 500)
		a = testmatrix.Definite[float64](seeded(1), n, edges)
	}
	n, _ := a.Dims()
	ctx, patch, best := b.Context(), patchOf(a.Pattern()), map[string]float64{}
	o := tacho.Options{Method: factor.Method(*benchmarkMethod), Refinement: tacho.NoRefinement}
	plain := must(tacho.Factorize(ctx, a, &o))
	unnamed := must(tacho.Factorize(ctx, a, &o))
	o.Changing = patch
	named, other := must(tacho.Factorize(ctx, a, &o)), copied(a)
	scaleRowsAndColumns(other, patch, 1.01)
	timed := func(name string, call func() error) {
		start := time.Now()
		check(b, call())
		if seconds := time.Since(start).Seconds(); best[name] == 0 || seconds < best[name] {
			best[name] = seconds
		}
	}
	const entries = 20
	x, one, entry := make([]float64, n), vectors.Vector([]float64{1}), vectors.Vector([]float64{math.NaN()})
	ones, rng := slices.Repeat([]float64{1}, n), seeded(1)
	for b.Loop() {
		timed("refactor", func() error { return plain.Refactorize(ctx, a) })
		a, other = other, a
		timed("bordering", func() error { return named.RefactorizeRows(ctx, a, patch) })
		within := scaledWithin(a, patch, 1.01)
		timed("named", func() error { return named.RefactorizeRows(ctx, within, patch) })
		timed("unnamed", func() error { return unnamed.RefactorizeRows(ctx, a, patch) })
		for range 2 {
			timed("solve", func() error { return plain.Solve(x, ones) })
		}
		timed("column", func() error { return plain.SolveSparse(ctx, vectors.Vector(x), nil, one, patch[:1]) })
		for name, stride := range map[string]int{"entry": 1, "diagonal": 0} {
			timed(name, func() (err error) {
				for k := 0; k < entries && err == nil; k++ {
					rows := someRows(rng, n, 2)
					err = plain.SolveSparse(ctx, entry, rows[:1], one, rows[stride:][:1])
				}
				return err
			})
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, ratio := range map[string]float64{"refactor-ms": 1e3 * best["refactor"], "solve-ms": 1e3 * best["solve"],
		"named/refactor": best["named"] / best["refactor"], "unnamed/refactor": best["unnamed"] / best["refactor"],
		"bordering/refactor": best["bordering"] / best["refactor"], "column/solve": best["column"] / best["solve"], "entry/solve": best["entry"] / entries / best["solve"], "diagonal/solve": best["diagonal"] / entries / best["solve"]} {
		b.ReportMetric(ratio, name)
	}
}
