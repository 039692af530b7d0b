package matrixmarket

import "unsafe"

// allocate is make for an array that is about to be filled. It asks for huge pages under a large one, since the
// faults of small pages would take as long as the parsing.
func allocate[T any](n int) []T {
	s := make([]T, n)
	var element T
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), n*int(unsafe.Sizeof(element))))
	return s
}
