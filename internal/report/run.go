package report

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Run is a result in the making. The command fills in the keys, times its phases, and counts their work.
type Run struct {
	Result

	// Page says that an HTML report will be written, so that time lines and patterns are worth keeping.
	Page bool
	// Verbose says that the steps of each phase will be shown.
	Verbose bool
	// Progress, if not nil, shows the running phase.
	Progress *Progress
	// Comment is the matrix file's, for the page.
	Comment string
	// Predict, if not nil, is called when the model is known, which may be after the run, and again if the model is
	// measured again. It should not keep the matrix or the factor alive.
	Predict func(*perf.Model) error
	// Aside, if not nil, is asked after each timed body how much of its time belongs to another phase.
	Aside func(phase string) time.Duration

	notes    [][]string
	patterns []*pattern
}

// Time runs a phase under a profiler label. Run again under the same name, the phase keeps its best time.
// The body passes its context on, so that the progress and the tasks are seen.
func (r *Run) Time(ctx context.Context, name string, body func(context.Context) error) error {
	seconds, line, err := r.observe(ctx, name, body)
	if err != nil {
		return err
	}
	p := r.phase(name)
	if p.samples = append(p.samples, seconds); len(p.samples) == 1 || seconds < p.Seconds {
		p.Seconds, p.timeline = seconds, line
	}
	return nil
}

// Extend is Time for a further part of a phase, such as reading a second file: the times add up.
func (r *Run) Extend(ctx context.Context, name string, body func(context.Context) error) error {
	if r.Find(name) == nil {
		return r.Time(ctx, name, body)
	}
	seconds, _, err := r.observe(ctx, name, body)
	r.Add(name, seconds)
	return err
}

// Add adds to a phase a time that was measured elsewhere, such as on a device.
func (r *Run) Add(name string, seconds float64) {
	p := r.phase(name)
	if len(p.samples) == 0 {
		p.samples = []float64{0}
	}
	p.Seconds += seconds
	for i := range p.samples {
		p.samples[i] += seconds
	}
}

func (r *Run) observe(ctx context.Context, name string, body func(context.Context) error) (seconds float64, line *timeline, err error) {
	observer := &task.Observer{KeepSpans: r.Page}
	if r.Page || r.Verbose || r.Progress != nil {
		ctx = task.Observe(ctx, observer)
	}
	defer r.Progress.Show(name, observer.Progress)()
	var start time.Time
	var elapsed time.Duration
	pprof.Do(ctx, pprof.Labels("phase", name), func(ctx context.Context) {
		start = time.Now()
		err = body(ctx)
		elapsed = max(time.Since(start), time.Nanosecond) // a coarse clock must not make an efficiency infinite
	})
	if r.Verbose && err == nil {
		r.phase(name).addSteps(observer.Marks(), start.Add(elapsed))
	}
	if r.Aside != nil {
		elapsed = max(elapsed-r.Aside(name), time.Nanosecond)
	}
	return elapsed.Seconds(), newTimeline(observer.Take(), start, elapsed), err
}

// addSteps records the steps of one run of a phase. Of a step that is repeated, the best time stays.
func (p *Phase) addSteps(marks []task.Mark, end time.Time) {
	for i, mark := range marks {
		step := Step{mark.Name, end.Sub(mark.Start).Seconds()}
		if i+1 < len(marks) {
			step.Seconds = marks[i+1].Start.Sub(mark.Start).Seconds()
		}
		if k := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Name == step.Name }); k >= 0 {
			p.Steps[k].Seconds = min(p.Steps[k].Seconds, step.Seconds)
		} else {
			p.Steps = append(p.Steps, step)
		}
	}
}

func (r *Run) phase(name string) *Phase {
	p := r.Find(name)
	if p == nil {
		p = &Phase{Name: name}
		r.Phases = append(r.Phases, p)
	}
	return p
}

// Count gives a phase that has run its work, for one repeat. Several calls add up.
func (r *Run) Count(name string, w perf.Work) {
	if p := r.Find(name); p != nil {
		p.work.Single = w.Single || p.work.Single // the faster peak keeps the bound a floor
		p.work.Flops += w.Flops
		p.work.Launches += w.Launches
		p.work.Traffic = append(p.work.Traffic, w.Traffic...)
	}
}

// Step names a part of a phase that has run.
func (r *Run) Step(phase, name string, elapsed time.Duration) {
	if p := r.Find(phase); p != nil {
		p.Steps = append(p.Steps, Step{name, elapsed.Seconds()})
	}
}

// Notef adds a row to the facts that people read, after those that come from the JSON keys.
func (r *Run) Notef(label, format string, args ...any) {
	r.notes = append(r.notes, []string{label, fmt.Sprintf(format, args...)})
}

// Finish sets each phase against the model, and makes the predictions. A phase that has a bound already, such as one
// on a device, keeps it.
func (r *Run) Finish(m *perf.Model) error {
	for _, p := range r.Phases {
		if p.Bound != "" && !p.modelled {
			continue
		}
		p.Seconds, p.modelled = max(p.Seconds, 1e-9), true
		if err := p.Judge(m, p.work); err != nil {
			return fmt.Errorf("the bound of %s: %w", p.Name, err)
		}
	}
	if r.Predict != nil {
		return r.Predict(m)
	}
	return nil
}
