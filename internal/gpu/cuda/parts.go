package cuda

import "github.com/tacho-solver/tacho/internal/sys/memory"

// A Part is one of the arrays that share an allocation.
type Part struct {
	At    *Pointer
	Bytes int64
	data  []byte // nil for a workspace
}

// CopyOf returns a part that starts with some values.
func CopyOf[E any](at *Pointer, values []E) Part {
	return Part{at, Bytes(values), memory.Bytes(values)}
}

func (p Part) padded() int64 { return (p.Bytes + 255) &^ 255 }

// Total returns the bytes of the allocation.
func Total(parts []Part) (bytes int64) {
	for _, part := range parts {
		bytes += part.padded()
	}
	return bytes
}

// Lay gives the parts their places from an address on, and their values.
func Lay(parts []Part, next Pointer, upload func(Pointer, []byte)) {
	for _, part := range parts {
		if *part.At, next = next, next+Pointer(part.padded()); len(part.data) > 0 {
			upload(*part.At, part.data)
		}
	}
}
