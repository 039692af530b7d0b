package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/perf"
)

// The frame of a chart of half the page's width.
const (
	chartWidth, chartHeight = 528, 250
	chartLeft, chartRight   = 56, chartWidth - 28
	chartTop, chartBottom   = 22, chartHeight - 36
)

type labelledTiming struct {
	label string
	Timing
	expected float64 // or zero
}

func plain(v float64) string { return fmt.Sprintf("%.4g", v) }

func inUnit(unit string) func(float64) string {
	return func(v float64) string {
		value, prefix := humanize.ComputeSI(v * (1 + 1e-9))
		return fmt.Sprintf("%.0f %s%s", value, prefix, unit)
	}
}

func timingFigures(timings []labelledTiming, m *perf.Model) []figure {
	if len(timings) == 0 {
		return nil
	}
	return []figure{boundsFigure(timings), rooflineFigure(timings, m)}
}

// boundsFigure draws each time as a bar, with its bound inside it.
func boundsFigure(timings []labelledTiming) figure {
	longest, times := 0, []float64(nil)
	for _, t := range timings {
		longest, times = max(longest, len(t.label)), append(times, t.Seconds, t.expected, t.ModelSeconds/2)
	}
	step := max(18, min(32, (chartBottom-4)/float64(len(timings))))
	bottom := 4 + step*float64(len(timings))
	c := &canvas{width: chartWidth, height: bottom + 22}
	x := spanning(min(220, 16+7*float64(longest)), chartWidth-56, times...)
	c.xGrid(x, 0, bottom, inUnit("s"))
	for i, t := range timings {
		y := 4 + step*(float64(i)+0.5)
		c.text(x.from-8, y+4, "end ink", t.label)
		c.rect(x.from, y-0.36*step, x.at(t.Seconds)-x.from, 0.72*step, "pale")
		c.rect(x.from, y-0.18*step, x.at(t.ModelSeconds)-x.from, 0.36*step, "c0")
		if t.expected > 0 {
			c.rect(x.at(t.expected)-1, y-0.45*step, 2, 0.9*step, "c1")
		}
		c.text(x.at(max(t.Seconds, t.ModelSeconds, t.expected))+6, y+4, "ink", Percent(t.Efficiency))
	}
	return c.figure("Time (wide), bound (narrow) and any expected time (mark) on a log scale, and the efficiency", "half")
}

// rooflineFigure places whatever has flops and bytes under the peak and the rates of reading memory and cache.
func rooflineFigure(timings []labelledTiming, m *perf.Model) figure {
	const mostLabels = 8
	peak, memory, cache := m.PeakDouble/1e9, 0.0, 0.0
	for _, p := range m.Read {
		memory = float64(p.Size) / p.Seconds / 1e9
		cache = max(cache, memory)
	}
	timings = slices.DeleteFunc(slices.Clone(timings), func(t labelledTiming) bool { return t.Flops <= 0 || t.Bytes <= 0 })
	intensities, rates := []float64{0.1, 4 * peak / memory}, []float64{m.PeakSingle / 1e9, 0.1 * memory}
	for _, t := range timings {
		intensities, rates = append(intensities, float64(t.Flops/t.Bytes)), append(rates, float64(t.Flops)/t.Seconds/1e9)
	}
	c := &canvas{width: chartWidth, height: chartHeight}
	x, y := spanning(chartLeft, chartRight, intensities...), spanning(chartBottom, chartTop, rates...)
	c.xGrid(x, chartTop, chartBottom, plain)
	c.yGrid(y, chartLeft, chartRight, plain)
	c.text((chartLeft+chartRight)/2, chartHeight-3, "middle", "flops for each byte")
	roofs := []struct {
		name            string
		bandwidth, peak float64
	}{{"cache, single", cache, m.PeakSingle / 1e9}, {"memory, double", memory, peak}}
	for i, roof := range roofs {
		class := fmt.Sprint("c", 2-2*i)
		start := max(math.Pow(10, x.lo), math.Pow(10, y.lo)/roof.bandwidth)
		c.line("curve "+class, x.at(start), y.at(start*roof.bandwidth), x.at(roof.peak/roof.bandwidth), y.at(roof.peak), x.to, y.at(roof.peak))
		c.text(chartWidth*float64(1-i), 12, class+[]string{" end", ""}[i], fmt.Sprintf("%s: %.0f GB/s, %.0f GFLOP/s", roof.name, roof.bandwidth, roof.peak))
	}
	var labels [][2]float64
	for i, t := range timings {
		px, py := x.at(intensities[i+2]), y.at(rates[i+2])
		c.dot(px, py, "c1", fmt.Sprintf("%s: %.3g GFLOP/s", t.label, rates[i+2]))
		if len(timings) > mostLabels {
			continue
		}
		if py += 15; py > chartBottom-12 {
			py -= 24
		}
		for slices.ContainsFunc(labels, func(l [2]float64) bool { return math.Abs(l[0]-px) < 56 && math.Abs(l[1]-py) < 12 }) {
			py += 4
		}
		labels = append(labels, [2]float64{px, py})
		c.text(px, py, "middle ink", t.label)
	}
	return c.figure("Roofline, in GFLOP/s", "half")
}

