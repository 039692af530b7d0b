// Package mixed solves to double accuracy with a factor in single precision, by iterative refinement, and replaces
// that factor with a double one when it does not serve. It works with any factorization.
package mixed

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// Double is a type in double precision.
type Double interface{ float64 | complex128 }

// A Factor is a factorization in one precision.
type Factor[S scalar.Number] interface {
	SolveMany(ctx context.Context, x, b crs.Dense[S]) error
	Refactorize(ctx context.Context, a *crs.Matrix[S]) error
}

// A Build factors a matrix. It returns the factor twice: F is its methods that do not depend on the precision.
type Build[S scalar.Number, F any] func(ctx context.Context, a *crs.Matrix[S]) (Factor[S], F, error)

// A Method is one kind of factorization, in each precision.
type Method[T Double, F any] struct {
	Real    Build[float32, F]
	Complex Build[complex64, F]
	Double  Build[T, F]
	// Doubt returns why a single factor should not be used, such as a pivot that may have the wrong sign, or "".
	Doubt func(F) string
	// Suspect, if not nil, returns a row whose pivot may be noise, or -1. The factor must then solve for its unit vector:
	// a singular matrix cannot, whereas the caller's right-hand sides may happen to be consistent.
	Suspect func(F) int
	// NotFactored is the error of a solver whose last factorization failed.
	NotFactored error
}

const (
	// DefaultSteps of refinement reach double accuracy if each gains a factor of two.
	DefaultSteps = 30
	// accepted is the backward error, in units of roundoff, up to which refinement has not stalled. It is over
	// refine.Target because the residual of a long row has rounding errors of its own.
	accepted = 5 * refine.Target
	// largeMatrix entries make a factor worth handing back to the system before its replacement is allocated.
	largeMatrix = 100_000
)

// A Solver holds a single or a double factor of a matrix. It is safe for concurrent use.
type Solver[T Double, F any] struct {
	method            Method[T, F]
	maxSteps, threads int

	mu       sync.RWMutex
	system   refine.System[T] // its Matrix is nil unless there is a factor
	single   singleFactor[T, F]
	double   Factor[T]
	facts    F
	fallback string
}

// New factors a matrix. A solve takes at most maxSteps of refinement before it falls back.
func New[T Double, F any](ctx context.Context, method Method[T, F], system refine.System[T], maxSteps, threads int) (*Solver[T, F], error) {
	s := &Solver[T, F]{method: method, maxSteps: maxSteps, threads: threads}
	if scalar.IsComplex[T]() {
		s.single = &rounded[T, complex64, F]{build: method.Complex}
	} else {
		s.single = &rounded[T, float32, F]{build: method.Real}
	}
	if err := s.factorize(ctx, system); err != nil {
		return nil, err
	}
	return s, nil
}

// Refactorize factors new values, unless check refuses their pattern. A solver that fell back stays in double.
func (s *Solver[T, F]) Refactorize(ctx context.Context, a *crs.Matrix[T], check func(*crs.Pattern) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.system.Matrix = nil
	if err := check(a.Pattern()); err != nil {
		return err
	}
	return s.factorize(ctx, refine.System[T]{Matrix: a, Triangle: s.system.Triangle})
}

func (s *Solver[T, F]) factorize(ctx context.Context, system refine.System[T]) error {
	if s.single == nil {
		return s.factorizeDouble(ctx, system)
	}
	if err := system.Check(s.threads); err != nil {
		return err
	}
	facts, err := s.single.Factorize(ctx, system)
	var limit *crs.LimitError
	switch {
	case err == nil:
		if doubt := s.method.Doubt(facts); doubt != "" {
			return s.fallBack(ctx, system, doubt)
		}
		return s.accept(ctx, system, facts)
	case ctx.Err() != nil, errors.As(err, &limit):
		return err
	case errors.Is(err, errRange):
		return s.fallBack(ctx, system, err.Error())
	}
	return s.fallBack(ctx, system, "in single precision, "+err.Error())
}

