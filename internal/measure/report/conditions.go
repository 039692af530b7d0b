package report

// What the machine was doing while a phase ran, which tells a busy machine from slower code.

import (
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
)

// Conditions are those of all the samples of a phase.
type Conditions struct {
	// Waiting is the seconds that its threads were ready and had no core, and System those that they spent in the kernel.
	Waiting float64 `json:"waiting_seconds,omitempty"`
	System  float64 `json:"system_seconds,omitempty"`
	// Pace is the time of the reference kernel before and after the samples.
	Pace []float64 `json:"reference_seconds,omitempty"`
}

func (c *Conditions) add(more Conditions) {
	c.Waiting, c.System, c.Pace = c.Waiting+more.Waiting, c.System+more.System, append(c.Pace, more.Pace...)
}

// lookEvery is under any time slice, and keeps the looks out of the way of short phases.
const lookEvery = 2 * time.Millisecond

// A monitor looks at the machine between laps.
type monitor struct {
	last            time.Time
	waiting, system float64
}

// look returns the conditions since the last look, unless that is recent. It runs the reference kernel on so many threads.
func (m *monitor) look(threads int) (c Conditions) {
	if time.Since(m.last) < lookEvery {
		return c
	}
	if threads > 0 {
		c.Pace = []float64{probe.Pace(threads)}
	}
	waiting, system := probe.Delays()
	c.Waiting, c.System = max(0, waiting-m.waiting), max(0, system-m.system)
	*m = monitor{time.Now(), waiting, system}
	return c
}

func (r *Run) look() Conditions {
	if r.Sampled {
		return r.monitor.look(r.Threads)
	}
	return r.monitor.look(0)
}
