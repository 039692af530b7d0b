package cholesky

import (
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
)

// A NotPositiveDefiniteError names the first pivot, in the order of elimination, that was not positive.
type NotPositiveDefiniteError struct {
	// Row is in the caller's numbering.
	Row int
	// Pivot is what was left of the diagonal entry when its turn came.
	Pivot float64
}

func (e *NotPositiveDefiniteError) Error() string {
	return fmt.Sprintf("the matrix is not positive definite: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

func nilMatrixError() error { return &crs.ShapeError{Reason: "the matrix is nil"} }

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

var (
	// ErrNotFactored is the error of a factor whose last factorization failed or was cancelled.
	ErrNotFactored = errors.New("the last factorization did not finish, so there is no factor to use")
	// ErrOverflow is the error of a solve whose solution is too large for its type.
	ErrOverflow = refine.ErrOverflow
)
