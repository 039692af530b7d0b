package tacho_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

// leastMemory returns what a refusal names.
func leastMemory[T crs.Scalar](t *testing.T, a *crs.Matrix[T], o tacho.Options) int64 {
	t.Helper()
	o.MaxMemory = 1
	_, err := tacho.Factorize(t.Context(), a, &o)
	e, ok := errors.AsType[*crs.LimitError](err)
	if !ok || !strings.Contains(err.Error(), "least memory") {
		t.Fatalf("the refusal is %v", err)
	}
	return e.Needed
}

// outOfCore returns a factor with a multiple of the least memory.
func outOfCore[T crs.Scalar](t *testing.T, a *crs.Matrix[T], o *tacho.Options, multiple float64) *tacho.Factor[T] {
	t.Helper()
	if o.ScratchDir = t.TempDir(); o.Ordering == nil {
		o.Ordering = []ordering.Option{ordering.WithMethod(ordering.ND)}
	}
	o.MaxMemory = int64(multiple * float64(leastMemory(t, a, *o)))
	f, err := tacho.Factorize(t.Context(), a, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, f.Close()) })
	if s := must(f.Summary()); s.ScratchBytes == 0 {
		t.Fatalf("a factor of %d entries is in %d bytes of memory", s.NNZ, o.MaxMemory)
	}
	return f
}

func solutionOf[T crs.Scalar](t *testing.T, f *tacho.Factor[T], b crs.Dense[T], transposed bool) []T {
	t.Helper()
	x, solve := crs.NewDense[T](b.Rows, b.Cols), f.SolveMany
	if transposed {
		solve = f.SolveTransposed
	}
	check(t, solve(t.Context(), x, b))
	return x.Data
}

func savedBytes[T crs.Scalar](t *testing.T, f *tacho.Factor[T]) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, f.Save(t.Context(), &file))
	return file.Bytes()
}

func keepsBitsOnDisk[T crs.Scalar](t *testing.T, o tacho.Options, multiple float64, matrix func(seed int) *crs.Matrix[T]) {
	t.Run(fmt.Sprintf("%s/%T/%d threads", o.Method, T(0), o.Threads), func(t *testing.T) {
		a := matrix(1)
		o.Refinement = tacho.NoRefinement
		f := outOfCore(t, a, &o, multiple)
		rows, _ := a.Dims()
		whole := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: o.Method, Ordering: o.Ordering, Refinement: tacho.NoRefinement}))
		defer whole.Close()
		agrees := func(what string, f *tacho.Factor[T], widths ...int) {
			for _, columns := range widths {
				b := testmatrix.Dense[T](seeded(columns), rows, columns)
				if transposed := columns == 2; !slices.Equal(solutionOf(t, f, b, transposed), solutionOf(t, whole, b, transposed)) {
					t.Errorf("%s: %d solutions differ", what, columns)
				}
			}
			if got, want := must(f.Summary()), must(whole.Summary()); got.LogDet != want.LogDet || got.Inertia != want.Inertia {
				t.Errorf("%s: the summary is %+v, not %+v", what, got, want)
			}
		}
		agrees("first", f, 1, 17, 1, 2)
		next := matrix(2)
		check(t, errors.Join(f.Refactorize(t.Context(), next), whole.Refactorize(t.Context(), next)))
		agrees("refactored", f, 1)
		file := savedBytes(t, f)
		if !bytes.Equal(file, savedBytes(t, whole)) {
			t.Error("the saved factors differ")
		}
		loaded := must(tacho.Load[T](t.Context(), bytes.NewReader(file), &tacho.Options{MaxMemory: int64(len(file)) * 3 / 4, ScratchDir: o.ScratchDir, Refinement: tacho.NoRefinement}))
		defer loaded.Close()
		agrees("loaded", loaded, 1, 2)
		if left := must(os.ReadDir(o.ScratchDir)); len(left) > 0 {
			t.Errorf("the directory shows %v", left)
		}
	})
}

