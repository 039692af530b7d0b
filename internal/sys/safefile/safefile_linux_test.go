package safefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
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
	expectOnly(t, path, "old")
}

func TestCheckForeseesWhatWriteRefusesAndChangesNothing(t *testing.T) {
	path, pipe := oldFile(t), filepath.Join(t.TempDir(), "pipe")
	for _, bad := range []string{"", filepath.Dir(path), path + "/x", path + "y/x", path + "y/", path + strings.Repeat("y", 300), "/dev/fd/999"} {
		early, late := Check(bad), Write(t.Context(), bad, text("new"))
		if early == nil || late == nil || early.Error() != late.Error() || !strings.Contains(late.Error(), bad) {
			t.Errorf("%s: Check gives %v, and Write %v", bad, early, late)
		}
	}
	if err := errors.Join(Check(path), Check(path+"y"), Check(os.DevNull), Check("/dev/stdout"), syscall.Mkfifo(pipe, 0o600), Check(pipe)); err != nil {
		t.Error(err)
	}
	expectOnly(t, path, "old")
}

func TestRootKeepsTheOwner(t *testing.T) {
	path := oldFile(t)
	if err := os.Chown(path, 1234, 5678); err != nil {
		t.Skip("only root can give a file away")
	}
	if err := Write(t.Context(), path, text("new")); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, "new")
	var info syscall.Stat_t
	if err := syscall.Stat(path, &info); err != nil || info.Uid != 1234 || info.Gid != 5678 {
		t.Errorf("the owner is %d:%d; %v", info.Uid, info.Gid, err)
	}
}

// ownMounts gives the test's thread, which ends with the test, mounts that nothing else sees.
func ownMounts(t *testing.T) (mount func(source, target, kind string, flags uintptr, options string)) {
	runtime.LockOSThread()
	if syscall.Unshare(syscall.CLONE_NEWNS) != nil || syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "") != nil {
		t.Skip("this user cannot mount")
	}
	return func(source, target, kind string, flags uintptr, options string) {
		if err := syscall.Mount(source, target, kind, flags, options); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(target, syscall.MNT_DETACH) })
	}
}

func TestAMountedFileIsOverwrittenOrKeptWhole(t *testing.T) {
	mount := ownMounts(t)
	for _, readOnlyFolder := range []bool{false, true} {
		small, path := t.TempDir(), oldFile(t)
		source, folder := filepath.Join(small, "x"), filepath.Dir(path)
		mount("tmpfs", small, "tmpfs", 0, "size=64k")
		if err := Write(t.Context(), source, text("old")); err != nil {
			t.Fatal(err)
		}
		if readOnlyFolder {
			mount(folder, folder, "", syscall.MS_BIND, "")
			mount("", folder, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, "")
		}
		mount(source, path, "", syscall.MS_BIND, "")
		for _, content := range []string{"a longer text", "short"} {
			if err := errors.Join(Check(path), Write(t.Context(), path, text(content))); err != nil {
				t.Fatal(err)
			}
			expectOnly(t, source, content)
		}
		if err := Write(t.Context(), path, text(strings.Repeat("x", 1<<20))); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("a full disk gives %v", err)
		}
		expectOnly(t, path, "short")
	}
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
