package job

import (
	"context"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// sparseSolver returns the solve for right-hand sides from a file in which few rows are not zero, and else nil.
func (j *typed[T]) sparseSolver(ctx context.Context, f *tacho.Factor[T], mixed bool) refine.Solver[T] {
	if j.rhs == nil || mixed || j.op() != engine.Plain || j.backend != nil || j.run.Rows != nil || j.Semidefinite {
		return nil
	}
	var b vectors.Sparse[T]
	_ = j.run.Extend(ctx, engine.Reading, func(context.Context) error { // which cannot fail
		b = vectors.Compress(j.b)
		return nil
	})
	if b.List == nil {
		return nil
	}
	if j.run.Verbose {
		j.run.Notef("sparse right-hand side", "%d of %d rows", b.Rows, j.b.Rows)
	}
	return func(ctx context.Context, x, _ crs.Dense[T]) error { return f.SolveSparse(ctx, x, nil, b.Dense, b.List) }
}
