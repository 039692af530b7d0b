package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Solve sets X = inv(op(A)) B, where the two may overlap. It refines only for an [Approximator].
func (f *Factor[T]) Solve(ctx context.Context, x, b crs.Dense[T], op Op) error {
	if f.approximator != nil && op < Forward {
		_, err := f.SolveRefined(ctx, x, b, op, f.Steps)
		return err
	}
	if err := f.hold(); err != nil {
		return err
	}
	defer f.mu.RUnlock()
	ctx, watch := Begin(ctx, f.Log, Solving)
	err := f.checkShapes(x, b, op)
	if err == nil {
		err = Apply(ctx, f.engine, x, b, op)
	}
	f.end(watch, Lap{Columns: b.Cols, Failed: err != nil || op >= Forward})
	return err
}

func (f *Factor[T]) checkShapes(x, b crs.Dense[T], op Op) error {
	rows, cols := f.dims()
	if op == Adjoint || op == Transposed {
		rows, cols = cols, rows
	}
	return vectors.CheckShapes(rows, cols, x, b)
}

// Apply solves for blocks of the right shapes. A bad entry of B shows in X, so B is searched only then, unless the
// solve is about to overwrite it.
func Apply[T crs.Scalar](ctx context.Context, e Engine[T], x, b crs.Dense[T], op Op) error {
	overwrites := vectors.Overlap(x, b)
	if overwrites || op == Transposed {
		if err := vectors.CheckFinite(b); err != nil {
			return err
		}
	}
	if op == Transposed && scalar.IsComplex[T]() { // inv(A^T) b = conj(inv(A') conj(b))
		b = vectors.Clone(b)
		vectors.Conjugate(b)
		defer vectors.Conjugate(x)
	} else if overwrites && (&x.Data[0] != &b.Data[0] || x.Rows != b.Rows || x.Stride != b.Stride) {
		b = vectors.Clone(b)
	}
	if op == Transposed {
		op = Adjoint
	}
	err := e.Solve(ctx, x, b, op)
	if errors.Is(err, factor.ErrOverflow) && !overwrites {
		if err := vectors.CheckFinite(b); err != nil {
			return err
		}
	}
	return err
}

