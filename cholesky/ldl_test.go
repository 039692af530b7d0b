package cholesky_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

// requireSolves checks the backward error, in roundoffs, before refinement, and that refinement reaches its target.
func requireSolves[T crs.Scalar](t *testing.T, name string, f *cholesky.LDL[T], a *crs.Matrix[T], unrefined float64) []T {
	t.Helper()
	n, _ := a.Dims()
	var all []T
	for _, columns := range []int{1, 3} {
		b, x := testmatrix.Dense[T](seeded(columns), n, columns), testmatrix.Dense[T](seeded(0), n, columns)
		if err := f.SolveMany(t.Context(), x, b); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if e := testmatrix.BackwardError(a, x, b); !(e < unrefined) {
			t.Errorf("%s, %d columns: backward error of %g roundoffs", name, columns, e)
		}
		all = append(all, x.Data...)
		must(f.Refine(t.Context(), x, b, 10))
		if e := testmatrix.BackwardError(a, x, b); !(e < 150) {
			t.Errorf("%s, %d columns: backward error of %g roundoffs after refinement", name, columns, e)
		}
	}
	return all
}

func pivotEveryShape[T crs.Scalar](t *testing.T, large bool) {
	list := slices.DeleteFunc(shapes(false), func(s shape) bool { return s.name == "cube" || !large && len(s.edges) > 2000 })
	if large {
		list = append(list, named("random")(testmatrix.Random(seeded(2), 1100, 5500)))
	}
	for _, s := range list {
		definite, kkt := testmatrix.Definite[T](seeded(1), s.n, s.edges), testmatrix.KKT[T](seeded(2), s.n, s.edges, 3)
		for _, a := range []*crs.Matrix[T]{definite, kkt} {
			f, err := cholesky.FactorizeLDL(t.Context(), a)
			if err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			requireSolves(t, s.name, f, a, 1000)
			if got, want := must(f.Inertia()), (cholesky.Inertia{Positive: s.n, Negative: f.Analysis().Len() - s.n}); got != want {
				t.Errorf("%s: inertia %v, want %v", s.name, got, want)
			}
		}
		a := testmatrix.Indefinite[T](seeded(3), s.n, s.edges, 0)
		requireSolves(t, s.name+" of mixed signs", must(cholesky.FactorizeLDL(t.Context(), a, cholesky.WithPivotThreshold(0.1))), a, 1e4)
	}
}

func TestLDLSolvesEveryShapeInEveryTypeOnEveryKernelSet(t *testing.T) {
	for i, name := range kernel.Names() {
		if i > 0 && testing.Short() {
			break
		}
		t.Setenv("TACHO_KERNEL", name)
		large := name != "go" && !testing.Short()
		t.Run(name+"/float32", func(t *testing.T) { pivotEveryShape[float32](t, large) })
		t.Run(name+"/float64", func(t *testing.T) { pivotEveryShape[float64](t, large) })
		t.Run(name+"/complex64", func(t *testing.T) { pivotEveryShape[complex64](t, large && i == 0) })
		t.Run(name+"/complex128", func(t *testing.T) { pivotEveryShape[complex128](t, large && i == 0) })
	}
}

