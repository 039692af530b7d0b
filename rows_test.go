package tacho_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

// forEachKind has matrices large enough for several batches and a top.
func forEachKind[T crs.Scalar](t *testing.T, body func(t *testing.T, a *crs.Matrix[T], o tacho.Options)) {
	rng := seeded(1)
	n, plane := testmatrix.Grid(72, 70)
	m, cube := testmatrix.Grid(12, 12, 12)
	var cells []testmatrix.Edge // small loops, each fed by an earlier one
	for i := range 3000 {
		cells = append(cells, testmatrix.Edge{i, i/5*5 + (i+1)%5}, testmatrix.Edge{i, max(i/200*200, i-rng.IntN(30))})
	}
	l, strip := testmatrix.Grid(4, 900)
	for _, kind := range []struct {
		name string
		a    *crs.Matrix[T]
		o    tacho.Options
	}{
		{"cholesky", testmatrix.Definite[T](rng, n, plane), tacho.Options{}},
		{"cholesky of a triangle", testmatrix.Definite[T](rng, m, cube), tacho.Options{Triangle: crs.Lower}},
		{"ldl with delays", testmatrix.Indefinite[T](rng, m, cube, 0.3), tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.3}}},
		{"ldl of a saddle point", testmatrix.KKT[T](rng, n, plane, 3), tacho.Options{}},
		{"frontal lu", testmatrix.General[T](rng, m, append(cube, reversed(cube)...)), tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.5}}},
		{"lu of fronts and blocks", fullBlocks[T](1, 300), tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.5}}},
		{"lu of a strip", testmatrix.General[T](rng, l, append(strip, reversed(strip)...)), tacho.Options{}},
		{"lu of cells", testmatrix.General[T](rng, 3000, cells), tacho.Options{}},
	} {
		t.Run(fmt.Sprintf("%s, %T", kind.name, T(0)), func(t *testing.T) {
			kind.o.Refinement = tacho.NoRefinement
			body(t, kind.a, kind.o)
		})
	}
}

func copied[T crs.Scalar](a *crs.Matrix[T]) *crs.Matrix[T] {
	return must(a.WithValues(slices.Clone(a.Values())))
}

// scaleRowsAndColumns changes a in place, and keeps its symmetry and its inertia. It returns the row of each change.
func scaleRowsAndColumns[T crs.Scalar](a *crs.Matrix[T], rows []int, by float64) (changed []int) {
	start, columns := a.Pattern().Arrays()
	for i, end := range start[1:] {
		for p := start[i]; p < end; p++ {
			for _, k := range [...]int{i, columns[p]} {
				if slices.Contains(rows, k) {
					a.Values()[p], changed = a.Values()[p]*scalar.FromReal[T](by), append(changed, i)
				}
			}
		}
	}
	return changed
}

func phaseOf[T crs.Scalar](f *tacho.Factor[T], name string) tacho.Phase {
	phases := f.Phases()
	return phases[slices.IndexFunc(phases, func(p tacho.Phase) bool { return p.Name == name })]
}

// requireWork returns the operations of a phase, which must have a bound and an expected time.
func requireWork[T crs.Scalar](t *testing.T, f *tacho.Factor[T], name string) float64 {
	t.Helper()
	p, m := phaseOf(f, name), perftest.Model("go", 1)
	if bound, expected := must(p.Bound(m)).Seconds, must(p.Expected(m)); !(bound > 0 && expected >= bound && expected < 1) {
		t.Errorf("%s has the bound %g and the expected time %g", name, bound, expected)
	}
	return p.Work.Flops
}

func TestRefactoringRowsGivesTheBitsOfRefactoringAll(t *testing.T) {
	forEachKind(t, refactorsRows[float64])
	forEachKind(t, refactorsRows[complex128])
}

