//go:build !linux

package safefile

import "os"

// openUnnamed returns nil: only Linux can give a name to a file that was opened without one.
func openUnnamed(string, os.FileMode) (f *os.File, link func(name string) error) { return nil, nil }
