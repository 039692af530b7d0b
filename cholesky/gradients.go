package cholesky

import (
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// WithTolerance ends conjugate gradients at this relative residual. The default is 1e-10, or 1e-4 in single precision.
func WithTolerance(tolerance float64) Option {
	return func(c *config) { c.incomplete.tolerance = &tolerance }
}

// WithMaxIterations limits conjugate gradients. The default is 10000.
func WithMaxIterations(n int) Option { return func(c *config) { c.incomplete.maxIterations = &n } }

// A Convergence tells how conjugate gradients went. Residuals are |b - Ax| / |b|, in the 2-norm.
type Convergence struct {
	Iterations int
	// Residual is that of the x returned, computed from A.
	Residual float64
	// History holds the residual at the start and after each iteration, as the method's recurrence gives it.
	// The last entry is Residual.
	History []float64

	_ struct{}
}

// A NotConvergedError reports conjugate gradients that ended over their tolerance.
type NotConvergedError struct {
	Iterations          int
	Residual, Tolerance float64
	// Stalled says that rounding errors stopped the residual before the limit did: more iterations would not help.
	Stalled bool
}

func (e *NotConvergedError) Error() string {
	how := "did not converge"
	if e.Stalled {
		how = "stalled"
	}
	return fmt.Sprintf("conjugate gradients %s: the relative residual is %.2e at iteration %d, and the tolerance is %.3g",
		how, e.Residual, e.Iterations, e.Tolerance)
}

// ErrIndefinite is the error of conjugate gradients that have met a proof that the matrix is not positive definite.
var ErrIndefinite = errors.New("the matrix is not positive definite: conjugate gradients found a direction p with p'Ap <= 0")

// ConjugateGradients solves A x = b with f as the preconditioner. It starts from the x given, so pass zeros for want
// of a guess. The matrix has the factor's pattern, and may have other values than those factored.
//
// It succeeds when the true residual, and with it the backward error, is within [WithTolerance]. After a
// [*NotConvergedError], [ErrIndefinite] or the end of ctx, x and the result are those of the last iteration.
func (f *IncompleteFactor[T]) ConjugateGradients(ctx context.Context, a *crs.Matrix[T], x, b []T, opts ...Option) (Convergence, error) {
	tolerance, maxIterations, err := stoppingRule[T](configure(opts).incomplete)
	if err != nil {
		return Convergence{}, err
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if !f.factored {
		return Convergence{}, ErrNotFactored
	}
	system, err := f.systemOf(a)
	if err == nil {
		err = checkGuess(f.analysis.Len(), x, b)
	}
	if err != nil {
		return Convergence{}, err
	}
	result, err := f.factor.Iterate(ctx, a.Values(), x, b, tolerance, maxIterations)
	c := Convergence{Iterations: len(result.History) - 1, Residual: result.Residual, History: result.History}
	switch {
	case err != nil || result.Outcome == incomplete.Converged:
		return c, err
	case result.Outcome == incomplete.Indefinite:
		return c, ErrIndefinite
	case result.Outcome == incomplete.Overflowed:
		if err := system.CheckFinite(); err != nil {
			return c, err
		}
		return c, ErrOverflow
	}
	return c, &NotConvergedError{c.Iterations, c.Residual, tolerance, result.Outcome == incomplete.Stalled}
}

func stoppingRule[T crs.Scalar](c incompleteConfig) (tolerance float64, maxIterations int, err error) {
	tolerance, maxIterations = 1e-10, incomplete.DefaultMaxIterations
	if scalar.IsSingle[T]() {
		tolerance = 1e-4
	}
	if c.tolerance != nil {
		tolerance = *c.tolerance
	}
	if c.maxIterations != nil {
		maxIterations = *c.maxIterations
	}
	switch {
	case !(tolerance > 0) || !scalar.IsFinite(tolerance):
		err = fmt.Errorf("the tolerance is %g; expected a positive number", tolerance)
	case maxIterations < 0:
		err = fmt.Errorf("the iteration limit is %d; expected 0 or more", maxIterations)
	}
	return tolerance, maxIterations, err
}

func checkGuess[T crs.Scalar](n int, x, b []T) error {
	if err := refine.CheckShapes(n, refine.Vector(x), refine.Vector(b)); err != nil {
		return err
	}
	if err := refine.CheckFinite(refine.Vector(b)); err != nil {
		return err
	}
	for i, value := range x {
		if !scalar.IsFinite(value) {
			return fmt.Errorf("the first guess: %w", &crs.NotFiniteError{Row: i, Value: scalar.Complex(value)})
		}
	}
	return nil
}
