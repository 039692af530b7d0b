package refine

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// Target is the backward error, in units of roundoff, under which a step of refinement gains nothing that matters.
	Target = 100
	// progress is the share of its error that a step may leave, and still be followed by another.
	progress = 0.8
	// evenRows is how far the sizes of the rows' terms differ in an ordinary system.
	evenRows = 4
	// blockColumns bounds the workspace: three blocks of this many columns.
	blockColumns = 16
)

// A Solver sets X to an approximation to inv(A) B. The two may overlap.
type Solver[T scalar.Number] func(ctx context.Context, x, b crs.Dense[T]) error

// Stalled reports whether refinement ended short of the accuracy of T. The limits are over [Target] because the residual
// of a long row has rounding errors of its own.
func Stalled[T scalar.Number](r factor.Refinement) bool {
	return max(r.BackwardError/5, r.ComponentwiseError/20) > Target*scalar.Roundoff[T]()
}

// Refine improves X, which does not overlap B, by at most maxSteps of iterative refinement. It returns the steps taken
// and the errors of the worst columns. A column takes a step only while its error is over [Target] units
// of roundoff, and keeps it only if it gains. With no steps allowed, solve may be nil.
func (c Checker[T]) Refine(ctx context.Context, solve Solver[T], x, b crs.Dense[T], maxSteps int) (result factor.Refinement, err error) {
	if b.Rows == 0 {
		return result, nil
	}
	g := c.gauge(min(blockColumns, b.Cols))
	defer g.Space.release()
	for lo := 0; lo < b.Cols && err == nil; lo += blockColumns {
		hi := min(b.Cols, lo+blockColumns)
		err = g.refine(ctx, solve, vectors.Columns(x, lo, hi), vectors.Columns(b, lo, hi), maxSteps, &result)
	}
	if err != nil {
		result.BackwardError, result.ComponentwiseError = math.Inf(1), math.Inf(1)
	}
	return result, err
}

func (g *gauge[T]) refine(ctx context.Context, solve Solver[T], x, b crs.Dense[T], maxSteps int, worst *factor.Refinement) error {
	errors, target := g.measure(x, b), Target*scalar.Roundoff[T]()
	var active [blockColumns]bool
	for j, e := range errors {
		active[j] = e.exceeds(target) && !math.IsInf(e.normwise, 1)
	}
	var trial crs.Dense[T]
	steps := 0
	for ; steps < maxSteps && slices.Contains(active[:], true) && ctx.Err() == nil; steps++ {
		if steps == 0 {
			trial = crs.Dense[T]{Rows: x.Rows, Cols: x.Cols, Stride: x.Cols, Data: memory.Uninitialized[T](x.Rows * x.Cols)}
		}
		if err := solve(ctx, trial, g.residual); err != nil {
			return err
		}
		for i := range x.Rows {
			for j, old := range x.Data[i*x.Stride:][:x.Cols] {
				trial.Data[i*trial.Stride+j] += old
			}
		}
		results := g.measure(trial, b)
		for j, e := range results[:x.Cols] {
			// A row whose terms should all be zero has an error of 1 until they sink to noise, and only its floor shows the gain.
			old := errors[j]
			sinks := old.rowwise > target && e.rowwise < progress*old.rowwise
			harms := e.normwise > max(old.normwise, target)
			if active[j] = active[j] && !harms && (sinks || e.componentwise < old.componentwise || old.normwise > target); active[j] {
				vectors.Copy(vectors.Columns(x, j, j+1), vectors.Columns(trial, j, j+1))
				active[j], errors[j] = e.exceeds(target) && (sinks || e.fallsFrom(old, target)), e
			}
		}
	}
	for j, e := range errors[:x.Cols] {
		if steps > 0 && !active[j] && e.exceeds(target) && e.rowwise <= target {
			e.componentwise = e.rowwise // the rows that no step mends are noise too, which the condition has magnified
		}
		*worst = Worse(*worst, factor.Refinement{Steps: steps, BackwardError: e.normwise, ComponentwiseError: e.componentwise})
	}
	return ctx.Err()
}

// exceeds reports whether the errors call for a step. Within evenRows of each other they are one error, of a system that
// is well scaled, and the normwise one speaks for it.
func (e errorsOf) exceeds(target float64) bool {
	return e.normwise > target || e.componentwise > max(target, evenRows*e.normwise)
}

// Worse returns the larger of each figure of two refinements.
func Worse(a, b factor.Refinement) factor.Refinement {
	return factor.Refinement{Steps: max(a.Steps, b.Steps), BackwardError: max(a.BackwardError, b.BackwardError), ComponentwiseError: max(a.ComponentwiseError, b.ComponentwiseError),
		ResidualNorm: max(a.ResidualNorm, b.ResidualNorm)}
}

// CallsForStep reports whether [Checker.Refine] would refine a solution of these errors.
func CallsForStep[T scalar.Number](r factor.Refinement) bool {
	return errorsOf{normwise: r.BackwardError, componentwise: r.ComponentwiseError}.exceeds(Target * scalar.Roundoff[T]())
}
