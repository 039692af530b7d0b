package cholesky

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/selinv"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// A SelectedInverse is the entries of inv(A) on the pattern of the factor and its transpose, which includes the pattern
// of A: the marginal covariances of a Gaussian whose precision matrix is A. Indices are in the caller's numbering.
//
// It takes as much memory as the factor, and keeps its values through a refactorization until [SelectedInverse.Update].
// Its methods are safe for concurrent use.
type SelectedInverse[T crs.Scalar] struct {
	factor *Factor[T]
	index  func() (pivotOf, later []int32)

	mu       sync.RWMutex
	inverter *selinv.Inverter[T]
	err      error // of the last update
}

// SelectedInverse computes the selected inverse, in two to three times the time of a factorization.
// It gives a [*crs.LimitError] past the factor's [WithMaxMemory], and [ErrOverflow] for an entry that is not finite.
func (f *Factor[T]) SelectedInverse(ctx context.Context) (*SelectedInverse[T], error) {
	inverter, err := f.invert(ctx, nil, true)
	if err != nil {
		return nil, err
	}
	return &SelectedInverse[T]{factor: f, inverter: inverter, index: sync.OnceValues(func() ([]int32, []int32) {
		return graph.Inverse(inverter.Z.Perm), inverter.Z.Columns()
	})}, nil
}

// InverseDiagonal returns the diagonal of inv(A), with the same bits as [Factor.SelectedInverse]. It stores the inverse
// only on the top of the tree, and only during the call.
func (f *Factor[T]) InverseDiagonal(ctx context.Context) ([]T, error) {
	inverter, err := f.invert(ctx, nil, false)
	if err != nil {
		return nil, err
	}
	return inverter.Diagonal, nil
}

// invert runs an inverter, which it makes if it is given none.
func (f *Factor[T]) invert(ctx context.Context, inverter *selinv.Inverter[T], whole bool) (*selinv.Inverter[T], error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return nil, ErrNotFactored
	}
	if inverter == nil {
		plan := selinv.NewPlan(f.solver.Layout, f.threads, whole)
		what, needed := "the selected inverse", int64(plan.Elements())*int64(scalar.Size[T]())
		if f.maxMemory > 0 {
			what, needed = "the factor with its selected inverse", needed+factorBytes[T](f.solver.Layout, f.threads)
		}
		if err := (&config{maxMemory: f.maxMemory}).checkMemory(what, needed); err != nil {
			return nil, err
		}
		inverter = selinv.New(plan, f.solver.Store)
	}
	finite, err := inverter.Run(ctx, f.solver.Store)
	if err == nil && !finite {
		err = ErrOverflow
	}
	return inverter, err
}

// Update inverts the factor as it is now, in the same storage. After an error the other methods return it, until a
// later call succeeds.
func (z *SelectedInverse[T]) Update(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	_, z.err = z.factor.invert(ctx, z.inverter, true)
	return z.err
}

// Diagonal returns a copy of the diagonal.
func (z *SelectedInverse[T]) Diagonal() ([]T, error) {
	z.mu.RLock()
	defer z.mu.RUnlock()
	if z.err != nil {
		return nil, z.err
	}
	return slices.Clone(z.inverter.Diagonal), nil
}

// A NotSelectedError names an entry of the inverse that lies outside the factor's pattern. It is not zero, but unknown:
// an explicit zero in A at that place brings it in.
type NotSelectedError struct{ Row, Col int }

func (e *NotSelectedError) Error() string {
	return fmt.Sprintf("entry (%d, %d) of the inverse lies outside the pattern of the factor", e.Row+1, e.Col+1)
}

// At returns entry (i, j) of inv(A), or a [*NotSelectedError], in logarithmic time.
func (z *SelectedInverse[T]) At(i, j int) (T, error) {
	z.mu.RLock()
	defer z.mu.RUnlock()
	if z.err != nil {
		return 0, z.err
	}
	return z.at(i, j)
}

func (z *SelectedInverse[T]) at(i, j int) (T, error) {
	pivotOf, later := z.index()
	if min(i, j) < 0 || max(i, j) >= len(pivotOf) {
		return 0, &NotSelectedError{i, j}
	}
	entry := z.inverter.Z.Find(min(pivotOf[i], pivotOf[j]), max(pivotOf[i], pivotOf[j]), later)
	switch {
	case entry == nil:
		return 0, &NotSelectedError{i, j}
	case pivotOf[i] > pivotOf[j]:
		return scalar.Conj(*entry), nil
	}
	return *entry, nil
}

// On returns the entries of inv(A) at the positions of p, such as A's own pattern, or a [*NotSelectedError].
func (z *SelectedInverse[T]) On(p *crs.Pattern) (m *crs.Matrix[T], err error) {
	z.mu.RLock()
	defer z.mu.RUnlock()
	if z.err != nil {
		return nil, z.err
	}
	if p == nil {
		return nil, nilMatrixError()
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
}

// Lower returns a copy of every selected entry on or under the diagonal.
func (z *SelectedInverse[T]) Lower() (*crs.Matrix[T], error) {
	z.mu.RLock()
	defer z.mu.RUnlock()
	if z.err != nil {
		return nil, z.err
	}
	_, later := z.index()
	return compressedRows(z.inverter.Z, later, 2, (*supernodal.Store[T]).LowerRows)
}
