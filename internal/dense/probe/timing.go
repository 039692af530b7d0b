package probe

import (
	"math"
	"time"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

// shortestSample is long against the cost and the grain of the clock.
const shortestSample = 40 * time.Microsecond

// Best returns the least seconds that a call of run takes, over at least the given samples and for at least the given
// time. A short call is timed in batches.
func Best(samples int, atLeast time.Duration, run func()) float64 {
	best, batch := math.Inf(1), 1
	for begin := time.Now(); samples > 0 || time.Since(begin) < atLeast; {
		start := time.Now()
		for range batch {
			run()
		}
		elapsed := time.Since(start)
		if elapsed < shortestSample {
			batch *= 2
			continue
		}
		best = min(best, elapsed.Seconds()/float64(batch))
		samples--
	}
	return best
}

// Split is one launch: it cuts [0, n) into a range of whole blocks for each thread, and calls body on each.
func Split(w *task.Worker, n int, body func(part, lo, hi int)) {
	size := ((n+w.Threads()-1)/w.Threads() + block - 1) / block * block
	w.For(w.Threads(), func(_ *task.Worker, part int) { body(part, min(n, part*size), min(n, (part+1)*size)) })
}

// PeakRate returns the flops a second of multiply-adds from registers, on so many threads of a pool.
func (s *Set) PeakRate(w *task.Worker, threads int, single bool) float64 {
	const steps, atLeast = 1 << 17, 10 * time.Millisecond
	flops := s.Peak(single, steps) * float64(threads)
	return flops / Best(3, atLeast, func() { w.For(threads, func(*task.Worker, int) { s.Peak(single, steps) }) })
}