// curvesFigure draws a value of each point of some tables against its size in bytes.
func curvesFigure(caption string, names []string, tables []perf.Table, value func(perf.Point) float64, label func(float64) string) figure {
	var sizes, values []float64
	for _, p := range slices.Concat(tables...) {
		sizes, values = append(sizes, float64(p.Size)), append(values, value(p))
	}
	c := &canvas{width: chartWidth, height: chartHeight - 14}
	x, y := spanning(chartLeft, chartRight, sizes...), spanning(chartBottom, chartTop, values...)
	c.xGrid(x, chartTop, chartBottom, inUnit("B"))
	c.yGrid(y, chartLeft, chartRight, label)
	for i, t := range tables {
		var xy []float64
		for _, p := range t {
			xy = append(xy, x.at(float64(p.Size)), y.at(value(p)))
		}
		c.line(fmt.Sprint("curve c", i), xy...)
		c.text(chartLeft+float64(80*i), 12, fmt.Sprint("c", i), names[i])
	}
	return c.figure(caption, "half")
}

func streamFigure(m *perf.Model) figure {
	const from = 1 << 10 // smaller sizes show only the launch
	tables := []perf.Table{m.Copy, m.Add, m.Read, m.Write, m.Gather}
	for i, t := range tables {
		tables[i] = slices.DeleteFunc(slices.Clone(t), func(p perf.Point) bool { return p.Size < from })
	}
	return curvesFigure("STREAM and gather, in GB/s, by the size of an array", []string{"copy", "add", "read", "write", "gather"},
		tables, func(p perf.Point) float64 { return float64(p.Size) / p.Seconds / 1e9 }, plain)
}

func messageFigure(m *perf.Model) figure {
	return curvesFigure("Half of a round trip between threads, by the size of a message", []string{"ping-pong", "halo-pong"},
		[]perf.Table{m.PingPong, m.HaloPong}, func(p perf.Point) float64 { return p.Seconds }, inUnit("s"))
}

// figure shades each cell by the logarithm of its density. A run of cells of one shade is one stroke.
func (p *pattern) figure() figure {
	const shades = 5
	area := math.Pow(float64(p.n)/float64(p.cells), 2)
	shade := func(count float64) int {
		if count == 0 {
			return 0
		}
		return min(shades, 1+int(shades*math.Log(count+0.5)/math.Log(area+0.5)))
	}
	var strokes [shades + 1]strings.Builder
	for r := range p.cells {
		row := p.counts[r*p.cells:][:p.cells]
		var pen [shades + 1]int // where each shade's last stroke in this row ended
		for lo, hi := 0, 0; lo < len(row); lo = hi {
			s := shade(row[lo])
			for hi < len(row) && shade(row[hi]) == s {
				hi++
			}
			if pen[s] == 0 {
				fmt.Fprintf(&strokes[s], "M%d %d.5h%d", lo, r, hi-lo)
			} else {
				fmt.Fprintf(&strokes[s], "m%d 0h%d", lo-pen[s], hi-lo)
			}
			pen[s] = hi
		}
	}
	c := &canvas{width: float64(p.cells), height: float64(p.cells)}
	fmt.Fprintf(c, `<rect width="%d" height="%[1]d" class="grid" stroke-width="2" vector-effect="non-scaling-stroke"/>`, p.cells)
	for s := 1; s <= shades; s++ {
		fmt.Fprintf(c, `<path class="cells c0" opacity="%.2f" d="%s"/>`, 0.1+0.9*float64(s)/shades, strokes[s].String())
	}
	return c.figure(p.title, "third")
}

// figure draws a row of bars for each thread, in two colours by turns.
func (t *timeline) figure(phase string, seconds float64) figure {
	const width, left, right, ticks = 1080, 72, 1080 - 32, 5
	step := max(2, min(18, 300/float64(len(t.threads))))
	bottom := step * float64(len(t.threads))
	c, busy := &canvas{width: width, height: bottom + 20}, 0.0
	for i := range ticks + 1 {
		x := left + float64(i)*(right-left)/ticks
		c.line("grid", x, 0, x, bottom)
		c.text(x, bottom+15, "middle", Seconds(seconds*float64(i)/ticks))
	}
	for thread, bars := range t.threads {
		y := step * float64(thread)
		if thread%int(math.Ceil(14/step)) == 0 {
			c.text(left-8, y+11, "end", fmt.Sprint("thread ", thread))
		}
		var paths [2]strings.Builder
		for i, b := range bars {
			busy += b.busy
			fmt.Fprintf(&paths[i%2], "M%.1f %.1fh%.1f", left+b.start*(right-left), y+0.4*step, max(0.2, b.busy*(right-left)))
		}
		for i := range paths {
			fmt.Fprintf(c, `<path class="c0" stroke="currentColor" stroke-width="%.1f" opacity="%g" d="%s"/>`, 0.8*step, 1-0.4*float64(i), paths[i].String())
		}
	}
	caption := fmt.Sprintf("%s: %s, which keep %s %s busy", phase, english.Plural(t.tasks, "task", ""),
		english.Plural(len(t.threads), "thread", ""), Percent(busy/float64(len(t.threads))))
	return c.figure(caption, "whole")
}
