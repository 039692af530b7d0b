package tacho_test

import (
	"bytes"
	"context"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func TestAComplexSymmetricMatrixHasAPhaseAndNoInertia(t *testing.T) {
	for _, o := range []*tacho.Options{nil, {Method: tacho.LDL}, {Mixed: true}} {
		f := must(tacho.Factorize(t.Context(), square[complex128](2, 1i, 1i, 2), o))
		near(t, "x", solved(t, f, 2+1i, 2+1i), []complex128{1, 1}, 1e-14)
		if s := must(f.Summary()); s.Method != tacho.LDL || math.Abs(s.LogDet-math.Log(5)) > 1e-6 || s.DeterminantSign != 0 || s.DeterminantPhase != 0 || s.Inertia != (factor.Inertia{}) {
			t.Errorf("%+v", s)
		}
		fails[*crs.NotSymmetricError](t, f.Refactorize(t.Context(), square[complex128](2, 1i, -1i, 2)))
		_, err := tacho.Factorize(t.Context(), square[complex128](1, 1i, 1i, -1), o)
		fails[*factor.SingularError](t, err)
	}
}

// solvesInEveryWay checks, without refinement, each operator on one and on many columns, and the bits of a
// refactorization, of other threads and of a saved factor.
func solvesInEveryWay[T crs.Scalar](t *testing.T, a *crs.Matrix[T], method factor.Method, tolerance float64) *tacho.Factor[T] {
	t.Helper()
	n, _ := a.Dims()
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Refinement: tacho.NoRefinement, Threads: 3}))
	t.Cleanup(func() { f.Close() })
	var saved bytes.Buffer
	check(t, f.Save(t.Context(), &saved))
	loaded := must(tacho.Load[T](t.Context(), &saved, &tacho.Options{Refinement: tacho.NoRefinement, Threads: 1}))
	serial := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Refinement: tacho.NoRefinement, Threads: 1}))
	check(t, serial.Refactorize(t.Context(), a))
	for _, columns := range []int{1, 11} {
		b := vectors.Clone(testmatrix.Dense[T](seeded(columns), n, columns))
		for i, op := range []*crs.Matrix[T]{a, a.Transpose(), a.ConjTranspose()} {
			solve := func(f *tacho.Factor[T]) crs.Dense[T] {
				x := vectors.Clone(b)
				check(t, []func(context.Context, crs.Dense[T], crs.Dense[T]) error{f.SolveMany, f.SolveTransposed, f.SolveAdjoint}[i](t.Context(), x, x))
				return x
			}
			x := solve(f)
			if e := testmatrix.BackwardError(op, x, b) * scalar.Roundoff[T](); !(e < tolerance) {
				t.Errorf("%d rows, operator %d, %d columns: a backward error of %g", n, i, columns, e)
			}
			if file, one := slices.Equal(x.Data, solve(loaded).Data), slices.Equal(x.Data, solve(serial).Data); !file || !one {
				t.Errorf("%d rows, operator %d, %d columns: the same bits from a file: %v; on one thread: %v", n, i, columns, file, one)
			}
		}
	}
	check(t, loaded.Refactorize(t.Context(), a))
	return f
}

func TestComplexSymmetricLDLAgreesWithLU(t *testing.T) {
	for seed, sides := range [][]int{{2, 3}, {9, 8}, {30, 30}, {13, 13, 13}} {
		n, edges := testmatrix.Grid(sides...)
		a := testmatrix.Symmetric[complex128](seeded(seed), n, edges, 0.5)
		got := must(solvesInEveryWay(t, a, tacho.LDL, 1e-11).Summary())
		want := must(must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: tacho.LU, Threads: 1})).Summary())
		if cmplx.Abs(cmplx.Exp(complex(got.LogDet-want.LogDet, got.DeterminantPhase-want.DeterminantPhase))-1) > 1e-8 || n > 100 && got.Pivoting.Pairs == 0 {
			t.Errorf("%d rows: %+v, want %+v", n, got, want)
		}
		solvesInEveryWay(t, crs.Convert[complex64](a), tacho.LDL, 1e-3)
	}
}

func TestTheSchurComplementOfAComplexSymmetricMatrixIsSoToo(t *testing.T) {
	schur := must(tacho.FactorizeSchur(t.Context(), square[complex128](2, 1i, 1, 1i, 1, 0, 1, 0, 1), []int{1, 2}, nil))
	if near(t, "S", must(schur.Complement()).Data, []complex128{1.5, -0.5i, -0.5i, 0.5}, 1e-15); must(schur.Summary()).Method != tacho.LDL {
		t.Error("the method is not LDL'")
	}
}
