// Package factor holds the errors and results that all factorizations share.
//
// Indices count from 0 and are in the caller's numbering; the messages of errors count from 1.
// Results and errors may gain fields in later releases, so name the fields in a literal.
package factor

import (
	"errors"
	"fmt"
)

var (
	// ErrNotFactored is the error of a factor whose last factorization failed or was cancelled.
	ErrNotFactored = errors.New("the last factorization did not finish, so there is no factor to use")
	// ErrClosed is the error of a factor, a device or an MPI job that is used after its end.
	ErrClosed = errors.New("the factor, or its device or MPI job, has been closed")
	// ErrOverflow is the error of a solve whose solution is too large for its type.
	ErrOverflow = errors.New("the solution is not finite: it overflows")
	// ErrFactorOverflow is the error of an indefinite factorization whose numbers grew too large for their type.
	ErrFactorOverflow = errors.New("the factor is not finite: it overflows")
)

// A NotPositiveDefiniteError names the first pivot, in the order of elimination, that was not positive.
type NotPositiveDefiniteError struct {
	Row int
	// Pivot is what was left of the diagonal entry when its turn came.
	Pivot float64
}

func (e *NotPositiveDefiniteError) Error() string {
	return fmt.Sprintf("the matrix is not positive definite: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

// A PatternError reports a matrix whose pattern is not the one that was analyzed.
type PatternError struct {
	// Row is the first row that differs, or -1 if the sizes do.
	Row int
}

func (e *PatternError) Error() string {
	if e.Row < 0 {
		return "the matrix differs in size from the one that was analyzed"
	}
	return fmt.Sprintf("the matrix does not have the pattern that was analyzed: row %d differs", e.Row+1)
}

// A SingularError reports a matrix that is singular by its pattern, or in which, after scaling, a whole remaining
// column was under 1e-20.
type SingularError struct {
	// Rank is an estimate from above: rounding errors can leave a tiny pivot where there should be none.
	Rank int
	// Inertia has only its Zero if the rank is structural, and the elimination was given up or left too few zeros.
	Inertia Inertia
	// Structural says that Rank is the most nonzeros of which no two share a row or a column.
	Structural bool
}

func (e *SingularError) Error() string {
	kind := "estimated"
	if e.Structural {
		kind = "structural"
	}
	return fmt.Sprintf("the matrix is singular: it has %d rows, and its %s rank is %d", e.Rank+e.Inertia.Zero, kind, e.Rank)
}

// A NotQuasiDefiniteError names the first pivot, in the order of elimination, that had not the sign given for its row.
type NotQuasiDefiniteError struct {
	Row   int
	Pivot float64
}

func (e *NotQuasiDefiniteError) Error() string {
	return fmt.Sprintf("the matrix is not quasi-definite with these signs: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

// A BreakdownError names the first pivot of an incomplete factorization that was negative, or zero to rounding.
// Dropped fill can do that to a positive definite matrix.
type BreakdownError struct {
	Row int
	// Pivot is what was left of the diagonal entry when its turn came.
	Pivot float64
}

func (e *BreakdownError) Error() string {
	return fmt.Sprintf("the incomplete factorization breaks down: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

// An AccuracyError reports a solution whose backward error is too large. The solution has been stored all the same.
type AccuracyError struct {
	BackwardError, Tolerance float64
	// Componentwise says that the normwise error passes, and BackwardError is the componentwise one.
	Componentwise bool

	_ struct{}
}

func (e *AccuracyError) Error() string {
	kind := "backward"
	if e.Componentwise {
		kind = "componentwise backward"
	}
	return fmt.Sprintf("the solution fails its check: the %s error is %.2e, over %.0e", kind, e.BackwardError, e.Tolerance)
}

// A NotSelectedError names an entry of the inverse that lies outside the factor's pattern. It is not zero, but unknown:
// an explicit zero in A at that place brings it in.
type NotSelectedError struct{ Row, Col int }

func (e *NotSelectedError) Error() string {
	return fmt.Sprintf("entry (%d, %d) of the inverse lies outside the pattern of the factor", e.Row+1, e.Col+1)
}

// A FormatError reports a file that is no saved factor, or is cut off, damaged, not valid, or too new.
type FormatError struct {
	// Reason says which, for people.
	Reason string
	// NewerVersion says that a later release wrote the file.
	NewerVersion bool
}

func (e *FormatError) Error() string { return e.Reason }

// A TypeError reports a saved factor of another type than the one asked for.
type TypeError struct {
	// Saved and Asked are "float32", "float64", "complex64" or "complex128".
	Saved, Asked string
}

func (e *TypeError) Error() string {
	return fmt.Sprintf("the saved factor is of a %s matrix, and was loaded as %s", e.Saved, e.Asked)
}

// A SetError names an entry of a Schur set that is out of range, or repeats an earlier one.
type SetError struct {
	// Entry is the place in the set, and Row its value.
	Entry, Row int
	// Earlier is the entry that holds the same row, or -1 if the row is outside the matrix, which has Rows rows.
	Earlier, Rows int
}

func (e *SetError) Error() string {
	if e.Earlier >= 0 {
		return fmt.Sprintf("entries %d and %d of the Schur set are both row %d; expected each row once", e.Earlier+1, e.Entry+1, e.Row+1)
	}
	return fmt.Sprintf("entry %d of the Schur set is row %d; expected 1 to %d", e.Entry+1, e.Row+1, e.Rows)
}

// An InconsistentError reports a right-hand side that is outside the range of a singular matrix.
type InconsistentError struct {
	// Column is that of the right-hand sides.
	Column int
	// Residual is the share of the load on one part of the matrix that the solution leaves, or that its rounding errors could.
	Residual float64
	// Distance is that of the right-hand side from the range, over its length. Only a semidefinite factor knows it.
	Distance float64

	_ struct{}
}

func (e *InconsistentError) Error() string {
	if e.Distance > 0 {
		return fmt.Sprintf("the system is inconsistent: the distance of right-hand side %d from the range of the matrix is %.3g of its length", e.Column+1, e.Distance)
	}
	return fmt.Sprintf("the matrix is singular to rounding, and right-hand side %d is not in its range: the relative residual is about %.1e", e.Column+1, min(e.Residual, 1))
}

// A ScratchError reports a scratch file that could not be made, written or read back as it was written. If the disk is too
// small for it, the error also wraps a crs.LimitError. After one from a solve, only a refactorization mends the factor.
type ScratchError struct {
	Dir string
	Err error

	_ struct{}
}

func (e *ScratchError) Error() string { return fmt.Sprintf("the scratch file in %q %v", e.Dir, e.Err) }
func (e *ScratchError) Unwrap() error { return e.Err }
