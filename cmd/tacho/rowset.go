package main

import (
	"context"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/tacho-solver/tacho/matrixmarket"
)

// A rowSet gathers distinct rows of a matrix as the user numbers them, and keeps them counting from 0.
type rowSet struct {
	rows   []int
	seenAt []int // the entry that gave each row, from 1
	fail   func(format string, args ...any) error
}

func (s *rowSet) add(entry int, row float64) error {
	switch {
	case row == 0:
		return s.fail("entry %d of the Schur set is 0, but indices start at 1", entry)
	case row != math.Trunc(row) || row < 1 || row > float64(len(s.seenAt)):
		return s.fail("entry %d of the Schur set has %.15g; expected a whole number from 1 to %d", entry, row, len(s.seenAt))
	case s.seenAt[int(row)-1] != 0:
		return s.fail("entries %d and %d of the Schur set both have row %d; expected each row once", s.seenAt[int(row)-1], entry, int(row))
	}
	s.rows, s.seenAt[int(row)-1] = append(s.rows, int(row)-1), entry
	return nil
}

// parseRowSet reads rows, and inclusive ranges A-B or A:B, between commas or spaces.
func parseRowSet(list string, n int) ([]int, error) {
	set := rowSet{seenAt: make([]int, n), fail: func(format string, args ...any) error { return usageErrorf("--rows: "+format, args...) }}
	for k, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		from, to, isRange := strings.Cut(strings.Replace(entry, ":", "-", 1), "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst != nil || badLast != nil || last < first {
			return nil, set.fail("entry %d of the Schur set is %q; expected a row, or a rising range such as 1-6", k+1, entry)
		}
		for row := first; row <= last; row++ {
			if err := set.add(k+1, float64(row)); err != nil {
				return nil, err
			}
		}
	}
	if len(set.rows) == 0 {
		return nil, set.fail("the Schur set is empty")
	}
	return set.rows, nil
}

// loadRowSet reads a file of one column or one row.
func (a *app) loadRowSet(ctx context.Context, name string, n int) ([]int, error) {
	in, err := a.openFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.close()
	set := rowSet{seenAt: make([]int, n), fail: func(format string, args ...any) error { return invalidFile(name, format, args...) }}
	d, err := matrixmarket.DecodeDense[float64](in.reader)
	if err != nil {
		return nil, named(name, err)
	}
	if min(d.Rows, d.Cols) > 1 {
		return nil, set.fail("the Schur set is %d x %d; expected one column or one row", d.Rows, d.Cols)
	}
	for k, row := range d.Data {
		if err := set.add(k+1, row); err != nil {
			return nil, err
		}
	}
	return set.rows, nil
}
