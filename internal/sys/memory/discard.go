package memory

import (
	"runtime"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Discard hands the huge pages that lie wholly inside numbers back to the system, until they are next used. It spoils them.
func Discard[T scalar.Number](numbers []T) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(numbers)))
	if lo, hi := (start+pageBytes-1)&^(pageBytes-1), (start+uintptr(len(Bytes(numbers))))&^(pageBytes-1); lo < hi {
		discard(lo, hi)
	}
	runtime.KeepAlive(numbers)
}