func refactorsRows[T crs.Scalar](t *testing.T, first *crs.Matrix[T], o tacho.Options) {
	n, _ := first.Dims()
	patch, b := []int{n / 3, n/3 + 1, n/3 + 2}, vectors.Clone(testmatrix.Dense[T](seeded(2), n, 1))
	for _, changing := range [][]int{nil, scaleRowsAndColumns(copied(first), patch, 1)} {
		a := copied(first)
		o.Changing, o.Threads = changing, 1
		whole := must(tacho.Factorize(t.Context(), a, &o))
		o.Threads = 3
		f := must(tacho.Factorize(t.Context(), a, &o))
		// The last three name too few rows, rows that are new, and none.
		for round, changed := range [][]int{patch, patch, {n / 3, 7, n - 5}, {n / 2}, {2 * n / 3}} {
			if round%2 == 1 {
				a = copied(a)
			}
			scaleRowsAndColumns(a, changed, 1.1)
			check(t, f.RefactorizeRows(t.Context(), a, [][]int{patch, patch, patch, changed, nil}[round]))
			check(t, whole.Refactorize(t.Context(), a))
			x := solved(t, f, b.Data...)
			if !slices.Equal(x, solved(t, whole, b.Data...)) || round == 2 && must(f.Summary()).LogDet != must(whole.Summary()).LogDet {
				t.Errorf("round %d with %d rows last gives other bits", round, len(changing))
			}
			if e := testmatrix.BackwardError(a, vectors.Vector(x), b); !(e < 1e4) {
				t.Errorf("round %d with %d rows last has an error of %g roundoffs", round, len(changing), e)
			}
			share := requireWork(t, f, "refactor") / phaseOf(whole, "refactor").Work.Flops
			if changing != nil && round < 2 && n > 1000 && !(share < 0.3) {
				t.Errorf("round %d takes %.2f of the operations", round, share)
			}
		}
	}
}

func TestRefactoringRowsFindsNewPivots(t *testing.T) {
	forEachKind(t, func(t *testing.T, first *crs.Matrix[float64], o tacho.Options) {
		a, rng := copied(first), seeded(3)
		n, _ := a.Dims()
		start, columns := a.Pattern().Arrays()
		b := vectors.Clone(testmatrix.Dense[float64](rng, n, 1))
		o.Changing, o.Pivoting.Threshold = []int{n / 2, n/2 + 1}, 0.3
		f := must(tacho.Factorize(t.Context(), a, &o))
		for round := range 12 {
			i := []int{n / 2, rng.IntN(n)}[round%2]
			for p := start[i]; p < start[i+1]; p++ { // Cholesky fails on some of these, and gives way to LDL'
				j, x := columns[p], a.Values()[p]*math.Copysign(math.Exp2(3*rng.Float64()-1.5), rng.NormFloat64())
				if k, found := slices.BinarySearch(columns[start[j]:start[j+1]], i); found && a.Values()[start[j]+k] == a.Values()[p] {
					a.Values()[start[j]+k] = x
				}
				a.Values()[p] = x
			}
			check(t, f.RefactorizeRows(t.Context(), a, []int{i}))
			if e := testmatrix.BackwardError(a, vectors.Vector(solved(t, f, b.Data...)), b); !(e < 1e4) {
				t.Errorf("round %d has an error of %g roundoffs", round, e)
			}
		}
		got, want := must(f.Summary()), must(must(tacho.Factorize(t.Context(), a, &o)).Summary())
		if got.Inertia != want.Inertia || got.DeterminantSign != want.DeterminantSign || !(math.Abs(got.LogDet-want.LogDet) < 1e-7) {
			t.Errorf("the summary is %+v, want %+v", got, want)
		}
	})
}

