package schur

// The complement by any method: S = A22 - A21 inv(A11) A12, by refined solves with a factor of A11. Pivots never leave A11.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// solvedColumns of A12 go through the factor together, and take up to refinementSteps.
const solvedColumns, refinementSteps = 48, 20

// BySolves is a [Condenser] over a whole factor of the rest.
type BySolves[T crs.Scalar] struct {
	*Split
	complement crs.Dense[T]
	rest       *crs.Matrix[T]
	start      func(context.Context) (*engine.Factor[T], error)
	inner      *engine.Factor[T]
	values     []T // of the whole matrix
	work       func(engine.Phase, int) engine.Work
}

// NewBySolves takes a matrix of the rest's pattern, whose values it overwrites, and the way to its first factor.
func NewBySolves[T crs.Scalar](s *Split, rest *crs.Matrix[T], limits engine.Limits, start func(context.Context) (*engine.Factor[T], error)) (*BySolves[T], error) {
	size := int64(len(s.set))
	bytes := (size*size + 3*int64(len(s.rows))*min(size, solvedColumns)) * int64(scalar.Size[T]())
	if err := engine.CheckMemory("the Schur complement", bytes, limits.MaxMemory); err != nil {
		return nil, err
	}
	return &BySolves[T]{Split: s, complement: crs.NewDense[T](len(s.set), len(s.set)), rest: rest, start: start}, nil
}

// Factor is that of an [engine.Engine].
func (e *BySolves[T]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	whole := a.Matrix
	if a.Triangle != 0 {
		if whole, err = whole.Hermitian(a.Triangle); err != nil {
			return err
		}
	}
	e.values = whole.Values()
	if Gather(e.Split, e.rest.Values()[:0], e.values); e.inner != nil {
		err = e.inner.Refactorize(ctx, e.rest)
	} else if e.inner, err = e.start(ctx); err != nil {
		e.inner = nil
	}
	if err != nil {
		return e.Renumber(err)
	}
	e.work = e.inner.Work
	return e.condense(ctx, a)
}

func (e *BySolves[T]) condense(ctx context.Context, a refine.System[T]) error {
	s, size := e.complement, len(e.set)
	clear(s.Data)
	for _, entry := range e.corner {
		s.Data[entry.row*size+entry.column] = e.values[entry.source]
	}
	y, b := crs.NewDense[T](len(e.rows), min(size, solvedColumns)), crs.NewDense[T](len(e.rows), min(size, solvedColumns))
	for lo := 0; lo < size; lo += solvedColumns {
		y.Cols, b.Cols = min(size-lo, solvedColumns), min(size-lo, solvedColumns)
		clear(b.Data)
		for _, entry := range e.above {
			if column := entry.column - lo; column >= 0 && column < b.Cols {
				b.Data[entry.row*b.Stride+column] = e.values[entry.source]
			}
		}
		if _, err := e.inner.SolveRefined(ctx, y, b, engine.Plain, refinementSteps); err != nil {
			return err
		}
		e.subtract(vectors.Columns(s, lo, lo+y.Cols), e.left, y)
	}
	for i := 0; i < size && (a.Hermitian || a.ComplexSymmetric); i++ {
		for j := range i + 1 {
			mean := s.Data[i*size+j]/2 + a.Mirror(s.Data[j*size+i])/2
			s.Data[j*size+i], s.Data[i*size+j] = a.Mirror(mean), mean
		}
	}
	return engine.Finite(vectors.CheckFinite(s) == nil, nil)
}

// subtract takes from R the product of some entries with X.
func (e *BySolves[T]) subtract(r crs.Dense[T], entries []entry, x crs.Dense[T]) {
	for _, entry := range entries {
		for j := range r.Cols {
			r.Data[entry.row*r.Stride+j] -= e.values[entry.source] * x.Data[entry.column*x.Stride+j]
		}
	}
}

func pick[T crs.Scalar](d crs.Dense[T], rows []int) crs.Dense[T] {
	picked := crs.NewDense[T](len(rows), d.Cols)
	for k := 0; k < len(rows) && d.Cols > 0; k++ {
		copy(picked.Data[k*d.Cols:], d.Data[rows[k]*d.Stride:][:d.Cols])
	}
	return picked
}

