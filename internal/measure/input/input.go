// Package input opens what a user names: a path, - for standard input, or a built-in problem. Each error starts with
// that name.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// ErrNoValues refuses a pattern where numbers are needed.
var ErrNoValues = errors.New("the file is a pattern, with no values to factor; tacho order, symbolic and info take it")

// A UsageError is a wrong flag or argument.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }

// Usagef returns a [*UsageError].
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

// An Opener opens files, which it reads on so many threads.
type Opener struct {
	Stdin   io.Reader
	Threads int
}

// A File has had its header read. One of this package's functions then takes its entries.
type File struct {
	Name   string
	Header matrixmarket.Header  // without a size for a built-in problem
	Reader *matrixmarket.Reader // nil for a built-in problem
}

// Open takes a path, - for standard input, or a built-in problem. The caller closes the file.
func (o Opener) Open(ctx context.Context, name string) (*File, error) {
	if strings.HasPrefix(name, gallery.Prefix) {
		return &File{Name: name, Header: matrixmarket.Header{
			Format: matrixmarket.Coordinate, Field: matrixmarket.Real, Symmetry: matrixmarket.Symmetric, Comment: name}}, nil
	}
	return o.open(ctx, name)
}

// OpenFile is Open for vectors, such as right-hand sides, which may be plain columns and are never built in.
func (o Opener) OpenFile(ctx context.Context, name string) (*File, error) {
	return o.open(ctx, name, matrixmarket.WithFormat(matrixmarket.Columns))
}

func (o Opener) open(ctx context.Context, name string, options ...matrixmarket.Option) (*File, error) {
	if name == "-" {
		return o.OpenStream(ctx, name, o.Stdin, options...)
	}
	r, err := matrixmarket.Open(name, append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(o.Threads))...)
	return newFile(name, r, err)
}

// OpenStream is Open for a file that is open.
func (o Opener) OpenStream(ctx context.Context, name string, stream io.Reader, options ...matrixmarket.Option) (*File, error) {
	r, err := matrixmarket.NewReader(stream, append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(o.Threads))...)
	return newFile(name, r, err)
}

func newFile(name string, r *matrixmarket.Reader, err error) (*File, error) {
	if err != nil {
		return nil, Named(name, err)
	}
	return &File{name, r.Header(), r}, nil
}

// With opens a file for the time of body.
func (o Opener) With(ctx context.Context, name string, body func(*File) error) error {
	in, err := o.Open(ctx, name)
	if err != nil {
		return err
	}
	defer in.Close()
	return body(in)
}

// Close releases the file.
func (in *File) Close() {
	if in.Reader != nil {
		in.Reader.Close()
	}
}

// IsComplex reports whether the file holds complex numbers.
func (in *File) IsComplex() bool { return in.Header.Field == matrixmarket.Complex }

// Named starts the message of err with the name of its file, unless it has it.
func Named(name string, err error) error {
	if name == "-" {
		name = "standard input"
	}
	if err == nil || strings.HasPrefix(err.Error(), name+": ") {
		return err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == name && e.Error() == err.Error() {
		err = e.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Invalid says what is wrong with the contents of a file.
func Invalid(name, format string, args ...any) error {
	return Named(name, &matrixmarket.ParseError{Reason: fmt.Sprintf(format, args...)})
}

// Matrix returns triangle keep of the matrix, or all of it for zero. The triangle trusted settles a symmetric file
// that stores both.
func Matrix[T crs.Scalar](in *File, keep, trusted crs.Triangle) (*crs.Matrix[T], error) {
	if in.Reader != nil {
		m, err := matrixmarket.Decode[T](in.Reader, matrixmarket.WithTriangle(keep), matrixmarket.WithTrustedTriangle(trusted))
		return m, Named(in.Name, err)
	}
	m, err := gallery.Build(in.Name, keep)
	if err != nil {
		return nil, Named(in.Name, err)
	}
	if same, ok := any(m).(*crs.Matrix[T]); ok {
		return same, nil
	}
	return crs.Convert[T](m), nil
}

// System reads a matrix to factor, square unless any shape will do, given the triangle to trust or zero. It also returns the only triangle that
// the matrix holds, which stands for a Hermitian matrix: the upper one, of a symmetric or Hermitian file. That is zero
// if the matrix is whole, and then its symmetry is yet to be checked.
func System[T crs.Scalar](in *File, triangle crs.Triangle, anyShape bool) (*crs.Matrix[T], crs.Triangle, error) {
	m, held, err := square[T](in, triangle, anyShape)
	if err == nil && in.Header.Field == matrixmarket.Pattern && in.Header.Rows > 0 {
		return nil, 0, Named(in.Name, ErrNoValues)
	}
	return m, held, err
}

// square is System that also takes a pattern, as ones.
func square[T crs.Scalar](in *File, triangle crs.Triangle, anyShape bool) (m *crs.Matrix[T], held crs.Triangle, err error) {
	switch symmetry := in.Header.Symmetry; {
	case symmetry == matrixmarket.General:
		held = triangle
	case symmetry == matrixmarket.Hermitian, symmetry == matrixmarket.Symmetric && !in.IsComplex():
		held = crs.Upper
	}
	if m, err = Matrix[T](in, held, triangle); err != nil {
		return nil, 0, err
	}
	if rows, cols := m.Dims(); rows != cols && (!anyShape || held != 0) {
		return nil, 0, Named(in.Name, &crs.NotSquareError{Rows: rows, Cols: cols})
	}
	return m, held, nil
}

// Pattern is System for a job that touches no numbers.
func Pattern(in *File, triangle crs.Triangle) (*crs.Pattern, crs.Triangle, error) {
	if in.IsComplex() {
		return patternOf(square[complex128](in, triangle, false))
	}
	return patternOf(square[float64](in, triangle, false))
}

func patternOf[T crs.Scalar](m *crs.Matrix[T], held crs.Triangle, err error) (*crs.Pattern, crs.Triangle, error) {
	if err != nil {
		return nil, 0, err
	}
	return m.Pattern(), held, nil
}

// FullNNZ counts both triangles of a pattern that holds only the given one, or all for zero.
func FullNNZ(p *crs.Pattern, triangle crs.Triangle) int {
	if triangle == 0 {
		return p.NNZ()
	}
	rowStart, columns := p.Arrays()
	count := 2 * p.NNZ()
	for i, end := range rowStart[1:] {
		if row := columns[rowStart[i]:end]; len(row) > 0 && (row[0] == i || row[len(row)-1] == i) {
			count--
		}
	}
	return count
}
