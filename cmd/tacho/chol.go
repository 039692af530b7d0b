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
			return a.measureInputs(command, files, flags.rhsFile, flags.output, func(ctx context.Context, run *report.Run, in inputs) error {
				return inPrecision(flags.precision, in, chol[float64], chol[complex128], chol[float32], chol[complex64])(ctx, a, run, flags, in)
			})
		},
	}
	flags.add(a, command, ordering.Auto)
	flags.precision.add(command)
	flags.addCond(command)
	flags.addSaveFactor(command)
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
	if j.onGPU() {
		return cholOnGPU(ctx, j)
	}
	if j.onRanks() {
		return cholOnRanks(ctx, j)
	}
	if j.flags.precision == mixedPrecision {
		return cholMixed(ctx, j)
	}
	f, err := j.factorDefinite(ctx)
	if err != nil {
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

// factorDefinite runs the factor and refactor phases of a Cholesky factorization.
func (j *job[T]) factorDefinite(ctx context.Context, more ...cholesky.Option) (f *cholesky.Factor[T], err error) {
	err = j.factor(ctx, func(ctx context.Context) (err error) {
		f, err = cholesky.Factorize(ctx, j.matrix, append(j.options(), more...)...)
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) })
	return f, err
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
	serial := j.serialCopy()
	f, err := serial.factorDefinite(ctx, cholesky.WithThreads(1))
	if err != nil {
		return err
	}
	if err := serial.solve(ctx, f); err != nil {
		return err
	}
	j.noteSpeedUp(serial)
	return nil
}

// serialCopy returns a job on the same analysis and right-hand sides, with a run of its own.
func (j *job[T]) serialCopy() *job[T] {
	serial := &job[T]{app: j.app, run: &report.Run{Progress: j.run.Progress}, flags: new(*j.flags), system: j.system, analysis: j.analysis, b: j.b}
	serial.run.N, serial.flags.cond = j.run.N, false
	return serial
}

func (j *job[T]) noteSpeedUp(serial *job[T]) {
	for _, name := range []string{"factor", "refactor", "solve"} {
		if one := serial.run.Find(name); one != nil {
			j.run.Notef("serial "+name, "%s, a speed-up of %.2f", report.Seconds(one.Seconds), one.Seconds/j.run.Find(name).Seconds)
		}
	}
	j.run.Notef("serial difference", "%g", largestDifference(serial.x.Data, j.x.Data))
}

func largestDifference[T crs.Scalar](x, y []T) (largest float64) {
	for i := range x {
		largest = max(largest, scalar.Abs(x[i]-y[i]))
	}
	return largest
}
