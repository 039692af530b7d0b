package main

import (
	"context"
	"errors"
	"io"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A scalarType makes the handles of one type.
type scalarType interface {
	newMatrix(hostMatrix) (matrix, error)
	load(context.Context, io.Reader, *tacho.Options) (solver, error)
}

// scalarTypes are in the order of their codes in tacho.h.
var scalarTypes = [...]scalarType{typeOf[float64]{}, typeOf[float32]{}, typeOf[complex128]{}, typeOf[complex64]{}}

func codeOf[T crs.Scalar]() (code int) {
	if scalar.IsSingle[T]() {
		code++
	}
	if scalar.IsComplex[T]() {
		code += 2
	}
	return code
}

type typeOf[T crs.Scalar] struct{}

func (typeOf[T]) newMatrix(h hostMatrix) (matrix, error) {
	a, err := copyMatrix[T](h)
	return matrixOf[T]{a}, err
}

func (typeOf[T]) load(ctx context.Context, r io.Reader, o *tacho.Options) (solver, error) {
	f, err := tacho.Load[T](ctx, r, o)
	if err != nil {
		return nil, err
	}
	return newFactor(f, nil), nil
}

// load reads a saved factor of whichever type it has.
func load(ctx context.Context, r io.ReadSeeker, o *tacho.Options) (f solver, err error) {
	for _, t := range scalarTypes {
		if f, err = t.load(ctx, r, o); !is[*factor.TypeError](err) {
			break
		}
		if _, err := r.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
	}
	return f, err
}

// A matrix is the content of a tacho_matrix.
type matrix interface {
	pattern() *crs.Pattern
	factorize(context.Context, *tacho.Options) (solver, error)
	factorizeSchur(ctx context.Context, rows []int, o *tacho.Options) (schur, error)
	join(ctx context.Context, communicator int, o *tacho.Options) (anyFactor, error)
	solveOnce(ctx context.Context, x, b block, o *tacho.Options) ([]factor.Warning, error)
}

type matrixOf[T crs.Scalar] struct{ a *crs.Matrix[T] }

// typed returns the matrix of a handle that goes with a factor of type T.
func typed[T crs.Scalar](m matrix) (*crs.Matrix[T], error) {
	same, ok := m.(matrixOf[T])
	if !ok {
		return nil, errors.New("the matrix has not the scalar type of the factor")
	}
	return same.a, nil
}

func (m matrixOf[T]) pattern() *crs.Pattern { return m.a.Pattern() }

func (m matrixOf[T]) factorize(ctx context.Context, o *tacho.Options) (solver, error) {
	f, err := tacho.Factorize(ctx, m.a, o)
	if err != nil {
		return nil, err
	}
	return newFactor(f, o.Fit), nil
}

func (m matrixOf[T]) factorizeSchur(ctx context.Context, rows []int, o *tacho.Options) (schur, error) {
	s, err := tacho.FactorizeSchur(ctx, m.a, rows, o)
	n, _ := m.a.Dims()
	return &schurOf[T]{s: s, n: n, set: len(rows)}, err
}

func (m matrixOf[T]) solveOnce(ctx context.Context, x, b block, o *tacho.Options) (warnings []factor.Warning, err error) {
	rows, cols := m.a.Dims()
	err = mapBlock(x, cols, b, rows, func(x, b crs.Dense[T]) error {
		r, err := tacho.Solve(ctx, x, b, m.a, o)
		warnings = r.Warnings
		return err
	})
	return warnings, err
}
