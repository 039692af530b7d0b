package schur

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Condenser is an engine that stops short of a set of rows. Its Solve inverts the block of the others, and gives zeros on the set.
type Condenser[T crs.Scalar] interface {
	engine.Counter
	// Dense returns the complement.
	Dense() crs.Dense[T]
	// Reduce sets G to the reduced right-hand sides of B.
	Reduce(ctx context.Context, g, b crs.Dense[T]) error
	// Expand sets X to the whole solution for B, given its part X2 on the set. Any of the three may overlap.
	Expand(ctx context.Context, x, x2, b crs.Dense[T]) error
}

// An Engine is a Cholesky factorization that stops short of a set of rows, and holds their complement.
type Engine[T crs.Scalar] struct {
	*definite.Engine[T]
	Complement crs.Dense[T]

	set   []int
	place []int // where each kept pivot stands in the set
}

// New allocates a factor on an analysis that keeps the set.
func New[T crs.Scalar](ctx context.Context, a *symbolic.Analysis, set []int, limits engine.Limits) (*Engine[T], error) {
	size, perm := len(set), a.Tree().Perm
	partial, err := definite.New[T](ctx, a, limits, "the factor with its Schur complement", int64(size)*int64(size)*int64(scalar.Size[T]()))
	if err != nil {
		return nil, err
	}
	e, entryOf := &Engine[T]{Engine: partial, Complement: crs.NewDense[T](size, size), set: slices.Clone(set)}, make(map[int]int, size)
	for entry, row := range set {
		entryOf[row] = entry
	}
	for _, row := range perm[len(perm)-size:] {
		e.place = append(e.place, entryOf[int(row)])
	}
	return e, nil
}

// Factor is that of an [engine.Engine]. An entry in the rows of the set spoils no pivot, but shows in the complement.
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if err := e.Engine.Factor(ctx, a); err != nil {
		return err
	}
	return engine.Finite(take(e.Complement, e.Solver.Store, e.place), nil)
}

// Solve is that of a [Condenser].
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return e.Engine.Solve(ctx, x, b, op)
	}
	return e.Expand(ctx, x, crs.NewDense[T](len(e.set), b.Cols), b)
}

// Work adds the writing of the complement.
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	w := e.Engine.Work(phase, columns)
	if phase != engine.Solving {
		w.Count.Traffic[0].Written += float64(len(e.Complement.Data) * scalar.Size[T]())
	}
	return w
}

// Dense is that of a [Condenser].
func (e *Engine[T]) Dense() crs.Dense[T] { return e.Complement }

// Reduce is that of a [Condenser].
func (e *Engine[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	if err := checkOnSet(len(e.set), g, b); err != nil {
		return err
	}
	y := crs.NewDense[T](b.Rows, b.Cols)
	if err := e.sweep(ctx, y, b, engine.Forward); err != nil || b.Cols == 0 {
		return err
	}
	for k, row := range e.set {
		copy(g.Data[k*g.Stride:], y.Data[row*y.Stride:][:y.Cols])
	}
	return nil
}

// Expand is that of a [Condenser].
func (e *Engine[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	x2, err := copyOfGiven(len(e.set), x2, b)
	if err != nil {
		return err
	}
	if err := e.sweep(ctx, x, b, engine.Forward); err != nil || b.Cols == 0 {
		return err
	}
	for k, row := range e.set {
		copy(x.Data[row*x.Stride:], x2.Data[k*x2.Stride:][:x2.Cols])
	}
	return e.sweep(ctx, x, x, engine.Backward)
}

func (e *Engine[T]) sweep(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if err := vectors.CheckShapes(len(e.Solver.Perm), len(e.Solver.Perm), x, b); err != nil {
		return err
	}
	return engine.Apply(ctx, e, x, b, op)
}

// copyOfGiven checks and copies the solution on the set.
func copyOfGiven[T crs.Scalar](size int, x2, b crs.Dense[T]) (crs.Dense[T], error) {
	if err := checkOnSet(size, x2, b); err != nil {
		return x2, err
	}
	if err := vectors.CheckFinite(x2); err != nil {
		return x2, fmt.Errorf("on the Schur set, %w", err)
	}
	return vectors.Clone(x2), nil
}

func checkOnSet[T crs.Scalar](size int, onSet, b crs.Dense[T]) error {
	if onSet.Rows != size || onSet.Cols != b.Cols {
		return &crs.ShapeError{Reason: fmt.Sprintf("the block on the Schur set is %d x %d, and the set and the right-hand side call for %d x %d",
			onSet.Rows, onSet.Cols, size, b.Cols)}
	}
	return cmp.Or(b.Validate(), onSet.Validate())
}
