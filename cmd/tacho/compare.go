package main

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/report"
)

func newCompareCommand(a *app) *cobra.Command {
	var t report.Tolerances
	command := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Check two --json runs for a regression",
		Long: "Compare matches the lines of two --json runs. It exits 1, naming the cause, on a missing or failed matrix,\n" +
			"worse accuracy, another log-determinant or inertia, more fill or memory, or a slower phase.",
		Example: "  tacho chol --json --repeat 5 *.mtx > new.json\n  tacho compare old.json new.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, files []string) error {
			for _, share := range []float64{t.Time, t.Fill, t.Memory, t.LogDet} {
				if !(share >= 0) || math.IsInf(share, 0) {
					return usageErrorf("a threshold is %v; expected a share of the old value, such as 0.25", share)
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
	flags.Float64Var(&t.Time, "threshold", 0.25, "the share by which a phase may be slower")
	flags.Float64Var(&t.Fill, "fill-threshold", 0.01, "the share by which the factor may grow")
	flags.Float64Var(&t.Memory, "memory-threshold", 0.10, "the share by which the peak memory may grow")
	flags.Float64Var(&t.LogDet, "logdet-threshold", 1e-6, "the share by which the log-determinant may move")
	flags.BoolVar(&t.SameBits, "same-bits", false, "demand the same solutions, to the bit")
	flags.BoolVar(&t.Efficiency, "efficiency", false, "compare efficiencies in place of times, for runs from two machines")
	return command
}

func (a *app) readResults(name string) ([]*report.Line, error) {
	if name == "-" {
		return report.ReadLines("standard input", a.stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, named(name, err)
	}
	defer file.Close()
	lines, err := report.ReadLines(name, file)
	return lines, named(name, err)
}

func (a *app) printVerdicts(verdicts []*report.Verdict) error {
	rows, causes := [][]string{{"matrix", "quantity", "old", "new", "ratio"}}, []string(nil)
	for _, v := range verdicts {
		for _, c := range v.Changes {
			row := append([]string{v.Matrix}, c.Cells()...)
			if c.Regressed {
				row[len(row)-1] += "  regressed"
			}
			rows = append(rows, row)
		}
		for _, cause := range v.Causes {
			causes = append(causes, v.Matrix+": "+cause)
		}
		if a.json {
			if err := printJSON(a.stdout, v); err != nil {
				return err
			}
		}
	}
	if !a.json && len(rows) > 1 {
		printTable(a.stdout, rows)
	}
	for _, cause := range causes {
		fmt.Fprintln(a.stderr, "tacho:", printable(cause))
	}
	if len(causes) > 0 {
		return errors.New(english.Plural(len(causes), "regression", ""))
	}
	if !a.json {
		fmt.Fprintf(a.stdout, "no regression in %s\n", english.Plural(len(verdicts), "result", ""))
	}
	return nil
}
