package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// An IncompleteAnalysis is the ordering of one pattern, and the pattern and the blocks of its level-k factor.
// It is immutable, and may be shared by factors of any type and by goroutines.
type IncompleteAnalysis incomplete.Analysis

// AnalyzeIncomplete orders a square pattern, and finds the pattern of its level-k factor. One that outgrows the memory
// limit gives a [*crs.LimitError] as soon as it does. The default ordering is [ordering.ND], with
// [ordering.WithBandedLeaves] at every level but -1.
func AnalyzeIncomplete(ctx context.Context, p *crs.Pattern, opts ...Option) (*IncompleteAnalysis, error) {
	c := configure(opts)
	a, _, err := c.AnalyzeIncomplete(ctx, p, c.level)
	return (*IncompleteAnalysis)(a), err
}

func (a *IncompleteAnalysis) inner() *incomplete.Analysis { return (*incomplete.Analysis)(a) }

// Check returns a [*PatternError] unless p has the positions that were analyzed.
func (a *IncompleteAnalysis) Check(p *crs.Pattern) error {
	return engine.CheckPattern(p, a.inner().Pattern())
}

// Len returns the number of rows.
func (a *IncompleteAnalysis) Len() int { return len(a.inner().Perm()) }

// NNZ returns the number of entries of the factor, with its diagonal.
func (a *IncompleteAnalysis) NNZ() int64 { return int64(len(a.inner().Layout().Columns)) }

// Permutation returns P: entry k is the row of A that is eliminated k-th.
func (a *IncompleteAnalysis) Permutation() []int { return graph.Widen(a.inner().Perm()) }

// An IncompleteFactor is a preconditioner: the U for which U'U equals P (A + shift diag(A)) P' on the level-k pattern.
// Its methods are safe for concurrent use: solves run side by side, and a refactorization waits for them.
type IncompleteFactor[T crs.Scalar] struct {
	analysis *IncompleteAnalysis
	cycle    engine.Factor[T]
}

// FactorizeIncomplete orders, analyzes and factors a Hermitian positive definite matrix, and keeps the fill up to
// [WithFillLevel]. On a breakdown it starts again with a shift, which doubles from 0.001 until none is left.
//
// Its errors are those of [Factorize] and, under [WithoutShift], a [*BreakdownError]. Unless it drops no fill, it
// misses most indefinite matrices: conjugate gradients find those.
func FactorizeIncomplete[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (f *IncompleteFactor[T], err error) {
	c := configure(opts)
	if f = (&IncompleteFactor[T]{analysis: c.incomplete}); f.analysis == nil {
		f.analysis, err = AnalyzeIncomplete(ctx, a.Pattern(), opts...)
	} else {
		err = f.analysis.Check(a.Pattern())
	}
	if err != nil {
		return nil, err
	}
	if c.serial {
		c.Threads = 1
	}
	return started(f, f.cycle.Start(ctx, func(context.Context) (engine.Engine[T], error) {
		return incomplete.New[T](f.analysis.inner(), c.ThreadLimits(), c.serial, !c.noShift)
	}, refine.Hermitian(a, f.analysis.inner().Triangle()), c.Rules()))
}

// Refactorize factors a matrix of the same pattern in the same storage, or gives a [*PatternError]. It starts without
// a shift. After any error the factor refuses to solve, until a later call succeeds.
func (f *IncompleteFactor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return f.cycle.Refactorize(ctx, a)
}

// Analysis returns the analysis that the factor was made on.
func (f *IncompleteFactor[T]) Analysis() *IncompleteAnalysis { return f.analysis }

// Permutation returns P: entry k is the row of A that is row k of U.
func (f *IncompleteFactor[T]) Permutation() []int { return f.analysis.Permutation() }

// Shift returns the share of A's diagonal that the last factorization added to it. It is 0 unless that broke down.
func (f *IncompleteFactor[T]) Shift() float64 {
	shift, _ := engine.Use(&f.cycle, "", func(e *incomplete.Engine[T]) (float64, error) { return e.Shift, nil })
	return shift
}

// U returns a copy of the factor, in the permuted numbering.
func (f *IncompleteFactor[T]) U() (*crs.Matrix[T], error) {
	return engine.Use(&f.cycle, "", func(e *incomplete.Engine[T]) (*crs.Matrix[T], error) {
		start, columns, values := e.U.Upper()
		return crs.New(f.analysis.Len(), f.analysis.Len(), start, columns, values)
	})
}

// Solve applies the preconditioner: x = P' inv(U'U) P b, which only approximates inv(A) b. The two may overlap.
// Its errors are those of a [Factor]'s.
func (f *IncompleteFactor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is [IncompleteFactor.Solve] for each column of B.
func (f *IncompleteFactor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.cycle.Solve(ctx, x, b, engine.Plain)
}
