// Package reference completes a machine's model with the costs of this project's own routines. It runs them on small fixed
// problems, on one thread, and finds the time of each unit of the work that they count. So the model follows the code, and
// nothing in it comes from another machine. A new method counts its work, and adds its runs to a [Suite].
//
// The problems are six small meshes and one dense front, and the unit costs are the positive ones that explain their times. The
// units of each phase are:
//
//	read                       bytes parsed and inflated, entries parsed and sorted
//	order, symbolic            visits of vertices and arcs, at every level; entries matched
//	factor, refactor, inverse  fronts, entries loaded, entries of fronts, and flops by the depth of their products, all
//	                           with stored zeros and after pivoting
//	update, downdate           fronts, rows, entries and flops of each pass; entries copied, and fronts of a tree that grew
//	solve                      fronts, their rows, and the factor's entries; again, with residuals, for each step of refinement
//	check                      rows and entries of each product, the probe's solve, bytes hashed
//
// A method returns its counts from Work, by Counts.WorkOn if it has fronts. Advice follows from the counts.
package reference

import (
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// A Suite is reference runs. A model has been through it if it has the table of the routine that it names.
type Suite struct {
	Routine string
	Run     func(*Lab)
}

func lacking(m *perf.Model, more []Suite) []Suite {
	return slices.DeleteFunc(slices.Concat(suites(), more), func(s Suite) bool { return m.Build == probe.Release() && m.Routines[s.Routine] != nil })
}

// IsCached reports whether [Load] has nothing to measure.
func IsCached(threads int, more ...Suite) bool {
	m, ok := perf.Cached(threads)
	return ok && len(m.Chase) > 0 && len(lacking(m, more)) == 0
}

// Load is [perf.Load] with the routines of the solver, and of more suites.
func Load(ctx context.Context, threads int, more ...Suite) (*perf.Model, error) {
	m, err := perf.Load(ctx, threads)
	if err != nil {
		return nil, err
	}
	missing := lacking(m, more)
	if len(missing) == 0 {
		return m, nil
	}
	if err := measure(ctx, m, missing); err != nil {
		return nil, err
	}
	return Amend(ctx, m), nil
}

// Amend is [perf.Remember] for a loaded model that has been improved, which is no new calibration.
func Amend(ctx context.Context, m *perf.Model) *perf.Model {
	amended := *m
	amended.Calibrations = 0
	best := perf.Remember(ctx, &amended)
	best.Calibrations = m.Calibrations
	return best
}

// Measure gives a model of this machine new costs for the routines of the solver, and of more suites.
func Measure(ctx context.Context, m *perf.Model, more ...Suite) error {
	return measure(ctx, m, slices.Concat(suites(), more))
}

// measure runs each suite twice, and keeps the better time of each observation: the first meets cold code and new pages.
func measure(ctx context.Context, m *perf.Model, suites []Suite) error {
	if m.Build != probe.Release() {
		m.Build, m.Routines = probe.Release(), nil
	}
	l := &Lab{Context: ctx, model: m, tables: map[string]perf.Table{}}
	for _, s := range suites {
		for start, round := len(l.seen), 0; round < 2 && l.err == nil; round++ {
			runtime.GC()
			l.next = start
			s.Run(l)
		}
	}
	if l.Fail(ctx.Err()); l.err != nil {
		return l.err
	}
	routines := fit(l.seen)
	maps.Copy(routines, l.tables)
	if m.Routines == nil {
		m.Routines = routines
	}
	maps.Copy(m.Routines, routines)
	return nil
}

// A Lab times the runs of suites, which must do the same each time. After an error it runs nothing more.
type Lab struct {
	context.Context
	model  *perf.Model
	seen   []observation
	next   int
	tables map[string]perf.Table // that need no fit
	kept   []*problem
	err    error
}

// Fail keeps the first error, and reports whether there has been one.
func (l *Lab) Fail(err error) bool {
	if l.err == nil {
		l.err = err
	}
	return l.err != nil
}

// Time observes a run. Its work is what it counts in its context, and what effort, unless it is nil, gives afterwards.
func (l *Lab) Time(run func(context.Context) error, effort func() engine.Effort) {
	ctx, counted := tally.Start(l.Context)
	start := time.Now()
	if l.err != nil || l.Fail(run(ctx)) {
		return
	}
	elapsed, counts := time.Since(start), counted.Counts()
	if effort != nil {
		counts = append(counts, effort()...)
	}
	l.observe(counts, elapsed)
}

func (l *Lab) observe(e engine.Effort, elapsed time.Duration) {
	if l.next == len(l.seen) {
		e = slices.DeleteFunc(slices.Clone(e), func(c tally.Count) bool { return engine.IsOfMachine(c.Routine) || c.Units <= 0 })
		l.seen = append(l.seen, observation{e, math.Inf(1)})
	}
	l.seen[l.next].seconds = min(l.seen[l.next].seconds, max(elapsed, 1).Seconds())
	l.next++
}

// phases observes each that a call records in the log of its choices.
func (l *Lab) phases(c method.Config, run func(*method.Config) error) {
	if c.Log = new(engine.Log); l.err == nil && !l.Fail(run(&c)) {
		for _, lap := range c.Log.Laps() {
			l.observe(lap.Work().Effort(), lap.Elapsed)
		}
	}
}
