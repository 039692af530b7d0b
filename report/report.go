// Package report writes the JSON line and the HTML page of the command tacho for a factor and its solution.
//
//	r, err := report.New(ctx, "a.mtx", f, x, b)
//	model, err := tacho.LoadModel(ctx, 0)
//	err = r.WriteJSON(os.Stdout, model)
//	err = report.WriteHTML(page, model, r)
//
// Two files of such lines are what tacho compare checks for a regression.
package report

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/factor"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	inner "github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/perf"
)

// A Result describes a factor and a solution. It holds neither, and is not safe for concurrent use.
type Result struct{ run inner.Run }

// Trace returns a context under which tacho's calls record the steps of each phase and the tasks of each thread, and a
// phase that runs again keeps its best time. Give it to the calls on one factor, one at a time, and last to [New].
func Trace(ctx context.Context) context.Context {
	return engine.Watched(ctx, &inner.Run{Page: true, Verbose: true})
}

// New checks a solution X of A X = B against the factor's matrix, and describes both under the given name.
// A solution that fails is no error of New: its line has the keys error and exit_code, as the command's has.
func New[T crs.Scalar](ctx context.Context, name string, f *tacho.Factor[T], x, b crs.Dense[T]) (*Result, error) {
	h, r := (*sealed.Box[method.Handle[T]])(f).Open(), &Result{inner.Run{Page: true}}
	head, err := inner.NewRun("solve", name, h.Threads)
	if err != nil {
		return nil, err
	}
	if traced, ok := engine.WatcherOf(ctx).(*inner.Run); ok {
		r.run = *traced
		*traced = inner.Run{Page: true, Verbose: true}
	}
	run := &r.run
	head.Phases = run.Phases
	run.Result, run.PeakRSSBytes = head.Result, memory.PeakRSS()
	for _, lap := range h.Laps() {
		if run.Find(lap.Phase.String()) == nil {
			run.Add(lap)
		}
	}
	ctx = engine.Watched(ctx, run)
	quality, err := f.Refine(ctx, x, b, 0)
	if err != nil {
		return nil, err
	}
	summary, err := h.Summary(ctx)
	if err != nil {
		return nil, err
	}
	run.N, run.NNZA, run.NRHS, run.SolutionSHA256 = summary.Rows, new(h.System().NNZ()), b.Cols, inner.Hash(x)
	run.Describe(summary)
	run.Count(engine.Checking, h.Work(engine.Checking, b.Cols))
	run.SetErrors(quality)
	doubt, err := h.Judge(ctx, quality, h.Refines)
	if outside := h.CheckRange(ctx, x, b, engine.Plain); outside != nil {
		run.Error, run.ExitCode = outside.Error(), 4
	} else if err != nil {
		run.Error, run.ExitCode = err.Error(), 1
	} else if doubt != "" {
		run.Warnf(factor.Inaccurate, "%s", doubt)
	}
	if h.Analysis != nil {
		run.DrawAnalysis(h.Analysis)
	}
	run.Survey, err = advice.Take(ctx, h, summary, b.Cols, true)
	return r, err
}

func (r *Result) finish(m *perf.Model) error {
	if m == nil {
		return perf.ErrEmptyTable
	}
	return r.run.Finish(m)
}

// WriteJSON writes the line of tacho solve --json, with each phase set against a model.
func (r *Result) WriteJSON(w io.Writer, m *perf.Model) error {
	if err := r.finish(m); err != nil {
		return err
	}
	return inner.WriteJSON(w, r.run.Finite())
}

// WriteHTML writes the page of --report for one or more results: one file, with no script and nothing to fetch.
func WriteHTML(w io.Writer, m *perf.Model, results ...*Result) error {
	page := inner.Page{Model: m}
	for _, r := range results {
		if err := r.finish(m); err != nil {
			return err
		}
		page.Runs = append(page.Runs, &r.run)
	}
	if m == nil {
		return perf.ErrEmptyTable
	}
	return page.Write(w)
}
