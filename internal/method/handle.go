package method

import (
	"cmp"
	"context"
	"errors"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
)

// Analysis is the content of a tacho.Analysis.
type Analysis struct {
	Structures
	Log     engine.Log
	Threads int
}

// A Handle is the content of a tacho.Factor.
type Handle[T crs.Scalar] struct {
	Factor[T]
	Record engine.Log
	// Refines says that each solve is checked, and refined if need be.
	Refines bool
	// Projects says that a right-hand side out of range is an error.
	Projects bool
}

// Summary adds what only the analysis knows.
func (f *Factor[T]) Summary(ctx context.Context) (factor.Summary, error) {
	s, err := f.Factor.Summary(ctx)
	switch {
	case err != nil:
		return s, err
	case f.Analysis == nil && f.General == nil:
		s.Reason = "the factor was saved so"
		return s, nil
	case f.Analysis != nil && f.scattered: // a second engine would count the order after its supernodes were merged
		s.NNZ, s.Flops = f.Analysis.Counts()
	}
	s.Ordering, s.Reason = Structures{Structure: f.Analysis, General: f.General}.Ordering().String(), cmp.Or(s.Reason, "it was asked for")
	return s, nil
}

// Verdict judges a solution, and returns what is doubtful of it. A right-hand side out of range is an error only if it was projected.
func (h *Handle[T]) Verdict(ctx context.Context, r factor.Refinement, x, b crs.Dense[T]) (warnings []factor.Warning, err error) {
	if outside, ok := errors.AsType[*factor.InconsistentError](h.CheckRange(ctx, x, b, engine.Plain)); ok && h.Projects {
		return nil, outside
	} else if ok {
		warnings = append(warnings, factor.Warning{Kind: factor.Singular, Message: outside.Error()})
	}
	doubt, err := h.Judge(ctx, r, h.Refines)
	if doubt != "" {
		warnings = append(warnings, factor.Warning{Kind: factor.Inaccurate, Message: doubt})
	}
	return warnings, err
}

// IsTwinOf reports whether two factors have analyses of their own, of one pattern.
func (f *Factor[T]) IsTwinOf(other *Factor[T]) bool {
	return f.Analysis != nil && other.Analysis != nil && f.Analysis != other.Analysis && f.Analysis.Pattern().Equal(other.Analysis.Pattern())
}
