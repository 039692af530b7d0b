package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Differences under these are noise, whatever their ratio.
const (
	phaseNoiseSeconds = 1e-3 // a phase runs once or a few times, and a thread can be kept waiting this long
	caseNoiseSeconds  = 1e-6 // a case is the best of many runs
	memoryNoiseBytes  = 8e6  // the collector's timing
	errorNoise        = 100 * 0x1p-53
	// errorGrowth allows for another order of the sums.
	errorGrowth = 10
	// singleLogDet widens the tolerance of a log-determinant that comes from a single-precision factor.
	singleLogDet = 1000
)

// Tolerances say what counts as a regression. The three shares are of the old value.
type Tolerances struct {
	Time, Fill, Memory float64
	// LogDet is the share of the old log-determinant, or of the rows if they are more, by which it may move.
	LogDet float64
	// SameBits demands the same solution.
	SameBits bool
	// Efficiency compares efficiencies in place of times.
	Efficiency bool
}

// A Verdict is the outcome for one line of the old run.
type Verdict struct {
	Schema  int      `json:"schema"`
	Matrix  string   `json:"matrix"`
	OK      bool     `json:"ok"`
	Causes  []string `json:"regressions"`
	Changes []Change `json:"changes"`
}

// A Change is one quantity in both runs.
type Change struct {
	Name      string  `json:"name"`
	Old       float64 `json:"old"`
	New       float64 `json:"new"`
	Regressed bool    `json:"regressed"`

	format func(float64) string
}

// Cells returns the quantity, its two values, and their ratio.
func (c Change) Cells() []string {
	ratio := "-"
	if c.Old > 0 {
		ratio = fmt.Sprintf("%.2f x", c.New/c.Old)
	}
	return []string{c.Name, c.format(c.Old), c.format(c.New), ratio}
}

// Compare matches lines by their matrix or case, and repeated ones in their order. A line that only the new run has
// counts only if it failed.
func Compare(old, fresh []*Line, t Tolerances) (verdicts []*Verdict) {
	waiting := map[string][]*Line{}
	for _, l := range fresh {
		waiting[l.label()] = append(waiting[l.label()], l)
	}
	matched := map[*Line]bool{}
	for _, before := range old {
		v := newVerdict(before)
		verdicts = append(verdicts, v)
		partners := waiting[v.Matrix]
		if len(partners) == 0 {
			v.regress("missing from the new run")
			continue
		}
		i := max(0, slices.IndexFunc(partners, func(l *Line) bool { return l.Command == before.Command || l.Command == "" }))
		after := partners[i]
		copy(partners[1:], partners[:i])
		waiting[v.Matrix], matched[after] = partners[1:], true
		if !v.failed(after) && before.Error == "" {
			v.compare(before, after, t)
		}
	}
	for _, l := range fresh {
		if v := newVerdict(l); !matched[l] && v.failed(l) {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func newVerdict(l *Line) *Verdict {
	return &Verdict{Schema: Schema, Matrix: l.label(), OK: true, Causes: []string{}, Changes: []Change{}}
}

func (v *Verdict) regress(format string, args ...any) {
	v.OK, v.Causes = false, append(v.Causes, fmt.Sprintf(format, args...))
}

func (v *Verdict) failed(l *Line) bool {
	if l.Error == "" && l.ExitCode == 0 {
		return false
	}
	v.regress("failed: %s", cmp.Or(l.Error, fmt.Sprint("exit ", l.ExitCode)))
	return true
}

// change notes a quantity and, if it regressed, the cause.
func (v *Verdict) change(c Change, cause string) {
	if v.Changes = append(v.Changes, c); c.Regressed {
		v.regress("%s: %s went from %s to %s", cause, c.Name, c.format(c.Old), c.format(c.New))
	}
}

func (v *Verdict) compare(before, after *Line, t Tolerances) {
	integer := func(x float64) string { return fmt.Sprintf("%.0f", x) }
	for _, q := range []struct {
		name, cause  string
		had, has     bool
		old, new     float64
		share, noise float64
		format       func(float64) string
	}{
		{"backward_error", "worse accuracy", before.BackwardError != nil, after.BackwardError != nil, value(before.BackwardError), value(after.BackwardError),
			errorGrowth - 1, errorNoise, func(x float64) string { return fmt.Sprintf("%.2e", x) }},
		{"nnz_l", "more fill", before.NNZL != nil, after.NNZL != nil, value(before.NNZL), value(after.NNZL), t.Fill, 0, integer},
		{"peak_rss_bytes", "more memory", before.PeakRSSBytes > 0, after.PeakRSSBytes > 0, float64(before.PeakRSSBytes), float64(after.PeakRSSBytes),
			t.Memory, memoryNoiseBytes, func(x float64) string { return Bytes(int64(x)) }},
	} {
		if q.had && !q.has {
			v.regress("%s is missing from the new run", q.name)
		} else if q.had {
			v.change(Change{q.name, q.old, q.new, q.new > q.old*(1+q.share) && q.new > q.old+q.noise, q.format}, q.cause)
		}
	}
	v.compareAnswers(before, after, t)
	if t.SameBits && before.SolutionSHA256 != after.SolutionSHA256 {
		v.regress("other bits: solution_sha256 went from %.12s to %.12s", cmp.Or(before.SolutionSHA256, "none"), cmp.Or(after.SolutionSHA256, "none"))
	}
	timings := after.timings()
	for _, p := range before.timings() {
		if i := slices.IndexFunc(timings, func(q *Phase) bool { return q.Name == p.Name }); i < 0 {
			v.regress("phase %s is missing from the new run", p.Name)
		} else {
			v.compareTimes(p, timings[i], t)
		}
	}
}

// compareAnswers catches what no backward error shows, such as a faithful solve with a misassembled matrix.
func (v *Verdict) compareAnswers(before, after *Line, t Tolerances) {
	if before.LogDet != nil && after.LogDet != nil {
		tolerance := t.LogDet * max(math.Abs(*before.LogDet), float64(before.N))
		if cmp.Or(before.Precision, "double") != "double" || cmp.Or(after.Precision, "double") != "double" {
			tolerance *= singleLogDet
		}
		if math.Abs(*after.LogDet-*before.LogDet) > tolerance {
			v.change(Change{"logdet", *before.LogDet, *after.LogDet, true, func(x float64) string { return fmt.Sprintf("%.12g", x) }}, "another answer")
		}
	}
	if before.Inertia != nil && after.Inertia != nil && *before.Inertia != *after.Inertia {
		v.regress("another answer: the inertia went from %v to %v", *before.Inertia, *after.Inertia)
	}
}

func (v *Verdict) compareTimes(before, after *Phase, t Tolerances) {
	noise := phaseNoiseSeconds
	if before.Name == "" {
		noise = caseNoiseSeconds
	}
	slower := func(expected float64) bool {
		return after.Seconds > expected*(1+t.Time) && after.Seconds > expected+noise
	}
	name := func(key string) string { return strings.TrimSpace(before.Name + " " + key) }
	switch {
	case !t.Efficiency:
		v.change(Change{name("time"), before.Seconds, after.Seconds, slower(before.Seconds), Seconds}, "slower")
	case before.Efficiency > 0:
		// At its old efficiency, the phase would have taken this machine its bound over that.
		expected := after.Seconds * after.Efficiency / before.Efficiency
		v.change(Change{name("efficiency"), before.Efficiency, after.Efficiency, slower(expected), Percent}, "slower")
	}
}