func TestInertiaAndDeterminantAgreeWithDenseEigenvalues(t *testing.T) {
	pairs, delays := 0, 0
	for seed := range 50 {
		rng := seeded(seed)
		n, edges := testmatrix.Random(rng, 2+2*rng.IntN(2*seed+1), rng.IntN(12*seed+1))
		for i := 0; i < n; i += 2 {
			edges = append(edges, testmatrix.Edge{i, i + 1})
		}
		a := testmatrix.Indefinite[float64](rng, n, edges, float64(seed%3)/2)
		f := must(cholesky.FactorizeLDL(t.Context(), a, cholesky.WithOrderOptions(ordering.WithPermutation(rng.Perm(n))),
			cholesky.WithPivotThreshold([]float64{0, 0.1, 0.5, 0.5}[seed%4]), cholesky.WithTriangle([]crs.Triangle{0, crs.Lower, crs.Upper}[seed/3%3])))
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(n, mat.DenseCopyOf(crs.View(a)).RawMatrix().Data), false) {
			t.Fatal("gonum refuses the matrix")
		}
		wantLog, wantSign, want := 0.0, 1, cholesky.Inertia{Positive: n}
		for _, value := range eigen.Values(nil) {
			if wantLog += math.Log(math.Abs(value)); value < 0 {
				wantSign, want.Positive, want.Negative = -wantSign, want.Positive-1, want.Negative+1
			}
		}
		logDet, sign, err := f.LogDet()
		if got := must(f.Inertia()); err != nil || got != want || sign != wantSign || math.Abs(logDet-wantLog) > 1e-6 {
			t.Errorf("seed %d: inertia %v, determinant %d exp(%v); want %v, %d exp(%v)", seed, got, sign, logDet, want, wantSign, wantLog)
		}
		requireSolves(t, fmt.Sprint("seed ", seed), f, a, 1e5)
		if perm := must(f.Permutation()); !slices.Equal(slices.Sorted(slices.Values(perm)), count(n)) {
			t.Errorf("seed %d: %v is no permutation", seed, perm)
		}
		pairs, delays = pairs+must(f.Pivoting()).Pairs, delays+must(f.Pivoting()).Delays
	}
	if pairs == 0 || delays == 0 {
		t.Errorf("the matrices took %d pairs and %d delays, so they test too little", pairs, delays)
	}
}

func ldlSameBits[T crs.Scalar](t *testing.T) {
	n, edges := testmatrix.Grid(14, 14, 12)
	a, other := testmatrix.Indefinite[T](seeded(1), n, edges, 0), testmatrix.Indefinite[T](seeded(2), n, edges, 0)
	analysis := cholesky.WithAnalysis(must(cholesky.Analyze(t.Context(), a.Pattern())))
	want := requireSolves(t, "one thread", must(cholesky.FactorizeLDL(t.Context(), a, analysis, cholesky.WithThreads(1))), a, 1e6)
	for _, threads := range []int{2, 7} {
		f := must(cholesky.FactorizeLDL(t.Context(), other, analysis, cholesky.WithThreads(threads)))
		for range 2 {
			if err := f.Refactorize(t.Context(), a); err != nil || !slices.Equal(requireSolves(t, "refactored", f, a, 1e6), want) {
				t.Errorf("%d threads give other bits; error %v", threads, err)
			}
		}
	}
}

func TestLDLHasTheSameBitsOnAnyThreadsAndAfterAnyRefactorization(t *testing.T) {
	t.Run("float32", ldlSameBits[float32])
	t.Run("float64", ldlSameBits[float64])
	t.Run("complex64", ldlSameBits[complex64])
	t.Run("complex128", ldlSameBits[complex128])
}

func TestLargeFrontsWithNoDiagonalAreSolved(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	// A bipartite block, whose halves are each wider than a panel, finds no pivot within a diagonal block.
	const half = 230
	var edges []testmatrix.Edge
	for i := range half * half {
		edges = append(edges, testmatrix.Edge{i / half, half + i%half})
	}
	a := testmatrix.Indefinite[float64](seeded(1), 2*half, edges, 1)
	f := must(cholesky.FactorizeLDL(t.Context(), a, cholesky.WithOrderOptions(ordering.WithPermutation(count(2*half)))))
	requireSolves(t, "bipartite", f, a, 1e5)
	if got := must(f.Inertia()); got != (cholesky.Inertia{Positive: half, Negative: half}) {
		t.Errorf("inertia %v", got)
	}
}

func TestScalingMakesLDLIndifferentToUnits(t *testing.T) {
	n, edges := testmatrix.Grid(9, 8)
	a := testmatrix.KKT[float64](seeded(1), n, edges, 2)
	rows, _ := a.Dims()
	want, _, _ := must(cholesky.FactorizeLDL(t.Context(), a)).LogDet()
	for name, unit := range map[string]func(int) float64{
		"small": func(int) float64 { return 1e-125 }, "large": func(int) float64 { return 1e125 },
		"uneven": func(i int) float64 { return math.Pow10(i*7%11 - 5) },
	} {
		scaled, shift := must(a.WithValues(slices.Clone(a.Values()))), 0.0
		start, columns := a.Pattern().Arrays()
		for i := range rows {
			for p := start[i]; p < start[i+1]; p++ {
				scaled.Values()[p] *= unit(i) * unit(columns[p])
			}
			shift += 2 * math.Log(unit(i))
		}
		f := must(cholesky.FactorizeLDL(t.Context(), scaled))
		requireSolves(t, name, f, scaled, 1e4)
		if got, _, _ := f.LogDet(); math.Abs(got-shift-want) > 1e-8 || must(f.Inertia()).Positive != n {
			t.Errorf("%s: log-determinant %v, want %v; inertia %v", name, got-shift, want, must(f.Inertia()))
		}
	}
}

