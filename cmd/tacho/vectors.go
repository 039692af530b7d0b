package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

func invalidFile(name, format string, args ...any) error {
	return named(name, &matrixmarket.ParseError{Reason: fmt.Sprintf(format, args...)})
}

// readVectors reads columns of length n. A single row of n numbers is one of them.
func readVectors[T crs.Scalar](in *input, what string, n int) (crs.Dense[T], error) {
	wrongLength := func(rows, cols int) error {
		if rows == n || rows == 1 && cols == n {
			return nil
		}
		return invalidFile(in.name, "the %s has %d rows (it is %d x %d), and the matrix has %d", what, rows, rows, cols, n)
	}
	if h := in.header; h.Format != matrixmarket.Columns {
		if err := wrongLength(h.Rows, h.Cols); err != nil {
			return crs.Dense[T]{}, err
		}
	}
	d, err := matrixmarket.DecodeDense[T](in.reader)
	if err != nil {
		return d, named(in.name, err)
	}
	if err := wrongLength(d.Rows, d.Cols); err != nil {
		return crs.Dense[T]{}, err
	}
	if d.Rows != n {
		d.Rows, d.Cols, d.Stride = n, 1, 1
	}
	return d, nil
}

// readRightHandSides reads finite right-hand sides for a matrix of n rows, from an input that openFile gave.
func readRightHandSides[T crs.Scalar](in *input, n int) (crs.Dense[T], error) {
	b, err := readVectors[T](in, "right-hand side", n)
	if err != nil {
		return b, err
	}
	if b.Cols == 0 && n > 0 {
		return crs.Dense[T]{}, invalidFile(in.name, "the right-hand side has no columns")
	}
	if k := slices.IndexFunc(b.Data, func(v T) bool { return !scalar.IsFinite(v) }); k >= 0 {
		return crs.Dense[T]{}, named(in.name, fmt.Errorf("in the right-hand side, %w",
			&crs.NotFiniteError{Row: k / b.Stride, Col: k % b.Stride, Value: scalar.Complex(b.Data[k])}))
	}
	return b, nil
}

// loadPermutation reads a permutation of 1 to n, and returns it counting from 0.
func (a *app) loadPermutation(ctx context.Context, name string, n int) ([]int, error) {
	in, err := a.openFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.close()
	d, err := readVectors[float64](in, "permutation", n)
	if err != nil {
		return nil, err
	}
	if d.Cols != 1 && n > 0 {
		return nil, invalidFile(name, "the permutation has %d columns; expected one", d.Cols)
	}
	perm, seenAt := make([]int, n), make([]int, n)
	for k, v := range d.Data {
		switch {
		case v == 0:
			return nil, invalidFile(name, "entry %d of the permutation is 0, but indices start at 1", k+1)
		case v != math.Trunc(v) || v < 1 || v > float64(n):
			return nil, invalidFile(name, "entry %d of the permutation is %.15g; expected a whole number from 1 to %d", k+1, v, n)
		}
		perm[k] = int(v) - 1
		if first := seenAt[perm[k]]; first != 0 {
			return nil, invalidFile(name, "entries %d and %d of the permutation are both %d; expected each row once", first, k+1, int(v))
		}
		seenAt[perm[k]] = k + 1
	}
	return perm, nil
}
