package job

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

// The jobs that touch no numbers.

// withPattern reads the pattern of the matrix.
func (s *Settings) withPattern(ctx context.Context, run *report.Run, body func(context.Context, *job, *crs.Pattern) error) error {
	return s.with(ctx, run, false, func(ctx context.Context, j *job) error {
		var p *crs.Pattern
		if err := run.Extend(ctx, engine.Reading, func(ctx context.Context) (err error) {
			if p, j.config.Triangle, err = input.Pattern(j.matrix, s.Triangle); err != nil {
				return err
			}
			return j.noteMatrix(ctx, p, j.config.Triangle, 0)
		}); err != nil {
			return err
		}
		return j.eachRun(ctx, func(ctx context.Context, j *job) error { return body(ctx, j, p) })
	})
}

// order runs the order phase, and sets the keys that it decides.
func order(ctx context.Context, run *report.Run, c *method.Config, p *crs.Pattern) (*ordering.Ordering, error) {
	o, err := c.Order(engine.Watched(ctx, run), p)
	if err != nil {
		return nil, err
	}
	run.SetCounts(o.NNZ(), o.Flops())
	run.Ordering, run.Tree = o.Method().String(), &report.Tree{EliminationHeight: o.EliminationHeight(), TreeHeight: o.Height(), Blocks: len(o.Blocks())}
	if run.Notef("tree height", "%d in blocks, %s in rows", run.TreeHeight, humanize.Comma(int64(run.EliminationHeight))); run.Verbose {
		noteBlockTree(run, o)
	}
	return o, nil
}

// Order orders a matrix, and writes the permutation.
func Order(ctx context.Context, s *Settings, run *report.Run) error {
	return s.withPattern(ctx, run, func(ctx context.Context, j *job, p *crs.Pattern) error {
		s, run := j.Settings, j.run
		o, err := order(ctx, run, &j.config, p)
		if err != nil || !run.Page && s.Output == "" {
			return err
		}
		perm, rows := o.Permutation(), crs.NewDense[float64](run.N, 1)
		for k, row := range perm {
			rows.Data[k] = float64(row + 1)
		}
		run.DrawMatrix(p, j.config.Triangle, perm)
		return writeDense(ctx, s.Out, s.Output, rows, matrixmarket.WithField(matrixmarket.Integer))
	})
}

// OrderEveryWay reads a file once, and returns a run for each method.
func OrderEveryWay(ctx context.Context, s *Settings, read *report.Run) (runs []*report.Run, err error) {
	err = s.withPattern(ctx, read, func(ctx context.Context, j *job, p *crs.Pattern) error {
		for _, m := range []ordering.Method{ordering.ND, ordering.AMD, ordering.RCM, ordering.Natural} {
			run := &report.Run{Progress: read.Progress, Result: read.Result}
			run.Phases, j.config.OrderOptions = slices.Clone(read.Phases), append(j.config.OrderOptions, ordering.WithMethod(m))
			if _, err := order(ctx, run, &j.config, p); err != nil {
				return err
			}
			run.PeakRSSBytes, runs = memory.PeakRSS(), append(runs, run)
		}
		return nil
	})
	return runs, err
}

