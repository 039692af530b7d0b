// Package safefile writes a file whole or not at all.
package safefile

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write gives fill a buffered writer, and puts what it wrote at path in one step, keeping the permissions of a file
// that is there and following a symbolic link. If anything fails or ctx ends, the old file stays and nothing is left.
// A device, a pipe or an open descriptor such as /dev/stdout is written directly.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	err := write(ctx, path, fill)
	// The user knows nothing of the temporary name.
	var onPath *fs.PathError
	var onLink *os.LinkError
	switch {
	case errors.As(err, &onPath):
		return &fs.PathError{Op: "write", Path: path, Err: onPath.Err}
	case errors.As(err, &onLink):
		return &fs.PathError{Op: "write", Path: path, Err: onLink.Err}
	}
	return err
}

// IsStdout reports whether path names the process's standard output.
func IsStdout(path string) bool {
	return path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1"
}

func write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if IsStdout(path) {
		return Stream(ctx, os.Stdout, fill)
	}
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil {
		// Opening it also refuses a read-only file, which a rename would replace.
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		if !old.Mode().IsRegular() || isDescriptor(path) {
			return errors.Join(Stream(ctx, f, fill), f.Close())
		}
		f.Close()
	}
	return replace(ctx, followLinks(path), old, fill)
}

func isDescriptor(path string) bool {
	return path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// followLinks resolves the last element of path, whether or not its target exists. Stat has ruled out a loop.
func followLinks(path string) string {
	for {
		target, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
}

func replace(ctx context.Context, path string, old fs.FileInfo, fill func(io.Writer) error) (err error) {
	dir, _ := filepath.Split(path)
	temporary := dir + ".tacho-" + rand.Text() + ".tmp"
	f, link := openUnnamed(dir + ".")
	if f == nil {
		if f, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
	}
	// An interrupted process may exit before fill returns.
	stop := context.AfterFunc(ctx, func() { os.Remove(temporary) })
	defer func() {
		stop()
		if err != nil {
			f.Close()
			os.Remove(temporary)
		}
	}()
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := Stream(ctx, f, fill); err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), ctx.Err()); err != nil {
		return err
	}
	if link != nil {
		if err := link(temporary); err != nil {
			return err
		}
	}
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Stream gives fill a buffered writer on w, which fails once ctx ends.
func Stream(ctx context.Context, w io.Writer, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(cancellable{ctx, w}, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

type cancellable struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}
