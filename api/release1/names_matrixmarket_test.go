// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/matrixmarket"
)

func _(v *matrixmarket.Field) {
	_ = (*string)(v)
	_ = *v == *v
}

func _(v *matrixmarket.Format) {
	_ = (*string)(v)
	_ = *v == *v
}

func _(v *matrixmarket.Header) {
	_ = matrixmarket.Header{}
	var _ *matrixmarket.Format = &v.Format
	var _ *matrixmarket.Field = &v.Field
	var _ *matrixmarket.Symmetry = &v.Symmetry
	var _ *int = &v.Rows
	var _ *int = &v.Cols
	var _ *int = &v.Entries
	var _ *string = &v.Comment
	_ = matrixmarket.Header{Format: v.Format, Field: v.Field, Symmetry: v.Symmetry, Rows: v.Rows, Cols: v.Cols, Entries: v.Entries, Comment: v.Comment}
	_ = *v == *v
}

func _(v *matrixmarket.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *matrixmarket.ParseError) {
	_ = matrixmarket.ParseError{}
	var _ *string = &v.File
	var _ *int = &v.Line
	var _ *string = &v.Reason
	var _ *bool = &v.BothTriangles
	_ = matrixmarket.ParseError{File: v.File, Line: v.Line, Reason: v.Reason, BothTriangles: v.BothTriangles}
	_ = (*struct {
		File          string
		Line          int
		Reason        string
		BothTriangles bool
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *matrixmarket.Reader) {
	_ = matrixmarket.Reader{}
	_ = *v == *v
	var _ interface {
		Close() error
		Header() matrixmarket.Header
	} = v
}

func _(v *matrixmarket.Symmetry) {
	_ = (*string)(v)
	_ = *v == *v
}

func _() {
	var _ *matrixmarket.Format = new(matrixmarket.Array)
	const _ = matrixmarket.Array
	_ = holds{false: {}, matrixmarket.Array == "array": {}}
	var _ *matrixmarket.Format = new(matrixmarket.Columns)
	const _ = matrixmarket.Columns
	_ = holds{false: {}, matrixmarket.Columns == "columns": {}}
	var _ *matrixmarket.Field = new(matrixmarket.Complex)
	const _ = matrixmarket.Complex
	_ = holds{false: {}, matrixmarket.Complex == "complex": {}}
	var _ *matrixmarket.Format = new(matrixmarket.Coordinate)
	const _ = matrixmarket.Coordinate
	_ = holds{false: {}, matrixmarket.Coordinate == "coordinate": {}}
	var _ *matrixmarket.Symmetry = new(matrixmarket.General)
	const _ = matrixmarket.General
	_ = holds{false: {}, matrixmarket.General == "general": {}}
	var _ *matrixmarket.Format = new(matrixmarket.HarwellBoeing)
	const _ = matrixmarket.HarwellBoeing
	_ = holds{false: {}, matrixmarket.HarwellBoeing == "harwell-boeing": {}}
	var _ *matrixmarket.Symmetry = new(matrixmarket.Hermitian)
	const _ = matrixmarket.Hermitian
	_ = holds{false: {}, matrixmarket.Hermitian == "hermitian": {}}
	var _ *matrixmarket.Field = new(matrixmarket.Integer)
	const _ = matrixmarket.Integer
	_ = holds{false: {}, matrixmarket.Integer == "integer": {}}
	var _ *func(io.Reader, ...matrixmarket.Option) (*matrixmarket.Reader, error) = new(matrixmarket.NewReader)
	var _ *func(string, ...matrixmarket.Option) (*matrixmarket.Reader, error) = new(matrixmarket.Open)
	var _ *matrixmarket.Field = new(matrixmarket.Pattern)
	const _ = matrixmarket.Pattern
	_ = holds{false: {}, matrixmarket.Pattern == "pattern": {}}
	var _ *matrixmarket.Field = new(matrixmarket.Real)
	const _ = matrixmarket.Real
	_ = holds{false: {}, matrixmarket.Real == "real": {}}
	var _ *matrixmarket.Symmetry = new(matrixmarket.SkewSymmetric)
	const _ = matrixmarket.SkewSymmetric
	_ = holds{false: {}, matrixmarket.SkewSymmetric == "skew-symmetric": {}}
	var _ *matrixmarket.Symmetry = new(matrixmarket.Symmetric)
	const _ = matrixmarket.Symmetric
	_ = holds{false: {}, matrixmarket.Symmetric == "symmetric": {}}
	var _ *func(string) matrixmarket.Option = new(matrixmarket.WithComment)
	var _ *func(context.Context) matrixmarket.Option = new(matrixmarket.WithContext)
	var _ *func(matrixmarket.Field) matrixmarket.Option = new(matrixmarket.WithField)
	var _ *func(matrixmarket.Format) matrixmarket.Option = new(matrixmarket.WithFormat)
	var _ *func(matrixmarket.Symmetry) matrixmarket.Option = new(matrixmarket.WithSymmetry)
	var _ *func(int) matrixmarket.Option = new(matrixmarket.WithThreads)
	var _ *func(crs.Triangle) matrixmarket.Option = new(matrixmarket.WithTriangle)
	var _ *func(crs.Triangle) matrixmarket.Option = new(matrixmarket.WithTrustedTriangle)
}

func _[T scalar]() {
	var _ *func(*matrixmarket.Reader, ...matrixmarket.Option) (*crs.Matrix[T], error) = new(matrixmarket.Decode[T])
	var _ *func(*matrixmarket.Reader, ...matrixmarket.Option) (crs.Dense[T], error) = new(matrixmarket.DecodeDense[T])
	var _ *func(io.Reader, ...matrixmarket.Option) (*crs.Matrix[T], error) = new(matrixmarket.Read[T])
	var _ *func(io.Reader, ...matrixmarket.Option) (crs.Dense[T], error) = new(matrixmarket.ReadDense[T])
	var _ *func(string, ...matrixmarket.Option) (crs.Dense[T], error) = new(matrixmarket.ReadDenseFile[T])
	var _ *func(string, ...matrixmarket.Option) (*crs.Matrix[T], error) = new(matrixmarket.ReadFile[T])
	var _ *func(io.Writer, *crs.Matrix[T], ...matrixmarket.Option) error = new(matrixmarket.Write[T])
	var _ *func(io.Writer, crs.Dense[T], ...matrixmarket.Option) error = new(matrixmarket.WriteDense[T])
	var _ *func(string, crs.Dense[T], ...matrixmarket.Option) error = new(matrixmarket.WriteDenseFile[T])
	var _ *func(string, *crs.Matrix[T], ...matrixmarket.Option) error = new(matrixmarket.WriteFile[T])
}
