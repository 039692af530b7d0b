package memory

// These are for a caller who owns the process, and holds all of it to a limit.

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Keep has the collector hold the runtime's memory under so many bytes, until the result is called. Meanwhile the process
// gets no huge pages, of which the collector would count only the part in use.
func Keep(bytes int64) (release func()) {
	old := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(old, max(bytes, alwaysFits)))
	allowed := allowHugePages(false)
	return func() {
		debug.SetMemoryLimit(old)
		allowHugePages(allowed)
	}
}

// Release gives the system all memory that is not in use.
func Release() { debug.FreeOSMemory() }

// Live collects, and returns the bytes that are then in use.
func Live() int64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

type capKey struct{}

// Capped returns a context under which [AvailableIn] keeps to so many bytes, unless that is zero.
func Capped(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, capKey{}, bytes)
}

// AvailableIn is [Available], under any cap.
func AvailableIn(ctx context.Context) int64 {
	if limit, _ := ctx.Value(capKey{}).(int64); limit > 0 {
		return min(Available(), limit-2*alwaysFits)
	}
	return Available()
}

// Pool is [Raw] for bytes that will all be used, and so may have huge pages under a cap too.
func Pool(ctx context.Context, n int) []byte {
	if limit, _ := ctx.Value(capKey{}).(int64); limit == 0 {
		return Advise(raw[byte](n))
	}
	Release()
	pool := Advise(raw[byte](n))
	defer allowHugePages(allowHugePages(true))
	for i := pageBytes; i < n-pageBytes; i += pageBytes {
		pool[i] = 0
	}
	return pool
}
