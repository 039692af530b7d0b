// Package task is the project's one scheduler: a work-stealing pool that lives for one call, or a [Crew] for a burst.
// It runs recursive work ([Worker.Fork]), loops ([Worker.For]) and static graphs ([Graph]).
//
// The scheduler decides only when and where a task runs. Callers get the same bits on any number of
// threads by cutting their work without regard to the thread count.
package task

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// MaxThreads caps a pool, so that a mistyped count cannot exhaust memory with workspaces.
const MaxThreads = 1024

// Threads returns the size of the pool that a request gives: GOMAXPROCS for zero or less.
func Threads(requested int) int {
	if requested <= 0 {
		requested = runtime.GOMAXPROCS(0)
	}
	return min(requested, MaxThreads)
}

// A Worker is one thread of a pool. It pushes and pops the newest jobs of its deque; thieves take the oldest.
type Worker struct {
	id   int
	pool *pool

	mu    sync.Mutex
	deque []*job
	size  atomic.Int32
	_     [64]byte // keeps neighbours off this cache line
}

type job struct {
	run  func(*Worker)
	done atomic.Bool
}

type pool struct {
	workers []Worker
	queued  atomic.Int32
	closed  atomic.Bool
	idle    signal
	fault   fault // ends every wait
}

// Run calls root on a pool of [Threads](threads) workers, of which the caller is the first.
// It starts no goroutine for one thread, and leaves none behind.
func Run(threads int, root func(*Worker)) {
	p := &pool{workers: make([]Worker, Threads(threads))}
	for id := range p.workers {
		p.workers[id].id, p.workers[id].pool = id, p
	}
	var others sync.WaitGroup
	for id := 1; id < len(p.workers); id++ {
		others.Go(func() { p.workers[id].helpUntil(&p.closed) })
	}
	defer func() {
		p.closed.Store(true)
		p.idle.wake()
		others.Wait()
	}()
	root(&p.workers[0])
}

// For calls body(worker, i) for each i in [0, n) on a pool of its own. The worker is under [Threads](threads).
func For(threads, n int, body func(worker, i int)) {
	if threads = min(Threads(threads), n); threads <= 1 {
		for i := range n {
			body(0, i)
		}
		return
	}
	Run(threads, func(w *Worker) { w.For(n, func(w *Worker, i int) { body(w.id, i) }) })
}

// Chunks cuts [0, n) into ranges of the given size and calls body on each, like [For].
func Chunks(threads, n, size int, body func(worker, lo, hi int)) {
	if threads == 1 || n <= size {
		for lo := 0; lo < n; lo += size {
			body(0, lo, min(n, lo+size))
		}
		return
	}
	For(threads, (n+size-1)/size, func(worker, i int) { body(worker, i*size, min(n, (i+1)*size)) })
}

// ID numbers the workers of a pool from 0.
func (w *Worker) ID() int { return w.id }

// Threads returns the size of the worker's pool.
func (w *Worker) Threads() int { return len(w.pool.workers) }

// Fork runs first here and offers second to the pool, and returns when both have ended.
// The worker may run unrelated jobs while it waits, so its workspace does not survive the call.
func (w *Worker) Fork(first, second func(*Worker)) {
	if w.Threads() == 1 {
		first(w)
		second(w)
		return
	}
	offered := &job{run: second}
	w.push(offered)
	first(w)
	if w.retract(offered) {
		second(w)
		return
	}
	w.helpUntil(&offered.done)
	w.pool.fault.raise()
}

// For calls body for each i in [0, n), which idle workers claim in ascending order.
// The caller runs nothing else while it waits, so its workspace survives the call.
func (w *Worker) For(n int, body func(w *Worker, i int)) {
	var next atomic.Int64
	claim := func(w *Worker) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			body(w, i)
		}
	}
	offered := make([]job, max(0, min(n, w.Threads())-1))
	for i := range offered {
		offered[i].run = claim
		w.push(&offered[i])
	}
	claim(w)
	for i := len(offered) - 1; i >= 0; i-- {
		if !w.retract(&offered[i]) {
			w.pool.idle.await(func() bool { return offered[i].done.Load() || w.pool.fault.happened() })
			w.pool.fault.raise()
		}
	}
}

func (w *Worker) push(j *job) {
	w.mu.Lock()
	w.deque = append(w.deque, j)
	w.size.Add(1)
	w.pool.queued.Add(1)
	w.mu.Unlock()
	w.pool.idle.wake()
}

// retract takes j back unless it was stolen. Jobs nest, so j is then the newest.
func (w *Worker) retract(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := len(w.deque) - 1
	if last < 0 || w.deque[last] != j {
		return false
	}
	w.deque[last], w.deque = nil, w.deque[:last]
	w.size.Add(-1)
	w.pool.queued.Add(-1)
	return true
}

func (w *Worker) takeOldest() *job {
	if w.size.Load() == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.deque) == 0 {
		return nil
	}
	j := w.deque[0]
	w.deque[0], w.deque = nil, w.deque[1:]
	w.size.Add(-1)
	w.pool.queued.Add(-1)
	return j
}

func (w *Worker) helpUntil(done *atomic.Bool) {
	p := w.pool
	defer func() {
		if p.fault.note(recover()) {
			p.idle.wake()
		}
	}()
	for !done.Load() && !p.fault.happened() {
		var j *job
		for i := 1; j == nil && i <= len(p.workers); i++ {
			j = p.workers[(w.id+i)%len(p.workers)].takeOldest()
		}
		if j == nil {
			p.idle.await(func() bool { return done.Load() || p.queued.Load() > 0 || p.fault.happened() })
			continue
		}
		j.run(w)
		j.done.Store(true)
		p.idle.wake()
	}
}
