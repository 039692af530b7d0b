package engine

import (
	"context"
	"fmt"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Facts returns what the engine tells.
func (f *Factor[T]) Facts() (factor.Summary, error) {
	if err := f.hold(); err != nil {
		return factor.Summary{}, err
	}
	defer f.mu.RUnlock()
	return f.facts()
}

func (f *Factor[T]) facts() (factor.Summary, error) {
	if known := f.known.Load(); known != nil {
		return *known, nil
	}
	s, err := f.engine.Summary()
	if err == nil {
		f.known.Store(new(s))
	}
	return s, err
}

// Summary completes the facts, and judges them, as a part of the check.
func (f *Factor[T]) Summary(ctx context.Context) (factor.Summary, error) {
	nullRow, err := f.NullRow(ctx)
	if err != nil {
		return factor.Summary{}, err
	}
	if err := f.hold(); err != nil {
		return factor.Summary{}, err
	}
	defer f.mu.RUnlock()
	_, watch := Begin(ctx, f.Log, Checking)
	s, err := f.facts()
	f.end(watch, Lap{Adds: true, Failed: err != nil})
	if err != nil {
		return s, err
	}
	s.Rows, s.Cols = f.dims()
	s.Rank = min(s.Rows, s.Cols) - s.Nullity
	if f.changer != nil {
		f.changer.Describe(&s)
	}
	if s.Threads == 0 {
		s.Threads = f.Threads
	}
	if f.system.Hermitian {
		s.DeterminantSign, s.DeterminantPhase = 1-s.Inertia.Negative%2*2, float64(s.Inertia.Negative%2)*math.Pi
	}
	if s.Precision = "double"; scalar.IsSingle[T]() {
		s.Precision = "single"
	} else if f.approximator != nil && s.Fallback == "" {
		s.Precision = "mixed"
	}
	warn := func(kind factor.WarningKind, format string, args ...any) {
		s.Warnings = append(s.Warnings, factor.Warning{Kind: kind, Message: fmt.Sprintf(format, args...)})
	}
	if s.Fallback != "" {
		warn(factor.FellBack, "mixed precision fell back to a double factor: %s", s.Fallback)
	}
	if s.Pivoting.Replaced > 0 {
		warn(factor.Regularized, "the regularization replaced %d of the pivots, which had the wrong sign or were too small: the inertia and the determinant are of another matrix", s.Pivoting.Replaced)
	}
	if nullRow >= 0 {
		s.Warnings = append(s.Warnings, SingularWarning(nullRow, s.SmallestPivot))
	}
	return s, nil
}

// IsTiny reports whether the rounding errors of T can account for a pivot, which is a sum over up to n rows.
func IsTiny[T crs.Scalar](p factor.Pivot, n int) bool {
	return p.Ratio < min(float64(8*n+100)*scalar.Roundoff[T](), math.Sqrt(scalar.Roundoff[T]()))
}
