package tacho_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func oneColumn(values ...float64) *crs.Matrix[float64] {
	var rows []int
	var kept []float64
	for i, x := range values {
		if x != 0 {
			rows, kept = append(rows, i), append(kept, x)
		}
	}
	return must(crs.FromTriplets(len(values), 1, rows, make([]int, len(rows)), kept))
}

// randomColumns returns a W with the rows that each call of pick gives a column.
func randomColumns[T crs.Scalar](rng *rand.Rand, n, rank int, pick func(column int) []int) *crs.Matrix[T] {
	var rows, cols []int
	var values []T
	for c := range rank {
		for _, i := range pick(c) {
			rows, cols, values = append(rows, i), append(cols, c), append(values, testmatrix.Value[T](rng))
		}
	}
	return must(crs.FromTriplets(n, rank, rows, cols, values))
}

// anEntryOf picks the row and the column of an entry.
func anEntryOf[T crs.Scalar](rng *rand.Rand, a *crs.Matrix[T]) func(int) []int {
	start, columns := a.Pattern().Arrays()
	return func(int) []int {
		i := rng.IntN(len(start) - 1)
		return []int{i, columns[start[i]+rng.IntN(start[i+1]-start[i])]}
	}
}

// plusGram returns A + sign W W' from triplets.
func plusGram[T crs.Scalar](a, w *crs.Matrix[T], sign T) *crs.Matrix[T] {
	var rows, cols []int
	values := slices.Clone(a.Values())
	start, columns := a.Pattern().Arrays()
	for i, end := range start[1:] {
		rows, cols = append(rows, slices.Repeat([]int{i}, end-start[i])...), append(cols, columns[start[i]:end]...)
	}
	byColumns := w.Transpose()
	start, columns = byColumns.Pattern().Arrays()
	for c, end := range start[1:] {
		for p := start[c]; p < end; p++ {
			for q := start[c]; q < end; q++ {
				rows, cols, values = append(rows, columns[p]), append(cols, columns[q]), append(values, sign*byColumns.Values()[p]*scalar.Conj(byColumns.Values()[q]))
			}
		}
	}
	n, _ := w.Dims()
	return must(crs.FromTriplets(n, n, rows, cols, values))
}

func unrefined(threads int) *tacho.Options {
	return &tacho.Options{Refinement: tacho.NoRefinement, Threads: threads}
}

func aLoad[T crs.Scalar](n int) crs.Dense[T] {
	b := testmatrix.Dense[T](seeded(n), n, 1)
	b.Stride, b.Data = 1, b.Data[:n]
	return b
}

// solvesAs requires a backward error against a, and returns the solution.
func solvesAs[T crs.Scalar](t *testing.T, f *tacho.Factor[T], a *crs.Matrix[T], tolerance float64) []T {
	t.Helper()
	n, _ := a.Dims()
	x, b := crs.NewDense[T](n, 1), aLoad[T](n)
	if err := f.SolveMany(t.Context(), x, b); err != nil {
		t.Fatal(err)
	}
	if e := testmatrix.BackwardError(a, x, b) * scalar.Roundoff[T](); !(e <= tolerance) {
		t.Fatalf("the backward error is %.3g, over %.3g", e, tolerance)
	}
	return x.Data
}

func hasDeterminant(t *testing.T, f *tacho.Factor[float64], want float64) {
	t.Helper()
	if got := math.Exp(must(f.Summary()).LogDet); math.Abs(got-want) > 1e-14*want {
		t.Errorf("the determinant is %v, want %v", got, want)
	}
}

