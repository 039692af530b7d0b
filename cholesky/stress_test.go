package cholesky_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func TestTenThousandRefactorizationsLeaveNothingBehind(t *testing.T) {
	a, rounds := grid(9, 9, 9), 10_000
	if testing.Short() {
		rounds = 50
	}
	f := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(2), cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))))
	held := func() (bytes int64, goroutines int) {
		var stats runtime.MemStats
		time.Sleep(10 * time.Millisecond) // a goroutine that has signalled its end takes a moment to exit
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc), runtime.NumGoroutine()
	}
	bytes, goroutines := held()
	for range rounds {
		must(0, f.Refactorize(t.Context(), a))
	}
	if after, left := held(); after > bytes+512<<10 || left > goroutines {
		t.Errorf("the heap grew by %d bytes, and the goroutines by %d", after-bytes, left-goroutines)
	}
	runtime.KeepAlive(f)
}

func TestAFactorOfMoreThanTwoBillionEntriesSolves(t *testing.T) {
	if os.Getenv("TACHO_STRESS") == "" {
		t.Skip("it takes 10 GB and a minute: set TACHO_STRESS=1")
	}
	// The natural order of a strip fills its band, which gives the most entries for the fewest flops.
	n, edges := testmatrix.Grid(400, 13_600)
	a := testmatrix.Definite[float32](seeded(1), n, edges)
	f := must(cholesky.Factorize(t.Context(), a, cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))))
	b, x := testmatrix.Dense[float32](seeded(2), n, 1), crs.NewDense[float32](n, 1)
	must(0, f.SolveMany(t.Context(), x, b))
	if e := testmatrix.BackwardError(a, x, b); f.Analysis().NNZ() <= 1<<31 || !(e < 30) {
		t.Errorf("%d entries, and a backward error of %g roundoffs", f.Analysis().NNZ(), e)
	}
}
