package method

// A back end may take the matrix away once it is analyzed, and then strips the analysis of each engine that it makes.

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/ordering"
)

// scatter returns the system in shares, if the back end offers that, and then has the recipe build on those.
func scatter[T crs.Scalar](ctx context.Context, a refine.System[T], s Structures, c *Config, r *recipe) (_ refine.System[T], err error) {
	scatterer := engine.BuilderOf[engine.Scatterer[T]](c.Backend)
	if scatterer == nil {
		return a, nil
	}
	_, watch := engine.Begin(ctx, c.Log, engine.Analyzing)
	memory.Collect(ctx)
	shared := refine.System[T]{Form: a.Form}
	if shared.Shares, r.backend, err = scatterer(a, c.Threads); err == nil {
		discard(a.Matrix, s)
	}
	watch.End(engine.Lap{Adds: true, Failed: err != nil})
	choices, used := *c, false
	r.analyze = func(ctx context.Context) (Structures, error) {
		if used {
			return reanalyze(ctx, shared, s, choices)
		}
		used = true
		return s, nil
	}
	return shared, err
}

// discard empties a matrix and its pattern in place, which takes them from all that refer to them.
func discard[T crs.Scalar](m *crs.Matrix[T], s Structures) {
	if s.General != nil {
		s.General.Confine()
	}
	*m.Pattern() = crs.Pattern{}
	*m = crs.Matrix[T]{}
}

// reanalyze gathers the matrix for an engine of another method or precision. It keeps the first order, unless that went with
// a matching or with pairs: other values may have others, on which it would fill far more.
func reanalyze[T crs.Scalar](ctx context.Context, a refine.System[T], first Structures, c Config) (s Structures, err error) {
	if a, err = a.Whole(); err != nil {
		return s, err
	}
	ctx, s = c.Backend.Ordering(engine.Watched(ctx, nil)), Structures{Symmetry: first.Symmetry}
	c.Log, c.Analysis, c.Changing, c.Symmetry, c.Triangle = nil, Structures{}, nil, first.Symmetry, first.Triangle()
	switch c.OrderOptions = *first.orderOptions; {
	case first.General != nil:
		c.Method = factor.LU
		if s, _, err = prepare(ctx, a.Matrix, &c); err == nil {
			s.General.Reason = first.General.Reason
		}
	case first.Structure.Scale() != nil:
		s.Structure, err = AnalyzeMatrix(ctx, a.Matrix, &c)
	default:
		c.OrderOptions = []ordering.Option{ordering.WithPermutation(graph.Widen(first.Rows()))}
		s.Structure, err = c.Analyze(ctx, a.Matrix.Pattern())
	}
	if err == nil {
		discard(a.Matrix, s)
	}
	return s, err
}