func symmetricFromRows(rows ...[]float64) *crs.Matrix[float64] {
	var is, js []int
	for k := range len(rows) * len(rows) {
		is, js = append(is, k/len(rows)), append(js, k%len(rows))
	}
	return must(crs.FromTriplets(len(rows), len(rows), is, js, slices.Concat(rows...)))
}

func TestASingularMatrixGivesItsRankAndANearlySingularOneATinyPivot(t *testing.T) {
	star, edges := testmatrix.Bordered(300, 2)
	for want, a := range map[cholesky.Inertia]*crs.Matrix[float64]{
		{Zero: 3}:                           must(crs.FromTriplets[float64](3, 3, nil, nil, nil)),
		{Positive: 1, Zero: 1}:              symmetricFromRows([]float64{1, 2}, []float64{2, 4}),
		{Positive: 1, Negative: 1, Zero: 1}: symmetricFromRows([]float64{0, 1, 1}, []float64{1, 0, 0}, []float64{1, 0, 0}),
	} {
		_, err := cholesky.FactorizeLDL(t.Context(), a)
		if e := as[*cholesky.SingularError](t, err); e.Inertia != want || e.Rank != want.Positive+want.Negative {
			t.Errorf("%v with inertia %v, want %v", e, e.Inertia, want)
		}
	}
	// This one has rank 4, but rounding may leave its remaining columns over 1e-20.
	if f, err := cholesky.FactorizeLDL(t.Context(), testmatrix.Indefinite[complex128](seeded(1), star, edges, 1)); err != nil {
		_ = as[*cholesky.SingularError](t, err)
	} else if p := must(f.SmallestPivot()); !p.Tiny {
		t.Errorf("the smallest pivot of a border of two rows is %+v", p)
	}
	f := must(cholesky.FactorizeLDL(t.Context(), symmetricFromRows([]float64{-1024, 1024}, []float64{1024, -1024 + 0x1p-40})))
	if p := must(f.SmallestPivot()); !p.Tiny || math.Abs(p.Value/0x1p-40-1) > 1e-9 {
		t.Errorf("the smallest pivot is %+v", p)
	}
}

func TestQuasiDefiniteModeKeepsTheOrderAndRefinesAwayItsRegularization(t *testing.T) {
	n, edges := testmatrix.Grid(10, 11, 12)
	a := testmatrix.KKT[float64](seeded(1), n, edges, 2)
	rows, _ := a.Dims()
	signs := append(slices.Repeat([]int{1}, n), slices.Repeat([]int{-1}, rows-n)...)
	f := must(cholesky.FactorizeLDL(t.Context(), a, cholesky.WithQuasiDefinite(signs, 1e-7)))
	requireSolves(t, "regularized", f, a, 1e11)
	if p := must(f.Pivoting()); p.Pairs+p.Delays+p.Replaced != 0 || !slices.Equal(must(f.Permutation()), f.Analysis().Permutation()) || must(f.Inertia()).Positive != n {
		t.Errorf("pivoting %+v, inertia %v", p, must(f.Inertia()))
	}

	small, natural := symmetricFromRows([]float64{4, 8}, []float64{8, 100}), cholesky.WithOrderOptions(ordering.WithPermutation([]int{0, 1}))
	_, err := cholesky.FactorizeLDL(t.Context(), small, natural, cholesky.WithQuasiDefinite([]int{1, -1}, 0))
	if e := as[*cholesky.NotQuasiDefiniteError](t, err); e.Row != 1 || e.Pivot != 84 {
		t.Error(e)
	}
	f = must(cholesky.FactorizeLDL(t.Context(), small, natural, cholesky.WithQuasiDefinite([]int{1, -1}, 0.5)))
	if logDet, sign, _ := f.LogDet(); must(f.Pivoting()).Replaced != 1 || sign != -1 || math.Abs(logDet-math.Log(4.5*0.5)) > 1e-14 {
		t.Errorf("pivoting %+v, determinant %d exp(%v)", must(f.Pivoting()), sign, logDet)
	}
	huge := symmetricFromRows([]float64{1e-320, 1}, []float64{1, -1})
	if _, err := cholesky.FactorizeLDL(t.Context(), huge, natural, cholesky.WithQuasiDefinite([]int{1, -1}, 0)); !errors.Is(err, cholesky.ErrFactorOverflow) {
		t.Errorf("an overflow gives %v", err)
	}
}

