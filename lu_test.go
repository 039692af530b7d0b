package tacho_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

// square stores the nonzeros of rows that are given end to end.
func square[T crs.Scalar](values ...T) *crs.Matrix[T] {
	n := int(math.Sqrt(float64(len(values))))
	var rows, cols []int
	var kept []T
	for k, x := range values {
		if x != 0 {
			rows, cols, kept = append(rows, k/n), append(cols, k%n), append(kept, x)
		}
	}
	return must(crs.FromTriplets(n, n, rows, cols, kept))
}

func near[T crs.Scalar](t *testing.T, what string, got, want []T, tolerance float64) {
	t.Helper()
	if e := vectors.LargestDifference(got, want); !(e <= tolerance) {
		t.Errorf("%s is off by %g", what, e)
	}
}

func solved[T crs.Scalar](t *testing.T, f *tacho.Factor[T], b ...T) []T {
	t.Helper()
	x := make([]T, len(b))
	check(t, f.Solve(x, b))
	return x
}

func randomGeneral(rng *rand.Rand) *crs.Matrix[float64] {
	n := 1 + rng.IntN(150)
	_, edges := testmatrix.Random(rng, n, rng.IntN(4*n))
	return testmatrix.General[float64](rng, n, edges)
}

func TestLUAgreesWithDenseLUAndKeepsItsIdentity(t *testing.T) {
	for seed := range 120 {
		rng := seeded(seed)
		a := randomGeneral(rng)
		n, _ := a.Dims()
		o := &tacho.Options{Method: tacho.LU, Ordering: [][]ordering.Option{nil, {ordering.WithMethod(ordering.ND)}, {ordering.WithMethod(ordering.Natural)}, {ordering.WithPermutation(rng.Perm(n))}}[seed%4]}
		if seed%3 == 0 {
			o = &tacho.Options{Analysis: must(tacho.Analyze(t.Context(), a.Pattern(), o))}
		}
		f := must(tacho.Factorize(t.Context(), a, o))
		for range 2 {
			var dense mat.LU
			dense.Factorize(crs.View(a))
			logDet, sign := dense.LogDet()
			if s := must(f.Summary()); math.Abs(s.LogDet-logDet) > 1e-12*dense.Cond() || float64(s.DeterminantSign) != sign || len(s.Warnings) > 0 {
				t.Fatalf("seed %d: %+v; want %v and %v", seed, s, logDet, sign)
			}
			want := vectors.Clone(testmatrix.Dense[float64](rng, n, 11))
			x := times(a, want)
			check(t, f.SolveMany(t.Context(), x, x))
			near(t, fmt.Sprint("seed ", seed), x.Data, want.Data, 1e-13*dense.Cond())
			requireIdentity(t, a, must(f.LUParts()))
			for p := range a.Values() {
				a.Values()[p] *= math.Exp(rng.NormFloat64())
			}
			check(t, f.Refactorize(t.Context(), a))
		}
	}
}

func requireIdentity(t *testing.T, a *crs.Matrix[float64], p *tacho.LUParts[float64]) {
	var product mat.Dense
	product.Mul(mat.DenseCopyOf(crs.View(p.L)), mat.DenseCopyOf(crs.View(p.U)))
	for k, i := range p.Rows {
		for l, j := range p.Cols {
			want := p.RowScale[i] * a.At(i, j) * p.ColScale[j]
			if got := product.At(k, l) + p.Below.At(k, l); math.Abs(got-want) > 1e-9 || l > k && p.L.At(k, l) != 0 || l < k && p.U.At(k, l) != 0 {
				t.Fatalf("entry (%d, %d) of L U + Below is %v, want %v", k, l, got, want)
			}
		}
	}
}

func TestLUIsAsAccurateHoweverRowsAndColumnsAreScaled(t *testing.T) {
	for seed := range 200 {
		rng := seeded(seed)
		a := randomGeneral(rng)
		n, _ := a.Dims()
		want := vectors.Clone(testmatrix.Dense[float64](rng, n, 1))
		b, tolerance := times(a, want).Data, 1e-13*mat.Cond(crs.View(a), 1)
		rows, cols := make([]float64, n), make([]float64, n)
		for i := range n {
			rows[i], cols[i] = math.Pow(10, 60*rng.Float64()-30), math.Pow(10, 30*rng.Float64()-15)
			b[i] *= rows[i]
		}
		start, columns := a.Pattern().Arrays()
		for i := range n {
			for p := start[i]; p < start[i+1]; p++ {
				a.Values()[p] *= rows[i] * cols[columns[p]]
			}
		}
		x := make([]float64, n)
		r, err := tacho.Solve(t.Context(), vectors.Vector(x), vectors.Vector(b), a, &tacho.Options{Method: tacho.LU, Mixed: seed%4 == 0})
		for j := range x {
			x[j] *= cols[j]
		}
		near(t, fmt.Sprint("seed ", seed), x, want.Data, tolerance)
		if err != nil || slices.ContainsFunc(r.Warnings, func(w factor.Warning) bool { return w.Kind != factor.FellBack }) {
			t.Errorf("seed %d: %v, %v", seed, err, r.Warnings)
		}
	}
}

