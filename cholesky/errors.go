package cholesky

import (
	"github.com/tacho-solver/tacho/factor"
)

// This is the type of the same name in package [factor], which describes it.
type (
	NotPositiveDefiniteError = factor.NotPositiveDefiniteError
	PatternError             = factor.PatternError
	SingularError            = factor.SingularError
	NotQuasiDefiniteError    = factor.NotQuasiDefiniteError
	BreakdownError           = factor.BreakdownError
	NotSelectedError         = factor.NotSelectedError
	FormatError              = factor.FormatError
	TypeError                = factor.TypeError

	Pivot      = factor.Pivot
	Inertia    = factor.Inertia
	Pivoting   = factor.Pivoting
	Refinement = factor.Refinement
)

var (
	// ErrNotFactored is the error of a factor whose last factorization failed or was cancelled.
	ErrNotFactored = factor.ErrNotFactored
	// ErrOverflow is the error of a solve whose solution is too large for its type.
	ErrOverflow = factor.ErrOverflow
	// ErrFactorOverflow is the error of an indefinite factorization whose numbers grew too large for their type.
	ErrFactorOverflow = factor.ErrFactorOverflow
)
