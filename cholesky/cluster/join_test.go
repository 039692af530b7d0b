package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/message/messagetest"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func rowsOf[T crs.Scalar](a *crs.Matrix[T], lo, hi int) *crs.Matrix[T] {
	start, columns := a.Pattern().Arrays()
	own := slices.Clone(start[lo : hi+1])
	for i := range own {
		own[i] -= start[lo]
	}
	_, cols := a.Dims()
	return must(crs.New(hi-lo, cols, own, columns[start[lo]:start[hi]], slices.Clone(a.Values()[start[lo]:start[hi]])))
}

func denseRows[T crs.Scalar](d crs.Dense[T], lo, hi int) crs.Dense[T] {
	return crs.Dense[T]{Rows: hi - lo, Cols: d.Cols, Stride: d.Stride, Data: d.Data[min(lo*d.Stride, len(d.Data)):]}
}

// asEquals calls body on each of four ranks, with the range of its rows. The second has none.
func asEquals[T crs.Scalar](t *testing.T, rows int, body func(rank, lo, hi int, factorize func(*crs.Matrix[T], *tacho.Options) (*Joined[T], error))) {
	asEqualsOn(t, rows, func(n message.Network) message.Network { return n }, body)
}

// asEqualsOn also wraps each rank's network.
func asEqualsOn[T crs.Scalar](t *testing.T, rows int, wrap func(message.Network) message.Network, body func(rank, lo, hi int, factorize func(*crs.Matrix[T], *tacho.Options) (*Joined[T], error))) {
	bounds := []int{0, rows / 5, rows / 5, rows / 2, rows}
	check(t, messagetest.Run(4, func(n message.Network) error {
		open := 0
		body(n.Rank(), bounds[n.Rank()], bounds[n.Rank()+1], func(a *crs.Matrix[T], o *tacho.Options) (*Joined[T], error) {
			open++
			return join(t.Context(), ranks.NewWorld(wrap(n), "goroutines"), func() error { open--; return nil }, a, o)
		})
		if open != 0 {
			t.Errorf("rank %d keeps %d communicators", n.Rank(), open)
		}
		return nil
	}))
}

func TestEachRankGivesItsRowsAndGetsItsSolution(t *testing.T) {
	n, edges := testmatrix.Grid(11, 10, 10)
	kkt := testmatrix.KKT[float64](seeded(), n, edges, 3)
	_, size := kkt.Dims()
	for method, a := range map[factor.Method]*crs.Matrix[float64]{tacho.Cholesky: grid[float64](11, 10, 10), tacho.LDL: kkt,
		tacho.LU: testmatrix.General[float64](seeded(), n, edges), tacho.LeastSquares: rowsOf(kkt, 0, size-40).Transpose()} {
		rows, cols := a.Dims()
		want, b := crs.NewDense[float64](cols, 2), testmatrix.Dense[float64](seeded(), rows, 2)
		report := must(tacho.Solve(t.Context(), want, b, a, nil))
		asEquals(t, rows, func(rank, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
			own := rowsOf(a, lo, hi)
			for p := range own.Values() {
				own.Values()[p] *= 2
			}
			f := must(factorize(own, nil))
			expect(t, f.Refactorize(t.Context(), rowsOf(a, lo, hi)), nil)
			first, end := lo, hi
			if rows != cols {
				first, end = rank*cols/4, (rank+1)*cols/4
			}
			_, count := f.Dims()
			x := crs.NewDense[float64](count, 2)
			expect(t, f.Solve(t.Context(), x, denseRows(b, lo, hi), crs.Plain), nil)
			if e := vectors.LargestDifference(x.Data, vectors.Clone(denseRows(want, first, end)).Data); count != end-first || count > 0 && !(e < 1e-8) {
				t.Errorf("%s: the %d rows of rank %d are off by %g", method, count, rank, e)
			}
			if s := must(f.Summary()); s.Method != method || s.Inertia != report.Inertia || s.Rows != rows {
				t.Errorf("%s: the summary of rank %d is %+v", method, rank, s)
			}
			expect(t, f.Close(), nil)
			expect(t, f.Solve(t.Context(), x, x, crs.Plain), ErrClosed)
		})
	}
}

func TestAMistakeOnOneRankIsAnErrorOnAll(t *testing.T) {
	a := grid[float64](30, 30)
	asEquals(t, 900, func(rank, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
		own := rowsOf(a, lo, hi)
		unlessLast := func(bad *crs.Matrix[float64]) *crs.Matrix[float64] {
			if rank == 3 {
				return bad
			}
			return own
		}
		blamesLast := func(err error) {
			if _, ok := errors.AsType[*crs.ShapeError](err); !ok || !strings.HasPrefix(err.Error(), "on rank 3: ") {
				t.Errorf("rank %d gets %v", rank, err)
			}
		}
		for _, bad := range []*crs.Matrix[float64]{nil, grid[float64](450)} {
			_, err := factorize(unlessLast(bad), nil)
			blamesLast(err)
		}
		_, err := factorize(own, &tacho.Options{MaxMemory: -1})
		if option, ok := errors.AsType[*tacho.OptionError](err); !ok || option.Field != "MaxMemory" {
			t.Errorf("a bad option gives rank %d %v", rank, err)
		}
		f := must(factorize(own, &tacho.Options{Method: tacho.Cholesky}))
		x, wide := crs.NewDense[float64](hi-lo, 1), crs.NewDense[float64](hi-lo, 1+rank/3)
		blamesLast(f.Solve(t.Context(), crs.NewDense[float64](hi-lo+rank/3, 1), x, crs.Plain))
		blamesLast(f.Solve(t.Context(), wide, wide, crs.Plain))
		if other, ok := errors.AsType[*factor.PatternError](f.Refactorize(t.Context(), unlessLast(rowsOf(a, 0, 450)))); !ok || other.Row != 450 {
			t.Errorf("another pattern gives rank %d %v", rank, other)
		}
		expect(t, f.Solve(t.Context(), x, x, crs.Transposed), nil)
		if failure, ok := errors.AsType[*factor.NotPositiveDefiniteError](f.Refactorize(t.Context(), rowsOf(withDiagonal(a, 500, -1), lo, hi))); !ok || failure.Row != 500 {
			t.Errorf("a negative entry gives rank %d %v", rank, failure)
		}
		expect(t, f.Solve(t.Context(), x, x, crs.Plain), factor.ErrNotFactored)
		expect(t, f.Close(), nil)
	})
}

func TestACancellationOnOneRankSaysNothingOfTheMatrix(t *testing.T) {
	a := grid[float64](30, 30)
	for _, o := range []tacho.Options{{Mixed: true}, {Method: tacho.LeastSquares}} {
		asEquals(t, 900, func(rank, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
			own := rowsOf(a, lo, hi)
			f := must(factorize(own, &o))
			defer f.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if rank == 3 {
				cancel()
			}
			expect(t, f.Refactorize(ctx, own), context.Canceled)
			expect(t, f.Refactorize(t.Context(), own), nil)
			if s := must(f.Summary()); s.Fallback != "" {
				t.Errorf("the factor falls back: %s", s.Fallback)
			}
		})
	}
}

func TestJoiningNeedsARunningMPI(t *testing.T) {
	if _, err := Join(t.Context(), 0, grid[float64](1), nil); err == nil || !strings.Contains(err.Error(), "libmpi") {
		t.Errorf("got %v", err)
	}
}
