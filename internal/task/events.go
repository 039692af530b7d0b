package task

import (
	"context"
	"sync/atomic"
)

// Events are the tasks of a graph that happen outside the pool, such as messages. Their methods run on the goroutine
// that called [Graph.RunWithEvents], between its tasks.
type Events interface {
	// Has reports whether a task is an event. Any worker may call it.
	Has(task int32) bool
	// Start begins an event whose predecessors have ended.
	Start(task int32)
	// Poll appends the events that have ended since its last call. Idle says that the caller has nothing else to do.
	Poll(ended []int32, idle bool) ([]int32, error)
}

// An eventRun is a run in which worker 0 never sleeps, since nothing would wake it for an event.
type eventRun struct {
	run
	events Events
	due    []int32 // events that can start
	failed atomic.Bool
}

// RunWithEvents does every task once, and stops early only if a poll fails. Somebody waits for the events, so
// it goes on after ctx has ended: the body should then skip its work.
func (g *Graph) RunWithEvents(ctx context.Context, threads int, body Body, events Events) (err error) {
	observer := Observing(ctx)
	observer.begin(g)
	r := &eventRun{run: run{graph: g, waiting: make([]int32, g.Len())}, events: events}
	r.left.Store(int32(g.Len()))
	for t := range int32(g.Len()) {
		if r.waiting[t] = int32(len(g.Predecessors(t))); r.waiting[t] == 0 {
			r.release(t)
		}
	}
	threads = Threads(threads)
	For(threads, threads, func(worker, _ int) {
		do := func(t int32) { observer.do(g, body, worker, t) }
		if worker > 0 {
			r.work(do)
		} else if err = r.lead(do); err != nil {
			r.left.Store(0)
			r.failed.Store(true)
			r.idle.wake()
		}
	})
	return err
}

func (r *eventRun) release(t int32) {
	if r.events.Has(t) {
		r.due = append(r.due, t)
	} else {
		r.ready.push(r.graph.rank[t])
	}
}

// advance retires tasks. Then it takes the events that are due, if given a list for them, or else a task.
func (r *eventRun) advance(finished []int32, due *[]int32) int32 {
	t := None
	r.mu.Lock()
	for _, f := range finished {
		for _, s := range r.graph.successors(f) {
			if r.waiting[s]--; r.waiting[s] == 0 {
				r.release(s)
			}
		}
	}
	r.left.Add(-int32(len(finished)))
	if due != nil && len(r.due) > 0 {
		*due, r.due = r.due, (*due)[:0]
	} else if len(r.ready) > 0 {
		t = r.graph.ranked[r.ready.pop()]
	}
	r.available.Store(int32(len(r.ready)))
	r.mu.Unlock()
	if r.hasNews() {
		r.idle.wake()
	}
	return t
}

func (r *eventRun) work(do func(int32)) {
	for finished := make([]int32, 0, 1); r.left.Load() > 0 && !r.failed.Load(); {
		t := r.advance(finished, nil)
		if finished = finished[:0]; t == None {
			r.idle.await(r.hasNews)
			continue
		}
		do(t)
		finished = append(finished, t)
	}
}

func (r *eventRun) lead(do func(int32)) (err error) {
	var finished, due []int32
	for r.left.Load() > 0 {
		due = due[:0]
		t := r.advance(finished, &due)
		for _, event := range due {
			r.events.Start(event)
		}
		if finished = finished[:0]; t != None {
			do(t)
			finished = append(finished, t)
		}
		if finished, err = r.events.Poll(finished, t == None && len(due) == 0); err != nil {
			return err
		}
	}
	return nil
}
