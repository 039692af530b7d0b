// Package advice says what would make a run faster, from the gaps between its times, those that the model expects of it,
// and those that it expects of an alternative. It reads counts alone, so it serves every method.
package advice

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// A Phase is one that ran on this process's threads.
type Phase struct {
	Kind    engine.Phase
	Seconds float64
	Effort  engine.Effort
	// Waiting and System are the seconds that its threads waited for a core and spent in the kernel, for each of its own.
	Waiting, System float64
}

// A Run is what advice is given on.
type Run struct {
	Phases  []Phase
	Remote  []Phase // those of a back end
	Threads int
	Kernel  string
	Survey
}

// Advice must gain so many seconds, and leave no more than a share of the time.
const (
	noticeable, worthwhile = 1e-3, 0.2
	lessTime, muchLessTime = 0.9, 0.7
	// grossExcess of flops is told whatever it costs.
	grossExcess = 8
	// The threads of a quiet run wait for its own collector, but under busyWaiting of the time. One of under busySeconds
	// can lose that to a single time slice.
	busyWaiting, busySeconds = 0.35, 0.03
	// farOver times its expected time is more than any error of the model.
	farOver = 3
)

type adviser struct {
	Run
	model *perf.Model
	given []factor.Advice
}

// Give returns an empty list for a good run.
func Give(r Run, m *perf.Model) []factor.Advice {
	r.Phases = slices.DeleteFunc(slices.Clone(r.Phases), func(p Phase) bool { return p.Kind == engine.Reading || p.Kind == engine.Checking })
	a := &adviser{Run: r, model: m, given: []factor.Advice{}}
	for _, consider := range []func(){a.ordering, a.machine, a.kernel, a.precision, a.analysis, a.batch, a.device} {
		consider()
	}
	return a.given
}

func (a *adviser) advise(kind factor.AdviceKind, what string, now, then float64, format string, args ...any) {
	round := func(seconds float64) time.Duration {
		d := time.Duration(seconds * 1e9)
		return d.Round(time.Duration(math.Pow10(max(0, int(math.Log10(float64(d)+1))-2))))
	}
	message := fmt.Sprintf(format, args...) + fmt.Sprintf(", and %s should take about %v, not %v", what, round(then), round(now))
	a.given = append(a.given, factor.Advice{Kind: kind, Message: message, Seconds: now, Expected: then})
}

func (a *adviser) expected(e engine.Effort) float64 {
	seconds, _ := e.Seconds(a.model, a.Threads) // the model has given the run's bounds
	return seconds
}

func (a *adviser) sum(of func(Phase) float64) (total float64) {
	for _, p := range a.Phases {
		total += of(p)
	}
	return total
}

func (a *adviser) seconds() float64 { return a.sum(func(p Phase) float64 { return p.Seconds }) }

// instead returns the time of the run with other efforts. It keeps the gap of the whole run, which is the machine's.
func (a *adviser) instead(change func(Phase) engine.Effort) float64 {
	return a.seconds() * a.sum(func(p Phase) float64 { return a.expected(change(p)) }) / a.sum(func(p Phase) float64 { return a.expected(p.Effort) })
}

func (a *adviser) isPriced() bool {
	return !slices.ContainsFunc(a.Phases, func(p Phase) bool { return !p.Effort.IsPriced(a.model) })
}

// whole names the phases that advice is about.
const whole = "the phases from order to solve"

func (a *adviser) ordering() {
	r := a.Reordered
	if r == nil {
		return
	}
	now, then := a.seconds(), a.instead(func(p Phase) engine.Effort {
		if e, changes := r.Efforts[p.Kind]; changes {
			return e
		} else if p.Kind == engine.Inverting {
			return p.Effort.Times(1 / r.Excess)
		}
		return p.Effort
	})
	if then < lessTime*now || r.Excess > grossExcess {
		a.advise("ordering", whole, now, then, "this ordering takes %.1f times the flops of the default: leave the choice to tacho (--ordering auto)", r.Excess)
	}
}

