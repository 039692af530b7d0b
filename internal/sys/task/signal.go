package task

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spinTime is a few times the cost of waking an idle core, about 150 µs on a virtual machine.
	spinTime = 500 * time.Microsecond
	// pollsPerYield lets other goroutines in about once a microsecond, for pools larger than the machine.
	pollsPerYield = 400
)

// A signal lets workers wait for a condition on atomic variables: they spin, then sleep.
// Whoever makes the condition true calls wake afterwards.
type signal struct {
	sleepers atomic.Int32
	mu       sync.Mutex
	cond     sync.Cond
}

// spin reports whether a condition came true within spinTime.
func spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range pollsPerYield {
			if ready() {
				return true
			}
		}
	}
	return false
}

func (s *signal) await(ready func() bool) {
	if spin(ready) {
		return
	}
	s.mu.Lock()
	if s.cond.L == nil {
		s.cond.L = &s.mu
	}
	s.sleepers.Add(1)
	for !ready() {
		s.cond.Wait()
	}
	s.sleepers.Add(-1)
	s.mu.Unlock()
}

func (s *signal) wake() {
	if s.sleepers.Load() > 0 {
		s.mu.Lock()
		s.cond.Broadcast()
		s.mu.Unlock()
	}
}
