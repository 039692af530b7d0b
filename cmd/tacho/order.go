package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

type orderCommand struct {
	*app
	flags    orderFlags
	triangle crs.Triangle
	output   string
}

func newOrderCommand(a *app) *cobra.Command {
	c := &orderCommand{app: a}
	command := &cobra.Command{
		Use:   "order FILE...",
		Short: "Order a matrix, and print the fill, the flops and the time",
		Example: "  tacho order stiffness.mtx -o permutation.mtx\n" +
			"  tacho order gallery:poisson3d:40 --ordering all",
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	c.flags.add(command, ordering.Auto)
	command.Flags().Lookup("ordering").Usage = orderingUsage + "; all compares them"
	command.Flags().StringVarP(&c.output, "output", "o", "", "write the permutation to `FILE`: entry k is the row eliminated k-th, from 1")
	addTriangleFlag(command, &c.triangle)
	a.addReportFlags(command)
	return command
}

func (c *orderCommand) run(command *cobra.Command, files []string) error {
	all := strings.EqualFold(c.flags.method, "all")
	if all {
		c.flags.method = ordering.Auto.String()
	}
	if _, err := c.flags.options(1); err != nil {
		return err
	}
	switch {
	case all && (c.output != "" || c.reportFile != "" || c.bench):
		return usageErrorf("--ordering all only prints a comparison; choose one method for -o, --report or --bench")
	case all:
		return c.eachFile(command.Context(), files, []string{"fewest flops"}, func(file string) ([]string, error) {
			return c.compare(command.Context(), file)
		})
	case c.output != "" && len(files) > 1:
		return usageErrorf("-o takes the permutation of one FILE, and there are %d", len(files))
	}
	if err := checkOutputName(c.output); err != nil {
		return err
	}
	return c.measureEach(command, files, c.output, c.orderOne)
}

func (c *orderCommand) read(ctx context.Context, run *report.Run) (pattern *crs.Pattern, triangle crs.Triangle, err error) {
	in, err := c.openInputs(ctx, run, "")
	if err != nil {
		return nil, 0, err
	}
	defer in.close()
	if err := run.Extend(ctx, "read", func(context.Context) (err error) {
		pattern, triangle, err = readPattern(in.matrix, c.triangle)
		return err
	}); err != nil {
		return nil, 0, err
	}
	countReadPattern(run, in.matrix, pattern, 0)
	run.N, _ = pattern.Dims()
	run.NNZA = new(fullNNZ(pattern, triangle))
	return pattern, triangle, nil
}

func (c *orderCommand) orderOne(ctx context.Context, run *report.Run) error {
	pattern, triangle, err := c.read(ctx, run)
	if err != nil {
		return err
	}
	o, err := c.flags.order(ctx, c.app, run, pattern)
	if err != nil {
		return err
	}
	noteTree(run, o)
	if c.verbose {
		noteBlockTree(run, o)
	}
	if run.Page {
		run.DrawMatrix(pattern, triangle, o.Permutation())
	}
	if c.output == "" {
		return nil
	}
	rows := crs.Dense[float64]{Rows: run.N, Cols: 1, Stride: 1, Data: make([]float64, run.N)}
	for k, row := range o.Permutation() {
		rows.Data[k] = float64(row + 1)
	}
	return writeDense(ctx, c.app, c.output, rows, matrixmarket.WithField(matrixmarket.Integer))
}

func noteTree(run *report.Run, o *ordering.Ordering) {
	run.Tree = &report.Tree{EliminationHeight: o.EliminationHeight(), TreeHeight: o.Height(), Blocks: len(o.Blocks())}
	run.Notef("tree height", "%d in blocks, %s in rows", run.TreeHeight, humanize.Comma(int64(run.EliminationHeight)))
}

// compare reads a file once and orders it by every method. It prints one table, or a JSON line for each method.
func (c *orderCommand) compare(ctx context.Context, file string) ([]string, error) {
	read := &report.Run{Progress: c.progress(), Result: report.Result{
		Schema: report.Schema, Command: "order", Matrix: file, Threads: c.threads, CPU: perf.CPU()}}
	pattern, _, err := c.read(ctx, read)
	if err != nil {
		return nil, err
	}
	table := [][]string{{"ordering", "factor entries", "fill", "flops", "height in blocks", "in rows", "time"}}
	var best *report.Run
	var lines []*report.Run
	for _, method := range []ordering.Method{ordering.ND, ordering.AMD, ordering.RCM, ordering.Natural} {
		run := &report.Run{Progress: read.Progress, Result: read.Result}
		run.Phases = slices.Clone(read.Phases)
		o, err := c.flags.order(ctx, c.app, run, pattern, ordering.WithMethod(method))
		if err != nil {
			return nil, err
		}
		noteTree(run, o)
		run.PeakRSSBytes = memlimit.PeakRSS()
		if table = append(table, comparisonRow(run)); best == nil || *run.Flops < *best.Flops {
			best = run
		}
		if c.json {
			lines = append(lines, run)
		}
	}
	for _, run := range lines { // after the last peak, which a calibration would raise
		if err := c.finish(ctx, c.stdout, run); err != nil {
			return nil, err
		}
	}
	if !c.json {
		fmt.Fprintf(c.stdout, "%s: %s rows, %s entries\n", printable(file), humanize.Comma(int64(read.N)), humanize.Comma(int64(*read.NNZA)))
		printTable(c.stdout, table)
	}
	return []string{best.Ordering}, nil
}

// comparisonRow gives the fill as the factor's entries over those in a triangle of the matrix.
func comparisonRow(run *report.Run) []string {
	fill := 2 * float64(*run.NNZL) / float64(max(1, *run.NNZA+run.N))
	return []string{
		run.Ordering, humanize.Comma(*run.NNZL), fmt.Sprintf("%.2f", fill), fmt.Sprintf("%.3e", float64(*run.Flops)),
		strconv.Itoa(run.TreeHeight), humanize.Comma(int64(run.EliminationHeight)), report.Seconds(run.Find("order").Seconds),
	}
}
