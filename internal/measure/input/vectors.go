package input

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// Vectors reads columns of length n, from a file that OpenFile gave. A single row of n numbers is one of them.
func Vectors[T crs.Scalar](in *File, what string, n int) (d crs.Dense[T], err error) {
	fits := func(rows, cols int) bool { return rows == n || rows == 1 && cols == n }
	rows, cols := in.Header.Rows, in.Header.Cols
	if in.Header.Format == matrixmarket.Columns || fits(rows, cols) { // plain columns declare no size
		if d, err = matrixmarket.DecodeDense[T](in.Reader); err != nil {
			return d, Named(in.Name, err)
		}
		rows, cols = d.Rows, d.Cols
	}
	if !fits(rows, cols) {
		return crs.Dense[T]{}, Invalid(in.Name, "the %s has %d rows (it is %d x %d), and the matrix has %d", what, rows, rows, cols, n)
	}
	if d.Rows != n {
		d.Rows, d.Cols, d.Stride = n, 1, 1
	}
	return d, nil
}

// RightHandSides reads finite right-hand sides for a matrix of n rows.
func RightHandSides[T crs.Scalar](in *File, n int) (crs.Dense[T], error) {
	b, err := Vectors[T](in, "right-hand side", n)
	if err != nil {
		return b, err
	}
	if b.Cols == 0 && n > 0 {
		return crs.Dense[T]{}, Invalid(in.Name, "the right-hand side has no columns")
	}
	if k := slices.IndexFunc(b.Data, func(v T) bool { return !scalar.IsFinite(v) }); k >= 0 {
		return crs.Dense[T]{}, Named(in.Name, fmt.Errorf("in the right-hand side, %w",
			&crs.NotFiniteError{Row: k / b.Stride, Col: k % b.Stride, Value: scalar.Complex(b.Data[k])}))
	}
	return b, nil
}

// column reads one number for each of n rows.
func (o Opener) column(ctx context.Context, name, what string, n int) ([]float64, error) {
	in, err := o.OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	d, err := Vectors[float64](in, what, n)
	if err == nil && d.Cols != 1 && n > 0 {
		err = Invalid(name, "the %s has %d columns; expected one", what, d.Cols)
	}
	return d.Data, err
}

// Signs reads 1 or -1 for each of n rows.
func (o Opener) Signs(ctx context.Context, name string, n int) ([]int, error) {
	values, err := o.column(ctx, name, "list of signs", n)
	if err != nil {
		return nil, err
	}
	signs := make([]int, n)
	for i, sign := range values {
		if sign != 1 && sign != -1 {
			return nil, Invalid(name, "sign %d is %g; expected 1 or -1", i+1, sign)
		}
		signs[i] = int(sign)
	}
	return signs, nil
}

// Weights reads one for each of so many rows.
func (o Opener) Weights(ctx context.Context, name string, rows int) ([]float64, error) {
	weights, err := o.column(ctx, name, "list of weights", rows)
	if i := slices.IndexFunc(weights, func(w float64) bool { return !(w >= 0 && w <= math.MaxFloat64) }); err == nil && i >= 0 {
		return nil, Invalid(name, "weight %d is %g; expected a finite number, 0 or more", i+1, weights[i])
	}
	return weights, err
}

// A rowList gathers distinct rows of a matrix as the user numbers them, and keeps them counting from 0.
type rowList struct {
	what, has, bothHave string // the words of its messages
	rows                []int
	seenAt              []int // the entry that gave each row, from 1
}

func newSchurSet(n int) *rowList {
	return &rowList{what: "Schur set", has: "has", bothHave: "both have row", seenAt: make([]int, n)}
}

func (l *rowList) add(entry int, row float64) error {
	switch {
	case row == 0:
		return fmt.Errorf("entry %d of the %s is 0, but indices start at 1", entry, l.what)
	case row != math.Trunc(row) || row < 1 || row > float64(len(l.seenAt)):
		return fmt.Errorf("entry %d of the %s %s %.15g; expected a whole number from 1 to %d", entry, l.what, l.has, row, len(l.seenAt))
	case l.seenAt[int(row)-1] != 0:
		return fmt.Errorf("entries %d and %d of the %s %s %d; expected each row once", l.seenAt[int(row)-1], entry, l.what, l.bothHave, int(row))
	}
	l.rows, l.seenAt[int(row)-1] = append(l.rows, int(row)-1), entry
	return nil
}

// fromFile returns the list of the entries of a file.
func (l *rowList) fromFile(name string, entries []float64) ([]int, error) {
	for k, row := range entries {
		if err := l.add(k+1, row); err != nil {
			return nil, Invalid(name, "%v", err)
		}
	}
	return l.rows, nil
}

// Permutation reads a permutation of 1 to n, and returns it counting from 0.
func (o Opener) Permutation(ctx context.Context, name string, n int) ([]int, error) {
	entries, err := o.column(ctx, name, "permutation", n)
	if err != nil {
		return nil, err
	}
	perm := rowList{what: "permutation", has: "is", bothHave: "are both", rows: make([]int, 0, n), seenAt: make([]int, n)}
	return perm.fromFile(name, entries)
}

// RowSet reads distinct rows, from 1 to n, in one column or one row, and returns them counting from 0.
func (o Opener) RowSet(ctx context.Context, name string, n int) ([]int, error) {
	in, err := o.OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	d, err := matrixmarket.DecodeDense[float64](in.Reader)
	if err != nil {
		return nil, Named(name, err)
	}
	if min(d.Rows, d.Cols) > 1 {
		return nil, Invalid(name, "the Schur set is %d x %d; expected one column or one row", d.Rows, d.Cols)
	}
	return newSchurSet(n).fromFile(name, d.Data)
}

// ParseRowSet reads rows, and inclusive ranges A-B or A:B, between commas or spaces.
func ParseRowSet(list string, n int) ([]int, error) {
	set := newSchurSet(n)
	for k, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		from, to, isRange := strings.Cut(strings.Replace(entry, ":", "-", 1), "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst != nil || badLast != nil || last < first {
			return nil, Usagef("--rows: entry %d of the Schur set is %q; expected a row, or a rising range such as 1-6", k+1, entry)
		}
		for row := first; row <= last; row++ {
			if err := set.add(k+1, float64(row)); err != nil {
				return nil, Usagef("--rows: %v", err)
			}
		}
	}
	if len(set.rows) == 0 {
		return nil, Usagef("--rows: the Schur set is empty")
	}
	return set.rows, nil
}
