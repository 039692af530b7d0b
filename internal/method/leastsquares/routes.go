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
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Analyzer orders and analyzes the upper triangle of a matrix for a method.
type Analyzer[T crs.Scalar] func(context.Context, refine.System[T], factor.Method) (engine.Maker[T], *symbolic.Analysis, error)

// Under smallAlpha the augmented system needs 2 x 2 pivots, and so an analysis of its own.
const smallAlpha = 0.01

func upperTriangle() refine.Form { return refine.Form{Hermitian: true, Triangle: crs.Upper} }

// useNormal factors B'B + E by Cholesky.
func (e *Engine[T]) useNormal(ctx context.Context) (err error) {
	if err := e.prepareNormal(ctx); err != nil {
		return err
	}
	if e.gram == nil {
		err = update(e.squared)
	} else {
		_, err = e.gram.Compute(e.b.Matrix, nil, e.limits.Threads)
	}
	if err == nil {
		err = e.squared.Each(refine.AddedDiagonal, 1, func(p refine.Piece[T]) { addDiagonal(p, e.diagonal) })
	}
	if err != nil {
		return err
	}
	return e.factorOn(ctx, e.normal, e.squared, 0)
}

// addDiagonal takes an upper triangle that has all of it.
func addDiagonal[T crs.Scalar](p refine.Piece[T], diagonal []float64) {
	start, _ := p.Matrix.Pattern().Arrays()
	for j, added := range message.Lend(p.Rows, diagonal, 1) {
		if added != 0 && start[j] < start[j+1] {
			p.Values()[start[j]] += scalar.FromReal[T](added)
		}
	}
}

func (e *Engine[T]) prepareNormal(ctx context.Context) (err error) {
	switch {
	case e.squared.Hermitian:
	case e.b.Shares != nil:
		e.squared, err = derive(e.b, Normal, upperTriangle())
	default:
		if e.gram, err = crs.NewColumnGram[T](e.b.Matrix.Pattern(), crs.Upper, e.limits.Threads); err == nil {
			e.squared = refine.Hermitian(e.gram.Matrix(), crs.Upper)
		}
	}
	if err == nil && e.normal == nil {
		e.normal, e.structure, err = e.plan(ctx, e.squared, factor.Cholesky)
	}
	return err
}

// useRotations finds the triangle of QR for B'B + E + shift. That is done here, so it gathers B if it is in shares.
func (e *Engine[T]) useRotations(ctx context.Context, shift float64) (err error) {
	if err := e.prepareNormal(ctx); err != nil {
		return err
	}
	if e.b.Shares != nil && e.structure.Tree().Rel == nil { // the ranks have taken it
		_, structure, err := e.plan(ctx, e.squared, factor.Cholesky)
		if err != nil {
			return err
		}
		e.structure = structure
	}
	whole := *e.tall
	if whole.b, err = e.b.Whole(); err != nil {
		return err
	}
	inDouble := triangulate[T, float64]
	if scalar.IsComplex[T]() {
		inDouble = triangulate[T, complex128]
	}
	e.alpha, e.rotated = 0, nil
	e.rotated, err = inDouble(ctx, &whole, e.structure.Tree(), shift, e.limits.MaxMemory)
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
	rows, cols := e.b.Dims()
	diagonal := append(make([]float64, rows, rows+cols), e.diagonal...)
	for i, added := range diagonal {
		if diagonal[i] = alpha; i >= rows {
			diagonal[i] = -(added + shift) / alpha
		}
	}
	if e.b.Shares != nil {
		err = e.augmentShares(diagonal)
	} else {
		err = e.augment(diagonal)
	}
	if err == nil && (e.pivoted == nil || (alpha < smallAlpha) != (e.plannedAlpha < smallAlpha)) {
		e.plannedAlpha = alpha
		e.pivoted, _, err = e.plan(ctx, e.augmented, factor.LDL)
	}
	return err
}