func spread[T crs.Scalar](d, picked crs.Dense[T], rows []int) {
	for k := 0; k < len(rows) && d.Cols > 0; k++ {
		copy(d.Data[rows[k]*d.Stride:], picked.Data[k*picked.Stride:][:d.Cols])
	}
}

// Dense is that of a [Condenser].
func (e *BySolves[T]) Dense() crs.Dense[T] { return e.complement }

// Reduce is that of a [Condenser].
func (e *BySolves[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	if err := cmp.Or(checkOnSet(len(e.set), g, b), e.checkWhole(b, b)); err != nil {
		return err
	}
	y, onSet := pick(b, e.rows), pick(b, e.set)
	if err := e.solveRest(ctx, y, engine.Plain); err != nil {
		return err
	}
	e.subtract(onSet, e.left, y)
	vectors.Copy(g, onSet)
	return engine.Finite(vectors.CheckFinite(g) == nil, nil)
}

// Expand is that of a [Condenser].
func (e *BySolves[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	x2, err := copyOfGiven(len(e.set), x2, b)
	if err = cmp.Or(err, e.checkWhole(x, b)); err != nil {
		return err
	}
	y := pick(b, e.rows)
	e.subtract(y, e.above, x2)
	return e.finish(ctx, x, y, x2, engine.Plain)
}

// Solve is that of a [Condenser].
func (e *BySolves[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	return e.finish(ctx, x, pick(b, e.rows), crs.NewDense[T](len(e.set), b.Cols), op)
}

func (e *BySolves[T]) checkWhole(x, b crs.Dense[T]) error {
	if err := vectors.CheckShapes(len(e.place), len(e.place), x, b); err != nil {
		return err
	}
	return vectors.CheckFinite(b)
}

func (e *BySolves[T]) finish(ctx context.Context, x, y, x2 crs.Dense[T], op engine.Op) error {
	if err := e.solveRest(ctx, y, op); err != nil {
		return err
	}
	spread(x, y, e.rows)
	spread(x, x2, e.set)
	return nil
}

func (e *BySolves[T]) solveRest(ctx context.Context, y crs.Dense[T], op engine.Op) error {
	_, err := e.inner.SolveRefined(engine.Watched(ctx, nil), y, y, op, refinementSteps)
	return err
}

// Summary is that of the rest.
func (e *BySolves[T]) Summary() (factor.Summary, error) {
	s, err := e.inner.Facts()
	if err == nil && s.SmallestPivot.Row >= 0 {
		s.SmallestPivot.Row = e.rows[s.SmallestPivot.Row]
	}
	return s, err
}

// Scale is that of a [refine.Scaler].
func (e *BySolves[T]) Scale() []float64 {
	rows, _ := e.inner.Scales()
	return e.widen(rows)
}

// ColumnScale is that of a [refine.ColumnScaler].
func (e *BySolves[T]) ColumnScale() []float64 {
	_, columns := e.inner.Scales()
	return e.widen(columns)
}

// widen gives each row of the set the reciprocal root of its largest entry.
func (e *BySolves[T]) widen(scale []float64) []float64 {
	whole := make([]float64, len(e.place))
	for _, entry := range slices.Concat(e.left, e.corner) {
		whole[e.set[entry.row]] = max(whole[e.set[entry.row]], scalar.Abs(e.values[entry.source]))
	}
	for i, place := range e.place {
		if whole[i] = 1 / math.Sqrt(cmp.Or(whole[i], 1)); place >= 0 {
			whole[i] = scale[place]
		}
	}
	return whole
}

// Work is that of an [engine.Counter]. A factorization takes a solve for each row of the set.
func (e *BySolves[T]) Work(phase engine.Phase, columns int) engine.Work {
	if e.work == nil {
		return engine.Work{}
	}
	if phase == engine.Solving {
		return e.work(phase, 2*columns)
	}
	w, solves := e.work(phase, 0), e.work(engine.Solving, len(e.set))
	w.Count.Flops, w.Count.Traffic = w.Count.Flops+solves.Count.Flops, slices.Concat(w.Count.Traffic, solves.Count.Traffic)
	return w
}

// Close drops the memory.
func (e *BySolves[T]) Close() error {
	if e.values, e.complement = nil, (crs.Dense[T]{}); e.inner == nil {
		return nil
	}
	return e.inner.Close()
}
