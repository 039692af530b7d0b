package safefile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A draft is a temporary file that takes its target's place when it is whole.
type draft struct {
	file         *os.File
	name, target string
	link         func(name string) error // nil if the file has had its name from the start
	// replaces is set if the target exists, and renames if the draft lies beside it.
	replaces, renames bool
}

func newDraft(target string, old fs.FileInfo) (*draft, error) {
	d := &draft{target: target, replaces: old != nil, renames: true}
	dir, _ := filepath.Split(target)
	if old == nil {
		return d, d.create(dir, 0o666)
	}
	err := d.create(dir, 0o600)
	if err == nil {
		_ = d.file.Chmod(old.Mode().Perm()) // some file systems have no permissions
		takeOwner(d.file, old)
	} else if d.create(os.TempDir()+string(filepath.Separator), 0o600) == nil {
		// A file may be writable in a folder that is not, as one mounted into a container often is.
		d.renames, err = false, nil
	}
	return d, err
}

func (d *draft) create(dir string, mode fs.FileMode) (err error) {
	d.name = dir + ".tacho-" + rand.Text() + ".tmp"
	if d.file, d.link = openUnnamed(dir+".", mode); d.file == nil {
		d.file, err = os.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	return err
}

func (d *draft) discard() {
	d.file.Close()
	os.Remove(d.name)
}

func (d *draft) publish() error {
	if d.link != nil {
		if err := d.link(d.name); err != nil {
			return err
		}
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	if d.renames {
		// No rename replaces a mount point, nor on Windows a file that is open.
		if err := os.Rename(d.name, d.target); err == nil || !d.replaces {
			return err
		}
	}
	from, err := os.Open(d.name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(d.target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(overwrite(to, from), to.Close())
}

// overwrite copies first what lies past the old end, so that a full disk is met while the old contents can still be kept.
func overwrite(to, from *os.File) error {
	oldSize, err := to.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	size, err := from.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	copyRange := func(lo, hi int64) error {
		if _, err := io.Copy(io.NewOffsetWriter(to, lo), io.NewSectionReader(from, lo, hi-lo)); err != nil {
			return err
		}
		return to.Sync()
	}
	shared := min(oldSize, size)
	if err := copyRange(shared, size); err != nil {
		return errors.Join(err, to.Truncate(oldSize))
	}
	if err := to.Truncate(size); err != nil {
		return err
	}
	return copyRange(0, shared)
}
