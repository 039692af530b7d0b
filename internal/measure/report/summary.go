package report

// Several runs side by side: of several matrices, thread counts, or both.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/perf"
)

// relate sets each phase's speed-up over another run of the same job.
func (r *Run) relate(base *Run) {
	for _, p := range r.Phases {
		if q := base.Find(p.Name); q != nil {
			p.Speedup = q.Seconds / p.Seconds
			if ideal := r.effort(p).Ideal(r.model, r.Threads); ideal > 0 {
				p.Simulated = base.effort(q).Ideal(r.model, base.Threads) / ideal
			}
		}
	}
}

func (r *Run) title() string {
	if r.Base == nil {
		return r.Matrix
	}
	return r.Matrix + ", " + english.Plural(r.Threads, "thread", "")
}

// headline returns the phase by which a run is compared, or nil.
func (r *Run) headline() *Phase {
	if r.model == nil {
		return nil
	}
	if r.Command == "trisolve" {
		return r.Find("solve")
	}
	return cmp.Or(r.Find("inverse"), r.Find("refactor"), r.Find("factor"), r.Find("symbolic"), r.Find("order"))
}

func (t *Timing) gflops() float64 { return float64(t.Flops) / t.Seconds / 1e9 }

// Summary returns headings and a row for each run, less the columns that no run fills.
func Summary(runs []*Run) [][]string {
	rows := [][]string{{"matrix", "threads", "rows", "factor entries", "time", "phase", "GFLOP/s", "efficiency", "speed-up", "simulated", "backward error", "result"}}
	for _, r := range runs {
		row := append(slices.Repeat([]string{"-"}, len(rows[0])-1), "ok")
		set := func(column int, known bool, text string) {
			if known {
				row[column] = validText(text)
			}
		}
		set(0, true, r.Matrix)
		set(1, r.Base != nil, strconv.Itoa(r.Threads))
		set(11, r.ExitCode != 0, fmt.Sprintf("failed (exit %d)", r.ExitCode))
		if p := r.headline(); p != nil {
			set(2, true, strconv.Itoa(r.N))
			set(3, r.NNZL != nil, integer(value(r.NNZL)))
			set(4, true, Seconds(r.TotalSeconds()))
			set(5, true, p.Name)
			set(6, p.Flops > 0, digits(p.gflops()))
			set(7, true, Percent(p.Efficiency))
			set(8, p.Speedup > 0, times(p.Speedup))
			set(9, p.Simulated > 0, times(p.Simulated))
			set(10, r.BackwardError != nil, fmt.Sprintf("%.2e", value(r.BackwardError)))
		}
		rows = append(rows, row)
	}
	return withoutEmptyColumns(rows)
}

func times(ratio float64) string { return fmt.Sprintf("%.2f x", ratio) }

// A measure is a value, and one to set it against.
type measure struct {
	label       string
	value, mark float64
}

func summaryFigures(runs []*Run, m *perf.Model) (figures []figure) {
	var rates, efficiencies, speedups []measure
	var timings []labelledTiming
	for _, r := range runs {
		if p := r.headline(); p != nil {
			label := filepath.Base(r.title())
			efficiencies, timings = append(efficiencies, measure{label, 100 * p.Efficiency, 100}), append(timings, labelledTiming{label, p.Timing, 0})
			if p.Flops > 0 && p.Efficiency > 0 {
				rates = append(rates, measure{label, p.gflops(), p.gflops() / p.Efficiency})
			}
			if p.Speedup > 0 {
				speedups = append(speedups, measure{label, p.Speedup, p.Simulated})
			}
		}
	}
	add := func(caption string, measures []measure) {
		if len(measures) > 0 {
			figures = append(figures, barsFigure(caption, measures))
		}
	}
	add("GFLOP/s (narrow), and what the bound allows (wide)", rates)
	add("Efficiency, in percent", efficiencies)
	if add("Speed-up (narrow), and the simulated one (wide)", speedups); len(rates) > 0 {
		figures = append(figures, rooflineFigure(timings, m))
	}
	return figures
}

// barsFigure draws each value as a bar inside that of its mark, on a linear scale.
func barsFigure(caption string, measures []measure) figure {
	const step, longestLabel = 22, 30
	longest, most := 0, 1e-9
	for i, m := range measures {
		if runes := []rune(m.label); len(runes) > longestLabel {
			measures[i].label = "..." + string(runes[len(runes)-longestLabel+3:])
		}
		longest, most = max(longest, min(len(m.label), longestLabel)), max(most, m.value, m.mark)
	}
	c, left := &canvas{width: chartWidth, height: 4 + step*float64(len(measures))}, 16+7*float64(longest)
	unit := (chartWidth - 48 - left) / most
	for i, m := range measures {
		y := 2 + step*(float64(i)+0.5)
		c.text(left-8, y+4, "end ink", m.label)
		c.rect(left, y-0.36*step, unit*m.mark, 0.72*step, "pale")
		c.rect(left, y-0.18*step, unit*m.value, 0.36*step, "c0")
		c.text(left+unit*max(m.value, m.mark)+6, y+4, "ink", digits(m.value))
	}
	return c.figure(caption, "half")
}
