//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// takeOwner gives f the group and the user of old, as far as this user may.
func takeOwner(f *os.File, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = f.Chown(-1, int(owner.Gid))
	_ = f.Chown(int(owner.Uid), -1)
}
