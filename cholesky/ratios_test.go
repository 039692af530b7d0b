package cholesky_test

import (
	"testing"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
)

func refactorization[T crs.Scalar](b *testing.B, a *crs.Matrix[float64], analysis *cholesky.Analysis) func() error {
	converted := crs.Convert[T](a)
	f := must(cholesky.Factorize(b.Context(), converted, cholesky.WithAnalysis(analysis)))
	return func() error { return f.Refactorize(b.Context(), converted) }
}

// BenchmarkOverFloat64 alternates a job with the float64 refactorization, and reports the ratio of their best times.
func BenchmarkOverFloat64(b *testing.B) {
	for _, problem := range []string{"poisson3d:44", "elasticity3d:22"} {
		b.Run(problem, func(b *testing.B) {
			ctx, a := b.Context(), must(gallery.Parse(gallery.Prefix+problem))
			f := must(cholesky.Factorize(ctx, a, cholesky.WithTriangle(crs.Lower)))
			compare := func(name string, prepare func() func() error) {
				b.Run(name, func(b *testing.B) {
					jobs, best := [2]func() error{func() error { return f.Refactorize(ctx, a) }, prepare()}, [2]time.Duration{time.Hour, time.Hour}
					for b.Loop() {
						for i, job := range jobs {
							start := time.Now()
							must(0, job())
							best[i] = min(best[i], time.Since(start))
						}
					}
					b.ReportMetric(float64(best[1]), "ns/op")
					b.ReportMetric(float64(best[1])/float64(best[0]), "ratio")
				})
			}
			compare("float32", func() func() error { return refactorization[float32](b, a, f.Analysis()) })
			compare("complex128", func() func() error { return refactorization[complex128](b, a, f.Analysis()) })
			compare("inverse", func() func() error {
				z := must(f.SelectedInverse(ctx))
				return func() error { return z.Update(ctx) }
			})
			compare("allocated", func() func() error {
				return func() error { _, err := f.SelectedInverse(ctx); return err }
			})
			compare("diagonal", func() func() error {
				return func() error { _, err := f.InverseDiagonal(ctx); return err }
			})
		})
	}
}
