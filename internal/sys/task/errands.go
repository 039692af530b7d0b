package task

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Errands are the tasks of a graph that wait for a device, and so run beside the workers, in the order in which they fall due.
type Errands interface {
	IsErrand(task int32) bool
	RunErrand(task int32) error
}

// Runners keep a disk's queue filled while some of them wait for a core.
const Runners = 4

// RunWithErrands is [Graph.Run] for a graph with errands. It also stops at the first of those that fails.
func (g *Graph) RunWithErrands(ctx context.Context, threads int, body Body, errands Errands) error {
	observer := Observing(ctx)
	observer.begin(g)
	r := &run{graph: g, isErrand: errands.IsErrand, errands: make(chan int32, g.Len())}
	r.start()
	var failure atomic.Pointer[error]
	var others sync.WaitGroup
	var fault fault
	for range Runners {
		others.Go(func() {
			defer func() {
				fault.note(recover())
				r.stop()
			}()
			for t := range r.errands {
				if ctx.Err() != nil || r.left.Load() <= 0 {
					return
				}
				if err := errands.RunErrand(t); err != nil {
					failure.CompareAndSwap(nil, &err)
					return
				}
				r.retire(t)
			}
		})
	}
	defer func() {
		r.mu.Lock()
		close(r.errands)
		r.isErrand = nil
		r.mu.Unlock()
		others.Wait()
		fault.raise()
	}()
	threads = Threads(threads)
	For(threads, threads, func(worker, _ int) {
		defer r.stop()
		r.work(func(t int32) {
			if ctx.Err() != nil {
				r.stop()
				return
			}
			runtime.Gosched() // a runner may be waiting for this core
			observer.do(g, body, worker, t)
		})
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}

// retire ends a task that no worker ran.
func (r *run) retire(t int32) {
	r.mu.Lock()
	r.finish(t)
	r.available.Store(int32(len(r.ready)))
	r.mu.Unlock()
	r.idle.wake()
}