func TestLDLRefusesBadOptionsAndBadMatricesAndRecovers(t *testing.T) {
	a := symmetricFromRows([]float64{0, 1}, []float64{1, 0})
	for _, option := range []cholesky.Option{
		cholesky.WithPivotThreshold(0.6), cholesky.WithPivotThreshold(math.NaN()), cholesky.WithQuasiDefinite(nil, 0),
		cholesky.WithQuasiDefinite([]int{1, 0}, 0), cholesky.WithQuasiDefinite([]int{1, -1}, -1),
	} {
		_, err := cholesky.FactorizeLDL(t.Context(), a, option)
		_ = as[*crs.ShapeError](t, err)
	}
	_, err := cholesky.FactorizeLDL(t.Context(), must(crs.FromTriplets(2, 2, []int{0, 1}, []int{1, 0}, []complex128{1i, 1i})))
	if !as[*crs.NotSymmetricError](t, err).ComplexSymmetric {
		t.Error(err)
	}
	f, x := must(cholesky.FactorizeLDL(t.Context(), a)), make([]float64, 2)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, bad := range []struct {
		ctx  context.Context
		a    *crs.Matrix[float64]
		want func(error) bool
	}{
		{ended, a, func(err error) bool { return errors.Is(err, context.Canceled) }},
		{t.Context(), symmetricFromRows([]float64{0, 1}, []float64{1, math.NaN()}), func(err error) bool { return as[*crs.NotFiniteError](t, err).Row == 1 }},
		{t.Context(), symmetricFromRows([]float64{0, 1}, []float64{2, 0}), func(err error) bool { return as[*crs.NotSymmetricError](t, err).Col == 1 }},
		{t.Context(), symmetricFromRows([]float64{0, 0}, []float64{0, 1}), func(err error) bool { return as[*cholesky.SingularError](t, err).Rank == 1 }},
		{t.Context(), symmetricFromRows([]float64{1}), func(err error) bool { return as[*cholesky.PatternError](t, err).Row == -1 }},
	} {
		if err := f.Refactorize(bad.ctx, bad.a); !bad.want(err) {
			t.Errorf("the wrong error: %v", err)
		}
		_, inertia := f.Inertia()
		_, perm := f.Permutation()
		for _, err := range []error{f.Solve(x, []float64{1, 2}), inertia, perm} {
			if !errors.Is(err, cholesky.ErrNotFactored) {
				t.Errorf("after a failure: %v", err)
			}
		}
		if err := errors.Join(f.Refactorize(t.Context(), a), f.Solve(x, []float64{1, 2})); err != nil || x[0] != 2 || x[1] != 1 {
			t.Errorf("no recovery: %v, %v", x, err)
		}
	}
	f = must(cholesky.FactorizeLDL(t.Context(), symmetricFromRows([]float64{1, 0}, []float64{0, -1e-300})))
	if err := f.Solve(x, []float64{1, 1e100}); !errors.Is(err, cholesky.ErrOverflow) || math.Abs(must(f.Condition(t.Context()))/1e300-1) > 1e-9 {
		t.Errorf("a solution too large gives %v", err)
	}
}

