package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

// star writes a symmetric matrix whose first row meets all others.
func star(t *testing.T, n int, definite bool) string {
	var entries strings.Builder
	count := n - 1
	for i := 2; i <= n; i++ {
		fmt.Fprintln(&entries, i, 1, 1)
	}
	for i := 1; i <= n && definite; i++ {
		fmt.Fprintln(&entries, i, i, n)
		count++
	}
	return tempFile(t, "star.mtx", fmt.Sprintf("%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n%s", n, n, count, &entries))
}

// child runs the command in a process of its own, under a shell's limits, and returns its result and its exit code.
func child(t *testing.T, limits string, args ...string) (r report.Result, code int) {
	t.Helper()
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("it takes Linux's limits, and some seconds")
	}
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", limits + `; exec tacho "$@" --json --threads 2`, "sh"}, args...)...)
	text, _ := command.Output() // the exit code tells
	_ = json.Unmarshal(text, &r)
	return r, command.ProcessState.ExitCode()
}

func TestAStarWithoutADiagonalIsRefusedByItsStructure(t *testing.T) {
	invoke(t, "ldl", star(t, 50_000, false)).fails(exitCannotFactor, "rank is 2")
}

func TestAStarKeepsToItsLimitAndItsPrediction(t *testing.T) {
	file := star(t, 300_000, true)
	if r, code := child(t, ":", "inverse", file, "--max-memory", "150MB"); code != exitOverLimit && (code != exitOK || r.PeakRSSBytes > 200e6) {
		t.Errorf("the inverse exits %d, with a peak of %d", code, r.PeakRSSBytes)
	}
	predicted, _ := child(t, ":", "symbolic", file)
	if r, _ := child(t, ":", "chol", file); float64(*predicted.PredictedPeakBytes) < 0.7*float64(r.PeakRSSBytes) {
		t.Errorf("a peak of %d is predicted as %d", r.PeakRSSBytes, *predicted.PredictedPeakBytes)
	}
}

func TestALimitOnTheAddressSpaceIsARefusal(t *testing.T) {
	for _, command := range []string{"order", "chol"} {
		if _, code := child(t, "ulimit -v 2200000", command, "gallery:poisson2d:1500"); code != exitOK && code != exitOverLimit {
			t.Errorf("%s exits %d", command, code)
		}
	}
}
