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
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Refine is that of an [engine.Refiner]. A solve has made its own corrections, so a step seldom gains.
// But it ends them by an estimate, so one that fails the check is taken again, thoroughly.
func (e *Engine[T]) Refine(ctx context.Context, a refine.System[T], x, b crs.Dense[T], op engine.Op, maxSteps int) (worst factor.Refinement, err error) {
	if op != engine.Plain {
		a = a.Transposed(op == engine.Adjoint)
	}
	measure := func(x []T, b crs.Dense[T]) (quality factor.Refinement, err error) {
		err = a.Each(refine.FitError, 1, func(p refine.Piece[T]) { quality = e.measure(p, x, vectors.Clone(b).Data) })
		return quality, err
	}
	for j := 0; j < b.Cols && x.Rows > 0 && b.Rows > 0; j++ {
		own, given := vectors.Columns(x, j, j+1), vectors.Columns(b, j, j+1)
		quality, err := measure(vectors.Clone(own).Data, given)
		if err != nil {
			return worst, err
		}
		if off := max(quality.BackwardError, quality.ComponentwiseError); maxSteps > 0 && off > engine.Tolerance[T]()/1000 {
			anew, solver := crs.NewDense[T](x.Rows, 1), engine.Engine[T](e)
			if off > engine.Tolerance[T]() {
				solver = thorough[T]{e}
			}
			if err := engine.Apply(ctx, solver, anew, given, op); err != nil {
				return worst, err
			}
			if better, err := measure(anew.Data, given); err != nil {
				return worst, err
			} else if better.ComponentwiseError < quality.ComponentwiseError {
				vectors.Copy(own, anew)
				quality, quality.Steps = better, 1
			}
		}
		worst = refine.Worse(worst, quality)
	}
	return worst, ctx.Err()
}

// measure overwrites b with the residual.
func (t *tall[T]) measure(a refine.Piece[T], x, b []T) (quality factor.Refinement) {
	start, columns := a.Matrix.Pattern().Arrays()
	values, isComplex, roots := a.Values(), scalar.IsComplex[T](), t.lendRoots(a.Rows)
	size := func(z T) float64 { return scalar.Taxicab(z, isComplex) }
	root := func(roots []float64, i int) float64 {
		if roots == nil {
			return 1
		}
		return roots[i]
	}
	// Each column and the residual are taken in a unit of their own size, so that no product leaves the range.
	units, residual, terms := make([]float64, len(x)), b, make([]float64, len(b))
	for i, entry := range b {
		terms[i] = size(entry)
	}
	ownX, ownUnits, ownResidual, ownTerms := message.Lend(a.Cols, x, 1), message.Blank(a.Cols, units, 1), message.Blank(a.Rows, residual, 1), message.Blank(a.Rows, terms, 1)
	for i, entry := range ownResidual {
		sum, w := ownTerms[i], root(roots, i)
		for p := start[i]; p < start[i+1]; p++ {
			term := values[p] * ownX[columns[p]]
			entry, sum, ownUnits[columns[p]] = entry-term, sum+size(term), max(ownUnits[columns[p]], w*size(values[p]))
		}
		ownResidual[i], ownTerms[i] = entry, w*sum
	}
	message.Raise(a.Cols, units, ownUnits)
	message.Sum(a.Rows, residual, ownResidual, 1)
	message.Sum(a.Rows, terms, ownTerms, 1)
	largest := vectors.Largest(terms)
	for j, unit := range units {
		units[j], largest = reciprocalPower[float64](max(unit, t.damping)), max(largest, t.damping*size(x[j]))
	}
	unit, gradient, sums, squares := message.Tell(a.Rows, reciprocalPower[float64](largest)), make([]complex128, len(x)), make([]float64, len(x)), 0.0
	for j, entry := range x {
		factor := t.damping * units[j] * t.damping * unit
		gradient[j], sums[j] = scalar.Complex(entry)*complex(-factor, 0), size(entry)*factor
	}
	for i, entry := range residual {
		r := scalar.Complex(entry) * complex(root(t.roots, i)*unit, 0)
		squares += real(r)*real(r) + imag(r)*imag(r)
	}
	ownUnits, ownResidual, ownTerms = message.Lend(a.Cols, units, 1), message.Lend(a.Rows, residual, 1), message.Lend(a.Rows, terms, 1)
	ownGradient, ownSums := message.Blank(a.Cols, gradient, 1), message.Blank(a.Cols, sums, 1)
	for i, entry := range ownResidual {
		w := root(roots, i)
		r := scalar.Complex(entry) * complex(w*unit, 0)
		for p := start[i]; p < start[i+1]; p++ {
			j, z := columns[p], scalar.Complex(values[p])
			z = complex(real(z)*w*ownUnits[j], -imag(z)*w*ownUnits[j])
			ownGradient[j], ownSums[j] = ownGradient[j]+z*r, ownSums[j]+(math.Abs(real(z))+math.Abs(imag(z)))*ownTerms[i]*unit
		}
	}
	message.Sum(a.Cols, gradient, ownGradient, 1)
	message.Sum(a.Cols, sums, ownSums, 1)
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
