package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// MixedSteps of refinement reach double accuracy if each gains a factor of two.
	MixedSteps = 30
	// largeMatrix entries make a factor worth handing back to the system before its replacement is allocated.
	largeMatrix = 100_000
)

// Mixed is an [Approximator] over two engines: one in S, the single precision of T, for as long as its solves can be
// refined to double accuracy, and after that one in T. Only the second refuses a matrix.
type Mixed[T, S crs.Scalar] struct {
	Single  Engine[S]
	Double  Maker[T]
	Threads int
	// Vouched says that the first single factor has been found sound before.
	Vouched bool

	rounded  rounded[T, S]
	double   Engine[T]
	fallback string
}

// InUse is that of a [Relay].
func (m *Mixed[T, S]) InUse() Untyped {
	if m.double != nil {
		return m.double
	}
	return m.Single
}

// Factor stays in double precision once it has fallen back.
func (m *Mixed[T, S]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	if m.fallback != "" {
		return m.factorDouble(ctx, a)
	}
	single, fits := m.rounded.round(a, m.Threads)
	doubt := "the values do not fit in single precision"
	if fits {
		switch err = m.Single.Factor(ctx, single); {
		case err == nil:
			doubt, err = m.doubt(ctx, a)
		case !IsCutShort(ctx, err):
			doubt, err = "in single precision, "+err.Error(), nil
		}
	}
	if err != nil || doubt == "" {
		return err
	}
	if err := a.CheckFinite(); err != nil {
		return err
	}
	return m.FallBack(ctx, a, doubt)
}

// IsCutShort reports whether a call has ended in a way that says nothing of the matrix: memory or the disk has failed, or it
// was cancelled, perhaps on another rank alone.
func IsCutShort(ctx context.Context, err error) bool {
	_, tooLarge := errors.AsType[*crs.LimitError](err)
	_, ofDisk := errors.AsType[*factor.ScratchError](err)
	return tooLarge || ofDisk || ctx.Err() != nil || errors.Is(err, context.Canceled) || errors.Is(err, factor.ErrClosed)
}

// doubt returns why a single factor should not be used, or "". Its rounding errors must not decide the inertia, nor
// hide that the matrix is singular: the caller's right-hand sides may happen to be consistent, but a unit vector is not.
func (m *Mixed[T, S]) doubt(ctx context.Context, a refine.System[T]) (string, error) {
	if m.Vouched {
		m.Vouched = false
		return "", nil
	}
	s, err := m.Single.Summary()
	switch p := s.SmallestPivot; {
	case err != nil:
		return "", err
	case s.Pivoting.Replaced > 0:
		return "in single precision, the regularization had to replace pivots", nil
	case p.Ratio < refine.Target*scalar.Roundoff[S]():
		return fmt.Sprintf("the pivot of row %d is lost to rounding in single precision", p.Row+1), nil
	case !p.Tiny:
		return "", nil
	}
	rows, cols := a.Dims()
	x, b := crs.NewDense[T](cols, 1), crs.NewDense[T](rows, 1)
	b.Data[s.SmallestPivot.Row] = 1
	solve := func(ctx context.Context, x, b crs.Dense[T]) error { return m.Solve(ctx, x, b, Plain) }
	if err := solve(ctx, x, b); err != nil {
		return "", err
	}
	if r, err := checker(m, a, m.Threads).Refine(ctx, solve, x, b, MixedSteps); err != nil || !refine.Stalled[T](r) {
		return "", err
	}
	return fmt.Sprintf("refinement stalled on row %d, whose pivot is tiny in single precision", s.SmallestPivot.Row+1), nil
}

// Fallback is that of an [Approximator].
func (m *Mixed[T, S]) Fallback() string { return m.fallback }

// FallBack releases the single factor before it allocates the double one.
func (m *Mixed[T, S]) FallBack(ctx context.Context, a refine.System[T], reason string) error {
	m.rounded, m.fallback = rounded[T, S]{}, reason
	if err := m.Single.Close(); err != nil {
		return err
	}
	if shares, ok := a.Shares.(Rounder[S]); ok {
		shares.DropRounded()
	}
	if a.Stored() > largeMatrix {
		debug.FreeOSMemory()
	}
	return m.factorDouble(ctx, a)
}

func (m *Mixed[T, S]) factorDouble(ctx context.Context, a refine.System[T]) error {
	if m.double == nil {
		double, err := m.Double(ctx)
		if err != nil {
			return err
		}
		m.double = double
	}
	return m.double.Factor(ctx, a)
}

// Solve only approximates, until the fall back.
func (m *Mixed[T, S]) Solve(ctx context.Context, x, b crs.Dense[T], op Op) error {
	switch {
	case op >= Forward:
		return ErrNoTriangle
	case m.double != nil:
		return m.double.Solve(ctx, x, b, op)
	}
	return SolveRounded(x, b, m.rounded.largest, nil, func(x, b crs.Dense[S]) error { return m.Single.Solve(ctx, x, b, op) })
}

// Summary is that of the factor in use, and so has its precision. Only a double factor has a tiny pivot.
func (m *Mixed[T, S]) Summary() (factor.Summary, error) {
	s, err := m.InUse().Summary()
	s.Fallback, s.SmallestPivot.Tiny = m.fallback, s.SmallestPivot.Tiny && m.double != nil
	return s, err
}

// Work is that of the factor in use.
func (m *Mixed[T, S]) Work(phase Phase, columns int) Work { return m.InUse().Work(phase, columns) }

// Close closes what is still open.
func (m *Mixed[T, S]) Close() error {
	m.rounded = rounded[T, S]{}
	return cmp.Or(m.Single.Close(), m.InUse().Close())
}
