// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/trisolve"
	"gonum.org/v1/gonum/mat"
)

func _(v *cholesky.Analysis) {
	_ = cholesky.Analysis{}
	_ = *v == *v
	var _ interface {
		Check(*crs.Pattern) error
		Flops() float64
		Len() int
		NNZ() int64
		Permutation() []int
		Supernodes() int
	} = v
}

func _(v *cholesky.BreakdownError) {
	_ = cholesky.BreakdownError{}
	var _ *int = &v.Row
	var _ *float64 = &v.Pivot
	_ = cholesky.BreakdownError{Row: v.Row, Pivot: v.Pivot}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.Convergence) {
	_ = cholesky.Convergence{}
	var _ *int = &v.Iterations
	var _ *float64 = &v.Residual
	var _ *[]float64 = &v.History
	_ = cholesky.Convergence{Iterations: v.Iterations, Residual: v.Residual, History: v.History}
}

func _[T scalar](v *cholesky.Factor[T]) {
	_ = cholesky.Factor[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Condition(context.Context) (float64, error)
		InverseDiagonal(context.Context) ([]T, error)
		LogDet() (float64, error)
		Permutation() []int
		Refactorize(context.Context, *crs.Matrix[T]) error
		Refine(context.Context, crs.Dense[T], crs.Dense[T], int) (cholesky.Refinement, error)
		Save(context.Context, io.Writer) error
		SelectedInverse(context.Context) (*cholesky.SelectedInverse[T], error)
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		Triangular() *trisolve.Supernodal[T]
		U() (*crs.Matrix[T], error)
	} = v
}

func _(v *cholesky.FormatError) {
	_ = cholesky.FormatError{}
	var _ *string = &v.Reason
	var _ *bool = &v.NewerVersion
	_ = cholesky.FormatError{Reason: v.Reason, NewerVersion: v.NewerVersion}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.IncompleteAnalysis) {
	_ = cholesky.IncompleteAnalysis{}
	var _ interface {
		Check(*crs.Pattern) error
		Len() int
		NNZ() int64
		Permutation() []int
	} = v
}

func _[T scalar](v *cholesky.IncompleteFactor[T]) {
	_ = cholesky.IncompleteFactor[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.IncompleteAnalysis
		ConjugateGradients(context.Context, *crs.Matrix[T], []T, []T, ...cholesky.Option) (cholesky.Convergence, error)
		Permutation() []int
		Refactorize(context.Context, *crs.Matrix[T]) error
		Shift() float64
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		U() (*crs.Matrix[T], error)
	} = v
}

func _(v *cholesky.Inertia) {
	_ = cholesky.Inertia{}
	var _ *int = &v.Positive
	var _ *int = &v.Negative
	var _ *int = &v.Zero
	_ = cholesky.Inertia{Positive: v.Positive, Negative: v.Negative, Zero: v.Zero}
	_ = *v == *v
}

