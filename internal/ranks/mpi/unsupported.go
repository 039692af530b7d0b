//go:build !((linux || darwin) && !android && !ios && (amd64 || arm64))

package mpi

import "runtime"

// Run fails: libraries are loaded only on Linux and macOS, on amd64 and arm64.
func Run(func(World) error) error {
	return startErrorf("libmpi cannot be loaded on %s/%s: MPI needs Linux or macOS, on amd64 or arm64", runtime.GOOS, runtime.GOARCH)
}

// Join fails likewise.
func Join(int) (World, func() error, error) { return nil, nil, Run(nil) }
