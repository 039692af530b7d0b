package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/ordering"
)

// defaultProblem takes a fraction of a second.
const defaultProblem = "gallery:poisson3d:40"

type cholFlags struct {
	factorFlags
}

func newCholCommand(a *app) *cobra.Command {
	flags := new(cholFlags)
	command := &cobra.Command{
		Use:   "chol [FILE...]",
		Short: "Solve a positive definite system, and report each phase against the machine's limits",
		Long: "Read, order, analyze, factor, solve and check each FILE, and report each phase against the model of the machine.\n" +
			"With no FILE, solve the built-in problem " + defaultProblem + ".",
		Example: "  tacho chol stiffness.mtx --rhs load.mtx -o displacement.mtx\n  tacho chol gallery:poisson3d:64 --repeat 3 --json",
		RunE: func(command *cobra.Command, files []string) error {
			if len(files) == 0 {
				files = []string{defaultProblem}
				command.PrintErrln("tacho: no FILE given, so solving the built-in problem", defaultProblem)
			}
			if err := flags.check(files); err != nil {
				return err
			}
			return a.measureEach(command, files, flags.output, func(ctx context.Context, run *report.Run) error {
				in, err := a.openInputs(ctx, run, flags.rhsFile)
				if err != nil {
					return err
				}
				defer in.close()
				if in.isComplex() {
					return chol[complex128](ctx, a, run, flags, in)
				}
				return chol[float64](ctx, a, run, flags, in)
			})
		},
	}
	flags.add(a, command, ordering.Auto)
	return command
}

func chol[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *cholFlags, in inputs) error {
	j, err := readJob[T](ctx, a, run, &flags.factorFlags, in)
	if err != nil {
		return err
	}
	if err := j.analyze(ctx); err != nil {
		return err
	}
	if err := cholOnCPU(ctx, j); err != nil {
		return err
	}
	return j.deliver(ctx, tolerance[T]())
}

func cholOnCPU[T crs.Scalar](ctx context.Context, j *job[T]) error {
	var f *cholesky.Factor[T]
	if err := j.factor(ctx, func(ctx context.Context) (err error) {
		f, err = cholesky.Factorize(ctx, j.matrix, j.options()...)
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) }); err != nil {
		return err
	}
	if err := j.solve(ctx, f); err != nil {
		return err
	}
	countFactor[T](j)
	if err := j.run.Extend(ctx, "check", func(context.Context) error { return j.inspect(f) }); err != nil {
		return err
	}
	if j.flags.compareSerial {
		return compareSerial(ctx, j)
	}
	return nil
}

// A definiteFactor tells what its pivots say.
type definiteFactor interface {
	LogDet() (float64, error)
	SmallestPivot() (cholesky.Pivot, error)
}

// inspect sets the log-determinant, and warns of a tiny pivot.
func (j *job[T]) inspect(f definiteFactor) error {
	logDet, err := f.LogDet()
	if err != nil {
		return err
	}
	j.run.LogDet = &logDet
	pivot, err := f.SmallestPivot()
	if pivot.Tiny {
		j.warnf("%s: the pivot of row %d is tiny, %.3g, or %.1e of its diagonal entry: the matrix is singular to rounding, and the solution may have no correct digit",
			j.run.Matrix, pivot.Row+1, pivot.Value, pivot.Ratio)
	}
	return err
}

// compareSerial repeats the job's factorizations and solves on one thread.
func compareSerial[T crs.Scalar](ctx context.Context, j *job[T]) error {
	serial := &job[T]{app: j.app, run: &report.Run{Progress: j.run.Progress}, flags: j.flags, system: j.system, analysis: j.analysis, b: j.b}
	serial.run.N = j.run.N
	var f *cholesky.Factor[T]
	if err := serial.factor(ctx, func(ctx context.Context) (err error) {
		f, err = cholesky.Factorize(ctx, j.matrix, append(j.options(), cholesky.WithThreads(1))...)
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) }); err != nil {
		return err
	}
	if err := serial.solve(ctx, f); err != nil {
		return err
	}
	for _, name := range []string{"factor", "refactor", "solve"} {
		if one := serial.run.Find(name); one != nil {
			j.run.Notef("serial "+name, "%s, a speed-up of %.2f", report.Seconds(one.Seconds), one.Seconds/j.run.Find(name).Seconds)
		}
	}
	j.run.Notef("serial difference", "%g", largestDifference(serial.x.Data, j.x.Data))
	return nil
}

func largestDifference[T crs.Scalar](x, y []T) (largest float64) {
	for i := range x {
		largest = max(largest, scalar.Abs(x[i]-y[i]))
	}
	return largest
}
