package task

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestNestedForksAndLoopsRunEverythingOnce(t *testing.T) {
	for _, threads := range []int{1, 2, 9} {
		counts := make([]int, 5000)
		var split func(w *Worker, lo, hi int)
		split = func(w *Worker, lo, hi int) {
			if hi-lo < 40 {
				w.For(hi-lo, func(w *Worker, i int) { counts[lo+i] += 1 + w.ID()/threads })
				return
			}
			middle := lo + (hi-lo)/3
			w.Fork(func(w *Worker) { split(w, lo, middle) }, func(w *Worker) { split(w, middle, hi) })
		}
		Run(threads, func(w *Worker) {
			time.Sleep(2 * spinTime) // the others fall asleep, and must be woken
			split(w, 0, len(counts))
		})
		Chunks(threads, len(counts), 77, func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				counts[i]++
			}
		})
		for i, count := range counts {
			if count != 2 {
				t.Fatalf("%d threads: index %d was counted %d times, want 2", threads, i, count)
			}
		}
	}
}

func TestTwoWorkersRunAtOnce(t *testing.T) {
	meeting := make(chan int)
	Run(2, func(w *Worker) {
		w.Fork(func(w *Worker) { meeting <- w.ID() }, func(w *Worker) {
			if other := <-meeting; other == w.ID() {
				t.Errorf("both are worker %d", other)
			}
		})
	})
}

func randomGraph(n int) *Graph {
	g, rng := new(Graph), rand.New(rand.NewPCG(1, 1))
	for t := range int32(n) {
		g.Add(rng.Float64(), rng.Int32N(t+1)-1, rng.Int32N(t+1)-1, None)
	}
	g.Finish()
	return g
}

func TestATaskRunsOnceAfterItsPredecessors(t *testing.T) {
	g := randomGraph(2000)
	for _, threads := range []int{1, 2, 16} {
		runs, observer := make([]int, g.Len()), &Observer{KeepSpans: true}
		g.CriticalPathFirst(threads)
		err := g.Run(Observe(t.Context(), observer), threads, BodyFunc(func(_ int, task int32) {
			for _, before := range g.Predecessors(task) {
				if runs[before] != 1 {
					t.Errorf("task %d runs before task %d", task, before)
				}
			}
			runs[task]++
		}))
		if progress, spans := observer.Progress(), observer.Take(); err != nil || progress < 0.999999 || len(spans) != g.Len() || observer.Progress() != 0 {
			t.Errorf("%d threads: error %v, progress %v, %d spans", threads, err, progress, len(spans))
		}
	}
}

func TestACancelledGraphStartsNoMoreTasks(t *testing.T) {
	for _, threads := range []int{1, 4} {
		ctx, cancel := context.WithCancel(t.Context())
		var late atomic.Int32
		err := randomGraph(2000).Run(ctx, threads, BodyFunc(func(_ int, task int32) {
			if ctx.Err() != nil {
				late.Add(1)
			}
			if task == 10 {
				cancel()
			}
		}))
		if cancel(); !errors.Is(err, context.Canceled) || int(late.Load()) >= threads {
			t.Errorf("%d threads: error %v, and %d late tasks", threads, err, late.Load())
		}
	}
}

func TestTheCriticalPathGoesFirstInASimulation(t *testing.T) {
	g := new(Graph)
	for range 4 {
		g.Add(1)
	}
	g.Add(3, g.Add(1))
	g.Finish()
	inOrder := g.Simulate(2)
	g.CriticalPathFirst(4)
	if g.Work() != 8 || g.Span() != 4 || inOrder != 6 || g.Simulate(1) != 8 || g.Simulate(4) != 4 {
		t.Errorf("work %v, span %v, times %v, %v and %v", g.Work(), g.Span(), inOrder, g.Simulate(1), g.Simulate(4))
	}
}

func TestACrewServesBurstsAndRivalsAndThenEnds(t *testing.T) {
	var crew Crew
	g := randomGraph(60)
	For(3, 3, func(_, _ int) {
		for call := range 200 {
			threads, runs, held := 2+call%3, make([]int, g.Len()), make([]atomic.Bool, 4)
			err := crew.Run(t.Context(), g, threads, BodyFunc(func(worker int, task int32) {
				if worker >= threads || held[worker].Swap(true) {
					t.Errorf("worker %d of %d is taken", worker, threads)
				}
				runs[task]++
				runtime.Gosched()
				held[worker].Store(false)
			}))
			if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
				t.Errorf("error %v, runs %v", err, runs)
			}
		}
	})
	crew.helpers.Wait() // without being dismissed
}

func TestACrewsHelperTakesATaskThatTheCallerWaitsFor(t *testing.T) {
	var crew Crew
	defer crew.Dismiss()
	g, meeting := new(Graph), make(chan int)
	g.Add(1)
	g.Add(1)
	g.Finish()
	for call := range 40 {
		time.Sleep(time.Duration(call) * spinTime / 30) // around the moment at which the helper leaves
		if err := crew.Run(t.Context(), g, 2, BodyFunc(func(worker int, task int32) {
			if task == 0 {
				meeting <- worker
			} else if <-meeting == worker {
				t.Errorf("both are worker %d", worker)
			}
		})); err != nil {
			t.Fatal(err)
		}
	}
}

// thirds makes every third task an errand, of which one may fail.
type thirds struct {
	BodyFunc
	failing int32
}

func (e thirds) IsErrand(t int32) bool { return t%3 == 0 }

func (e thirds) RunErrand(t int32) error {
	if t == e.failing {
		return io.ErrShortWrite
	}
	e.Do(0, t)
	return nil
}

func TestErrandsKeepTheOrderAndTheFirstFailureEndsTheRun(t *testing.T) {
	g := randomGraph(300)
	for _, failing := range []int32{None, 150} {
		ran := make([]atomic.Int32, g.Len())
		e := thirds{func(_ int, task int32) {
			for _, before := range g.Predecessors(task) {
				if ran[before].Load() != 1 {
					t.Errorf("task %d runs before %d", task, before)
				}
			}
			ran[task].Add(1)
		}, failing}
		if err := g.RunWithErrands(t.Context(), 3, e, e); (err != nil) != (failing != None) {
			t.Errorf("with the failure of %d, the error is %v", failing, err)
		}
		for task := range ran {
			if failing == None && ran[task].Load() != 1 {
				t.Errorf("task %d ran %d times", task, ran[task].Load())
			}
		}
	}
}
