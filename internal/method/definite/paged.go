package definite

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func shapeOf[T crs.Scalar](a *symbolic.Analysis, lanes int) Shape {
	return Shape{Layout: supernodal.NewPagedLayout(a.Tree(), lanes), ElementSize: scalar.Size[T](), Sides: 1}
}

// Demand returns what a Cholesky factor takes in a scratch file. Its diagonal stays in memory, in the place of a solve's vector.
func Demand[T crs.Scalar](a *symbolic.Analysis, lanes, threads int) scratch.Demand {
	s := shapeOf[T](a, lanes)
	return s.Demand(Bytes[T](s.Layout, threads))
}

// PredictPaging returns the size of that file, the bytes that a factorization reads and writes, and those that a solve reads.
func PredictPaging[T crs.Scalar](a *symbolic.Analysis, lanes int, p engine.Paging) (size, read, written, solved int64) {
	s := shapeOf[T](a, lanes)
	paging := NewPagedPlan(s, p.Threads, p.PoolPages).Paging
	for b, pages := range paging.BlockPages {
		if size += int64(pages) * scratch.Page; b < len(s.BlockSizes) {
			solved = size
		}
	}
	return size, paging.Read, paging.Written, 2 * max(0, solved-int64(s.RingPages(s.ElementSize, p.PoolPages, false))*scratch.Page)
}

// newPaged is [New] for limits that have a space.
func newPaged[T crs.Scalar](a *symbolic.Analysis, kernels *kernel.Set[T], limits engine.Limits) (*Engine[T], error) {
	s := shapeOf[T](a, kernels.Lanes)
	plan := NewPagedPlan(s, limits.Threads, limits.Space.PoolPages())
	regions, err := limits.Space.Reserve(1, plan.Paging.BlockPages)
	if err != nil {
		return nil, err
	}
	store := supernodal.NewEmptyStore(s.Layout, kernels)
	store.KeepsDiagonal()
	factorizer := NewFactorizer(plan, store.Copy(), a.Entries())
	factorizer.Page(regions[0], plan.neededByCholesky)
	store.Page(regions[0], len(store.Blocks), false)
	e := Over(engine.Supernodal[T]{Counts: engine.CountsOf[T](a), Solver: supernodal.NewSolver(store, limits.Threads)}, limits)
	e.factorizer = factorizer
	return e, nil
}
