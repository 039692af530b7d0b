package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/report"
)

func newCompareCommand(a *app) *cobra.Command {
	t := report.Usual()
	command := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Check two --json runs for a regression",
		Long: "Compare matches the lines of two --json runs. It exits 1, naming the cause, on a missing or failed matrix,\n" +
			"worse accuracy, another log-determinant or inertia, more fill, memory or counted work, or a slower phase.\n" +
			"A phase is slower if its samples show that beyond their own noise and the machine's; one that ran once, at 3 times.",
		Example: "  tacho chol --json --runs 5 *.mtx > new.json\n  tacho compare old.json new.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, files []string) (err error) {
			if command.Flags().Changed("phases") {
				if t.Phases, err = parsePhases(t.Phases); err != nil {
					return err
				}
			}
			for _, share := range []float64{t.Time, t.Fill, t.Memory, t.Work, t.LogDet} {
				if !(share >= 0) || math.IsInf(share, 0) {
					return input.Usagef("a threshold is %v; expected a share of the old value, such as 0.25", share)
				}
			}
			old, err := a.readResults(files[0])
			if err != nil {
				return err
			}
			fresh, err := a.readResults(files[1])
			if err != nil {
				return err
			}
			if before, after := old[0].CPU, fresh[0].CPU; !t.Efficiency && before != "" && after != "" && before != after {
				a.warnf("the runs are from %s and from %s; --efficiency compares two machines", before, after)
			}
			return a.printVerdicts(report.Compare(old, fresh, t))
		},
	}
	flags := command.Flags()
	flags.Float64Var(&t.Time, "threshold", t.Time, "the share by which a phase may be slower")
	flags.Float64Var(&t.Fill, "fill-threshold", t.Fill, "the share by which the factor may grow")
	flags.Float64Var(&t.Memory, "memory-threshold", t.Memory, "the share by which the peak memory may grow")
	flags.Float64Var(&t.LogDet, "logdet-threshold", t.LogDet, "the share by which the log-determinant may move")
	flags.Float64Var(&t.Work, "work-threshold", t.Work, "the share by which a phase's counted work may grow")
	flags.StringSliceVar(&t.Phases, "phases", nil, "judge the times of only the phases in `LIST`, even if they ran once; or none")
	flags.BoolVar(&t.SameBits, "same-bits", false, "demand the same solutions, to the bit")
	flags.BoolVar(&t.Efficiency, "efficiency", false, "compare efficiencies in place of times, for runs from two machines")
	return command
}

// parsePhases returns a list that is empty, but not nil, for none.
func parsePhases(given []string) ([]string, error) {
	known, phases := engine.PhaseNames(), []string{}
	for _, name := range given {
		phases = append(phases, strings.ToLower(strings.TrimSpace(name)))
	}
	if slices.Equal(phases, []string{"none"}) {
		return []string{}, nil
	}
	if len(phases) == 0 || slices.ContainsFunc(phases, func(name string) bool { return !slices.Contains(known, name) }) {
		return nil, input.Usagef("--phases is %q; expected none, or some of %s", strings.Join(given, ","), strings.Join(known, ", "))
	}
	return phases, nil
}

func (a *app) readResults(name string) ([]*report.Line, error) {
	if name == "-" {
		return report.ReadLines("standard input", a.stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, input.Named(name, err)
	}
	defer file.Close()
	lines, err := report.ReadLines(name, file)
	return lines, input.Named(name, err)
}

func (a *app) printVerdicts(verdicts []*report.Verdict) error {
	rows, causes := [][]string{{"matrix", "quantity", "old", "new", "ratio"}}, []string(nil)
	var notes []string
	for _, v := range verdicts {
		label := v.Matrix
		if slices.ContainsFunc(verdicts, func(w *report.Verdict) bool { return w.Matrix == v.Matrix && w.Threads != v.Threads }) {
			label += " on " + english.Plural(v.Threads, "thread", "")
		}
		for _, difference := range v.Differences {
			if note := "the runs differ: " + difference; !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		for _, excuse := range v.Busy {
			notes = append(notes, label+": "+excuse)
		}
		for _, c := range v.Changes {
			row := append([]string{label}, c.Cells()...)
			if c.Regressed {
				row[len(row)-1] += "  regressed"
			}
			rows = append(rows, row)
		}
		for _, cause := range v.Causes {
			causes = append(causes, label+": "+cause)
		}
		if a.json {
			if err := report.WriteJSON(a.stdout, v); err != nil {
				return err
			}
		}
	}
	if !a.json && len(rows) > 1 {
		printTable(a.stdout, rows)
	}
	for _, line := range slices.Concat(notes, causes) {
		fmt.Fprintln(a.stderr, "tacho:", printable(line))
	}
	if len(causes) > 0 {
		return errors.New(english.Plural(len(causes), "regression", ""))
	}
	if !a.json {
		fmt.Fprintf(a.stdout, "no regression in %s\n", english.Plural(len(verdicts), "result", ""))
	}
	return nil
}
