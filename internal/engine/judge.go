package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Whether a solution passes its check, and whether its matrix is singular to rounding.

func checker[T crs.Scalar](e Untyped, a refine.System[T], threads int) refine.Checker[T] {
	if paged, ok := Offered[interface{ behind() Untyped }](e); ok {
		e = paged.behind()
	}
	scaler, _ := Offered[refine.Scaler](e)
	return refine.Checker[T]{System: a, Threads: threads, Scaler: scaler}
}

func (f *Factor[T]) checker(op Op) refine.Checker[T] {
	c := checker(f.engine, f.system, f.Threads)
	if c.Space = &f.space; op != Plain {
		return c.Transposed(op == Adjoint)
	}
	return c
}

// Tolerance returns the backward error up to which a solution of type T passes its check.
func Tolerance[T crs.Scalar]() float64 {
	if scalar.IsSingle[T]() {
		return 1e-4
	}
	return 1e-10
}

// Judge returns a [*factor.AccuracyError] for a solution that fails its check. A large componentwise error is only a
// doubt, unless refinement should have removed it.
func Judge(r factor.Refinement, tolerance float64, refinable bool) (doubt string, err error) {
	switch {
	case !(r.BackwardError <= tolerance):
		return "", &factor.AccuracyError{BackwardError: r.BackwardError, Tolerance: tolerance}
	case r.ComponentwiseError <= tolerance:
		return "", nil
	case refinable:
		return "", &factor.AccuracyError{BackwardError: r.ComponentwiseError, Tolerance: tolerance, Componentwise: true}
	}
	return fmt.Sprintf("the componentwise backward error is %.2e, over %.0e: small entries of the solution may have few correct digits", r.ComponentwiseError, tolerance), nil
}

// Judge is that function for a solution by this factor. Refinement promises little in single precision, and nothing for
// a singular matrix.
func (f *Factor[T]) Judge(ctx context.Context, r factor.Refinement, refined bool) (doubt string, err error) {
	if doubt, err = Judge(r, Tolerance[T](), false); doubt == "" || !refined || scalar.IsSingle[T]() {
		return doubt, err
	}
	nullRow, err := f.NullRow(ctx)
	if err != nil {
		return "", err
	}
	return Judge(r, Tolerance[T](), nullRow < 0)
}

// CheckRange returns a [*factor.InconsistentError] if the matrix is singular to rounding, and cannot give a column of B.
func (f *Factor[T]) CheckRange(ctx context.Context, x, b crs.Dense[T], op Op) error {
	projector, projects := f.engine.(Projector[T])
	if nullRow, err := f.NullRow(ctx); err != nil || nullRow < 0 && !projects {
		return err
	}
	if err := f.hold(); err != nil {
		return err
	}
	defer f.mu.RUnlock()
	_, watch := Begin(ctx, f.Log, Checking)
	defer f.end(watch, Lap{Adds: true})
	if !projects {
		return f.checker(op).CheckRange(x, b, 0)
	}
	err := f.checker(op).CheckRange(x, b, Tolerance[T]())
	if outside, ok := errors.AsType[*factor.InconsistentError](err); ok {
		column := vectors.Clone(vectors.Columns(b, outside.Column, outside.Column+1))
		if op == Transposed {
			vectors.Conjugate(column)
		}
		outside.Distance = projector.Distance(column)
	}
	return err
}

// errStalled ends a probe that an approximate factor cannot answer.
var errStalled = errors.New("refinement stalled on a random right-hand side")

// NullRow is [refine.Checker.NullRow], once for each factorization, as a part of the check. An [Approximator] may fall back.
func (f *Factor[T]) NullRow(ctx context.Context) (int, error) {
	if known := f.nullRow.Load(); known != 0 {
		return int(known - 2), nil
	}
	ctx, watch := Begin(ctx, f.Log, Checking)
	row, err := f.probe(ctx)
	if errors.Is(err, errStalled) {
		if err = f.fallBack(ctx, err.Error()); err == nil {
			row, err = f.probe(ctx)
		}
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	f.end(watch, Lap{Adds: true, Failed: err != nil})
	return row, err
}

func (f *Factor[T]) probe(ctx context.Context) (int, error) {
	if err := f.hold(); err != nil {
		return 0, err
	}
	defer f.mu.RUnlock()
	if _, knowsRank := f.engine.(Refiner[T]); knowsRank {
		return -1, nil
	}
	row, err := f.checker(Plain).NullRow(ctx, f.probeSolver(Plain), f.probeSolver(Adjoint))
	if err == nil {
		f.nullRow.Store(int64(row) + 2)
	}
	return row, err
}

func (f *Factor[T]) probeSolver(op Op) refine.Solver[T] {
	return func(ctx context.Context, x, b crs.Dense[T]) error {
		if f.approximator == nil || f.approximator.Fallback() != "" {
			return f.engine.Solve(ctx, x, b, op)
		}
		b = vectors.Clone(b)
		if err := f.engine.Solve(ctx, x, b, op); err != nil {
			return err
		}
		if r, err := f.refine(ctx, x, b, op, MixedSteps); err != nil || !refine.Stalled[T](r) {
			return err
		}
		return errStalled
	}
}

// SingularWarning names a tiny pivot if there is one, and else the row where a null vector is largest.
func SingularWarning(nullRow int, p factor.Pivot) factor.Warning {
	sign := fmt.Sprintf("a vector that is largest in row %d is nearly null", nullRow+1)
	if p.Tiny {
		sign = fmt.Sprintf("the pivot of row %d is tiny, %.3g, or %.1e after scaling", p.Row+1, p.Value, p.Ratio)
	}
	return factor.Warning{Kind: factor.Singular, Message: sign + ": the matrix is singular to rounding, and the solution may have no correct digit"}
}

func stallReason(r factor.Refinement) string {
	return fmt.Sprintf("refinement stalled at a backward error of %.2g", max(r.BackwardError, r.ComponentwiseError))
}

// Scales returns those of the rows and the columns under which a whole factor is judged.
func (f *Factor[T]) Scales() (rows, columns []float64) {
	f.share()
	defer f.mu.RUnlock()
	c := f.checker(Plain)
	return c.Scales()
}
