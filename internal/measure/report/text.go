package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/perf"
)

// Facts returns rows of a label and a value for the keys that are set, and then the notes.
func (r *Run) Facts() [][]string {
	rows := [][]string{{"matrix", r.Matrix}}
	add := func(label string, values ...string) { rows = append(rows, []string{label, strings.Join(values, ", ")}) }
	size := []string{humanize.Comma(int64(r.N)) + " rows"}
	if r.Rows != nil {
		size = []string{humanize.Comma(int64(*r.Rows)) + " x " + humanize.Comma(int64(r.N))}
	}
	if r.NNZA != nil {
		size = append(size, humanize.Comma(int64(*r.NNZA))+" entries")
	}
	add("size", size...)
	if r.Ordering != "" {
		add("ordering", r.Ordering)
	}
	if r.NNZL != nil {
		add("factor", r.fill()...)
	}
	add("run on", r.configuration()...)
	if r.LogDet != nil {
		add("log-determinant", fmt.Sprintf("%.15g", *r.LogDet))
	}
	if i := r.Inertia; i != nil {
		add("inertia", fmt.Sprintf("%d positive, %d negative, %d zero", i.Positive, i.Negative, i.Zero))
	}
	if r.Condition != nil {
		add("condition", fmt.Sprintf("%.3g (1-norm estimate)", *r.Condition))
	}
	if r.Iterations != nil {
		add("iterations", strconv.Itoa(*r.Iterations))
	}
	if r.BackwardError != nil {
		text := fmt.Sprintf("%.2e, componentwise %.2e", *r.BackwardError, value(r.ComponentwiseError))
		if r.Refinements != nil && *r.Refinements > 0 {
			text += " after " + english.Plural(*r.Refinements, "step", "") + " of refinement"
		}
		add("backward error", text)
	}
	if r.PredictedFactorSeconds != nil {
		add("predicted time", Seconds(*r.PredictedFactorSeconds)+" to refactor")
	}
	if r.PredictedSeconds != nil {
		var parts []string
		for _, name := range engine.PhaseNames() {
			if seconds, ok := r.PredictedPhases[name]; ok {
				parts = append(parts, name+" "+Seconds(seconds))
			}
		}
		add("predicted first answer", Seconds(*r.PredictedSeconds)+": "+strings.Join(parts, ", "))
	}
	if r.model != nil && r.model.Routines == nil {
		add("expected times", "too short, since the model lacks their tables; tacho perf -o FILE writes one that has them")
	}
	if r.PredictedPeakBytes != nil {
		add("predicted memory", Bytes(*r.PredictedPeakBytes))
	}
	if r.PeakRSSBytes > 0 {
		add("peak memory", Bytes(r.PeakRSSBytes))
	}
	return append(rows, r.notes...)
}

func (r *Result) fill() []string {
	parts := []string{humanize.Comma(*r.NNZL) + " entries"}
	if r.NNZA != nil && *r.NNZA > 0 {
		entries := float64(*r.NNZA+r.N) / 2
		if r.Method == factor.LU {
			entries = float64(*r.NNZA)
		}
		parts = append(parts, fmt.Sprintf("fill %.2f x", float64(*r.NNZL)/entries))
	}
	if r.Flops != nil {
		parts = append(parts, humanize.SIWithDigits(float64(*r.Flops), 2, "flop"))
	}
	return parts
}

func (r *Result) configuration() []string {
	parts := []string{english.Plural(r.Threads, "thread", ""), r.Kernel + " kernels"}
	if r.Ranks > 0 {
		parts = append(parts, english.Plural(r.Ranks, "rank", ""))
	}
	if r.Device != "" {
		parts = append(parts, r.Device)
	}
	if r.Precision != "" {
		parts = append(parts, r.Precision+" precision")
	}
	return parts
}

// TimingHeadings head the cells of [Timing.Cells].
func TimingHeadings() []string { return []string{"time", "rate", "bound", "limit", "efficiency"} }

// Cells returns the time, the rate, the bound, what limits it, and the efficiency.
func (t *Timing) Cells() []string {
	cells := []string{Seconds(t.Seconds), t.Rate(), "-", "-", "-"}
	if t.Bound != "" {
		cells[2], cells[3], cells[4] = Seconds(t.ModelSeconds), string(t.Bound), Percent(t.Efficiency)
	}
	return cells
}

// Rate returns the rate of flops if they are the limit, and otherwise that of bytes.
func (t *Timing) Rate() string {
	switch {
	case t.Bound == perf.Compute || t.Bytes == 0 && t.Flops > 0:
		return digits(float64(t.Flops)/t.Seconds/1e9) + " GFLOP/s"
	case t.Bytes > 0:
		return digits(float64(t.Bytes)/t.Seconds/1e9) + " GB/s"
	}
	return "-"
}

// PhaseTable returns headings, a row for each phase and, if asked, its steps, and the total.
func (r *Result) PhaseTable(steps bool) [][]string {
	rows := [][]string{slices.Concat([]string{"phase"}, slices.Insert(TimingHeadings(), 1, "expected"), []string{"speed-up", "simulated"})}
	add := func(cells ...string) { rows = append(rows, append(cells, make([]string, len(rows[0])-len(cells))...)) }
	expected := 0.0
	for _, p := range r.Phases {
		expected += p.Expected
		add(slices.Concat([]string{p.Name}, slices.Insert(p.Cells(), 1, ifKnown(p.Expected, Seconds)), []string{ifKnown(p.Speedup, times), ifKnown(p.Simulated, times)})...)
		for _, s := range p.Steps {
			if steps {
				add("  "+s.Name, Seconds(s.Seconds))
			}
		}
	}
	add("total", Seconds(r.TotalSeconds()), ifKnown(expected, Seconds))
	return withoutEmptyColumns(rows)
}

func ifKnown(x float64, format func(float64) string) string {
	if x > 0 {
		return format(x)
	}
	return "-"
}

// TotalSeconds is the sum of the phases.
func (r *Result) TotalSeconds() (seconds float64) {
	for _, p := range r.Phases {
		seconds += p.Seconds
	}
	return seconds
}

// Seconds writes a time to three digits, in a unit that suits it.
func Seconds(s float64) string {
	if s == 0 {
		return "0"
	}
	for _, unit := range []string{"s", "ms", "µs"} {
		if s >= 0.9995 {
			return digits(s) + " " + unit
		}
		s *= 1000
	}
	return digits(s) + " ns"
}

// Bytes writes a size in powers of 1000.
func Bytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// Percent writes a fraction.
func Percent(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// digits writes about three digits, without an exponent.
func digits(x float64) string {
	decimals := 3
	for _, from := range []float64{0.9995, 9.995, 99.95} {
		if x >= from {
			decimals--
		}
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
