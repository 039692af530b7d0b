// Package factorfile writes and reads saved factors, in the format that docs/saved-factors.md gives.
//
// A file holds nothing of a CPU's vector length or of the tuning of a release, and every byte is under a checksum.
// A reader allocates only for bytes that exist, and checks every index before a kernel sees it.
package factorfile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// Version is the format that is written, and the latest that is read.
const Version = 1

// magic starts with a byte that is no text, and ends with one that a transfer as text would change.
const magic = "\x89TACHOF\n"

// A Type is a kind of number.
type Type uint8

// The types, by their codes in a file.
const (
	Float32 Type = 1 + iota
	Float64
	Complex64
	Complex128
)

// TypeOf returns the code of T.
func TypeOf[T scalar.Number]() Type {
	t := Float64
	if scalar.IsComplex[T]() {
		t = Complex128
	}
	if scalar.IsSingle[T]() {
		t--
	}
	return t
}

func (t Type) String() string {
	return [...]string{"float32", "float64", "complex64", "complex128"}[t-1]
}

// The methods, by their codes in a file.
const (
	methodCholesky = 1
	methodLDL      = 2
)

// triangles are listed by their codes in a file.
var triangles = []crs.Triangle{0, crs.Lower, crs.Upper}

// A preamble starts the files of every version, so that a newer one can be told from a damaged one.
type preamble struct {
	Magic   [len(magic)]byte
	Version uint32
}

// A Header follows the preamble.
type Header struct {
	Method                 uint8
	MatrixType, FactorType Type
	Triangle               uint8

	FileBytes                       uint64
	Rows, MatrixEntries             uint64
	Supernodes, LaterColumns, Units uint64
	Counts
}

// Counts describe a factor, and play no part in a solve.
type Counts struct {
	NNZ              uint64
	Flops            float64
	Delays, Replaced uint64
}

// IsLDL reports whether the factor has a D.
func (h *Header) IsLDL() bool { return h.Method == methodLDL }

// IsMixed reports whether the factor is in single precision, and the matrix in double.
func (h *Header) IsMixed() bool { return h.MatrixType != h.FactorType }

const checksumBytes = 4

var (
	preambleBytes = binary.Size(preamble{}) + checksumBytes
	headerEnd     = preambleBytes + binary.Size(Header{}) + checksumBytes
)

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// seal appends the checksum of data.
func seal(data []byte) []byte { return binary.LittleEndian.AppendUint32(data, checksum(0, data)) }

func isSealed(data []byte) bool {
	end := len(data) - checksumBytes
	return checksum(0, data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

func (h *Header) encode() []byte {
	first, _ := binary.Append(nil, binary.LittleEndian, preamble{[len(magic)]byte([]byte(magic)), Version})
	second, _ := binary.Append(nil, binary.LittleEndian, h)
	return append(seal(first), seal(second)...)
}

// decodeHeader reads the first bytes of a file, of which there are headerEnd unless the file is shorter.
func decodeHeader(data []byte) (h Header, err error) {
	known := min(len(data), len(magic))
	switch {
	case len(data) == 0:
		return h, errorf("the file is empty; expected a saved factor")
	case string(data[:known]) != magic[:known]:
		return h, &Error{Reason: "the file is not a saved factor, or its first bytes are damaged", Foreign: true}
	case len(data) < preambleBytes:
		return h, errorf("the saved factor is cut off in its header")
	case !isSealed(data[:preambleBytes]):
		return h, damaged("the version")
	}
	switch version := binary.LittleEndian.Uint32(data[len(magic):]); {
	case version > Version:
		return h, &Error{Newer: true, Reason: fmt.Sprintf("the factor was saved by a newer version of tacho: its format is %d, and this one reads up to %d", version, Version)}
	case version == 0:
		return h, invalid("its format is 0")
	case len(data) < headerEnd:
		return h, errorf("the saved factor is cut off in its header")
	case !isSealed(data[preambleBytes:headerEnd]):
		return h, damaged("the header")
	}
	if _, err := binary.Decode(data[preambleBytes:], binary.LittleEndian, &h); err != nil {
		return h, err
	}
	isDouble := h.MatrixType == Float64 || h.MatrixType == Complex128
	if h.Method != methodCholesky && h.Method != methodLDL || h.MatrixType < Float32 || h.MatrixType > Complex128 ||
		h.IsMixed() && (!isDouble || h.FactorType != h.MatrixType-1) || int(h.Triangle) >= len(triangles) {
		return h, invalid("its method, type or triangle is unknown")
	}
	return h, nil
}

// An Error reports a file that is not a valid saved factor.
type Error struct {
	Reason         string
	Newer, Foreign bool // its format is of a later version; it is some other kind of file
}

func (e *Error) Error() string { return e.Reason }

func errorf(format string, args ...any) error { return &Error{Reason: fmt.Sprintf(format, args...)} }

func damaged(part string) error {
	return errorf("the saved factor is damaged: the checksum of %s does not match", part)
}

func invalid(format string, args ...any) error {
	return errorf("the saved factor is not valid: "+format, args...)
}
