package main

import (
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/report"
)

func TestRatiosAreToTheBestPeerOfEachFigure(t *testing.T) {
	run := &report.Result{PeakRSSBytes: 3e6}
	for name, seconds := range map[string]float64{"read": 100, "order": 1, "symbolic": 1, "factor": 5, "refactor": 4, "solve": 1} {
		run.Phases = append(run.Phases, &report.Phase{Name: name, Timing: report.Timing{Seconds: seconds}})
	}
	ours := figuresOf(run)
	var out strings.Builder
	err := printTable(&out, []comparison{{"a\x1b", 8e9, []figures{ours, {32, 2, 4, 9, 3}, {64, 8, 9, 4, 3}}}, {"b", 8e9, []figures{ours, ours, ours}}})
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, row := range []string{`a\x1b tacho 8 2 4 1 3 2.0`, "tacho / best peer 0.25 1.00 1.00 0.25 1.00", "geometric mean tacho / best peer 0.50 1.00 1.00 0.50 1.00"} {
		if err != nil || !strings.Contains(text, row) {
			t.Errorf("no row %q in\n%s", row, &out)
		}
	}
}
