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
	rows := [][]string{slices.Concat([]string{"case", cases[0].Unit}, TimingHeadings(), []string{"corrected time", "corrected rate", "reached", "speed-up"})}
	for _, c := range cases {
		extra := []string{"-", "-", "-", "-"}
		if c.CorrectedSeconds > 0 {
			corrected := Timing{Seconds: c.CorrectedSeconds, Bytes: c.Bytes}
			extra[0], extra[1] = Seconds(corrected.Seconds), corrected.Rate()
		}
		if c.Value != nil && c.Expected != nil {
			extra[2] = fmt.Sprintf("%.0f of %.0f", *c.Value, *c.Expected)
		}
		if c.Speedup > 0 {
			extra[3] = fmt.Sprintf("%.2f x", c.Speedup)
		}
		rows = append(rows, slices.Concat([]string{c.Name, strconv.FormatInt(c.Size, 10)}, c.Cells(), extra))
		for _, term := range c.Terms {
			row := slices.Repeat([]string{""}, len(rows[0]))
			row[0], row[4] = "  "+term.Name, Seconds(term.Seconds)
			rows = append(rows, row)
		}
	}
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return strings.Trim(row[column], "-") != "" }) {
			for i, row := range rows {
				rows[i] = slices.Delete(row, column, column+1)
			}
		}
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
	return rows
}
