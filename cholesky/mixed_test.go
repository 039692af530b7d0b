package cholesky_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func timesScalar[T crs.Scalar](a *crs.Matrix[T], factor float64) *crs.Matrix[T] {
	values := slices.Clone(a.Values())
	for p := range values {
		values[p] *= scalar.FromReal[T](factor)
	}
	return must(a.WithValues(values))
}

func definiteGrid[T crs.Scalar](sides ...int) *crs.Matrix[T] {
	n, edges := testmatrix.Grid(sides...)
	return testmatrix.Definite[T](seeded(n), n, edges)
}

// requireDoubleAccuracy solves for columns of very different sizes, and returns the solution.
func requireDoubleAccuracy[T float64 | complex128](t *testing.T, m *cholesky.Mixed[T], a *crs.Matrix[T], columns int) []T {
	t.Helper()
	n, _ := a.Dims()
	b, x := testmatrix.Dense[T](seeded(1), n, columns), crs.NewDense[T](n, columns)
	for p := range b.Data {
		b.Data[p] *= scalar.FromReal[T]([]float64{1, 1e-50, 1e50, 0}[p%b.Stride%4])
	}
	if err := m.SolveMany(t.Context(), x, b); err != nil {
		t.Error(err)
	} else if e := testmatrix.BackwardError(a, x, b); !(e < 110) {
		t.Errorf("%d rows: backward error of %g roundoffs", n, e)
	}
	return x.Data
}

func mixedStaysSingle[T float64 | complex128](t *testing.T) {
	for _, s := range shapes(false) {
		a := testmatrix.Definite[T](seeded(1), s.n, s.edges)
		m := must(cholesky.FactorizeMixed(t.Context(), a, cholesky.WithThreads(1)))
		x := requireDoubleAccuracy(t, m, a, 4)
		parallel := must(cholesky.FactorizeMixed(t.Context(), a, cholesky.WithThreads(4), cholesky.WithAnalysis(m.Analysis())))
		if !slices.Equal(x, requireDoubleAccuracy(t, parallel, a, 4)) {
			t.Errorf("%s: the bits depend on the threads", s.name)
		}
		for _, factor := range []float64{1e-25, 1e30} {
			scaled := timesScalar(a, factor)
			if err := m.Refactorize(t.Context(), scaled); err != nil {
				t.Fatal(err)
			}
			requireDoubleAccuracy(t, m, scaled, 1)
		}
		if m.Fallback() != "" {
			t.Errorf("%s: fell back: %s", s.name, m.Fallback())
		}
	}
	a := definiteGrid[T](9, 8)
	m := must(cholesky.FactorizeMixed(t.Context(), a.Triangle(crs.Lower, 0), cholesky.WithTriangle(crs.Lower)))
	requireDoubleAccuracy(t, m, a, 50)
	got, want := must(m.LogDet()), must(must(cholesky.Factorize(t.Context(), a)).LogDet())
	if m.Fallback() != "" || math.Abs(got-want) > 1e-4 || must(m.SmallestPivot()).Tiny {
		t.Errorf("of a triangle: fallback %q, log determinant %g for %g", m.Fallback(), got, want)
	}
}

func TestMixedPrecisionReachesDoubleAccuracyOnASingleFactor(t *testing.T) {
	t.Run("real", mixedStaysSingle[float64])
	t.Run("complex", mixedStaysSingle[complex128])
}

func twoByTwo(offDiagonal float64) *crs.Matrix[float64] {
	return must(crs.New(2, 2, []int{0, 2, 4}, []int{0, 1, 0, 1}, []float64{1, offDiagonal, offDiagonal, 1}))
}

