package refine

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

const (
	// Target is the backward error, in units of roundoff, under which a step of refinement gains nothing that matters.
	Target = 100
	// progress is the share of its error that a step may leave, and still be followed by another.
	progress = 0.8
	// blockColumns bounds the workspace: three blocks of this many columns.
	blockColumns = 16
)

// A Solver overwrites R with an approximation to inv(A) R.
type Solver[T scalar.Number] func(ctx context.Context, r crs.Dense[T]) error

// Refine improves X, which does not overlap B, by at most maxSteps of iterative refinement. It returns the steps taken
// and the backward error, the maximum over the columns of |b - Ax| / (|A| |x| + |b|) in the infinity norm.
// A column takes a step only while its error is over [Target] units of roundoff, and keeps it only if the error falls.
// With no steps allowed, solve may be nil.
func (s System[T]) Refine(ctx context.Context, solve Solver[T], x, b crs.Dense[T], maxSteps, threads int) (steps int, backwardError float64, err error) {
	if b.Rows == 0 {
		return 0, 0, nil
	}
	r := refiner[T]{System: s, norm: s.Norm(), threads: threads, residual: crs.NewDense[T](b.Rows, min(blockColumns, b.Cols))}
	for lo := 0; lo < b.Cols; lo += blockColumns {
		hi := min(b.Cols, lo+blockColumns)
		r.b, r.residual.Cols = Columns(b, lo, hi), hi-lo
		taken, errors, err := r.refine(ctx, solve, Columns(x, lo, hi), maxSteps)
		if err != nil {
			return steps, math.Inf(1), err
		}
		steps, backwardError = max(steps, taken), max(backwardError, slices.Max(errors))
	}
	return steps, backwardError, nil
}

type refiner[T scalar.Number] struct {
	System[T]
	norm        float64
	threads     int
	b, residual crs.Dense[T]
}

// measure leaves B - AX in residual, and returns each column's backward error: infinite rather than NaN.
func (r *refiner[T]) measure(x crs.Dense[T]) []float64 {
	Copy(r.residual, r.b)
	r.Subtract(r.residual, x, r.threads)
	errors, xNorms, bNorms := columnNorms(r.residual), columnNorms(x), columnNorms(r.b)
	for j, residual := range errors {
		if residual == 0 {
			continue
		}
		// Dividing through by the larger factor keeps |A| |x| from overflowing, which would pass any residual.
		scale := max(1, r.norm, xNorms[j])
		errors[j] = residual / scale / (r.norm/scale*xNorms[j] + bNorms[j]/scale)
		if math.IsNaN(errors[j]) {
			errors[j] = math.Inf(1)
		}
	}
	return errors
}

func (r *refiner[T]) refine(ctx context.Context, solve Solver[T], x crs.Dense[T], maxSteps int) (steps int, errors []float64, err error) {
	errors = r.measure(x)
	target, active := Target*scalar.Roundoff[T](), make([]bool, x.Cols)
	for j, e := range errors {
		active[j] = e > target && !math.IsInf(e, 1)
	}
	for ; steps < maxSteps && slices.Contains(active, true) && ctx.Err() == nil; steps++ {
		if err := solve(ctx, r.residual); err != nil {
			return steps, nil, err
		}
		trial := Clone(r.residual)
		for i := range x.Rows {
			for j, old := range x.Data[i*x.Stride:][:x.Cols] {
				trial.Data[i*trial.Stride+j] += old
			}
		}
		for j, e := range r.measure(trial) {
			if active[j] && e < errors[j] {
				Copy(Columns(x, j, j+1), Columns(trial, j, j+1))
				active[j], errors[j] = e > target && e < progress*errors[j], e
			} else {
				active[j] = false
			}
		}
	}
	return steps, errors, ctx.Err()
}
