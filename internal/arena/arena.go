// Package arena allocates the large arrays of a factorization, whose first touch costs more than their arithmetic
// unless it happens once, in parallel, and in huge pages.
package arena

import (
	"strings"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/hugepage"
	"github.com/tacho-solver/tacho/internal/scalar"
)

const cacheLine = 64

// Uninitialized returns n numbers of any value, aligned to a cache line. The garbage collector owns them.
func Uninitialized[T scalar.Number](n int) []T {
	// make would clear reused memory on one thread, before huge pages can be asked for. A Builder's growth does not.
	var b strings.Builder
	size := n * scalar.Size[T]()
	b.Grow(size + 2*cacheLine)
	b.WriteByte(0)
	start := unsafe.Pointer(unsafe.StringData(b.String()))
	start = unsafe.Add(start, cacheLine-uintptr(start)%cacheLine)
	return hugepage.Advise(unsafe.Slice((*T)(start), n))
}

// Zeros is [Uninitialized], cleared.
func Zeros[T scalar.Number](n int) []T {
	x := Uninitialized[T](n)
	clear(x)
	return x
}
