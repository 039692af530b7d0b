package matrixmarket

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

func decodeDense[T crs.Scalar](r *Reader) (crs.Dense[T], error) {
	h := r.header
	switch {
	case h.Format == Columns:
		return readColumns[T](r)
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

// readColumns reads one row from each line. Commas separate numbers only in a file that has decimal points and no
// semicolons, since "1,5" could as well be one and a half.
func readColumns[T crs.Scalar](r *Reader) (d crs.Dense[T], err error) {
	var ambiguous error
	var points bool
	for {
		line, err := r.text.nextData()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return d, err
		}
		points = points || bytes.IndexByte(line, '.') >= 0
		if ambiguous == nil && bytes.IndexByte(line, ',') >= 0 {
			ambiguous = invalid(r.text.line, "in %s, a comma could separate columns or mark decimals; "+
				"use blanks between columns and a point for decimals", quote(line))
		}
		fields := bytes.Fields(line)
		if bytes.IndexByte(line, ';') < 0 && bytes.IndexByte(line, ',') >= 0 {
			fields = bytes.Split(line, []byte(","))
		}
		if d.Rows == 0 {
			d.Cols, d.Stride = len(fields), len(fields)
		} else if len(fields) != d.Cols {
			return d, invalid(r.text.line, "expected %d numbers as in the first row, but found %d in %s", d.Cols, len(fields), quote(line))
		}
		if d.Data, err = grow(d.Data, len(fields)); err != nil {
			return d, err
		}
		for _, field := range fields {
			v, err := parseValue(bytes.TrimSpace(field), scalar.IsSingle[T]())
			if err != nil {
				return d, invalid(r.text.line, "%v", err)
			}
			d.Data = append(d.Data, scalar.FromReal[T](v))
		}
		r.source.credit(len(fields))
		d.Rows++
	}
	if ambiguous != nil && !points {
		return crs.Dense[T]{}, ambiguous
	}
	return d, r.source.drain()
}
