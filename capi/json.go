package main

// This file gives results the keys that the command's JSON has for them.

import (
	"math"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/perf"
)

// An object is one of JSON, whose values may be of any type.
type object map[string]any

// number is null unless v is finite.
func number(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// list is [] for nil.
func list[E any](s []E) []E { return append([]E{}, s...) }

func summaryJSON(s factor.Summary) object {
	pivot, pivoting := s.SmallestPivot, s.Pivoting
	o := object{"method": s.Method, "reason": s.Reason, "rows": s.Rows, "cols": s.Cols, "rank": s.Rank, "nullity": s.Nullity,
		"ordering": s.Ordering, "nnz_l": s.NNZ, "flops": number(s.Flops), "precision": s.Precision, "fallback": s.Fallback, "threads": s.Threads,
		"fill_growth": number(s.FillGrowth), "reorder": s.Reorder, "scratch_bytes": s.ScratchBytes,
		"logdet": nil, "determinant_sign": nil, "determinant_phase": nil, "inertia": nil, "warnings": list(s.Warnings),
		"smallest_pivot": object{"row": pivot.Row, "value": number(pivot.Value), "ratio": number(pivot.Ratio), "tiny": pivot.Tiny},
		"pivoting":       object{"pairs": pivoting.Pairs, "delays": pivoting.Delays, "replaced": pivoting.Replaced, "stored": pivoting.Stored, "blocks": pivoting.Blocks}}
	if s.Method == tacho.LeastSquares {
		return o
	}
	if o["logdet"] = number(s.LogDet); s.DeterminantSign != 0 {
		o["determinant_sign"] = s.DeterminantSign
	} else {
		o["determinant_phase"] = number(s.DeterminantPhase)
	}
	if i := s.Inertia; i != (factor.Inertia{}) || s.Rows == 0 {
		o["inertia"] = object{"positive": i.Positive, "negative": i.Negative, "zero": i.Zero}
	}
	return o
}

func refinementJSON(r factor.Refinement) object {
	return object{"steps": r.Steps, "backward_error": number(r.BackwardError),
		"componentwise_error": number(r.ComponentwiseError), "residual_norm": number(r.ResidualNorm)}
}

// phasesJSON sets the phases against a model, unless that is nil.
func phasesJSON(phases []tacho.Phase, m *perf.Model) ([]object, error) {
	all := make([]object, len(phases))
	for k, p := range phases {
		o := object{"name": p.Name, "seconds": p.Seconds, "flops": p.Work.Flops, "bytes": p.Work.Bytes()}
		if all[k] = o; m == nil {
			continue
		}
		bound, err := p.Bound(m)
		if err != nil {
			return nil, err
		}
		expected, err := p.Expected(m)
		if err != nil {
			return nil, err
		}
		o["model_seconds"], o["bound"] = number(bound.Seconds), bound.Limit
		o["efficiency"], o["expected_seconds"] = number(bound.Seconds/p.Seconds), number(expected)
	}
	return all, nil
}