func TestAFactorOnDiskHasTheBitsOfOneInMemory(t *testing.T) {
	n, edges := testmatrix.Grid(20, 20, 20)
	keepsBitsOnDisk(t, tacho.Options{Method: tacho.Cholesky, Threads: 1}, 1, func(seed int) *crs.Matrix[float64] { return testmatrix.Definite[float64](seeded(seed), n, edges) })
	keepsBitsOnDisk(t, tacho.Options{Method: tacho.LU, Threads: 7}, 1.7, func(seed int) *crs.Matrix[float64] {
		return testmatrix.General[float64](seeded(seed), n, append(testmatrix.Loops(n), bothWays(edges)...))
	})
	keepsBitsOnDisk(t, tacho.Options{Method: tacho.LDL, Threads: 3}, 1.3, func(seed int) *crs.Matrix[complex128] {
		return testmatrix.KKT[complex128](seeded(seed), n, edges, 7)
	})
	n, edges = testmatrix.Grid(150, 70)
	band := []ordering.Option{ordering.WithMethod(ordering.Natural)} // is one batch
	keepsBitsOnDisk(t, tacho.Options{Method: tacho.Cholesky, Threads: 2, Ordering: band}, 1, func(seed int) *crs.Matrix[float32] { return testmatrix.Definite[float32](seeded(seed), n, edges) })
	keepsBitsOnDisk(t, tacho.Options{Method: tacho.LDL, Threads: 2, Ordering: band}, 1.3, func(seed int) *crs.Matrix[float64] { return testmatrix.Indefinite[float64](seeded(seed), n, edges, 0) })
}

func bothWays(edges []testmatrix.Edge) []testmatrix.Edge {
	both := slices.Clone(edges)
	for _, e := range edges {
		both = append(both, testmatrix.Edge{e[1], e[0]})
	}
	return both
}

func TestAFactorOnDiskRefusesWhatItCannotDoAndOutlivesFailures(t *testing.T) {
	n, edges := testmatrix.Grid(20, 20, 20)
	a, o := testmatrix.Definite[float64](seeded(1), n, edges), tacho.Options{Method: tacho.Cholesky}
	f, b := outOfCore(t, a, &o, 1.1), testmatrix.Dense[float64](seeded(2), n, 1)
	want := solutionOf(t, f, b, false)
	_, err := f.SelectedInverse(t.Context())
	wraps(t, err, errors.ErrUnsupported)

	ended, end := context.WithCancel(t.Context())
	end()
	wraps(t, f.Refactorize(ended, a), context.Canceled)
	bad := crs.Convert[float64](a)
	start, columns := bad.Pattern().Arrays()
	bad.Values()[start[n/2]+slices.Index(columns[start[n/2]:], n/2)] = -1
	if e, ok := errors.AsType[*factor.NotPositiveDefiniteError](f.Refactorize(t.Context(), bad)); !ok || e.Row != n/2 {
		t.Errorf("the negative pivot gives %v", e)
	}
	if check(t, f.RefactorizeRows(t.Context(), a, []int{n / 2})); !slices.Equal(solutionOf(t, f, b, false), want) {
		t.Error("the solution has changed")
	}

	o.ScratchDir += "/missing"
	_, err = tacho.Factorize(t.Context(), a, &o)
	fails[*factor.ScratchError](t, err)
	o.ScratchDir = ""
	if _, err = tacho.Factorize(t.Context(), a, &o); err == nil || !strings.Contains(err.Error(), "Options.ScratchDir it would take up to") {
		t.Errorf("the refusal is %v", err)
	}
}

func TestAScratchFileEntersTheBoundOnceItsDiskIsMeasured(t *testing.T) {
	var o tacho.Options
	n, edges := testmatrix.Grid(20, 20, 20)
	phases := outOfCore(t, testmatrix.Definite[float64](seeded(1), n, edges), &o, 1).Phases()
	factoring := phases[slices.IndexFunc(phases, func(p tacho.Phase) bool { return p.Name == "factor" })]
	m := must(perf.ReadFile("api/release1/testdata/model.json"))
	before := must(factoring.Bound(m))
	check(t, tacho.MeasureDisk(t.Context(), m, o.ScratchDir))
	if after := must(factoring.Bound(m)); before.Disk != 0 || !(after.Disk > 0) {
		t.Errorf("the disk takes %v s before, and %v s after", before.Disk, after.Disk)
	}
}
