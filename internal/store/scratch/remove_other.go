//go:build !windows

package scratch

import "os"

func createAndRemove(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".tacho-scratch-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
