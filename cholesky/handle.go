package cholesky

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// The methods that several kinds of factor share.

// handle holds those of every complete factor.
type handle[T crs.Scalar] struct{ cycle method.Factor[T] }

// started returns a factor unless its start failed.
func started[F any](f *F, err error) (*F, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (h *handle[T]) analysis() *Analysis { return (*Analysis)(h.cycle.Analysis) }

func (h *handle[T]) factorize(ctx context.Context, a *crs.Matrix[T], m factor.Method, mixed bool, opts []Option) error {
	c := configure(opts)
	if c.Method, c.Mixed = m, mixed; m != factor.LDL {
		c.Pivoting = indefinite.Pivoting{}
	}
	c.Pivoting.Anew, c.Symmetry = true, method.Hermitian
	return h.cycle.Factorize(ctx, a, &c.Config)
}

// Solve sets x = inv(A) b. The two may overlap. On one thread, a call after the first allocates nothing, except in mixed
// precision. There it refines to double accuracy and, if that stalls, factors the matrix in double precision, and so may
// return any error of a factorization.
//
// A right-hand side that is not finite gives a [*crs.NotFiniteError], and a solution that is not gives [ErrOverflow].
func (h *handle[T]) Solve(x, b []T) error {
	return h.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is Solve for each column of B. It is much faster than one column at a time.
func (h *handle[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return h.cycle.Solve(ctx, x, b, engine.Plain)
}

// Refine measures a solution X of A X = B against the matrix itself, and improves it by at most maxSteps of iterative
// refinement: while the error is over 100 units of roundoff and still falling. With zero steps it only measures.
// X and B must not overlap.
func (h *handle[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (Refinement, error) {
	return h.cycle.Refine(ctx, x, b, engine.Plain, maxSteps)
}

// Condition estimates the condition number |A| |inv(A)| in the 1-norm, in about five solves. The estimate is a lower
// bound, nearly always within a factor of two. It is +Inf if it overflows.
func (h *handle[T]) Condition(ctx context.Context) (float64, error) { return h.cycle.Condition(ctx) }

// SmallestPivot returns the pivot of the least ratio. In mixed precision, only a double factor has a tiny one.
func (h *handle[T]) SmallestPivot() (Pivot, error) {
	s, err := h.cycle.Facts()
	return s.SmallestPivot, err
}

// Refactorize factors a matrix of the same pattern, or gives a [*PatternError]. It keeps the storage, unless pivoting
// makes that grow, and on one thread allocates nothing. After any error the factor refuses to solve, until a later call
// succeeds.
func (h *handle[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return h.cycle.Refactorize(ctx, a)
}

// Save writes the factor and its matrix, whose values must still be those that were factored.
// [Load] reads them on any machine, in this release and every later one.
func (h *handle[T]) Save(ctx context.Context, w io.Writer) error { return h.cycle.Save(ctx, w) }

// positive holds those of a factor whose matrix is positive definite.
type positive[T crs.Scalar] struct{ handle[T] }

// LogDet returns the natural logarithm of A's determinant. It neither overflows nor underflows.
func (f *positive[T]) LogDet() (float64, error) {
	s, err := f.cycle.Facts()
	return s.LogDet, err
}

// signed holds those of a factor whose matrix may be indefinite.
type signed[T crs.Scalar] struct{ handle[T] }

// Inertia returns the inertia of the matrix, with any regularization.
func (f *signed[T]) Inertia() (Inertia, error) {
	s, err := f.cycle.Facts()
	return s.Inertia, err
}

// LogDet returns the natural logarithm of the determinant's modulus, and its sign: 1 or -1.
func (f *signed[T]) LogDet() (logDet float64, sign int, err error) {
	s, err := f.cycle.Facts()
	return s.LogDet, 1 - s.Inertia.Negative%2*2, err
}

// Pivoting tells what the last factorization did. A Cholesky factor has only its Stored.
func (f *signed[T]) Pivoting() (Pivoting, error) {
	s, err := f.cycle.Facts()
	return s.Pivoting, err
}
