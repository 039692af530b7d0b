package advice

import (
	"math"
	"runtime"
	"testing"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func TestEachGapGetsItsAdviceAndAGoodRunNone(t *testing.T) {
	m, second := perftest.Model("avx2", 1), perf.Table{{Size: 1, Seconds: 1}}
	m.Routines = map[string]perf.Table{"visits": second, "some flops": second, "rows": second}
	takes := func(kind engine.Phase, routine string, seconds float64) Phase {
		return Phase{Kind: kind, Seconds: seconds, Effort: engine.Effort{{Routine: routine, Units: seconds}}}
	}
	onGPU := func(r *Run, factoring, solving float64) {
		r.OnCPU = map[engine.Phase]engine.Effort{engine.Factoring: r.Phases[1].Effort, engine.Solving: r.Phases[2].Effort}
		r.Phases, r.Remote = r.Phases[:1], []Phase{{Kind: engine.Factoring, Seconds: factoring}, {Kind: engine.Solving, Seconds: solving}}
	}
	for name, c := range map[string]struct {
		change    func(*Run)
		kind      factor.AdviceKind
		now, then float64
	}{
		"good":          {change: func(*Run) {}},
		"twice as slow": {change: func(r *Run) { r.Phases[0].Seconds *= 2 }},
		"new pages":     {change: func(r *Run) { r.Phases[1].Seconds, r.Phases[1].System = 8, 0.8 }},
		"far over":      {func(r *Run) { r.Phases[0].Seconds *= 4 }, "busy", 8, 2},
		"waiting":       {func(r *Run) { r.Phases[0].Seconds, r.Phases[0].Waiting = 5, 0.6 }, "busy", 8, 5},
		"many threads":  {func(r *Run) { r.Threads, r.Phases[0].Seconds = 4*runtime.NumCPU(), 3 }, "threads", 6, 5},
		"poor ordering": {func(r *Run) {
			r.Reordered = &Reordered{4, map[engine.Phase]engine.Effort{engine.Factoring: r.Phases[1].Effort.Times(0.25)}}
		}, "ordering", 5, 3.5},
		"dear ordering": {change: func(r *Run) {
			r.Reordered = &Reordered{2, map[engine.Phase]engine.Effort{engine.Ordering: r.Phases[0].Effort.Times(2), engine.Factoring: r.Phases[1].Effort.Times(0.5)}}
		}},
		"little arithmetic": {change: func(r *Run) { r.Step = r.Phases[2].Effort }},
		"much arithmetic":   {func(r *Run) { r.Step, r.Phases[1] = r.Phases[2].Effort, takes(engine.Factoring, "some flops", 40) }, "precision", 43, 25},
		"same pattern":      {func(r *Run) { r.Twin = "a.mtx" }, "analysis", 5, 3},
		"a fast GPU":        {change: func(r *Run) { onGPU(r, 1, 1) }},
		"a slow GPU":        {func(r *Run) { onGPU(r, 8, 1) }, "device", 11, 5},
		"slow solves there": {func(r *Run) { onGPU(r, 0.1, 2.5) }, "device", 2.5, 1},
		"single solves":     {func(r *Run) { r.Singles, r.Batch = 10, r.Phases[2].Effort.Times(3) }, "batch", 10, 3},
	} {
		r := Run{Threads: 1, Kernel: m.Kernel, Phases: []Phase{takes(engine.Ordering, "visits", 2), takes(engine.Factoring, "some flops", 2), takes(engine.Solving, "rows", 1)}}
		c.change(&r)
		got := Give(r, m)
		if got == nil || len(got) != min(1, len(c.kind)) || len(got) == 1 && (got[0].Kind != c.kind || math.Abs(got[0].Seconds-c.now)+math.Abs(got[0].Expected-c.then) > 1e-9) {
			t.Errorf("%s: got %+v, want %s from %g s to %g s", name, got, c.kind, c.now, c.then)
		}
	}
	got := Give(Run{Threads: 1, Kernel: "go", Phases: []Phase{takes(engine.Factoring, "some flops", 2)}}, m)
	if better := len(kernel.Names()) > 1; better != (len(got) == 1 && got[0].Kind == "kernel") {
		t.Errorf("the Go kernels, among %v, get %+v", kernel.Names(), got)
	}
}
