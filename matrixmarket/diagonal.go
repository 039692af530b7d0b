package matrixmarket

// What a file's symmetry asks of its diagonal.

import (
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rounding"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func checkSkewDiagonal(h Header, i int, value [2]float64) error {
	if h.Symmetry == SkewSymmetric && (value != [2]float64{} || h.Field == Pattern) {
		return fmt.Errorf("entry (%d, %d) is not zero; expected a zero diagonal in a skew-symmetric matrix", i+1, i+1)
	}
	return nil
}

// An imaginaryEntry is on a Hermitian diagonal, and not real. Only the whole matrix tells whether that is rounding.
type imaginaryEntry struct{ row, line int }

func noteImaginary(notes []imaginaryEntry, h Header, row, line int, value [2]float64) []imaginaryEntry {
	if h.Symmetry == Hermitian && value[1] != 0 {
		return append(notes, imaginaryEntry{row, line})
	}
	return notes
}

// makeDiagonalReal drops the imaginary parts that rounding left on a Hermitian diagonal, and refuses others.
func (e *entries[T]) makeDiagonalReal(a *crs.Matrix[T]) error {
	rowStart, columns := a.Pattern().Arrays()
	if i, found := rounding.ImaginaryDiagonal(rowStart, columns, a.Values(), e.config.triangle == crs.Lower, e.config.triangle == crs.Upper); found {
		part, line := imag(scalar.Complex(a.At(i, i))), 0
		if !scalar.IsFinite(part) {
			return nil // it is read, here as anywhere
		}
		if k := slices.IndexFunc(e.imaginary, func(entry imaginaryEntry) bool { return entry.row == i }); k >= 0 {
			line = e.imaginary[k].line
		}
		return invalid(line, "entry (%d, %d) has the imaginary part %v; expected a real diagonal in a hermitian matrix", i+1, i+1, part)
	}
	for i := range e.header.Rows {
		if k, found := slices.BinarySearch(columns[rowStart[i]:rowStart[i+1]], i); found {
			if v := &a.Values()[rowStart[i]+k]; imag(scalar.Complex(*v)) != 0 {
				*v = scalar.FromReal[T](scalar.Re(*v))
			}
		}
	}
	return nil
}
