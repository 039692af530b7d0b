// Package gpubench measures a GPU's tables, and runs the kernel benchmarks of "tacho perf" on it.
// Each result is checked on the host. A time is that of launching and waiting, as on the CPU.
package gpubench

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
)

//go:generate nvcc -ptx -std=c++17 -arch=compute_70 -o kernels/volta.ptx kernels/kernels.cu
//go:embed kernels/volta.ptx
var ptx string

const (
	blockThreads = 256
	// leastRuns includes the run that loads the kernel and warms the caches.
	leastRuns = 4
)

// A session is one benchmark's hold on a device. It reports errors as the device does: the first one ends it.
type session struct {
	*cuda.Device
	ctx      context.Context
	owner    *cuda.Owner
	main     *cuda.Stream
	module   *cuda.Module
	patience time.Duration
}

func run(ctx context.Context, d *cuda.Device, patience time.Duration, body func(*session)) error {
	return d.Do(func() {
		s := &session{d, ctx, d.NewOwner(), d.Streams[0], d.Module("bench", func() string { return ptx }), patience}
		defer s.owner.Release()
		body(s)
	})
}

func (s *session) failed() bool { return s.Fail(s.ctx.Err()) }

func (s *session) check(ok bool, format string, args ...any) {
	if !ok {
		s.Fail(fmt.Errorf("the benchmark failed its check: "+format, args...))
	}
}

// allocate returns room for so many doubles.
func (s *session) allocate(n int) cuda.Pointer {
	if free := s.FreeMemory(); 8*int64(n) > free {
		s.Fail(&crs.LimitError{What: "the benchmark on the GPU", Needed: 8 * int64(n), Available: free})
	}
	return s.owner.Allocate(8 * int64(n))
}

func upload[E any](s *session, values []E) cuda.Pointer {
	p := s.allocate(int(cuda.Bytes(values)+7) / 8)
	cuda.Upload(s.Device, p, values)
	return p
}

func download[E any](s *session, p cuda.Pointer, n int) []E {
	values := make([]E, n)
	cuda.Download(s.Device, values, p)
	return values
}

// A word is a parameter of a kernel.
type word = cuda.Pointer

// launcher returns a function that queues a kernel. Args is an array of words.
func launcher[A any](s *session, name string, blocks int, args A) func() {
	kernel := s.module.Kernel(name)
	return func() { cuda.Launch(s.main, kernel, cuda.Grid{Blocks: blocks, Threads: blockThreads}, args) }
}

// blocksFor returns the blocks that give a thread to each of n items.
func blocksFor(n int) int { return (n + blockThreads - 1) / blockThreads }

// residentBlocks is blocksFor, but at most so many for each multiprocessor.
func (s *session) residentBlocks(n, each int) int {
	return max(1, min(blocksFor(n), each*s.Multiprocessors))
}

// best returns the least seconds from queuing some work to its end. Prepare, unless nil, comes before each run, untimed.
func (s *session) best(prepare, work func()) float64 {
	least := time.Duration(math.MaxInt64)
	for runs, begin := 0, time.Now(); !s.failed() && (runs < leastRuns || time.Since(begin) < s.patience); runs++ {
		if prepare != nil {
			prepare()
		}
		s.main.Synchronize()
		start := time.Now()
		work()
		s.main.Synchronize()
		least = min(least, time.Since(start))
	}
	return max(least, 1).Seconds()
}
