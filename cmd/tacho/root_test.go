package main

import (
	"context"
	"io"
	"strings"
	"syscall"
	"testing"
)

func TestWrongUsageExitsTwo(t *testing.T) {
	invoke(t, "inf").fails(exitUsage, "unknown command", "\n\tinfo")
	invoke(t, "info").fails(exitUsage, "tacho info --help")
	invoke(t, "info", "--nope", "x").fails(exitUsage, "--nope")
	invoke(t, "info", "--threads", "-1", "x").fails(exitUsage, "--threads is -1")
	invoke(t, "info", "--triangle", "left", "x").fails(exitUsage, "lower or upper")
	invoke(t, "info", "gallery:cube:3").fails(exitUsage, "gallery:poisson2d:N")
	invoke(t, "--version").succeeds("tacho version")
	invoke(t).succeeds("Available Commands")
}

func TestSeveralFilesGoOnPastFailures(t *testing.T) {
	files := []string{tempFile(t, "bad.mtx", "hello"), "missing\x1b[2J.mtx", "gallery:poisson2d:2"}
	o := invoke(t, append([]string{"info"}, files...)...).fails(exitInvalidFile, "bad.mtx: line 1", `missing\x1b[2J.mtx: `, "2 of 3 files failed")
	if !strings.Contains(o.stdout, "failed (exit 1)") || !strings.HasSuffix(o.stdout, "ok\n") || strings.Contains(o.stdout+o.stderr, "\x1b") {
		t.Errorf("got %q", o.stdout)
	}
	lines := jsonLines[jsonFailure](invoke(t, append([]string{"info", "--json"}, files...)...))
	for k, code := range []int{exitInvalidFile, exitFailure, exitOK} {
		if line := lines[k]; line.Schema != 1 || line.Matrix != files[k] || line.ExitCode != code || (line.Error == "") != (code == exitOK) {
			t.Errorf("line %d is %+v", k+1, line)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestLostResultsAndInterruptsFailTheRun(t *testing.T) {
	if code := run(t.Context(), []string{"info", "gallery:poisson2d:2"}, nil, fullDisk{}, io.Discard); code != exitFailure {
		t.Errorf("a full disk exits %d", code)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if code := run(ctx, []string{"info", "-", "gallery:poisson2d:2"}, strings.NewReader(""), io.Discard, io.Discard); code != exitInterrupted {
		t.Errorf("an interrupt exits %d", code)
	}
}

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	invoke(t, "completion", "bash").succeeds("complete", "tacho")
	invoke(t, "__complete", "ch").succeeds("chol")
	invoke(t, "__complete", "chol", "--ord").succeeds("--ordering")
}
