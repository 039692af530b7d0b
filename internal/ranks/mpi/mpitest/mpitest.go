// Package mpitest starts the running test binary again under the mpiexec on the path, on this machine alone.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// role marks the ranks, whose test function would otherwise launch again.
const role = "TACHO_TEST_RANK"

// patience ends a job that hangs: its ranks spin.
const patience = time.Minute

// Role returns, on a rank, what [Command] was given, and else "".
func Role() string { return os.Getenv(role) }

// Command returns the job that runs one test function on so many ranks, or skips the test if there is no MPI.
func Command(t *testing.T, ranks int, function, theRole string) *exec.Cmd {
	t.Helper()
	version, err := exec.CommandContext(t.Context(), "mpiexec", "--version").Output()
	if err != nil {
		t.Skip("skipped the test on real ranks: there is no mpiexec on the path")
	}
	args := []string{"-n", strconv.Itoa(ranks)}
	if strings.Contains(string(version), "HYDRA") {
		args = append(args, "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1")
	} else if strings.Contains(string(version), "Open") {
		args = append(args, "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "^tcp")
		if os.Geteuid() == 0 {
			args = append(args, "--allow-run-as-root")
		}
	}
	// Not t.TempDir, whose name is too long for the launcher's sockets.
	scratch, err := os.MkdirTemp("", "mpi")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "mpiexec", append(args, os.Args[0], "-test.run=^"+function+"$")...)
	command.Env = append(os.Environ(), role+"="+theRole, "TMPDIR="+scratch, "UCX_TLS=self,sm", "GORACE=atexit_sleep_ms=0")
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 5*time.Second
	return command
}
