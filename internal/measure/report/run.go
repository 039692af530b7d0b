package report

import (
	"cmp"
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Run is a result in the making. As an [engine.Watcher] it takes the phases of the library's calls; its owner fills in
// the keys, and times what else it does.
type Run struct {
	Result

	// Page says that an HTML report will be written, so that time lines and patterns are worth keeping.
	Page bool
	// Verbose says that the steps of each phase will be shown.
	Verbose bool
	// Sampled says that phases run several times, to be compared, so that the reference kernel is worth its time.
	Sampled bool
	// Progress, if not nil, shows the running phase.
	Progress *Progress
	// Tell, if not nil, is given each warning as it arises.
	Tell func(message string)
	// Comment is the matrix file's, for the page.
	Comment string
	// Predict, if not nil, is called when the model is known, which may be after the run, and again if the model is
	// measured again. It should not keep the matrix or the factor alive.
	Predict func(*perf.Model) error
	// Forecast, if not nil, is what the phases after the ordering would do in a first answer.
	Forecast map[engine.Phase]engine.Effort
	// Survey is what advice needs beside the phases. Pattern is a hash of the matrix's, or zero.
	Survey  advice.Survey
	Pattern uint64
	// Base, if not nil, is the run of the same job on the first thread count of a sweep. It is finished first.
	Base *Run
	// GPU and Network, unless nil, replace the tables of the model's device and its ping-pong table.
	GPU *perf.Device
	// DiskRead and DiskWrite are the tables of the scratch directory, if it was measured.
	DiskRead, DiskWrite perf.Table
	Network             perf.Table

	model       *perf.Model // that it was finished by
	notes       [][]string
	spent       map[engine.Phase]engine.Effort // beside the work of each phase
	patterns    []*pattern
	refinements int        // of the latest solve
	steps       []Step     // of the lap that has just stopped
	timeline    *timeline  // likewise
	conditions  Conditions // likewise
	monitor     monitor
}

// Watch starts a lap under a profiler label. The work passes its context on, so that its progress and tasks are seen.
func (r *Run) Watch(ctx context.Context, phase engine.Phase) (work context.Context, stop func()) {
	observer, work := &task.Observer{KeepSpans: r.Page}, pprof.WithLabels(ctx, pprof.Labels("phase", phase.String()))
	if r.Page || r.Verbose || r.Progress != nil {
		work = task.Observe(work, observer)
	}
	hide := r.Progress.Show(phase.String(), observer.Progress)
	r.look()
	pprof.SetGoroutineLabels(work)
	start := time.Now()
	return work, func() {
		end := time.Now()
		pprof.SetGoroutineLabels(ctx)
		hide()
		r.conditions = r.look()
		r.steps, r.timeline = nil, newTimeline(observer.Take(), start, max(end.Sub(start), 1))
		for _, mark := range slices.Backward(observer.Marks()) {
			if r.Verbose {
				r.steps, end = slices.Insert(r.steps, 0, Step{Name: mark.Name, Seconds: end.Sub(mark.Start).Seconds()}), mark.Start
			}
		}
	}
}

// Add takes a lap. A phase that runs again keeps its best time, as does each of its steps; a further part adds to all.
func (r *Run) Add(lap engine.Lap) {
	i, found := slices.BinarySearchFunc(r.Phases, lap.Phase, func(p *Phase, kind engine.Phase) int { return cmp.Compare(p.kind, kind) })
	if !found {
		r.Phases = slices.Insert(r.Phases, i, &Phase{Name: lap.Phase.String(), kind: lap.Phase})
	}
	p, seconds := r.Phases[i], lap.Elapsed.Seconds()
	if lap.Adds && found {
		for k := range p.Samples {
			p.Samples[k] += seconds
		}
		p.Seconds, p.timeline = p.Seconds+seconds, cmp.Or(p.timeline, r.timeline)
	} else if p.Samples = append(p.Samples, seconds); !found || seconds < p.Seconds {
		p.Seconds, p.timeline = seconds, r.timeline
	}
	for _, step := range slices.Concat(r.steps, lap.Steps) {
		switch k := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Name == step.Name }); {
		case k < 0:
			p.Steps = append(p.Steps, step)
		case lap.Adds:
			p.Steps[k].Seconds += step.Seconds
		default:
			p.Steps[k].Seconds = min(p.Steps[k].Seconds, step.Seconds)
		}
	}
	p.add(r.conditions)
	r.steps, r.timeline, r.conditions = nil, nil, Conditions{}
	// A repeat does the same work.
	if r.Spend(lap.Phase, lap.Tallied); lap.Counter != nil && (lap.Adds || len(p.Samples) == 1 || lap.Columns != p.columns) {
		p.work, p.columns = lap.Counter.Work(lap.Phase, lap.Columns).Settled(), lap.Columns
	}
	if lap.Phase == engine.Solving && !lap.Adds {
		r.refinements = 0
	}
	r.refinements += lap.Refinements
}

