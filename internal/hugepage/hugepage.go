// Package hugepage allocates large slices on huge pages, where the system grants them on request.
// They are several times cheaper to touch first, and random accesses to them seldom miss the TLB.
package hugepage

import "unsafe"

const (
	pageBytes = 2 << 20
	// leastBytes is the size from which a slice is worth a whole page.
	leastBytes = pageBytes / 2
)

// Make is make([]T, n). The capacity of a large slice is rounded up to whole huge pages.
func Make[T any](n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if !available || n*size < leastBytes {
		return make([]T, n)
	}
	length := (n*size + pageBytes - 1) / pageBytes * pageBytes
	all := make([]T, (length+pageBytes)/size+1)
	start := unsafe.Pointer(unsafe.SliceData(all))
	skip := int(-uintptr(start) % pageBytes)
	advise(unsafe.Slice((*byte)(unsafe.Add(start, skip)), length))
	return all[skip/size:][: n : length/size]
}

// Advise asks for the huge pages that lie wholly inside memory, so that none is part wasted.
func Advise[T any](memory []T) []T {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	size, skip := len(memory)*int(unsafe.Sizeof(*new(T))), int(-uintptr(start)%pageBytes)
	if size >= skip+pageBytes {
		advise(unsafe.Slice((*byte)(unsafe.Add(start, skip)), (size-skip)/pageBytes*pageBytes))
	}
	return memory
}
