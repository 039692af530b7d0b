//go:build !static && linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/ranks/mpi/mpitest"
)

// TestAsOneRank is the program, on each rank that onRanks starts.
func TestAsOneRank(t *testing.T) {
	if mpitest.Role() == "" {
		t.Skip("only ranks run it")
	}
	if os.Getenv("TACHO_TEST_KILL") != "" && !mpi.FirstOnMachine() {
		time.AfterFunc(500*time.Millisecond, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
	}
	os.Exit(run(t.Context(), strings.Split(mpitest.Role(), "\t"), os.Stdin, os.Stdout, os.Stderr))
}

func onRanks(t *testing.T, ranks int, args ...string) outcome {
	t.Helper()
	if testing.Short() && ranks != 2 {
		t.Skip("skipped in a short run")
	}
	var stdout, stderr strings.Builder
	job := mpitest.Command(t, ranks, "TestAsOneRank", strings.Join(append(args, "--mpi"), "\t"))
	job.Stdout, job.Stderr = &stdout, &stderr
	if err := job.Run(); err != nil {
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() {
			t.Fatalf("%q on %d ranks: %v\n%s", args, ranks, err, &stderr)
		}
	}
	return outcome{t, args, job.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// failsOnce requires the exit code, and one message.
func (o outcome) failsOnce(code int, phrase string) {
	o.t.Helper()
	if o.fails(code, phrase); strings.Count(o.stderr, "tacho: ") != 1 {
		o.t.Errorf("tacho %q does not print one message:\n%s", o.args, o.stderr)
	}
}

func TestRanksGiveTheAnswerOfOneProcessAndTheTrafficPredicted(t *testing.T) {
	const problem = "gallery:poisson3d:22" // whose dissection is shared, and whose root goes to a grid of 8 ranks
	one := jsonLines[report.Result](invoke(t, "chol", problem, "--json").succeeds())[0]
	for _, ranks := range []int{1, 2, 3, 8} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			results := jsonLines[report.Result](onRanks(t, ranks, "chol", problem, "--json", "--nrhs", "2", "--refine", "0").succeeds())
			if len(results) != 1 {
				t.Fatalf("got %d results", len(results))
			}
			r := results[0]
			if r.Ranks != ranks || !(*r.BackwardError < 1e-14) || !(math.Abs(*r.LogDet / *one.LogDet - 1) < 1e-14) {
				t.Errorf("%d ranks give the error %g and the log-determinant %v, want %v", r.Ranks, *r.BackwardError, *r.LogDet, *one.LogDet)
			}
			predicted := jsonLines[report.Result](invoke(t, "symbolic", problem, "--json", "--ranks", fmt.Sprint(ranks)).succeeds())[0]
			for rank, p := range predicted.PerRank {
				if sent := *r.PerRank[rank].SentBytes; math.Abs(float64(sent-*p.PredictedSentBytes)) > 64 {
					t.Errorf("rank %d sent %d bytes, and %d were predicted", rank, sent, *p.PredictedSentBytes)
				}
			}
		})
	}
}

func TestEveryCommandSolvesOnRanks(t *testing.T) {
	for _, args := range [][]string{{"ldl"}, {"lu", "--transpose", "--precision", "mixed", "--refine", "0", "--ordering", "rcm"}, {"lsq", "--runs", "2"}, {"solve", "--precision", "mixed", "--runs", "2"}} {
		args = append(args, "gallery:poisson3d:14", "--json")
		one, r := jsonLines[report.Result](invoke(t, args...).succeeds())[0], jsonLines[report.Result](onRanks(t, 2, args...).succeeds())[0]
		if r.Ranks != 2 || r.Method != one.Method || *r.NNZL != *one.NNZL || *r.PerRank[1].SentBytes == 0 || !(*r.BackwardError < 1e-13) || r.LogDet != nil && !(math.Abs(*r.LogDet / *one.LogDet - 1) < 1e-6) {
			t.Errorf("%q gives %+v", args, r)
		}
	}
}

