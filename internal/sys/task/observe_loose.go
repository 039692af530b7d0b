package task

import "time"

// Expect starts work of the given cost that is not a graph. Like Finished, it does nothing on a nil observer.
func (o *Observer) Expect(cost float64) {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.done, o.total = 0, cost
}

// Finished records a part of the expected work, which a worker began at the given time.
func (o *Observer) Finished(worker int, start time.Time, cost float64) {
	if o == nil {
		return
	}
	end := time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.done = min(o.total, o.done+cost)
	if o.KeepSpans {
		o.spans = append(o.spans, Span{worker, start, end})
	}
}
