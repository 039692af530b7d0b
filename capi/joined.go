package main

import (
	"context"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/ranks"
)

// A joinedOf is a factor on the ranks of a communicator. The other ranks wait in each of its calls, so one whose arguments
// are wrong is still made, and fails on all with the same error.
type joinedOf[T crs.Scalar] struct{ *cluster.Joined[T] }

// A joined is one of any type.
type joined interface {
	// refuseSolve and refuseRefactorize return the error of the first rank that has one.
	refuseSolve(context.Context, error) error
	refuseRefactorize(context.Context, error) error
}

// refuseJoin is the same for a factorization.
func refuseJoin(ctx context.Context, communicator int, err error) error {
	_, err = cluster.Join[float64](ranks.Refusing(ctx, err), communicator, nil, nil)
	return err
}

func (j joinedOf[T]) refuseSolve(ctx context.Context, err error) error {
	return j.Solve(ranks.Refusing(ctx, err), crs.Dense[T]{}, crs.Dense[T]{}, crs.Plain)
}

func (j joinedOf[T]) refuseRefactorize(ctx context.Context, err error) error {
	return j.Refactorize(ranks.Refusing(ctx, err), nil)
}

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
	if err != nil {
		return j.refuseRefactorize(ctx, err)
	}
	return j.Refactorize(ctx, a)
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
		return j.refuseSolve(ctx, err)
	}
	return err
}
