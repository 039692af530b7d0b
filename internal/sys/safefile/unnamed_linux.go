package safefile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openUnnamed opens a file in dir that has no name until link gives it one, so that even SIGKILL leaves nothing.
// It returns nil where the system cannot do that.
func openUnnamed(dir string, mode os.FileMode) (f *os.File, link func(name string) error) {
	f, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil {
		return nil, nil
	}
	self := fmt.Sprintf("/proc/self/fd/%d", f.Fd())
	if _, err := os.Stat(self); err != nil {
		f.Close()
		return nil, nil
	}
	return f, func(name string) error {
		if err := unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW); err != nil {
			return &os.LinkError{Op: "link", Old: self, New: name, Err: err}
		}
		return nil
	}
}