func TestRefactoringRowsHasTheErrorsOfRefactoringAll(t *testing.T) {
	a, ctx := symmetric(3, 1, 1, 2, 2, 1, -1, 2, 2, 2, 3, 2, -1, 3, 3, 2), t.Context()
	with := func(at int, x float64) *crs.Matrix[float64] {
		changed := copied(a)
		changed.Values()[at] = x
		return changed
	}
	f := must(tacho.Factorize(ctx, a, &tacho.Options{Method: tacho.Cholesky, Changing: []int{0, 0}}))
	fails[*crs.ShapeError](t, f.RefactorizeRows(ctx, a, []int{3}))
	fails[*crs.ShapeError](t, f.RefactorizeRows(ctx, nil, nil))
	fails[*factor.PatternError](t, f.RefactorizeRows(ctx, symmetric(3, 1, 1, 1, 2, 2, 1, 3, 3, 1), nil))
	fails[*crs.NotSymmetricError](t, f.RefactorizeRows(ctx, with(1, 0.5), []int{0}))
	fails[*crs.NotFiniteError](t, f.RefactorizeRows(ctx, with(2, math.NaN()), []int{0}))
	near(t, "the solution after refusals", solved(t, f, 4, 0, 0), []float64{3, 2, 1}, 1e-14)

	fails[*factor.NotPositiveDefiniteError](t, f.RefactorizeRows(ctx, with(0, 0.5), []int{0}))
	wraps(t, f.Solve(make([]float64, 3), make([]float64, 3)), factor.ErrNotFactored)
	check(t, f.RefactorizeRows(ctx, a, nil))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wraps(t, f.RefactorizeRows(cancelled, with(0, 3), []int{0}), context.Canceled)
	check(t, f.RefactorizeRows(ctx, with(0, 1), []int{0}))
	near(t, "the solution after failures", solved(t, f, 1, 0, 0), []float64{3, 2, 1}, 1e-14)
	check(t, f.Refactorize(ctx, a))
	check(t, f.RefactorizeRows(ctx, with(0, 1), nil))
	near(t, "the solution after a whole refactorization", solved(t, f, 1, 0, 0), []float64{3, 2, 1}, 1e-14)

	analysis := must(tacho.Analyze(ctx, a.Pattern(), &tacho.Options{Changing: []int{1}}))
	if perm := analysis.Permutation(); perm[2] != 1 {
		t.Errorf("the order is %v", perm)
	}
	for _, o := range []tacho.Options{{Changing: []int{-1}}, {Changing: []int{3}, Method: tacho.LU}, {Changing: []int{0}, Analysis: analysis}, {Changing: []int{0}, Method: tacho.LeastSquares}} {
		_, err := tacho.Factorize(ctx, a, &o)
		fails[*tacho.OptionError](t, err)
	}
}

func TestRefusedRowsLeaveNoTrace(t *testing.T) {
	n, edges := testmatrix.Grid(72, 70)
	a := testmatrix.Definite[float64](seeded(1), n, edges)
	for _, method := range []factor.Method{tacho.Cholesky, tacho.LDL} {
		for _, spoiled := range []int{1, a.NNZ() / 2} { // few changes, and many
			f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Changing: []int{0}, Refinement: tacho.NoRefinement}))
			bad, next, rows := copied(a), copied(a), []int{n / 5}
			clear(bad.Values()[1:][:spoiled])
			fails[*crs.NotSymmetricError](t, f.RefactorizeRows(t.Context(), bad, rows))
			scaleRowsAndColumns(next, rows, 1.1)
			check(t, f.RefactorizeRows(t.Context(), next, rows))
			solvesAs(t, f, next, 1e-14)
		}
	}
}

func TestALoadedFactorRefactorsRowsAndSolvesSparsely(t *testing.T) {
	forEachKind(t, func(t *testing.T, first *crs.Matrix[float32], o tacho.Options) {
		var file bytes.Buffer
		n, _ := first.Dims()
		o.Changing = []int{n / 2}
		check(t, must(tacho.Factorize(t.Context(), first, &o)).Save(t.Context(), &file))
		a, f := copied(first), must(tacho.Load[float32](t.Context(), &file, &tacho.Options{Refinement: tacho.NoRefinement}))
		b := vectors.Clone(testmatrix.Dense[float32](seeded(2), n, 1))
		for range 3 {
			solvesSparsely(t, f, n, 1, 2, 1)
			scaleRowsAndColumns(a, o.Changing, 1.5)
			check(t, f.RefactorizeRows(t.Context(), a, o.Changing))
		}
		want := solved(t, f, b.Data...)
		if check(t, f.Refactorize(t.Context(), a)); !slices.Equal(solved(t, f, b.Data...), want) {
			t.Error("a whole refactorization gives other bits")
		}
	})
}

