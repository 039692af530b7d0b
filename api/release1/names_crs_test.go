// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"github.com/james-bowman/sparse"
	"github.com/tacho-solver/tacho/crs"
	"gonum.org/v1/gonum/mat"
)

func _[T scalar](v *crs.Dense[T]) {
	_ = crs.Dense[T]{}
	var _ *int = &v.Rows
	var _ *int = &v.Cols
	var _ *int = &v.Stride
	var _ *[]T = &v.Data
	_ = crs.Dense[T]{Rows: v.Rows, Cols: v.Cols, Stride: v.Stride, Data: v.Data}
	_ = (*struct {
		Rows   int
		Cols   int
		Stride int
		Data   []T
	})(v)
	var _ interface {
		Validate() error
	} = *v
}

func _(v *crs.LimitError) {
	_ = crs.LimitError{}
	var _ *string = &v.What
	var _ *int64 = &v.Needed
	var _ *int64 = &v.Available
	var _ *string = &v.Unit
	_ = crs.LimitError{What: v.What, Needed: v.Needed, Available: v.Available, Unit: v.Unit}
	_ = (*struct {
		What      string
		Needed    int64
		Available int64
		Unit      string
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _[T scalar](v *crs.Matrix[T]) {
	_ = crs.Matrix[T]{}
	var _ interface {
		At(int, int) T
		CheckFinite() error
		CheckHermitian(int) error
		ConjTranspose() *crs.Matrix[T]
		Dims() (int, int)
		Hermitian(crs.Triangle) (*crs.Matrix[T], error)
		MulVec([]T, []T) error
		NNZ() int
		Pattern() *crs.Pattern
		Permute([]int) (*crs.Matrix[T], error)
		Symmetrize(int) (*crs.Matrix[T], error)
		Transpose() *crs.Matrix[T]
		Triangle(crs.Triangle, int) *crs.Matrix[T]
		Values() []T
		WithValues([]T) (*crs.Matrix[T], error)
	} = v
}

func _(v *crs.NotFiniteError) {
	_ = crs.NotFiniteError{}
	var _ *int = &v.Row
	var _ *int = &v.Col
	var _ *complex128 = &v.Value
	_ = crs.NotFiniteError{Row: v.Row, Col: v.Col, Value: v.Value}
	_ = (*struct {
		Row   int
		Col   int
		Value complex128
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *crs.NotSquareError) {
	_ = crs.NotSquareError{}
	var _ *int = &v.Rows
	var _ *int = &v.Cols
	_ = crs.NotSquareError{Rows: v.Rows, Cols: v.Cols}
	_ = (*struct {
		Rows int
		Cols int
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *crs.NotSymmetricError) {
	_ = crs.NotSymmetricError{}
	var _ *int = &v.Row
	var _ *int = &v.Col
	var _ *complex128 = &v.Value
	var _ *complex128 = &v.Mirror
	var _ *crs.Triangle = &v.OnlyTriangle
	var _ *bool = &v.Complex
	var _ *bool = &v.ComplexSymmetric
	_ = crs.NotSymmetricError{Row: v.Row, Col: v.Col, Value: v.Value, Mirror: v.Mirror, OnlyTriangle: v.OnlyTriangle, Complex: v.Complex, ComplexSymmetric: v.ComplexSymmetric}
	_ = (*struct {
		Row              int
		Col              int
		Value            complex128
		Mirror           complex128
		OnlyTriangle     crs.Triangle
		Complex          bool
		ComplexSymmetric bool
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *crs.Pattern) {
	_ = crs.Pattern{}
	var _ interface {
		Arrays() ([]int, []int)
		Dims() (int, int)
		Equal(*crs.Pattern) bool
		Graph(int) (*crs.Pattern, error)
		NNZ() int
		Permute([]int) (*crs.Pattern, error)
		Symmetrize(int) (*crs.Pattern, error)
		Transpose() *crs.Pattern
		Triangle(crs.Triangle, int) *crs.Pattern
	} = v
}

func _[T scalar, U crs.Scalar]() {
	_ = func() { inScalar[U](); inCRSScalar[T]() }
}

func inScalar[T scalar]()        {}
func inCRSScalar[T crs.Scalar]() {}

func _(v *crs.ShapeError) {
	_ = crs.ShapeError{}
	var _ *string = &v.Reason
	_ = crs.ShapeError{Reason: v.Reason}
	_ = (*struct{ Reason string })(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *crs.Triangle) {
	_ = (*int)(v)
	_ = *v == *v
	var _ interface {
		String() string
	} = *v
}

func _() {
	var _ *func(mat.Matrix) (*crs.Matrix[float64], error) = new(crs.FromGonum)
	var _ *crs.Triangle = new(crs.Lower)
	const _ = crs.Lower
	_ = holds{false: {}, crs.Lower == 1: {}}
	var _ *func(int, int, []int, []int) (*crs.Pattern, error) = new(crs.NewPattern)
	var _ *func(*crs.Matrix[float64]) *sparse.CSR = new(crs.ToSparse)
	var _ *crs.Triangle = new(crs.Upper)
	const _ = crs.Upper
	_ = holds{false: {}, crs.Upper == 2: {}}
	var _ *func(*crs.Matrix[float64]) mat.Matrix = new(crs.View)
}

func _[T scalar]() {
	var _ *func(*crs.Pattern, []T) (*crs.Matrix[T], error) = new(crs.FromPattern[T])
	var _ *func(int, int, []int, []int, []T) (*crs.Matrix[T], error) = new(crs.FromTriplets[T])
	var _ *func(int, int, []int, []int, []T) (*crs.Matrix[T], error) = new(crs.New[T])
	var _ *func(int, int) crs.Dense[T] = new(crs.NewDense[T])
}

func _[U scalar, T scalar]() {
	var _ *func(*crs.Matrix[T]) *crs.Matrix[U] = new(crs.Convert[U, T])
}
