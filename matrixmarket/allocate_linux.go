package matrixmarket

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages covers only the huge pages that lie wholly inside memory, so that none is part wasted.
func adviseHugePages(memory []byte) {
	const page = 2 << 20
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % page); len(memory) >= skip+page {
		memory = memory[skip:]
		_ = unix.Madvise(memory[:len(memory)/page*page], unix.MADV_HUGEPAGE) // it is only advice
	}
}