func TestAnAnalysisLendsItsChangingRowsToLU(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12, 12)
	a, changing := testmatrix.General[float64](seeded(1), n, slices.Concat(edges, reversed(edges), testmatrix.Loops(n))), []int{n/2 + 4}
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Analysis: must(tacho.Analyze(t.Context(), a.Pattern(), &tacho.Options{Changing: changing}))}))
	check(t, f.RefactorizeRows(t.Context(), a, changing))
	if share := phaseOf(f, "refactor").Work.Flops / phaseOf(f, "factor").Work.Flops; !(share < 0.1) {
		t.Errorf("the row takes %.2f of the operations", share)
	}
}

func someRows(rng *rand.Rand, n, count int) (list []int) {
	for range count {
		list = append(list, rng.IntN(n))
	}
	return list
}

// solvesSparsely compares with a whole solve. A count of zero stands for all rows.
func solvesSparsely[T crs.Scalar](t *testing.T, f *tacho.Factor[T], n, wanted, given, columns int) []T {
	t.Helper()
	rng := seeded(wanted + given + columns)
	sparse := func(count int) vectors.Sparse[T] {
		if count == 0 {
			return vectors.Sparse[T]{Dense: testmatrix.Dense[T](rng, n, columns)}
		}
		return vectors.Sparse[T]{Dense: testmatrix.Dense[T](rng, count, columns), List: someRows(rng, n, count)}
	}
	x, b, want := sparse(wanted), sparse(given), crs.NewDense[T](n, columns)
	if wanted > 0 && given > 0 {
		x.List[0] = b.List[0] // so that some of it is not zero
	}
	for k := range b.Rows {
		for j, entry := range b.Row(k) {
			if given > 0 {
				want.Data[b.List[k]*columns+j] += entry
			} else {
				want.Data[k*columns+j] = entry
			}
		}
	}
	check(t, f.SolveMany(t.Context(), want, want))
	check(t, f.SolveSparse(t.Context(), x.Dense, x.List, b.Dense, b.List))
	tolerance := 1e4 * scalar.Roundoff[T]() * slices.Max(vectors.Norms(nil, want))
	for k := range x.Rows {
		i := k
		if wanted > 0 {
			i = x.List[k]
		}
		if e := vectors.LargestDifference(x.Row(k), want.Data[i*columns:]); !(e <= tolerance) {
			t.Errorf("%d rows from %d, in %d columns: row %d is off by %g, over %g", wanted, given, columns, i, e, tolerance)
			break
		}
	}
	return vectors.Clone(x.Dense).Data
}

func TestSparseSolvesAgreeWithWholeOnes(t *testing.T) {
	forEachKind(t, solvesInAllShapes[float64])
	forEachKind(t, solvesInAllShapes[complex128])
}

func solvesInAllShapes[T crs.Scalar](t *testing.T, a *crs.Matrix[T], o tacho.Options) {
	n, _ := a.Dims()
	o.Threads = 1
	serial := must(tacho.Factorize(t.Context(), a, &o))
	o.Threads = 3
	f := must(tacho.Factorize(t.Context(), a, &o))
	for _, shape := range [][3]int{{1, 1, 1}, {1, 3, 2}, {1, 4, 1}, {5, 2, 1}, {3, 4, 11}, {2, 2, 50}, {0, 1, 1}, {0, 2, 3}, {2, 0, 1}, {1, 0, 3}, {900, 1, 1}, {2, 900, 2}, {900, 900, 1}} {
		if !slices.Equal(solvesSparsely(t, f, n, shape[0], shape[1], shape[2]), solvesSparsely(t, serial, n, shape[0], shape[1], shape[2])) {
			t.Errorf("the shape %v has other bits on one thread", shape)
		}
	}
	var group sync.WaitGroup
	for k := range 3 {
		group.Go(func() { solvesSparsely(t, f, n, k+1, 2, 1) })
	}
	group.Wait()
	solvesSparsely(t, f, n, 1, 1, 1)
	sparse := requireWork(t, f, "solve")
	solved(t, f, make([]T, n)...)
	if share := sparse / phaseOf(f, "solve").Work.Flops; n > 1000 && !(share > 0 && share <= 1) || n > 5000 && share > 0.4 {
		t.Errorf("one entry takes %.2f of the operations", share)
	}
}

