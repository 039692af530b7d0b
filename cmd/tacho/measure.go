package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/safefile"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// A measuredJob does a command's work on the file run.Matrix. It times its phases with run.Time, counts their work with
// run.Count, and sets the keys that it knows. It returns a *printedError if the result is to be printed all the same.
type measuredJob func(ctx context.Context, run *report.Run) error

// measureEach runs job on each FILE, sets its phases against the machine's model, and prints the result in the format
// that the flags ask for. The command has called addReportFlags. Output is the value of its -o, or "".
func (a *app) measureEach(command *cobra.Command, files []string, output string, job measuredJob) error {
	ctx := command.Context()
	kernelName, err := kernel.Selected()
	if err != nil {
		return err
	}
	results := a.resultsWriter(output)
	if a.model == nil {
		a.model, _ = perf.Cached(a.threads)
	}
	// A calibration between two files would count in the peak memory of the second, so the output waits for the last.
	out := &heldWriter{w: results, holding: a.model == nil && len(files) > 1}
	batch := *a
	batch.stdout = out
	if a.bench {
		report.WriteBenchmarkHeader(out, perf.CPU(), kernelName)
		batch.stdout = io.Discard
	}

	var runs []*report.Run
	err = batch.eachFile(ctx, files, []string{"rows", "factor entries", "time", "backward error"}, func(file string) ([]string, error) {
		run := &report.Run{Page: a.reportFile != "", Verbose: a.verbose, Progress: a.progress(), Result: report.Result{
			Schema: report.Schema, Command: command.Name(), Matrix: file, Threads: a.threads, Kernel: kernelName, CPU: perf.CPU()}}
		runs = append(runs, run)
		failure := job(ctx, run)
		if failure != nil {
			run.Error, run.ExitCode = explain(failure), exitCode(failure)
			if !is[*printedError](failure) {
				run.Phases = nil
				return nil, failure
			}
		}
		run.PeakRSSBytes = max(run.PeakRSSBytes, memlimit.PeakRSS())
		a.filesLeft = len(files) - len(runs)
		return summaryCells(run), a.firstError(failure, out.do(func() error { return a.finish(ctx, results, run) }))
	})
	err = a.firstError(err, out.release())
	if a.reportFile != "" && ctx.Err() == nil && a.model != nil && slices.ContainsFunc(runs, func(r *report.Run) bool { return r.Phases != nil }) {
		err = a.firstError(err, a.writeReport(ctx, &report.Page{Model: a.model, Runs: runs}))
	}
	return err
}

// resultsWriter returns standard error if -o or --report takes standard output.
func (a *app) resultsWriter(output string) io.Writer {
	if slices.ContainsFunc([]string{output, a.reportFile}, func(path string) bool { return path != "" && isStdout(path) }) {
		return a.stderr
	}
	return a.stdout
}

// judge sets a run against the model. After the last file, with no peak memory left to spoil, it may measure again.
func (a *app) judge(ctx context.Context, run *report.Run) error {
	cached := a.model != nil
	if !cached {
		debug.FreeOSMemory() // the calibration takes the factor's place
	}
	model, err := a.machineModel(ctx)
	if err == nil {
		err = run.Finish(model)
	}
	if err != nil || !cached || a.filesLeft > 0 || !slices.ContainsFunc(run.Phases, func(p *report.Phase) bool { return p.Modelled() && a.disproves(model, p.Timing) }) {
		return err
	}
	debug.FreeOSMemory()
	if model, err = a.recalibrate(ctx); err != nil {
		return err
	}
	return run.Finish(model)
}

func (a *app) finish(ctx context.Context, w io.Writer, run *report.Run) error {
	switch err := a.judge(ctx, run); {
	case err != nil:
		return err
	case a.json:
		return printJSON(w, run.Finite())
	case a.bench:
		run.WriteBenchmarks(w)
		return nil
	}
	facts := run.Facts()
	if a.verbose || a.modelFile != "" {
		facts = append(facts, []string{"model", report.Machine(a.model)})
	}
	printTable(w, facts)
	fmt.Fprintln(w)
	printTable(w, run.PhaseTable(a.verbose))
	return nil
}

func summaryCells(run *report.Run) []string {
	cells := []string{strconv.Itoa(run.N), "-", report.Seconds(run.TotalSeconds()), "-"}
	if run.NNZL != nil {
		cells[1] = strconv.FormatInt(*run.NNZL, 10)
	}
	if run.BackwardError != nil {
		cells[3] = fmt.Sprintf("%.2e", *run.BackwardError)
	}
	return cells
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

// countRead gives the read phase the work of reading m from in, and the run the file's comment.
func countRead[T crs.Scalar](run *report.Run, in *input, m *crs.Matrix[T]) {
	countReadPattern(run, in, m.Pattern(), scalar.Size[T]())
}

// countReadPattern is countRead for a command that keeps no values, with valueBytes zero.
func countReadPattern(run *report.Run, in *input, p *crs.Pattern, valueBytes int) {
	var fileBytes int64
	if info, err := os.Stat(in.name); err == nil && in.name != "-" && info.Mode().IsRegular() {
		fileBytes = info.Size()
	}
	rows, _ := p.Dims()
	run.Count("read", report.ReadWork(fileBytes, rows, p.NNZ(), valueBytes))
	run.Comment = in.header.Comment
}

func (a *app) writeReport(ctx context.Context, page *report.Page) error {
	if a.reportFile == "-" {
		return page.Write(a.stdout)
	}
	return safefile.Write(ctx, a.reportFile, page.Write)
}
