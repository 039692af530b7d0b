package memory

import "unsafe"

// Bytes views values, which hold no pointer, as their memory.
func Bytes[E any](values []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(E))))
}

// As undoes [Bytes].
func As[E any](data []byte) []E {
	return unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(E))))
}
