package cholesky

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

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
// It succeeds when the true residual is within [WithTolerance] of b, as they are or once equilibrated, and each row's
// is within it of that row's own scale. After a
// [*NotConvergedError], [ErrIndefinite] or the end of ctx, x and the result are those of the last iteration.
func (f *IncompleteFactor[T]) ConjugateGradients(ctx context.Context, a *crs.Matrix[T], x, b []T, opts ...Option) (Convergence, error) {
	c, tolerance := configure(opts), engine.Tolerance[T]()
	if c.tolerance != nil {
		tolerance = *c.tolerance
	}
	switch {
	case !(tolerance > 0) || !scalar.IsFinite(tolerance):
		return Convergence{}, fmt.Errorf("the tolerance is %g; expected a positive number", tolerance)
	case c.maxIterations < 0:
		return Convergence{}, fmt.Errorf("the iteration limit is %d; expected 0 or more", c.maxIterations)
	}
	return engine.Use(&f.cycle, "", func(e *incomplete.Engine[T]) (Convergence, error) {
		return f.iterate(ctx, e.U, refine.Hermitian(a, e.U.Triangle()), x, b, tolerance, c.maxIterations)
	})
}

func (f *IncompleteFactor[T]) iterate(ctx context.Context, u *incomplete.Factor[T], system refine.System[T], x, b []T, tolerance float64, maxIterations int) (Convergence, error) {
	if err := f.analysis.Check(system.Matrix.Pattern()); err != nil {
		return Convergence{}, err
	}
	if err := cmp.Or(system.Check(f.cycle.Threads), checkGuess(f.analysis.Len(), x, b)); err != nil {
		return Convergence{}, err
	}
	result, err := u.Iterate(ctx, refine.Checker[T]{System: system, Threads: f.cycle.Threads, Rowwise: true}, x, b, tolerance, maxIterations)
	c := Convergence{Iterations: len(result.History) - 1, Residual: result.Residual, History: result.History}
	switch {
	case err != nil || result.Outcome == incomplete.Converged:
		return c, err
	case result.Outcome == incomplete.Indefinite:
		return c, ErrIndefinite
	case result.Outcome == incomplete.Overflowed:
		return c, cmp.Or(system.CheckFinite(), ErrOverflow)
	}
	return c, &NotConvergedError{c.Iterations, c.Residual, tolerance, result.Outcome == incomplete.Stalled}
}

func checkGuess[T crs.Scalar](n int, x, b []T) error {
	if err := vectors.CheckShapes(n, n, vectors.Vector(x), vectors.Vector(b)); err != nil {
		return err
	}
	if err := vectors.CheckFinite(vectors.Vector(b)); err != nil {
		return err
	}
	for i, value := range x {
		if !scalar.IsFinite(value) {
			return fmt.Errorf("the first guess: %w", &crs.NotFiniteError{Row: i, Value: scalar.Complex(value)})
		}
	}
	return nil
}
