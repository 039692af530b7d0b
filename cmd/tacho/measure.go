package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
	"github.com/tacho-solver/tacho/perf"
)

// asJob gives a command the named flags, and has it run a job on each FILE.
func (a *app) asJob(command *cobra.Command, body job.Func, flags string) *job.Settings {
	s := &job.Settings{Machine: &a.machine, Given: command.Flags().Changed}
	a.addJobFlags(command, s, flags)
	a.addReportFlags(command)
	a.settings[command] = s
	command.RunE = func(command *cobra.Command, files []string) error {
		if err := a.complete(s, len(files)); err != nil {
			return err
		}
		return a.measureEach(command, files, s, body)
	}
	return s
}

// complete checks the settings, and gives them the streams.
func (a *app) complete(s *job.Settings, files int) error {
	s.Files, s.Out = a.opener(), a.output()
	if err := s.Check(files); err != nil {
		return err
	}
	for _, flag := range s.Ignored() {
		a.warnOfFlag("--%s is ignored: only --ordering nd and auto use it", flag)
	}
	return nil
}

func (a *app) newRun(command *cobra.Command, file string) (*report.Run, error) {
	run, err := report.NewRun(command.Name(), file, a.threads)
	run.Page, run.Verbose, run.Progress, run.Warnings = a.reportFile != "", a.verbose, a.progress(), slices.Clone(a.flagWarnings)
	run.Tell = func(message string) { a.warnf("%s", message) }
	return run, err
}

// A series is the runs of one command, on each FILE and each thread count.
type series struct {
	*app
	command *cobra.Command
	job     job.Func
	s       *job.Settings
	out     *heldWriter
	runs    []*report.Run
	left    int // the runs to come
}

// measureEach runs a job on each FILE, sets its phases against the machine's model, and prints the result in the format
// that the flags ask for.
func (a *app) measureEach(command *cobra.Command, files []string, s *job.Settings, body job.Func) error {
	ctx, results := memory.Capped(command.Context(), s.Cap()), a.resultsWriter(s.Outputs()...)
	kernelName, err := kernel.Selected()
	if err != nil {
		return err
	}
	defer s.Confine()()
	all := &series{app: a, command: command, job: body, s: s, left: len(files) * len(a.sweep.counts)}
	// A calibration between two runs would count in the peak memory of the second, so the output waits for the last.
	all.out = &heldWriter{w: results, holding: all.left > 1 && !a.machine.Given && slices.ContainsFunc(a.sweep.counts, machine.IsUnmeasured)}
	batch := *a
	if batch.stdout = all.out; a.bench {
		report.WriteBenchmarkHeader(all.out, perf.CPU(), kernelName)
		batch.stdout = io.Discard
	}
	err = batch.eachFile(ctx, files, nil, func(file string) ([]string, error) { return nil, all.sweepFile(ctx, file) })
	if err = a.firstError(err, all.out.release()); ctx.Err() != nil || exitCode(err) == exitUsage && len(files) == 1 {
		return err
	}
	if len(all.runs) > 1 && !a.json && !a.bench {
		printTable(results, report.Summary(all.runs))
	}
	if a.reportFile != "" && a.machine.Model != nil && slices.ContainsFunc(all.runs, func(r *report.Run) bool { return r.Phases != nil }) {
		err = a.firstError(err, a.writeReport(ctx, &report.Page{Model: a.machine.Model, Runs: all.runs}))
	}
	return err
}

// sweepFile runs the job on each thread count. All give the same bits, so only the last writes them.
func (all *series) sweepFile(ctx context.Context, file string) error {
	var first *report.Run
	counts := all.sweep.counts
	for k, count := range counts {
		if k > 0 {
			debug.FreeOSMemory()
		}
		all.useThreads(count)
		s := all.s
		if k+1 < len(counts) {
			s = s.Silent()
		}
		s.Files, s.Out = all.opener(), all.output()
		run, failure := all.measure(ctx, s, file)
		if run.Phases == nil {
			return failure
		}
		if first = cmp.Or(first, run); len(counts) > 1 {
			run.Base = first
		}
		isLast := all.left == 0
		if err := all.firstError(failure, all.out.do(func() error {
			all.useThreads(count)
			err := all.printRun(ctx, all.out.w, run, isLast && s.Cap() == 0)
			if len(counts) > 1 && (k+1 < len(counts) || isLast && len(all.runs) == len(counts)) && !all.json && !all.bench {
				fmt.Fprintln(all.out.w)
			}
			return err
		})); err != nil {
			return err
		}
	}
	return nil
}

// measure returns a run without phases if the job has no result to print.
func (all *series) measure(ctx context.Context, s *job.Settings, file string) (*report.Run, error) {
	run, failure := all.newRun(all.command, file)
	if all.runs, all.left = append(all.runs, run), all.left-1; failure == nil {
		run.Sampled = s.Repeat > 0 || s.Runs > 1
		failure = all.job(ctx, s, run)
	}
	if failure != nil {
		if run.Error, run.ExitCode = all.explain(failure), exitCode(failure); !is[*job.FailedCheck](failure) {
			run.Phases = nil
		}
	}
	if k := slices.IndexFunc(all.runs, func(r *report.Run) bool { return r.Pattern == run.Pattern && r.Matrix != file }); k >= 0 && run.Pattern != 0 {
		run.Survey.Twin = all.runs[k].Matrix
	}
	run.PeakRSSBytes = cmp.Or(run.PeakRSSBytes, memory.PeakRSS())
	return run, failure
}

// resultsWriter returns standard error if one of the outputs, or --report, takes standard output.
func (a *app) resultsWriter(outputs ...string) io.Writer {
	if slices.ContainsFunc(append(outputs, a.reportFile), job.IsStdout) {
		return a.stderr
	}
	return a.stdout
}

func (a *app) printRun(ctx context.Context, w io.Writer, run *report.Run, isLast bool) error {
	switch err := a.machine.Judge(ctx, run, isLast); {
	case err != nil:
		return err
	case a.json:
		return report.WriteJSON(w, run.Finite())
	case a.bench:
		run.WriteBenchmarks(w)
		return nil
	}
	facts := run.Facts()
	if a.verbose || a.modelFile != "" {
		facts = append(facts, []string{"model", report.Machine(a.machine.Model)})
	}
	printTable(w, facts)
	fmt.Fprintln(w)
	printTable(w, run.PhaseTable(a.verbose))
	for _, advice := range run.Advice {
		fmt.Fprintln(w, "advice:", printable(advice.Message))
	}
	return nil
}

// A heldWriter, while it is holding, queues writes and the actions that write, in their order.
type heldWriter struct {
	w       io.Writer
	holding bool
	queue   []func() error
}

func (h *heldWriter) Write(p []byte) (int, error) {
	p = slices.Clone(p)
	return len(p), h.do(func() error {
		_, err := h.w.Write(p)
		return err
	})
}

func (h *heldWriter) do(action func() error) error {
	if !h.holding {
		return action()
	}
	h.queue = append(h.queue, action)
	return nil
}

func (h *heldWriter) release() error {
	for _, action := range h.queue {
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) writeReport(ctx context.Context, page *report.Page) error {
	if a.reportFile == "-" {
		return page.Write(a.stdout)
	}
	return safefile.Write(ctx, a.reportFile, page.Write)
}
