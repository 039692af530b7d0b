package cholesky

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/mixed"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A MixedLDL is to an [LDL] what a [Mixed] is to a [Factor]: it is in single precision for as long as its solves can be
// refined to double accuracy. What it tells of the pivots is of the factor in use, and so has its precision.
type MixedLDL[T float64 | complex128] struct {
	mixedSolver[T, indefiniteFacts]
}

// indefiniteFacts is what an [LDL] tells in the same way in any precision.
type indefiniteFacts interface {
	summary() (indefiniteSummary, error)
}

// FactorizeMixedLDL is [FactorizeLDL] in mixed precision. Only a double factor refuses a matrix as singular.
func FactorizeMixedLDL[T float64 | complex128](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*MixedLDL[T], error) {
	solver, err := newMixed(ctx, a, opts, indefiniteMethod[T])
	if err != nil {
		return nil, err
	}
	return &MixedLDL[T]{solver}, nil
}

func indefiniteMethod[T mixed.Double](single, double []Option) mixed.Method[T, indefiniteFacts] {
	return mixed.Method[T, indefiniteFacts]{Real: buildIndefinite[float32](single), Complex: buildIndefinite[complex64](single),
		Double: buildIndefinite[T](double), Doubt: doubtIndefinite, Suspect: suspectIndefinite}
}

func buildIndefinite[S crs.Scalar](opts []Option) mixed.Build[S, indefiniteFacts] {
	return func(ctx context.Context, a *crs.Matrix[S]) (mixed.Factor[S], indefiniteFacts, error) {
		f, err := FactorizeLDL(ctx, a, opts...)
		return f, f, err
	}
}

// doubtIndefinite keeps rounding errors from deciding the inertia.
func doubtIndefinite(f indefiniteFacts) string {
	switch s, _ := f.summary(); {
	case s.pivoting.Replaced > 0:
		return "in single precision, the regularization had to replace pivots"
	case s.least.Ratio < refine.Target*scalar.Roundoff[float32]():
		return fmt.Sprintf("the pivot of row %d is lost to rounding in single precision", s.least.Row+1)
	}
	return ""
}

func suspectIndefinite(f indefiniteFacts) int {
	if s, _ := f.summary(); s.least.Tiny {
		return s.least.Row
	}
	return -1
}

func (m *MixedLDL[T]) summary() (indefiniteSummary, error) {
	f, _, err := m.solver.Facts()
	if err != nil {
		return indefiniteSummary{}, err
	}
	return f.summary()
}

// Inertia is [LDL.Inertia].
func (m *MixedLDL[T]) Inertia() (Inertia, error) {
	s, err := m.summary()
	return s.inertia, err
}

// LogDet is [LDL.LogDet].
func (m *MixedLDL[T]) LogDet() (logDet float64, sign int, err error) {
	s, err := m.summary()
	return s.logDet, s.sign(), err
}

// SmallestPivot is [LDL.SmallestPivot]. Only a double factor has a tiny pivot.
func (m *MixedLDL[T]) SmallestPivot() (Pivot, error) {
	s, err := m.summary()
	s.least.Tiny = err == nil && s.least.Ratio < tinyRatio[T](m.analysis.Len())
	return s.least, err
}

// Pivoting is [LDL.Pivoting].
func (m *MixedLDL[T]) Pivoting() (Pivoting, error) {
	s, err := m.summary()
	return s.pivoting, err
}
