package task

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Crew runs graphs on helpers that stay for a burst of calls: waking a core takes as long as a small solve.
// A helper ends by itself once it has had no work for half a millisecond. The zero value is ready.
type Crew struct {
	shift     atomic.Pointer[shift] // the run that is on offer
	present   atomic.Int32
	dismissed atomic.Bool
	helpers   sync.WaitGroup
}

// A shift is one run of a graph, with a seat for each worker.
type shift struct {
	*run
	do             func(worker int, t int32)
	seats          int32
	seated, inside atomic.Int32
	fault          fault
}

// Run is [Graph.Run], but waits for no helper that comes too late. Of calls that run side by side, one gets the crew.
func (c *Crew) Run(ctx context.Context, g *Graph, threads int, body Body) error {
	if threads = min(Threads(threads), g.Len()); threads <= 1 {
		return g.Run(ctx, 1, body)
	}
	r, observer := newRun(g, nil), Observing(ctx)
	s := &shift{run: r, seats: int32(threads), do: func(worker int, t int32) {
		if ctx.Err() != nil {
			r.stop()
		} else {
			observer.do(g, body, worker, t)
		}
	}}
	observer.begin(g)
	if !c.shift.CompareAndSwap(nil, s) {
		return g.Run(ctx, threads, body)
	}
	defer c.shift.Store(nil)
	for range s.seats - 1 - c.present.Load() {
		c.present.Add(1)
		c.helpers.Go(c.help)
	}
	s.workAs(0)
	err := ctx.Err()
	if err != nil || s.fault.happened() { // tasks may still be running
		s.idle.await(func() bool { return s.inside.Load() == 0 })
	}
	s.fault.raise()
	return err
}

func (s *shift) workAs(worker int) {
	s.inside.Add(1)
	defer func() {
		if s.fault.note(recover()) {
			s.stop()
		}
		s.inside.Add(-1)
		s.idle.wake()
	}()
	s.work(func(t int32) { s.do(worker, t) })
}

// vacancy returns the shift on offer if it has work and a free seat.
func (c *Crew) vacancy() *shift {
	if s := c.shift.Load(); s != nil && s.seated.Load()+1 < s.seats && s.left.Load() > 0 {
		return s
	}
	return nil
}

func (c *Crew) help() {
	for {
		spin(func() bool { return c.vacancy() != nil || c.dismissed.Load() })
		s := c.vacancy()
		if s == nil { // a caller may have counted on this helper until now, so it looks once more
			c.present.Add(-1)
			if s = c.vacancy(); s == nil {
				return
			}
			c.present.Add(1)
		}
		if seat := s.seated.Add(1); seat < s.seats {
			s.workAs(int(seat))
		}
	}
}

// Dismiss ends the helpers now, and waits for that. No run may be in progress, or follow.
func (c *Crew) Dismiss() {
	c.dismissed.Store(true)
	c.helpers.Wait()
}
