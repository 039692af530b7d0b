package leastsquares

// The three ways to solve  r + B y = f,  B'r - E y = g,  where E is the diagonal.

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Analyzer orders and analyzes the upper triangle of a matrix for a method.
type Analyzer[T crs.Scalar] func(context.Context, *crs.Matrix[T], factor.Method) (engine.Maker[T], *symbolic.Analysis, error)

// Under smallAlpha the augmented system needs 2 x 2 pivots, and so an analysis of its own.
const smallAlpha = 0.01

// useNormal factors B'B + E by Cholesky.
func (e *Engine[T]) useNormal(ctx context.Context) error {
	if err := e.prepareNormal(ctx); err != nil {
		return err
	}
	g, err := e.gram.Compute(e.b, nil, e.limits.Threads)
	if err != nil {
		return err
	}
	start, _ := g.Pattern().Arrays()
	for j, added := range e.diagonal {
		if added != 0 {
			g.Values()[start[j]] += scalar.FromReal[T](added)
		}
	}
	return e.factorOn(ctx, e.normal, g, 0)
}

func (e *Engine[T]) prepareNormal(ctx context.Context) (err error) {
	if e.gram == nil {
		e.gram, err = crs.NewColumnGram[T](e.b.Pattern(), crs.Upper, e.limits.Threads)
	}
	if err == nil && e.normal == nil {
		e.normal, e.structure, err = e.plan(ctx, e.gram.Matrix(), factor.Cholesky)
	}
	return err
}

// useRotations finds the triangle of QR for B'B + E + shift.
func (e *Engine[T]) useRotations(ctx context.Context, shift float64) (err error) {
	if err := e.prepareNormal(ctx); err != nil {
		return err
	}
	inDouble := triangulate[T, float64]
	if scalar.IsComplex[T]() {
		inDouble = triangulate[T, complex128]
	}
	e.alpha, e.rotated = 0, nil
	e.rotated, err = inDouble(ctx, e.tall, e.structure.Tree(), shift, e.limits.MaxMemory)
	return err
}

// useAugmented factors [alpha I, B; B', -(E + shift)/alpha] by LDL'.
func (e *Engine[T]) useAugmented(ctx context.Context, alpha, shift float64) error {
	if err := e.prepareAugmented(ctx, alpha, shift); err != nil {
		return err
	}
	return e.factorOn(ctx, e.pivoted, e.augmented, alpha)
}

func (e *Engine[T]) prepareAugmented(ctx context.Context, alpha, shift float64) (err error) {
	start, columns := e.b.Pattern().Arrays()
	rows, cols := e.b.Dims()
	if e.augmented == nil {
		ends, all := make([]int, 1, rows+cols+1), make([]int, 0, len(columns)+rows+cols)
		for i := range rows + cols {
			all = append(all, i)
			for p := start[min(i, rows)]; p < start[min(i+1, rows)]; p++ {
				all = append(all, rows+columns[p])
			}
			ends = append(ends, len(all))
		}
		if e.augmented, err = crs.New(rows+cols, rows+cols, ends, all, make([]T, len(all))); err != nil {
			return err
		}
	}
	values := e.augmented.Values()[:0]
	for i := range rows {
		values = append(append(values, scalar.FromReal[T](alpha)), e.b.Values()[start[i]:start[i+1]]...)
	}
	for _, added := range e.diagonal {
		values = append(values, scalar.FromReal[T](-(added+shift)/alpha))
	}
	if e.pivoted == nil || (alpha < smallAlpha) != (e.plannedAlpha < smallAlpha) {
		e.plannedAlpha = alpha
		e.pivoted, _, err = e.plan(ctx, e.augmented, factor.LDL)
	}
	return err
}

func (e *Engine[T]) plan(ctx context.Context, a *crs.Matrix[T], method factor.Method) (*engine.Maker[T], *symbolic.Analysis, error) {
	maker, analysis, err := e.analyze(ctx, a, method)
	if err != nil {
		return nil, nil, err
	}
	return &maker, analysis, nil
}

// factorOn releases the engine of another plan before it allocates that of this one.
func (e *Engine[T]) factorOn(ctx context.Context, plan *engine.Maker[T], a *crs.Matrix[T], alpha float64) error {
	if e.rotated = nil; plan != e.made {
		if e.made = nil; e.inner != nil {
			_ = e.inner.Close() // which only drops memory
		}
		inner, err := (*plan)(ctx)
		if err != nil {
			return err
		}
		e.inner, e.made = inner, plan
	}
	e.alpha = alpha
	return e.inner.Factor(ctx, refine.Hermitian(a, crs.Upper))
}

