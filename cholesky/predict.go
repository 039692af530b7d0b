package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/perf"
)

// A Prediction is what a factorization will cost, counted from its analysis. It holds no reference to that.
type Prediction struct {
	// Bytes is what [Factorize] allocates: the factor, its plans and its workspaces. [WithMaxMemory] limits it.
	Bytes int64

	flops, moved, fronts, stored float64
	single                       bool
}

// The factorization's costs beyond its arithmetic, as double-precision flops that would take as long at the peak.
// They were fitted offline; docs/phases.md gives the formula.
const (
	kernelEfficiency = 0.72
	flopsPerMoved    = 6 // for each byte of an update that is added to a front
	flopsPerFront    = 50000
)

// Predict counts the cost of factoring a matrix of type T on this analysis, before any number is touched.
func Predict[T crs.Scalar](a *Analysis, opts ...Option) (Prediction, error) {
	bytes, err := memory[T](a, opts...)
	if err != nil {
		return Prediction{}, err
	}
	tree, size := a.inner().Tree(), float64(scalar.Size[T]())
	p := Prediction{Bytes: bytes, fronts: float64(tree.Len()), single: scalar.IsSingle[T]()}
	for s := range int32(tree.Len()) {
		k, m := tree.Size(s)
		p.flops += symbolic.FrontFlops(k, m)
		p.moved += size * float64(m) * float64(m+1) / 2
		p.stored += size * float64(symbolic.FrontEntries(k, m))
	}
	if scalar.IsComplex[T]() {
		p.flops *= 4
	}
	return p, nil
}

// Seconds returns the time of a refactorization on the machine, and the threads, of a model.
// Unlike a bound, it is an estimate of what will be measured.
func (p Prediction) Seconds(m *perf.Model) (seconds float64, err error) {
	for _, w := range []perf.Work{
		{Flops: p.flops / kernelEfficiency, Single: p.single},
		{Flops: p.moved*flopsPerMoved + p.fronts*flopsPerFront},
		{Traffic: []perf.Traffic{{Written: p.stored}}},
	} {
		bound, err := m.Bound(w)
		if err != nil {
			return 0, err
		}
		seconds += bound.Seconds
	}
	return seconds, nil
}
