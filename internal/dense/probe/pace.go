package probe

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// paceSteps take about a fifth of a millisecond.
const paceSteps = 1 << 17

// Pace returns the mean seconds of the reference kernel on so many threads at once. It keeps a core's integer units full
// and touches no memory, so it slows with the clock rate and with a neighbour on the same core, and leaves the caches alone.
// Saved results hold its time: it must stay the same kernel.
func Pace(threads int) float64 {
	threads = min(threads, runtime.GOMAXPROCS(0))
	var started, total atomic.Int64
	run := func() {
		for started.Add(1); started.Load() < int64(threads); {
			runtime.Gosched()
		}
		start := time.Now()
		runtime.KeepAlive(mix(paceSteps))
		total.Add(int64(max(time.Since(start), 1)))
	}
	var others sync.WaitGroup
	for range threads - 1 {
		others.Go(run)
	}
	run()
	others.Wait()
	return time.Duration(total.Load()).Seconds() / float64(threads)
}

//go:noinline
func mix(steps uint64) uint64 {
	var a, b, c, d, e, f, g, h uint64 = 1, 2, 3, 4, 5, 6, 7, 8
	for i := range steps {
		a, b, c, d, e, f, g, h = a+i^5, b^i+7, c+i^9, d^i+11, e+i^13, f^i+15, g+i^17, h^i+19
	}
	return a + b + c + d + e + f + g + h
}
