package arena

import "golang.org/x/sys/unix"

// adviseHugePages is only a hint: a kernel without huge pages refuses it, and nothing is lost.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
