package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gallery"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

var errNoValues = errors.New("the file is a pattern, with no values to factor; tacho order, symbolic and info take it")

// An input is a FILE argument whose header has been read. One of the read functions then takes its entries.
type input struct {
	name   string
	header matrixmarket.Header  // without a size for a built-in problem
	reader *matrixmarket.Reader // nil for a built-in problem
}

// open takes a path, - for standard input, or a built-in problem. The caller closes the input.
func (a *app) open(ctx context.Context, name string) (*input, error) {
	if strings.HasPrefix(name, gallery.Prefix) {
		return &input{name: name, header: matrixmarket.Header{
			Format: matrixmarket.Coordinate, Field: matrixmarket.Real, Symmetry: matrixmarket.Symmetric, Comment: name}}, nil
	}
	return a.openFile(ctx, name)
}

// openFile is open for what cannot be a built-in problem, such as a right-hand side.
func (a *app) openFile(ctx context.Context, name string) (in *input, err error) {
	in = &input{name: name}
	options := []matrixmarket.Option{matrixmarket.WithContext(ctx), matrixmarket.WithThreads(a.threads)}
	if name == "-" {
		in.reader, err = matrixmarket.NewReader(a.stdin, options...)
	} else {
		in.reader, err = matrixmarket.Open(name, options...)
	}
	if err != nil {
		return nil, named(name, err)
	}
	in.header = in.reader.Header()
	return in, nil
}

func (in *input) close() {
	if in.reader != nil {
		in.reader.Close()
	}
}

func (in *input) isComplex() bool { return in.header.Field == matrixmarket.Complex }

// named starts the message of err with the name of its file, unless it has it.
func named(name string, err error) error {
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

// readMatrix returns triangle keep of the matrix, or all of it for zero. The triangle trusted settles a symmetric file
// that stores both.
func readMatrix[T crs.Scalar](in *input, keep, trusted crs.Triangle) (*crs.Matrix[T], error) {
	if in.reader != nil {
		m, err := matrixmarket.Decode[T](in.reader, matrixmarket.WithTriangle(keep), matrixmarket.WithTrustedTriangle(trusted))
		return m, named(in.name, err)
	}
	m, err := gallery.Build(in.name, keep)
	if err != nil {
		return nil, named(in.name, err)
	}
	if same, ok := any(m).(*crs.Matrix[T]); ok {
		return same, nil
	}
	return crs.Convert[T](m), nil
}

// checkRoom refuses a job that needs more memory than is left for so many copies of m.
func checkRoom[T crs.Scalar](job string, copies float64, m *crs.Matrix[T]) error {
	rows, cols := m.Dims()
	if needed, available, ok := memlimit.Fits(copies * float64(m.NNZ()*(8+scalar.Size[T]())+16*max(rows, cols))); !ok {
		return &crs.LimitError{What: job, Needed: needed, Available: available}
	}
	return nil
}

// A system is a square matrix as a factorization takes it.
type system[T crs.Scalar] struct {
	matrix *crs.Matrix[T]
	// triangle is the only one that matrix holds, and stands for a Hermitian matrix. It is zero if matrix is whole,
	// and then its symmetry is yet to be checked.
	triangle crs.Triangle
}

// readSystem reads a matrix to factor, given the value of --triangle. Of a symmetric or Hermitian file it returns the
// upper triangle alone.
func readSystem[T crs.Scalar](in *input, triangle crs.Triangle) (system[T], error) {
	s, err := readSquare[T](in, triangle)
	if err == nil && in.header.Field == matrixmarket.Pattern && in.header.Rows > 0 {
		return system[T]{}, named(in.name, errNoValues)
	}
	return s, err
}

// readSquare is readSystem that also takes a pattern, as ones.
func readSquare[T crs.Scalar](in *input, triangle crs.Triangle) (s system[T], err error) {
	switch symmetry := in.header.Symmetry; {
	case symmetry == matrixmarket.General:
		s.triangle = triangle
	case symmetry == matrixmarket.Hermitian, symmetry == matrixmarket.Symmetric && !in.isComplex():
		s.triangle = crs.Upper
	}
	if s.matrix, err = readMatrix[T](in, s.triangle, triangle); err != nil {
		return system[T]{}, err
	}
	if rows, cols := s.matrix.Dims(); rows != cols {
		return system[T]{}, named(in.name, &crs.NotSquareError{Rows: rows, Cols: cols})
	}
	return s, nil
}

// readPattern is readSystem for a command that touches no numbers.
func readPattern(in *input, triangle crs.Triangle) (*crs.Pattern, crs.Triangle, error) {
	if in.isComplex() {
		return patternOf(readSquare[complex128](in, triangle))
	}
	return patternOf(readSquare[float64](in, triangle))
}

func patternOf[T crs.Scalar](s system[T], err error) (*crs.Pattern, crs.Triangle, error) {
	if err != nil {
		return nil, 0, err
	}
	return s.matrix.Pattern(), s.triangle, nil
}

// fullNNZ counts both triangles of a pattern that holds only the given one, or all for zero.
func fullNNZ(p *crs.Pattern, triangle crs.Triangle) int {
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

// addTriangleFlag defines --triangle, which leaves t zero unless it is given.
func addTriangleFlag(command *cobra.Command, t *crs.Triangle) {
	command.Flags().Var((*triangleFlag)(t), "triangle", "use this triangle and ignore the other")
}

type triangleFlag crs.Triangle

func (f *triangleFlag) Type() string { return "lower|upper" }

func (f *triangleFlag) String() string {
	if *f == 0 {
		return ""
	}
	return crs.Triangle(*f).String()
}

func (f *triangleFlag) Set(text string) error {
	for _, t := range []crs.Triangle{crs.Lower, crs.Upper} {
		if strings.EqualFold(text, t.String()) {
			*f = triangleFlag(t)
			return nil
		}
	}
	return errors.New("expected lower or upper")
}
