package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/perf"
)

// A Case is the JSON line of one case of "tacho perf KERNEL". An entry of one of the model's tables has no bound.
type Case struct {
	Schema    int    `json:"schema"`
	Benchmark string `json:"benchmark"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	Unit      string `json:"unit"` // what Size counts
	Timing
	Matrix  string `json:"matrix,omitempty"`
	Threads int    `json:"threads"`
	Parts   int    `json:"parts,omitempty"`
	Device  string `json:"device,omitempty"`
	Ranks   int    `json:"ranks,omitempty"`
	Buffers string `json:"buffers,omitempty"` // where messages start and end, under MPI

	// CorrectedSeconds is a STREAM entry's time without the launch.
	CorrectedSeconds float64 `json:"corrected_seconds,omitempty"`
	// Terms are the parts of a bound that is a sum.
	Terms []Step `json:"terms,omitempty"`
	// Value is what a counter reached, and Expected what it would have without lost updates.
	Value    *Count `json:"value,omitempty"`
	Expected *Count `json:"expected,omitempty"`
	// Speedup is the time of the plain way, which another case measures, over this one's.
	Speedup float64 `json:"speedup,omitempty"`
}

// CaseTable returns headings and a row for each case, less the columns that no case fills.
func CaseTable(cases []Case) [][]string {
	rows := [][]string{slices.Concat([]string{"case", cases[0].Unit}, TimingHeadings(), []string{"reached", "speed-up"})}
	for _, c := range cases {
		extra := []string{"-", "-"}
		if c.Value != nil && c.Expected != nil {
			extra[0] = fmt.Sprintf("%.0f of %.0f", *c.Value, *c.Expected)
		}
		if c.Speedup > 0 {
			extra[1] = times(c.Speedup)
		}
		rows = append(rows, slices.Concat([]string{c.Name, strconv.FormatInt(c.Size, 10)}, c.Cells(), extra))
		for _, term := range c.Terms {
			row := slices.Repeat([]string{""}, len(rows[0]))
			row[0], row[4] = "  "+term.Name, Seconds(term.Seconds)
			rows = append(rows, row)
		}
	}
	return withoutEmptyColumns(rows)
}

// withoutEmptyColumns drops from a table the columns that have only their headings.
func withoutEmptyColumns(rows [][]string) [][]string {
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return strings.Trim(row[column], "-") != "" }) {
			for i, row := range rows {
				rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return rows
}

// RateTable returns headings and a row for each size in bytes, with the time and the rate in each of the named tables.
func RateTable(names []string, tables ...perf.Table) [][]string {
	var sizes []int64
	for _, p := range slices.Concat(tables...) {
		sizes = append(sizes, p.Size)
	}
	slices.Sort(sizes)
	rows := [][]string{{"bytes"}}
	for _, name := range names {
		rows[0] = append(rows[0], name+" µs", "GB/s")
	}
	for _, size := range slices.Compact(sizes) {
		row := []string{strconv.FormatInt(size, 10)}
		for _, t := range tables {
			if i := slices.IndexFunc(t, func(p perf.Point) bool { return p.Size == size }); i >= 0 {
				row = append(row, digits(1e6*t[i].Seconds), digits(float64(size)/t[i].Seconds/1e9))
			} else {
				row = append(row, "-", "-")
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// ModelFacts returns rows of a label and a value for what a model holds beside its tables by size.
func ModelFacts(m *perf.Model) [][]string {
	rows := [][]string{
		{"machine", Machine(m)},
		{"FMA peak", fmt.Sprintf("%.1f GFLOP/s in double precision, %.1f in single", m.PeakDouble/1e9, m.PeakSingle/1e9)},
	}
	if latency, err := m.Latency(); err == nil {
		rows = append(rows, []string{"launch latency", Seconds(latency)})
	}
	if d := m.Device; d != nil {
		rows = append(rows, []string{"GPU", d.Name}, []string{"GPU launch latency", Seconds(d.Launch[0].Seconds)},
			[]string{"GPU peak", fmt.Sprintf("%.0f GFLOP/s in DGEMM, %.0f in SGEMM", d.PeakDouble/1e9, d.PeakSingle/1e9)})
	}
	return rows
}
