package safefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.WriteString(w, s); return err }
}

func expectOnly(t *testing.T, path, content string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(got) != content || len(files) != 1 {
		t.Errorf("the folder holds %v, and the file %q, want %q", files, got, content)
	}
}

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "x")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWriteFollowsALinkAndKeepsPermissions(t *testing.T) {
	path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
	relative, _ := filepath.Rel(filepath.Dir(link), path)
	if err := errors.Join(os.Symlink(relative, link), Write(t.Context(), link, text("new"))); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, "new")
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestFailureOrCancellationKeepsTheOldFile(t *testing.T) {
	path := oldFile(t)
	half := func(then func() error) func(io.Writer) error {
		return func(w io.Writer) error { return errors.Join(text(strings.Repeat("x", 1<<20))(w), then()) }
	}
	err := Write(t.Context(), path, half(func() error { return &os.PathError{Op: "write", Path: "temporary", Err: syscall.ENOSPC} }))
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := Write(ctx, path, half(func() error { cancel(); return nil })); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	for _, bad := range []string{filepath.Dir(path), path + "/x", path + "y/x"} {
		if err := Write(t.Context(), bad, text("new")); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	expectOnly(t, path, "old")
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	err = errors.Join(Write(t.Context(), fmt.Sprintf("/dev/fd/%d", w.Fd()), text("new")), w.Close())
	if got, _ := io.ReadAll(r); err != nil || string(got) != "new" {
		t.Errorf("got %q, %v", got, err)
	}
}