func TestAnEntryOnTwoThreadsHasTheBitsOfOne(t *testing.T) {
	n, edges := testmatrix.Grid(280, 280) // whose paths are long enough to share
	a := testmatrix.Definite[float64](seeded(1), n, edges)
	analysis := must(tacho.Analyze(t.Context(), a.Pattern(), nil))
	entry := func(threads int) []float64 {
		return solvesSparsely(t, must(tacho.Factorize(t.Context(), a, &tacho.Options{Analysis: analysis, Threads: threads})), n, 1, 1, 1)
	}
	if one, two := entry(1), entry(2); one[0] != two[0] {
		t.Errorf("got %v and %v", one, two)
	}
}

func TestAColumnOfTheInverseUnderEveryOrderingAndMethod(t *testing.T) {
	a := symmetric(3, 1, 1, 2, 2, 1, -1, 2, 2, 2, 3, 2, -1, 3, 3, 2)
	for _, perm := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for _, o := range []tacho.Options{{}, {Method: tacho.LDL}, {Method: tacho.LU}, {Method: tacho.LeastSquares}, {Semidefinite: true}, {Mixed: true},
			{Pivoting: tacho.Pivoting{Shift: 1e-4}}} { // whose solves are wrong until they are refined
			o.Ordering = []ordering.Option{ordering.WithPermutation(perm)}
			f, x := must(tacho.Factorize(t.Context(), a, &o)), make([]float64, 3)
			check(t, f.SolveSparse(t.Context(), vectors.Vector(x), nil, vectors.Vector([]float64{4}), []int{0}))
			near(t, "the solution", x, []float64{3, 2, 1}, 1e-12)
			x = []float64{1, 3}
			check(t, f.SolveSparse(t.Context(), vectors.Vector(x), []int{2, 0}, vectors.Vector(x), []int{0, 0}))
			near(t, "two rows of it, in place", x, []float64{1, 3}, 1e-12)
			check(t, f.SolveSparse(t.Context(), vectors.Vector(x), []int{2, 0}, crs.NewDense[float64](0, 1), nil))
			near(t, "the solution for no entry", x, []float64{0, 0}, 0)
		}
	}
}

func TestSparseSolvesRefuseBadBlocks(t *testing.T) {
	f, one := must(tacho.Factorize(t.Context(), symmetric(2, 1, 1, 1e-300, 2, 2, 1), nil)), vectors.Vector([]float64{1})
	solve := func(x crs.Dense[float64], xRows []int, b float64, bRows ...int) error {
		return f.SolveSparse(t.Context(), x, xRows, vectors.Vector([]float64{b}), bRows)
	}
	for _, err := range []error{solve(one, nil, 1, 0), solve(one, []int{2}, 1, 0), solve(one, []int{0}, 1, -1), solve(one, []int{0}, 1, 0, 1), solve(one, []int{0}, 1),
		solve(crs.NewDense[float64](1, 2), []int{0}, 1, 0), solve(crs.Dense[float64]{Rows: 1, Cols: 1, Stride: 1}, []int{0}, 1, 0)} {
		fails[*crs.ShapeError](t, err)
	}
	fails[*crs.NotFiniteError](t, solve(one, []int{0}, math.Inf(1), 1))
	wraps(t, solve(one, []int{0}, 1e300, 0), factor.ErrOverflow)
	check(t, f.Close())
	wraps(t, solve(one, []int{0}, 1, 0), factor.ErrClosed)
}

// paysForRows is a clause of the contract.
func (c *contract[T]) paysForRows() {
	for range 2 {
		c.a = copied(c.a)
		scaleRowsAndColumns(c.a, []int{4, 5}, 1.5)
		check(c.T, c.f.RefactorizeRows(c.Context(), c.a, []int{4}))
		c.recovered("the solve after refactoring rows", c.a, c.f.SolveMany)
	}
	solvesSparsely(c.T, c.f, c.size(), 2, 3, 2)
	solvesSparsely(c.T, c.f, c.size(), 0, 1, 1)
}