// machine looks for time that was lost to other threads: the run's own, or another process's.
func (a *adviser) machine() {
	cores, now := min(runtime.NumCPU(), runtime.GOMAXPROCS(0)), a.seconds()
	waiting, expected := a.sum(func(p Phase) float64 { return p.Waiting * p.Seconds }), a.sum(func(p Phase) float64 { return a.expected(p.Effort) })
	if !a.isPriced() {
		expected = now
	}
	// A run loses at least a thread's share of the waiting, and at most all of it.
	threads := float64(max(1, min(a.Threads, runtime.GOMAXPROCS(0))))
	quiet := max(min(expected, now-waiting/threads), now-waiting, now/farOver)
	switch {
	case a.Threads > cores:
		if now > 10*noticeable {
			a.advise("threads", whole, now, min(quiet, max(expected, now/farOver)), "%d threads take turns on the cores: use %d (--threads)", a.Threads, cores)
		}
	case waiting > busyWaiting*now && now > busySeconds:
		a.advise("busy", whole, now, quiet, "the machine is busy, and kept threads waiting for a core %.0f%% of the time: stop the other work", 100*min(1, waiting/now/threads))
	case a.isPriced() && a.model.CPU == perf.CPU() && a.model.Kernel == a.Kernel:
		for _, p := range a.Phases {
			if own, expected := p.Seconds*(1-p.System), a.expected(p.Effort); own > farOver*expected && own > expected+worthwhile &&
				(p.Kind != engine.Factoring || p.System > 0) { // whose new pages can take any time
				a.advise("busy", "it", p.Seconds, expected, "%s is far over its expected time, as on a busy machine: run it on a quiet one", p.Kind)
				return
			}
		}
	}
}

// scaled returns e with the units of its dense arithmetic, and of the entries that vectors move, times two factors.
func scaled(e engine.Effort, flops, entries float64) engine.Effort {
	e = slices.Clone(e)
	for i, c := range e {
		if strings.HasSuffix(c.Routine, " flops") {
			e[i].Units *= flops
		} else if strings.HasSuffix(c.Routine, "front entries") || strings.HasSuffix(c.Routine, "solve entries") {
			e[i].Units *= entries
		}
	}
	return e
}

func (a *adviser) kernel() {
	best := probe.Named(kernel.Names()[0])
	if a.Kernel != "go" || best.Name == a.Kernel || a.seconds() < noticeable {
		return
	}
	flopSeconds := func(s *probe.Set) float64 {
		const steps = 1 << 14
		return probe.Best(3, 0, func() { s.Peak(false, steps) }) / s.Peak(false, steps)
	}
	flops, now := flopSeconds(best)/flopSeconds(probe.Named(a.Kernel)), a.seconds()
	if then := a.instead(func(p Phase) engine.Effort { return scaled(p.Effort, flops, 1/float64(best.Lanes)) }); then < lessTime*now {
		a.advise("kernel", whole, now, then, "the Go kernels ran on a CPU that has %s: unset TACHO_KERNEL", best.Name)
	}
}

func (a *adviser) precision() {
	if a.Step == nil || !a.isPriced() || a.Reordered != nil || slices.ContainsFunc(a.Phases, func(p Phase) bool { return p.Kind == engine.Inverting }) {
		return
	}
	now, then := a.seconds(), a.instead(func(p Phase) engine.Effort {
		e := p.Effort
		if p.Kind == engine.Solving {
			e = slices.Concat(e, a.Step.Times(engine.UsualMixedSteps))
		}
		if e = scaled(e, a.model.PeakDouble/a.model.PeakSingle, 0.5); p.Kind >= engine.Factoring {
			for i, c := range e {
				if c.Routine == tally.Streamed || c.Routine == tally.Touched {
					e[i].Units /= 2
				}
			}
		}
		return e
	})
	if then < muchLessTime*now && now-then > 10*worthwhile {
		a.advise("precision", whole, now, then, "the time goes to dense arithmetic, and the pivots are sound: factor in single precision and refine (--precision mixed)")
	}
}

func (a *adviser) analysis() {
	now, then := a.seconds(), a.sum(func(p Phase) float64 {
		if p.Kind < engine.Factoring {
			return 0
		}
		return p.Seconds
	})
	if a.Twin != "" && then > 0 && then < muchLessTime*now && now-then > 10*noticeable {
		a.advise("analysis", whole, now, then, "the pattern is that of %s: analyze it once (Options.Analysis or Refactorize, in Go)", a.Twin)
	}
}

func (a *adviser) batch() {
	k := slices.IndexFunc(a.Phases, func(p Phase) bool { return p.Kind == engine.Solving })
	if k < 0 || a.Batch == nil {
		return
	}
	p := a.Phases[k]
	now, then := float64(a.Singles)*p.Seconds, p.Seconds*a.expected(a.Batch)/a.expected(p.Effort)
	if then < muchLessTime*now && now-then > 10*noticeable {
		a.advise("batch", "they", now, then, "%d solves took one right-hand side each: unless each needs the last, pass them together (SolveMany)", a.Singles)
	}
}
