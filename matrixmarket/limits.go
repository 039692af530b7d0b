package matrixmarket

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// The limits of docs/formats.md. They keep time and memory in proportion to the entries that a file really holds.
const (
	maxDimension = math.MaxInt32
	// A row costs memory even when it is empty.
	freeRows, rowsPerEntry = 1 << 24, 64
	// Comments and blanks cost time, and compress a thousandfold.
	freeExpansion, expansionPerEntry = 1 << 30, 256
	// lineCost is the bytes that take as long to read as the shortest line.
	lineCost = 32
	// maxSkipped bounds the other members of a tar archive.
	maxSkipped = 16 << 30
	// maxComment bounds the text that a Header keeps. The rest is skipped.
	maxComment = 1 << 20
)

func checkDimensions(h Header) error {
	if n := max(h.Rows, h.Cols); n > maxDimension {
		return &crs.LimitError{What: "the matrix", Needed: int64(n), Available: maxDimension, Unit: "rows or columns"}
	}
	return nil
}

func checkEmptyRows(h Header) error {
	if n, limit := max(h.Rows, h.Cols), freeRows+rowsPerEntry*min(h.Entries, maxDimension); n > limit {
		what := fmt.Sprintf("a matrix of only %d entries", h.Entries)
		return &crs.LimitError{What: what, Needed: int64(n), Available: int64(limit), Unit: "rows or columns"}
	}
	return nil
}

func checkMemory(what string, bytes float64) error {
	if needed, available, ok := memory.Fits(bytes); !ok {
		return &crs.LimitError{What: what, Needed: needed, Available: available}
	}
	return nil
}

// grow makes room for n more elements in a slice whose final length nobody has declared.
func grow[T any](s []T, n int) ([]T, error) {
	if len(s)+n <= cap(s) {
		return s, nil
	}
	var element T
	capacity := 2*len(s) + n
	if err := checkMemory("the matrix", float64(capacity)*float64(unsafe.Sizeof(element))); err != nil {
		return nil, err
	}
	return append(make([]T, 0, capacity), s...), nil
}

// allocate is make for an array that is about to be filled. It asks for huge pages under a large one, since the
// faults of small pages would take as long as the parsing.
func allocate[T any](n int) []T { return memory.Advise(make([]T, n)) }
