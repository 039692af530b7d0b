package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

type symbolicFlags struct {
	order     orderFlags
	triangle  crs.Triangle
	maxMemory byteSize
	level     fillLevel
	histogram int64
	ranks     rankCount
	precision precision
}

func newSymbolicCommand(a *app) *cobra.Command {
	flags := &symbolicFlags{level: incomplete.Complete}
	command := &cobra.Command{
		Use:   "symbolic FILE...",
		Short: "Describe the factor and its blocks, and predict time and memory, without touching a number",
		Example: "  tacho symbolic stiffness.mtx\n" +
			"  tacho symbolic gallery:poisson3d:40 --ordering nd --fill-level 1 --histogram 1000",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if _, err := flags.order.options(1); err != nil {
				return err
			}
			if command.Flags().Changed("histogram") && flags.histogram < 1 {
				return usageErrorf("--histogram is %d; expected a width of 1 or more", flags.histogram)
			}
			if flags.ranks > 0 && flags.precision == mixedPrecision {
				return usageErrorf("--ranks predicts a run under --mpi, which has no mixed precision")
			}
			if command.Flags().Changed("threads") {
				a.rankThreads = a.threads
			}
			return a.measureEach(command, files, "", func(ctx context.Context, run *report.Run) error {
				return a.symbolic(ctx, run, flags)
			})
		},
	}
	flags.order.add(command, ordering.Auto)
	flags.level.add(command)
	flags.ranks.add(command)
	flags.precision.add(command)
	addTriangleFlag(command, &flags.triangle)
	a.addReportFlags(command)
	command.Flags().Var(&flags.maxMemory, "max-memory", "refuse a level-k pattern that needs more, such as 8GB (default: the memory available)")
	command.Flags().Int64Var(&flags.histogram, "histogram", 0, "also count the blocks by their entries, in bins of this `WIDTH`")
	return command
}

func (a *app) symbolic(ctx context.Context, run *report.Run, flags *symbolicFlags) error {
	in, err := a.openInputs(ctx, run, "")
	if err != nil {
		return err
	}
	defer in.close()
	request := incomplete.Request{Level: int(flags.level), Threads: a.threads, MaxBytes: int64(flags.maxMemory)}
	if err := run.Extend(ctx, "read", func(context.Context) (err error) {
		request.Pattern, request.Triangle, err = readPattern(in.matrix, flags.triangle)
		return err
	}); err != nil {
		return err
	}
	pattern, triangle := request.Pattern, request.Triangle
	countReadPattern(run, in.matrix, pattern, 0)
	run.N, _ = pattern.Dims()
	run.NNZA = new(fullNNZ(pattern, triangle))

	o, err := flags.order.order(ctx, a, run, pattern, flags.level.orderOptions()...)
	if err != nil {
		return err
	}
	request.Ordered = (*symbolic.Ordered)(o)
	// The supernodes and the prediction are those of tacho chol, which has no banded leaves.
	asChol := cholesky.WithOrdering(o)
	if flags.level != incomplete.Complete && o.Method() == ordering.ND {
		options, err := flags.order.options(a.threads)
		if err != nil {
			return err
		}
		asChol = cholesky.WithOrderOptions(options...)
	}
	var analysis *cholesky.Analysis
	var statistics incomplete.Statistics
	if err := run.Time(ctx, "symbolic", func(ctx context.Context) (err error) {
		if statistics, err = incomplete.Describe(ctx, request); err == nil {
			analysis, err = cholesky.Analyze(ctx, pattern, asChol, cholesky.WithTriangle(triangle), cholesky.WithThreads(a.threads))
		}
		return err
	}); err != nil {
		return err
	}
	run.Count("symbolic", symbolicWork(analysis))
	drawPatterns(run, pattern, triangle, analysis)
	flags.level.note(run, statistics.NNZ, statistics.Flops)
	noteStructure(run, o, analysis, statistics, flags.histogram)
	if a.verbose {
		noteBlockTree(run, o)
		noteSupernodes(run, analysis)
	}
	single, double, doubleBytes := predictOn[float32], predictOn[float64], 8
	if in.isComplex() {
		single, double, doubleBytes = predictOn[complex64], predictOn[complex128], 16
	}
	if flags.precision == doublePrecision {
		return double(a, run, analysis, flags.ranks)
	}
	if err = single(a, run, analysis, flags.ranks); err == nil && flags.precision == mixedPrecision {
		*run.PredictedPeakBytes += int64(doubleBytes * pattern.NNZ()) // the values that refinement reads
	}
	return err
}

func noteStructure(run *report.Run, o *ordering.Ordering, analysis *cholesky.Analysis, statistics incomplete.Statistics, width int64) {
	counts := slices.Sorted(slices.Values(statistics.Counts))
	s := &report.Structure{Supernodes: analysis.Supernodes(), NonemptyBlocks: len(counts)}
	run.Structure = s
	run.Notef("supernodes", "%s in the complete factor", humanize.Comma(int64(s.Supernodes)))
	noteTree(run, o)
	run.Notef("blocks", "%d x %d, %d non-empty", run.Blocks, run.Blocks, s.NonemptyBlocks)
	if len(counts) == 0 {
		return
	}
	s.MinBlockEntries, s.MaxBlockEntries = counts[0], counts[len(counts)-1]
	s.MeanBlockEntries = float64(statistics.NNZ) / float64(len(counts))
	run.Notef("entries per block", "smallest %d, mean %.1f, largest %d", s.MinBlockEntries, s.MeanBlockEntries, s.MaxBlockEntries)
	if width > 0 {
		s.Histogram = histogram(counts, width)
		noteHistogram(run, s.Histogram)
	}
}

// histogram returns the bins of sorted counts, without the empty ones.
func histogram(counts []int64, width int64) (bins []report.Bin) {
	for _, count := range counts {
		if from := count / width * width; len(bins) == 0 || bins[len(bins)-1].From != from {
			bins = append(bins, report.Bin{From: from, To: from + width - 1})
		}
		bins[len(bins)-1].Blocks++
	}
	return bins
}

func noteHistogram(run *report.Run, bins []report.Bin) {
	const longestBar = 40
	most := slices.MaxFunc(bins, func(a, b report.Bin) int { return a.Blocks - b.Blocks }).Blocks
	run.Notef("histogram", "blocks by their entries")
	for _, bin := range bins {
		bar := strings.Repeat("#", (longestBar*bin.Blocks+most-1)/most)
		run.Notef(fmt.Sprintf("  %d to %d", bin.From, bin.To), "%*d %s", len(fmt.Sprint(most)), bin.Blocks, bar)
	}
}
