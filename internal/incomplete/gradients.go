package incomplete

// Preconditioned conjugate gradients, in the permuted numbering. The scalars of the method are real even where A is
// complex, so all vector operations work on the real and imaginary parts alike.

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/sparseblock"
	"github.com/tacho-solver/tacho/internal/task"
)

const (
	// rowsPerSum fixes the order of every inner product, whatever the threads.
	rowsPerSum = 4096
	// A restart that leaves more than this share of the true residual has met the rounding errors of A x.
	restartProgress = 0.9
	// vectors counts x, b, r, p and q, which also holds z.
	vectors = 5
)

// DefaultMaxIterations leaves room for badly conditioned stiffness matrices, which take thousands at level 0.
const DefaultMaxIterations = 10000

// An Outcome tells why the iteration ended.
type Outcome int

// The outcomes.
const (
	Converged Outcome = iota
	OutOfIterations
	Stalled
	Indefinite // p'Ap <= 0 for a direction p
	Overflowed
)

// A Result is the end of an iteration. Residuals are relative to b, in the 2-norm.
type Result struct {
	Outcome
	History  []float64 // before the first iteration, and after each
	Residual float64   // of b - Ax itself
}

// IterationBytes returns the memory that [Factor.Iterate] takes.
func IterationBytes[T scalar.Number](a *Analysis) int64 {
	return int64(len(a.matrix.columns)+vectors*a.layout.Len()) * int64(scalar.Size[T]())
}

// Iterate improves x, given the values of A. Both x and b are finite.
func (f *Factor[T]) Iterate(ctx context.Context, input, x, b []T, tolerance float64, maxIterations int) (Result, error) {
	if scalar.IsSingle[T]() {
		return newGradients[T, float32](f, input).solve(ctx, x, b, tolerance, maxIterations)
	}
	return newGradients[T, float64](f, input).solve(ctx, x, b, tolerance, maxIterations)
}

// gradients is one run of the method. R is the precision of T.
type gradients[T scalar.Number, R scalar.Real] struct {
	*Factor[T]
	threads       int
	a             []T // the values of P A P'
	x, b, r, p, q []T
	sums          []float64
}

func newGradients[T scalar.Number, R scalar.Real](f *Factor[T], input []T) *gradients[T, R] {
	m, n := f.matrix, f.layout.Len()
	memory := arena.Uninitialized[T](vectors*n + len(m.columns))
	g := &gradients[T, R]{Factor: f, threads: sparseblock.Threads(f.Solver.Threads, len(m.columns)), sums: make([]float64, (n+rowsPerSum-1)/rowsPerSum),
		x: memory[:n], b: memory[n : 2*n], r: memory[2*n : 3*n], p: memory[3*n : 4*n], q: memory[4*n : 5*n], a: memory[5*n:]}
	g.each(func(lo, hi int) {
		for e := m.start[lo]; e < m.start[hi]; e++ {
			g.a[e] = valueAt(input, m.source[e], f.isComplex)
		}
	})
	return g
}

func (g *gradients[T, R]) each(body func(lo, hi int)) {
	task.Chunks(g.threads, len(g.x), rowsPerSum, func(_, lo, hi int) { body(lo, hi) })
}

func (g *gradients[T, R]) sum(body func(lo, hi int) float64) (total float64) {
	g.each(func(lo, hi int) { g.sums[lo/rowsPerSum] = body(lo, hi) })
	for _, part := range g.sums {
		total += part
	}
	return total
}

func (g *gradients[T, R]) parts(v []T, lo, hi int) []R { return scalar.Parts[R](v[lo:hi]) }

// solve scales the system by a power of two that brings b near 1, so that no inner product overflows or underflows.
func (g *gradients[T, R]) solve(ctx context.Context, x, b []T, tolerance float64, maxIterations int) (Result, error) {
	largest := largestPart(scalar.Parts[R](b))
	if largest == 0 {
		clear(x)
		return Result{History: []float64{0}}, ctx.Err()
	}
	_, exponent := math.Frexp(largest)
	g.each(func(lo, hi int) {
		for k := lo; k < hi; k++ {
			g.x[k], g.b[k] = x[g.perm[k]], b[g.perm[k]]
		}
		scaleByPower(g.parts(g.x, lo, hi), -exponent)
		scaleByPower(g.parts(g.b, lo, hi), -exponent)
	})
	result, err := g.restart(ctx, tolerance, maxIterations)
	g.each(func(lo, hi int) {
		scaleByPower(g.parts(g.x, lo, hi), exponent)
		for k := lo; k < hi; k++ {
			x[g.perm[k]] = g.x[k]
		}
	})
	if !scalar.IsFinite(largestPart(scalar.Parts[R](x))) || !scalar.IsFinite(result.Residual) {
		result.Outcome = Overflowed
	}
	return result, err
}

