package memory

import "golang.org/x/sys/unix"

const hasHugePages = true

func advise(start, end uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // it is only advice
}

func discard(start, end uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // the pages may as well stay
}

// allowHugePages sets that for the process, and returns what it was.
func allowHugePages(allow bool) (was bool) {
	disabled, _ := unix.PrctlRetInt(unix.PR_GET_THP_DISABLE, 0, 0, 0, 0)
	disable := uintptr(1)
	if allow {
		disable = 0
	}
	_ = unix.Prctl(unix.PR_SET_THP_DISABLE, disable, 0, 0, 0) // it only tightens a margin
	return disabled <= 0
}
