//go:build !linux || !(amd64 || arm64)

package scratch

import "os"

func readAt(f *os.File, data []byte, offset int64) error {
	_, err := f.ReadAt(data, offset)
	return err
}

func writeAt(f *os.File, data []byte, offset int64) error {
	_, err := f.WriteAt(data, offset)
	return err
}
