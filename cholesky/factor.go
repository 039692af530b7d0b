package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/trisolve"
)

// A Factor is U in P A P' = U'U. Its methods are safe for concurrent use: solves run side by side, and a
// refactorization waits for them.
//
// A factor keeps a reference to its matrix, whose values Refine and SmallestPivot read.
type Factor[T crs.Scalar] struct{ positive[T] }

// Factorize orders, analyzes and factors a Hermitian positive definite matrix.
//
// A matrix that is not one gives a [*crs.NotSquareError], [*crs.NotSymmetricError], [*crs.NotFiniteError] or
// [*NotPositiveDefiniteError]. One that is too large gives a [*crs.LimitError].
func Factorize[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*Factor[T], error) {
	f := new(Factor[T])
	return started(f, f.factorize(ctx, a, factor.Cholesky, false, opts))
}

// Analysis returns the analysis that the factor was made on.
func (f *Factor[T]) Analysis() *Analysis { return f.analysis() }

// Permutation returns P: entry k is the row of A that is row k of U.
func (f *Factor[T]) Permutation() []int { return f.Analysis().Permutation() }

// Triangular returns the solves with U or U' alone, which sample from a Gaussian and whiten a residual.
func (f *Factor[T]) Triangular() *trisolve.Supernodal[T] {
	return (*trisolve.Supernodal[T])(definite.Sweeper(&f.cycle.Factor))
}

// U returns a copy of U in P A P' = U'U, where P is [Factor.Permutation]. The pattern depends on the analysis alone:
// it includes the zeros that supernodes store, and so is somewhat larger than [Analysis.NNZ].
func (f *Factor[T]) U() (*crs.Matrix[T], error) {
	return definite.Use(&f.cycle.Factor, definite.Triangular[T].Upper)
}

// An LDL is the factorization P A P' = U'DU of a Hermitian matrix that may be indefinite. D has blocks of order 1 and 2,
// and P is the analysis's permutation as pivoting has changed it. It is safe for concurrent use, as a [Factor] is.
//
// Threshold pivoting is less stable than a Cholesky factorization, so follow a solve with Refine.
// That reads the values of the matrix, to which the factor keeps a reference.
//
// A refactorization scales and pivots anew, so it gives the bits of a first factorization.
type LDL[T crs.Scalar] struct{ signed[T] }

// FactorizeLDL orders, analyzes, scales and factors a nonsingular Hermitian matrix. Its diagonal may be zero or absent.
//
// A matrix that is not one gives a [*crs.NotSquareError], [*crs.NotSymmetricError], [*crs.NotFiniteError] or
// [*SingularError]. Pivots that are delayed make the factor larger than the analysis predicts, so a [*crs.LimitError]
// may come at any time, though always before the memory is allocated.
func FactorizeLDL[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*LDL[T], error) {
	f := new(LDL[T])
	return started(f, f.factorize(ctx, a, factor.LDL, false, opts))
}

// Analysis returns the analysis that the factor was made on.
func (f *LDL[T]) Analysis() *Analysis { return f.analysis() }

// Permutation returns P: entry k is the row of A that was pivot k.
func (f *LDL[T]) Permutation() ([]int, error) {
	return engine.Use(&f.cycle.Factor, "", func(e interface{ Pivots() []int32 }) ([]int, error) { return graph.Widen(e.Pivots()), nil })
}

// A Mixed is a Cholesky factor in single precision, in half the memory and time of a [Factor], whose solves are
// refined to double accuracy. When that cannot work it replaces the factor with a double one, for good, and
// Fallback says why. What it tells of the pivots has the precision of the factor in use. It is safe for concurrent use.
//
// Every solve reads the matrix, so its values must stay as they are until the next refactorization.
type Mixed[T float64 | complex128] struct{ positive[T] }

// FactorizeMixed is [Factorize] in mixed precision. Only a double factor refuses a matrix as not positive definite.
func FactorizeMixed[T float64 | complex128](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*Mixed[T], error) {
	f := new(Mixed[T])
	return started(f, f.factorize(ctx, a, factor.Cholesky, true, opts))
}

// Analysis returns the analysis that the factor was made on.
func (f *Mixed[T]) Analysis() *Analysis { return f.analysis() }

// SolveRefined is SolveMany, and tells how good the solution is.
func (f *Mixed[T]) SolveRefined(ctx context.Context, x, b crs.Dense[T]) (Refinement, error) {
	return f.cycle.SolveRefined(ctx, x, b, engine.Plain, f.cycle.Steps)
}

// Fallback returns the reason, for people, for which the factor is in double precision, or "" while it is in single.
func (f *Mixed[T]) Fallback() string { return f.cycle.Fallback() }

// A MixedLDL is to an [LDL] what a [Mixed] is to a [Factor].
type MixedLDL[T float64 | complex128] struct{ signed[T] }

// FactorizeMixedLDL is [FactorizeLDL] in mixed precision. Only a double factor refuses a matrix as singular.
func FactorizeMixedLDL[T float64 | complex128](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*MixedLDL[T], error) {
	f := new(MixedLDL[T])
	return started(f, f.factorize(ctx, a, factor.LDL, true, opts))
}

// Analysis returns the analysis that the factor was made on.
func (f *MixedLDL[T]) Analysis() *Analysis { return f.analysis() }

// SolveRefined is SolveMany, and tells how good the solution is.
func (f *MixedLDL[T]) SolveRefined(ctx context.Context, x, b crs.Dense[T]) (Refinement, error) {
	return f.cycle.SolveRefined(ctx, x, b, engine.Plain, f.cycle.Steps)
}

// Fallback returns the reason, for people, for which the factor is in double precision, or "" while it is in single.
func (f *MixedLDL[T]) Fallback() string { return f.cycle.Fallback() }