// solveOnce overwrites f with r and g with y. Both are without gaps.
func (e *Engine[T]) solveOnce(ctx context.Context, f, g crs.Dense[T]) error {
	if e.alpha == 0 {
		subtractAdjoint(g, e.b, f)
		scaleAll(g.Data, -1)
		if err := e.invertNormal(ctx, g, g); err != nil {
			return err
		}
		refine.System[T]{Matrix: e.b}.Subtract(f, g, e.limits.Threads)
		return nil
	}
	both := crs.NewDense[T](f.Rows+g.Rows, f.Cols)
	copy(both.Data[copy(both.Data, f.Data):], g.Data)
	scaleAll(both.Data[len(f.Data):], 1/e.alpha)
	if err := e.inner.Solve(ctx, both, both, engine.Plain); err != nil {
		return err
	}
	copy(g.Data, both.Data[copy(f.Data, both.Data):])
	scaleAll(f.Data, e.alpha)
	return nil
}

// invertNormal sets X = inv(B'B + E) Y, with any shift of the factor.
func (e *Engine[T]) invertNormal(ctx context.Context, x, y crs.Dense[T]) error {
	if e.rotated != nil {
		return e.rotated(ctx, x, y)
	}
	if e.alpha == 0 {
		return e.inner.Solve(ctx, x, y, engine.Plain)
	}
	rows, _ := e.b.Dims()
	g := vectors.Clone(y)
	err := e.solveOnce(ctx, crs.NewDense[T](rows, y.Cols), g)
	scaleAll(g.Data, -1)
	vectors.Copy(x, g)
	return err
}

// estimateCondition takes two steps of inverse iteration.
func (e *Engine[T]) estimateCondition(ctx context.Context) error {
	const norm = 2 // about that of B
	x, growth := e.probe(), 1.0
	for range 2 {
		scaleAll(x.Data, 1/growth)
		if err := e.invertNormal(ctx, x, x); err != nil {
			return err
		}
		growth = vectors.Norms(nil, x)[0]
	}
	e.condition = max(1, norm*math.Sqrt(growth))
	return nil
}

// probe returns a random y.
func (e *Engine[T]) probe() crs.Dense[T] {
	y, random := crs.NewDense[T](len(e.scale), 1), rand.NewPCG(1, 6)
	for j := range y.Data {
		y.Data[j] = scalar.FromReal[T](float64(int64(random.Uint64())) * 0x1p-63)
	}
	return y
}

// recovers reports whether the factor finds a random y again from B y, as well as QR would. LDL' may not: where its pairs
// would fill, it scales the rows until it can take them first, and that forms the normal equations.
func (e *Engine[T]) recovers(ctx context.Context) bool {
	const slack, most = 16, 0.01
	rows, cols := e.b.Dims()
	want, c, d := e.probe(), crs.NewDense[T](rows, 1), crs.NewDense[T](cols, 1)
	refine.System[T]{Matrix: e.b}.Subtract(c, want, e.limits.Threads)
	scaleAll(c.Data, -1)
	for j, added := range e.diagonal {
		d.Data[j] = want.Data[j] * scalar.FromReal[T](-added)
	}
	_, y, err := e.correct(ctx, c, d, false)
	return err == nil && vectors.LargestDifference(y.Data, want.Data) <= min(most, slack*max(goodRoundoffs, e.condition)*scalar.Roundoff[T]())
}

func scaleAll[T crs.Scalar](x []T, by float64) {
	factor := scalar.FromReal[T](by)
	for k := range x {
		x[k] *= factor
	}
}

// subtractAdjoint sets R -= A' X.
func subtractAdjoint[T crs.Scalar](r crs.Dense[T], a *crs.Matrix[T], x crs.Dense[T]) {
	start, columns := a.Pattern().Arrays()
	values, isComplex := a.Values(), scalar.IsComplex[T]()
	for i := 0; i < x.Rows && x.Cols > 0; i++ {
		from := x.Data[i*x.Stride:][:x.Cols]
		for p := start[i]; p < start[i+1]; p++ {
			value, to := values[p], r.Data[columns[p]*r.Stride:][:len(from)]
			if isComplex {
				value = scalar.Conj(value)
			}
			for j, entry := range from {
				to[j] -= value * entry
			}
		}
	}
}
