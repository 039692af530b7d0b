package cholesky

import (
	"context"
	"errors"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/indefinite"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// An LDL is the factorization P A P' = U'DU of a Hermitian matrix that may be indefinite. D has blocks of order 1 and 2,
// and P is the analysis's permutation as pivoting has changed it. Its methods are safe for concurrent use: solves run
// side by side, and a refactorization waits for them.
//
// Threshold pivoting is less stable than a Cholesky factorization, so follow a solve with [LDL.Refine].
// That reads the values of the matrix, to which the factor keeps a reference.
type LDL[T crs.Scalar] struct {
	analysis   *Analysis
	threads    int
	factorizer *indefinite.Factorizer[T]

	mu      sync.RWMutex
	system  refine.System[T] // its Matrix is nil unless the factor is whole
	solver  *supernodal.Solver[T]
	outcome indefinite.Outcome
}

// FactorizeLDL orders, analyzes, scales and factors a nonsingular Hermitian matrix. Its diagonal may be zero or absent.
//
// A matrix that is not one gives a [*crs.NotSquareError], [*crs.NotSymmetricError], [*crs.NotFiniteError] or
// [*SingularError]. Pivots that are delayed make the factor larger than the analysis predicts, so a [*crs.LimitError]
// may come at any time, though always before the memory is allocated.
func FactorizeLDL[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*LDL[T], error) {
	c := configure(opts)
	kernels, err := kernel.For[T]()
	if err != nil {
		return nil, err
	}
	if a.Pattern() == nil {
		return nil, nilMatrixError()
	}
	rows, _ := a.Dims()
	options, err := c.indefiniteOptions(rows)
	if err != nil {
		return nil, err
	}
	analysis, err := c.analysisFor(ctx, a.Pattern())
	if err != nil {
		return nil, err
	}
	system := refine.System[T]{Matrix: a, Triangle: analysis.inner().Triangle()}
	if err := system.Check(c.threads); err != nil {
		return nil, err
	}
	f := &LDL[T]{analysis: analysis, threads: c.threads}
	if f.factorizer, err = indefinite.NewFactorizer(analysis.inner(), kernels, options); err != nil {
		return nil, err
	}
	if err := f.run(ctx, system); err != nil {
		return nil, err
	}
	return f, nil
}

// Refactorize factors a matrix of the same pattern, or gives a [*PatternError]. It scales and pivots anew, in the same
// storage unless that must grow. After any error the factor refuses to solve, until a later call succeeds.
func (f *LDL[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.system.Matrix = nil
	if err := f.analysis.Check(a.Pattern()); err != nil {
		return err
	}
	system := refine.System[T]{Matrix: a, Triangle: f.system.Triangle}
	if err := system.Check(f.threads); err != nil {
		return err
	}
	return f.run(ctx, system)
}

func (f *LDL[T]) run(ctx context.Context, system refine.System[T]) (err error) {
	f.solver, f.outcome, err = f.factorizer.Run(ctx, system.Matrix.Values())
	switch n := f.analysis.Len(); {
	case errors.Is(err, indefinite.ErrOverflow):
		if notFinite := system.CheckFinite(); notFinite != nil {
			return notFinite
		}
		return ErrFactorOverflow
	case err != nil:
		return err
	case f.outcome.WrongRow >= 0:
		return &NotQuasiDefiniteError{Row: f.outcome.WrongRow, Pivot: f.outcome.WrongPivot}
	case f.outcome.Zeros > 0:
		s := indefinite.Summarize(f.solver.Diagonal)
		return &SingularError{Rank: n - f.outcome.Zeros, Inertia: Inertia{s.Positive, s.Negative, f.outcome.Zeros}}
	}
	f.system = system
	return nil
}

// Analysis returns the analysis that the factor was made on.
func (f *LDL[T]) Analysis() *Analysis { return f.analysis }

// Solve is [Factor.Solve].
func (f *LDL[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Factor.SolveMany].
func (f *LDL[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return ErrNotFactored
	}
	return solveChecked(ctx, f.solver, x, b, supernodal.Both)
}

func (f *LDL[T]) solveInPlace(ctx context.Context, r crs.Dense[T]) error {
	return solveChecked(ctx, f.solver, r, r, supernodal.Both)
}

// Refine is [Factor.Refine]. It measures against the matrix itself, without any regularization.
func (f *LDL[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (Refinement, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return Refinement{}, ErrNotFactored
	}
	return refineChecked(ctx, f.system, f.solveInPlace, x, b, maxSteps, f.threads)
}

// Condition is [Factor.Condition].
func (f *LDL[T]) Condition(ctx context.Context) (float64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return 0, ErrNotFactored
	}
	return condition(ctx, f.system, f.solveInPlace)
}

// Permutation returns P: entry k is the row of A that was pivot k.
func (f *LDL[T]) Permutation() ([]int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return nil, ErrNotFactored
	}
	return widen(f.solver.Perm), nil
}

func widen(narrow []int32) []int {
	wide := make([]int, len(narrow))
	for k, i := range narrow {
		wide[k] = int(i)
	}
	return wide
}

// Inertia counts the eigenvalues of a matrix by their signs.
type Inertia struct{ Positive, Negative, Zero int }

// Pivoting tells what a factorization did to find its pivots.
type Pivoting struct {
	// Pairs counts the 2 x 2 pivots.
	Pairs int
	// Delays counts the times that a row was passed on to a later supernode.
	Delays int
	// Replaced counts the pivots of a quasi-definite factorization that the regularization replaced.
	Replaced int
	// Stored counts the entries of U, with the zeros that supernodes store.
	Stored int64

	_ struct{}
}

// indefiniteSummary is all that the pivots tell.
type indefiniteSummary struct {
	inertia  Inertia
	logDet   float64
	least    Pivot
	pivoting Pivoting
}

func (s indefiniteSummary) sign() int { return 1 - s.inertia.Negative%2*2 }

func (f *LDL[T]) summary() (indefiniteSummary, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return indefiniteSummary{}, ErrNotFactored
	}
	return summarize(f.solver, f.outcome), nil
}

func summarize[T crs.Scalar](solver *supernodal.Solver[T], outcome indefinite.Outcome) indefiniteSummary {
	s, least := indefinite.Summarize(solver.Diagonal), Pivot{Row: -1, Ratio: 1}
	if k := s.LeastPivot; k >= 0 {
		scale := scalar.Re(solver.Diagonal.Scale[k])
		least = Pivot{Row: int(solver.Perm[k]), Value: s.Least / scale / scale, Ratio: max(s.Least, -s.Least)}
		least.Tiny = least.Ratio < tinyRatio[T](len(solver.Perm))
	}
	return indefiniteSummary{Inertia{Positive: s.Positive, Negative: s.Negative}, s.LogDet, least,
		Pivoting{Pairs: s.Pairs, Delays: outcome.Delays, Replaced: outcome.Replaced, Stored: int64(solver.Entries())}}
}

// Inertia returns the inertia of the matrix, with any regularization.
func (f *LDL[T]) Inertia() (Inertia, error) {
	s, err := f.summary()
	return s.inertia, err
}

// LogDet returns the natural logarithm of the determinant's modulus, and its sign: 1 or -1.
func (f *LDL[T]) LogDet() (logDet float64, sign int, err error) {
	s, err := f.summary()
	return s.logDet, s.sign(), err
}

// SmallestPivot returns the pivot of the least ratio. Here that is its modulus in the scaled matrix, whose rows all
// have a largest entry of about 1. A 2 x 2 pivot counts as its two eigenvalues.
func (f *LDL[T]) SmallestPivot() (Pivot, error) {
	s, err := f.summary()
	return s.least, err
}

// Pivoting tells what the last factorization did.
func (f *LDL[T]) Pivoting() (Pivoting, error) {
	s, err := f.summary()
	return s.pivoting, err
}
