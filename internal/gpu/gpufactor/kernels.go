package gpufactor

import (
	"embed"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
)

// The driver compiles PTX for any later GPU. Only the PTX for Hopper uses the tensor cores, which single precision does not.
//
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -o kernels/cholesky-volta.ptx kernels/cholesky.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_90 -o kernels/cholesky-hopper.ptx kernels/cholesky.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -DSCALAR=float32 -o kernels/pivoting-float32-volta.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -DSCALAR=float64 -o kernels/pivoting-float64-volta.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_90 -DSCALAR=float64 -o kernels/pivoting-float64-hopper.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -DSCALAR=complex64 -o kernels/pivoting-complex64-volta.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -DSCALAR=complex128 -o kernels/pivoting-complex128-volta.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_90 -DSCALAR=complex128 -o kernels/pivoting-complex128-hopper.ptx kernels/pivoting.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -o kernels/refine-volta.ptx kernels/refine.cu
//go:embed kernels/*.ptx
var modules embed.FS

func loadModule(d *cuda.Device, name string) *cuda.Module {
	return d.Module(name, func() string {
		text, err := modules.ReadFile("kernels/" + name + "-hopper.ptx")
		if err != nil || d.Capability < 90 {
			text, err = modules.ReadFile("kernels/" + name + "-volta.ptx")
			d.Fail(err)
		}
		return string(text)
	})
}

func typeName[T crs.Scalar]() string { return fmt.Sprintf("%T", T(0)) }

type kernels struct{ small, assemble, step, update cuda.Kernel }

func (e *Engine[T]) loadKernels() {
	module := loadModule(e.device, "cholesky")
	find := func(name string) cuda.Kernel { return module.Kernel(name + "_" + typeName[T]()) }
	e.kernels = kernels{find("small"), find("assemble"), find("step"), find("update")}
	e.solver.load(e.device, find)
}

const (
	// blockThreads is the size of a block of every kernel but small, link and those of the twigs.
	blockThreads  = 128
	linkThreads   = 64
	twigsPerBlock = 8
)

// The kernels' parameters, as front.cuh and sweep.cuh declare them.
type (
	arrays struct {
		fronts, children, rel, columns, perm, entryStart, entries cuda.Pointer
		values, panels, updates, pivots, readers, failed          cuda.Pointer
	}
	factorArgs[A any] struct {
		arrays A
		jobs   cuda.Pointer
		count  int64
	}
	links            struct{ slots, starts cuda.Pointer }
	sweepArgs[A any] struct {
		arrays                        A
		tiles                         cuda.Pointer
		links                         links
		vectors, work, ticket, finite cuda.Pointer
		n, workStride, width, count   int64
	}
)
