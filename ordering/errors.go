package ordering

import "fmt"

// An OptionError reports an option that is out of range, or that contradicts another.
type OptionError struct {
	Reason string
}

func (e *OptionError) Error() string { return e.Reason }

func optionErrorf(format string, args ...any) error {
	return &OptionError{Reason: fmt.Sprintf(format, args...)}
}

// A PermutationError reports a slice that is no permutation of the rows.
// Its fields count from 0, and its message from 1, as a file does.
type PermutationError struct {
	Rows    int // of the matrix
	Len     int // of the slice
	Entry   int // the first offending entry, or -1 if the length is wrong
	Value   int // at that entry
	Earlier int // the entry that has the same value, or -1
}

func (e *PermutationError) Error() string {
	switch {
	case e.Entry < 0:
		return fmt.Sprintf("the permutation has %d entries, but the matrix has %d rows", e.Len, e.Rows)
	case e.Earlier >= 0:
		return fmt.Sprintf("entry %d of the permutation repeats row %d, which entry %d names too (counting from 1)",
			e.Entry+1, e.Value+1, e.Earlier+1)
	}
	return fmt.Sprintf("entry %d of the permutation names row %d, outside 1 to %d (counting from 1)", e.Entry+1, e.Value+1, e.Rows)
}

// checkPermutation returns perm with narrow indices.
func checkPermutation(perm []int, n int) ([]int32, error) {
	if len(perm) != n {
		return nil, &PermutationError{Rows: n, Len: len(perm), Entry: -1, Earlier: -1}
	}
	narrow, namedBy := make([]int32, n), make([]int32, n)
	for k, row := range perm {
		if row < 0 || row >= n {
			return nil, &PermutationError{Rows: n, Len: n, Entry: k, Value: row, Earlier: -1}
		}
		if namedBy[row] != 0 {
			return nil, &PermutationError{Rows: n, Len: n, Entry: k, Value: row, Earlier: int(namedBy[row]) - 1}
		}
		narrow[k], namedBy[row] = int32(row), int32(k+1)
	}
	return narrow, nil
}