func TestAnArrowWithASmallDiagonalStaysSparse(t *testing.T) {
	n, edges := testmatrix.Bordered(4000, 2)
	a := testmatrix.Indefinite[float64](seeded(1), n, edges, 0)
	var want []float64
	for threads, triangle := range []crs.Triangle{0, crs.Lower, crs.Upper} {
		f := must(cholesky.FactorizeLDL(t.Context(), a, cholesky.WithTriangle(triangle), cholesky.WithThreads(threads+1)))
		got := requireSolves(t, "arrow", f, a, 1e6)
		if want == nil {
			want = got
		}
		if p := must(f.Pivoting()); p.Stored > int64(20*n) || !slices.Equal(got, want) {
			t.Errorf("triangle %d: %+v, or other bits", triangle, p)
		}
	}
}

func TestDelaysAreHeldToTheMemoryLimit(t *testing.T) {
	n, edges := testmatrix.Grid(30, 30)
	a := testmatrix.Indefinite[float64](seeded(1), n, edges, 1)
	options := []cholesky.Option{cholesky.WithThreads(1), cholesky.WithPivotThreshold(0.5), cholesky.WithMaxMemory(1)}
	_, err := cholesky.FactorizeLDL(t.Context(), a, options...)
	estimate := as[*crs.LimitError](t, err).Needed
	_, err = cholesky.FactorizeLDL(t.Context(), a, append(options, cholesky.WithMaxMemory(estimate))...)
	if e := as[*crs.LimitError](t, err); e.Needed <= estimate || e.Available != estimate {
		t.Error(e)
	}
	requireSolves(t, "with room", must(cholesky.FactorizeLDL(t.Context(), a, append(options, cholesky.WithMaxMemory(100*estimate))...)), a, 1e4)
}

func mixedLDLIsAccurate[T float64 | complex128](t *testing.T) {
	n, edges := testmatrix.Grid(8, 9, 7)
	a := testmatrix.KKT[T](seeded(1), n, edges, 2)
	rows, _ := a.Dims()
	m := must(cholesky.FactorizeMixedLDL(t.Context(), a))
	b, x := testmatrix.Dense[T](seeded(2), rows, 2), testmatrix.Dense[T](seeded(3), rows, 2)
	if err := m.SolveMany(t.Context(), x, b); err != nil || !(testmatrix.BackwardError(a, x, b) < 150) || m.Fallback() != "" {
		t.Errorf("backward error of %g roundoffs, error %v, fallback %q", testmatrix.BackwardError(a, x, b), err, m.Fallback())
	}
	want, wantSign, _ := must(cholesky.FactorizeLDL(t.Context(), a)).LogDet()
	if got, sign, _ := m.LogDet(); math.Abs(got-want) > 1e4*scalar.Roundoff[float32]() || sign != wantSign ||
		must(m.Inertia()).Positive != n || must(m.SmallestPivot()).Tiny || must(m.Pivoting()).Stored < m.Analysis().NNZ()/2 {
		t.Errorf("log-determinant %v, want %v; inertia %v", got, want, must(m.Inertia()))
	}
}

func TestMixedLDLIsAccurateAndLeavesDoubtfulSignsToDoublePrecision(t *testing.T) {
	t.Run("float64", mixedLDLIsAccurate[float64])
	t.Run("complex128", mixedLDLIsAccurate[complex128])
	for _, gap := range []float64{1e-10, 2e-7} {
		m := must(cholesky.FactorizeMixedLDL(t.Context(), symmetricFromRows([]float64{1, 1}, []float64{1, 1 - gap})))
		if m.Fallback() == "" || must(m.Inertia()).Negative != 1 {
			t.Errorf("a gap of %g: fallback %q, inertia %v", gap, m.Fallback(), must(m.Inertia()))
		}
	}
}

func ExampleFactorizeLDL() {
	// Minimize x*x + y*y, subject to x + y = 2.
	kkt, _ := crs.FromTriplets(3, 3, []int{0, 1, 2, 2}, []int{0, 1, 0, 1}, []float64{2, 2, 1, 1})
	f, err := cholesky.FactorizeLDL(context.Background(), kkt, cholesky.WithTriangle(crs.Lower))
	if err != nil {
		panic(err)
	}
	x := make([]float64, 3)
	if err := f.Solve(x, []float64{0, 0, 2}); err != nil {
		panic(err)
	}
	inertia, _ := f.Inertia()
	fmt.Printf("%.3g %+v\n", x, inertia)
	// Output: [1 1 -2] {Positive:2 Negative:1 Zero:0}
}
