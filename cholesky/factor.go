package cholesky

import (
	"context"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/numeric"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/task"
)

// A Factor is U in P A P' = U'U. Its methods are safe for concurrent use: solves run side by side, and a
// refactorization waits for them.
//
// A factor keeps a reference to its matrix, whose values [Factor.Refine] and [Factor.SmallestPivot] read.
type Factor[T crs.Scalar] struct {
	analysis  *Analysis
	threads   int
	maxMemory int64

	mu         sync.RWMutex
	system     refine.System[T] // its Matrix is nil unless the factor is whole
	solver     *supernodal.Solver[T]
	factorizer *numeric.Factorizer[T]
}

// Factorize orders, analyzes and factors a Hermitian positive definite matrix.
//
// A matrix that is not one gives a [*crs.NotSquareError], [*crs.NotSymmetricError], [*crs.NotFiniteError] or
// [*NotPositiveDefiniteError]. One that is too large gives a [*crs.LimitError].
func Factorize[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*Factor[T], error) {
	c := configure(opts)
	kernels, err := kernel.For[T]()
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
	task.Step(ctx, "plan")
	layout := supernodal.NewLayout(analysis.inner().Tree(), kernels.Lanes)
	if err := c.checkMemory("the factor", factorBytes[T](layout, c.threads)); err != nil {
		return nil, err
	}
	store := supernodal.NewStore(layout, kernels)
	f := &Factor[T]{analysis: analysis, threads: c.threads, maxMemory: c.maxMemory, solver: supernodal.NewSolver(store, c.threads),
		factorizer: numeric.NewFactorizer(numeric.NewPlan(layout, c.threads), store, analysis.inner().Entries())}
	if err := f.run(ctx, system); err != nil {
		return nil, err
	}
	return f, nil
}

// Refactorize factors a matrix of the same pattern in the same storage, or gives a [*PatternError]. On one thread it
// allocates nothing. After any error the factor refuses to solve, until a later call succeeds.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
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

func (f *Factor[T]) run(ctx context.Context, system refine.System[T]) error {
	task.Step(ctx, "tasks")
	pivot, err := f.factorizer.Run(ctx, system.Matrix.Values())
	if err != nil {
		return err
	}
	if pivot >= 0 {
		// An entry that is not finite always spoils a pivot, so it needs no pass of its own.
		if err := system.CheckFinite(); err != nil {
			return err
		}
		return &NotPositiveDefiniteError{Row: int(f.solver.Perm[pivot]), Pivot: f.factorizer.FailedValue()}
	}
	f.system = system
	return nil
}

// Analysis returns the analysis that the factor was made on.
func (f *Factor[T]) Analysis() *Analysis { return f.analysis }

// Permutation returns P: entry k is the row of A that is row k of U.
func (f *Factor[T]) Permutation() []int { return f.analysis.Permutation() }

// LogDet returns the natural logarithm of A's determinant. It neither overflows nor underflows.
func (f *Factor[T]) LogDet() (float64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return 0, ErrNotFactored
	}
	return refine.LogDet(f.solver.Reciprocals()), nil
}

// A Pivot is what was left of a diagonal entry when its row was eliminated.
type Pivot struct {
	// Row is in the caller's numbering, or -1 for an empty matrix.
	Row int
	// Value is the pivot, and Ratio is that over A's diagonal entry. Scaling A to D A D leaves Ratio alone.
	Value, Ratio float64
	// Tiny says that rounding errors alone may account for the pivot: the matrix is singular to working precision.
	Tiny bool
}

// SmallestPivot returns the pivot of the least ratio.
func (f *Factor[T]) SmallestPivot() (Pivot, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return Pivot{}, ErrNotFactored
	}
	return Pivot(f.system.SmallestPivot(f.solver.Perm, f.solver.Reciprocals())), nil
}

func tinyRatio[T crs.Scalar](n int) float64 { return refine.TinyRatio[T](n) }
