// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/trisolve"
)

func _[T scalar](v *trisolve.Compressed[T]) {
	_ = trisolve.Compressed[T]{}
	_ = *v == *v
	var _ interface {
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		SolveTransposed([]T, []T) error
		SolveTransposedMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _(v *trisolve.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *trisolve.SingularError) {
	_ = trisolve.SingularError{}
	var _ *int = &v.Row
	var _ *bool = &v.Missing
	_ = trisolve.SingularError{Row: v.Row, Missing: v.Missing}
	_ = (*struct {
		Row     int
		Missing bool
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _[T scalar](v *trisolve.Supernodal[T]) {
	_ = trisolve.Supernodal[T]{}
	var _ interface {
		Solve([]T, []T) error
		SolveMany(context.Context, crs.Dense[T], crs.Dense[T]) error
		SolveTransposed([]T, []T) error
		SolveTransposedMany(context.Context, crs.Dense[T], crs.Dense[T]) error
	} = v
}

func _() {
	var _ *error = &trisolve.ErrOverflow
	var _ *func(int) trisolve.Option = new(trisolve.WithBlockColumns)
	var _ *func([]ordering.Block) trisolve.Option = new(trisolve.WithBlocks)
	var _ *func(int) trisolve.Option = new(trisolve.WithThreads)
}

func _[T scalar]() {
	var _ *func(*crs.Matrix[T], crs.Triangle, ...trisolve.Option) (*trisolve.Compressed[T], error) = new(trisolve.NewCompressed[T])
}
