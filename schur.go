package tacho

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
)

// A Schur is a factorization that stops short of a set of rows. With 2 for the set and 1 for the rest, A x = b becomes
//
//	S x2 = g,  S = A22 - A21 inv(A11) A12,  g = b2 - A21 inv(A11) b1,  and then  x1 = inv(A11) (b1 - A12 x2).
//
// Only A11 must be nonsingular. Row k of S, g and x2 is the k-th row of the set. It is safe for concurrent use.
type Schur[T crs.Scalar] opaqueSchur[T]

type opaqueSchur[T crs.Scalar] = sealed.Box[method.Factor[T]]

func (s *Schur[T]) open() *method.Factor[T] { return (*opaqueSchur[T])(s).Open() }

// FactorizeSchur eliminates every row but the given ones, by the method that [Factorize] would take for them. Cholesky
// finds S within its factorization; LDL' and LU take a solve for each row of the set. A refactorization keeps the method.
//
// Of the options it takes Method, Triangle, Analysis, Ordering, Pivoting without Signs, Threads and MaxMemory.
// It has the errors of Factorize, and [*factor.SetError].
func FactorizeSchur[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], rows []int, o *Options) (*Schur[T], error) {
	c, err := o.config("a Schur complement", optMethod|optTriangle|optOrdering|optMaxMemory|optAnalysis|optPivoting)
	if err != nil {
		return nil, err
	}
	if c.Pivoting.Signs != nil {
		return nil, &OptionError{Field: "Pivoting", Reason: "a Schur complement takes no signs"}
	}
	s := new(Schur[T])
	if err := s.open().FactorizePartial(ctx, a, rows, false, &c); err != nil {
		return nil, err
	}
	return s, nil
}

// Refactorize is [Factor.Refactorize], for the same set.
func (s *Schur[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return s.open().Refactorize(ctx, a)
}

// Complement returns S. The caller may overwrite it; a refactorization fills the same storage again.
func (s *Schur[T]) Complement() (crs.Dense[T], error) { return s.open().Complement() }

// Reduce sets each column of G, which has a row for each of the set, to the reduced right-hand side of that of B.
func (s *Schur[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	return s.open().Reduce(ctx, g, b)
}

// Expand sets X to the whole solution for B, given its part X2 on the set. Any of the three may overlap.
func (s *Schur[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	return s.open().Expand(ctx, x, x2, b)
}

// Summary has the method, the determinant, the inertia and the warnings of A11.
func (s *Schur[T]) Summary() (factor.Summary, error) { return s.open().Summary(context.Background()) }
