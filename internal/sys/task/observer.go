package task

import (
	"context"
	"sync"
	"time"
)

// An Observer follows the graphs that run under a context, for progress lines and time lines.
type Observer struct {
	// KeepSpans records every task's times. Set it before use.
	KeepSpans bool

	mu          sync.Mutex
	done, total float64
	spans       []Span
	marks       []Mark
}

// A Span is the time that one worker spent on one task.
type Span struct {
	Worker     int
	Start, End time.Time
}

// A Mark is the start of a named step, which lasts until the next.
type Mark struct {
	Name  string
	Start time.Time
}

// Step tells the observer of ctx, if there is one, that a step starts.
func Step(ctx context.Context, name string) {
	if o := Observing(ctx); o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.marks = append(o.marks, Mark{name, time.Now()})
	}
}

// Marks returns the steps so far.
func (o *Observer) Marks() []Mark {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.marks
}

type observerKey struct{}

// Observe returns a context under which o sees each graph's tasks.
func Observe(ctx context.Context, o *Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}

// Observing returns the observer of ctx, or nil.
func Observing(ctx context.Context) *Observer {
	o, _ := ctx.Value(observerKey{}).(*Observer)
	return o
}

// Progress returns the finished share of the latest graph's cost, or 0 before any has run.
func (o *Observer) Progress() float64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total == 0 {
		return 0
	}
	return o.done / o.total
}

// Take returns the spans recorded since the last call, and resets the progress.
func (o *Observer) Take() []Span {
	o.mu.Lock()
	defer o.mu.Unlock()
	spans := o.spans
	o.spans, o.done, o.total = nil, 0, 0
	return spans
}

func (o *Observer) begin(g *Graph) {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.done, o.total = 0, g.Work()
}

func (o *Observer) do(g *Graph, body Body, worker int, t int32) {
	if o == nil {
		body.Do(worker, t)
		return
	}
	start := time.Now()
	body.Do(worker, t)
	end := time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.done += g.cost[t]
	if o.KeepSpans {
		o.spans = append(o.spans, Span{worker, start, end})
	}
}
