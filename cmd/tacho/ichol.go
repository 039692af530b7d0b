package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
)

type icholFlags struct {
	incompleteFlags
	tolerance     float64
	maxIterations int
}

func newIcholCommand(a *app) *cobra.Command {
	flags := new(icholFlags)
	command := &cobra.Command{
		Use:   "ichol FILE...",
		Short: "Solve a positive definite system by a level-k incomplete factor and conjugate gradients",
		Example: "  tacho ichol stiffness.mtx --fill-level 1 --rhs load.mtx -o displacement.mtx\n" +
			"  tacho ichol gallery:poisson3d:64 --tol 1e-8 --compare-serial",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			switch err := flags.check(command, files); {
			case err != nil:
				return err
			case !(flags.tolerance > 0) || !scalar.IsFinite(flags.tolerance):
				return usageErrorf("--tol is %g; expected a positive number", flags.tolerance)
			case flags.maxIterations < 0:
				return usageErrorf("--max-iterations is %d; expected 0 or more", flags.maxIterations)
			}
			return a.measureInputs(command, files, flags.rhsFile, flags.output, func(ctx context.Context, run *report.Run, in inputs) error {
				if in.isComplex() {
					return ichol[complex128](ctx, a, run, flags, in)
				}
				return ichol[float64](ctx, a, run, flags, in)
			})
		},
	}
	flags.add(a, command)
	command.Flags().Float64Var(&flags.tolerance, "tol", doubleTolerance, "stop at this relative residual, |b - Ax| / |b| in the 2-norm")
	command.Flags().IntVar(&flags.maxIterations, "max-iterations", incomplete.DefaultMaxIterations, "give up after `N` iterations")
	return command
}

func ichol[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *icholFlags, in inputs) error {
	j, err := analyzeIncomplete[T](ctx, a, run, &flags.incompleteFlags, in)
	if err != nil {
		return err
	}
	f, err := j.factorize(ctx, run)
	if err != nil {
		return err
	}
	j.noteShift(f.Shift())
	if err := j.prepare(ctx); err != nil {
		return err
	}
	outcome, err := j.iterate(ctx, run, f, j.x, flags)
	if err != nil {
		return err
	}
	outcome.note(run, a.verbose)
	run.Count("solve", incomplete.IterationWork[T](j.inner(), outcome.total))
	if err := run.Extend(ctx, "check", func(ctx context.Context) error {
		_, backwardError, err := j.hermitian().Refine(ctx, nil, j.x, j.b, 0, a.threads)
		run.BackwardError = &backwardError
		return err
	}); err != nil {
		return err
	}
	run.Count("check", checkWork(j.system, j.b.Cols))
	listCheckLast(run)
	if outcome.failure != nil {
		return &printedError{outcome.failure}
	}
	if flags.compareSerial {
		if err := j.compareUnblocked(ctx, flags); err != nil {
			return err
		}
	}
	return j.deliver(ctx, flags.tolerance)
}

// iterations is what conjugate gradients did on all right-hand sides.
type iterations struct {
	longest  cholesky.Convergence
	total    int
	residual float64 // the largest
	failure  error   // the first that did not converge, which ends the solve
}

// iterate runs the solve phase.
func (j *incompleteJob[T]) iterate(ctx context.Context, run *report.Run, f *cholesky.IncompleteFactor[T], x crs.Dense[T], flags *icholFlags) (outcome iterations, err error) {
	solve := func(ctx context.Context) error {
		outcome = iterations{}
		column, rhs := refine.Vector(make([]T, x.Rows)), refine.Vector(make([]T, x.Rows))
		for c := 0; c < x.Cols && x.Rows > 0 && outcome.failure == nil; c++ {
			clear(column.Data)
			refine.Copy(rhs, refine.Columns(j.b, c, c+1))
			result, err := f.ConjugateGradients(ctx, j.matrix, column.Data, rhs.Data, cholesky.WithTolerance(flags.tolerance), cholesky.WithMaxIterations(flags.maxIterations))
			if err != nil && x.Cols > 1 {
				err = fmt.Errorf("right-hand side %d: %w", c+1, err)
			}
			if err != nil && !is[*cholesky.NotConvergedError](err) {
				return err
			}
			refine.Copy(refine.Columns(x, c, c+1), column)
			outcome.total, outcome.residual, outcome.failure = outcome.total+result.Iterations, max(outcome.residual, result.Residual), err
			if result.Iterations >= outcome.longest.Iterations {
				outcome.longest = result
			}
		}
		return nil
	}
	for r := 0; r <= flags.repeat && err == nil && outcome.failure == nil; r++ {
		err = run.Time(ctx, "solve", solve)
	}
	return outcome, err
}

func (o iterations) note(run *report.Run, verbose bool) {
	const printedResiduals = 20
	run.Iterations, run.Residual = &o.longest.Iterations, &o.residual
	run.Notef("true residual", "%.2e of the right-hand side", o.residual)
	for k, residual := range o.longest.History {
		if verbose && (k%(o.longest.Iterations/printedResiduals+1) == 0 || k == o.longest.Iterations) {
			run.Notef(fmt.Sprint("  iteration ", k), "%.2e", residual)
		}
	}
}

// compareUnblocked repeats the factorizations and the solves row by row, on one thread.
func (j *incompleteJob[T]) compareUnblocked(ctx context.Context, flags *icholFlags) error {
	serial, x := &report.Run{Progress: j.run.Progress}, crs.NewDense[T](j.x.Rows, j.x.Cols)
	f, err := j.factorize(ctx, serial, cholesky.WithoutBlocks())
	if err != nil {
		return err
	}
	if _, err := j.iterate(ctx, serial, f, x, flags); err != nil {
		return err
	}
	for _, phase := range serial.Phases {
		j.noteSpeedup(phase.Name, phase.Seconds, j.run.Find(phase.Name).Seconds)
	}
	j.noteDifference(x, j.x)
	return nil
}