// accept takes a single factor into use, unless it fails on its suspect row.
func (s *Solver[T, F]) accept(ctx context.Context, system refine.System[T], facts F) error {
	row := -1
	if s.method.Suspect != nil {
		row = s.method.Suspect(facts)
	}
	if row >= 0 {
		n, _ := system.Matrix.Dims()
		b := crs.NewDense[T](n, 1)
		b.Data[row] = 1
		_, _, stalled, err := s.iterate(ctx, system, crs.NewDense[T](n, 1), b, DefaultSteps)
		if err != nil {
			return err
		}
		if stalled {
			return s.fallBack(ctx, system, fmt.Sprintf("refinement stalled on row %d, whose pivot is tiny in single precision", row+1))
		}
	}
	s.system, s.facts = system, facts
	return nil
}

func (s *Solver[T, F]) fallBack(ctx context.Context, system refine.System[T], reason string) error {
	var none F
	s.system.Matrix, s.single, s.facts, s.fallback = nil, nil, none, reason
	if system.Matrix.NNZ() > largeMatrix {
		debug.FreeOSMemory()
	}
	return s.factorizeDouble(ctx, system)
}

func (s *Solver[T, F]) factorizeDouble(ctx context.Context, system refine.System[T]) error {
	if s.double == nil {
		double, facts, err := s.method.Double(ctx, system.Matrix)
		if err != nil {
			return err
		}
		s.double, s.facts = double, facts
	} else if err := s.double.Refactorize(ctx, system.Matrix); err != nil {
		return err
	}
	s.system = system
	return nil
}

// Fallback returns why the single factor was given up, or "".
func (s *Solver[T, F]) Fallback() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.fallback
}

// Facts returns the factor in use, and the matrix.
func (s *Solver[T, F]) Facts() (facts F, system refine.System[T], err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.system.Matrix == nil {
		return facts, system, s.method.NotFactored
	}
	return s.facts, s.system, nil
}

// Solve sets X = inv(A) B, and returns the steps of refinement and the backward error. X and B may overlap.
func (s *Solver[T, F]) Solve(ctx context.Context, x, b crs.Dense[T]) (steps int, backwardError float64, err error) {
	if err := refine.CheckShapes(b.Rows, x, b); err != nil {
		return 0, 0, err
	}
	if refine.Overlap(x, b) {
		b = refine.Clone(b)
	}
	steps, backwardError, stalled, err := s.try(ctx, x, b)
	if !stalled {
		return steps, backwardError, err
	}
	if err := s.giveUp(ctx, fmt.Sprintf("refinement stalled at a backward error of %.2g", backwardError)); err != nil {
		return steps, backwardError, err
	}
	steps, backwardError, _, err = s.try(ctx, x, b)
	return steps, backwardError, err
}

func (s *Solver[T, F]) try(ctx context.Context, x, b crs.Dense[T]) (steps int, backwardError float64, stalled bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.system.Matrix == nil {
		return 0, 0, false, s.method.NotFactored
	}
	n, _ := s.system.Matrix.Dims()
	if err := refine.CheckShapes(n, x, b); err != nil {
		return 0, 0, false, err
	}
	if err := refine.CheckFinite(b); err != nil {
		return 0, 0, false, err
	}
	return s.iterate(ctx, s.system, x, b, s.maxSteps)
}

func (s *Solver[T, F]) iterate(ctx context.Context, system refine.System[T], x, b crs.Dense[T], maxSteps int) (steps int, backwardError float64, stalled bool, err error) {
	refine.Copy(x, b)
	if err := s.approximate(ctx, x); err != nil {
		return 0, 0, false, err
	}
	steps, backwardError, err = system.Refine(ctx, s.approximate, x, b, maxSteps, s.threads)
	return steps, backwardError, err == nil && s.single != nil && backwardError > accepted*scalar.Roundoff[T](), err
}

func (s *Solver[T, F]) approximate(ctx context.Context, r crs.Dense[T]) error {
	if s.single != nil {
		return s.single.Solve(ctx, r)
	}
	return s.double.SolveMany(ctx, r, r)
}

// giveUp falls back, unless another goroutine has, or has lost the factor, since the stall.
func (s *Solver[T, F]) giveUp(ctx context.Context, reason string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.single == nil || s.system.Matrix == nil {
		return nil
	}
	return s.fallBack(ctx, s.system, reason)
}
