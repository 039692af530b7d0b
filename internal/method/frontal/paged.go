package frontal

// A factor in a scratch file. Only the blocks that the plan knows go there; what delays add beyond them stays in memory.

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Demand returns what such a factor takes, if its blocks are enlarged by a share.
func Demand[T scalar.Number](a *symbolic.Analysis, lanes int, o Options, stretch float64) scratch.Demand {
	s := sketchOf[T](a, lanes, o, true)
	d := s.shape(stretch).Demand(s.bytes)
	d.Fixed += d.Whole/64 + int64(s.sides*s.elementSize*s.shared/min(s.threads, 2)) // a few delays are usual, and may take another front
	return d
}

// plan reserves a region for each side, unless the factor is in memory.
func (s sketch) plan(space *scratch.Space) (*definite.Plan, []*scratch.Region, error) {
	if space == nil {
		return definite.NewPivotingPlan(s.layout, s.threads), nil, nil
	}
	plan := definite.NewPagedPlan(s.shape(space.Stretch), s.threads, space.PoolPages())
	regions, err := space.Reserve(s.sides, plan.Paging.BlockPages)
	return plan, regions, err
}

func (s sketch) shape(stretch float64) definite.Shape {
	return definite.Shape{Layout: s.layout, ElementSize: s.elementSize, Sides: s.sides, Pivots: true, Stretch: stretch}
}

// needed is a [definite.Needed]. A block is kept whole, so that a solve reads it together with the next.
func (f *Factorizer[T]) needed(block int32, skipped int) (lo, hi int) {
	u := &f.units[block]
	if len(u.terms) > 0 && u.terms[0].chunk == 0 {
		lo = int(u.terms[0].offset) + skipped*u.terms[0].depth
	}
	return lo, max(u.planned, u.filled+kernel.MaxLanes)
}
