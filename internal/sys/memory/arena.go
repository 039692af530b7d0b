package memory

// This file allocates the large arrays of a factorization, whose first touch costs more than their arithmetic
// unless it happens once, in parallel, and in huge pages.

import (
	"context"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	cacheLine = 64
	// aroundBytes make an array large enough that the huge pages at its ends waste little.
	aroundBytes = 2 * pageBytes
)

// Uninitialized returns n numbers of any value, aligned to a cache line. The garbage collector owns them.
func Uninitialized[T scalar.Number](n int) []T {
	x := uninitialized[T](n)
	if n*scalar.Size[T]() < aroundBytes {
		return Advise(x)
	}
	adviseAround(x)
	return x
}

func uninitialized[T scalar.Number](n int) []T {
	start := unsafe.Pointer(unsafe.SliceData(raw[byte](n*scalar.Size[T]() + 2*cacheLine)))
	return unsafe.Slice((*T)(unsafe.Add(start, cacheLine-uintptr(start)%cacheLine)), n)
}

// Blocks sets blocks to [Uninitialized] arrays of the given sizes, which keep to whole cache lines, with so many elements
// readable before and after each. It returns those before the first.
//
// They are allocated a megabyte or so at a time. Such pieces fit the gaps that an ordering leaves in the heap, whose pages
// have been touched already.
func Blocks[T scalar.Number](blocks [][]T, sizes []int, before, after int) (spare []T) {
	total := 0
	for _, size := range sizes {
		total += size * scalar.Size[T]()
	}
	for lo, hi := 0, 0; lo < len(sizes); lo = hi {
		n := 0
		for ; hi < len(sizes) && n*scalar.Size[T]() < leastBytes; hi++ {
			n += sizes[hi]
		}
		piece := uninitialized[T](before + n + after)
		if total >= pageBytes {
			adviseAround(piece)
		}
		if lo == 0 {
			spare = piece[:before]
		}
		for b, rest := lo, piece[before:]; b < hi; b++ {
			blocks[b], rest = rest[:sizes[b]], rest[sizes[b]:]
		}
	}
	return spare
}

// Zeros is [Uninitialized], cleared.
func Zeros[T scalar.Number](n int) []T {
	x := Uninitialized[T](n)
	clear(x)
	return x
}

// touchBytes are touched by one task: enough huge pages that two threads seldom wait for the same, and both clear it.
const touchBytes = 4 * pageBytes

// Touches cuts large [Blocks] into tasks that have the system supply their huge pages. They spoil the numbers.
// A gigabyte can take seconds, so they do nothing once the context has ended.
func Touches[T scalar.Number](ctx context.Context, blocks [][]T) (tasks []func()) {
	for lo, hi, bytes := 0, 0, 0; hi < len(blocks) && hasHugePages; {
		if bytes, hi = bytes+len(blocks[hi])*scalar.Size[T](), hi+1; bytes < touchBytes {
			continue
		}
		run := blocks[lo:hi]
		lo, bytes, tasks = hi, 0, append(tasks, func() {
			if ctx.Err() != nil {
				return
			}
			for _, block := range run {
				for i := 0; i < len(block); i += pageBytes / scalar.Size[T]() {
					block[i] = 0
				}
			}
		})
	}
	return tasks
}