func TestSmallChangesGiveTheirKnownFactors(t *testing.T) {
	ctx := t.Context()
	f := must(tacho.Factorize(ctx, symmetric(1, 1, 1, 4), nil))
	check(t, f.Downdate(ctx, oneColumn(1)))
	hasDeterminant(t, f, 3)

	f = must(tacho.Factorize(ctx, symmetric(3, 1, 1, 4, 2, 1, 1, 2, 2, 4, 3, 3, 4), nil))
	hasDeterminant(t, f, 60)
	check(t, f.Update(ctx, oneColumn(1, 0, 2)))
	hasDeterminant(t, f, 136)
	check(t, f.Downdate(ctx, oneColumn(1, 0, 2)))
	hasDeterminant(t, f, 60)
	check(t, f.Update(ctx, oneColumn(0, 0, 1, 3)))
	hasDeterminant(t, f, 540)

	f = must(tacho.Factorize(ctx, symmetric(0), nil))
	check(t, f.Update(ctx, oneColumn(2)))
	check(t, f.Update(ctx, must(crs.FromTriplets[float64](1, 0, nil, nil, nil))))
	hasDeterminant(t, f, 4)
}

// followChanges makes changes of every kind, and holds each factor to a matrix that is summed apart.
func followChanges[T crs.Scalar](t *testing.T, triangle crs.Triangle, sides ...int) {
	ctx, rng, tolerance := t.Context(), seeded(len(sides)), 100*scalar.Roundoff[T]()
	n, edges := testmatrix.Grid(sides...)
	a := testmatrix.Definite[T](rng, n, edges)
	first, given := a, a.Triangle(triangle, 0)
	values := slices.Clone(given.Values())
	var factors []*tacho.Factor[T]
	for _, threads := range []int{1, 3} {
		o := unrefined(threads)
		o.Triangle = triangle
		factors = append(factors, must(tacho.Factorize(ctx, given, o)))
	}
	change := func(w *crs.Matrix[T], sign T) {
		t.Helper()
		a = plusGram(a, w, sign)
		var solutions [][]T
		for _, f := range factors {
			check(t, map[T]func(context.Context, *crs.Matrix[T]) error{1: f.Update, -1: f.Downdate}[sign](ctx, w))
			solutions = append(solutions, solvesAs(t, f, a, tolerance))
		}
		if !slices.Equal(solutions[0], solutions[1]) {
			t.Fatal("the bits depend on the threads")
		}
	}
	for _, rank := range []int{1, 2, 3, 8, 11, n} {
		w := randomColumns[T](rng, n, rank, anEntryOf(rng, given))
		change(w, 1)
		change(w, -1)
	}
	for _, rank := range []int{1, 5, 12, 1} {
		w := randomColumns[T](rng, n, rank, func(int) []int { return []int{rng.IntN(n), rng.IntN(n), rng.IntN(n)} })
		change(w, 1)
		change(w, -1)
	}
	for _, added := range []int{1, 3, 2, 40, 120, 3} {
		change(randomColumns[T](rng, n+added, 2*added, func(c int) []int { return []int{n - 1 - rng.IntN(min(n, 50)), n + c/2} }), 1)
		n += added
	}
	change(randomColumns[T](rng, n, 1, func(int) []int { return rng.Perm(n)[:20] }), 1)

	f, fresh := factors[1], must(tacho.Factorize(ctx, a, nil))
	near := func(what string, got, want T) {
		t.Helper()
		if !(scalar.Abs(got-want) <= 100*tolerance*(1+scalar.Abs(want))) {
			t.Fatalf("%s is %v, want %v", what, got, want)
		}
	}
	near("the log-determinant", scalar.FromReal[T](must(f.Summary()).LogDet), scalar.FromReal[T](must(fresh.Summary()).LogDet))
	held, want := must(f.Matrix()), a.Triangle(triangle, 0)
	if !held.Pattern().Equal(want.Pattern()) || !slices.Equal(values, given.Values()) {
		t.Fatal("the factor's matrix has another pattern, or the caller's has changed")
	}
	inverse, wantInverse := must(must(f.SelectedInverse(ctx)).On(held.Pattern())), must(must(fresh.SelectedInverse(ctx)).On(held.Pattern()))
	for k, x := range held.Values() {
		near("an entry", x, want.Values()[k])
		near("an entry of the inverse", inverse.Values()[k], wantInverse.Values()[k])
	}

	var saved bytes.Buffer
	check(t, f.Save(ctx, &saved))
	factors[0] = must(tacho.Load[T](ctx, &saved, unrefined(2)))
	change(randomColumns[T](rng, n, 2, func(int) []int { return rng.Perm(n)[:2] }), 1)
	for _, f := range factors {
		check(t, f.Refactorize(ctx, a.Triangle(triangle, 0)))
		solvesAs(t, f, a, tolerance)
	}
	for range 2 { // the second is partial, and the last change must start from its matrix
		a.Values()[0]++
		check(t, f.RefactorizeRows(ctx, a.Triangle(triangle, 0), []int{0}))
	}
	w := randomColumns[T](rng, n, 1, anEntryOf(rng, given))
	check(t, f.Update(ctx, w))
	solvesAs(t, f, plusGram(a, w, 1), tolerance)
	near("the first entry", must(f.Matrix()).At(0, 0), plusGram(a, w, 1).At(0, 0))
	check(t, f.RefactorizeRows(ctx, a.Triangle(triangle, 0), []int{0}))
	solvesAs(t, f, a, tolerance)
	check(t, f.Refactorize(ctx, given))
	solvesAs(t, f, first, tolerance)
}

