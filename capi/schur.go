package main

import (
	"context"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// A schur is a [tacho.Schur] of any type.
type schur interface {
	anyFactor
	complement(s block) error
	reduce(ctx context.Context, g, b block) error
	expand(ctx context.Context, x, x2, b block) error
}

type schurOf[T crs.Scalar] struct {
	s      *tacho.Schur[T]
	n, set int // the rows of the matrix, and of the complement
}

func (h *schurOf[T]) shape() (rows, cols, code int)    { return h.n, h.n, codeOf[T]() }
func (h *schurOf[T]) summary() (factor.Summary, error) { return h.s.Summary() }

func (h *schurOf[T]) refactorize(ctx context.Context, m matrix) error {
	a, err := typed[T](m)
	if err != nil {
		return err
	}
	return h.s.Refactorize(ctx, a)
}

func (h *schurOf[T]) complement(s block) error {
	s.cols = h.set
	to, err := output[T](s, h.set)
	if err != nil {
		return err
	}
	from, err := h.s.Complement()
	if err == nil {
		vectors.Copy(to.Dense, from)
	}
	return to.deliver(err)
}

func (h *schurOf[T]) reduce(ctx context.Context, g, b block) error {
	return mapBlock(g, h.set, b, h.n, func(g, b crs.Dense[T]) error { return h.s.Reduce(ctx, g, b) })
}

func (h *schurOf[T]) expand(ctx context.Context, x, x2, b block) error {
	part, err := input[T](x2, h.set)
	if err != nil {
		return err
	}
	return mapBlock(x, h.n, b, h.n, func(x, b crs.Dense[T]) error { return h.s.Expand(ctx, x, part.Dense, b) })
}
