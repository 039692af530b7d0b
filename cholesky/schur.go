package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
)

// A Schur is a factorization that stops short of a set of rows. With 2 for the set and 1 for the rest, A x = b becomes
//
//	S x2 = g,  S = A22 - A21 inv(A11) A12,  g = b2 - A21 inv(A11) b1,  and then  x1 = inv(A11) (b1 - A12 x2).
//
// Only A11 must be positive definite: S may be singular or indefinite. Row k of S, g and x2 is the k-th row of the set.
// The methods are safe for concurrent use.
type Schur[T crs.Scalar] struct{ partial positive[T] }

// A SetError names an entry of a Schur set that is out of range, or repeats an earlier one.
type SetError = factor.SetError

// FactorizeSchur eliminates every row of a Hermitian matrix but the given ones. It has the options and errors of
// [Factorize], and [*SetError]. Of an ordering or an analysis it takes the order of the other rows.
func FactorizeSchur[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], rows []int, opts ...Option) (*Schur[T], error) {
	c, s := configure(opts), new(Schur[T])
	c.Method = factor.Cholesky
	return started(s, s.partial.cycle.FactorizePartial(ctx, a, rows, c.Ordering != nil, &c.Config))
}

// Refactorize is that of a [Factor], for the same set.
func (s *Schur[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return s.partial.cycle.Refactorize(ctx, a)
}

// Complement returns both triangles of S. The caller may overwrite them, such as to factor S in place;
// a refactorization fills the same storage again.
func (s *Schur[T]) Complement() (crs.Dense[T], error) {
	return s.partial.cycle.Complement()
}

// LogDet returns the natural logarithm of the determinant of A11. That of A is the product of those of A11 and S.
func (s *Schur[T]) LogDet() (float64, error) { return s.partial.LogDet() }

// SmallestPivot is that of a [Factor] of A11.
func (s *Schur[T]) SmallestPivot() (Pivot, error) { return s.partial.SmallestPivot() }

// Reduce sets each column of G, which has a row for each of the set, to the reduced right-hand side of that of B.
func (s *Schur[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	return s.partial.cycle.Reduce(ctx, g, b)
}

// Expand sets X to the whole solution for B, given its part X2 on the set. Any of the three may overlap.
func (s *Schur[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	return s.partial.cycle.Expand(ctx, x, x2, b)
}
