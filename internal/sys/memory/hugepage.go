package memory

// This file allocates large slices on huge pages, where the system grants them on request.
// They are several times cheaper to touch first, and random accesses to them seldom miss the TLB.

import (
	"runtime"
	"strings"
	"unsafe"
)

const (
	pageBytes = 2 << 20
	// leastBytes is the size from which a slice is worth a whole page.
	leastBytes = pageBytes / 2
	// leastRaw bytes are aligned for any type, and take longer to clear than to allocate.
	leastRaw = 1024
	// firstHeapBytes hold a system whose arrays are all under leastBytes.
	firstHeapBytes = alwaysFits
)

// Make is make([]T, n), on huge pages if it is large. Those at its ends are shared with its neighbours in the heap.
func Make[T any](n int) []T { return onHugePages(n, func(n int) []T { return make([]T, n) }) }

// Raw is [Make] for a type without pointers, and leaves the values as they are: make clears reused memory on one thread.
func Raw[T any](n int) []T { return onHugePages(n, raw[T]) }

func raw[T any](n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if size < leastRaw {
		return make([]T, n)
	}
	var b strings.Builder // its growth does not clear
	b.Grow(size)
	if !emptyStringsPoint {
		b.WriteByte(0)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(b.String()))), n)
}

// emptyStringsPoint says that a Builder shows its memory before any is written, which Go does not promise. A write
// would have the allocating thread wait for a whole huge page.
var emptyStringsPoint = func() bool {
	var b strings.Builder
	b.Grow(leastRaw)
	before := unsafe.StringData(b.String())
	b.WriteByte(0)
	return before == unsafe.StringData(b.String())
}()

func onHugePages[T any](n int, allocate func(n int) []T) []T {
	x := allocate(n)
	if hasHugePages && n*int(unsafe.Sizeof(x[0])) >= leastBytes {
		adviseAround(x)
	}
	return x
}

// Advise asks for the huge pages that lie wholly inside memory, so that none is part wasted.
func Advise[T any](memory []T) []T {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	size, skip := len(memory)*int(unsafe.Sizeof(*new(T))), int(-uintptr(start)%pageBytes)
	if size >= skip+pageBytes {
		advise(uintptr(start)+uintptr(skip), (uintptr(start)+uintptr(size))&^(pageBytes-1))
	}
	return memory
}

// adviseAround asks for every huge page that memory meets. The rest of those at its ends is the heap's, and is soon used.
func adviseAround[T any](memory []T) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	end := start + uintptr(len(memory))*unsafe.Sizeof(memory[0])
	advise(start&^(pageBytes-1), (end+pageBytes-1)&^(pageBytes-1))
}

// PrepareHeap asks for huge pages where the heap will first grow, and touches none. It is for a program's start: a small
// system's arrays are each too short to ask for one, and else spend longer in page faults than in arithmetic.
func PrepareHeap() {
	if hasHugePages {
		Advise(raw[byte](firstHeapBytes))
		runtime.GC()
	}
}
