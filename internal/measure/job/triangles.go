package job

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/trisolve"
)

// leastTrials keeps the first touch of the workspaces out of the comparison.
const leastTrials = 3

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

// solveTriangles times the solves with a level-k factor, row by row on one thread and by blocks on all.
func (j *typed[T]) solveTriangles(ctx context.Context) error {
	p, err := j.precondition(ctx)
	if err != nil {
		return err
	}
	u, serial, byBlocks, err := p.sweepers(ctx)
	if err != nil {
		return err
	}
	run, perm, b, serialRun := j.run, p.f.Permutation(), j.x, &report.Run{Progress: j.run.Progress}
	for k, i := range perm {
		copy(b.Data[k*b.Stride:][:b.Cols], j.b.Data[i*j.b.Stride:])
	}
	for range max(leastTrials, 1+j.Repeat) {
		if err := serialRun.Time(ctx, engine.Solving, func(ctx context.Context) error { return serial.run(ctx, b) }); err != nil {
			return err
		}
		if err := run.Time(ctx, engine.Solving, func(ctx context.Context) error { return byBlocks.run(ctx, b) }); err != nil {
			return err
		}
	}
	solve, work := run.Find("solve"), incomplete.SolveWork[T](p.analysis, b.Cols)
	solve.Steps = []report.Step{{Name: "forward", Seconds: byBlocks.forward.Seconds()}, {Name: "backward", Seconds: byBlocks.backward.Seconds()}}
	j.noteSpeedup("forward", serial.forward.Seconds(), byBlocks.forward.Seconds())
	j.noteSpeedup("backward", serial.backward.Seconds(), byBlocks.backward.Seconds())
	j.noteSpeedup("solve", serialRun.TotalSeconds(), solve.Seconds)
	j.noteDifference(serial.x, byBlocks.x)

	var quality factor.Refinement
	if err := run.Extend(ctx, engine.Checking, func(ctx context.Context) error {
		forward, forwardErr := refine.Checker[T]{System: refine.System[T]{Matrix: u.ConjTranspose()}}.Refine(ctx, nil, byBlocks.y, b, 0)
		backward, err := refine.Checker[T]{System: refine.System[T]{Matrix: u}}.Refine(ctx, nil, byBlocks.x, byBlocks.y, 0)
		quality = refine.Worse(forward, backward)
		for k, i := range perm {
			copy(j.x.Data[i*j.x.Stride:][:j.x.Cols], byBlocks.x.Data[k*byBlocks.x.Stride:])
		}
		return cmp.Or(forwardErr, err)
	}); err != nil {
		return err
	}
	run.Count(engine.Solving, work)
	run.Count(engine.Checking, work)
	if err := j.conclude(ctx, j.x, quality, engine.Tolerance[T]()); err != nil {
		return err
	}
	if *run.SerialDifference != 0 {
		return &FailedCheck{errors.New("the solution fails its check: the serial solve gives another")}
	}
	return j.write(ctx, j.Output, j.x)
}

// sweepers copies U into the two forms of the solves, as part of the factor phase.
func (p *preconditioned[T]) sweepers(ctx context.Context) (u *crs.Matrix[T], serial, byBlocks *sweeper[T], err error) {
	// U and its transpose have wide indices, the solvers narrow ones. Each solver has y, x and a workspace.
	size := int64(scalar.Size[T]())
	if err := engine.CheckMemory("the comparison of the solves", p.f.Analysis().NNZ()*(4*size+24)+6*size*int64(len(p.x.Data)), p.MaxMemory); err != nil {
		return nil, nil, nil, err
	}
	prepare := func(threads int) (*sweeper[T], error) {
		s, err := trisolve.NewCompressed(u, crs.Upper, trisolve.WithBlocks(p.blocks), trisolve.WithBlockColumns(p.Width), trisolve.WithThreads(threads))
		return &sweeper[T]{s, crs.NewDense[T](p.x.Rows, p.x.Cols), crs.NewDense[T](p.x.Rows, p.x.Cols), math.MaxInt64, math.MaxInt64}, err
	}
	err = p.run.Extend(ctx, engine.Factoring, func(context.Context) (err error) {
		if u, err = p.f.U(); err == nil {
			serial, err = prepare(1)
		}
		if err == nil {
			byBlocks, err = prepare(p.Files.Threads)
		}
		return err
	})
	return u, serial, byBlocks, err
}
