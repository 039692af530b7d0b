package probe

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Allocate returns n zero values outside Go's heap, on huge pages where the system gives them, and the function that
// returns them to the system at once.
func Allocate(n int) (values []float64, free func(), err error) {
	memory, err := unix.Mmap(-1, 0, 8*max(n, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, err
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // small pages are only slower
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[0])), n), func() { _ = unix.Munmap(memory) }, nil
}
