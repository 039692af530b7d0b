// Capi is libtacho, the C library that tacho.h describes. Build it with -buildmode=c-shared.
//
// A function of tacho.h enters in entry.c, and comes to the export of its name here. That checks the arguments, and calls
// a handle whose generic type knows the scalar.
package main

// #cgo darwin LDFLAGS: -Wl,-install_name,@rpath/libtacho.dylib
// #include "host.h"
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
)

func main() {}

// A call is the context of one function of tacho.h. A signal handler can close no channel, so only Err tells its end,
// which is what the solver asks.
type call struct {
	context.Context
	thread              *C.host_thread
	interrupts, sigints uint32
	stopsOnSigint       bool
}

func (c *call) Err() error {
	moved := func(count *C.uint32_t, from uint32) bool { return atomic.LoadUint32((*uint32)(count)) != from }
	if moved(&C.host_interrupts, c.interrupts) || c.stopsOnSigint && moved(&C.host_sigints, c.sigints) {
		return context.Canceled
	}
	return nil
}

var errInternal = errors.New("a fault in tacho, or a wild pointer")

// run turns an error or a panic of body into a code, and leaves its message with the thread.
func run(t *C.host_thread, body func(*call) error) (code int32) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			code = fail(t, fmt.Errorf("%w: %v\n\n%s", errInternal, cause, debug.Stack()))
		}
	}()
	if err := body(&call{context.Background(), t, uint32(t.interrupts), uint32(t.sigints), t.stops_on_sigint != 0}); err != nil {
		return fail(t, err)
	}
	return C.TACHO_OK
}

// on is run with the content of a handle.
func on[H any](t *C.host_thread, id uintptr, body func(*call, H) error) int32 {
	return run(t, func(c *call) error {
		h, err := lookup[H](id)
		if err != nil {
			return err
		}
		return body(c, h)
	})
}

func fail(t *C.host_thread, err error) int32 {
	code, row := classify(err)
	if code == C.TACHO_INTERRUPTED {
		err = errors.New("the call was interrupted")
	}
	replace(&t.message, inHostTerms(err))
	t.row = C.int64_t(row)
	return code
}

func replace(text **C.char, with string) {
	C.free(unsafe.Pointer(*text))
	*text = C.CString(with)
}

// classify returns the code of an error, and the row that it names or -1.
func classify(err error) (code int32, row int) {
	if e, ok := errors.AsType[*crs.NotFiniteError](err); ok {
		return C.TACHO_NOT_FINITE, e.Row
	}
	if e, ok := errors.AsType[*crs.NotSymmetricError](err); ok {
		return C.TACHO_NOT_SYMMETRIC, e.Row
	}
	if e, ok := errors.AsType[*factor.PatternError](err); ok {
		return C.TACHO_PATTERN, e.Row
	}
	if e, ok := errors.AsType[*factor.NotPositiveDefiniteError](err); ok {
		return C.TACHO_NOT_DEFINITE, e.Row
	}
	if e, ok := errors.AsType[*factor.NotQuasiDefiniteError](err); ok {
		return C.TACHO_NOT_DEFINITE, e.Row
	}
	switch {
	case is[*factor.SingularError](err):
		code = C.TACHO_SINGULAR
	case is[*factor.InconsistentError](err):
		code = C.TACHO_INCONSISTENT
	case is[*factor.AccuracyError](err):
		code = C.TACHO_INACCURATE
	case errors.Is(err, factor.ErrOverflow), errors.Is(err, factor.ErrFactorOverflow):
		code = C.TACHO_OVERFLOW
	case errors.Is(err, factor.ErrNotFactored):
		code = C.TACHO_NOT_FACTORED
	case is[*factor.ScratchError](err) && !is[*crs.LimitError](err), is[*fs.PathError](err), is[*os.LinkError](err), is[syscall.Errno](err):
		code = C.TACHO_IO
	case errors.Is(err, errors.ErrUnsupported):
		code = C.TACHO_UNSUPPORTED
	case is[*crs.LimitError](err):
		code = C.TACHO_LIMIT
	case is[*factor.FormatError](err):
		code = C.TACHO_FORMAT
	case errors.Is(err, context.Canceled):
		code = C.TACHO_INTERRUPTED
	case errors.Is(err, errInternal):
		code = C.TACHO_INTERNAL
	default:
		code = C.TACHO_INVALID
	}
	return code, -1
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// giveJSON points out, unless that is NULL, to the thread's copy of a value in JSON.
func (c *call) giveJSON(out **C.char, value any) error {
	if out == nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err == nil {
		replace(&c.thread.json, string(text))
		*out = c.thread.json
	}
	return err
}
