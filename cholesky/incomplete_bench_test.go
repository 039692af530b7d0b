package cholesky_test

import (
	"flag"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
)

var incompleteProblems = flag.String("incomplete", "gallery:poisson2d:1000,gallery:poisson3d:64", "the problems or files of BenchmarkIncomplete")

// BenchmarkIncomplete alternates the unblocked form with the one by blocks, and reports each one's best time.
func BenchmarkIncomplete(b *testing.B) {
	for name := range strings.SplitSeq(*incompleteProblems, ",") {
		a, err := gallery.Parse(name)
		if !strings.HasPrefix(name, gallery.Prefix) {
			a, err = matrixmarket.ReadFile[float64](name)
		}
		if err != nil {
			b.Fatal(err)
		}
		a = a.Triangle(crs.Lower, 0)
		o, err := ordering.Order(b.Context(), a.Pattern(), ordering.WithBandedLeaves())
		if err != nil {
			b.Fatal(err)
		}
		for level := 1; level <= 2; level++ {
			b.Run(filepath.Base(name)+"/level="+strconv.Itoa(level), func(b *testing.B) {
				benchmarkForms(b, a, cholesky.WithOrdering(o), cholesky.WithTriangle(crs.Lower), cholesky.WithFillLevel(level))
			})
		}
	}
}

func benchmarkForms(b *testing.B, a *crs.Matrix[float64], opts ...cholesky.Option) {
	analysis, err := cholesky.AnalyzeIncomplete(b.Context(), a.Pattern(), opts...)
	if err != nil {
		b.Fatal(err)
	}
	var factors []*cholesky.IncompleteFactor[float64]
	for _, form := range []cholesky.Option{cholesky.WithoutBlocks(), cholesky.WithThreads(1), cholesky.WithThreads(2)} {
		f, err := cholesky.FactorizeIncomplete(b.Context(), a, cholesky.WithIncompleteAnalysis(analysis), form)
		if err != nil {
			b.Fatal(err)
		}
		factors = append(factors, f)
	}
	best := func(ms *float64, run func() error) {
		start := time.Now()
		if err := run(); err != nil {
			b.Fatal(err)
		}
		*ms = min(*ms, time.Since(start).Seconds()*1e3)
	}
	factor, solve := slices.Repeat([]float64{math.Inf(1)}, 3), slices.Repeat([]float64{math.Inf(1)}, 3)
	x, rhs := make([]float64, analysis.Len()), slices.Repeat([]float64{1}, analysis.Len())
	for b.Loop() {
		for k, f := range factors {
			best(&factor[k], func() error { return f.Refactorize(b.Context(), a) })
			best(&solve[k], func() error { return f.Solve(x, rhs) })
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(factor[0], "unblocked-ms")
	b.ReportMetric(factor[1]/factor[0], "blocks/unblocked")
	b.ReportMetric(factor[1]/factor[2], "factor-speedup")
	b.ReportMetric(solve[0], "solve-ms")
	b.ReportMetric(solve[0]/solve[2], "solve-speedup")
}
