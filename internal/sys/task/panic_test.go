package task

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestAHelpersPanicComesBackToTheCaller(t *testing.T) {
	var g Graph
	for range 8 {
		g.Add(1)
	}
	g.Finish()
	for name, run := range map[string]func(step func(worker int)){
		"loop": func(step func(int)) { For(3, 8, func(worker, _ int) { step(worker) }) },
		"fork": func(step func(int)) {
			leaf := func(w *Worker) { step(w.ID()) }
			pair := func(w *Worker) { w.Fork(leaf, leaf) }
			Run(3, func(w *Worker) { w.Fork(pair, pair) })
		},
		"graph": func(step func(int)) {
			_ = g.Run(context.Background(), 3, BodyFunc(func(worker int, _ int32) { step(worker) }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if p, ok := recover().(*Panic); !ok || p.Cause != "broken" {
					t.Errorf("recovered %v", p)
				}
			}()
			var broken atomic.Bool
			run(func(worker int) {
				if worker > 0 {
					broken.Store(true)
					panic("broken")
				}
				for !broken.Load() {
					runtime.Gosched()
				}
			})
		})
	}
}
