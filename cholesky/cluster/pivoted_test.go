package cluster

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

// solves checks a factor against its matrix, and its transpose, without refinement.
func solves(t *testing.T, f *tacho.Factor[float64], a *crs.Matrix[float64]) []float64 {
	t.Helper()
	n, _ := a.Dims()
	x, b := crs.NewDense[float64](n, 3), testmatrix.Dense[float64](seeded(), n, 3)
	if err := f.SolveTransposed(t.Context(), x, b); err != nil || !(testmatrix.BackwardError(a.Transpose(), x, b) < 1e5) {
		t.Errorf("the transposed solve gives %v, and an error of %g roundoffs", err, testmatrix.BackwardError(a.Transpose(), x, b))
	}
	x, b = crs.NewDense[float64](n, 1), testmatrix.Dense[float64](seeded(), n, 1)
	if err := f.SolveMany(t.Context(), x, b); err != nil || !(testmatrix.BackwardError(a, x, b) < 1e5) {
		t.Errorf("the solve gives %v, and an error of %g roundoffs", err, testmatrix.BackwardError(a, x, b))
	}
	return x.Data
}

// pivotsAlike compares the ranks with one process, on matrices of one pattern in turn.
func pivotsAlike(t *testing.T, ranks int, o tacho.Options, delays bool, matrices ...*crs.Matrix[float64]) {
	o.Refinement = tacho.NoRefinement
	one := must(tacho.Factorize(t.Context(), matrices[0], &o))
	onRanks(t, ranks, func(w *World) {
		o.Backend, o.Threads = w.Backend(), 1
		f := must(tacho.Factorize(t.Context(), matrices[0], &o))
		o.Threads = 3
		if other := must(tacho.Factorize(t.Context(), matrices[0], &o)); !slices.Equal(solves(t, f, matrices[0]), solves(t, other, matrices[0])) {
			t.Error("1 and 3 threads give different solutions")
		}
		for i, a := range matrices {
			if err := errors.Join(one.Refactorize(t.Context(), a), f.Refactorize(t.Context(), a)); err != nil {
				t.Error(err)
				return
			}
			solves(t, f, a)
			got, want := must(f.Summary()), must(one.Summary())
			if got.Ranks != ranks || got.Method != want.Method || got.Inertia != want.Inertia || got.DeterminantSign != want.DeterminantSign || !(math.Abs(got.LogDet-want.LogDet) < 1e-7) ||
				delays != (got.Pivoting.Delays > 0) || math.Abs(float64(got.Pivoting.Stored)/float64(want.Pivoting.Stored)-1) > 0.1 {
				t.Errorf("matrix %d: the summary is\n%+v, and that of one process\n%+v", i, got, want)
			}
		}
	})
}

// shaken returns a matrix whose entries have changed enough to fail many pivots, by a function that is symmetric.
func shaken(a *crs.Matrix[float64]) *crs.Matrix[float64] {
	values := slices.Clone(a.Values())
	for p, x := range values {
		values[p] *= math.Sin(1e4 * x)
	}
	return must(a.WithValues(values))
}

func TestPivotsAreDelayedAcrossRanks(t *testing.T) {
	strict := tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.5}, Ordering: []ordering.Option{ordering.WithMethod(ordering.ND)}}
	n, edges := testmatrix.Grid(14, 14, 13)
	both := slices.Clone(edges)
	for _, e := range edges {
		both = append(both, testmatrix.Edge{e[1], e[0]})
	}
	symmetric, general := testmatrix.Indefinite[float64](seeded(), n, edges, 0.5), testmatrix.General[float64](seeded(), n, both)
	general = shaken(must(symmetric.WithValues(slices.Clone(general.Values()[:symmetric.NNZ()]))))
	for _, ranks := range []int{2, 5} {
		t.Run("ldl", func(t *testing.T) { pivotsAlike(t, ranks, strict, true, symmetric, shaken(symmetric)) })
		t.Run("lu", func(t *testing.T) { pivotsAlike(t, ranks, strict, true, general, shaken(general)) })
	}
	t.Run("one row", func(t *testing.T) { pivotsAlike(t, 3, tacho.Options{Method: tacho.LDL}, false, grid[float64](1)) })
	t.Run("signs", func(t *testing.T) {
		kkt := testmatrix.KKT[float64](seeded(), n, edges, 3)
		rows, _ := kkt.Dims()
		signs := append(slices.Repeat([]int{1}, n), slices.Repeat([]int{-1}, rows-n)...)
		onRanks(t, 3, func(w *World) {
			o := tacho.Options{Pivoting: tacho.Pivoting{Signs: signs, Regularization: 1e-6}}
			want := must(must(tacho.Factorize(t.Context(), kkt, &o)).Summary())
			o.Backend = w.Backend()
			if got := must(must(tacho.Factorize(t.Context(), kkt, &o)).Summary()); got.Inertia != want.Inertia || !(math.Abs(got.LogDet-want.LogDet) < 1e-5) {
				t.Errorf("the summary is %+v, want %+v", got, want)
			}
			o.Pivoting = tacho.Pivoting{Signs: slices.Repeat([]int{1}, n)}
			o.Pivoting.Signs[77] = -1
			_, err := tacho.Factorize(t.Context(), testmatrix.Definite[float64](seeded(), n, edges), &o)
			if wrong, ok := errors.AsType[*factor.NotQuasiDefiniteError](err); !ok || wrong.Row != 77 {
				t.Errorf("a wrong sign gives %v", err)
			}
		})
	})
}

// A dense front on 8 ranks is dealt to a grid, whose teams pass on the terms of both sides.
func TestAGridOfRanksPivots(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector makes it slow")
	}
	n, edges := testmatrix.Bordered(800, 799)
	symmetric := testmatrix.Indefinite[float64](seeded(), n, edges, 0)
	general := must(symmetric.WithValues(testmatrix.Dense[float64](seeded(), symmetric.NNZ(), 1).Data[:symmetric.NNZ()]))
	pivotsAlike(t, 8, tacho.Options{}, false, symmetric)
	pivotsAlike(t, 8, tacho.Options{}, false, general)
}

func TestAPivotedFactorFailsOnAllRanksAndRecovers(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12, 12)
	a := testmatrix.Indefinite[float64](seeded(), n, edges, 0)
	singular := must(a.WithValues(slices.Clone(a.Values())))
	start, columns := a.Pattern().Arrays()
	for i := range n {
		for p := start[i]; p < start[i+1]; p++ {
			if i == n-1 || columns[p] == n-1 {
				singular.Values()[p] = 0
			}
		}
	}
	onRanks(t, 3, func(w *World) {
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Backend: w.Backend()}))
		if failure, ok := errors.AsType[*factor.SingularError](f.Refactorize(t.Context(), singular)); !ok || failure.Rank != n-1 {
			t.Errorf("a row of zeros gives %v", failure)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		expect(t, f.Refactorize(ended, a), context.Canceled)
		expect(t, f.Refactorize(t.Context(), a), nil)
		solves(t, f, a)
		_, err := tacho.Factorize(t.Context(), a, &tacho.Options{Backend: w.Backend(), MaxMemory: 100_000})
		if _, ok := errors.AsType[*crs.LimitError](err); !ok {
			t.Errorf("got %v, want a limit", err)
		}
	})
}
