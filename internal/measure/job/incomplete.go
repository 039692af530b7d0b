package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/scalar"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/ordering"
)

// A preconditioned is a job with a level-k factor.
type preconditioned[T crs.Scalar] struct {
	*typed[T]
	analysis *incomplete.Analysis
	blocks   []ordering.Block
	f        *cholesky.IncompleteFactor[T]
}

// precondition runs every phase up to the solves.
func (j *typed[T]) precondition(ctx context.Context) (*preconditioned[T], error) {
	if err := j.read(ctx); err != nil {
		return nil, err
	}
	analysis, o, err := j.config.AnalyzeIncomplete(ctx, j.a.Matrix.Pattern(), j.Level)
	if err != nil {
		return nil, err
	}
	p, run, layout := &preconditioned[T]{typed: j, analysis: analysis, blocks: o.Blocks()}, j.run, analysis.Layout()
	run.Method, run.Ordering = factor.Cholesky, o.Method().String()
	j.noteLevel(int64(len(layout.Columns)), analysis.Flops())
	run.Notef("blocks", "%d x %d with small subtrees merged, %d non-empty, %d tasks", len(layout.Rows), len(layout.Rows), len(layout.Counts()), analysis.Tasks())
	if run.Page {
		run.DrawMatrix(analysis.Pattern(), j.a.Triangle, graph.Widen(analysis.Perm()))
	}
	run.Draw("the factor U", run.N, func(plot report.Plotter) {
		for i := range int32(run.N) {
			for _, column := range layout.Row(i) {
				plot.Block(int(i), int(i)+1, int(column), int(column)+1)
			}
		}
	})
	if run.Verbose {
		noteBlockTree(run, o)
	}
	if err := p.factor(ctx); err != nil {
		return nil, err
	}
	if run.Shift = new(p.f.Shift()); *run.Shift > 0 {
		run.Notef("shift", "%g times the diagonal was added, after a breakdown", *run.Shift)
	}
	return p, j.prepare(ctx)
}

// noteLevel sets the keys of the factor at --fill-level.
func (j *job) noteLevel(nnz int64, flops float64) {
	j.run.SetCounts(nnz, flops)
	if j.run.Incomplete = (&report.Incomplete{FillLevel: j.Level}); j.Level == incomplete.Complete {
		j.run.Notef("fill level", "-1, the complete factor")
	} else {
		j.run.Notef("fill level", "%d", j.Level)
	}
}

// factor runs the first factorization, and then those of --repeat.
func (p *preconditioned[T]) factor(ctx context.Context, options ...cholesky.Option) (err error) {
	options = append(options, cholesky.WithThreads(p.Files.Threads), cholesky.WithMaxMemory(p.MaxMemory), cholesky.WithIncompleteAnalysis((*cholesky.IncompleteAnalysis)(p.analysis)))
	if p.NoShift {
		options = append(options, cholesky.WithoutShift())
	}
	if p.f, err = cholesky.FactorizeIncomplete(ctx, p.a.Matrix, options...); err != nil {
		return err
	}
	return p.repeat(0, func() error { return p.f.Refactorize(ctx, p.a.Matrix) })
}

// noteSpeedup sets a part of the run beside its serial form.
func (j *job) noteSpeedup(name string, serial, byBlocks float64) {
	if j.run.Speedups == nil {
		j.run.Speedups = make(map[string]float64)
	}
	j.run.Speedups[name] = serial / byBlocks
	j.run.Notef(name, "serial %s, by blocks %s, a speed-up of %.2f", report.Seconds(serial), report.Seconds(byBlocks), serial/byBlocks)
}

func (j *typed[T]) noteDifference(serial, byBlocks crs.Dense[T]) {
	j.run.SerialDifference = new(vectors.LargestDifference(serial.Data, byBlocks.Data))
	j.run.Notef("serial difference", "%g", *j.run.SerialDifference)
}

// iterate solves by conjugate gradients.
func (j *typed[T]) iterate(ctx context.Context) error {
	p, err := j.precondition(ctx)
	if err != nil {
		return err
	}
	outcome, err := p.gradients(ctx)
	if err != nil {
		return err
	}
	outcome.note(j.run)
	j.run.Count(engine.Solving, incomplete.IterationWork[T](p.analysis, outcome.total))
	quality, err := j.measure(ctx, j.b)
	if err == nil {
		err = j.run.Extend(ctx, engine.Checking, p.probe)
	}
	if j.run.SetErrors(quality); err == nil && outcome.failure != nil {
		return &FailedCheck{cmp.Or(j.outOfRange, outcome.failure)}
	}
	if err == nil && j.CompareSerial {
		err = p.compareUnblocked(ctx)
	}
	if err == nil {
		err = j.conclude(ctx, j.x, quality, j.Tolerance)
	}
	if err != nil {
		return err
	}
	return j.write(ctx, j.Output, j.x)
}

