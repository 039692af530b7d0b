package main

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
)

// A joinedOf is a factor on the ranks of a communicator. The other ranks wait in each of its calls, so one whose arguments
// are wrong is still made, with ones that fail it on all.
type joinedOf[T crs.Scalar] struct{ *cluster.Joined[T] }

// A joined is one of any type.
type joined interface{ Dims() (b, x int) }

func (m matrixOf[T]) join(ctx context.Context, communicator int, o *tacho.Options) (anyFactor, error) {
	j, err := cluster.Join(ctx, communicator, m.a, o)
	return joinedOf[T]{j}, err
}

func (j joinedOf[T]) shape() (rows, cols, code int) {
	rows, cols = j.Dims()
	return rows, cols, codeOf[T]()
}

func (j joinedOf[T]) summary() (factor.Summary, error) { return j.Summary() }

func (j joinedOf[T]) refactorize(ctx context.Context, m matrix) error {
	a, err := typed[T](m)
	return cmp.Or(err, j.Refactorize(ctx, a))
}

func (j joinedOf[T]) solve(ctx context.Context, x, b block, op crs.Op) error {
	rows, cols := j.Dims()
	if op != crs.Plain {
		rows, cols = cols, rows
	}
	entered := false
	err := mapBlock(x, cols, b, rows, func(x, b crs.Dense[T]) error {
		entered = true
		return j.Solve(ctx, x, b, op)
	})
	if !entered {
		return cmp.Or(err, j.Solve(ctx, crs.Dense[T]{Rows: -1}, crs.Dense[T]{Rows: -1}, op))
	}
	return err
}
