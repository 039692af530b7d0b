package main

import (
	"bytes"
	"context"
	"io"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
	"github.com/tacho-solver/tacho/perf"
)

// instruments are the flags and the state with which any command measures itself.
type instruments struct {
	modelFile, profileFile, reportFile string
	bench                              bool

	machine machine.Source
}

// addReportFlags gives --report and --bench to a command that calls measureEach.
func (a *app) addReportFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.reportFile, "report", "", "write a self-contained HTML page to `FILE`")
	command.Flags().BoolVar(&a.bench, "bench", false, "print the results in Go's benchmark format, for benchstat")
}

func (a *app) instrumented(ctx context.Context, body func() error) (err error) {
	if a.bench && a.json {
		return input.Usagef("--bench and --json are two formats for the same results; pass one")
	}
	a.machine = machine.Source{Threads: a.threads, Given: a.modelFile != "", Progress: a.progress()}
	if a.machine.Given {
		if a.machine.Model, err = perf.ReadFile(a.modelFile); err != nil {
			return input.Named(a.modelFile, err)
		}
	}
	if a.profileFile == "" {
		return body()
	}
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return err
	}
	err = body()
	pprof.StopCPUProfile()
	return a.firstError(err, safefile.Write(ctx, a.profileFile, func(w io.Writer) error {
		_, err := profile.WriteTo(w)
		return err
	}))
}

// firstError returns the command's own error, which decides the exit code, or else that of its clean-up.
func (a *app) firstError(own, later error) error {
	if own == nil {
		return later
	}
	if exitCode(own) != exitInterrupted {
		a.printError(later)
	}
	return own
}

// progress returns nil unless standard error is a terminal.
func (a *app) progress() *report.Progress {
	if !isTerminal(a.stderr) {
		return nil
	}
	return &report.Progress{Terminal: a.stderr, Every: 250 * time.Millisecond}
}
