package method

// A matrix that is in shares. Its pattern is whole only for an analysis, which the back end strips as it makes an engine.
// So each engine has an analysis of its own.

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/ordering"
)

// systemOf returns the shares that the back end holds, if it does, and else the caller's matrix.
func systemOf[T crs.Scalar](m *crs.Matrix[T], b *engine.Backend) refine.System[T] {
	if b != nil && b.Shares != nil {
		return refine.System[T]{Shares: b.Shares.(refine.Shares[T])}
	}
	return refine.System[T]{Matrix: m}
}

// analyses returns those of the engines of a matrix in shares, one for each call, from the first on.
func analyses[T crs.Scalar](a refine.System[T], first Structures, c Config) func(context.Context) (Structures, error) {
	if !first.disposable {
		return func(context.Context) (Structures, error) { return first.borrow().confine(), nil }
	}
	first.confine()
	used := false
	return func(ctx context.Context) (Structures, error) {
		if used {
			return reanalyze(ctx, a, first, c)
		}
		used = true
		return first, nil
	}
}

// borrow returns a copy of a caller's analysis that may be confined and stripped.
func (s Structures) borrow() Structures {
	if s.General != nil {
		s.General = s.General.Borrow()
	} else {
		s.Structure = s.Structure.Borrow()
	}
	return s
}

// confine empties the pattern in place, which takes it from all that refer to it.
func (s Structures) confine() Structures {
	if s.General != nil {
		s.General.Confine()
	}
	*s.Pattern() = crs.Pattern{}
	return s
}

// reanalyze is for an engine of another method or precision. It keeps the first order, unless that went with a matching or
// with pairs: other values may have others, on which it would fill far more.
func reanalyze[T crs.Scalar](ctx context.Context, a refine.System[T], first Structures, c Config) (s Structures, err error) {
	p, err := a.Pattern()
	if err != nil {
		return s, err
	}
	ctx, s = c.Backend.Ordering(engine.Watched(ctx, nil)), Structures{Symmetry: first.Symmetry}
	c.Log, c.Changing, c.Symmetry, c.Triangle = nil, nil, first.Symmetry, first.Triangle()
	switch c.OrderOptions = *first.orderOptions; {
	case first.General != nil:
		s.General, err = analyzeValues(ctx, a, p, &c, first.General.Reason)
	case first.Structure.Scale() != nil:
		s.Structure, err = analyzeHermitian(ctx, a, p, &c)
	default:
		c.OrderOptions = []ordering.Option{ordering.WithPermutation(graph.Widen(first.Rows()))}
		s.Structure, err = c.Analyze(ctx, p)
	}
	if err != nil {
		return s, err
	}
	return s.confine(), nil
}