// probe looks for singularity with conjugate gradients as the solver. On a singular matrix they grow along a null vector
// until they fail; on any other they need only get under the share of a random vector that lies along one.
func (p *preconditioned[T]) probe(ctx context.Context) error {
	tolerance := max(1e-3/math.Sqrt(float64(1+p.run.N)), 100*scalar.Roundoff[T]())
	nullRow, err := p.checker().NullRow(ctx, func(ctx context.Context, x, b crs.Dense[T]) error {
		rhs := slices.Clone(b.Data)
		clear(x.Data)
		result, err := p.f.ConjugateGradients(ctx, p.a.Matrix, x.Data, rhs, cholesky.WithTolerance(tolerance), cholesky.WithMaxIterations(p.MaxIterations))
		p.run.Spend(engine.Checking, incomplete.IterationWork[T](p.analysis, result.Iterations).Effort())
		if errors.Is(err, cholesky.ErrIndefinite) {
			return factor.ErrOverflow // p'Ap is zero to rounding
		} else if _, ends := errors.AsType[*cholesky.NotConvergedError](err); ends {
			return nil
		}
		return err
	}, nil)
	if err == nil && nullRow >= 0 {
		w := engine.SingularWarning(nullRow, factor.Pivot{})
		p.run.Warnf(w.Kind, "%s", w.Message)
		p.noteRange(p.checker().CheckRange(p.x, p.b, 0))
	}
	return err
}

// iterations is what conjugate gradients did on all right-hand sides.
type iterations struct {
	longest  cholesky.Convergence
	total    int
	residual float64 // the largest
	failure  error   // the first that did not converge, which ends the solve
}

// gradients runs the solve phase.
func (p *preconditioned[T]) gradients(ctx context.Context) (outcome iterations, err error) {
	solve := func(ctx context.Context) error {
		outcome = iterations{}
		column, rhs := vectors.Vector(make([]T, p.x.Rows)), vectors.Vector(make([]T, p.x.Rows))
		for c := 0; c < p.x.Cols && p.x.Rows > 0 && outcome.failure == nil; c++ {
			clear(column.Data)
			vectors.Copy(rhs, vectors.Columns(p.b, c, c+1))
			result, err := p.f.ConjugateGradients(ctx, p.a.Matrix, column.Data, rhs.Data, cholesky.WithTolerance(p.Tolerance), cholesky.WithMaxIterations(p.MaxIterations))
			if err != nil && p.columns() > 1 {
				err = fmt.Errorf("right-hand side %d: %w", c*p.columns()/p.x.Cols+1, err)
			}
			if _, ends := errors.AsType[*cholesky.NotConvergedError](err); err != nil && !ends {
				return err
			}
			vectors.Copy(vectors.Columns(p.x, c, c+1), column)
			outcome.total, outcome.residual, outcome.failure = outcome.total+result.Iterations, max(outcome.residual, result.Residual), err
			if result.Iterations >= outcome.longest.Iterations {
				outcome.longest = result
			}
		}
		return nil
	}
	for r := 0; r <= p.Repeat && err == nil && outcome.failure == nil; r++ {
		err = p.run.Time(ctx, engine.Solving, solve)
	}
	return outcome, err
}

func (o iterations) note(run *report.Run) {
	const printedResiduals = 20
	run.Iterations, run.Residual = &o.longest.Iterations, &o.residual
	run.Notef("true residual", "%.2e of the right-hand side", o.residual)
	for k, residual := range o.longest.History {
		if run.Verbose && (k%(o.longest.Iterations/printedResiduals+1) == 0 || k == o.longest.Iterations) {
			run.Notef(fmt.Sprint("  iteration ", k), "%.2e", residual)
		}
	}
}

// compareUnblocked repeats the factorizations and the solves row by row, on one thread.
func (p *preconditioned[T]) compareUnblocked(ctx context.Context) (err error) {
	serial := *p
	ctx, serial.typed = p.serialCopy(ctx)
	if err = serial.factor(ctx, cholesky.WithoutBlocks()); err == nil {
		_, err = serial.gradients(ctx)
	}
	if err != nil {
		return err
	}
	for _, phase := range serial.run.Phases {
		p.noteSpeedup(phase.Name, phase.Seconds, p.run.Find(phase.Name).Seconds)
	}
	p.noteDifference(serial.x, p.x)
	return nil
}
