package incomplete

// Preconditioned conjugate gradients, in the permuted numbering. The scalars of the method are real even where A is
// complex, so all vector operations work on the real and imaginary parts alike.

import (
	"cmp"
	"context"
	"math"

	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"

	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// rowsPerSum fixes the order of every inner product, whatever the threads.
	rowsPerSum = 4096
	// A restart that leaves more than this share of the true residual has met the rounding errors of A x.
	restartProgress = 0.9
	// futileCorrections may fail to lower the rowwise error, while rows of one scale after another are put right.
	futileCorrections = 8
	// workVectors counts x, b, r, p and q, which also holds z.
	workVectors = 5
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
	return int64(len(a.matrix.columns)+(workVectors+3)*a.layout.Len()) * int64(scalar.Size[T]())
}

// Iterate improves x until both its relative residual and its rowwise error are within the tolerance. The first is
// blind beside a large row; then further runs correct x, and watch each row's residual against its own size.
// Both x and b are finite.
func (f *Factor[T]) Iterate(ctx context.Context, a refine.Checker[T], x, b []T, tolerance float64, maxIterations int) (Result, error) {
	if scalar.IsSingle[T]() {
		return newGradients[T, float32](f, a.Matrix.Values()).iterate(ctx, a, x, b, tolerance, maxIterations)
	}
	return newGradients[T, float64](f, a.Matrix.Values()).iterate(ctx, a, x, b, tolerance, maxIterations)
}

// gradients is one run of the method. R is the precision of T.
type gradients[T scalar.Number, R scalar.Real] struct {
	*Factor[T]
	threads       int
	a             []T // the values of P A P'
	x, b, r, p, q []T
	sums          []float64
	headroom      int       // the exponent to which b is scaled, which keeps x in range however large A is
	bounds        []float64 // in a correction, the size that each row is held to
}

func newGradients[T scalar.Number, R scalar.Real](f *Factor[T], input []T) *gradients[T, R] {
	m, n := f.matrix, f.layout.Len()
	all := memory.Uninitialized[T](workVectors*n + len(m.columns))
	g := &gradients[T, R]{Factor: f, threads: sparseblock.Threads(f.Solver.Threads, len(m.columns)), sums: make([]float64, (n+rowsPerSum-1)/rowsPerSum),
		x: all[:n], b: all[n : 2*n], r: all[2*n : 3*n], p: all[3*n : 4*n], q: all[4*n : 5*n], a: all[5*n:]}
	g.each(func(lo, hi int) {
		for e := m.start[lo]; e < m.start[hi]; e++ {
			g.a[e] = valueAt(input, m.source[e], f.isComplex)
		}
	})
	_, exponent := math.Frexp(vectors.Largest(scalar.Parts[R](g.a)))
	g.headroom = exponent / 4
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

func (g *gradients[T, R]) iterate(ctx context.Context, a refine.Checker[T], x, b []T, tolerance float64, maxIterations int) (result Result, err error) {
	for before, futile := math.Inf(1), 0; ; {
		err = g.scaled(x, b, nil, &result, func() error { return g.restart(ctx, &result, tolerance, maxIterations) })
		if err != nil || result.Outcome != Converged && result.Outcome != Stalled || len(x) == 0 {
			return result, cmp.Or(err, ctx.Err())
		}
		// The rounding errors of a large row can stall the residual of a system that is solved once equilibrated.
		if result.Outcome == Stalled && !(a.RelativeResidual(x, b) <= tolerance) {
			return result, nil
		}
		rowwise, residual, sizes := a.Shortfall(x, b, tolerance)
		if !(rowwise < restartProgress*before) {
			futile++
		}
		switch result.Outcome, before = Converged, min(before, rowwise); {
		case rowwise <= tolerance:
			return result, ctx.Err()
		case len(result.History) > maxIterations:
			result.Outcome = OutOfIterations
			return result, nil
		case futile > futileCorrections:
			result.Outcome = Stalled
			return result, nil
		}
		correction, corrected := make([]T, len(x)), len(result.History)
		if err := g.scaled(correction, residual, sizes, &result, func() error {
			return g.descend(ctx, &result, math.Sqrt(g.trueResidual()), tolerance/2, maxIterations)
		}); err != nil {
			return result, err
		}
		for i, step := range correction {
			x[i] += step
		}
		for k := corrected; k < len(result.History); k++ {
			result.History[k] = result.Residual
		}
	}
}

// scaled runs body on the system times a power of two that brings b into range, so that no inner product overflows or underflows.
func (g *gradients[T, R]) scaled(x, b []T, sizes []float64, result *Result, body func() error) error {
	largest := vectors.Largest(scalar.Parts[R](b))
	if largest == 0 {
		clear(x)
		result.History = append(result.History, 0)
		return nil
	}
	_, exponent := math.Frexp(largest)
	exponent -= g.headroom
	g.each(func(lo, hi int) {
		for k := lo; k < hi; k++ {
			g.x[k], g.b[k] = x[g.perm[k]], b[g.perm[k]]
		}
		scaleByPower(g.parts(g.x, lo, hi), -exponent)
		scaleByPower(g.parts(g.b, lo, hi), -exponent)
	})
	g.bounds = g.bounds[:0]
	for k := range sizes {
		g.bounds = append(g.bounds, math.Ldexp(sizes[g.perm[k]], -exponent))
	}
	err := body()
	g.each(func(lo, hi int) {
		scaleByPower(g.parts(g.x, lo, hi), exponent)
		for k := lo; k < hi; k++ {
			x[g.perm[k]] = g.x[k]
		}
	})
	if !scalar.IsFinite(vectors.Largest(scalar.Parts[R](x))) || !scalar.IsFinite(result.Residual) {
		result.Outcome = Overflowed
	}
	return err
}

// restart iterates until the recurrence says that the residual is small, and goes on from the true residual if that disagrees.
func (g *gradients[T, R]) restart(ctx context.Context, result *Result, tolerance float64, maxIterations int) (err error) {
	bNorm := math.Sqrt(g.sum(func(lo, hi int) float64 { return dot(g.parts(g.b, lo, hi), g.parts(g.b, lo, hi)) }))
	for before := math.Inf(1); ; {
		result.Residual = math.Sqrt(g.trueResidual()) / bNorm
		result.History = append(result.History[:max(0, len(result.History)-1)], result.Residual)
		switch {
		case result.Outcome != Converged || err != nil || result.Residual <= tolerance:
			return err
		case len(result.History) > maxIterations:
			result.Outcome = OutOfIterations
			return nil
		case !(result.Residual < restartProgress*before):
			result.Outcome = Stalled
			return nil
		}
		// Below the roundoff the recurrence says nothing, and would in the end underflow.
		target := max(tolerance, min(result.Residual, 1)*scalar.Roundoff[T]())
		if len(result.History) > 1 {
			target /= 2 // a margin for the drift, which has shown itself
		}
		before = result.Residual
		err = g.descend(ctx, result, bNorm, target, maxIterations)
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
		if result.History = append(result.History, residual); g.hasReached(residual, target) {
			break
		}
	}
	return nil
}

// hasReached tests the relative residual or, in a correction, each row's.
func (g *gradients[T, R]) hasReached(residual, target float64) bool {
	if len(g.bounds) == 0 {
		return residual <= target
	}
	return g.sum(func(lo, hi int) (over float64) {
		for k := lo; k < hi; k++ {
			if scalar.Taxicab(g.r[k], g.isComplex) > target*g.bounds[k] {
				over++
			}
		}
		return over
	}) == 0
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