func TestLUNeitherErrsNorFillsWhenTheColumnsOfAMeshAreScaled(t *testing.T) {
	n, edges := testmatrix.Grid(14, 14, 14)
	var rows, cols []int
	var values []float64
	rng := seeded(1)
	for _, e := range slices.Concat(edges, reversed(edges), testmatrix.Loops(n)) {
		rows, cols, values = append(rows, e[0]), append(cols, e[1]), append(values, rng.NormFloat64())
	}
	plain, want := must(crs.FromTriplets(n, n, rows, cols, values)), vectors.Clone(testmatrix.Dense[float64](rng, n, 1))
	b, unscaled := times(plain, want), must(must(tacho.Factorize(t.Context(), plain, nil)).Summary())
	for _, bits := range []int{50, 100, 300} {
		exponents, sum := make([]int, n), 0
		for j := range exponents {
			exponents[j] = rng.IntN(2*bits) - bits
			sum += exponents[j]
		}
		scaled := slices.Clone(values)
		for k, j := range cols {
			scaled[k] = math.Ldexp(scaled[k], exponents[j])
		}
		f := must(tacho.Factorize(t.Context(), must(crs.FromTriplets(n, n, rows, cols, scaled)), nil))
		x := solved(t, f, b.Data...)
		for j := range x {
			x[j] = math.Ldexp(x[j], exponents[j])
		}
		near(t, fmt.Sprint(bits, " bits"), x, want.Data, 1e-8)
		if s := must(f.Summary()); math.Abs(s.LogDet-float64(sum)*math.Ln2-unscaled.LogDet) > 1e-6 || s.DeterminantSign != unscaled.DeterminantSign || len(s.Warnings) > 0 || s.Pivoting.Stored > 3*unscaled.Pivoting.Stored {
			t.Errorf("%d bits: %+v; unscaled, %+v", bits, s, unscaled)
		}
	}
}

func TestLUDoesNotFillABorderThatOutweighsItsBand(t *testing.T) {
	const n, border = 10_000, 3
	var rows, cols []int
	var values []float64
	add := func(i, j int, x float64) { rows, cols, values = append(rows, i), append(cols, j), append(values, x) }
	for i, rng := 0, seeded(1); i < n; i++ {
		if add(i, i, 4e-4); i > 0 {
			add(i, i-1, -1e-4)
			add(i-1, i, -2e-4)
		}
		for k := n; k < n+border; k++ {
			add(i, k, rng.NormFloat64())
			add(k, i, rng.NormFloat64())
		}
	}
	a, want := must(crs.FromTriplets(n+border, n+border, rows, cols, values)), vectors.Clone(testmatrix.Dense[float64](seeded(2), n+border, 1))
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{MaxMemory: 50 << 20}))
	near(t, "x", solved(t, f, times(a, want).Data...), want.Data, 1e-8)
	if s := must(f.Summary()); s.NNZ > 2*int64(a.NNZ()) {
		t.Errorf("%d entries, for %d", s.NNZ, a.NNZ())
	}
}

func TestLUNeverSolvesASingularMatrixSilently(t *testing.T) {
	for seed := range 300 {
		rng := seeded(seed)
		dense := mat.DenseCopyOf(crs.View(randomGeneral(rng)))
		n, _ := dense.Dims()
		if n < 4 {
			continue
		}
		rows := rng.Perm(n)
		for j := range n {
			dense.Set(rows[0], j, 0.3*dense.At(rows[1], j)-1.7*dense.At(rows[2], j))
		}
		dense.Apply(func(i, j int, x float64) float64 { return x * math.Pow(10, float64(i%7*3-j%5*2)*float64(seed%2)) }, dense)
		a := square(dense.RawMatrix().Data...)
		if seed%4 > 1 {
			a = a.Transpose()
		}
		f, err := tacho.Factorize(t.Context(), a, nil)
		if err != nil {
			fails[*factor.SingularError](t, err)
		} else if s := must(f.Summary()); len(s.Warnings) == 0 || s.Warnings[0].Kind != factor.Singular {
			t.Errorf("seed %d: %+v", seed, s)
		}
	}
}

