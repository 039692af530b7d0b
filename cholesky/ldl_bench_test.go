package cholesky_test

import (
	"math"
	"testing"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
)

// BenchmarkLDLOverCholesky alternates the two refactorizations of one definite matrix, and sets their best times in ratio.
func BenchmarkLDLOverCholesky(b *testing.B) {
	for _, spec := range []string{"poisson3d:64", "elasticity3d:32"} {
		b.Run(spec, func(b *testing.B) {
			a := must(gallery.Parse("gallery:" + spec))
			analysis := cholesky.WithAnalysis(must(cholesky.Analyze(b.Context(), a.Pattern(), cholesky.WithTriangle(crs.Lower))))
			definite, indefinite := must(cholesky.Factorize(b.Context(), a, analysis)), must(cholesky.FactorizeLDL(b.Context(), a, analysis))
			best := [2]float64{math.Inf(1), math.Inf(1)}
			for b.Loop() {
				start := time.Now()
				first := definite.Refactorize(b.Context(), a)
				middle := time.Now()
				if second := indefinite.Refactorize(b.Context(), a); first != nil || second != nil {
					b.Fatal(first, second)
				}
				best = [2]float64{min(best[0], middle.Sub(start).Seconds()), min(best[1], time.Since(middle).Seconds())}
			}
			b.ReportMetric(best[0], "cholesky-s")
			b.ReportMetric(best[1], "ldl-s")
			b.ReportMetric(best[1]/best[0], "ratio")
		})
	}
}