func TestAChangedFactorIsThatOfTheChangedMatrix(t *testing.T) {
	t.Run("float64", func(t *testing.T) { followChanges[float64](t, 0, 19, 18, 18) })
	t.Run("float32", func(t *testing.T) { followChanges[float32](t, crs.Lower, 40, 30) })
	t.Run("complex128", func(t *testing.T) { followChanges[complex128](t, crs.Upper, 11, 10, 12) })
	t.Run("complex64", func(t *testing.T) { followChanges[complex64](t, 0, 25, 20) })
	t.Run("path", func(t *testing.T) { followChanges[float64](t, crs.Upper, 300) })
}

func TestAChangeThatFailsLeavesEveryBit(t *testing.T) {
	ctx, rng := t.Context(), seeded(1)
	small := must(tacho.Factorize(ctx, symmetric(2, 1, 1, 4, 2, 2, 1), nil))
	fails[*factor.NotPositiveDefiniteError](t, small.Downdate(ctx, oneColumn(1, 1)))
	hasDeterminant(t, small, 4)

	for _, side := range []int{6, 18} {
		n, edges := testmatrix.Grid(side, side, side)
		a := testmatrix.Definite[float64](rng, n, edges)
		f, first := must(tacho.Factorize(ctx, a, unrefined(2))), randomColumns[float64](rng, n, 3, anEntryOf(rng, a))
		check(t, f.Update(ctx, first))
		pick, a := anEntryOf(rng, a), plusGram(a, first, 1)
		x, summary, held := solvesAs(t, f, a, 1e-14), must(f.Summary()), must(f.Matrix())
		refused := func(err error) error {
			t.Helper()
			if !slices.Equal(x, solvesAs(t, f, a, 1e-14)) || !reflect.DeepEqual(summary, must(f.Summary())) || !slices.Equal(held.Values(), must(f.Matrix()).Values()) {
				t.Fatalf("the factor has changed, with the error %v", err)
			}
			return err
		}
		for _, rank := range []int{1, 8, 20, n} {
			for _, pick := range []func(int) []int{pick, func(int) []int { return []int{rng.IntN(n), rng.IntN(n)} }}[:2-rank/n] {
				w := randomColumns[float64](rng, n, rank, pick)
				for k := range w.Values() {
					w.Values()[k] *= 0.1
				}
				w.Values()[w.NNZ()/2] = 50
				fails[*factor.NotPositiveDefiniteError](t, refused(f.Downdate(ctx, w)))
			}
		}
		twoRows := randomColumns[float64](rng, n+2, 1, func(int) []int { return []int{3, n, n + 1} })
		fails[*factor.NotPositiveDefiniteError](t, refused(f.Update(ctx, twoRows)))
		fails[*factor.NotPositiveDefiniteError](t, refused(f.Downdate(ctx, twoRows)))
		fails[*factor.NotPositiveDefiniteError](t, refused(f.Update(ctx, oneColumn(make([]float64, n+1)...))))
		fails[*crs.NotFiniteError](t, refused(f.Update(ctx, oneColumn(append(make([]float64, n-1), math.NaN())...))))
		fails[*crs.NotFiniteError](t, refused(f.Update(ctx, oneColumn(append(make([]float64, n-1), 1e200)...))))
		fails[*crs.ShapeError](t, refused(f.Update(ctx, oneColumn(1))))
		fails[*crs.ShapeError](t, refused(f.Update(ctx, nil)))
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		wraps(t, refused(f.Update(cancelled, first)), context.Canceled)
	}
}

