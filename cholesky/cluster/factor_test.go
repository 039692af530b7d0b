package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/message/messagetest"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// onRanks runs body as rank 0 of so many goroutines.
func onRanks(t *testing.T, count int, body func(*World)) {
	t.Helper()
	if err := messagetest.Run(count, func(n message.Network) error {
		_, err := ranks.Run(t.Context(), n, "goroutines", func(w *ranks.World) error {
			body((*World)(w))
			return nil
		})
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(10, 1)) }

func grid[T crs.Scalar](sides ...int) *crs.Matrix[T] {
	n, edges := testmatrix.Grid(sides...)
	return testmatrix.Definite[T](seeded(), n, edges)
}

// agrees compares the ranks with one process, and their solutions with the matrix itself.
func agrees[T crs.Scalar](t *testing.T, a *crs.Matrix[T], rankCounts ...int) {
	one := must(cholesky.Factorize(t.Context(), a))
	n, want := one.Analysis().Len(), must(one.LogDet())
	if testing.Short() {
		rankCounts = rankCounts[len(rankCounts)-1:]
	}
	for _, ranks := range rankCounts {
		onRanks(t, ranks, func(w *World) {
			f := must(Factorize(t.Context(), w, a, WithAnalysis(one.Analysis()), WithThreads(1+ranks%2)))
			if got := must(f.LogDet()); !(math.Abs(got-want) <= 100*scalar.Roundoff[T]()*math.Abs(want)) {
				t.Errorf("%d ranks: the log-determinant is %v, want %v", ranks, got, want)
			}
			for _, columns := range []int{1, 3} {
				x, b := testmatrix.Dense[T](seeded(), n, columns), testmatrix.Dense[T](seeded(), n, columns)
				check(t, f.SolveMany(t.Context(), x, b))
				if e := testmatrix.BackwardError(a, x, b); !(e < 50) {
					t.Errorf("%d ranks, %d columns: the backward error is %g roundoffs", ranks, columns, e)
				}
			}
			usage, shares := must(w.Usage()), must(Predict[T](one.Analysis(), ranks)).Shares
			for rank, u := range usage {
				if extra := u.Factor.Bytes - shares[rank].Sent.Bytes; extra < 0 || extra > 64 {
					t.Errorf("rank %d of %d sent %+v, and %+v was predicted", rank, ranks, u.Factor, shares[rank].Sent)
				}
			}
		})
	}
}

func TestRanksAgreeWithOneProcess(t *testing.T) {
	definite := func(n int, edges []testmatrix.Edge) *crs.Matrix[float64] {
		return testmatrix.Definite[float64](seeded(), n, edges)
	}
	t.Run("grid", func(t *testing.T) { agrees(t, grid[float64](20, 21, 22), 1, 2, 4, 7) })
	t.Run("plane", func(t *testing.T) { agrees(t, grid[float64](90, 100), 5, 24) })
	t.Run("random", func(t *testing.T) { agrees(t, definite(testmatrix.Random(seeded(), 1800, 7000)), 6) })
	t.Run("forest", func(t *testing.T) { agrees(t, definite(testmatrix.Random(seeded(), 20000, 9000)), 3) })
	t.Run("bordered", func(t *testing.T) { agrees(t, definite(testmatrix.Bordered(700, 210)), 3) })
	t.Run("dense", func(t *testing.T) { agrees(t, definite(testmatrix.Bordered(1000, 999)), 5, 8) }) // sums go along a chain, or to a grid
	t.Run("path", func(t *testing.T) { agrees(t, grid[float64](5000), 3) })
	t.Run("one row", func(t *testing.T) { agrees(t, grid[float64](1), 3) })
	t.Run("empty", func(t *testing.T) { agrees(t, definite(0, nil), 2) })
}

func TestEveryTypeAndKernelSet(t *testing.T) {
	for _, name := range kernel.Names() {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name == "go" {
				t.Skip("the race detector makes these kernels slow")
			}
			t.Setenv("TACHO_KERNEL", name)
			agrees(t, grid[float32](14, 15, 15), 3)
			agrees(t, grid[complex64](12, 12, 13), 2)
			agrees(t, grid[complex128](12, 12, 13), 3)
		})
	}
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	a := grid[float64](20, 20, 20)
	analysis, b := must(cholesky.Analyze(t.Context(), a.Pattern())), testmatrix.Dense[float64](seeded(), 8000, 50)
	var solutions [][]float64
	for _, threads := range []int{1, 3} {
		onRanks(t, 3, func(w *World) {
			f, x := must(Factorize(t.Context(), w, a, WithAnalysis(analysis), WithThreads(threads))), crs.NewDense[float64](b.Rows, b.Cols)
			check(t, f.SolveMany(t.Context(), x, b))
			if e := testmatrix.BackwardError(a, x, b); !(e < 50) {
				t.Errorf("the backward error is %g roundoffs", e)
			}
			solutions = append(solutions, x.Data)
		})
	}
	if !slices.Equal(solutions[0], solutions[1]) {
		t.Error("1 and 3 threads give different solutions")
	}
}

