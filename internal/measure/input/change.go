package input

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// Change reads the W of an update or a downdate of a matrix of n rows. The zeros of a dense file are dropped, since they
// would fill the factor, and a single row of n numbers is one column.
func Change[T crs.Scalar](ctx context.Context, o Opener, name string, n int) (*crs.Matrix[T], error) {
	in, err := o.OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	switch {
	case in.Header.Field == matrixmarket.Pattern:
		return nil, Invalid(name, "W is a pattern, with no values")
	case in.IsComplex() && !scalar.IsComplex[T]():
		return nil, Invalid(name, "W is complex, and the matrix is real")
	}
	var w *crs.Matrix[T]
	if format := in.Header.Format; format == matrixmarket.Array || format == matrixmarket.Columns || format == matrixmarket.NumPy {
		w, err = nonzeros[T](in)
	} else {
		w, err = Matrix[T](in, 0, 0)
	}
	if err != nil {
		return nil, err
	}
	if rows, cols := w.Dims(); rows == 1 && cols == n {
		w = w.Transpose()
	} else if rows < n {
		return nil, Invalid(name, "W has %d rows (it is %d x %d), and the matrix has %d", rows, rows, cols, n)
	}
	return w, nil
}

func nonzeros[T crs.Scalar](in *File) (*crs.Matrix[T], error) {
	d, err := matrixmarket.DecodeDense[T](in.Reader)
	if err != nil {
		return nil, Named(in.Name, err)
	}
	start, columns, values := make([]int, d.Rows+1), []int(nil), []T(nil)
	for i := range d.Rows {
		for j, x := range d.Data[i*d.Stride:][:d.Cols] {
			if x != 0 {
				columns, values = append(columns, j), append(values, x)
			}
		}
		start[i+1] = len(columns)
	}
	return crs.New(d.Rows, d.Cols, start, columns, values)
}
