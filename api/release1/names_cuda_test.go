// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/crs"
)

func _(v *cuda.Device) {
	_ = cuda.Device{}
	_ = *v == *v
	var _ interface {
		Close() error
		Name() string
		Transfers() cuda.Transfers
	} = v
}

func _[T float32 | float64](v *cuda.Factor[T]) {
	_ = cuda.Factor[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Close() error
		Condition(context.Context) (float64, error)
		LogDet() (float64, error)
		Permutation() []int
		Refactorize(context.Context, *crs.Matrix[T]) error
		Refine(context.Context, crs.Dense[T], crs.Dense[T], int) (cholesky.Refinement, error)
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _(v *cuda.Mixed) {
	_ = cuda.Mixed{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Close() error
		Fallback() string
		LogDet() (float64, error)
		Refactorize(context.Context, *crs.Matrix[float64]) error
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]float64, []float64) error
		SolveMany(context.Context, crs.Dense[float64], crs.Dense[float64]) error
		SolveRefined(context.Context, crs.Dense[float64], crs.Dense[float64]) (cholesky.Refinement, error)
	} = v
}

func _(v *cuda.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *cuda.Transfers) {
	_ = cuda.Transfers{}
	var _ *time.Duration = &v.Setup
	var _ *time.Duration = &v.Copying
	var _ *int64 = &v.Uploaded
	var _ *int64 = &v.Downloaded
	_ = cuda.Transfers{Setup: v.Setup, Copying: v.Copying, Uploaded: v.Uploaded, Downloaded: v.Downloaded}
	_ = *v == *v
}

func _(v *cuda.UnavailableError) {
	_ = cuda.UnavailableError{}
	var _ *string = &v.Library
	var _ *string = &v.Reason
	_ = cuda.UnavailableError{Library: v.Library, Reason: v.Reason}
	_ = (*struct {
		Library string
		Reason  string
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _() {
	var _ *error = &cuda.ErrClosed
	var _ *func(context.Context, *cuda.Device, *cholesky.Analysis, *crs.Matrix[float64], ...cuda.Option) (*cuda.Mixed, error) = new(cuda.FactorizeMixed)
	var _ *func() (*cuda.Device, error) = new(cuda.Open)
	var _ *func(int64) cuda.Option = new(cuda.WithMaxMemory)
	var _ *func(int) cuda.Option = new(cuda.WithRefinementSteps)
	var _ *func(int) cuda.Option = new(cuda.WithThreads)
}

func _[T float32 | float64]() {
	var _ *func(context.Context, *cuda.Device, *cholesky.Analysis, *crs.Matrix[T], ...cuda.Option) (*cuda.Factor[T], error) = new(cuda.Factorize[T])
	var _ *func(*cholesky.Analysis) int64 = new(cuda.Memory[T])
}
