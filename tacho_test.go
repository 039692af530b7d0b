package tacho_test

import (
	"context"
	"errors"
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

func TestTheMethodIsChosenAndExplained(t *testing.T) {
	for _, c := range []struct {
		a      *crs.Matrix[float64]
		method factor.Method
		reason string
	}{
		{symmetric(2, 1, 1, 2, 2, 1, 1, 2, 2, 2), tacho.Cholesky, "positive"},
		{symmetric(2, 1, 1, 2, 2, 1, 1, 2, 2, -2), tacho.LDL, "diagonal entry in row 2"},
		{symmetric(2, 1, 1, 1, 2, 1, 3, 2, 2, 1), tacho.LDL, "Cholesky's pivot"},
	} {
		x := crs.NewDense[float64](2, 1)
		r, err := tacho.Solve(t.Context(), x, times(c.a, vectors.Vector([]float64{1, 2})), c.a, nil)
		if err != nil || r.Method != c.method || !strings.Contains(r.Reason, c.reason) || vectors.LargestDifference(x.Data, []float64{1, 2}) > 1e-15 {
			t.Errorf("got %v from %+v, %v; want %s for %q", x.Data, r, err, c.method, c.reason)
		}
	}
}

func TestARefactorizationTurnsToLDLOnlyIfTheMethodWasChosen(t *testing.T) {
	definite, indefinite := symmetric(2, 1, 1, 2, 2, 1, 1, 2, 2, 2), symmetric(2, 1, 1, 1, 2, 1, 3, 2, 2, 1)
	f := must(tacho.Factorize(t.Context(), definite, nil))
	if check(t, f.Refactorize(t.Context(), indefinite)); must(f.Summary()).Inertia.Negative != 1 {
		t.Error("the factor is not that of the new matrix")
	}
	_, err := f.Triangles()
	wraps(t, err, errors.ErrUnsupported)
	f = must(tacho.Factorize(t.Context(), definite, &tacho.Options{Method: tacho.Cholesky}))
	fails[*factor.NotPositiveDefiniteError](t, f.Refactorize(t.Context(), indefinite))
}

func TestAnOptionThatDoesNotApplyIsNamed(t *testing.T) {
	a := symmetric(1, 1, 1, 2)
	analysis := must(tacho.Analyze(t.Context(), a.Pattern(), nil))
	for field, o := range map[string]*tacho.Options{
		"Method":     {Method: "qr"},
		"Threads":    {Threads: -1},
		"MaxMemory":  {MaxMemory: -1},
		"Refinement": {Refinement: -2},
		"Analysis":   {Analysis: new(tacho.Analysis)},
		"Ordering":   {Analysis: analysis, Ordering: []ordering.Option{ordering.WithSeed(1)}},
		"Triangle":   {Analysis: analysis, Triangle: crs.Lower},
		"Pivoting":   {Method: tacho.Cholesky, Pivoting: tacho.Pivoting{Threshold: 0.1}},
	} {
		_, err := tacho.Factorize(t.Context(), a, o)
		if e, _ := errors.AsType[*tacho.OptionError](err); e == nil || e.Field != field {
			t.Errorf("%s gives %v", field, err)
		}
	}
	_, err := tacho.Analyze(t.Context(), a.Pattern(), &tacho.Options{Mixed: true})
	fails[*tacho.OptionError](t, err)
}

func TestNilAndZeroValuesGiveErrors(t *testing.T) {
	_, err := tacho.Factorize[float64](t.Context(), nil, nil)
	fails[*crs.ShapeError](t, err)
	_, err = tacho.Analyze(t.Context(), nil, nil)
	fails[*crs.ShapeError](t, err)
	var f tacho.Factor[float64]
	wraps(t, f.Solve(nil, nil), factor.ErrNotFactored)
	wraps(t, f.Refactorize(t.Context(), symmetric(1, 1, 1, 1)), factor.ErrNotFactored)
}

func TestRepeatedCallsAllocateNothing(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12)
	for method, a := range map[factor.Method]*crs.Matrix[float64]{tacho.Cholesky: testmatrix.Definite[float64](seeded(1), n, edges), tacho.LDL: testmatrix.KKT[float64](seeded(1), n, edges, 3)} {
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Threads: 1, Refinement: tacho.NoRefinement}))
		x := make([]float64, must(f.Summary()).Rows)
		if count := testing.AllocsPerRun(5, func() { check(t, errors.Join(f.Refactorize(t.Context(), a), f.Solve(x, x))) }); count > 0 {
			t.Errorf("%s allocates %v times", method, count)
		}
	}
}

// BenchmarkSmallSystem factors and solves a system of nine rows.
func BenchmarkSmallSystem(b *testing.B) {
	n, edges := testmatrix.Grid(3, 3)
	a, x, rhs := testmatrix.Definite[float64](seeded(1), n, edges), make([]float64, n), slices.Repeat([]float64{1}, n)
	for _, c := range []struct {
		name string
		o    *tacho.Options
	}{{"whole", nil}, {"analyzed", &tacho.Options{Analysis: must(tacho.Analyze(b.Context(), a.Pattern(), nil))}}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := must(tacho.Factorize(context.Background(), a, c.o)).Solve(x, rhs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	dense := mat.NewSymDense(n, nil)
	for k := range n * n {
		dense.SetSym(k/n, k%n, a.At(k/n, k%n))
	}
	b.Run("gonum", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			var f mat.Cholesky
			if !f.Factorize(dense) || f.SolveVecTo(mat.NewVecDense(n, x), mat.NewVecDense(n, rhs)) != nil {
				b.Fatal("gonum fails")
			}
		}
	})
}
