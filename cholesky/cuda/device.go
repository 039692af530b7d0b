// Package cuda factors and solves on an NVIDIA GPU. It needs no cgo: the driver and cuBLAS are loaded by [Open].
//
// [Device.Backend] takes the root package's factors there, by every method; [Factorize] is for real Cholesky alone.
// The ordering and the analysis are on the host. The factor stays on the device for
// refactorizations and solves, and two runs on one kind of GPU with one version of cuBLAS give the same bits.
package cuda

import (
	"time"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/gpu"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
)

// An UnavailableError says that the driver, cuBLAS or a GPU is missing. Its Library is "libcuda" or "libcublas".
type UnavailableError = cuda.UnavailableError

// ErrClosed is the error of a device or a factor that is used after Close.
var ErrClosed = cuda.ErrClosed

// A Device is an open GPU. It is safe for concurrent use: the calls of all its factors take turns.
type Device struct{ gpu gpu.Device }

// Open creates a context on the first GPU that CUDA_VISIBLE_DEVICES shows, or gives an [*UnavailableError].
// That takes about 0.3 s, so a program may call it in a goroutine while it reads or analyzes its matrix.
func Open() (*Device, error) {
	driver, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	return &Device{gpu.Device{Driver: driver, Tuning: gpufactor.Tuning()}}, nil
}

// Backend returns the device for [tacho.Options]. It takes every method and type, and its factors must be closed.
// What the device cannot hold of one lies in the host's memory; the options' memory limit is for the two together.
func (d *Device) Backend() *tacho.Backend { return (*tacho.Backend)(sealed.New(d.gpu.Backend())) }

// Name returns the driver's name for the GPU.
func (d *Device) Name() string { return d.gpu.Name() }

// Close releases the context, and the memory of the factors that are still open. A second call does nothing.
func (d *Device) Close() error { return d.gpu.Driver.Close() }

// Transfers is the part of a device's time that was not computation. The calls that caused it include it.
type Transfers struct {
	// Setup is the creation of the context and the loading of the kernels.
	Setup time.Duration
	// Copying is the time to move the bytes Uploaded to the device and Downloaded from it.
	Copying              time.Duration
	Uploaded, Downloaded int64

	_ struct{}
}

// Transfers returns the totals since [Open].
func (d *Device) Transfers() Transfers {
	t := d.gpu.Driver.Transfers()
	return Transfers{Setup: t.Setup, Copying: t.Copying, Uploaded: t.Uploaded, Downloaded: t.Downloaded}
}
