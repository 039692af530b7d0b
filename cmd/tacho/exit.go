package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/factorfile"
	"github.com/tacho-solver/tacho/internal/gallery"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/perf"
)

// The exit codes. Scripts rely on them.
const (
	exitOK           = 0
	exitFailure      = 1
	exitUsage        = 2
	exitInvalidFile  = 3
	exitCannotFactor = 4
	exitOverLimit    = 5
	exitInterrupted  = 130 // as a shell reports SIGINT
)

func exitCode(err error) int {
	if batch, ok := errors.AsType[*batchError](err); ok {
		return batch.code
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case is[*usageError](err),
		is[*gallery.SpecError](err):
		return exitUsage
	case is[*perf.FormatError](err),
		is[*cholesky.FormatError](err), is[*factorfile.Error](err),
		is[*matrixmarket.ParseError](err):
		return exitInvalidFile
	case errors.Is(err, errNoValues), errors.Is(err, errNotSingle),
		is[*cholesky.NotPositiveDefiniteError](err),
		is[*cholesky.SingularError](err), is[*cholesky.NotQuasiDefiniteError](err), errors.Is(err, cholesky.ErrFactorOverflow),
		is[*cholesky.BreakdownError](err),
		errors.Is(err, cholesky.ErrIndefinite),
		is[*crs.NotSquareError](err),
		is[*crs.NotSymmetricError](err),
		is[*crs.NotFiniteError](err):
		return exitCannotFactor
	case is[*crs.LimitError](err):
		return exitOverLimit
	}
	return exitFailure
}

// wayOut is the advice that the libraries cannot give, since it names a flag or a command.
func wayOut(err error) string {
	if e, ok := errors.AsType[*matrixmarket.ParseError](err); ok && e.BothTriangles {
		return "pass --triangle lower or --triangle upper to use one triangle and ignore the other"
	}
	if e, ok := errors.AsType[*crs.NotSymmetricError](err); ok && e.OnlyTriangle != 0 {
		return fmt.Sprintf("pass --triangle %v if it stands for a symmetric matrix", e.OnlyTriangle)
	}
	if is[*cholesky.NotQuasiDefiniteError](err) {
		return "pass --regularization, or let tacho ldl pivot"
	}
	if is[*cholesky.NotPositiveDefiniteError](err) {
		return "tacho ldl solves indefinite matrices"
	}
	return incompleteWayOut(err)
}

// explain returns the whole message for err.
func explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if advice := wayOut(err); advice != "" {
		return err.Error() + "; " + advice
	}
	return err.Error()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// A usageError is a wrong flag or argument.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return &usageError{fmt.Errorf(format, args...)} }
