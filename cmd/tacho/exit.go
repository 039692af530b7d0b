package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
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
	case is[*input.UsageError](err), errors.Is(err, errors.ErrUnsupported),
		is[*gallery.SpecError](err):
		return exitUsage
	case is[*perf.FormatError](err),
		is[*cholesky.FormatError](err),
		is[*matrixmarket.ParseError](err):
		return exitInvalidFile
	case errors.Is(err, input.ErrNoValues), errors.Is(err, job.ErrNotSingle), is[*factor.InconsistentError](err),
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

// withoutLDL is the advice on an indefinite matrix, for the commands whose job tacho ldl cannot do.
var withoutLDL = map[string]string{"inverse": "the selected inverse needs a positive definite matrix"}

// wayOut is the advice that the libraries cannot give, since it names a flag or a command.
func (a *app) wayOut(err error) string {
	if e, ok := errors.AsType[*matrixmarket.ParseError](err); ok && e.BothTriangles {
		return "pass --triangle lower or --triangle upper to use one triangle and ignore the other"
	}
	if e, ok := errors.AsType[*crs.NotSymmetricError](err); ok && e.OnlyTriangle != 0 {
		return fmt.Sprintf("pass --triangle %v if it stands for a symmetric matrix; tacho lu solves a triangular one", e.OnlyTriangle)
	} else if s := a.settings[a.command]; ok && s != nil && s.Semidefinite {
		return "--semidefinite takes a Hermitian matrix, and tacho lsq any singular one"
	} else if ok && e.ComplexSymmetric {
		return "tacho ldl solves it, without --quasi-definite"
	} else if ok {
		return "tacho lu solves any square matrix"
	}
	if e, ok := errors.AsType[*crs.LimitError](err); ok && e.Unit == "" {
		if s := a.settings[a.command]; s != nil && s.MaxMemory > 0 && e.Available == s.MaxMemory {
			if strings.Contains(e.What, "outgrown") && s.Scratch == "" && a.command.Flags().Lookup("scratch") != nil {
				return "that limit is --max-memory, and --scratch DIR would keep the factor on a disk, in somewhat more space than that"
			}
			return "that limit is --max-memory"
		}
	}
	switch e, notConverged := errors.AsType[*cholesky.NotConvergedError](err); {
	case is[*job.ChangeError](err):
		return ""
	case is[*crs.NotSquareError](err) && a.command.Flags().Changed("triangle"):
		return "only a square matrix takes --triangle"
	case is[*crs.NotSquareError](err) && a.command.Flags().Lookup("rhs") != nil:
		return "tacho lsq solves least-squares problems"
	case is[*cholesky.SingularError](err) && a.command.Name() == "ldl":
		return "--semidefinite solves a consistent system if the matrix is Hermitian, and tacho lsq any"
	case is[*cholesky.SingularError](err) && a.command.Name() == "solve":
		return "tacho lsq finds the best fit, and --semidefinite solves a consistent symmetric system"
	case isZeroPivot(err) && a.command.Name() == "chol" && !a.settings[a.command].Semidefinite:
		return "--semidefinite solves singular matrices, and tacho ldl indefinite ones"
	case is[*cholesky.NotQuasiDefiniteError](err):
		return "pass --regularization, or let tacho ldl pivot"
	case is[*cholesky.NotPositiveDefiniteError](err), errors.Is(err, cholesky.ErrIndefinite):
		return cmp.Or(withoutLDL[a.command.Name()], "tacho ldl solves indefinite matrices")
	case notConverged && e.Stalled:
		return "rounding errors allow no less, so try a larger --tol, or tacho chol"
	case notConverged:
		return "try a higher --fill-level, more --max-iterations, a larger --tol, or tacho chol"
	case is[*cholesky.BreakdownError](err):
		return "try a higher --fill-level, or leave out --no-shift"
	}
	return ""
}

// explain returns the whole message for err.
func (a *app) explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if advice := a.wayOut(err); advice != "" {
		return err.Error() + "; " + advice
	}
	return err.Error()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isZeroPivot(err error) bool {
	e, ok := errors.AsType[*cholesky.NotPositiveDefiniteError](err)
	return ok && e.Pivot == 0
}
