package gpufactor

import (
	_ "embed"
	"strconv"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// The driver compiles PTX for any later GPU. Only the PTX for Hopper uses the tensor cores.
//
//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -o kernels/volta.ptx kernels/kernels.cu
//go:generate nvcc -ptx -std=c++17 -arch=compute_90 -o kernels/hopper.ptx kernels/kernels.cu
var (
	//go:embed kernels/volta.ptx
	voltaPTX string
	//go:embed kernels/hopper.ptx
	hopperPTX string
)

type kernels struct{ small, assemble, step, update, forward, backward, forwardTwigs, backwardTwigs cuda.Kernel }

func loadKernels[T scalar.Real](d *cuda.Device) kernels {
	module := d.Module("factor", func() string {
		if d.Capability >= 90 {
			return hopperPTX
		}
		return voltaPTX
	})
	find := func(name string) cuda.Kernel { return module.Kernel(name + strconv.Itoa(8*scalar.Size[T]())) }
	return kernels{find("small"), find("assemble"), find("step"), find("update"), find("forward"), find("backward"),
		find("forwardTwigs"), find("backwardTwigs")}
}

const (
	// blockThreads is the size of a block of every kernel but small and those of the twigs.
	blockThreads  = 128
	twigsPerBlock = 8
)

// The kernels' parameters, as front.cuh and sweep.cuh declare them.
type (
	arrays struct {
		fronts, children, rel, columns, perm, entryStart, entries cuda.Pointer
		values, panels, updates, pivots, readers, failed          cuda.Pointer
	}
	factorArgs struct {
		arrays
		jobs  cuda.Pointer
		count int64
	}
	sweepArgs struct {
		arrays
		tiles, vectors, work, ticket, finite cuda.Pointer
		n, workStride, width, count          int64
	}
)