func TestMixedPrecisionFallsBackAndSaysWhy(t *testing.T) {
	a := definiteGrid[float64](9, 8)
	for _, c := range []struct {
		a      *crs.Matrix[float64]
		steps  int
		reason string
	}{
		{timesScalar(a, 1e250), 30, "do not fit"}, {timesScalar(a, 1e-250), 30, "do not fit"}, {a, 0, "stalled"},
		{twoByTwo(1 - 1e-10), 30, "not positive definite"}, {twoByTwo(1 - 1e-6), 30, "lost to rounding"},
	} {
		m := must(cholesky.FactorizeMixed(t.Context(), c.a, cholesky.WithRefinementSteps(c.steps)))
		var solves sync.WaitGroup
		for range 3 {
			solves.Go(func() { requireDoubleAccuracy(t, m, c.a, 1) })
		}
		solves.Wait()
		if err := m.Refactorize(t.Context(), c.a); err != nil || !strings.Contains(m.Fallback(), c.reason) {
			t.Errorf("want %q: got %q, %v", c.reason, m.Fallback(), err)
		}
		requireDoubleAccuracy(t, m, c.a, 1)
	}
}

// The last pivot of a graph's Laplacian is noise, which in single precision is often too large to be seen as such.
func TestMixedPrecisionNeverKeepsTheSingleFactorOfASingularMatrix(t *testing.T) {
	probed, probedLDL := 0, 0
	for side := 30; side < 50; side++ {
		a := definiteGrid[float64](side, side)
		start, columns := a.Pattern().Arrays()
		for i := range side * side {
			row, sum := a.Values()[start[i]:start[i+1]], 0.0
			diagonal := slices.Index(columns[start[i]:], i)
			row[diagonal] = 0
			for k, x := range row {
				row[k], sum = -math.Pow(x, 6), sum+math.Pow(x, 6)
			}
			row[diagonal] = sum * (1 + 1e-15)
		}
		if m, err := cholesky.FactorizeMixed(t.Context(), a); err == nil && m.Fallback() == "" {
			t.Errorf("side %d: the single factor was kept", side)
		} else if err == nil && strings.Contains(m.Fallback(), "stalled on row") {
			probed++
		}
		if m, err := cholesky.FactorizeMixedLDL(t.Context(), a); err == nil && m.Fallback() == "" {
			t.Errorf("side %d: the single LDL factor was kept", side)
		} else if err == nil && strings.Contains(m.Fallback(), "stalled on row") {
			probedLDL++
		}
	}
	if probed == 0 || probedLDL == 0 {
		t.Error("no matrix needed the solve for its suspect row")
	}
}

func TestMixedPrecisionRefusesWhatDoubleDoes(t *testing.T) {
	var indefinite *cholesky.NotPositiveDefiniteError
	if _, err := cholesky.FactorizeMixed(t.Context(), twoByTwo(1+1e-10)); !errors.As(err, &indefinite) {
		t.Errorf("indefinite: %v", err)
	}
	var notFinite *crs.NotFiniteError
	if _, err := cholesky.FactorizeMixed(t.Context(), twoByTwo(math.NaN())); !errors.As(err, &notFinite) {
		t.Errorf("NaN: %v", err)
	}
	good, skewed := twoByTwo(0.5), twoByTwo(0.5)
	skewed.Values()[1] += 1e-9
	m, x := must(cholesky.FactorizeMixed(t.Context(), good)), []float64{1.5, 1.5}
	var unsymmetric *crs.NotSymmetricError
	if err := m.Refactorize(t.Context(), skewed); !errors.As(err, &unsymmetric) {
		t.Errorf("symmetric only in single precision: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Refactorize(cancelled, good); !errors.Is(err, context.Canceled) || !errors.Is(m.Solve(x, x), cholesky.ErrNotFactored) {
		t.Errorf("cancelled: %v", err)
	}
	if err := errors.Join(m.Refactorize(t.Context(), good), m.Solve(x, x)); err != nil || math.Abs(x[0]-1) > 1e-13 || m.Fallback() != "" {
		t.Errorf("after recovering: %v, %v, %q", x, err, m.Fallback())
	}
	if err := m.Solve(x, []float64{1, math.Inf(1)}); !errors.As(err, &notFinite) {
		t.Errorf("an infinite right-hand side: %v", err)
	}
}
