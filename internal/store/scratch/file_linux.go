package scratch

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// create opens a file that even SIGKILL cannot leave behind, and reports whether its transfers bypass the page cache.
func create(dir string) (f *os.File, direct bool, err error) {
	f, err = os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
	if errors.Is(err, errors.ErrUnsupported) { // as on NFS
		f, err = createAndRemove(dir)
	}
	if err != nil {
		return nil, false, err
	}
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT)
	return f, err == nil, nil
}

func allocate(f *os.File, offset, bytes int64) error {
	for bytes > 0 {
		switch err := unix.Fallocate(int(f.Fd()), 0, offset, bytes); {
		case errors.Is(err, errors.ErrUnsupported): // the free space was checked, at least
			return nil
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func freeBytes(f *os.File) int64 {
	var s unix.Statfs_t
	limit := unix.Rlimit{Cur: math.MaxInt64}
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) // a failure leaves no limit
	free := min(limit.Cur, math.MaxInt64/2)
	if unix.Fstatfs(int(f.Fd()), &s) == nil && s.Blocks > 0 {
		free = min(free, s.Bavail*uint64(s.Bsize))
	}
	return int64(free)
}

func isInMemory(f *os.File) bool {
	var s unix.Statfs_t
	return unix.Fstatfs(int(f.Fd()), &s) == nil && (uint32(s.Type) == unix.TMPFS_MAGIC || uint32(s.Type) == unix.RAMFS_MAGIC)
}

// dropCached keeps a file system without direct transfers from filling a container's memory.
func dropCached(f *os.File, offset, bytes int64) error {
	if err := unix.Fdatasync(int(f.Fd())); err != nil {
		return err
	}
	return unix.Fadvise(int(f.Fd()), offset, bytes, unix.FADV_DONTNEED)
}
