// Package matrixmarket reads and writes Matrix Market files. It also reads Harwell-Boeing and Rutherford-Boeing files,
// plain columns of numbers, NumPy's .npy, SciPy's sparse .npz, and any of these in gzip, bzip2, Zstandard or a SuiteSparse tar archive.
// The contents decide the format, not the name.
//
// An invalid file gives a [*ParseError], and one over a limit a [*crs.LimitError].
// Values are correctly rounded, and the result is the same on any number of threads.
package matrixmarket

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// ReadFile returns the matrix in a file, as [Decode] does.
func ReadFile[T crs.Scalar](path string, options ...Option) (*crs.Matrix[T], error) {
	r, err := Open(path, options...)
	return decodeOpened(r, err, Decode[T])
}

// Read returns the matrix in a stream, as [Decode] does.
func Read[T crs.Scalar](in io.Reader, options ...Option) (*crs.Matrix[T], error) {
	r, err := NewReader(in, options...)
	return decodeOpened(r, err, Decode[T])
}

// ReadDenseFile returns the matrix in a file, as [DecodeDense] does.
func ReadDenseFile[T crs.Scalar](path string, options ...Option) (crs.Dense[T], error) {
	r, err := Open(path, append([]Option{WithFormat(Columns)}, options...)...)
	return decodeOpened(r, err, DecodeDense[T])
}

// ReadDense returns the matrix in a stream, as [DecodeDense] does.
func ReadDense[T crs.Scalar](in io.Reader, options ...Option) (crs.Dense[T], error) {
	r, err := NewReader(in, append([]Option{WithFormat(Columns)}, options...)...)
	return decodeOpened(r, err, DecodeDense[T])
}

// decodeOpened decodes and closes a reader, unless opening it gave an error.
func decodeOpened[M any](r *Reader, err error, decode func(*Reader, ...Option) (M, error)) (none M, _ error) {
	if err != nil {
		return none, err
	}
	defer r.Close()
	return decode(r)
}

// A Reader is an input whose header has been read, so that the caller can choose the type to decode it into.
type Reader struct {
	header  Header
	config  config
	name    string
	file    *os.File
	source  *source
	text    *text
	decoded bool

	vector bool          // a "vector" object, whose coordinate entries have no column
	boeing *boeingLayout // nil unless the file is Harwell- or Rutherford-Boeing
	numPy  *numPyBody    // nil unless it is NumPy's or SciPy's
}

// Open reads the header of a file. The errors of the Reader name the file.
func Open(path string, options ...Option) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{name: path, file: f}
	if err := r.start(f, options); err != nil {
		return nil, err
	}
	return r, nil
}

// NewReader reads the header of a stream.
func NewReader(in io.Reader, options ...Option) (*Reader, error) {
	r := &Reader{}
	if err := r.start(in, options); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) start(in io.Reader, options []Option) (err error) {
	if err := r.config.apply(options); err != nil {
		r.Close()
		return err
	}
	if r.source, err = openSource(r.config.ctx, in, r.name); err == nil {
		r.text = &text{in: r.source}
		err = r.readHeader()
	}
	if err != nil {
		err = r.explain(err)
		r.Close()
	}
	return err
}

// Header returns what the input says of itself.
func (r *Reader) Header() Header { return r.header }

// Close releases the decompressor, and the file that [Open] opened. Decoding does so too, so that the file can then be
// replaced on any system. A second call does nothing.
func (r *Reader) Close() error {
	source, file := r.source, r.file
	r.decoded, r.source, r.file, r.numPy = true, nil, nil, nil
	if source != nil {
		source.close()
	}
	if file != nil {
		return file.Close()
	}
	return nil
}

// Decode reads the entries, once. It returns both triangles of a symmetric file, unless [WithTriangle] says otherwise.
// Duplicates are summed in the file's order, zeros stay in the pattern, and the values of a pattern file are ones.
// A complex file needs a complex T. The options add to those of the Reader.
func Decode[T crs.Scalar](r *Reader, options ...Option) (*crs.Matrix[T], error) {
	if err := begin[T](r, options); err != nil {
		return nil, err
	}
	defer r.Close()
	if r.header.Format == Columns {
		return nil, r.explain(invalid(r.text.line+1, "%s, but found plain numbers; for rows of \"i j value\", put "+
			"\"%%%%MatrixMarket matrix coordinate real general\" and \"ROWS COLUMNS ENTRIES\" on two lines before them", expectedBanner))
	}
	a, err := decodeSparse[T](r)
	return a, r.explain(err)
}

// DecodeDense is [Decode] into a dense matrix. It also takes plain columns of real numbers, one row on each line,
// with the titles, quotes, commas or semicolons that a spreadsheet saves.
func DecodeDense[T crs.Scalar](r *Reader, options ...Option) (crs.Dense[T], error) {
	if err := begin[T](r, options); err != nil {
		return crs.Dense[T]{}, err
	}
	defer r.Close()
	d, err := decodeDense[T](r)
	return d, r.explain(err)
}

func begin[T crs.Scalar](r *Reader, options []Option) error {
	if r.decoded {
		return errors.New("matrixmarket: the reader is closed or has been decoded")
	}
	if r.header.Field == Complex && !scalar.IsComplex[T]() {
		return r.explain(invalid(0, "the values are complex, and real ones were expected"))
	}
	r.decoded = true
	return r.config.apply(options)
}

func decodeSparse[T crs.Scalar](r *Reader) (*crs.Matrix[T], error) {
	e := newEntries[T](r)
	read := readBody[T]
	if r.boeing != nil {
		read = readBoeingBody[T]
	} else if r.numPy != nil {
		read = readNumPyBody[T]
	}
	if err := read(r, e); err != nil {
		return nil, err
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	if r.header.Format == Array {
		if err := e.indexArray(); err != nil {
			return nil, err
		}
	}
	a, err := e.assemble()
	if err == nil && r.header.Symmetry == Hermitian {
		err = e.makeDiagonalReal(a)
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// finish verifies the archive's checksum, and the size, which until now was only a claim.
func (r *Reader) finish() error {
	if err := r.source.drain(); err != nil {
		return err
	}
	r.countWork()
	return checkEmptyRows(r.header)
}

// explain gives an error the file's name. Damaged compressed data may come out as bad text before its checksum is
// reached, so a little more is read to find the true cause.
func (r *Reader) explain(err error) error {
	var parse *ParseError
	var limit *crs.LimitError
	switch {
	case errors.As(err, &parse):
		if r.source != nil {
			errors.As(r.source.probe(), &parse)
		}
		parse.File = r.name
		return parse
	case errors.As(err, &limit) && r.name != "":
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return err
}
