package crs

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
)

// A ShapeError reports sizes or indices that do not fit together.
type ShapeError struct {
	Reason string
}

func (e *ShapeError) Error() string { return e.Reason }

func shapeErrorf(format string, args ...any) error {
	return &ShapeError{Reason: fmt.Sprintf(format, args...)}
}

func outsideError(i, j, rows, cols int) error {
	return shapeErrorf("entry (%d, %d) lies outside a %d x %d matrix", i+1, j+1, rows, cols)
}

// A NotSquareError reports a matrix that had to be square.
type NotSquareError struct {
	Rows, Cols int
}

func (e *NotSquareError) Error() string {
	return fmt.Sprintf("the matrix is not square: it is %d x %d", e.Rows, e.Cols)
}

// A NotSymmetricError names the first entry, by rows, that differs from the conjugate of its mirror image.
type NotSymmetricError struct {
	Row, Col int
	// Value is A(Row, Col) and Mirror is A(Col, Row).
	Value, Mirror complex128
	// OnlyTriangle is the side that holds all the nonzeros off the diagonal, or zero if both hold some.
	OnlyTriangle Triangle
	// Complex is set if a complex matrix was to be Hermitian, and ComplexSymmetric if that equals its plain transpose.
	Complex, ComplexSymmetric bool
}

func (e *NotSymmetricError) Error() string {
	property := "symmetric"
	if e.Complex {
		property = "Hermitian"
	}
	text := fmt.Sprintf("the matrix is not %s: entry (%d, %d) is %s", property, e.Row+1, e.Col+1, formatValue(e.Value))
	if e.Row == e.Col {
		text += ", which is not real"
	} else {
		text += fmt.Sprintf(" but entry (%d, %d) is %s", e.Col+1, e.Row+1, formatValue(e.Mirror))
	}
	switch {
	case e.OnlyTriangle != 0:
		text += fmt.Sprintf("; only the %v triangle is stored", e.OnlyTriangle)
	case e.ComplexSymmetric:
		text += "; it is complex symmetric, equal to its transpose and not to its conjugate transpose"
	}
	return text
}

// A NotFiniteError names the first entry, by rows, that is infinite or NaN.
type NotFiniteError struct {
	Row, Col int
	Value    complex128
}

func (e *NotFiniteError) Error() string {
	return fmt.Sprintf("entry (%d, %d) is not finite: it is %s", e.Row+1, e.Col+1, formatValue(e.Value))
}

// A LimitError reports a job that was refused, before its memory was allocated, for being too large.
type LimitError struct {
	// What names the job, such as "the factor".
	What string
	// Needed and Available count bytes, unless Unit names something else, such as "rows".
	Needed, Available int64
	Unit              string
}

func (e *LimitError) Error() string {
	if e.Unit != "" {
		return fmt.Sprintf("%s has %d %s, and the limit is %d", e.What, e.Needed, e.Unit, e.Available)
	}
	return fmt.Sprintf("%s needs %s of memory, and %s is available",
		e.What, humanize.Bytes(uint64(max(e.Needed, 0))), humanize.Bytes(uint64(max(e.Available, 0))))
}

func formatValue(z complex128) string {
	if imag(z) == 0 {
		return strconv.FormatFloat(real(z), 'g', -1, 64)
	}
	text := strconv.FormatComplex(z, 'g', -1, 128)
	return text[1 : len(text)-1]
}