func TestLUGivesTheStructuralRank(t *testing.T) {
	for message, a := range map[string]*crs.Matrix[float64]{
		"row 2 has no nonzero": square(1., 0, 2, 0, 0, 0, 3, 0, 4),
		"too few columns":      square(1., 1, 1, 1, 0, 0, 1, 0, 0),
	} {
		_, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: tacho.LU})
		if e, ok := errors.AsType[*factor.SingularError](err); !ok || e.Rank != 2 || !e.Structural || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want rank 2 and %q", err, message)
		}
	}
}

func TestLURefactorizationGivesUpAPivotThatHasBecomeSmall(t *testing.T) {
	f := must(tacho.Factorize(t.Context(), square(2., 1, 1, 1), &tacho.Options{Method: tacho.LU, Refinement: tacho.NoRefinement}))
	check(t, f.Refactorize(t.Context(), square(1e-20, 1, 2, 1)))
	near(t, "x", solved(t, f, 1, 3), []float64{1, 1}, 1e-15)
}

func TestLUEscapesTheGrowthOfWilkinsonsMatrix(t *testing.T) {
	const n = 60
	values := make([]float64, n*n)
	for k := range values {
		if i, j := k/n, k%n; j == i || j == n-1 {
			values[k] = 1
		} else if j < i {
			values[k] = -1
		}
	}
	for _, a := range []*crs.Matrix[float64]{square(values...), square(values...).Transpose()} {
		want := vectors.Clone(testmatrix.Dense[float64](seeded(1), n, 1))
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Ordering: []ordering.Option{ordering.WithMethod(ordering.Natural)}}))
		x := make([]float64, n)
		if err := f.Solve(x, times(a, want).Data); err != nil {
			fails[*factor.AccuracyError](t, err)
		} else {
			near(t, "x", x, want.Data, 1e-12)
		}
	}
}

func TestTheDeterminantOfAPermutationHasItsSign(t *testing.T) {
	for _, m := range []ordering.Method{ordering.Auto, ordering.ND, ordering.AMD, ordering.RCM, ordering.Natural} {
		s := must(must(tacho.Factorize(t.Context(), square(0., 1, 0, 0, 0, 2, 3, 0, 0), &tacho.Options{Ordering: []ordering.Option{ordering.WithMethod(m)}})).Summary())
		if math.Abs(s.LogDet-math.Log(6)) > 1e-15 || s.DeterminantSign != 1 || s.Method != tacho.LU {
			t.Errorf("%v: %+v", m, s)
		}
	}
	s := must(must(tacho.Factorize(t.Context(), square(0, 2i, 1+1i, 0), nil)).Summary())
	if got := cmplx.Rect(math.Exp(s.LogDet), s.DeterminantPhase); cmplx.Abs(got-(2-2i)) > 1e-14 || s.DeterminantSign != 0 {
		t.Errorf("the determinant is %v, with the sign %d", got, s.DeterminantSign)
	}
}

func TestLUSolvesWithTheTransposeAndTheAdjointAlsoFromAFile(t *testing.T) {
	f := must(tacho.Factorize(t.Context(), square(1, 1i, 0, 2), nil))
	var file bytes.Buffer
	check(t, f.Save(t.Context(), &file))
	for _, f := range []*tacho.Factor[complex128]{f, must(tacho.Load[complex128](t.Context(), &file, nil))} {
		x, b := vectors.Vector(make([]complex128, 2)), vectors.Vector([]complex128{1, 2})
		near(t, "x", solved(t, f, 1, 2), []complex128{1 - 1i, 1}, 0)
		check(t, f.SolveTransposed(t.Context(), x, b))
		near(t, "the transposed x", x.Data, []complex128{1, 1 - 0.5i}, 0)
		check(t, f.SolveAdjoint(t.Context(), x, b))
		near(t, "the adjoint x", x.Data, []complex128{1, 1 + 0.5i}, 0)
	}
}

func TestLUDoesNotFillTrianglesPermutationsOrArrows(t *testing.T) {
	const n = 100_000
	perm := seeded(1).Perm(n)
	for name, columnsOf := range map[string]func(i int) []int{
		"triangle":    func(i int) []int { return []int{i, min(n-1, i+1), n - 1} },
		"permutation": func(i int) []int { return perm[i : i+1] },
		"arrow":       func(i int) []int { return []int{i, 0, 1} },
	} {
		var rows, cols []int
		var values []float64
		for i := range n {
			for k, j := range columnsOf(i) {
				rows, cols, values = append(rows, i), append(cols, j), append(values, 4/float64(1+3*k))
				if name == "arrow" && k > 0 {
					rows, cols, values = append(rows, j), append(cols, i), append(values, 1./n)
				}
			}
		}
		a := must(crs.FromTriplets(n, n, rows, cols, values))
		want := vectors.Clone(testmatrix.Dense[float64](seeded(2), n, 1))
		f := must(tacho.Factorize(t.Context(), a, nil))
		near(t, name, solved(t, f, times(a, want).Data...), want.Data, 1e-12)
		if s := must(f.Summary()); s.NNZ != int64(a.NNZ()) || s.Flops > 12*n {
			t.Errorf("%s: %d entries and %g flops, for %d entries", name, s.NNZ, s.Flops, a.NNZ())
		}
	}
}