// Rounding lets some floating meshes factor, and fails some of those when their one spring is taken back.
func TestAReversalThatFailsLeavesTheFactorOfTheOldMatrix(t *testing.T) {
	n, edges := testmatrix.Grid(30, 30)
	failures := 0
	for seed := range 200 {
		var rows, cols []int
		var values []float64
		rng := seeded(seed)
		for _, e := range edges {
			i, j, k := e[0], e[1], 1+rng.Float64()
			rows, cols, values = append(rows, i, j, i, j), append(cols, i, j, j, i), append(values, k, k, -k, -k)
		}
		a, spring := must(crs.FromTriplets(n, n, rows, cols, values)), must(crs.FromTriplets(n, 1, []int{n / 2}, []int{0}, []float64{100}))
		f, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: tacho.Cholesky, Refinement: tacho.NoRefinement})
		if err != nil {
			continue
		}
		check(t, f.Update(t.Context(), spring))
		if err := f.Downdate(t.Context(), spring); err != nil {
			fails[*factor.NotPositiveDefiniteError](t, err)
			solvesAs(t, f, plusGram(a, spring, 1), 1e-14)
			failures++
		}
	}
	if failures == 0 {
		t.Error("no reversal failed")
	}
}

func TestAColumnThatAnotherDowndateHasSpentIsTriedFirst(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12)
	a, rng := testmatrix.Definite[float64](seeded(1), n, edges), seeded(2)
	column := func(x float64) *crs.Matrix[float64] {
		return must(crs.FromTriplets(n, 1, []int{7}, []int{0}, []float64{x}))
	}
	f := must(tacho.Factorize(t.Context(), a, unrefined(1)))
	check(t, f.Update(t.Context(), column(10)))
	check(t, f.Downdate(t.Context(), column(9)))
	b := vectors.Clone(testmatrix.Dense[float64](rng, n, 1)).Data
	before := solved(t, f, b...)
	if fails[*factor.NotPositiveDefiniteError](t, f.Downdate(t.Context(), column(10))); !slices.Equal(before, solved(t, f, b...)) {
		t.Error("the factor has changed")
	}
}

func TestTenThousandChangesAndTheirReversalsDoNotDrift(t *testing.T) {
	ctx, rng := t.Context(), seeded(2)
	n, edges := testmatrix.Grid(20, 20)
	a := testmatrix.Definite[float64](rng, n, edges)
	f := must(tacho.Factorize(ctx, a, unrefined(1)))
	changes := make([]*crs.Matrix[float64], 10_000)
	for k := range changes {
		changes[k] = randomColumns[float64](rng, n, 1, anEntryOf(rng, a))
		check(t, f.Update(ctx, changes[k]))
	}
	for _, k := range rng.Perm(len(changes)) {
		check(t, f.Downdate(ctx, changes[k]))
	}
	solvesAs(t, f, a, 1e-13)
}

func TestAPenaltyComesAndGoesAtAnyScale(t *testing.T) {
	ctx := t.Context()
	n, edges := testmatrix.Grid(12, 12)
	for _, scale := range []float64{1e-125, 1, 1e125} {
		a := testmatrix.Definite[float64](seeded(3), n, edges)
		for k := range a.Values() {
			a.Values()[k] *= scale * scale
		}
		f, w := must(tacho.Factorize(ctx, a, unrefined(1))), make([]float64, n)
		x := solvesAs(t, f, a, 1e-14)
		w[50] = 1e15 * scale
		check(t, f.Update(ctx, oneColumn(w...)))
		got, want := solvesAs(t, f, plusGram(a, oneColumn(w...), 1), 1e-14), make([]float64, n)
		check(t, must(tacho.Factorize(ctx, plusGram(a, oneColumn(w...), 1), nil)).Solve(want, aLoad[float64](n).Data))
		for i := range got {
			if !(math.Abs(got[i]-want[i]) <= 1e-10*math.Abs(want[i])) {
				t.Fatalf("under a penalty, x[%d] is %v, want %v", i, got[i], want[i])
			}
		}
		if check(t, f.Downdate(ctx, oneColumn(w...))); !slices.Equal(x, solvesAs(t, f, a, 1e-14)) {
			t.Error("the penalty has left a trace")
		}
	}
}

