package report

import (
	"time"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

// timelineBars bounds the size of a phase's time line, whatever its tasks and threads.
const timelineBars = 1500

// A timeline is what each thread did during a phase, with short tasks merged.
type timeline struct {
	threads [][]bar
	tasks   int
}

// A bar is one or more tasks of a thread. Its times are shares of the phase.
type bar struct{ start, end, busy float64 }

// newTimeline takes each worker's spans in the order of time, and gives nil for none.
func newTimeline(spans []task.Span, start time.Time, elapsed time.Duration) *timeline {
	if len(spans) == 0 {
		return nil
	}
	workers := 0
	for _, s := range spans {
		workers = max(workers, s.Worker+1)
	}
	t := &timeline{threads: make([][]bar, workers), tasks: len(spans)}
	grain := max(2*float64(workers)/timelineBars, 1.0/400)
	share := func(at time.Time) float64 { return float64(at.Sub(start)) / float64(elapsed) }
	for _, s := range spans {
		next, bars := bar{start: share(s.Start), end: share(s.End)}, t.threads[s.Worker]
		next.busy = next.end - next.start
		if last := len(bars) - 1; last >= 0 && next.end-bars[last].start < grain {
			bars[last].end, bars[last].busy = next.end, bars[last].busy+next.busy
		} else {
			t.threads[s.Worker] = append(bars, next)
		}
	}
	return t
}
