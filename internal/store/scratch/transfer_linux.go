//go:build amd64 || arm64

package scratch

import (
	"io"
	"os"
	"syscall"
	"unsafe"
)

// A goroutine in an ordinary system call keeps its processor until the runtime notices, and so idles a worker for a third of a
// factorization. These, which the runtime keeps for such use, hand it over at once.

//go:linkname enterBlocking runtime.entersyscallblock
func enterBlocking()

//go:linkname leaveBlocking runtime.exitsyscall
func leaveBlocking()

//go:nosplit
//go:norace
//go:noinline
func blocking(trap, file uintptr, data unsafe.Pointer, bytes, offset uintptr) (uintptr, syscall.Errno) {
	enterBlocking()
	n, _, errno := syscall.RawSyscall6(trap, file, uintptr(data), bytes, offset, 0, 0)
	leaveBlocking()
	return n, errno
}

func transfer(trap uintptr, f *os.File, data []byte, offset int64) error {
	for len(data) > 0 {
		switch n, errno := blocking(trap, f.Fd(), unsafe.Pointer(&data[0]), uintptr(len(data)), uintptr(offset)); {
		case errno == syscall.EINTR:
		case errno != 0:
			return errno
		case n == 0 || n%Page != 0 && trap == syscall.SYS_PREAD64:
			return io.EOF
		default:
			data, offset = data[n:], offset+int64(n)
		}
	}
	return nil
}

func readAt(f *os.File, data []byte, offset int64) error {
	return transfer(syscall.SYS_PREAD64, f, data, offset)
}

func writeAt(f *os.File, data []byte, offset int64) error {
	return transfer(syscall.SYS_PWRITE64, f, data, offset)
}
