package cholesky

import (
	"context"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/mixed"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A Mixed is a Cholesky factor in single precision, in half the memory and time of a [Factor], whose solves are
// refined to double accuracy. When that cannot work it replaces the factor with a double one, for good, and
// [Mixed.Fallback] says why. Its methods are safe for concurrent use.
//
// Every solve reads the matrix, so its values must stay as they are until the next refactorization.
type Mixed[T float64 | complex128] struct {
	mixedSolver[T, definiteFacts]
}

// definiteFacts is what a [Factor] tells in the same way in any precision.
type definiteFacts interface {
	LogDet() (float64, error)
	SmallestPivot() (Pivot, error)
}

// FactorizeMixed is [Factorize] in mixed precision. Only a double factor refuses a matrix as not positive definite.
func FactorizeMixed[T float64 | complex128](ctx context.Context, a *crs.Matrix[T], opts ...Option) (*Mixed[T], error) {
	solver, err := newMixed(ctx, a, opts, func(single, double []Option) mixed.Method[T, definiteFacts] {
		return mixed.Method[T, definiteFacts]{Real: buildDefinite[float32](single), Complex: buildDefinite[complex64](single),
			Double: buildDefinite[T](double), Doubt: doubtDefinite, Suspect: suspectDefinite}
	})
	if err != nil {
		return nil, err
	}
	return &Mixed[T]{solver}, nil
}

func buildDefinite[S crs.Scalar](opts []Option) mixed.Build[S, definiteFacts] {
	return func(ctx context.Context, a *crs.Matrix[S]) (mixed.Factor[S], definiteFacts, error) {
		f, err := Factorize(ctx, a, opts...)
		return f, f, err
	}
}

// doubtDefinite keeps a matrix that is not positive definite from passing as one on its rounding errors.
func doubtDefinite(f definiteFacts) string {
	if p, _ := f.SmallestPivot(); p.Ratio < refine.Target*scalar.Roundoff[float32]() {
		return fmt.Sprintf("the pivot of row %d is lost to rounding in single precision", p.Row+1)
	}
	return ""
}

func suspectDefinite(f definiteFacts) int {
	if p, _ := f.SmallestPivot(); p.Tiny {
		return p.Row
	}
	return -1
}

// LogDet is [Factor.LogDet] of the factor in use, and so has its precision.
func (m *Mixed[T]) LogDet() (float64, error) {
	f, _, err := m.solver.Facts()
	if err != nil {
		return 0, err
	}
	return f.LogDet()
}

// SmallestPivot is [Factor.SmallestPivot] of the factor in use. Only a double factor has a tiny pivot.
func (m *Mixed[T]) SmallestPivot() (Pivot, error) {
	f, _, err := m.solver.Facts()
	if err != nil {
		return Pivot{}, err
	}
	p, err := f.SmallestPivot()
	p.Tiny = p.Ratio < tinyRatio[T](m.analysis.Len())
	return p, err
}

// WithRefinementSteps sets the most steps of refinement that a solve in mixed precision takes before it falls back.
// The default is 30.
func WithRefinementSteps(n int) Option { return func(c *config) { c.refinementSteps = &n } }

// mixedSolver holds the methods that all factorizations in mixed precision share.
type mixedSolver[T mixed.Double, F any] struct {
	analysis *Analysis
	solver   *mixed.Solver[T, F]
}

// newMixed analyzes a matrix once, and factors it by a method that is given the options for each precision.
func newMixed[T mixed.Double, F any](ctx context.Context, a *crs.Matrix[T], opts []Option, method func(single, double []Option) mixed.Method[T, F]) (m mixedSolver[T, F], err error) {
	c, steps := configure(opts), mixed.DefaultSteps
	if c.refinementSteps != nil {
		steps = *c.refinementSteps
	}
	if m.analysis, err = c.analysisFor(ctx, a.Pattern()); err != nil {
		return m, err
	}
	// Symmetry is checked once, on the doubles.
	single := append(slices.Clone(opts), WithAnalysis((*Analysis)(m.analysis.inner().AsTriangle())))
	chosen := method(single, append(slices.Clone(opts), WithAnalysis(m.analysis)))
	chosen.NotFactored = ErrNotFactored
	m.solver, err = mixed.New(ctx, chosen, refine.System[T]{Matrix: a, Triangle: m.analysis.inner().Triangle()}, steps, c.threads)
	return m, err
}

// Analysis returns the analysis that the factor was made on.
func (m *mixedSolver[T, F]) Analysis() *Analysis { return m.analysis }

// Refactorize is [Factor.Refactorize], in the precision that is in use.
func (m *mixedSolver[T, F]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return m.solver.Refactorize(ctx, a, m.analysis.Check)
}

// Solve sets x = inv(A) b, to double accuracy. The two may overlap. If refinement stalls, it factors the matrix in double
// precision, and so may return any error of a factorization.
func (m *mixedSolver[T, F]) Solve(x, b []T) error {
	return m.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is Solve for each column of B.
func (m *mixedSolver[T, F]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	_, err := m.SolveRefined(ctx, x, b)
	return err
}

// SolveRefined is SolveMany, and tells how good the solution is.
func (m *mixedSolver[T, F]) SolveRefined(ctx context.Context, x, b crs.Dense[T]) (r Refinement, err error) {
	r.Steps, r.BackwardError, err = m.solver.Solve(ctx, x, b)
	return r, err
}

// Fallback returns the reason for which the factor is in double precision, or "" while it is in single.
// The wording is for people, and may change.
func (m *mixedSolver[T, F]) Fallback() string { return m.solver.Fallback() }

// Condition is [Factor.Condition].
func (m *mixedSolver[T, F]) Condition(ctx context.Context) (float64, error) {
	_, system, err := m.solver.Facts()
	if err != nil {
		return 0, err
	}
	return condition(ctx, system, func(ctx context.Context, r crs.Dense[T]) error { return m.SolveMany(ctx, r, r) })
}
