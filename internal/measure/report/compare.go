package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
)

// Differences under these are noise, whatever their ratio.
const (
	memoryNoiseBytes = 8e6 // the collector's timing
	errorNoise       = 100 * 0x1p-53
	// errorGrowth allows for another order of the sums.
	errorGrowth = 10
	// singleLogDet widens the tolerance of a log-determinant that comes from a single-precision factor.
	singleLogDet = 1000
)

// Tolerances say what counts as a regression. The four shares are of the old value.
type Tolerances struct {
	Time, Fill, Memory, Work float64
	// Phases, unless nil, are the only ones whose times are judged, and are held to Time even if they ran once.
	Phases []string
	// LogDet is the share of the old log-determinant, or of the rows if they are more, by which it may move.
	LogDet float64
	// SameBits demands the same solution.
	SameBits bool
	// Efficiency compares efficiencies in place of times.
	Efficiency bool
}

// Usual returns the default tolerances.
func Usual() Tolerances {
	return Tolerances{Time: 0.25, Fill: 0.01, Memory: 0.1, Work: 0.05, LogDet: 1e-6}
}

// A Verdict is the outcome for one line of the old run.
type Verdict struct {
	Schema  int      `json:"schema"`
	Matrix  string   `json:"matrix"`
	OK      bool     `json:"ok"`
	Causes  []string `json:"regressions"`
	Changes []Change `json:"changes"`
	Threads int      `json:"threads,omitempty"`
	// Differences are those of the machine, the options and the build. Busy lists the slower times that the machine explains.
	Differences []string `json:"differences"`
	Busy        []string `json:"busy"`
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

// Compare matches lines by their matrix or case, and repeated ones by their threads and order. A line that only the new run has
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
		isLike := func(l *Line) bool { return l.Command == before.Command || l.Command == "" }
		i := slices.IndexFunc(partners, func(l *Line) bool { return isLike(l) && l.Threads == before.Threads })
		if i < 0 {
			i = max(0, slices.IndexFunc(partners, isLike))
		}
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
	return &Verdict{Schema: Schema, Matrix: l.label(), OK: true, Causes: []string{}, Changes: []Change{}, Threads: l.Threads, Differences: []string{}, Busy: []string{}}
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
	v.noteSetups(before, after)
	scientific := func(x float64) string { return fmt.Sprintf("%.2e", x) }
	componentwise := before.ComponentwiseError != nil && after.ComponentwiseError != nil // the first release lacks it
	for _, q := range []struct {
		name, cause  string
		had, has     bool
		old, new     float64
		share, noise float64
		format       func(float64) string
	}{
		{"backward_error", "worse accuracy", before.BackwardError != nil, after.BackwardError != nil, value(before.BackwardError), value(after.BackwardError),
			errorGrowth - 1, errorNoise, scientific},
		{"componentwise_error", "worse accuracy", componentwise, componentwise, value(before.ComponentwiseError), value(after.ComponentwiseError),
			errorGrowth - 1, errorNoise, scientific},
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
	if sampled := func(p *Phase) bool { return len(p.Samples) > 0 }; before.Flops != nil && after.Flops != nil &&
		slices.ContainsFunc(before.Phases, sampled) && slices.ContainsFunc(after.Phases, sampled) {
		old, fresh := float64(*before.Flops), float64(*after.Flops)
		v.change(Change{"flops", old, fresh, fresh > old*(1+t.Work), integer}, "more work")
	}
	v.comparePhases(before, after, t)
}

func (v *Verdict) comparePhases(before, after *Line, t Tolerances) {
	timings, pace := after.timings(), paceRatio(before.pace(), after.pace())
	// Other work is no fault in another job, nor in the reading of another file.
	sameJob := before.Precision == after.Precision && before.NRHS == after.NRHS && before.Method == after.Method
	for _, p := range before.timings() {
		i := slices.IndexFunc(timings, func(q *Phase) bool { return q.Name == p.Name })
		if i < 0 {
			v.regress("phase %s is missing from the new run", p.Name)
			continue
		}
		both := pair{before: p, after: timings[i], scale: 1, pace: 1}
		if before.CPU == after.CPU && before.Threads == after.Threads {
			both.pace = max(pace, paceRatio(p.Pace, both.after.Pace))
		}
		if v.compareTimes(both, t); both.isSampled() && sameJob && p.Name != engine.Reading.String() {
			v.compareWork(p, both.after, t)
		}
	}
}

// compareAnswers catches what no backward error shows, such as a faithful solve with a misassembled matrix.
func (v *Verdict) compareAnswers(before, after *Line, t Tolerances) {
	share, precise := t.LogDet, func(x float64) string { return fmt.Sprintf("%.12g", x) }
	if cmp.Or(before.Precision, "double") != "double" || cmp.Or(after.Precision, "double") != "double" {
		share *= singleLogDet
	}
	if old, fresh := before.LogDet, after.LogDet; old != nil && fresh != nil && math.Abs(*fresh-*old) > share*max(math.Abs(*old), float64(before.N)) {
		v.change(Change{"logdet", *old, *fresh, true, precise}, "another answer")
	}
	if old, fresh := before.DeterminantPhase, after.DeterminantPhase; old != nil && fresh != nil && math.Abs(math.Remainder(*fresh-*old, 2*math.Pi)) > share*float64(before.N) {
		v.change(Change{"determinant_phase", *old, *fresh, true, precise}, "another answer")
	}
	if old, fresh := before.Rank, after.Rank; old != nil && fresh != nil && *old != *fresh {
		v.regress("another answer: the rank went from %d to %d", *old, *fresh)
	}
	if before.DeterminantSign*after.DeterminantSign < 0 && (before.Inertia == nil || after.Inertia == nil) {
		v.regress("another answer: determinant_sign went from %d to %d", before.DeterminantSign, after.DeterminantSign)
	}
	isSingular := func(w factor.Warning) bool { return w.Kind == factor.Singular }
	if before.Warnings != nil && !slices.ContainsFunc(before.Warnings, isSingular) && slices.ContainsFunc(after.Warnings, isSingular) {
		v.regress("another answer: the matrix has become singular to rounding")
	}
	if before.Inertia != nil && after.Inertia != nil && *before.Inertia != *after.Inertia {
		v.regress("another answer: the inertia went from %v to %v", *before.Inertia, *after.Inertia)
	}
}

// noteSetups names what the runs did not have in common.
func (v *Verdict) noteSetups(before, after *Line) {
	setup := func(l *Line) []string {
		count := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
		return []string{l.CPU, l.Kernel, count(l.Threads), count(l.Ranks), l.Device, l.Ordering, string(l.Method), l.Precision, count(l.NRHS), l.Build}
	}
	old, fresh := setup(before), setup(after)
	for k, key := range []string{"cpu", "kernel", "threads", "ranks", "device", "ordering", "method", "precision", "nrhs", "build"} {
		if old[k] != fresh[k] && old[k] != "" && fresh[k] != "" {
			v.Differences = append(v.Differences, fmt.Sprintf("%s was %s, and is %s", key, old[k], fresh[k]))
		}
	}
}

func integer(x float64) string { return fmt.Sprintf("%.0f", x) }
