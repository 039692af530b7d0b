package task

import "context"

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

// RunWithEvents does every task once, and stops early only if a poll fails. Somebody waits for the events, so
// it goes on after ctx has ended: the body should then skip its work.
func (g *Graph) RunWithEvents(ctx context.Context, threads int, body Body, events Events) (err error) {
	observer := Observing(ctx)
	observer.begin(g)
	r := newRun(g, events)
	threads = Threads(threads)
	For(threads, threads, func(worker, _ int) {
		defer r.stop() // frees the others after a failed poll or a panic
		do := func(t int32) { observer.do(g, body, worker, t) }
		if worker > 0 {
			r.work(do)
		} else {
			err = r.lead(do)
		}
	})
	return err
}

// lead is the work of worker 0, which never sleeps, since nothing would wake it for an event.
func (r *run) lead(do func(int32)) (err error) {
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