// Again returns a run that shows nothing, for [Result.Sample].
func (r *Run) Again() *Run {
	return &Run{Result: Result{Command: r.Command, Matrix: r.Matrix, N: r.N, Rows: r.Rows, NNZA: r.NNZA, Threads: r.Threads}, Sampled: r.Sampled, Progress: r.Progress}
}

// Sample takes the samples of another run of the same job, but for those of its reading.
func (r *Result) Sample(again *Result) {
	for _, q := range again.Phases {
		if p := r.Find(q.Name); p != nil && p.Name != engine.Reading.String() {
			p.Samples = append(p.Samples, q.Samples...)
			p.add(q.Conditions)
		}
	}
}

// Time runs a phase that is no single call of the library. The calls within it are not recorded apart.
func (r *Run) Time(ctx context.Context, phase engine.Phase, body func(context.Context) error) error {
	return r.lap(ctx, engine.Lap{Phase: phase}, body)
}

// Extend is Time for a further part of a phase, such as reading a second file.
func (r *Run) Extend(ctx context.Context, phase engine.Phase, body func(context.Context) error) error {
	return r.lap(ctx, engine.Lap{Phase: phase, Adds: true}, body)
}

func (r *Run) lap(ctx context.Context, lap engine.Lap, body func(context.Context) error) error {
	ctx, watch := engine.Begin(engine.Watched(ctx, r), nil, lap.Phase)
	err := body(ctx)
	lap.Failed = err != nil
	watch.End(lap)
	return err
}

// Count gives a phase that has run its work, for one repeat.
func (r *Run) Count(phase engine.Phase, w engine.Work) {
	if p := r.Find(phase.String()); p != nil {
		p.work = w.Settled()
	}
}

// Notef adds a row to the facts that people read, after those that come from the JSON keys.
func (r *Run) Notef(label, format string, args ...any) {
	r.notes = append(r.notes, []string{label, fmt.Sprintf(format, args...)})
}

// Warnf records a warning about the matrix.
func (r *Run) Warnf(kind factor.WarningKind, format string, args ...any) {
	message := r.Matrix + ": " + fmt.Sprintf(format, args...)
	if r.Warnings = append(r.Warnings, factor.Warning{Kind: kind, Message: message}); r.Tell != nil {
		r.Tell(message)
	}
}

// Finish sets each phase against the model, and makes the predictions.
func (r *Run) Finish(m *perf.Model) error {
	if r.DiskRead != nil {
		m = new(*m)
		m.DiskRead, m.DiskWrite = r.DiskRead, r.DiskWrite
	}
	tables := *m
	if tables.Device = cmp.Or(r.GPU, m.Device); r.Network != nil {
		tables.PingPong = r.Network
	}
	for _, p := range r.Phases {
		if err := p.judge(&tables, p.work); err != nil {
			return fmt.Errorf("the bound of %s: %w", p.Name, err)
		}
		if err := r.expect(p, &tables); err != nil {
			return fmt.Errorf("the expected time of %s: %w", p.Name, err)
		}
	}
	if r.model = m; r.Base != nil {
		r.relate(r.Base)
	}
	if err := r.advise(m); err != nil || r.Predict == nil {
		return err
	}
	return r.Predict(m)
}

// BestEfficiency returns the highest of the phases that this process's threads ran, after [Run.Finish].
func (r *Run) BestEfficiency() (best float64) {
	for _, p := range r.Phases {
		if p.work.Elsewhere == nil && p.Bound != perf.Disk {
			best = max(best, p.Efficiency)
		}
	}
	return best
}

// Haste returns the expected time of those phases over the measured one, or 0 for a run too short to tell.
func (r *Run) Haste() float64 {
	const leastSeconds = 0.05
	var expected, measured float64
	for _, p := range r.Phases {
		if p.work.Elsewhere == nil {
			expected, measured = expected+p.Expected, measured+p.Seconds
		}
	}
	if measured < leastSeconds || r.DiskRead != nil {
		return 0
	}
	return expected / measured
}

// Beats reports whether a factorization or a solve took less than a GPU's tables allow, as none does if they are right.
func (r *Run) Beats(tables *perf.Device) bool {
	return slices.ContainsFunc(r.Phases, func(p *Phase) bool {
		bound, err := p.work.Bound(&perf.Model{Device: tables})
		return err == nil && p.kind != engine.Transferring && bound.Seconds > p.Seconds
	})
}
