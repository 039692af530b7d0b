package main

import (
	"context"
	"io"
	"strings"
	"syscall"
	"testing"
)

func TestWrongUsageExitsTwo(t *testing.T) {
	tacho(t, "inf").fails(exitUsage, "unknown command", "\n\tinfo")
	tacho(t, "info").fails(exitUsage, "tacho info --help")
	tacho(t, "info", "--nope", "x").fails(exitUsage, "--nope")
	tacho(t, "info", "--threads", "-1", "x").fails(exitUsage, "--threads is -1")
	tacho(t, "info", "--triangle", "left", "x").fails(exitUsage, "lower or upper")
	tacho(t, "info", "gallery:cube:3").fails(exitUsage, "gallery:poisson2d:N")
	tacho(t, "--version").succeeds("tacho version")
	tacho(t).succeeds("Available Commands")
}

func TestSeveralFilesGoOnPastFailures(t *testing.T) {
	files := []string{tempFile(t, "bad.mtx", "hello"), "missing\x1b[2J.mtx", "gallery:poisson2d:2"}
	o := tacho(t, append([]string{"info"}, files...)...).fails(exitInvalidFile, "bad.mtx: line 1", `missing\x1b[2J.mtx: `, "2 of 3 files failed")
	if !strings.Contains(o.stdout, "failed (exit 1)") || !strings.HasSuffix(o.stdout, "ok\n") || strings.Contains(o.stdout+o.stderr, "\x1b") {
		t.Errorf("got %q", o.stdout)
	}
	lines := jsonLines[jsonFailure](tacho(t, append([]string{"info", "--json"}, files...)...))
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
	tacho(t, "completion", "bash").succeeds("complete", "tacho")
	tacho(t, "__complete", "ch").succeeds("chol")
	tacho(t, "__complete", "chol", "--ord").succeeds("--ordering")
}
