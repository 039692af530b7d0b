package matrixmarket

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Write writes a as Matrix Market text. Each value is the shortest text that reads back into T with the same bits.
// If the options do not suit the matrix, it writes nothing.
func Write[T crs.Scalar](w io.Writer, a *crs.Matrix[T], options ...Option) error {
	p, err := newSparsePrinter(a, options)
	if err != nil {
		return err
	}
	return p.print(w)
}

// WriteFile is [Write] to a file, which it compresses if the name ends in .gz, .bz2 or .zst.
// The file appears whole or not at all, and an old one survives a failure.
func WriteFile[T crs.Scalar](path string, a *crs.Matrix[T], options ...Option) error {
	p, err := newSparsePrinter(a, options)
	if err != nil {
		return err
	}
	return p.printFile(path)
}

// WriteDense is [Write] for a dense matrix.
func WriteDense[T crs.Scalar](w io.Writer, d crs.Dense[T], options ...Option) error {
	p, err := newDensePrinter(d, options)
	if err != nil {
		return err
	}
	return p.print(w)
}

// WriteDenseFile is [WriteFile] for a dense matrix.
func WriteDenseFile[T crs.Scalar](path string, d crs.Dense[T], options ...Option) error {
	p, err := newDensePrinter(d, options)
	if err != nil {
		return err
	}
	return p.printFile(path)
}

func (p *printer[T]) printFile(path string) error {
	return safefile.Write(p.config.ctx, path, func(w io.Writer) error {
		packed, err := compressor(w, filepath.Ext(path))
		if err != nil {
			return err
		}
		if packed == nil {
			return p.print(w)
		}
		return cmp.Or(p.print(packed), packed.Close())
	})
}

// compressor returns nil for an extension that asks for none.
func compressor(w io.Writer, extension string) (io.WriteCloser, error) {
	switch strings.ToLower(extension) {
	case ".gz":
		return gzip.NewWriter(w), nil
	case ".bz2":
		return bzip2.NewWriter(w, nil)
	case ".zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}

// newPrinter settles the banner.
func newPrinter[T crs.Scalar](rows, cols int, format Format, options []Option) (*printer[T], error) {
	p := &printer[T]{}
	if err := p.config.apply(options); err != nil {
		return nil, err
	}
	field := Real
	if scalar.IsComplex[T]() {
		field = Complex
	}
	h := Header{Format: cmp.Or(p.config.format, format), Field: cmp.Or(p.config.field, field),
		Symmetry: cmp.Or(p.config.symmetry, General), Rows: rows, Cols: cols, Comment: p.config.comment}
	if h.Symmetry == Hermitian && h.Field != Complex {
		h.Symmetry = Symmetric
	}
	legal := (h.Format == Coordinate || h.Format == Array || h.Format == NumPy && format == Array && h.Symmetry == General) &&
		(h.Field == Real || h.Field == Integer || h.Field == Complex || h.Field == Pattern) &&
		(h.Symmetry == General || h.Symmetry == Symmetric || h.Symmetry == Hermitian || h.Symmetry == SkewSymmetric) &&
		(h.Field != Pattern || h.Format == Coordinate && h.Symmetry != SkewSymmetric)
	if !legal {
		return nil, fmt.Errorf("matrixmarket: \"%s %s %s\" is not a legal banner", h.Format, h.Field, h.Symmetry)
	}
	if h.Symmetry != General && rows != cols {
		return nil, &crs.NotSquareError{Rows: rows, Cols: cols}
	}
	if err := checkDimensions(h); err != nil {
		return nil, err
	}
	p.header = h
	return p, nil
}

func newSparsePrinter[T crs.Scalar](a *crs.Matrix[T], options []Option) (*printer[T], error) {
	if a == nil {
		return nil, errors.New("matrixmarket: the matrix is nil")
	}
	rows, cols := a.Dims()
	p, err := newPrinter[T](rows, cols, Coordinate, options)
	if err != nil {
		return nil, err
	}
	p.sparse = a
	rowStart, columns := a.Pattern().Arrays()
	for i := range rows {
		for k := rowStart[i]; k < rowStart[i+1]; k++ {
			if !p.ignores(i, columns[k]) {
				if err := p.check(i, columns[k], a.Values()[k]); err != nil {
					return nil, err
				}
			}
			if p.lists(i, columns[k]) {
				p.header.Entries++
			}
		}
	}
	return p, nil
}

func newDensePrinter[T crs.Scalar](d crs.Dense[T], options []Option) (*printer[T], error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	p, err := newPrinter[T](d.Rows, d.Cols, Array, options)
	if err != nil {
		return nil, err
	}
	p.dense = d
	for i := range d.Rows {
		for j := range d.Cols {
			if !p.ignores(i, j) {
				if err := p.check(i, j, p.at(i, j)); err != nil {
					return nil, err
				}
			}
		}
	}
	p.header.Entries = arrayEntries(p.header)
	return p, nil
}

// check refuses an entry that the banner cannot express.
func (p *printer[T]) check(i, j int, v T) error {
	h, z := &p.header, scalar.Complex(v)
	switch {
	case (h.Field == Real || h.Field == Integer) && imag(z) != 0,
		h.Field == Integer && (real(z) != math.Trunc(real(z)) || math.Abs(real(z)) >= math.MaxInt64):
		return fmt.Errorf("matrixmarket: entry (%d, %d) is %v, which the field %s cannot hold", i+1, j+1, v, h.Field)
	case h.Symmetry == General, p.config.triangle != 0 && i != j:
		return nil
	case h.Field == Pattern:
		if p.sparse != nil && !stores(p.sparse, j, i) {
			return fmt.Errorf("matrixmarket: the pattern is not symmetric: it has entry (%d, %d) and not (%d, %d)", i+1, j+1, j+1, i+1)
		}
	case !sameValue(z, scalar.Complex(rowsort.Reflect(h.Symmetry.image(), p.at(j, i)))):
		return fmt.Errorf("matrixmarket: the matrix is not %s: entry (%d, %d) is %v and entry (%d, %d) is %v",
			h.Symmetry, i+1, j+1, v, j+1, i+1, p.at(j, i))
	}
	return nil
}

// sameValue is equality under which NaN equals NaN.
func sameValue(x, y complex128) bool {
	return cmp.Compare(real(x), real(y)) == 0 && cmp.Compare(imag(x), imag(y)) == 0
}
