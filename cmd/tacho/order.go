package main

// The commands that look only at the pattern.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/report"
)

func newOrderCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "order FILE...",
		Short: "Order a matrix, and print the fill, the flops and the time",
		Example: "  tacho order stiffness.mtx -o permutation.mtx\n" +
			"  tacho order gallery:poisson3d:40 --ordering all",
		Args: cobra.MinimumNArgs(1),
	}
	s, flags := a.asJob(command, job.Order, orderFlags+" output"), command.Flags()
	flags.Lookup("ordering").Usage += "; all compares them"
	flags.Lookup("output").Usage = "write the permutation to `FILE`: entry k is the row eliminated k-th, from 1"
	orderOneWay := command.RunE
	command.RunE = func(command *cobra.Command, files []string) error {
		if !strings.EqualFold(s.Ordering, "all") {
			return orderOneWay(command, files)
		}
		if s.Ordering = "auto"; s.Output != "" || a.reportFile != "" || a.bench || s.Runs != 1 || len(a.sweep.counts) > 1 {
			return input.Usagef("--ordering all only prints a comparison; choose one method for -o, --report, --bench, --runs or a sweep")
		}
		if err := a.complete(s, len(files)); err != nil {
			return err
		}
		return a.eachFile(command.Context(), files, []string{"fewest flops"}, func(file string) ([]string, error) {
			return a.compareOrderings(command, s, file)
		})
	}
	return command
}

// compareOrderings prints one table, or a JSON line for each method.
func (a *app) compareOrderings(command *cobra.Command, s *job.Settings, file string) ([]string, error) {
	read, err := a.newRun(command, file)
	if err != nil {
		return nil, err
	}
	runs, err := job.OrderEveryWay(command.Context(), s, read)
	if err != nil {
		return nil, err
	}
	table := [][]string{{"ordering", "factor entries", "fill", "flops", "height in blocks", "in rows", "time"}}
	for _, run := range runs {
		if table = append(table, comparisonRow(run)); a.json && err == nil {
			err = a.printRun(command.Context(), a.stdout, run, true)
		}
	}
	if !a.json {
		fmt.Fprintf(a.stdout, "%s: %s rows, %s entries\n", printable(file), humanize.Comma(int64(read.N)), humanize.Comma(int64(*read.NNZA)))
		printTable(a.stdout, table)
	}
	return []string{slices.MinFunc(runs, func(x, y *report.Run) int { return cmp.Compare(*x.Flops, *y.Flops) }).Ordering}, err
}

// comparisonRow gives the fill as the factor's entries over those in a triangle of the matrix.
func comparisonRow(run *report.Run) []string {
	fill := 2 * float64(*run.NNZL) / float64(max(1, *run.NNZA+run.N))
	return []string{
		run.Ordering, humanize.Comma(*run.NNZL), fmt.Sprintf("%.2f", fill), fmt.Sprintf("%.3e", float64(*run.Flops)),
		strconv.Itoa(run.TreeHeight), humanize.Comma(int64(run.EliminationHeight)), report.Seconds(run.Find("order").Seconds),
	}
}

func newSymbolicCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "symbolic FILE...",
		Short: "Describe the factor and its blocks, and predict time and memory, without touching a number",
		Example: "  tacho symbolic stiffness.mtx\n" +
			"  tacho symbolic gallery:poisson3d:40 --ordering nd --fill-level 1 --histogram 1000",
		Args: cobra.MinimumNArgs(1),
	}
	s, flags := a.asJob(command, job.Symbolic, orderFlags+" fill-level precision max-memory scratch"), command.Flags()
	setDefault(command, "fill-level", "-1")
	flags.Lookup("max-memory").Usage = "predict a run out of core under this limit, and refuse a level-k pattern that needs more, such as 8GB"
	flags.Lookup("scratch").Usage = "predict the memory and the times of chol with this `DIR`, whose disk is measured"
	flags.IntVar(&s.Ranks, "ranks", 0, "predict for chol --mpi on `N` ranks; --threads is then for each rank")
	flags.Int64Var(&s.Histogram, "histogram", 0, "also count the blocks by their entries, in bins of this `WIDTH`")
	return command
}