// SolveRefined is Solve, followed by at most so many steps of refinement. If those do not bring an [Approximator] to
// full accuracy it falls back, and so may give any error of a factorization.
func (f *Factor[T]) SolveRefined(ctx context.Context, x, b crs.Dense[T], op Op, maxSteps int) (r factor.Refinement, err error) {
	ctx, watch := Begin(ctx, f.Log, Solving)
	r, checking, stalled, err := f.iterate(ctx, x, &b, op, maxSteps)
	if stalled {
		if err = f.FallBackAfter(ctx, r); err == nil {
			r, checking, _, err = f.iterate(ctx, x, &b, op, maxSteps)
		}
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if r.Steps > 0 {
		checking = 0
	}
	f.end(watch, Lap{Columns: b.Cols, Refinements: r.Steps, Aside: checking, Failed: err != nil})
	if checking > 0 && err == nil {
		watch.Add(Lap{Phase: Checking, Elapsed: checking, Adds: true, Columns: b.Cols, Counter: (*counter[T])(f)})
	}
	return r, err
}

// iterate solves and refines, and tells how long the second took. It replaces right-hand sides that overlap X by a copy.
func (f *Factor[T]) iterate(ctx context.Context, x crs.Dense[T], rhs *crs.Dense[T], op Op, maxSteps int) (r factor.Refinement, refining time.Duration, stalled bool, err error) {
	if err := f.hold(); err != nil {
		return r, 0, false, err
	}
	defer f.mu.RUnlock()
	if err := f.checkShapes(x, *rhs, op); err != nil {
		return r, 0, false, err
	}
	if vectors.Overlap(x, *rhs) {
		*rhs = vectors.Clone(*rhs)
	}
	b, approximates := *rhs, f.approximator != nil && f.approximator.Fallback() == ""
	if approximates { // and so hides a bad entry
		err = vectors.CheckFinite(b)
	}
	var solved, done bool
	if err == nil && approximates {
		if r, solved, done, err = f.polish(ctx, x, b, op, false, maxSteps); done {
			return r, 0, false, err
		}
	}
	if err == nil && !solved {
		err = Apply(ctx, f.engine, x, b, op)
	}
	if err != nil {
		return r, 0, false, err
	}
	start, steps := clock(), r.Steps
	r, err = f.refine(ctx, x, b, op, maxSteps-steps)
	r.Steps += steps
	return r, clock() - start, err == nil && approximates && refine.Stalled[T](r), err
}

func (f *Factor[T]) refine(ctx context.Context, x, b crs.Dense[T], op Op, maxSteps int) (factor.Refinement, error) {
	if own, ok := f.engine.(Refiner[T]); ok {
		return own.Refine(ctx, f.system, x, b, op, maxSteps)
	}
	first, _, done, err := f.polish(ctx, x, b, op, true, maxSteps)
	if done || err != nil {
		return first, err
	}
	r, err := f.checker(op).Refine(ctx, func(ctx context.Context, d, r crs.Dense[T]) error { return Apply(ctx, f.engine, d, r, op) }, x, b, maxSteps-first.Steps)
	r.Steps += first.Steps
	return r, err
}

// FallBackAfter has an [Approximator] fall back, whose refinement has stalled so.
func (f *Factor[T]) FallBackAfter(ctx context.Context, r factor.Refinement) error {
	return f.fallBack(ctx, stallReason(r))
}

// fallBack does nothing if another goroutine has fallen back, or lost the factor, since the stall.
func (f *Factor[T]) fallBack(ctx context.Context, reason string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state != whole || f.approximator.Fallback() != "" {
		return nil
	}
	f.state = failed
	return f.conclude(ctx, f.system, f.approximator.FallBack(ctx, f.system, reason))
}

// Refine measures a caller's solution of op(A) X = B, and improves it by at most so many steps. That counts as solving if it
// takes any, and else as checking.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], op Op, maxSteps int) (r factor.Refinement, err error) {
	if err := f.hold(); err != nil {
		return r, err
	}
	defer f.mu.RUnlock()
	if err := f.checkShapes(x, b, op); err != nil {
		return r, err
	}
	if vectors.Overlap(x, b) {
		if &x.Data[0] == &b.Data[0] {
			return r, &crs.ShapeError{Reason: "refinement needs the right-hand side apart from the solution"}
		}
		b = vectors.Clone(b)
	}
	ctx, watch := Begin(ctx, f.Log, Checking)
	_, polished := Offered[Polished](f.engine)
	if !polished { // else this pass would take as long as a step, and a bad entry shows in the error
		err = vectors.CheckFinite(b)
	}
	if err == nil {
		r, err = f.refine(ctx, x, b, op, maxSteps)
	}
	if polished && err == nil && math.IsInf(r.BackwardError, 1) {
		err = vectors.CheckFinite(b)
	}
	lap := Lap{Adds: true, Columns: b.Cols, Refinements: r.Steps, Failed: err != nil}
	if r.Steps > 0 {
		lap.Phase = Solving
	}
	f.end(watch, lap)
	return r, err
}

// Condition estimates the condition number in the 1-norm, as a part of the check. It is +Inf if it overflows.
func (f *Factor[T]) Condition(ctx context.Context) (float64, error) {
	if err := f.hold(); err != nil {
		return 0, err
	}
	system := f.system
	f.lent.Store(true)
	f.mu.RUnlock() // a solve may have to fall back
	if rows, cols := system.Dims(); rows != cols {
		return 0, fmt.Errorf("%w: only a square matrix has this condition number; the summary's reason gives a rough one", errors.ErrUnsupported)
	}
	ctx, watch := Begin(ctx, f.Log, Checking)
	estimate, err := system.Condition(ctx, f.solveUnrecorded(Plain), f.solveUnrecorded(Adjoint))
	if errors.Is(err, factor.ErrOverflow) {
		estimate, err = math.Inf(1), nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	f.end(watch, Lap{Adds: true, Failed: err != nil})
	return estimate, err
}

// solveUnrecorded returns a solve that is as accurate as the factor can make it.
func (f *Factor[T]) solveUnrecorded(op Op) refine.Solver[T] {
	return func(ctx context.Context, x, b crs.Dense[T]) error {
		return f.Solve(context.WithValue(ctx, unrecordedKey{}, true), x, b, op)
	}
}
