package cholesky

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/schur"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// A Schur is a factorization that stops short of a set of rows. With 2 for the set and 1 for the rest, A x = b becomes
//
//	S x2 = g,  S = A22 - A21 inv(A11) A12,  g = b2 - A21 inv(A11) b1,  and then  x1 = inv(A11) (b1 - A12 x2).
//
// Only A11 must be positive definite: S may be singular or indefinite. Row k of S, g and x2 is the k-th row of the set.
// The methods are safe for concurrent use.
type Schur[T crs.Scalar] struct {
	rows  []int
	place []int // where each kept pivot stands in rows

	mu         sync.RWMutex
	partial    *Factor[T]
	complement crs.Dense[T]
	complete   bool
}

// A SetError names an entry of a Schur set that is out of range, or repeats an earlier one.
type SetError struct {
	// Entry is the place in the set, and Row its value.
	Entry, Row int
	// Earlier is the entry that holds the same row, or -1 if the row is outside the matrix, which has Rows rows.
	Earlier, Rows int
}

func (e *SetError) Error() string {
	if e.Earlier >= 0 {
		return fmt.Sprintf("entries %d and %d of the Schur set are both row %d; expected each row once", e.Earlier+1, e.Entry+1, e.Row+1)
	}
	return fmt.Sprintf("entry %d of the Schur set is row %d; expected 1 to %d", e.Entry+1, e.Row+1, e.Rows)
}

// FactorizeSchur eliminates every row of a Hermitian matrix but the given ones. It has the options and errors of
// [Factorize], and [*SetError]. Of an ordering or an analysis it takes the order of the other rows.
func FactorizeSchur[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], rows []int, opts ...Option) (*Schur[T], error) {
	if a.Pattern() == nil {
		return nil, nilMatrixError()
	}
	n, _ := a.Dims()
	entryOf := make(map[int]int, len(rows))
	for entry, row := range rows {
		if earlier, repeated := entryOf[row]; repeated {
			return nil, &SetError{entry, row, earlier, n}
		}
		if entryOf[row] = entry; row < 0 || row >= n {
			return nil, &SetError{entry, row, -1, n}
		}
	}
	c, size := configure(opts), len(rows)
	analysis, err := c.analyzePartial(ctx, a.Pattern(), rows)
	if err != nil {
		return nil, err
	}
	needed, err := memory[T](analysis, opts...)
	if err == nil {
		err = c.checkMemory("the factor with its Schur complement", needed+int64(size)*int64(size)*int64(scalar.Size[T]()))
	}
	if err != nil {
		return nil, err
	}
	s := &Schur[T]{rows: slices.Clone(rows), complement: crs.NewDense[T](size, size)}
	for _, row := range analysis.inner().Tree().Perm[n-size:] {
		s.place = append(s.place, entryOf[int(row)])
	}
	if s.partial, err = Factorize(ctx, a, append(slices.Clone(opts), WithAnalysis(analysis))...); err != nil {
		return nil, err
	}
	if err := s.takeComplement(); err != nil {
		return nil, err
	}
	return s, nil
}

func (c *config) analyzePartial(ctx context.Context, p *crs.Pattern, set []int) (*Analysis, error) {
	if c.analysis != nil {
		if err := c.analysis.Check(p); err != nil {
			return nil, err
		}
		c.triangle, c.ordering = c.analysis.inner().Triangle(), nil
		c.orderOptions = []ordering.Option{ordering.WithPermutation(c.analysis.Permutation())}
	}
	o, err := c.order(ctx, p)
	if err != nil {
		return nil, err
	}
	free := c.ordering == nil && (o.Method() == ordering.ND || o.Method() == ordering.AMD)
	if o, err = schur.Order(ctx, o, set, free, c.threads); err != nil {
		return nil, err
	}
	a, err := symbolic.Analyze(ctx, p, c.triangle, schur.Elimination(o, len(set)), c.threads)
	return (*Analysis)(a), err
}

func (s *Schur[T]) takeComplement() error {
	// An entry in the rows of the set spoils no pivot, but shows in the complement.
	if s.complete = schur.Take(s.complement, s.partial.solver.Store, s.place); s.complete {
		return nil
	}
	if err := s.partial.system.CheckFinite(); err != nil {
		return err
	}
	return ErrOverflow
}

// Refactorize is [Factor.Refactorize], for the same set.
func (s *Schur[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.complete = false
	if err := s.partial.Refactorize(ctx, a); err != nil {
		return err
	}
	return s.takeComplement()
}

// Complement returns both triangles of S. The caller may overwrite them, such as to factor S in place;
// a refactorization fills the same storage again.
func (s *Schur[T]) Complement() (crs.Dense[T], error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.complete {
		return crs.Dense[T]{}, ErrNotFactored
	}
	return s.complement, nil
}

// LogDet returns the natural logarithm of the determinant of A11. That of A is the product of those of A11 and S.
func (s *Schur[T]) LogDet() (float64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.complete {
		return 0, ErrNotFactored
	}
	return s.partial.LogDet()
}

// SmallestPivot is [Factor.SmallestPivot] of A11.
func (s *Schur[T]) SmallestPivot() (Pivot, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.complete {
		return Pivot{}, ErrNotFactored
	}
	solver := s.partial.solver
	eliminated := len(solver.Perm) - len(s.rows)
	return Pivot(s.partial.system.SmallestPivot(solver.Perm[:eliminated], solver.Reciprocals()[:eliminated])), nil
}

// Reduce sets each column of G, which has a row for each of the set, to the reduced right-hand side of that of B.
func (s *Schur[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.check(g, b); err != nil {
		return err
	}
	y := crs.NewDense[T](b.Rows, b.Cols)
	if err := s.partial.sweep(ctx, y, b, supernodal.Forward); err != nil || b.Cols == 0 {
		return err
	}
	for k, row := range s.rows {
		copy(g.Data[k*g.Stride:], y.Data[row*y.Stride:][:y.Cols])
	}
	return nil
}

// Expand sets X to the whole solution for B, given its part X2 on the set. Any of the three may overlap.
func (s *Schur[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.check(x2, b); err != nil {
		return err
	}
	x2 = refine.Clone(x2)
	if err := refine.CheckFinite(x2); err != nil {
		return fmt.Errorf("on the Schur set, %w", err)
	}
	if err := s.partial.sweep(ctx, x, b, supernodal.Forward); err != nil || b.Cols == 0 {
		return err
	}
	for k, row := range s.rows {
		copy(x.Data[row*x.Stride:], x2.Data[k*x2.Stride:][:x2.Cols])
	}
	return s.partial.sweep(ctx, x, x, supernodal.Backward)
}

func (s *Schur[T]) check(onSet, b crs.Dense[T]) error {
	if !s.complete {
		return ErrNotFactored
	}
	if onSet.Rows != len(s.rows) || onSet.Cols != b.Cols {
		return &crs.ShapeError{Reason: fmt.Sprintf("the block on the Schur set is %d x %d, and the set and the right-hand side call for %d x %d",
			onSet.Rows, onSet.Cols, len(s.rows), b.Cols)}
	}
	if err := b.Validate(); err != nil {
		return err
	}
	return onSet.Validate()
}