func (e *Engine[T]) augment(diagonal []float64) error {
	start, columns := e.b.Matrix.Pattern().Arrays()
	rows, cols := e.b.Dims()
	if e.augmented.Matrix == nil {
		ends, all := make([]int, 1, rows+cols+1), make([]int, 0, len(columns)+rows+cols)
		for i := range rows + cols {
			all = append(all, i)
			for p := start[min(i, rows)]; p < start[min(i+1, rows)]; p++ {
				all = append(all, rows+columns[p])
			}
			ends = append(ends, len(all))
		}
		m, err := crs.New(rows+cols, rows+cols, ends, all, make([]T, len(all)))
		if err != nil {
			return err
		}
		e.augmented = refine.Hermitian(m, crs.Upper)
	}
	values := e.augmented.Values()[:0]
	for i, entry := range diagonal {
		values = append(append(values, scalar.FromReal[T](entry)), e.b.Values()[start[min(i, rows)]:start[min(i+1, rows)]]...)
	}
	return nil
}

func (e *Engine[T]) augmentShares(diagonal []float64) (err error) {
	if e.augmented.Shares == nil {
		e.augmented, err = derive(e.b, Augmented, upperTriangle())
	}
	if err == nil {
		err = update(e.augmented)
	}
	if err != nil {
		return err
	}
	return e.augmented.Each(refine.AddedDiagonal, 1, func(p refine.Piece[T]) { addDiagonal(p, diagonal) })
}

func (e *Engine[T]) plan(ctx context.Context, a refine.System[T], method factor.Method) (*engine.Maker[T], *symbolic.Analysis, error) {
	maker, analysis, err := e.analyze(ctx, a, method)
	if err != nil {
		return nil, nil, err
	}
	return &maker, analysis, nil
}

// factorOn releases the engine of another plan before it allocates that of this one.
func (e *Engine[T]) factorOn(ctx context.Context, plan *engine.Maker[T], a refine.System[T], alpha float64) error {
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
	return e.inner.Factor(ctx, a)
}

// solveOnce overwrites f with r and g with y. Both are without gaps.
func (e *Engine[T]) solveOnce(ctx context.Context, f, g crs.Dense[T]) error {
	if e.alpha == 0 {
		if err := e.subtractAdjoint(g, f); err != nil {
			return err
		}
		scaleAll(g.Data, -1)
		if err := e.invertNormal(ctx, g, g); err != nil {
			return err
		}
		e.b.Subtract(f, g, e.limits.Threads)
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
	e.b.Subtract(c, want, e.limits.Threads)
	scaleAll(c.Data, -1)
	for j, added := range e.diagonal {
		d.Data[j] = want.Data[j] * scalar.FromReal[T](-added)
	}
	_, y, err := e.correct(ctx, c, d, false, false)
	return err == nil && vectors.LargestDifference(y.Data, want.Data) <= min(most, slack*max(goodRoundoffs, e.condition)*scalar.Roundoff[T]())
}

func scaleAll[T crs.Scalar](x []T, by float64) {
	factor := scalar.FromReal[T](by)
	for k := range x {
		x[k] *= factor
	}
}

// subtractAdjoint sets R -= B' X. Both are without gaps.
func (t *tall[T]) subtractAdjoint(r, x crs.Dense[T]) error {
	return t.b.Each(refine.AdjointProduct, 1, func(p refine.Piece[T]) { deductAdjoint(p, r.Data, x.Data, x.Cols) })
}

func deductAdjoint[T crs.Scalar](b refine.Piece[T], r, x []T, width int) {
	width = message.Tell(b.Rows, width)
	own := message.Blank(b.Cols, r, width)
	subtractRows(own, b.Matrix, message.Lend(b.Rows, x, width), width)
	message.Sum(b.Cols, r, own, width)
}

// subtractRows sets R -= A' X, a row of A at a time.
func subtractRows[T crs.Scalar](r []T, a *crs.Matrix[T], x []T, width int) {
	start, columns := a.Pattern().Arrays()
	for i := range len(start) - 1 {
		row := a.Values()[start[i]:start[i+1]]
		if width != 1 || scalar.IsComplex[T]() {
			subtractRow(r, row, columns[start[i]:], x[i*width:][:width])
			continue
		}
		entry := x[i]
		for p, j := range columns[start[i]:][:len(row)] {
			r[j] -= row[p] * entry
		}
	}
}

// subtractRow is apart so that its loop keeps its registers.
//
//go:noinline
func subtractRow[T crs.Scalar](r, row []T, columns []int, x []T) {
	isComplex := scalar.IsComplex[T]()
	for p, value := range row {
		to := r[columns[p]*len(x):][:len(x)]
		if isComplex {
			value = scalar.Conj(value)
		}
		for j, entry := range x {
			to[j] -= value * entry
		}
	}
}
