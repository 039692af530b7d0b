package cholesky_test

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/trisolve"
)

func errorOf[V any](_ V, err error) error { return err }

func TestANilOrZeroMatrixGivesAShapeError(t *testing.T) {
	ctx, good := t.Context(), grid(2, 2)
	f, incomplete := must(cholesky.Factorize(ctx, good)), must(cholesky.FactorizeIncomplete(ctx, good))
	for _, a := range []*crs.Matrix[float64]{nil, {}} {
		for name, err := range map[string]error{
			"Analyze":                errorOf(cholesky.Analyze(ctx, a.Pattern())),
			"AnalyzeIncomplete":      errorOf(cholesky.AnalyzeIncomplete(ctx, a.Pattern())),
			"Factorize":              errorOf(cholesky.Factorize(ctx, a)),
			"WithAnalysis":           errorOf(cholesky.Factorize(ctx, a, cholesky.WithAnalysis(f.Analysis()))),
			"WithIncompleteAnalysis": errorOf(cholesky.FactorizeIncomplete(ctx, a, cholesky.WithIncompleteAnalysis(incomplete.Analysis()))),
			"FactorizeIncomplete":    errorOf(cholesky.FactorizeIncomplete(ctx, a)),
			"FactorizeLDL":           errorOf(cholesky.FactorizeLDL(ctx, a)),
			"FactorizeMixed":         errorOf(cholesky.FactorizeMixed(ctx, a)),
			"FactorizeMixedLDL":      errorOf(cholesky.FactorizeMixedLDL(ctx, a)),
			"FactorizeSchur":         errorOf(cholesky.FactorizeSchur(ctx, a, nil)),
			"NewOperator":            errorOf(cholesky.NewOperator(a)),
			"NewCompressed":          errorOf(trisolve.NewCompressed(a, crs.Upper)),
			"Predict":                errorOf(cholesky.Predict[float64](nil)),
			"Refactorize":            must(cholesky.Factorize(ctx, good)).Refactorize(ctx, a),
			"LDL.Refactorize":        must(cholesky.FactorizeLDL(ctx, good)).Refactorize(ctx, a),
			"Mixed.Refactorize":      must(cholesky.FactorizeMixed(ctx, good)).Refactorize(ctx, a),
			"Schur.Refactorize":      must(cholesky.FactorizeSchur(ctx, good, []int{0})).Refactorize(ctx, a),
			"ConjugateGradients":     errorOf(incomplete.ConjugateGradients(ctx, a, make([]float64, 4), make([]float64, 4))),
			"On":                     errorOf(must(f.SelectedInverse(ctx)).On(a.Pattern())),
			"SolveTo":                cholesky.SolveTo(f, nil, mat.NewDense(4, 1, nil)),
			"SolveVecTo":             cholesky.SolveVecTo(f, nil, mat.NewVecDense(4, nil)),
		} {
			if _, ok := errors.AsType[*crs.ShapeError](err); !ok {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestANilOptionChangesNothing(t *testing.T) {
	a := grid(2, 2)
	f := must(cholesky.Factorize(t.Context(), a, nil, cholesky.WithAnalysis(nil), cholesky.WithOrdering(nil), cholesky.WithOrderOptions(nil)))
	if err := errors.Join(errorOf(trisolve.NewCompressed(must(f.U()), crs.Upper, nil)), errorOf(gemm.New[float64](nil))); err != nil {
		t.Error(err)
	}
}
