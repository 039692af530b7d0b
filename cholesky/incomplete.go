package cholesky

import (
	"context"
	"fmt"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/sparseblock"
)

// An IncompleteFactor is a preconditioner: the U for which U'U equals P (A + shift diag(A)) P' on the level-k pattern.
// Its methods are safe for concurrent use: solves run side by side, and a refactorization waits for them.
type IncompleteFactor[T crs.Scalar] struct {
	analysis *IncompleteAnalysis
	threads  int
	mayShift bool

	mu       sync.RWMutex
	factor   *incomplete.Factor[T]
	factored bool
	shift    float64
}

// A BreakdownError names the first pivot of an incomplete factorization that was negative, or zero to rounding.
// Dropped fill can do that to a positive definite matrix.
type BreakdownError struct {
	// Row is in the caller's numbering.
	Row int
	// Pivot is what was left of the diagonal entry when its turn came.
	Pivot float64
}

func (e *BreakdownError) Error() string {
	return fmt.Sprintf("the incomplete factorization breaks down: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

// FactorizeIncomplete orders, analyzes and factors a Hermitian positive definite matrix, and keeps the fill up to
// [WithFillLevel]. On a breakdown it starts again with a shift, which doubles from 0.001 until none is left.
//
// Its errors are those of [Factorize] and, under [WithoutShift], a [*BreakdownError]. Unless it drops no fill, it
// misses most indefinite matrices: conjugate gradients find those.
func FactorizeIncomplete[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (f *IncompleteFactor[T], err error) {
	c := configure(opts)
	analysis := c.incomplete.analysis
	if analysis == nil {
		if analysis, err = c.analyzeIncomplete(ctx, a.Pattern()); err != nil {
			return nil, err
		}
	}
	inner := analysis.inner()
	needed := incomplete.FactorBytes[T](inner, c.threads) + incomplete.IterationBytes[T](inner)
	if c.maxMemory > 0 {
		needed += inner.Bytes() // the memory available is without it already
	}
	if err := c.checkMemory("the incomplete factor", needed); err != nil {
		return nil, err
	}
	f = &IncompleteFactor[T]{analysis: analysis, threads: c.threads, mayShift: !c.incomplete.noShift,
		factor: incomplete.NewFactor[T](inner, c.threads, c.incomplete.serial)}
	if c.incomplete.serial {
		f.threads = 1
	}
	if err := f.Refactorize(ctx, a); err != nil {
		return nil, err
	}
	return f, nil
}

// Refactorize factors a matrix of the same pattern in the same storage, or gives a [*PatternError]. It starts without
// a shift. After any error the factor refuses to solve, until a later call succeeds.
func (f *IncompleteFactor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.factored, f.shift = false, 0
	system, err := f.systemOf(a)
	if err != nil {
		return err
	}
	shift, broken, err := f.factor.Run(ctx, a.Values(), f.mayShift)
	if err != nil {
		return err
	}
	if broken != nil {
		if err := system.CheckFinite(); err != nil {
			return err
		}
		if broken.Indefinite {
			return &NotPositiveDefiniteError{Row: broken.Row, Pivot: broken.Pivot}
		}
		return &BreakdownError{Row: broken.Row, Pivot: broken.Pivot}
	}
	f.factored, f.shift = true, shift
	return nil
}

// systemOf checks that a has the analyzed pattern, and is Hermitian.
func (f *IncompleteFactor[T]) systemOf(a *crs.Matrix[T]) (refine.System[T], error) {
	system := refine.System[T]{Matrix: a, Triangle: f.analysis.inner().Triangle()}
	if err := f.analysis.Check(a.Pattern()); err != nil {
		return system, err
	}
	return system, system.Check(f.threads)
}

// Analysis returns the analysis that the factor was made on.
func (f *IncompleteFactor[T]) Analysis() *IncompleteAnalysis { return f.analysis }

// Permutation returns P: entry k is the row of A that is row k of U.
func (f *IncompleteFactor[T]) Permutation() []int { return f.analysis.Permutation() }

// Shift returns the share of A's diagonal that the last factorization added to it. It is 0 unless that broke down.
func (f *IncompleteFactor[T]) Shift() float64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.shift
}

// U returns a copy of the factor, in the permuted numbering.
func (f *IncompleteFactor[T]) U() (*crs.Matrix[T], error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if !f.factored {
		return nil, ErrNotFactored
	}
	start, columns, values := f.factor.Upper()
	return crs.New(f.analysis.Len(), f.analysis.Len(), start, columns, values)
}

// Solve applies the preconditioner: x = P' inv(U'U) P b, which only approximates inv(A) b. The two may overlap.
// Its errors are those of [Factor.Solve].
func (f *IncompleteFactor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [IncompleteFactor.Solve] for each column of B.
func (f *IncompleteFactor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if !f.factored {
		return ErrNotFactored
	}
	return f.factor.Solver.Solve(ctx, x, b, sparseblock.Both, sparseblock.DefaultWidth)
}
