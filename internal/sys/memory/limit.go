// Package memory allocates large arrays, and tells how much memory the process may still take, and how much it has taken.
package memory

import (
	"math"
	"runtime"
	"runtime/metrics"
)

// alwaysFits is a size too small to be worth the file reads behind Available.
const alwaysFits = 16 << 20

// Available returns the bytes that the process can allocate beyond what it uses now. On Linux that is the least of
// what the machine, the cgroup, ulimit -v and ulimit -d leave. Elsewhere it is the machine's memory less our own.
func Available() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/total:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return max(0, available(heap{free: bytes(0), released: bytes(1), mapped: bytes(2)}))
}

// heap is what the Go runtime holds. Free bytes are resident and reusable; released ones keep only their addresses.
type heap struct{ free, released, mapped int64 }

func (h heap) inUse() int64 { return h.mapped - h.free - h.released }

// Fits reports whether so many bytes are available. It takes a float, so that a product of sizes cannot wrap round.
// The two counts are for the message of a refusal.
func Fits(bytes float64) (needed, available int64, ok bool) {
	if bytes <= alwaysFits {
		return int64(bytes), alwaysFits, true
	}
	needed, available = math.MaxInt64, Available()
	if bytes < math.MaxInt64 {
		needed = int64(bytes)
	}
	if needed > available {
		runtime.GC() // garbage must not cause a refusal
		available = Available()
	}
	return needed, available, needed <= available
}