// Symbolic describes the factor at --fill-level, and predicts a run of chol.
func Symbolic(ctx context.Context, s *Settings, run *report.Run) error {
	return s.withPattern(ctx, run, func(ctx context.Context, j *job, p *crs.Pattern) error {
		run, config := j.run, j.config
		o, err := order(ctx, run, config.AtLevel(s.Level), p)
		if err != nil {
			return err
		}
		if s.Level == incomplete.Complete || o.Method() != ordering.ND { // else chol would order without banded leaves
			config.Ordering = o
		}
		var analysis *symbolic.Analysis
		var statistics incomplete.Statistics
		counting, described := tally.Start(ctx)
		if err := run.Time(counting, engine.Analyzing, func(ctx context.Context) (err error) {
			if statistics, err = incomplete.Describe(ctx, config.Request(p, o, s.Level)); err == nil {
				analysis, err = config.Analyze(ctx, p)
			}
			return err
		}); err != nil {
			return err
		}
		run.Count(engine.Analyzing, method.SymbolicWork(analysis))
		run.Spend(engine.Analyzing, described.Counts())
		run.DrawAnalysis(analysis)
		j.noteLevel(statistics.NNZ, statistics.Flops)
		if noteStructure(run, analysis, statistics, s.Histogram); run.Verbose {
			noteSupernodes(run, analysis)
		}
		switch isComplex, isDouble := j.matrix.IsComplex(), s.Precision == Double; {
		case isComplex && isDouble:
			return predict[complex128](ctx, j, analysis)
		case isComplex:
			return predict[complex64](ctx, j, analysis)
		case isDouble:
			return predict[float64](ctx, j, analysis)
		}
		return predict[float32](ctx, j, analysis)
	})
}

// What a run of chol holds beside its matrix, analysis and factor, as measured.
const (
	programBytes = 16 << 20
	// checkVectors are the solution, the right-hand side, the residual, the row sums and the diagonal twice.
	checkVectors = 6
	// outlineBytesPerRow are what rank 0 keeps of an analysis, with the buffers of its messages.
	outlineBytesPerRow = 32
)

// predict sets the predicted keys for a factor in the type T.
func predict[T crs.Scalar](ctx context.Context, j *job, a *symbolic.Analysis) error {
	size, n, entries := int64(scalar.Size[T]()), int64(j.run.N), int64(a.Pattern().NNZ())
	held := programBytes + 8*n + (8+size)*entries
	if j.Precision == Mixed {
		held += 2 * size * entries // the values that refinement reads
	}
	// The ordering's workspaces are gone before the factor exists, but are the peak where there is little fill.
	ordered := held + method.OrderingBytesPerRow*n + method.OrderingBytesPerEntry*entries
	if j.Ranks > 0 {
		return predictOnRanks[T](j, (*cholesky.Analysis)(a), func(shareBytes int64) int64 {
			return max(ordered, programBytes+shareBytes+(outlineBytesPerRow+checkVectors*size)*n)
		})
	}
	peak := func(factorBytes int64) int64 {
		return max(ordered, held+a.Tree().Bytes()+a.Entries().Bytes()+factorBytes+checkVectors*n*size)
	}
	prediction, err := cholesky.Predict[T]((*cholesky.Analysis)(a), cholesky.WithThreads(j.Files.Threads))
	setPrediction(j.run, peak(prediction.Bytes), prediction.Seconds)
	j.run.Forecast = method.Forecast[T](a, factor.Cholesky, 1)
	j.run.Forecast[engine.Analyzing] = method.SymbolicWork(a).Effort()
	if j.Precision == Mixed {
		solve := j.run.Forecast[engine.Solving]
		j.run.Forecast[engine.Solving] = append(solve, engine.ProductEffort[float64]("residual", a.Pattern(), 1)...).Times(1 + engine.UsualMixedSteps)
	}
	if b := (budget{held - programBytes + codeBytes() + runtimeBytes + unseenBytes + a.Tree().Bytes() + a.Entries().Bytes() + vectorBytes[T](j.run.N, 1), peak(0)}); err == nil && j.MaxMemory > 0 && prediction.Bytes > b.factorBytes(j.MaxMemory) {
		err = predictScratch[T](j, a, b, prediction.Bytes)
	}
	if err == nil && j.surveys() && j.choosesOrdering() {
		j.run.Survey.Reordered, err = advice.Reorder[T](ctx, a, factor.Cholesky, 1, j.Files.Threads)
	}
	return err
}

func setPrediction(run *report.Run, peakBytes int64, predict func(*perf.Model) (float64, error)) {
	run.PredictedPeakBytes, run.Predict = &peakBytes, func(m *perf.Model) error {
		seconds, err := predict(m)
		run.PredictedFactorSeconds = &seconds
		return err
	}
}