func TestFillIsReportedAndSparesASharedAnalysis(t *testing.T) {
	ctx, rng := t.Context(), seeded(4)
	n, edges := testmatrix.Grid(50, 50)
	a := testmatrix.Definite[float64](rng, n, edges)
	o := &tacho.Options{Analysis: must(tacho.Analyze(ctx, a.Pattern(), nil))}
	f := must(tacho.Factorize(ctx, a, o))
	x := solvesAs(t, f, a, 1e-14)
	check(t, f.Update(ctx, randomColumns[float64](rng, n, 1, anEntryOf(rng, a))))
	if s := must(f.Summary()); s.FillGrowth != 1 || s.Reorder {
		t.Errorf("without fill, the growth is %v", s.FillGrowth)
	}
	if !slices.ContainsFunc(f.Phases(), func(p tacho.Phase) bool { return p.Name == "update" && p.Work.Flops > 0 && p.Work.Bytes() > 0 }) {
		t.Error("the update is no phase with its work")
	}
	for range 150 {
		check(t, f.Update(ctx, randomColumns[float64](rng, n, 1, func(int) []int { return []int{rng.IntN(n), rng.IntN(n)} })))
	}
	grown, anew := must(f.Summary()), must(must(tacho.Factorize(ctx, must(f.Matrix()), nil)).Summary())
	if !grown.Reorder || anew.Flops > grown.Flops/2 {
		t.Errorf("the growth is %v, and a new ordering takes the flops from %v to %v", grown.FillGrowth, grown.Flops, anew.Flops)
	}
	if !slices.Equal(x, solvesAs(t, must(tacho.Factorize(ctx, a, o)), a, 1e-14)) {
		t.Error("the analysis has changed")
	}

	indefinite := must(f.Matrix())
	indefinite.Values()[0] *= -1
	check(t, f.Refactorize(ctx, indefinite))
	wraps(t, f.Update(ctx, oneColumn(make([]float64, n)...)), errors.ErrUnsupported)
	solvesAs(t, f, indefinite, 1e-14)
}

func TestOtherFactorsRefuseAChange(t *testing.T) {
	for _, o := range []tacho.Options{{Method: tacho.LDL}, {Method: tacho.LU}, {Method: tacho.LeastSquares}, {Mixed: true}, {Semidefinite: true}} {
		f := must(tacho.Factorize(t.Context(), symmetric(1, 1, 1, 4), &o))
		wraps(t, f.Update(t.Context(), oneColumn(1)), errors.ErrUnsupported)
		check(t, f.Close())
		wraps(t, f.Downdate(t.Context(), oneColumn(1)), factor.ErrClosed)
	}
}

func TestChangesRunBesideSolves(t *testing.T) {
	ctx, rng := t.Context(), seeded(5)
	n, edges := testmatrix.Grid(15, 15)
	a := testmatrix.Definite[float64](rng, n, edges)
	f := must(tacho.Factorize(ctx, a, nil))
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for range 30 {
				check(t, f.Solve(make([]float64, n), slices.Repeat([]float64{1}, n)))
				must(f.Condition(ctx))
			}
		})
	}
	for k := range 200 {
		pick := anEntryOf(rng, a)
		if k%10 == 0 {
			pick = func(int) []int { return []int{rng.IntN(n), rng.IntN(n)} }
		}
		check(t, f.Update(ctx, randomColumns[float64](rng, n, 2, pick)))
	}
	readers.Wait()
}
