package main

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/task"
	"github.com/tacho-solver/tacho/ordering"
)

// A job takes one matrix from its file to a checked solution. A command calls its steps in order, with its own
// factorization between analyze and solve.
type job[T crs.Scalar] struct {
	*app
	run   *report.Run
	flags *factorFlags

	system[T]
	ordering *ordering.Ordering // dropped by analyze
	analysis *cholesky.Analysis
	b, x     crs.Dense[T]
	solved   factorization[T] // kept only for --save-factor
}

// inputs are the open files of a job.
type inputs struct{ matrix, rhs *input }

// openInputs reads the headers, which tell the type to compute in. The caller closes the inputs.
func (a *app) openInputs(ctx context.Context, run *report.Run, rhsFile string) (in inputs, err error) {
	err = run.Time(ctx, "read", func(context.Context) (err error) {
		if in.matrix, err = a.open(ctx, run.Matrix); err == nil && rhsFile != "" {
			in.rhs, err = a.openFile(ctx, rhsFile)
		}
		return err
	})
	if err != nil {
		in.close()
	}
	return in, err
}

// measureInputs is measureEach for a job on the open inputs of each file.
func (a *app) measureInputs(command *cobra.Command, files []string, rhsFile, output string, job func(context.Context, *report.Run, inputs) error) error {
	return a.measureEach(command, files, output, func(ctx context.Context, run *report.Run) error {
		in, err := a.openInputs(ctx, run, rhsFile)
		if err != nil {
			return err
		}
		defer in.close()
		return job(ctx, run, in)
	})
}

func (in inputs) isComplex() bool {
	return in.matrix.isComplex() || in.rhs != nil && in.rhs.isComplex()
}

func (in inputs) close() {
	for _, file := range []*input{in.matrix, in.rhs} {
		if file != nil {
			file.close()
		}
	}
}

// readJob reads the matrix, and the right-hand sides if they are in a file.
func readJob[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *factorFlags, in inputs) (*job[T], error) {
	switch {
	case scalar.IsSingle[T]() && scalar.IsComplex[T]():
		return readSingleJob[T, complex128](ctx, a, run, flags, in)
	case scalar.IsSingle[T]():
		return readSingleJob[T, float64](ctx, a, run, flags, in)
	}
	j := &job[T]{app: a, run: run, flags: flags}
	run.Precision = string(flags.precision)
	if err := run.Extend(ctx, "read", func(context.Context) (err error) {
		if j.system, err = readSystem[T](in.matrix, flags.triangle); err != nil {
			return err
		}
		if run.N, _ = j.matrix.Dims(); in.rhs != nil {
			j.b, err = readRightHandSides[T](in.rhs, run.N)
		}
		run.NNZA = new(fullNNZ(j.matrix.Pattern(), j.triangle))
		return err
	}); err != nil {
		return nil, err
	}
	countRead(run, in.matrix, j.matrix)
	return j, nil
}

// analyze runs the order and symbolic phases.
func (j *job[T]) analyze(ctx context.Context, more ...ordering.Option) (err error) {
	pattern := j.matrix.Pattern()
	if j.ordering, err = j.flags.order.order(ctx, j.app, j.run, pattern, more...); err != nil {
		return err
	}
	if j.verbose {
		noteBlockTree(j.run, j.ordering)
	}
	if err := j.run.Time(ctx, "symbolic", func(ctx context.Context) error {
		j.analysis, err = cholesky.Analyze(ctx, pattern, cholesky.WithOrdering(j.ordering), cholesky.WithTriangle(j.triangle), cholesky.WithThreads(j.threads))
		j.ordering = nil
		return err
	}); err != nil {
		return err
	}
	j.run.Count("symbolic", symbolicWork(j.analysis))
	if j.verbose {
		noteSupernodes(j.run, j.analysis)
	}
	drawPatterns(j.run, pattern, j.triangle, j.analysis)
	return nil
}

// options returns the options of a factorization on the job's analysis.
func (j *job[T]) options() []cholesky.Option {
	return []cholesky.Option{cholesky.WithAnalysis(j.analysis), cholesky.WithThreads(j.threads), cholesky.WithMaxMemory(int64(j.flags.maxMemory))}
}

// releaseEntries is the size of a factor from which the garbage of the earlier phases is worth a collection.
const releaseEntries = 4 << 20

// factor times the first factorization, and then the refactorizations of --repeat.
func (j *job[T]) factor(ctx context.Context, first, again func(context.Context) error) error {
	if err := j.run.Time(ctx, "factor", func(ctx context.Context) error {
		if j.analysis.NNZ() > releaseEntries && !j.onGPU() {
			task.Step(ctx, "return memory")
			debug.FreeOSMemory()
		}
		return first(ctx)
	}); err != nil {
		return err
	}
	for range j.flags.repeat {
		if err := j.run.Time(ctx, "refactor", again); err != nil {
			return err
		}
	}
	return nil
}

// countFactor counts the work of a complete factorization, and of its solves, that stores the type S.
func countFactor[S, T crs.Scalar](j *job[T]) {
	j.run.Count("factor", factorWork[S](j.analysis))
	j.run.Count("refactor", factorWork[S](j.analysis))
	j.run.Count("solve", solveWork[S](j.analysis.Len(), j.analysis.NNZ(), j.b.Cols))
}
