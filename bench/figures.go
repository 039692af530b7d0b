package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

// figures are one solver's seconds and bytes on one matrix, in the order of their headings.
type figures [5]float64

const headings = "| Problem | Run | First answer, s | Analysis, s | Refactor, s | Solve, s | Peak, MB | Refactor, GFLOP/s | Efficiency: refactor, solve |\n" +
	"|---|---|--:|--:|--:|--:|--:|--:|--:|\n"

// best returns the least of each figure over some runs, and the greatest efficiency of each phase.
func best(runs ...report.Result) (figures, map[string]float64) {
	least, efficiency := figures{}, map[string]float64{}
	for k, r := range runs {
		seconds := map[string]float64{}
		for _, p := range r.Phases {
			seconds[p.Name], efficiency[p.Name] = p.Seconds, max(efficiency[p.Name], p.Efficiency)
		}
		analyze := seconds["order"] + seconds["symbolic"]
		for i, f := range (figures{analyze + seconds["factor"] + seconds["solve"], analyze, seconds["refactor"], seconds["solve"], float64(r.PeakRSSBytes) / 1e6}) {
			if k == 0 || f < least[i] {
				least[i] = f
			}
		}
	}
	return least, efficiency
}

// table returns Markdown for runs[matrix][solver]. With peers, it sets the first solver against the best of the others.
func table(files, solvers []string, runs [][][]report.Result, peers bool) string {
	const ratioRow = "| %s | tacho / best peer | %.2f | %.2f | %.2f | %.2f | %.2f | | |\n"
	text, mean := headings, figures{1, 1, 1, 1, 1}
	for m, file := range files {
		name, others := strings.Trim(strconv.Quote(file), `"`), []report.Result{}
		flops := float64(*runs[m][0][0].Flops) // tacho's count, so that GFLOP/s compares times even where the orderings differ
		for s, own := range runs[m] {
			f, efficiency := best(own...)
			shares := fmt.Sprintf("%.0f%%, %.0f%%", 100*efficiency["refactor"], 100*efficiency["solve"])
			if peers && s > 0 {
				others, shares = append(others, own...), ""
			}
			text += fmt.Sprintf("| %s | `%s` | %.3g | %.3g | %.3g | %.3g | %.0f | %.1f | %s |\n", name, solvers[s], f[0], f[1], f[2], f[3], f[4], flops/f[2]/1e9, shares)
		}
		if peers {
			f, _ := best(runs[m][0]...)
			peer, _ := best(others...)
			for i := range f {
				f[i] /= peer[i]
				mean[i] *= math.Pow(f[i], 1/float64(len(files)))
			}
			text += fmt.Sprintf(ratioRow, name, f[0], f[1], f[2], f[3], f[4])
		}
	}
	if peers {
		text += fmt.Sprintf(ratioRow, "geometric mean", mean[0], mean[1], mean[2], mean[3], mean[4])
	}
	return text
}

// splice puts text between the two marks of a page, and keeps the rest.
func splice(page, text string) (string, error) {
	const begin, end = "<!-- bench: begin -->\n", "<!-- bench: end -->\n"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("the page lacks the lines %q and %q", begin, end)
	}
	return before + begin + text + "\n" + end + after, nil
}
