// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/perf"
)

func _[T scalar](v *cluster.Factor[T]) {
	_ = cluster.Factor[T]{}
	_ = *v == *v
	var _ interface {
		Analysis() *cholesky.Analysis
		Close() error
		LogDet() (float64, error)
		Permutation() []int
		Refactorize(context.Context, *crs.Matrix[T]) error
		Refine(context.Context, crs.Dense[T], crs.Dense[T], int) (cholesky.Refinement, error)
		SmallestPivot() (cholesky.Pivot, error)
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _(v *cluster.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *cluster.Prediction) {
	_ = cluster.Prediction{}
	var _ *[]cluster.Share = &v.Shares
	_ = cluster.Prediction{Shares: v.Shares}
	var _ interface {
		Seconds(*perf.Model) (float64, error)
	} = *v
}

func _(v *cluster.Share) {
	_ = cluster.Share{}
	var _ *int64 = &v.Bytes
	var _ *float64 = &v.Work
	var _ *cluster.Traffic = &v.Sent
	_ = cluster.Share{Bytes: v.Bytes, Work: v.Work, Sent: v.Sent}
	_ = *v == *v
}

func _(v *cluster.Traffic) {
	_ = cluster.Traffic{}
	var _ *int64 = &v.Messages
	var _ *int64 = &v.Bytes
	_ = cluster.Traffic{Messages: v.Messages, Bytes: v.Bytes}
	_ = *v == *v
	var _ interface {
		Seconds(perf.Table) (float64, error)
	} = *v
}

func _(v *cluster.Usage) {
	_ = cluster.Usage{}
	var _ *int64 = &v.PeakBytes
	var _ *int = &v.Threads
	var _ *cluster.Traffic = &v.Factor
	var _ *cluster.Traffic = &v.Solve
	_ = cluster.Usage{PeakBytes: v.PeakBytes, Threads: v.Threads, Factor: v.Factor, Solve: v.Solve}
	_ = *v == *v
}

func _(v *cluster.World) {
	_ = cluster.World{}
	var _ interface {
		Library() string
		PingPong() (perf.Table, error)
		Size() int
		Usage() ([]cluster.Usage, error)
	} = v
}

func _() {
	var _ *error = &cluster.ErrClosed
	var _ *func(context.Context, func(*cluster.World) error) error = new(cluster.Run)
	var _ *func(*cholesky.Analysis) cluster.Option = new(cluster.WithAnalysis)
	var _ *func(int64) cluster.Option = new(cluster.WithMaxMemory)
	var _ *func(int) cluster.Option = new(cluster.WithThreads)
}

func _[T scalar]() {
	var _ *func(context.Context, *cluster.World, *crs.Matrix[T], ...cluster.Option) (*cluster.Factor[T], error) = new(cluster.Factorize[T])
	var _ *func(*cholesky.Analysis, int, ...cluster.Option) (cluster.Prediction, error) = new(cluster.Predict[T])
}
