package report

// The expected times of a run, its predictions, and its advice.

import (
	"maps"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/perf"
)

// Spend adds to what one run of a phase does.
func (r *Run) Spend(phase engine.Phase, e engine.Effort) {
	if r.spent == nil {
		r.spent = map[engine.Phase]engine.Effort{}
	}
	r.spent[phase] = append(r.spent[phase], e...)
}

// Overlap says that the parts of a phase ran side by side, so many at once.
func (r *Run) Overlap(phase engine.Phase, ways float64) {
	if p := r.Find(phase.String()); p != nil {
		p.beside = ways
	}
}

// effort returns all that a phase did.
func (r *Run) effort(p *Phase) engine.Effort {
	steps := 0
	if p.kind == engine.Solving {
		steps = r.refinements
	}
	return p.work.With(r.spent[p.kind], steps).Effort().Beside(p.beside)
}

// expect sets the expected time of a phase that has its bound, and the counts that it comes from.
func (r *Run) expect(p *Phase, m *perf.Model) (err error) {
	effort := r.effort(p)
	p.Work = map[string]Count{}
	for _, c := range effort {
		if !engine.IsOfMachine(c.Routine) {
			p.Work[c.Routine] += Count(c.Units)
		}
	}
	if p.Expected = 0; p.work.Elsewhere == nil {
		p.Expected, err = effort.Seconds(m, r.Threads)
	}
	p.Expected = max(p.Expected, p.ModelSeconds)
	return err
}

// forecast predicts a first answer from the phases that have run and those that will, and returns them for advice.
func (r *Run) forecast(m *perf.Model) (phases []advice.Phase, err error) {
	efforts, total := maps.Clone(r.Forecast), 0.0
	efforts[engine.Ordering], r.PredictedPhases = r.effort(r.Find("order")), map[string]float64{}
	for _, kind := range []engine.Phase{engine.Ordering, engine.Analyzing, engine.Factoring, engine.Solving} {
		seconds, err := efforts[kind].Seconds(m, r.modelled(m))
		if err != nil {
			return nil, err
		}
		r.PredictedPhases[kind.String()], total = seconds, total+seconds
		phases = append(phases, advice.Phase{Kind: kind, Seconds: seconds, Effort: efforts[kind]})
	}
	r.PredictedSeconds = &total
	return phases, nil
}

// modelled returns the threads that advice is for. A prediction is for the model's machine.
func (r *Run) modelled(m *perf.Model) int {
	if r.Forecast != nil {
		return m.Threads
	}
	return r.Threads
}

// advise sets the advice, and any prediction that it is about.
func (r *Run) advise(m *perf.Model) (err error) {
	run := advice.Run{Threads: r.modelled(m), Kernel: r.Kernel, Survey: r.Survey}
	for _, p := range r.Phases {
		if all := p.total(); p.work.Elsewhere == nil {
			run.Phases = append(run.Phases, advice.Phase{Kind: p.kind, Seconds: p.Seconds, Effort: r.effort(p), Waiting: p.Waiting / all, System: p.System / all})
		} else {
			run.Remote = append(run.Remote, advice.Phase{Kind: p.kind, Seconds: p.Seconds})
		}
	}
	if r.Forecast != nil {
		run.Phases, err = r.forecast(m)
	}
	r.Advice = advice.Give(run, m)
	return err
}

func (p *Phase) total() (seconds float64) {
	for _, sample := range p.Samples {
		seconds += sample
	}
	return seconds
}
