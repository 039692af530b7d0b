package matrixmarket

import (
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func decodeDense[T crs.Scalar](r *Reader) (crs.Dense[T], error) {
	h := r.header
	switch {
	case h.Format == Columns:
		return readColumns[T](r)
	case h.Format == NumPy && r.config.triangle == 0:
		return readNdarray[T](r)
	case h.Format == Array && h.Symmetry == General && r.config.triangle == 0 && r.config.trusted == 0:
		return readGeneralArray[T](r)
	}
	a, err := decodeSparse[T](r)
	if err != nil {
		return crs.Dense[T]{}, err
	}
	d, err := newDense[T](h.Rows, h.Cols)
	if err != nil {
		return d, err
	}
	rowStart, columns := a.Pattern().Arrays()
	for i := range h.Rows {
		for k := rowStart[i]; k < rowStart[i+1]; k++ {
			d.Data[i*d.Stride+columns[k]] = a.Values()[k]
		}
	}
	return d, nil
}

func newDense[T crs.Scalar](rows, cols int) (crs.Dense[T], error) {
	what := fmt.Sprintf("a dense %d x %d matrix", rows, cols)
	if err := checkMemory(what, float64(rows)*float64(cols)*float64(scalar.Size[T]())); err != nil {
		return crs.Dense[T]{}, err
	}
	return crs.NewDense[T](rows, cols), nil
}

func readGeneralArray[T crs.Scalar](r *Reader) (d crs.Dense[T], err error) {
	rows, cols := r.header.Rows, r.header.Cols
	e := newEntries[T](r)
	if err := readBody(r, e); err != nil {
		return d, err
	}
	if err := r.finish(); err != nil {
		return d, err
	}
	if rows <= 1 || cols <= 1 {
		return crs.Dense[T]{Rows: rows, Cols: cols, Stride: cols, Data: e.values}, nil
	}
	if d, err = newDense[T](rows, cols); err != nil {
		return d, err
	}
	for i := range rows {
		for j := range cols {
			d.Data[i*cols+j] = e.values[j*rows+i]
		}
	}
	return d, nil
}
