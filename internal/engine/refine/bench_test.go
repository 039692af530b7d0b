package refine

import (
	"math"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

// A scalarBench solves 4 x = 1 in each column, with corrections that are off by the column's factor.
type scalarBench struct{ factors, x, trial []float64 }

func (b *scalarBench) norms(xs []float64) (norms []Norms) {
	for _, x := range xs {
		r := math.Abs(1 - 4*x)
		norms = append(norms, Norms{Residual: r, X: math.Abs(x), B: 1, A: 4, Ratio: r / (1 + 4*math.Abs(x))})
	}
	return norms
}

func (b *scalarBench) Measure() []Norms { return b.norms(b.x) }

func (b *scalarBench) Try([]float64) []Norms {
	b.trial = b.trial[:0]
	for j, x := range b.x {
		b.trial = append(b.trial, x+b.factors[j]*(1-4*x)/4)
	}
	return b.norms(b.trial)
}

func (b *scalarBench) Keep(columns uint32) {
	for j := range b.x {
		if columns>>j&1 != 0 {
			b.x[j] = b.trial[j]
		}
	}
}

func TestABenchKeepsWhatGainsAndPassesOnlyWhatHasArrived(t *testing.T) {
	for name, c := range map[string]struct {
		factors, x, want []float64
		given, done      bool
		maxSteps, steps  int
	}{
		"exact already":       {[]float64{1}, []float64{0.25}, []float64{0.25}, true, true, 5, 0},
		"first solve":         {[]float64{1}, []float64{0}, []float64{0.25}, false, true, 0, 0},
		"five digits a step":  {[]float64{1, 1 + 1e-5}, []float64{0, 0}, []float64{0.25, 0.25}, false, true, 5, 2},
		"no step allowed":     {[]float64{1}, []float64{0.2}, []float64{0.2}, true, false, 0, 0},
		"one column diverges": {[]float64{1, 4, math.NaN()}, []float64{0.2, 0.2, 0.2}, []float64{0.25, 0.2, 0.2}, true, false, 5, 1},
		"too slow":            {[]float64{0.1}, []float64{0.2}, []float64{0.205}, true, false, 5, 1},
	} {
		bench := &scalarBench{factors: c.factors, x: c.x}
		lend := func(_ System[float64], _, _ crs.Dense[float64], _ bool, body func(Bench)) (bool, error) {
			body(bench)
			return true, nil
		}
		r, _, done, err := Polish(t.Context(), lend, System[float64]{}, crs.Dense[float64]{}, crs.Dense[float64]{}, c.given, c.maxSteps)
		if err != nil || done != c.done || r.Steps != c.steps || !slices.EqualFunc(bench.x, c.want, func(x, y float64) bool { return math.Abs(x-y) < 1e-15 }) {
			t.Errorf("%s: %v after %+v, done %t, %v", name, bench.x, r, done, err)
		}
	}
}
