package factorfile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Version is the latest format. A factor is written in the first that has its method, which earlier releases can read.
const Version = 2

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
	methodCholesky  = 1
	methodLDL       = 2
	methodLU        = 3
	methodSymmetric = 4   // LDL' of a complex symmetric matrix
	methodSide      = 255 // of no file: one triangle of a front of LU
)

// versionOf returns the first format that has a method, or zero.
func versionOf(method uint8) uint32 {
	return map[uint8]uint32{methodCholesky: 1, methodLDL: 1, methodLU: 2, methodSymmetric: 2}[method]
}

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
func (h *Header) IsLDL() bool { return h.Method == methodLDL || h.IsComplexSymmetric() }

// IsComplexSymmetric reports whether the matrix and its U'DU transpose without conjugating.
func (h *Header) IsComplexSymmetric() bool { return h.Method == methodSymmetric }

// IsLU reports whether [ReadLU] reads the factor.
func (h *Header) IsLU() bool { return h.Method == methodLU }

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
	first, _ := binary.Append(nil, binary.LittleEndian, preamble{[len(magic)]byte([]byte(magic)), versionOf(h.Method)})
	second, _ := binary.Append(nil, binary.LittleEndian, h)
	return append(seal(first), seal(second)...)
}

// MagicBytes tell a saved factor from any other file.
const MagicBytes = len(magic)

// Recognizes reports whether a file that starts so is a saved factor, perhaps one that is cut off.
func Recognizes(first []byte) bool {
	known := min(len(first), len(magic))
	return known > 0 && string(first[:known]) == magic[:known]
}

// decodeHeader reads the first bytes of a file, of which there are headerEnd unless the file is shorter.
func decodeHeader(data []byte) (h Header, err error) {
	switch {
	case len(data) == 0:
		return h, errorf("the file is empty; expected a saved factor")
	case !Recognizes(data):
		return h, errorf("the file is not a saved factor, or its first bytes are damaged")
	case len(data) < preambleBytes:
		return h, errorf("the saved factor is cut off in its header")
	case !isSealed(data[:preambleBytes]):
		return h, damaged("the version")
	}
	version := binary.LittleEndian.Uint32(data[len(magic):])
	switch {
	case version > Version:
		return h, &factor.FormatError{NewerVersion: true, Reason: fmt.Sprintf("the factor was saved by a newer version of tacho: its format is %d, and this one reads up to %d", version, Version)}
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
	if versionOf(h.Method) != version || h.MatrixType < Float32 || h.MatrixType > Complex128 || h.IsComplexSymmetric() && h.MatrixType < Complex64 ||
		h.IsMixed() && (!isDouble || h.FactorType != h.MatrixType-1) || int(h.Triangle) >= len(triangles) {
		return h, invalid("its method, type or triangle is unknown")
	}
	if !(h.Flops >= 0 && h.Flops <= math.MaxFloat64) || max(h.NNZ, h.Delays, h.Replaced) > math.MaxInt64 {
		return h, invalid("its counts are out of range")
	}
	return h, nil
}

func errorf(format string, args ...any) error {
	return &factor.FormatError{Reason: fmt.Sprintf(format, args...)}
}

func damaged(part string) error {
	return errorf("the saved factor is damaged: the checksum of %s does not match", part)
}

func invalid(format string, args ...any) error {
	return errorf("the saved factor is not valid: "+format, args...)
}
