package crs

// Dense is a row-major matrix, laid out as in gonum: entry (i, j) is Data[i*Stride+j].
type Dense[T Scalar] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewDense returns a matrix of zeros. For a negative size, it returns one that [Dense.Validate] refuses.
func NewDense[T Scalar](rows, cols int) Dense[T] {
	return Dense[T]{Rows: rows, Cols: cols, Stride: cols, Data: make([]T, max(rows, 0)*max(cols, 0))}
}

// Validate returns a [*ShapeError] unless the rows of d lie inside Data without overlapping.
func (d Dense[T]) Validate() error {
	switch {
	case d.Rows < 0 || d.Cols < 0:
		return shapeErrorf("the size %d x %d is negative", d.Rows, d.Cols)
	case d.Rows == 0 || d.Cols == 0:
		return nil
	case d.Stride < d.Cols:
		return shapeErrorf("the stride %d is less than the %d columns", d.Stride, d.Cols)
	case len(d.Data) < d.Cols || (len(d.Data)-d.Cols)/d.Stride < d.Rows-1:
		return shapeErrorf("%d values are too few for a %d x %d matrix with stride %d", len(d.Data), d.Rows, d.Cols, d.Stride)
	}
	return nil
}
