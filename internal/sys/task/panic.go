package task

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// A Panic is what the caller of a parallel run panics with once a task has, on whichever worker.
type Panic struct {
	Cause any
	Stack []byte // of that worker
}

func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Cause, p.Stack) }

// A fault carries the first panic of a run to its caller, who alone can recover from it.
type fault struct{ first atomic.Pointer[Panic] }

// note takes the result of recover, and reports whether that was a panic.
func (f *fault) note(cause any) bool {
	if cause == nil {
		return false
	}
	p, ok := cause.(*Panic)
	if !ok {
		p = &Panic{cause, debug.Stack()}
	}
	f.first.CompareAndSwap(nil, p)
	return true
}

func (f *fault) happened() bool { return f.first.Load() != nil }

func (f *fault) raise() {
	if p := f.first.Load(); p != nil {
		panic(p)
	}
}