// restart iterates until the recurrence says that the residual is small, and goes on from the true residual if
// that disagrees. The backward error must be within the tolerance too, which the 2-norm alone does not ensure.
func (g *gradients[T, R]) restart(ctx context.Context, tolerance float64, maxIterations int) (result Result, err error) {
	bNorm := math.Sqrt(g.sum(func(lo, hi int) float64 { return dot(g.parts(g.b, lo, hi), g.parts(g.b, lo, hi)) }))
	for before := math.Inf(1); ; {
		result.Residual = math.Sqrt(g.trueResidual()) / bNorm
		result.History = append(result.History[:max(0, len(result.History)-1)], result.Residual)
		distance := result.Residual / tolerance
		if distance <= 1 {
			distance = g.backwardError() / tolerance
		}
		switch {
		case result.Outcome != Converged || err != nil || distance <= 1:
			return result, err
		case len(result.History) > maxIterations:
			result.Outcome = OutOfIterations
			return result, nil
		case !(result.Residual < restartProgress*before):
			result.Outcome = Stalled
			return result, nil
		}
		// Below the roundoff the recurrence says nothing, and would in the end underflow.
		target := max(result.Residual/distance, min(result.Residual, 1)*scalar.Roundoff[T]())
		if len(result.History) > 1 {
			target /= 2 // a margin for the drift, which has shown itself
		}
		before = result.Residual
		err = g.descend(ctx, &result, bNorm, target, maxIterations)
	}
}

// descend is the method itself, from the residual r, of which q holds a copy.
func (g *gradients[T, R]) descend(ctx context.Context, result *Result, bNorm, target float64, maxIterations int) error {
	clear(g.p)
	for rho := math.Inf(1); len(result.History) <= maxIterations; {
		if err := g.Solver.SolveInPlace(ctx, g.q, sparseblock.Both); err != nil {
			return err
		}
		previous := rho
		rho = g.sum(func(lo, hi int) float64 { return dot(g.parts(g.r, lo, hi), g.parts(g.q, lo, hi)) })
		g.each(func(lo, hi int) { turn(g.parts(g.p, lo, hi), g.parts(g.q, lo, hi), R(rho/previous)) })
		curvature := g.sum(func(lo, hi int) float64 {
			g.multiply(g.q, g.p, lo, hi)
			return dot(g.parts(g.p, lo, hi), g.parts(g.q, lo, hi))
		})
		switch {
		case !scalar.IsFinite(rho) || !scalar.IsFinite(curvature):
			result.Outcome = Overflowed
			return nil
		case rho <= 0:
			return nil // the residual has underflowed
		case curvature <= 0:
			result.Outcome = Indefinite
			return nil
		}
		residual := math.Sqrt(g.sum(func(lo, hi int) float64 {
			return advance(g.parts(g.x, lo, hi), g.parts(g.r, lo, hi), g.parts(g.p, lo, hi), g.parts(g.q, lo, hi), R(rho/curvature))
		})) / bNorm
		if result.History = append(result.History, residual); residual <= target {
			break
		}
	}
	return nil
}

// multiply sets rows [lo, hi) of y = P A P' x.
func (g *gradients[T, R]) multiply(y, x []T, lo, hi int) {
	start, allColumns, a := g.matrix.start[lo:hi+1], g.matrix.columns, g.a
	y = y[lo:hi]
	for i := range y {
		columns := allColumns[start[i]:start[i+1]]
		values := a[start[i]:][:len(columns)]
		var sum T
		for k, j := range columns {
			sum += values[k] * x[j]
		}
		y[i] = sum
	}
}

// trueResidual sets r and q to b - Ax, and returns its squared norm.
func (g *gradients[T, R]) trueResidual() float64 {
	return g.sum(func(lo, hi int) float64 {
		g.multiply(g.q, g.x, lo, hi)
		for i := lo; i < hi; i++ {
			g.r[i] = g.b[i] - g.q[i]
		}
		copy(g.q[lo:hi], g.r[lo:hi])
		return dot(g.parts(g.r, lo, hi), g.parts(g.r, lo, hi))
	})
}

// backwardError returns |r| / (|A| |x| + |b|) in the infinity norm.
func (g *gradients[T, R]) backwardError() float64 {
	largest := func(of func(i int) float64) float64 {
		g.each(func(lo, hi int) {
			most := 0.0
			for i := lo; i < hi; i++ {
				most = max(most, of(i))
			}
			g.sums[lo/rowsPerSum] = most
		})
		return slices.Max(g.sums)
	}
	norm := func(v []T) float64 { return largest(func(i int) float64 { return scalar.Abs(v[i]) }) }
	aNorm := largest(func(i int) (sum float64) {
		for _, value := range g.a[g.matrix.start[i]:g.matrix.start[i+1]] {
			sum += scalar.Abs(value)
		}
		return sum
	})
	return norm(g.r) / (aNorm*norm(g.x) + norm(g.b))
}
