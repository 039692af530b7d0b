package method

// Go compiles generic code anew in each package that uses it, which for all methods takes half a minute a type, and inlines
// less there. So they are instantiated here alone, and reached through an interface.

import (
	"context"
	"io"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/selinv"
)

type methods[T crs.Scalar] interface {
	Factorize(context.Context, *Factor[T], *crs.Matrix[T], *Config) error
	FactorizePartial(ctx context.Context, f *Factor[T], a *crs.Matrix[T], set []int, pinned bool, c *Config) error
	Load(context.Context, *Factor[T], io.Reader, *Config) error
	Prepare(context.Context, *crs.Matrix[T], *Config) (Structures, bool, error)
	Change(ctx context.Context, f *Factor[T], phase engine.Phase, w *crs.Matrix[T], rank int) error
	SelectInverse(context.Context, *Factor[T]) (*selinv.Selected[T], error)
	InvertDiagonal(context.Context, *Factor[T]) ([]T, error)
}

type instance[T crs.Scalar] struct{}

// A starter is a factor with the methods that bring in the engines.
type starter[T crs.Scalar] struct{ *Factor[T] }

// compiled chooses by a size, which is a constant, so that a program links at most two of the types.
func compiled[T crs.Scalar]() methods[T] {
	var x T
	switch unsafe.Sizeof(x) {
	case 4:
		return inFloat32().(methods[T])
	case 16:
		return inComplex128().(methods[T])
	}
	if m, ok := inFloat64().(methods[T]); ok {
		return m
	}
	return inComplex64().(methods[T])
}

//go:noinline
func inFloat32() any { return instance[float32]{} }

//go:noinline
func inFloat64() any { return instance[float64]{} }

//go:noinline
func inComplex64() any { return instance[complex64]{} }

//go:noinline
func inComplex128() any { return instance[complex128]{} }

// Factorize starts an empty factor by the method that the choices call for.
func (f *Factor[T]) Factorize(ctx context.Context, a *crs.Matrix[T], c *Config) error {
	return compiled[T]().Factorize(ctx, f, a, c)
}

func (instance[T]) Factorize(ctx context.Context, f *Factor[T], a *crs.Matrix[T], c *Config) error {
	return starter[T]{f}.factorize(ctx, a, c)
}

// FactorizePartial starts an empty factor that stops short of a set of rows.
func (f *Factor[T]) FactorizePartial(ctx context.Context, a *crs.Matrix[T], set []int, pinned bool, c *Config) error {
	return compiled[T]().FactorizePartial(ctx, f, a, set, pinned, c)
}

func (instance[T]) FactorizePartial(ctx context.Context, f *Factor[T], a *crs.Matrix[T], set []int, pinned bool, c *Config) error {
	return starter[T]{f}.factorizePartial(ctx, a, set, pinned, c)
}

// Load starts an empty factor from the one that takes the rest of r, as the read phase.
func (f *Factor[T]) Load(ctx context.Context, r io.Reader, c *Config) error {
	return compiled[T]().Load(ctx, f, r, c)
}

func (instance[T]) Load(ctx context.Context, f *Factor[T], r io.Reader, c *Config) error {
	return starter[T]{f}.load(ctx, r, c)
}

// Prepare returns the analysis that a matrix is to be factored on, and whether it has been found Hermitian.
func Prepare[T crs.Scalar](ctx context.Context, m *crs.Matrix[T], c *Config) (s Structures, vetted bool, err error) {
	return compiled[T]().Prepare(ctx, m, c)
}

func (instance[T]) Prepare(ctx context.Context, m *crs.Matrix[T], c *Config) (Structures, bool, error) {
	return prepare(ctx, m, c)
}

// SelectInverse is [selinv.Select].
func (f *Factor[T]) SelectInverse(ctx context.Context) (*selinv.Selected[T], error) {
	return compiled[T]().SelectInverse(ctx, f)
}

func (instance[T]) SelectInverse(ctx context.Context, f *Factor[T]) (*selinv.Selected[T], error) {
	return selinv.Select(ctx, &f.Factor)
}

// InvertDiagonal is [selinv.Diagonal].
func (f *Factor[T]) InvertDiagonal(ctx context.Context) ([]T, error) {
	return compiled[T]().InvertDiagonal(ctx, f)
}

func (instance[T]) InvertDiagonal(ctx context.Context, f *Factor[T]) ([]T, error) {
	return selinv.Diagonal(ctx, &f.Factor)
}
