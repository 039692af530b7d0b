package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// Handles are numbers that are never used twice, so a stale one is an error and not a crash.
var (
	handles    sync.Map // of uintptr to entry
	lastHandle atomic.Uintptr
)

type entry struct {
	content any
	large   bool
}

// Nothing tells Go's collector that the host needs memory. So a large factor's goes back to the system when it is freed, and
// any other once no handle has been freed for a while: until then a loop reuses pages that it has touched.
const (
	largeBytes   = 64 << 20 // allocated in making it
	releaseDelay = time.Second
)

var release = sync.OnceValue(func() *time.Timer { return time.AfterFunc(releaseDelay, debug.FreeOSMemory) })

func releaseLater() { release().Reset(releaseDelay) }

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var errNoPlace = errors.New("the place for the new handle is NULL")

// give makes a handle of what create returns.
func give[H any](out *uintptr, create func() (H, error)) error {
	if out == nil {
		return errNoPlace
	}
	before := allocatedBytes()
	content, err := create()
	if err != nil {
		releaseLater()
		return err
	}
	*out = lastHandle.Add(1)
	handles.Store(*out, entry{content, allocatedBytes()-before >= largeBytes})
	return nil
}

func lookup[H any](id uintptr) (h H, err error) {
	found, ok := handles.Load(id)
	if !ok {
		return h, errors.New("a handle is NULL, or has been freed")
	}
	content := found.(entry).content
	if h, ok = content.(H); ok {
		return h, nil
	}
	if _, isFactor := content.(anyFactor); isFactor {
		switch any(&h).(type) {
		case *solver, *inverter, *schur:
			return h, fmt.Errorf("%w: a Schur factor, and one under MPI, take only the calls that tacho.h lists for them; no other takes a Schur factor's", errors.ErrUnsupported)
		}
	}
	return h, errors.New("a handle is of the wrong kind")
}

func free(id uintptr) {
	if forget(id) {
		debug.FreeOSMemory()
	} else {
		releaseLater()
	}
}

// forget reports whether the handle was that of a large factor.
func forget(id uintptr) bool {
	found, ok := handles.LoadAndDelete(id)
	if !ok {
		return false
	}
	e := found.(entry)
	if closer, ok := e.content.(io.Closer); ok {
		_ = closer.Close() // only a back end can fail to close
	}
	_, isFactor := e.content.(anyFactor)
	return isFactor && e.large
}

// ballast is never touched, so it takes no memory. It puts off the collector, which on a heap that starts empty would run
// several times in each small solve.
var ballast = make([]byte, 64<<20)

func init() {
	runtime.KeepAlive(&ballast)
	memory.PrepareHeap()
}