func TestLURefactorsALargeBlockInParallelToTheSameBits(t *testing.T) {
	n, edges := testmatrix.Grid(2500, 8)
	a := testmatrix.General[float64](seeded(1), n, append(edges, reversed(edges)...))
	b := vectors.Clone(testmatrix.Dense[float64](seeded(2), n, 1)).Data
	want := solved(t, must(tacho.Factorize(t.Context(), a, &tacho.Options{Threads: 1})), b...)
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Threads: 4}))
	doubled := must(a.WithValues(slices.Clone(a.Values())))
	for p := range doubled.Values() {
		doubled.Values()[p] *= 2
	}
	check(t, f.Refactorize(t.Context(), doubled))
	check(t, f.Refactorize(t.Context(), a))
	near(t, "x", solved(t, f, b...), want, 0)
}

func reversed(edges []testmatrix.Edge) (back []testmatrix.Edge) {
	for _, e := range edges {
		back = append(back, testmatrix.Edge{e[1], e[0]})
	}
	return back
}

func TestTheSchurComplementByEveryMethod(t *testing.T) {
	n, edges := testmatrix.Grid(9, 8)
	for method, a := range map[factor.Method]*crs.Matrix[complex128]{
		tacho.Cholesky: testmatrix.Definite[complex128](seeded(1), n, edges),
		tacho.LDL:      testmatrix.Indefinite[complex128](seeded(1), n, edges, 0),
		tacho.LU:       testmatrix.General[complex128](seeded(1), n, slices.Concat(edges, reversed(edges), testmatrix.Loops(n))),
	} {
		rng := seeded(3)
		set := rng.Perm(n)[:50]
		schur := must(tacho.FactorizeSchur(t.Context(), a, set, nil))
		check(t, schur.Refactorize(t.Context(), a))
		want := vectors.Clone(testmatrix.Dense[complex128](rng, n, 2))
		b, x2, g := times(a, want), crs.NewDense[complex128](len(set), 2), crs.NewDense[complex128](len(set), 2)
		for k, i := range set {
			copy(x2.Data[2*k:], want.Data[2*i:][:2])
		}
		check(t, schur.Reduce(t.Context(), g, b))
		s := must(schur.Complement())
		near(t, string(method)+": S x2 - g", times(square(s.Data...), x2).Data, g.Data, 1e-9)
		check(t, schur.Expand(t.Context(), b, x2, b))
		if near(t, string(method)+": x", b.Data, want.Data, 1e-8); must(schur.Summary()).Method != method {
			t.Errorf("the method is not %s", method)
		}
	}
}

// The failed matrix has a tiny first row and column. Under its scaling, the retry's tiny first entry passes for a good pivot.
func TestTheAnalysisOfAFailedLUDoesNotLendItsScaling(t *testing.T) {
	for _, n := range []int{8, 72} { // without fronts, and with
		dense := func(entry func(i, j int) float64) *crs.Matrix[float64] {
			var entries []float64
			for k := range n * n {
				entries = append(entries, entry(k/n, k%n))
			}
			return square(entries...)
		}
		rankOne := dense(func(i, j int) float64 { return math.Ldexp(1, 200*(min(i, 1)+min(j, 1))) })
		_, err := tacho.Factorize(t.Context(), rankOne, &tacho.Options{Method: tacho.LU,
			Ordering: []ordering.Option{ordering.WithMethod(ordering.Natural)}})
		analysis := tacho.AnalysisOf(err)
		if analysis == nil {
			t.Fatalf("%d rows: a matrix of rank 1 gave %v", n, err)
		}
		rng := seeded(1)
		a := dense(func(int, int) float64 { return rng.NormFloat64() })
		a.Values()[0] = 1e-14
		want, _ := mat.LogDet(crs.View(a))
		s := must(must(tacho.Factorize(t.Context(), a, &tacho.Options{Analysis: analysis})).Summary())
		if math.Abs(s.LogDet-want) > 1e-9 || s.SmallestPivot.Tiny || len(s.Warnings) > 0 {
			t.Errorf("%d rows: the log-determinant is %g, with the smallest pivot %+v and the warnings %v; expected %g",
				n, s.LogDet, s.SmallestPivot, s.Warnings, want)
		}
	}
}
