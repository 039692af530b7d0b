package task

import (
	"runtime"
	"sync/atomic"
)

// A Squad shares out loops that are too short for a deque, such as the levels of a search. Its helpers spin on one word.
// The leader takes whatever they do not, so it never waits for one that has not come.
type Squad struct {
	Ways int

	body  func(part int)
	_     [64]byte
	turn  atomic.Uint64 // the parts of the loop, shifted, plus the next one
	_     [64]byte
	done  atomic.Int32
	ended atomic.Bool
}

const (
	partsShift = 32
	// leastWays repay a squad's extra passes, and more than mostWays only crowd its word.
	leastWays, mostWays = 4, 12
)

// SquadWays returns those that so many idle threads give, which is 0 if they are too few.
func SquadWays(threads int) int {
	if threads = min(threads, runtime.GOMAXPROCS(0), mostWays); threads < leastWays {
		return 0
	}
	return threads
}

// Lead calls lead with a squad of so many ways.
func (w *Worker) Lead(ways int, lead func(*Squad)) {
	s := &Squad{Ways: ways}
	w.For(ways, func(_ *Worker, i int) {
		if i == 0 {
			defer s.ended.Store(true)
			lead(s)
		}
		for i > 0 && !s.ended.Load() {
			spin(func() bool { return s.take() || s.ended.Load() })
		}
	})
}

// take does a part, if one is left.
func (s *Squad) take() bool {
	if turn := s.turn.Load(); uint32(turn) >= uint32(turn>>partsShift) {
		return false
	}
	if turn := s.turn.Add(1) - 1; uint32(turn) < uint32(turn>>partsShift) {
		defer s.done.Add(1)
		s.body(int(uint32(turn)))
	}
	return true
}

// For calls body for each part in [0, parts). Only the leader may call it.
func (s *Squad) For(parts int, body func(part int)) {
	if parts == 1 {
		body(0)
		return
	}
	s.body = body
	s.done.Store(0)
	s.turn.Store(uint64(parts) << partsShift)
	for s.take() {
	}
	for !spin(func() bool { return int(s.done.Load()) == parts }) {
	}
}
