package cholesky

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
)

// A Solver solves A X = B. Every factor of this package and of its back ends is one.
type Solver[T crs.Scalar] interface {
	SolveMany(ctx context.Context, x, b crs.Dense[T]) error
}

// SolveTo sets dst = inv(A) b for gonum matrices. An empty dst is resized, and a [*mat.Dense] passes without a copy.
func SolveTo(f Solver[float64], dst *mat.Dense, b mat.Matrix) error {
	if dst == nil || b == nil {
		return engine.NilMatrixError()
	}
	rows, cols := b.Dims()
	if rows == 0 || cols == 0 {
		return &crs.ShapeError{Reason: fmt.Sprintf("the right-hand side is %d x %d", rows, cols)}
	}
	dense, ok := b.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(b)
	}
	if dst.IsEmpty() {
		dst.ReuseAs(rows, cols)
	}
	return f.SolveMany(context.Background(), fromGeneral(dst.RawMatrix()), fromGeneral(dense.RawMatrix()))
}

// SolveVecTo is [SolveTo] for vectors.
func SolveVecTo(f Solver[float64], dst *mat.VecDense, b mat.Vector) error {
	if dst == nil || b == nil {
		return engine.NilMatrixError()
	}
	if b.Len() == 0 {
		return &crs.ShapeError{Reason: "the right-hand side is empty"}
	}
	dense, ok := b.(*mat.VecDense)
	if !ok {
		dense = mat.NewVecDense(b.Len(), nil)
		for i := range b.Len() {
			dense.SetVec(i, b.AtVec(i))
		}
	}
	if dst.IsEmpty() {
		dst.ReuseAsVec(b.Len())
	}
	return f.SolveMany(context.Background(), fromVector(dst.RawVector()), fromVector(dense.RawVector()))
}

func fromGeneral(g blas64.General) crs.Dense[float64] {
	return crs.Dense[float64]{Rows: g.Rows, Cols: g.Cols, Stride: g.Stride, Data: g.Data}
}

func fromVector(v blas64.Vector) crs.Dense[float64] {
	return crs.Dense[float64]{Rows: v.N, Cols: 1, Stride: v.Inc, Data: v.Data}
}
