package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/tacho-solver/tacho/internal/report"
)

// figures are one solver's seconds and bytes on one matrix, in the order of their headings.
type figures [5]float64

const (
	headings       = "total s\tanalyze s\trefactor s\tsolve s\tpeak MB"
	refactor, peak = 2, 4
)

func figuresOf(r *report.Result) figures {
	seconds := map[string]float64{}
	for _, p := range r.Phases {
		seconds[p.Name] = p.Seconds
	}
	analyze := seconds["order"] + seconds["symbolic"]
	return figures{analyze + seconds["factor"] + seconds["solve"], analyze, seconds["refactor"], seconds["solve"], float64(r.PeakRSSBytes) / 1e6}
}

// best returns the least of each figure.
func best(runs ...figures) figures {
	least := runs[0]
	for _, run := range runs {
		for i := range least {
			least[i] = min(least[i], run[i])
		}
	}
	return least
}

// A comparison holds the figures of the solvers, tacho first, on one matrix.
type comparison struct {
	matrix  string
	flops   float64 // tacho's count, so that GFLOP/s compares times even where the orderings differ
	solvers []figures
}

func (c comparison) ratios() (ratios figures) {
	for i, peer := range best(c.solvers[1:]...) {
		ratios[i] = c.solvers[0][i] / peer
	}
	return ratios
}

func printTable(w io.Writer, comparisons []comparison) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "matrix\tsolver\t"+headings+"\trefactor GFLOP/s")
	ratioRow := func(name string, f figures) {
		fmt.Fprintf(table, "%s\ttacho / best peer\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t\n", name, f[0], f[1], f[2], f[3], f[4])
	}
	mean := figures{1, 1, 1, 1, 1}
	for _, c := range comparisons {
		name := strconv.Quote(c.matrix)
		name = name[1 : len(name)-1]
		for s, f := range c.solvers {
			fmt.Fprintf(table, "%s\t%s\t%.3g\t%.3g\t%.3g\t%.3g\t%.0f\t%.1f\n", name, solvers[s], f[0], f[1], f[2], f[3], f[peak], c.flops/f[refactor]/1e9)
		}
		ratioRow(name, c.ratios())
		for i, ratio := range c.ratios() {
			mean[i] *= math.Pow(ratio, 1/float64(len(comparisons)))
		}
	}
	ratioRow("geometric mean", mean)
	return table.Flush()
}
