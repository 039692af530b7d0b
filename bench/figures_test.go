package main

import (
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

func timed(order, factor, refactor, solve float64) report.Result {
	r := report.Result{PeakRSSBytes: 3e6, Flops: new(report.Count(8e9))}
	for name, seconds := range map[string]float64{"read": 100, "order": order, "symbolic": 1, "factor": factor, "refactor": refactor, "solve": solve} {
		r.Phases = append(r.Phases, &report.Phase{Name: name, Timing: report.Timing{Seconds: seconds, Efficiency: 0.5 / seconds}})
	}
	return r
}

func TestRatiosAreToTheBestPeerOfEachFigure(t *testing.T) {
	ours := []report.Result{timed(1, 5, 5, 1), timed(2, 5, 4, 2)}
	runs := [][][]report.Result{{ours, {timed(1, 21, 4, 9)}, {timed(7, 52, 9, 4)}}, {ours, ours, ours}}
	text := table([]string{"a\x1b", "b"}, []string{"chol", "p", "q"}, runs, true)
	for _, row := range []string{"a\\x1b | `chol` | 8 | 2 | 4 | 1 | 3 | 2.0 | 12%, 50%", "peer | 0.25 | 1.00 | 1.00 | 0.25 | 1.00", "mean | tacho / best peer | 0.50 | 1.00 | 1.00 | 0.50 | 1.00"} {
		if !strings.Contains(text, row) {
			t.Errorf("no row %q in\n%s", row, text)
		}
	}
}

func TestSpliceKeepsTheProse(t *testing.T) {
	const head, tail = "head\n<!-- bench: begin -->\n", "\n<!-- bench: end -->\ntail"
	if page, err := splice(head+"old"+tail, "new"); err != nil || page != head+"new"+tail {
		t.Errorf("got %q, %v", page, err)
	}
	if _, err := splice(head, "new"); err == nil {
		t.Error("a page without an end mark was taken")
	}
}