// withDiagonal returns a copy of a with one diagonal entry changed.
func withDiagonal(a *crs.Matrix[float64], row int, value float64) *crs.Matrix[float64] {
	changed := must(a.WithValues(slices.Clone(a.Values())))
	start, columns := a.Pattern().Arrays()
	changed.Values()[start[row]+slices.Index(columns[start[row]:], row)] = value
	return changed
}

func TestFailuresOnAnyRankAreReportedAndRecovered(t *testing.T) {
	a := grid[float64](16, 16, 16)
	b, x := testmatrix.Dense[float64](seeded(), 4096, 1), crs.NewDense[float64](4096, 1)
	onRanks(t, 3, func(w *World) {
		f := must(Factorize(t.Context(), w, a))
		for k := 4095; k >= 0; k -= 500 {
			row := f.Permutation()[k]
			failure, _ := errors.AsType[*cholesky.NotPositiveDefiniteError](f.Refactorize(t.Context(), withDiagonal(a, row, -1)))
			if failure == nil || failure.Row != row || failure.Pivot > -1 {
				t.Errorf("a negative entry in row %d gives %v", row, failure)
			}
		}
		if _, ok := errors.AsType[*crs.NotFiniteError](f.Refactorize(t.Context(), withDiagonal(a, 77, math.NaN()))); !ok {
			t.Error("a NaN is not named")
		}
		if _, ok := errors.AsType[*cholesky.PatternError](f.Refactorize(t.Context(), grid[float64](4096))); !ok {
			t.Error("another pattern is not refused")
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		expect(t, f.Refactorize(ended, a), context.Canceled)
		expect(t, f.SolveMany(t.Context(), x, b), cholesky.ErrNotFactored)

		check(t, f.Refactorize(t.Context(), a))
		expect(t, f.SolveMany(ended, x, b), context.Canceled)
		clear(x.Data)
		if r := must(f.Refine(t.Context(), x, b, 3)); r.Steps != 1 || !(testmatrix.BackwardError(a, x, b) < 50) {
			t.Errorf("refinement from zero gives %+v", r)
		}
		check(t, f.Refactorize(t.Context(), withDiagonal(a, 9, 1e9)))
		if p := must(f.SmallestPivot()); p.Tiny || !(p.Ratio > 0 && p.Ratio < 1) {
			t.Errorf("the smallest pivot is %+v", p)
		}
		check(t, f.Close())
		expect(t, f.Solve(x.Data, x.Data), ErrClosed)
		expect(t, f.Refactorize(t.Context(), a), ErrClosed)
	})
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSolveChecksItsVectors(t *testing.T) {
	onRanks(t, 2, func(w *World) {
		f := must(Factorize(t.Context(), w, withDiagonal(grid[float64](1), 0, 1e-300)))
		expect(t, f.Solve([]float64{0}, []float64{1e300}), cholesky.ErrOverflow)
		if _, ok := errors.AsType[*crs.NotFiniteError](f.Solve([]float64{0}, []float64{math.Inf(1)})); !ok {
			t.Error("an infinite right-hand side is not named")
		}
		if _, ok := errors.AsType[*crs.ShapeError](f.Solve([]float64{0}, []float64{1, 2})); !ok {
			t.Error("a wrong length is not refused")
		}
	})
}

func TestSharesAreBalanced(t *testing.T) {
	if testing.Short() {
		t.Skip("it orders a large matrix, and runs nothing concurrently")
	}
	analysis := must(cholesky.Analyze(t.Context(), grid[float64](36, 36, 36).Pattern()))
	for _, ranks := range []int{2, 3, 4, 5} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			for rank, s := range must(Predict[float64](analysis, ranks)).Shares {
				if math.Abs(s.Work*float64(ranks)-1) > 0.1 {
					t.Errorf("rank %d has %.3f of the work", rank, s.Work)
				}
			}
		})
	}
	seconds := func(ranks int) float64 {
		return must(must(Predict[float64](analysis, ranks)).Seconds(perftest.Model("go", 1)))
	}
	if one, four, many := seconds(1), seconds(4), seconds(1024); four < one/4 || four > one || many < one/100 {
		t.Errorf("1, 4 and 1024 ranks are to take %g, %g and %g s", one, four, many)
	}
}

func TestMemoryIsRefusedBeforeItIsTaken(t *testing.T) {
	a := grid[float64](10, 10, 10)
	var kept *World
	onRanks(t, 2, func(w *World) {
		_, err := Factorize(t.Context(), w, a, WithMaxMemory(1000))
		if _, ok := errors.AsType[*crs.LimitError](err); !ok {
			t.Errorf("got %v, want a limit", err)
		}
		if table := must(w.PingPong()); !(must(table.At(8)) > 0) {
			t.Errorf("the ranks do not go on: %v", table)
		}
		kept = w
	})
	_, err := Factorize(t.Context(), kept, a)
	expect(t, err, ErrClosed)
}
