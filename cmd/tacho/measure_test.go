package main

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

// measured runs a command of one phase, which fails on the file "bad" and misses its check on "inexact".
func measured(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr}
	root := a.newRootCommand()
	command := &cobra.Command{Use: "try", RunE: func(command *cobra.Command, files []string) error {
		return a.measureEach(command, files, new(job.Settings), func(ctx context.Context, _ *job.Settings, run *report.Run) error {
			if run.Matrix == "bad" {
				return input.ErrNoValues
			}
			err := run.Time(ctx, engine.Factoring, func(context.Context) error {
				time.Sleep(2 * time.Millisecond) // or the model would be disproved
				return nil
			})
			run.Count(engine.Factoring, engine.Work{Count: perf.Work{Flops: 1e6}})
			if run.Matrix == "inexact" {
				run.BackwardError = new(math.NaN())
				return &job.FailedCheck{Err: errors.New("too large an error")}
			}
			return err
		})
	}}
	a.surround(command)
	a.addReportFlags(command)
	root.AddCommand(command)
	root.SetArgs(append([]string{"try"}, args...))
	return outcome{t, args, exitCode(root.ExecuteContext(t.Context())), stdout.String(), stderr.String()}
}

func TestEachFileGivesOneLineInItsTurn(t *testing.T) {
	check := func(t *testing.T) {
		lines := jsonLines[report.Result](measured(t, "--json", "good", "bad", "inexact").fails(exitCannotFactor, "too large"))
		if len(lines) != 3 || lines[0].Error != "" || lines[1].ExitCode != exitCannotFactor || lines[2].ExitCode != exitFailure {
			t.Fatalf("the lines are %+v", lines)
		}
		if p := lines[0].Find("factor"); p.Bound != perf.Compute || p.Efficiency != p.ModelSeconds/p.Seconds {
			t.Errorf("the phase is %+v", p)
		}
		if first, last := lines[0].PeakRSSBytes, lines[2].PeakRSSBytes; last > first+50e6 {
			t.Errorf("the peak memory rises from %d to %d", first, last)
		}
	}
	t.Run("cached", check)
	t.Run("unwritable cache", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it calibrates")
		}
		for _, name := range perftest.CacheVariables {
			t.Setenv(name, tempFile(t, "no folder", ""))
		}
		check(t)
	})
}

func TestResultsComeAsTablesBenchmarksAndPages(t *testing.T) {
	measured(t, "good").succeeds("efficiency", "GFLOP/s", "compute")
	measured(t, "--bench", "--threads=1", "dir/a b.mtx").succeeds("goos:", "\nBenchmarkTry/matrix=dir_a_b.mtx/phase=factor-1\t1\t")
	path := filepath.Join(t.TempDir(), "page.html")
	measured(t, "--report", path, "<b>good", "bad").fails(exitCannotFactor)
	page, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(page), "&lt;b&gt;good") || !strings.Contains(string(page), "Failed: the file is a pattern") {
		t.Errorf("the page is %s, %v", page, err)
	}
	measured(t, "--report", filepath.Join(path, "in a file"), "good").fails(exitFailure)
}
