package cholesky

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
)

// A Saver is a factor that [Load] can restore: a [Factor], [Mixed], [LDL] or [MixedLDL], or the root package's.
type Saver interface {
	Save(ctx context.Context, w io.Writer) error
}

// SaveFile saves a factor to a file, whole or not at all: after a failure, any old file is intact.
func SaveFile(ctx context.Context, path string, f Saver) error {
	return safefile.Write(ctx, path, func(w io.Writer) error { return f.Save(ctx, w) })
}

// A Saved is a factor of any kind that was read from a file, with its matrix. It solves as the factor that was saved
// did, and to the same bits on the same build and kind of CPU. Its methods are safe for concurrent use.
type Saved[T crs.Scalar] struct{ signed[T] }

// LoadFile is [Load] for a path.
func LoadFile[T crs.Scalar](ctx context.Context, path string, opts ...Option) (*Saved[T], error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, err := Load[T](ctx, file, opts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Load reads the factor that takes the rest of r. T is the type of its matrix. An [io.ReaderAt] that can seek, such as
// a file, is read in parallel and in place; anything else is first copied to memory.
//
// It gives a [*FormatError], a [*TypeError], or a [*crs.LimitError] under [WithMaxMemory].
func Load[T crs.Scalar](ctx context.Context, r io.Reader, opts ...Option) (*Saved[T], error) {
	s := new(Saved[T])
	return started(s, s.cycle.Load(ctx, r, &configure(opts).Config))
}

// Matrix returns the matrix, which must not be changed, and the triangle that stands for it, or zero if it is whole.
func (s *Saved[T]) Matrix() (*crs.Matrix[T], crs.Triangle) {
	a := s.cycle.System()
	return a.Matrix, a.Triangle
}

// Fallback returns the reason for which a factor in mixed precision has been replaced since it was loaded, or "".
func (s *Saved[T]) Fallback() string { return s.cycle.Fallback() }
