package main

// The steps that ichol and trisolve share.

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/ordering"
)

// incompleteFlags are the flags of the commands that compute a level-k factor.
type incompleteFlags struct {
	factorFlags
	level   fillLevel
	noShift bool
}

func (f *incompleteFlags) add(a *app, command *cobra.Command) {
	f.factorFlags.add(a, command, ordering.ND)
	f.level.add(command)
	command.Flags().BoolVar(&f.noShift, "no-shift", false, "fail on a breakdown, and do not retry with a larger diagonal")
	command.Flags().Lookup("refine").Hidden = true
}

func (f *incompleteFlags) check(command *cobra.Command, files []string) error {
	if command.Flags().Changed("refine") {
		return usageErrorf("--refine is for complete factors, and tacho %s does not refine", command.Name())
	}
	return f.factorFlags.check(files)
}

// An incompleteJob is a job with a level-k factor.
type incompleteJob[T crs.Scalar] struct {
	*job[T]
	structure *cholesky.IncompleteAnalysis
	options   []cholesky.Option
}

// analyzeIncomplete runs the read, order and symbolic phases.
func analyzeIncomplete[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *incompleteFlags, in inputs) (*incompleteJob[T], error) {
	read, err := readJob[T](ctx, a, run, &flags.factorFlags, in)
	if err != nil {
		return nil, err
	}
	j, pattern := &incompleteJob[T]{job: read}, read.matrix.Pattern()
	if j.ordering, err = flags.order.order(ctx, a, run, pattern, flags.level.orderOptions()...); err != nil {
		return nil, err
	}
	j.options = []cholesky.Option{cholesky.WithThreads(a.threads), cholesky.WithMaxMemory(int64(flags.maxMemory))}
	if err := run.Time(ctx, "symbolic", func(ctx context.Context) (err error) {
		j.structure, err = cholesky.AnalyzeIncomplete(ctx, pattern, append(j.options,
			cholesky.WithOrdering(j.ordering), cholesky.WithTriangle(j.triangle), cholesky.WithFillLevel(int(flags.level)))...)
		return err
	}); err != nil {
		return nil, err
	}
	if j.options = append(j.options, cholesky.WithIncompleteAnalysis(j.structure)); flags.noShift {
		j.options = append(j.options, cholesky.WithoutShift())
	}
	run.Count("symbolic", j.inner().SymbolicWork())
	flags.level.note(run, j.structure.NNZ(), j.inner().Flops())
	layout := j.inner().Layout()
	run.Notef("blocks", "%d x %d with small subtrees merged, %d non-empty, %d tasks", len(layout.Rows), len(layout.Rows), len(layout.Counts()), j.inner().Tasks())
	if run.Page {
		run.DrawMatrix(pattern, j.triangle, j.structure.Permutation())
		run.Draw("the factor U", run.N, func(p report.Plotter) {
			for i := range int32(run.N) {
				for _, column := range layout.Row(i) {
					p.Block(int(i), int(i)+1, int(column), int(column)+1)
				}
			}
		})
	}
	if a.verbose {
		noteBlockTree(run, j.ordering)
	}
	return j, nil
}

func (j *incompleteJob[T]) inner() *incomplete.Analysis { return (*incomplete.Analysis)(j.structure) }

// factorize times the first factorization, and then the refactorizations of --repeat.
func (j *incompleteJob[T]) factorize(ctx context.Context, run *report.Run, more ...cholesky.Option) (f *cholesky.IncompleteFactor[T], err error) {
	err = run.Time(ctx, "factor", func(ctx context.Context) (err error) {
		f, err = cholesky.FactorizeIncomplete(ctx, j.matrix, append(more, j.options...)...)
		return err
	})
	for r := 0; r < j.flags.repeat && err == nil; r++ {
		err = run.Time(ctx, "refactor", func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) })
	}
	run.Count("factor", incomplete.FactorWork[T](j.inner()))
	run.Count("refactor", incomplete.FactorWork[T](j.inner()))
	return f, err
}

func (j *incompleteJob[T]) noteShift(shift float64) {
	if j.run.Shift = &shift; shift > 0 {
		j.run.Notef("shift", "%g times the diagonal was added, after a breakdown", shift)
	}
}

// noteSpeedup sets a part of the run beside its serial form.
func (j *incompleteJob[T]) noteSpeedup(name string, serial, byBlocks float64) {
	if j.run.Speedups == nil {
		j.run.Speedups = make(map[string]float64)
	}
	j.run.Speedups[name] = serial / byBlocks
	j.run.Notef(name, "serial %s, by blocks %s, a speed-up of %.2f", report.Seconds(serial), report.Seconds(byBlocks), serial/byBlocks)
}

func (j *incompleteJob[T]) noteDifference(serial, byBlocks crs.Dense[T]) {
	j.run.SerialDifference = new(largestDifference(serial.Data, byBlocks.Data))
	j.run.Notef("serial difference", "%g", *j.run.SerialDifference)
}

// listCheckLast moves the check phase, which began with the right-hand sides, to the end.
func listCheckLast(run *report.Run) {
	check := run.Find("check")
	run.Phases = append(slices.DeleteFunc(run.Phases, func(p *report.Phase) bool { return p == check }), check)
}

// incompleteWayOut is wayOut for the errors of a level-k factor and of conjugate gradients.
func incompleteWayOut(err error) string {
	e, notConverged := errors.AsType[*cholesky.NotConvergedError](err)
	switch {
	case notConverged && e.Stalled:
		return "rounding errors allow no less, so try a larger --tol, or tacho chol"
	case notConverged:
		return "try a higher --fill-level, more --max-iterations, a larger --tol, or tacho chol"
	case is[*cholesky.BreakdownError](err):
		return "try a higher --fill-level, or leave out --no-shift"
	case errors.Is(err, cholesky.ErrIndefinite):
		return "tacho ldl solves indefinite matrices"
	}
	return ""
}