func _[T scalar](v *cholesky.LDL[T]) {
	_ = cholesky.LDL[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Condition(context.Context) (float64, error)
		Inertia() (cholesky.Inertia, error)
		LogDet() (float64, int, error)
		Permutation() ([]int, error)
		Pivoting() (cholesky.Pivoting, error)
		Refactorize(context.Context, *crs.Matrix[T]) error
		Refine(context.Context, crs.Dense[T], crs.Dense[T], int) (cholesky.Refinement, error)
		Save(context.Context, io.Writer) error
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _[T float64 | complex128](v *cholesky.Mixed[T]) {
	_ = cholesky.Mixed[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Condition(context.Context) (float64, error)
		Fallback() string
		LogDet() (float64, error)
		Refactorize(context.Context, *crs.Matrix[T]) error
		Save(context.Context, io.Writer) error
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		SolveRefined(context.Context, crs.Dense[T], crs.Dense[T]) (cholesky.Refinement, error)
	} = v
}

func _[T float64 | complex128](v *cholesky.MixedLDL[T]) {
	_ = cholesky.MixedLDL[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Condition(context.Context) (float64, error)
		Fallback() string
		Inertia() (cholesky.Inertia, error)
		LogDet() (float64, int, error)
		Pivoting() (cholesky.Pivoting, error)
		Refactorize(context.Context, *crs.Matrix[T]) error
		Save(context.Context, io.Writer) error
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		SolveRefined(context.Context, crs.Dense[T], crs.Dense[T]) (cholesky.Refinement, error)
	} = v
}

func _(v *cholesky.NotConvergedError) {
	_ = cholesky.NotConvergedError{}
	var _ *int = &v.Iterations
	var _ *float64 = &v.Residual
	var _ *float64 = &v.Tolerance
	var _ *bool = &v.Stalled
	_ = cholesky.NotConvergedError{Iterations: v.Iterations, Residual: v.Residual, Tolerance: v.Tolerance, Stalled: v.Stalled}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.NotPositiveDefiniteError) {
	_ = cholesky.NotPositiveDefiniteError{}
	var _ *int = &v.Row
	var _ *float64 = &v.Pivot
	_ = cholesky.NotPositiveDefiniteError{Row: v.Row, Pivot: v.Pivot}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.NotQuasiDefiniteError) {
	_ = cholesky.NotQuasiDefiniteError{}
	var _ *int = &v.Row
	var _ *float64 = &v.Pivot
	_ = cholesky.NotQuasiDefiniteError{Row: v.Row, Pivot: v.Pivot}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.NotSelectedError) {
	_ = cholesky.NotSelectedError{}
	var _ *int = &v.Row
	var _ *int = &v.Col
	_ = cholesky.NotSelectedError{Row: v.Row, Col: v.Col}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.Operator) {
	_ = cholesky.Operator{}
	_ = *v == *v
	var _ interface {
		MulVecTo(*mat.VecDense, bool, mat.Vector)
	} = v
}

func _(v *cholesky.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *cholesky.PatternError) {
	_ = cholesky.PatternError{}
	var _ *int = &v.Row
	_ = cholesky.PatternError{Row: v.Row}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.Pivot) {
	_ = cholesky.Pivot{}
	var _ *int = &v.Row
	var _ *float64 = &v.Value
	var _ *float64 = &v.Ratio
	var _ *bool = &v.Tiny
	_ = cholesky.Pivot{Row: v.Row, Value: v.Value, Ratio: v.Ratio, Tiny: v.Tiny}
	_ = *v == *v
}

func _(v *cholesky.Pivoting) {
	_ = cholesky.Pivoting{}
	var _ *int = &v.Pairs
	var _ *int = &v.Delays
	var _ *int = &v.Replaced
	var _ *int64 = &v.Stored
	_ = cholesky.Pivoting{Pairs: v.Pairs, Delays: v.Delays, Replaced: v.Replaced, Stored: v.Stored}
	_ = *v == *v
}

func _(v *cholesky.Prediction) {
	_ = cholesky.Prediction{}
	var _ *int64 = &v.Bytes
	_ = cholesky.Prediction{Bytes: v.Bytes}
	_ = *v == *v
	var _ interface {
		Seconds(*perf.Model) (float64, error)
	} = *v
}

func _(v *cholesky.Refinement) {
	_ = cholesky.Refinement{}
	var _ *int = &v.Steps
	var _ *float64 = &v.BackwardError
	_ = cholesky.Refinement{Steps: v.Steps, BackwardError: v.BackwardError}
	_ = *v == *v
}

func _[T scalar](v *cholesky.Saved[T]) {
	_ = cholesky.Saved[T]{}
	var _ interface {
		Condition(context.Context) (float64, error)
		Fallback() string
		Inertia() (cholesky.Inertia, error)
		LogDet() (float64, int, error)
		Matrix() (*crs.Matrix[T], crs.Triangle)
		Pivoting() (cholesky.Pivoting, error)
		Refine(context.Context, crs.Dense[T], crs.Dense[T], int) (cholesky.Refinement, error)
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _(v *cholesky.Saver) {
	*v = interface {
		Save(context.Context, io.Writer) error
	}(nil)
	_ = *v == *v
	var _ interface {
		Save(context.Context, io.Writer) error
	} = *v
}

func _[T scalar](v *cholesky.Schur[T]) {
	_ = cholesky.Schur[T]{}
	var _ interface {
		Complement() (crs.Dense[T], error)
		Expand(context.Context, crs.Dense[T], crs.Dense[T], crs.Dense[T]) error
		LogDet() (float64, error)
		Reduce(context.Context, crs.Dense[T], crs.Dense[T]) error
		Refactorize(context.Context, *crs.Matrix[T]) error
		SmallestPivot() (cholesky.Pivot, error)
	} = v
}

func _[T scalar](v *cholesky.SelectedInverse[T]) {
	_ = cholesky.SelectedInverse[T]{}
	var _ interface {
		At(int, int) (T, error)
		Diagonal() ([]T, error)
		Lower() (*crs.Matrix[T], error)
		On(*crs.Pattern) (*crs.Matrix[T], error)
		Update(context.Context) error
	} = v
}

func _(v *cholesky.SetError) {
	_ = cholesky.SetError{}
	var _ *int = &v.Entry
	var _ *int = &v.Row
	var _ *int = &v.Earlier
	var _ *int = &v.Rows
	_ = cholesky.SetError{Entry: v.Entry, Row: v.Row, Earlier: v.Earlier, Rows: v.Rows}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *cholesky.SingularError) {
	_ = cholesky.SingularError{}
	var _ *int = &v.Rank
	var _ *cholesky.Inertia = &v.Inertia
	_ = cholesky.SingularError{Rank: v.Rank, Inertia: v.Inertia}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _[T scalar](v *cholesky.Solver[T]) {
	*v = interface {
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	}(nil)
	_ = *v == *v
	var _ interface {
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = *v
}

func _(v *cholesky.TypeError) {
	_ = cholesky.TypeError{}
	var _ *string = &v.Saved
	var _ *string = &v.Asked
	_ = cholesky.TypeError{Saved: v.Saved, Asked: v.Asked}
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _() {
	var _ *func(context.Context, *crs.Pattern, ...cholesky.Option) (*cholesky.Analysis, error) = new(cholesky.Analyze)
	var _ *func(context.Context, *crs.Pattern, ...cholesky.Option) (*cholesky.IncompleteAnalysis, error) = new(cholesky.AnalyzeIncomplete)
	var _ *error = &cholesky.ErrFactorOverflow
	var _ *error = &cholesky.ErrIndefinite
	var _ *error = &cholesky.ErrNotFactored
	var _ *error = &cholesky.ErrOverflow
	var _ *func(*crs.Matrix[float64], ...cholesky.Option) (*cholesky.Operator, error) = new(cholesky.NewOperator)
	var _ *func(cholesky.Solver[float64]) func(dst *mat.VecDense, trans bool, rhs mat.Vector) error = new(cholesky.PreconSolve)
	var _ *func(context.Context, string, cholesky.Saver) error = new(cholesky.SaveFile)
	var _ *func(cholesky.Solver[float64], *mat.Dense, mat.Matrix) error = new(cholesky.SolveTo)
	var _ *func(cholesky.Solver[float64], *mat.VecDense, mat.Vector) error = new(cholesky.SolveVecTo)
	var _ *func(*cholesky.Analysis) cholesky.Option = new(cholesky.WithAnalysis)
	var _ *func(int) cholesky.Option = new(cholesky.WithFillLevel)
	var _ *func(*cholesky.IncompleteAnalysis) cholesky.Option = new(cholesky.WithIncompleteAnalysis)
	var _ *func(int) cholesky.Option = new(cholesky.WithMaxIterations)
	var _ *func(int64) cholesky.Option = new(cholesky.WithMaxMemory)
	var _ *func(...ordering.Option) cholesky.Option = new(cholesky.WithOrderOptions)
	var _ *func(*ordering.Ordering) cholesky.Option = new(cholesky.WithOrdering)
	var _ *func(float64) cholesky.Option = new(cholesky.WithPivotThreshold)
	var _ *func([]int, float64) cholesky.Option = new(cholesky.WithQuasiDefinite)
	var _ *func(int) cholesky.Option = new(cholesky.WithRefinementSteps)
	var _ *func(int) cholesky.Option = new(cholesky.WithThreads)
	var _ *func(float64) cholesky.Option = new(cholesky.WithTolerance)
	var _ *func(crs.Triangle) cholesky.Option = new(cholesky.WithTriangle)
	var _ *func() cholesky.Option = new(cholesky.WithoutBlocks)
	var _ *func() cholesky.Option = new(cholesky.WithoutShift)
}

func _[T float64 | complex128]() {
	var _ *func(context.Context, *crs.Matrix[T], ...cholesky.Option) (*cholesky.Mixed[T], error) = new(cholesky.FactorizeMixed[T])
	var _ *func(context.Context, *crs.Matrix[T], ...cholesky.Option) (*cholesky.MixedLDL[T], error) = new(cholesky.FactorizeMixedLDL[T])
}

func _[T scalar]() {
	var _ *func(context.Context, *crs.Matrix[T], ...cholesky.Option) (*cholesky.Factor[T], error) = new(cholesky.Factorize[T])
	var _ *func(context.Context, *crs.Matrix[T], ...cholesky.Option) (*cholesky.IncompleteFactor[T], error) = new(cholesky.FactorizeIncomplete[T])
	var _ *func(context.Context, *crs.Matrix[T], ...cholesky.Option) (*cholesky.LDL[T], error) = new(cholesky.FactorizeLDL[T])
	var _ *func(context.Context, *crs.Matrix[T], []int, ...cholesky.Option) (*cholesky.Schur[T], error) = new(cholesky.FactorizeSchur[T])
	var _ *func(context.Context, io.Reader, ...cholesky.Option) (*cholesky.Saved[T], error) = new(cholesky.Load[T])
	var _ *func(context.Context, string, ...cholesky.Option) (*cholesky.Saved[T], error) = new(cholesky.LoadFile[T])
	var _ *func(*cholesky.Analysis, ...cholesky.Option) (cholesky.Prediction, error) = new(cholesky.Predict[T])
}
