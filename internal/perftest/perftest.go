// Package perftest gives tests a made-up machine, so that they neither calibrate nor touch the user's cache.
package perftest

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/perf"
)

// The made-up machine is faster than any real one, so that its bounds are floors.
const (
	Peak      = 1e13 // flops a second in double precision, and half of those in single
	Bandwidth = 1e13 // bytes a second of each STREAM table, and ten times the gather's
	Latency   = 1e-9 // seconds of a launch or an empty message
)

// CacheVariables are the environment variables that decide the user's cache folder on some system.
var CacheVariables = []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"}

// Model returns the made-up machine's model, under the name of the real CPU.
func Model(kernelName string, threads int) *perf.Model {
	table := func(latency, rate float64) (t perf.Table) {
		for size := int64(8); size <= 1<<27; size *= 8 {
			t = append(t, perf.Point{Size: size, Seconds: latency + float64(size)/rate})
		}
		return t
	}
	unit := perf.Table{{Size: 1, Seconds: Latency}}
	return &perf.Model{
		Version: perf.Version, CPU: perf.CPU(), Kernel: kernelName, Threads: threads, Calibrations: 1,
		PeakDouble: Peak, PeakSingle: 2 * Peak, Launch: perf.Table{{Size: 1, Seconds: Latency}},
		Copy: table(0, Bandwidth), Add: table(0, Bandwidth), Read: table(0, Bandwidth), Write: table(0, Bandwidth),
		Gather: table(0, Bandwidth/10), PingPong: table(Latency, Bandwidth), HaloPong: table(Latency, Bandwidth),
		Chase: unit, Touch: table(0, Bandwidth), Build: probe.Release(),
		// One routine of each reference suite, so that none is run.
		Routines: map[string]perf.Table{"cholesky flops": {{Size: 1, Seconds: 1 / Peak}}, "iteration rows": unit, "crowding": unit, "parsed bytes": {{Size: 1, Seconds: 1 / Bandwidth}}},
	}
}

// WithCache calls run with the process's cache folder moved to a temporary one, which holds the made-up model for every
// kernel set and thread count. It is for TestMain.
func WithCache(run func()) error {
	dir, err := os.MkdirTemp("", "tacho-cache")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range CacheVariables {
		if err := os.Setenv(name, dir); err != nil {
			return err
		}
	}
	for _, name := range kernel.Names() {
		for threads := 1; threads <= runtime.GOMAXPROCS(0); threads++ {
			path, err := probe.CachePath(perf.Version, perf.CPU(), name, threads)
			if err == nil {
				err = os.MkdirAll(filepath.Dir(path), 0o755)
			}
			if err == nil {
				err = Model(name, threads).WriteFile(context.Background(), path)
			}
			if err != nil {
				return err
			}
		}
	}
	run()
	return nil
}
