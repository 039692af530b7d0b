package hugepage

import (
	"slices"
	"testing"
	"unsafe"
)

func TestLargeSlicesAreZeroAndStartAtAPage(t *testing.T) {
	for _, n := range []int{0, 5, leastBytes / 12, pageBytes/12 + 1, pageBytes} {
		s := Make[[3]int32](n)
		if len(s) != n || slices.ContainsFunc(s[:cap(s)], func(x [3]int32) bool { return x != [3]int32{} }) {
			t.Errorf("%d entries: got %d, or not all zero", n, len(s))
		}
		if offset := -uintptr(unsafe.Pointer(unsafe.SliceData(s))) % pageBytes; available && 12*n >= leastBytes && offset >= 12 {
			t.Errorf("%d entries start %d bytes before a page", n, offset)
		}
	}
}
