package indefinite

// A revision follows the precedent, and is judged as a replay is. A new scaling would change all of the factor, so the
// changed entries may drift further under the old one.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
)

// revisedBits are how far the exponent of a changed entry may move. One off the diagonal may also take any value that the
// scaling keeps under 2, as when a link is cut or restored.
const revisedBits = 4

// Expect is that of an [engine.Reviser].
func (e *Engine[T]) Expect(rows []int) {
	if f := e.factorizer; f != nil {
		f.Expect(engine.Changes{Rows: rows}.Pivots(f.LabelOf))
	}
}

// Revise is that of an [engine.Reviser].
func (e *Engine[T]) Revise(ctx context.Context, a refine.System[T], c engine.Changes) (w engine.Work, done bool) {
	f, values := e.factorizer, a.Matrix.Values()
	if f == nil || !f.CanRevise() || !f.last.valid || !f.suitsScaling(values, c.Entries) {
		return w, false
	}
	f.ctx, f.values, f.matched, f.structuralRank = ctx, values, false, len(f.scaling.scale)
	defer func() { f.ctx, f.values = nil, nil }()
	w, err := f.Revise(ctx, values, f.patience+2*f.last.added, c.Pivots(f.LabelOf))
	if !f.judgeReplay(err, 2*f.last.growth) {
		return w, false
	}
	if f.probe != nil {
		f.GatherDiagonal()
	}
	e.Solver, e.Delays, e.Replaced = f.Factor, f.Outcome.Delays, f.Outcome.Replaced
	return w, true
}

func (f *Factorizer[T]) suitsScaling(values []T, changed []refine.Entry) bool {
	s := &f.scaling
	for _, e := range changed {
		drifted := uint16(s.Bits(values[e.At])>>s.FractionBits())-f.last.exponents[e.At]+revisedBits > 2*revisedBits
		if drifted && (e.Row == e.Col || !(s.Largest(values[e.At:e.At+1])*s.scale[e.Row]*s.scale[e.Col] < 2)) {
			return false
		}
	}
	return true
}
