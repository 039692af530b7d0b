// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"gonum.org/v1/gonum/blas"
)

func _[T scalar](v *gemm.Engine[T]) {
	_ = gemm.Engine[T]{}
	var _ interface {
		GEMM(context.Context, crs.Dense[T], T, gemm.Operand[T], gemm.Operand[T], T) error
		POTRF(context.Context, crs.Dense[T], crs.Triangle) error
		SYRK(context.Context, crs.Dense[T], crs.Triangle, T, gemm.Operand[T], T) error
		TRSM(context.Context, crs.Dense[T], T, gemm.Side, gemm.Triangular[T]) error
	} = v
}

func _[T scalar](v *gemm.Operand[T]) {
	_ = gemm.Operand[T]{}
}

func _(v *gemm.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *gemm.PivotError) {
	_ = gemm.PivotError{}
	var _ *int = &v.Row
	_ = gemm.PivotError{Row: v.Row}
	_ = (*struct{ Row int })(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *gemm.Side) {
	_ = (*int)(v)
	_ = *v == *v
}

func _[T scalar](v *gemm.Triangular[T]) {
	_ = gemm.Triangular[T]{}
	var _ *gemm.Operand[T] = &v.Operand
	var _ *crs.Triangle = &v.Stored
	var _ *bool = &v.Unit
	_ = gemm.Triangular[T]{Operand: v.Operand, Stored: v.Stored, Unit: v.Unit}
}

func _() {
	var _ *gemm.Side = new(gemm.Left)
	const _ = gemm.Left
	_ = holds{false: {}, gemm.Left == 0: {}}
	var _ *func(...gemm.Option) (blas.Float64, error) = new(gemm.NewBLAS)
	var _ *gemm.Side = new(gemm.Right)
	const _ = gemm.Right
	_ = holds{false: {}, gemm.Right == 1: {}}
	var _ *func(int) gemm.Option = new(gemm.WithThreads)
	var _ *func(int) gemm.Option = new(gemm.WithTile)
}

func _[T scalar]() {
	var _ *func(crs.Dense[T]) gemm.Operand[T] = new(gemm.Adjoint[T])
	var _ *func(...gemm.Option) (*gemm.Engine[T], error) = new(gemm.New[T])
	var _ *func(crs.Dense[T]) gemm.Operand[T] = new(gemm.Plain[T])
	var _ *func(crs.Dense[T]) gemm.Operand[T] = new(gemm.Transposed[T])
}
