package main

import (
	"bytes"
	"context"
	"io"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/safefile"
	"github.com/tacho-solver/tacho/perf"
)

// instruments are the flags and the state with which any command measures itself.
type instruments struct {
	modelFile, profileFile, reportFile string
	bench                              bool

	filesLeft int         // that measureEach has yet to start
	model     *perf.Model // from --model at the start, or else from the first call of machineModel
}

// addInstruments gives --model and --cpuprofile to every command under root.
func (a *app) addInstruments(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.modelFile, "model", "", "take bounds and predictions from the machine model in `FILE`")
	flags.StringVar(&a.profileFile, "cpuprofile", "", "write a CPU profile to `FILE`, its samples labelled by phase")
	eachCommand(root, func(command *cobra.Command) {
		if body := command.RunE; body != nil {
			command.RunE = func(command *cobra.Command, args []string) error {
				return a.instrumented(command.Context(), func() error { return body(command, args) })
			}
		}
	})
}

// addReportFlags gives --report and --bench to a command that calls measureEach.
func (a *app) addReportFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.reportFile, "report", "", "write a self-contained HTML page to `FILE`")
	command.Flags().BoolVar(&a.bench, "bench", false, "print the results in Go's benchmark format, for benchstat")
}

func (a *app) instrumented(ctx context.Context, body func() error) (err error) {
	if a.bench && a.json {
		return usageErrorf("--bench and --json are two formats for the same results; pass one")
	}
	if a.modelFile != "" {
		if a.model, err = perf.ReadFile(a.modelFile); err != nil {
			return named(a.modelFile, err)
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

// machineModel returns the model of --model, or this machine's. On first use it calibrates, which takes a second and
// 200 MB: call it outside the timed phases, and after reading the peak memory.
func (a *app) machineModel(ctx context.Context) (m *perf.Model, err error) {
	if a.model == nil {
		defer a.progress().Show("measuring this machine", nil)()
		pprof.Do(ctx, pprof.Labels("phase", "calibrate"), func(ctx context.Context) { a.model, err = perf.Load(ctx, a.threads) })
	}
	return a.model, err
}

// disproves reports whether a time is so far under its bound that the cached model must have been measured on a busy
// machine. It says so only a few times, in case it is the count that is wrong.
func (a *app) disproves(m *perf.Model, t report.Timing) bool {
	const impossible, mostCalibrations = 1.25, 4
	return a.modelFile == "" && m.Calibrations < mostCalibrations && t.Efficiency > impossible
}

// recalibrate measures the machine again, and returns the cached model that this has improved.
func (a *app) recalibrate(ctx context.Context) (*perf.Model, error) {
	measured, err := perf.Calibrate(ctx, perf.Options{Threads: a.threads})
	if err != nil {
		return nil, err
	}
	a.model = perf.Remember(ctx, measured)
	return a.model, nil
}

// progress returns nil unless standard error is a terminal.
func (a *app) progress() *report.Progress {
	if !isTerminal(a.stderr) {
		return nil
	}
	return &report.Progress{Terminal: a.stderr, Every: 250 * time.Millisecond}
}
