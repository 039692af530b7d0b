//go:build !linux

package scratch

import (
	"math"
	"os"
)

// Elsewhere the file goes through the system's cache, and a lack of space shows when it is extended or written.

func create(dir string) (f *os.File, direct bool, err error) {
	f, err = createAndRemove(dir)
	return f, false, err
}

func allocate(f *os.File, offset, bytes int64) error { return f.Truncate(offset + bytes) }
func isFull(error) bool                              { return false }
func freeBytes(*os.File) int64                       { return math.MaxInt64 / 2 }
func isInMemory(*os.File) bool                       { return false }
func dropCached(*os.File, int64, int64) error        { return nil }
