package indefinite

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func analyze(p *crs.Pattern, triangle crs.Triangle) *symbolic.Analysis {
	ordered := (*symbolic.Ordered)(must(ordering.Order(context.Background(), p)))
	return must(symbolic.Analyze(context.Background(), p, triangle, ordered, 0, 1))
}

func newFactorizer[T scalar.Number](a *symbolic.Analysis, o Options) *Factorizer[T] {
	o.Threshold, o.Threads = 0.01, max(1, o.Threads)
	return must(NewFactorizer(a, must(kernel.For[T]()), o))
}

// allocations counts those of one call, with no call before it to warm anything.
func allocations(call func()) (count, bytes uint64) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs, after.TotalAlloc - before.TotalAlloc
}

func run[T scalar.Number](f *Factorizer[T], a *crs.Matrix[T]) {
	if _, _, err := f.Run(context.Background(), a.Values()); err != nil {
		panic(err)
	}
}

func secondRunAllocatesNothing[T scalar.Number](t *testing.T) {
	for _, c := range []struct{ side, threads int }{{3, 8}, {6, 8}, {60, 1}} {
		n, edges := testmatrix.Grid(c.side, c.side)
		for i, a := range []*crs.Matrix[T]{
			testmatrix.Definite[T](seeded(1), n, edges), testmatrix.KKT[T](seeded(2), n, edges, 3), testmatrix.Indefinite[T](seeded(3), n, edges, 0),
		} {
			f := newFactorizer[T](analyze(a.Pattern(), 0), Options{Limits: engine.Limits{Threads: c.threads}})
			run(f, a)
			if count, _ := allocations(func() { run(f, a) }); count > 0 {
				t.Errorf("matrix %d on %d rows: %d allocations", i, n, count)
			}
		}
	}
}

func TestASecondRunOnOneThreadAllocatesNothing(t *testing.T) {
	t.Run("float32", secondRunAllocatesNothing[float32])
	t.Run("float64", secondRunAllocatesNothing[float64])
	t.Run("complex64", secondRunAllocatesNothing[complex64])
	t.Run("complex128", secondRunAllocatesNothing[complex128])
}

func TestATinyMatrixTakesLittleMemory(t *testing.T) {
	n, edges := testmatrix.Grid(3, 3)
	a := testmatrix.Indefinite[float64](seeded(1), n, edges, 0)
	analysis := analyze(a.Pattern(), 0)
	count, bytes := allocations(func() { run(newFactorizer[float64](analysis, Options{Limits: engine.Limits{Threads: 8}}), a) })
	if count > 80 || bytes > 32<<10 {
		t.Errorf("%d allocations of %d bytes", count, bytes)
	}
}

func BenchmarkTiny(b *testing.B) {
	n, edges := testmatrix.Grid(3, 3)
	a := testmatrix.Indefinite[float64](seeded(1), n, edges, 0)
	analysis := analyze(a.Pattern(), 0)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			run(newFactorizer[float64](analysis, Options{}), a)
		}
	})
	b.Run("again", func(b *testing.B) {
		for f := newFactorizer[float64](analysis, Options{}); b.Loop(); {
			run(f, a)
		}
	})
}
