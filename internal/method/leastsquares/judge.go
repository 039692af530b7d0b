package leastsquares

// A least-squares solution is judged by the residual of its normal equations, A'W (b - Ax) - damping^2 x, over the sizes
// of that sum's terms. The componentwise error is the same with the columns scaled.

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Refine is that of an [engine.Refiner]. A solve has made its own corrections, so a step seldom gains.
func (e *Engine[T]) Refine(ctx context.Context, a refine.System[T], x, b crs.Dense[T], op engine.Op, maxSteps int) (worst factor.Refinement, err error) {
	if op != engine.Plain {
		a = a.Transposed(op == engine.Adjoint)
	}
	for j := 0; j < b.Cols && x.Rows > 0 && b.Rows > 0; j++ {
		own, given := vectors.Columns(x, j, j+1), vectors.Clone(vectors.Columns(b, j, j+1))
		quality := e.measure(a.Matrix, vectors.Clone(own).Data, given.Data)
		if maxSteps > 0 && max(quality.BackwardError, quality.ComponentwiseError) > engine.Tolerance[T]()/1000 {
			anew := crs.NewDense[T](x.Rows, 1)
			if err := engine.Apply(ctx, e, anew, given, op); err != nil {
				return worst, err
			}
			if better := e.measure(a.Matrix, anew.Data, given.Data); better.ComponentwiseError < quality.ComponentwiseError {
				vectors.Copy(own, anew)
				quality, quality.Steps = better, 1
			}
		}
		worst = refine.Worse(worst, quality)
	}
	return worst, ctx.Err()
}

func (e *Engine[T]) measure(a *crs.Matrix[T], x, b []T) (quality factor.Refinement) {
	start, columns := a.Pattern().Arrays()
	values, isComplex := a.Values(), scalar.IsComplex[T]()
	size := func(z T) float64 { return scalar.Taxicab(z, isComplex) }
	root := func(i int) float64 {
		if e.roots == nil {
			return 1
		}
		return e.roots[i]
	}
	// Each column and the residual are taken in a unit of their own size, so that no product leaves the range.
	units, residual, terms := make([]float64, len(x)), make([]T, len(b)), make([]float64, len(b))
	var largest float64
	for i, entry := range b {
		sum, w := size(entry), root(i)
		for p := start[i]; p < start[i+1]; p++ {
			term := values[p] * x[columns[p]]
			entry, sum, units[columns[p]] = entry-term, sum+size(term), max(units[columns[p]], w*size(values[p]))
		}
		residual[i], terms[i], largest = entry, w*sum, max(largest, w*sum)
	}
	for j, unit := range units {
		units[j], largest = reciprocalPower[float64](max(unit, e.damping)), max(largest, e.damping*size(x[j]))
	}
	unit, gradient, sums, squares := reciprocalPower[float64](largest), make([]complex128, len(x)), make([]float64, len(x)), 0.0
	for j, entry := range x {
		factor := e.damping * units[j] * e.damping * unit
		gradient[j], sums[j] = scalar.Complex(entry)*complex(-factor, 0), size(entry)*factor
	}
	for i, entry := range residual {
		w := root(i)
		r := scalar.Complex(entry) * complex(w*unit, 0)
		squares += real(r)*real(r) + imag(r)*imag(r)
		for p := start[i]; p < start[i+1]; p++ {
			j, z := columns[p], scalar.Complex(values[p])
			z = complex(real(z)*w*units[j], -imag(z)*w*units[j])
			gradient[j], sums[j] = gradient[j]+z*r, sums[j]+(math.Abs(real(z))+math.Abs(imag(z)))*terms[i]*unit
		}
	}
	var left, scaledLeft, whole, scaledWhole float64
	least := math.Inf(1)
	for j, unit := range units {
		if sums[j] > 0 {
			least = min(least, unit)
		}
	}
	for j, z := range gradient {
		if own := math.Abs(real(z)) + math.Abs(imag(z)); sums[j] != 0 {
			scaledLeft, scaledWhole = max(scaledLeft, own), max(scaledWhole, sums[j])
			left, whole = max(left, own*(least/units[j])), max(whole, sums[j]*(least/units[j]))
		}
	}
	if quality.ResidualNorm = math.Sqrt(squares) / unit; scaledLeft != 0 {
		quality.BackwardError, quality.ComponentwiseError = left/whole, scaledLeft/scaledWhole
	}
	if !scalar.IsFinite(quality.BackwardError + quality.ComponentwiseError) {
		quality.BackwardError, quality.ComponentwiseError = math.Inf(1), math.Inf(1)
	}
	return quality
}
