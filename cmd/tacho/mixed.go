package main

import (
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A mixedFactor is any factorization in mixed precision.
type mixedFactor[T crs.Scalar] interface {
	cholesky.Solver[T]
	Refactorize(ctx context.Context, a *crs.Matrix[T]) error
	SolveRefined(ctx context.Context, x, b crs.Dense[T]) (cholesky.Refinement, error)
	Fallback() string
}

// cholMixed is cholOnCPU for --precision mixed.
func cholMixed[T crs.Scalar](ctx context.Context, j *job[T]) error {
	if j, ok := any(j).(*job[float64]); ok {
		return cholMixedIn(ctx, j)
	}
	return cholMixedIn(ctx, any(j).(*job[complex128]))
}

func cholMixedIn[T float64 | complex128](ctx context.Context, j *job[T]) error {
	f, err := solveMixed(ctx, j, cholesky.FactorizeMixed[T])
	if err != nil {
		return err
	}
	return j.run.Extend(ctx, "check", func(context.Context) error { return j.inspect(f) })
}

// solveMixed runs the factor, solve and check phases in mixed precision, and tells of a fall back to double.
func solveMixed[T crs.Scalar, F mixedFactor[T]](ctx context.Context, j *job[T], factorize func(context.Context, *crs.Matrix[T], ...cholesky.Option) (F, error)) (f F, err error) {
	if f, err = runMixed(ctx, j, factorize, j.threads); err != nil {
		return f, err
	}
	switch reason := f.Fallback(); {
	case reason != "":
		j.warnf("%s: mixed precision fell back to a double factor: %s", j.run.Matrix, reason)
		j.run.Precision = string(doublePrecision)
		countFactor[T](j)
	case scalar.IsComplex[T]():
		countFactor[complex64](j)
	default:
		countFactor[float32](j)
	}
	if !j.flags.compareSerial {
		return f, nil
	}
	serial := j.serialCopy()
	if _, err = runMixed(ctx, serial, factorize, 1); err == nil {
		j.noteSpeedUp(serial)
	}
	return f, err
}

func runMixed[T crs.Scalar, F mixedFactor[T]](ctx context.Context, j *job[T], factorize func(context.Context, *crs.Matrix[T], ...cholesky.Option) (F, error), threads int) (f F, err error) {
	if err := j.factor(ctx, func(ctx context.Context) (err error) {
		f, err = factorize(ctx, j.matrix, append(j.options(), cholesky.WithThreads(threads), cholesky.WithRefinementSteps(j.flags.refine))...)
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) }); err != nil {
		return f, err
	}
	return f, j.solve(ctx, &selfRefining[T]{job: j, factor: f})
}

// selfRefining is the factorization of a factor that refines within its solves, so that Refine only measures.
type selfRefining[T crs.Scalar] struct {
	job    *job[T]
	factor mixedFactor[T]
	last   cholesky.Refinement
}

func (s *selfRefining[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) (err error) {
	s.last, err = s.factor.SolveRefined(ctx, x, b)
	return err
}

func (s *selfRefining[T]) Refine(ctx context.Context, x, b crs.Dense[T], _ int) (cholesky.Refinement, error) {
	_, backwardError, err := s.job.hermitian().Refine(ctx, nil, x, b, 0, s.job.threads)
	return cholesky.Refinement{Steps: s.last.Steps, BackwardError: backwardError}, err
}
