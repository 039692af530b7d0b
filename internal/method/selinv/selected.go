package selinv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// Selected is the entries of inv(A) on the pattern of a factor, in A's numbering. It is safe for concurrent use.
type Selected[T crs.Scalar] struct {
	index func() (pivotOf, later []int32)

	mu       sync.RWMutex
	store    *supernodal.Store[T]
	diagonal []T
	update   func(context.Context) error // which keeps the inverter's code out of the packages that use this type
	err      error                       // of the last update
}

// Select inverts a factor.
func Select[T crs.Scalar](ctx context.Context, f *engine.Factor[T]) (*Selected[T], error) {
	inverter, err := invert(ctx, f, nil, true)
	if err != nil {
		return nil, err
	}
	update := func(ctx context.Context) error {
		_, err := invert(ctx, f, inverter, true)
		return err
	}
	return &Selected[T]{store: inverter.Z, diagonal: inverter.Diagonal, update: update, index: sync.OnceValues(func() ([]int32, []int32) {
		return graph.Inverse(inverter.Z.Perm), inverter.Z.Columns()
	})}, nil
}

// Diagonal returns the diagonal of inv(A). It stores the inverse only on the top of the tree.
func Diagonal[T crs.Scalar](ctx context.Context, f *engine.Factor[T]) ([]T, error) {
	inverter, err := invert(ctx, f, nil, false)
	if err != nil {
		return nil, err
	}
	return inverter.Diagonal, nil
}

// invert runs an inverter, which it makes if it is given none.
func invert[T crs.Scalar](ctx context.Context, f *engine.Factor[T], inverter *Inverter[T], whole bool) (*Inverter[T], error) {
	return definite.Use(f, func(e *definite.Engine[T]) (_ *Inverter[T], err error) {
		ctx, watch := engine.Begin(ctx, f.Log, engine.Inverting)
		defer func() { watch.End(engine.Lap{Counter: work(e.Counts, e.Solver.Tree, whole), Failed: err != nil}) }()
		if inverter == nil {
			plan := NewPlan(e.Solver.Layout, f.Threads, whole)
			if err := e.CheckRoom("its selected inverse", int64(plan.Elements())*int64(scalar.Size[T]())+bytesPerChild*int64(plan.ChildrenOfTop())); err != nil {
				return nil, err
			}
			inverter = New(plan, e.Solver.Store)
		} else if inverter.Z.Tree != e.Solver.Tree {
			return nil, fmt.Errorf("%w: the factor has been ordered anew or has grown, so select its inverse again", errors.ErrUnsupported)
		}
		return inverter, engine.Finite(inverter.Run(ctx, e.Solver.Store))
	})
}

// work counts, for a column of c entries, the product with a square of order c - 1 and an inner product.
func work[T crs.Scalar](c engine.Counts[T], tree *symbolic.Tree, whole bool) engine.Work {
	size, entries, written := float64(scalar.Size[T]()), float64(c.NNZ), float64(c.Rows)
	if whole {
		written = entries
	}
	w := engine.Arithmetic[T](2*(c.Flops-entries), perf.Traffic{Read: entries * size, Written: written * size})
	w.Detail = func() engine.Detail { return engine.Detail{Effort: Effort(c, tree)} }
	return w
}

// Effort is that of one inversion.
func Effort[T crs.Scalar](c engine.Counts[T], tree *symbolic.Tree) engine.Effort {
	return c.FactorEffort("inverse", engine.ShapesOf(tree), engine.Schedule{}, false)
}

// Update inverts the factor as it is now, in the same storage.
func (z *Selected[T]) Update(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.err = z.update(ctx)
	return z.err
}

func read[R any, T crs.Scalar](z *Selected[T], body func() (R, error)) (result R, err error) {
	z.mu.RLock()
	defer z.mu.RUnlock()
	if z.err != nil {
		return result, z.err
	}
	return body()
}

// Diagonal returns a copy of the diagonal.
func (z *Selected[T]) Diagonal() ([]T, error) {
	return read(z, func() ([]T, error) { return slices.Clone(z.diagonal), nil })
}

// At returns one entry.
func (z *Selected[T]) At(i, j int) (T, error) {
	return read(z, func() (T, error) { return z.at(i, j) })
}

func (z *Selected[T]) at(i, j int) (T, error) {
	pivotOf, later := z.index()
	if min(i, j) < 0 || max(i, j) >= len(pivotOf) {
		return 0, &factor.NotSelectedError{Row: i, Col: j}
	}
	entry := z.store.Find(min(pivotOf[i], pivotOf[j]), max(pivotOf[i], pivotOf[j]), later)
	switch {
	case entry == nil:
		return 0, &factor.NotSelectedError{Row: i, Col: j}
	case pivotOf[i] > pivotOf[j]:
		return scalar.Conj(*entry), nil
	}
	return *entry, nil
}

// On returns the entries at the positions of p.
func (z *Selected[T]) On(p *crs.Pattern) (*crs.Matrix[T], error) {
	return read(z, func() (_ *crs.Matrix[T], err error) {
		if p == nil {
			return nil, engine.NilMatrixError()
		}
		start, columns := p.Arrays()
		values := make([]T, len(columns))
		for i, end := range start[1:] {
			for k := start[i]; k < end; k++ {
				if values[k], err = z.at(i, columns[k]); err != nil {
					return nil, err
				}
			}
		}
		return crs.FromPattern(p, values)
	})
}

// Lower returns a copy of every entry on or under the diagonal.
func (z *Selected[T]) Lower() (*crs.Matrix[T], error) {
	return read(z, func() (*crs.Matrix[T], error) {
		_, later := z.index()
		return definite.CompressedRows(z.store, later, 2, (*supernodal.Store[T]).LowerRows)
	})
}
