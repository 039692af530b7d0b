// Package safefile writes a file whole or not at all.
package safefile

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write gives fill a buffered writer, and puts what it wrote at path in one step, following a symbolic link and
// keeping the permissions of a file that is there, and its owner if this user may. If anything fails or ctx ends, the
// old file stays and nothing is left.
// A file that cannot be replaced so, such as a mount point, is overwritten once the new contents are whole.
// A device, a pipe or an open descriptor such as /dev/stdout is written directly.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	return naming(path, write(ctx, path, fill))
}

// Check returns the error that [Write] would meet before its first byte. It changes nothing.
func Check(path string) error {
	// To open a pipe would wait for its reader, and to close it would end that reader's input.
	if info, err := os.Stat(path); IsStdout(path) || err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	direct, old, err := inspect(path)
	if direct != nil {
		err = direct.Close()
	} else if err == nil {
		var d *draft
		if d, err = newDraft(followLinks(path), old); err == nil {
			d.discard()
		}
	}
	return naming(path, err)
}

// SameTarget reports whether [Write] would give two paths one name in one folder, even if no file is there yet.
func SameTarget(path, other string) bool {
	dir, name := filepath.Split(followLinks(path))
	otherDir, otherName := filepath.Split(followLinks(other))
	first, firstErr := os.Stat(dir + ".")
	second, secondErr := os.Stat(otherDir + ".")
	return name == otherName && firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// naming puts path in an error, since the user knows nothing of the temporary name.
func naming(path string, err error) error {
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
	direct, old, err := inspect(path)
	if err != nil {
		return err
	}
	if direct != nil {
		return errors.Join(Stream(ctx, direct, fill), direct.Close())
	}
	d, err := newDraft(followLinks(path), old)
	if err != nil {
		return err
	}
	defer d.discard()
	// An interrupted process may exit before fill returns.
	defer context.AfterFunc(ctx, func() { os.Remove(d.name) })()
	if err := Stream(ctx, d.file, fill); err != nil {
		return err
	}
	if err := errors.Join(d.file.Sync(), ctx.Err()); err != nil {
		return err
	}
	return d.publish()
}

// inspect opens what must be written directly. Otherwise it describes the file to replace, if there is one.
func inspect(path string) (direct *os.File, old fs.FileInfo, err error) {
	if old, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) && path != "" {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	// Opening it also refuses a read-only file, which a rename would replace.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil || !old.Mode().IsRegular() || isDescriptor(path) {
		return f, nil, err
	}
	return nil, old, f.Close()
}

func isDescriptor(path string) bool {
	return path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// followLinks resolves the last element of path, whether or not its target exists.
func followLinks(path string) string {
	const maxLinks = 255 // more than any system follows
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return path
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
