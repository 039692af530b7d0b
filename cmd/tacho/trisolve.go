package main

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/sparseblock"
	"github.com/tacho-solver/tacho/trisolve"
)

// leastTrials keeps the first touch of the workspaces out of the comparison.
const leastTrials = 3

type trisolveFlags struct {
	incompleteFlags
	width int
}

func newTrisolveCommand(a *app) *cobra.Command {
	flags := new(trisolveFlags)
	command := &cobra.Command{
		Use:   "trisolve FILE...",
		Short: "Time the triangular solves of a level-k factor, serial against task-parallel",
		Long: "Compute the level-k factor U of each FILE, then solve U'y = b and Ux = y, row by row on one thread and by blocks\n" +
			"on all. The solution is that of U'U x = b, which is that of Ax = b only at --fill-level -1.",
		Example: "  tacho trisolve gallery:poisson3d:64 --fill-level 1 --nrhs 16 --nb 8",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if err := flags.check(command, files); err != nil {
				return err
			}
			if flags.width < 1 {
				return usageErrorf("--nb is %d; expected 1 or more", flags.width)
			}
			return a.measureInputs(command, files, flags.rhsFile, flags.output, func(ctx context.Context, run *report.Run, in inputs) error {
				if in.isComplex() {
					return solveTriangles[complex128](ctx, a, run, flags, in)
				}
				return solveTriangles[float64](ctx, a, run, flags, in)
			})
		},
	}
	flags.add(a, command)
	command.Flags().Lookup("compare-serial").Hidden = true // it always does
	command.Flags().IntVar(&flags.width, "nb", sparseblock.DefaultWidth, "solve `N` right-hand sides to a block")
	return command
}

// A sweeper is one form of the solves U'y = b and Ux = y, with its best times.
type sweeper[T crs.Scalar] struct {
	*trisolve.Compressed[T]
	y, x              crs.Dense[T]
	forward, backward time.Duration
}

func (s *sweeper[T]) run(ctx context.Context, b crs.Dense[T]) error {
	start := time.Now()
	if err := s.SolveTransposedMany(ctx, s.y, b); err != nil {
		return err
	}
	middle := time.Now()
	err := s.SolveMany(ctx, s.x, s.y)
	s.forward, s.backward = min(s.forward, max(middle.Sub(start), 1)), min(s.backward, max(time.Since(middle), 1))
	return err
}

func solveTriangles[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *trisolveFlags, in inputs) error {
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
	u, serial, byBlocks, err := j.sweepers(ctx, f, flags.width)
	if err != nil {
		return err
	}
	perm, b, serialRun := f.Permutation(), j.x, &report.Run{Progress: run.Progress}
	for k, i := range perm {
		copy(b.Data[k*b.Stride:][:b.Cols], j.b.Data[i*j.b.Stride:])
	}
	for range max(leastTrials, 1+flags.repeat) {
		if err := serialRun.Time(ctx, "solve", func(ctx context.Context) error { return serial.run(ctx, b) }); err != nil {
			return err
		}
		if err := run.Time(ctx, "solve", func(ctx context.Context) error { return byBlocks.run(ctx, b) }); err != nil {
			return err
		}
	}
	run.Count("solve", incomplete.SolveWork[T](j.inner(), b.Cols))
	run.Step("solve", "forward", byBlocks.forward)
	run.Step("solve", "backward", byBlocks.backward)
	j.noteSpeedup("forward", serial.forward.Seconds(), byBlocks.forward.Seconds())
	j.noteSpeedup("backward", serial.backward.Seconds(), byBlocks.backward.Seconds())
	j.noteSpeedup("solve", serialRun.TotalSeconds(), run.Find("solve").Seconds)
	j.noteDifference(serial.x, byBlocks.x)

	if err := run.Extend(ctx, "check", func(context.Context) error {
		run.BackwardError = new(max(productError(u.ConjTranspose(), byBlocks.y, b), productError(u, byBlocks.x, byBlocks.y)))
		for k, i := range perm {
			copy(j.x.Data[i*j.x.Stride:][:j.x.Cols], byBlocks.x.Data[k*byBlocks.x.Stride:])
		}
		return ctx.Err()
	}); err != nil {
		return err
	}
	run.Count("check", incomplete.SolveWork[T](j.inner(), b.Cols))
	listCheckLast(run)
	if *run.SerialDifference != 0 {
		return &printedError{errors.New("the solution fails its check: the serial solve gives another")}
	}
	return j.deliver(ctx, tolerance[T]())
}

// sweepers copies U into the two forms of the solves, as part of the factor phase.
func (j *incompleteJob[T]) sweepers(ctx context.Context, f *cholesky.IncompleteFactor[T], width int) (u *crs.Matrix[T], serial, byBlocks *sweeper[T], err error) {
	// U and its transpose have wide indices, the solvers narrow ones. Each solver has y, x and a workspace.
	size := float64(scalar.Size[T]())
	needed, available, fits := memlimit.Fits(float64(j.structure.NNZ())*(4*size+24) + 6*size*float64(len(j.x.Data)))
	if j.flags.maxMemory > 0 {
		available, fits = int64(j.flags.maxMemory), needed <= int64(j.flags.maxMemory)
	}
	if !fits {
		return nil, nil, nil, &crs.LimitError{What: "the comparison of the solves", Needed: needed, Available: available}
	}
	prepare := func(threads int) (*sweeper[T], error) {
		s, err := trisolve.NewCompressed(u, crs.Upper, trisolve.WithBlocks(j.ordering.Blocks()), trisolve.WithBlockColumns(width), trisolve.WithThreads(threads))
		return &sweeper[T]{s, crs.NewDense[T](j.x.Rows, j.x.Cols), crs.NewDense[T](j.x.Rows, j.x.Cols), math.MaxInt64, math.MaxInt64}, err
	}
	err = j.run.Extend(ctx, "factor", func(context.Context) (err error) {
		if u, err = f.U(); err != nil {
			return err
		}
		if serial, err = prepare(1); err != nil {
			return err
		}
		byBlocks, err = prepare(j.threads)
		return err
	})
	return u, serial, byBlocks, err
}

// productError returns the backward error of X in T X = B. A system without a triangle takes its matrix as it is.
func productError[T crs.Scalar](t *crs.Matrix[T], x, b crs.Dense[T]) float64 {
	_, backwardError, _ := refine.System[T]{Matrix: t}.Refine(context.Background(), nil, x, b, 0, 1)
	return backwardError
}