func TestMoreThreadsThanARankHasProcessorsGetAWarning(t *testing.T) {
	for _, threads := range []int{1, runtime.NumCPU() + 1} {
		o := onRanks(t, 2, "chol", "gallery:poisson3d:4", "--json", "--threads", fmt.Sprint(threads)).succeeds()
		cure := fmt.Sprint("--bind-to none or --map-by slot:PE=", threads)
		if warns := threads > 1; strings.Contains(o.stderr, cure) != warns || strings.Contains(fmt.Sprint(jsonLines[report.Result](o)[0].Warnings), cure) != warns {
			t.Errorf("%d threads give\n%s%s", threads, o.stdout, o.stderr)
		}
	}
}

func TestAFailureEndsAllRanksWithOneMessage(t *testing.T) {
	indefinite := tempFile(t, "a.mtx", market("coordinate real symmetric", "2 2 3|1 1 1|2 1 5|2 2 1"))
	onRanks(t, 2, "chol", indefinite).failsOnce(exitCannotFactor, "not positive definite")
	onRanks(t, 2, "chol", "gallery:poisson3d:8", "--max-memory", "1kB").failsOnce(exitOverLimit, "on rank 0")
	onRanks(t, 2, "lu", indefinite, "--compare-serial").failsOnce(exitUsage, "does not work with --mpi")
	onRanks(t, 2, "lu", indefinite, "--threads=1,2").failsOnce(exitUsage, "takes one count")
	onRanks(t, 2, "lsq", indefinite, "--cond").failsOnce(exitUsage, "unknown flag")
	onRanks(t, 2, "ldl", tempFile(t, "c.mtx", market("coordinate real symmetric", "2 2 3|1 1 1|2 1 1|2 2 1"))).failsOnce(exitCannotFactor, "singular")
	invalid := tempFile(t, "b.mtx", "no matrix")
	onRanks(t, 2, "chol", invalid).failsOnce(exitInvalidFile, "banner")
	onRanks(t, 2, "perf", "halopong", invalid).failsOnce(exitInvalidFile, "banner")
	t.Setenv("TACHO_MPI_LIB", filepath.Join(t.TempDir(), "none.so"))
	onRanks(t, 2, "chol", indefinite).failsOnce(exitFailure, "libmpi")
}

func TestAKilledRankEndsTheJobAndLeavesNoFile(t *testing.T) {
	t.Setenv("TACHO_TEST_KILL", "1")
	folder := t.TempDir()
	o := onRanks(t, 2, "chol", "gallery:poisson3d:12", "--repeat", "1000000", "-o", filepath.Join(folder, "x.mtx"))
	if left, _ := os.ReadDir(folder); o.code == exitOK || len(left) > 0 {
		t.Errorf("the job exits %d, and leaves %v", o.code, left)
	}
}

func TestPerfPassesMessagesBetweenRanks(t *testing.T) {
	for _, args := range [][]string{{"pingpong"}, {"halopong", "gallery:poisson3d:6"}, {"spmv", "gallery:poisson3d:6"}} {
		cases := jsonLines[report.Case](onRanks(t, 3, append([]string{"perf", "--json"}, args...)...).succeeds())
		if len(cases) == 0 || len(cases) > 21 || cases[0].Ranks != 3 || cases[0].Buffers != "host buffers" || !(cases[0].Seconds > 0) {
			t.Errorf("%s gives %+v", args, cases)
		}
	}
}

func TestRanksArePredictedWithoutMPI(t *testing.T) {
	t.Setenv("TACHO_MPI_LIB", "none.so")
	invoke(t, "symbolic", "gallery:poisson3d:14", "--ranks", "1024").succeeds("1,024 ranks", "predicted traffic", "other ranks")
	invoke(t, "symbolic", "gallery:poisson3d:14", "--ranks", "1025").fails(exitUsage, "1 to 1024")
	invoke(t, "chol", "gallery:poisson3d:4", "--mpi").fails(exitFailure, "libmpi", "none.so")
	invoke(t, "perf", "stream", "--mpi").fails(exitUsage, "--mpi")
}
