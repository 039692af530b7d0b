package incomplete

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
)

// An Engine is the incomplete factorization. Its solves are those of a preconditioner.
type Engine[T crs.Scalar] struct {
	U *Factor[T]
	// Shift is the share of A's diagonal that the last factorization added to it.
	Shift    float64
	mayShift bool
}

// New allocates a factor, if that and conjugate gradients are within the limit.
func New[T crs.Scalar](a *Analysis, limits engine.Limits, serial, mayShift bool) (*Engine[T], error) {
	needed := FactorBytes[T](a, limits.Threads) + IterationBytes[T](a)
	if limits.MaxMemory > 0 {
		needed += a.Bytes() // the memory available is without it already
	}
	if err := engine.CheckMemory("the incomplete factor", needed, limits.MaxMemory); err != nil {
		return nil, err
	}
	return &Engine[T]{U: NewFactor[T](a, limits.Threads, serial), mayShift: mayShift}, nil
}

// Factor is that of an [engine.Engine].
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	var broken *Breakdown
	switch e.Shift, broken, err = e.U.Run(ctx, a.Matrix.Values(), e.mayShift); {
	case err != nil || broken == nil:
		return err
	case broken.Indefinite:
		return &factor.NotPositiveDefiniteError{Row: broken.Row, Pivot: broken.Pivot}
	}
	return &factor.BreakdownError{Row: broken.Row, Pivot: broken.Pivot}
}

// Solve applies the preconditioner.
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	return e.U.Solver.Solve(ctx, x, b, sparseblock.Both, sparseblock.DefaultWidth)
}

// Summary has the counts alone: the pivots tell nothing of A.
func (e *Engine[T]) Summary() (factor.Summary, error) {
	return factor.Summary{Method: factor.Cholesky, NNZ: int64(len(e.U.layout.Columns)), Flops: e.U.Flops()}, nil
}

// Work is that of an [engine.Engine].
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	if phase == engine.Solving {
		return SolveWork[T](e.U.Analysis, columns)
	}
	return FactorWork[T](e.U.Analysis)
}

// Close leaves the memory to the collector.
func (e *Engine[T]) Close() error { return nil }
