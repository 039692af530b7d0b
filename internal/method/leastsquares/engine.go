// Package leastsquares solves with a matrix of any shape and rank: of the x that make |b - Ax| least, it finds the shortest.
//
// Cholesky of the normal equations is fastest, and with corrections it is as accurate as QR while the square of the
// condition is well under 1/roundoff. Beyond that, rotations find the same triangle without squaring. With dense rows, LDL'
// factors the augmented system, scaled by the least singular value (Bjorck, 1967). A null space is held by springs, as
// package semidefinite does.
package leastsquares

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/nullspace"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// slowestRate is the most that a correction by the normal equations may leave of the error.
	slowestRate = 0x1p-12
	// A singular value of B is zero under so many roundoffs.
	nullRoundoffs, nullSingleRoundoffs = 2048, 64
	// Corrections end at an error of half the condition in roundoffs, which is about QR's, or of goodRoundoffs; or after maxSolves.
	goodRoundoffs, maxSolves = 64, 12
	// A correction of a larger share than settled is no sign of a stall: the first may be far longer than the solution.
	settled = 0.25
	// width right-hand sides bound the workspace.
	width = 16
)

// An Engine is the pseudo-inverse of a matrix, weighted and damped.
type Engine[T crs.Scalar] struct {
	*tall[T]
	fit     Fit
	limits  engine.Limits
	analyze Analyzer[T]

	gram               *crs.Gram[T]
	squared, augmented refine.System[T] // the upper triangles of the normal equations and of the augmented system
	normal, pivoted    *engine.Maker[T]
	plannedAlpha       float64
	structure          *symbolic.Analysis // of the normal equations

	inner     engine.Engine[T]
	made      *engine.Maker[T]    // the plan that it came from
	rotated   refine.Solver[T]    // solves in its place, if not nil
	alpha     float64             // of its augmented system, or zero
	condition float64             // of B, outside its null space
	null      *nullspace.Basis[T] // of B before its columns were scaled
}

// New prepares for a matrix, and analyzes the system that it will try first. The fit may be nil.
func New[T crs.Scalar](ctx context.Context, a refine.System[T], fit Fit, limits engine.Limits, analyze Analyzer[T]) (e *Engine[T], err error) {
	task.Step(ctx, "normal equations")
	e = &Engine[T]{fit: fit, limits: limits, analyze: analyze}
	if e.tall, err = newTall(a); err != nil {
		return nil, err
	}
	if !e.dense {
		return e, e.prepareNormal(ctx)
	}
	if err := e.take(a); err != nil {
		return nil, err
	}
	return e, e.prepareAugmented(ctx, 1, 0)
}

func (e *Engine[T]) take(a refine.System[T]) error {
	rows, _ := a.Dims()
	if err := e.setFit(e.fit, rows); err != nil {
		return err
	}
	if finite, err := e.load(a); finite || err != nil {
		return err
	}
	return errors.Join(a.CheckFinite(), factor.ErrFactorOverflow)
}

// Factor is that of an [engine.Engine].
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if err := e.take(a); err != nil {
		return err
	}
	e.null = nil
	if done, err := e.tryQuickly(ctx); done || err != nil {
		return err
	}
	if e.dense {
		err := e.factorCarefully(ctx, func(least, shift float64) error { return e.useAugmented(ctx, min(1, least), shift) })
		if err == nil && e.recovers(ctx) {
			return nil
		}
		if _, ofDisk := errors.AsType[*factor.ScratchError](err); ofDisk {
			return err
		}
		if err := cmp.Or(ctx.Err(), e.take(a)); err != nil {
			return err
		}
	}
	return e.factorCarefully(ctx, func(_, shift float64) error { return e.useRotations(ctx, shift) })
}

// factorCarefully finds the null space, and then factors, by a route that is told about the least singular value.
func (e *Engine[T]) factorCarefully(ctx context.Context, use func(least, shift float64) error) error {
	task.Step(ctx, "rank")
	zero := nullRoundoffs * scalar.Roundoff[T]()
	if scalar.IsSingle[T]() {
		zero = nullSingleRoundoffs * scalar.Roundoff[T]()
	}
	if err := use(zero, zero*zero); err != nil {
		return err
	}
	components, err := e.components()
	if err != nil {
		return err
	}
	null, least, err := nullspace.Find(ctx, components, e.invertNormal, zero*zero, e.limits.MaxMemory)
	if err != nil {
		return err
	}
	if e.null = nil; null != nil {
		supports, _ := null.Supports()
		for _, j := range supports {
			e.diagonal[j]++
		}
		e.null, _ = null.Scaled(e.scale)
		if done, err := e.tryQuickly(ctx); done || err != nil {
			return err
		}
	}
	if e.rotated == nil || zero*zero > slowestRate*least { // else corrections make up for the shift
		task.Step(ctx, "factor without the shift")
		if err := use(math.Sqrt(least/2), 0); err != nil {
			return err
		}
	}
	return e.estimateCondition(ctx)
}

// tryQuickly factors in a way that squares the condition, and reports whether that will do.
func (e *Engine[T]) tryQuickly(ctx context.Context) (done bool, err error) {
	if e.dense {
		err = e.useAugmented(ctx, 1, 0)
	} else {
		err = e.useNormal(ctx)
	}
	if err == nil {
		err = e.estimateCondition(ctx)
	}
	if engine.IsCutShort(ctx, err) {
		return false, err
	}
	return err == nil && (e.rate() <= slowestRate || e.rate() <= slowestRate*e.drift && e.recovers(ctx)), nil
}

// rate returns the share of its error that a correction leaves, at most.
func (e *Engine[T]) rate() float64 {
	if e.rotated != nil || e.alpha > 0 && e.alpha < 1 {
		return 1 // the condition does not tell
	}
	return e.condition * e.condition * e.drift * scalar.Roundoff[T]()
}

// Solve is that of an [engine.Engine].
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	return e.solveAll(ctx, x, b, op, false)
}

// A thorough engine corrects until it gains no more, whatever the condition predicts.
type thorough[T crs.Scalar] struct{ *Engine[T] }

func (t thorough[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	return t.solveAll(ctx, x, b, op, true)
}

func (e *Engine[T]) solveAll(ctx context.Context, x, b crs.Dense[T], op engine.Op, thoroughly bool) error {
	switch bad := vectors.CheckFinite(b); {
	case op >= engine.Forward:
		return engine.ErrNoTriangle
	case bad != nil: // in an empty row of the matrix it would not show in X
		return bad
	case op != engine.Plain && e.roots != nil:
		return fmt.Errorf("%w: the weights are of the matrix's rows, so only a factor without them solves with its transpose", errors.ErrUnsupported)
	case x.Rows == 0 || b.Rows == 0:
		vectors.Copy(x, crs.NewDense[T](x.Rows, x.Cols))
		return nil
	}
	for lo := 0; lo < b.Cols; lo += width {
		hi := min(b.Cols, lo+width)
		if err := e.solve(ctx, vectors.Columns(x, lo, hi), vectors.Clone(vectors.Columns(b, lo, hi)), e.wide == (op == engine.Plain), thoroughly); err != nil {
			return err
		}
	}
	return engine.Finite(vectors.CheckFinite(x) == nil, nil)
}

// solve spoils b. It finds the y that fits b, or the shortest r whose B'r does.
func (e *Engine[T]) solve(ctx context.Context, x, b crs.Dense[T], shortest, thoroughly bool) error {
	if e.roots != nil {
		vectors.ScaleRows(b, b, e.roots)
	}
	rows, cols := e.b.Dims()
	if shortest {
		e.null.Project(b)
		vectors.ScaleRows(b, b, e.scale)
		r, _, err := e.correct(ctx, crs.NewDense[T](rows, b.Cols), b, shortest, thoroughly)
		vectors.Copy(x, r)
		return err
	}
	_, y, err := e.correct(ctx, b, crs.NewDense[T](cols, b.Cols), shortest, thoroughly)
	vectors.ScaleRows(x, y, e.scale)
	e.null.Project(x)
	return err
}

// correct solves r + B y = c, B'r - E y = d, and refines until the wanted part is as good as the condition allows.
func (e *Engine[T]) correct(ctx context.Context, c, d crs.Dense[T], wantsR, thoroughly bool) (r, y crs.Dense[T], err error) {
	r, y = vectors.Clone(c), vectors.Clone(d)
	good, change := max(goodRoundoffs, e.condition/2)*scalar.Roundoff[T](), 1.0
	if thoroughly {
		good = 0
	}
	err = e.solveOnce(ctx, r, y)
	for solves := 1; err == nil && solves < maxSolves && change*min(1, e.rate()) > good; solves++ {
		f, g := vectors.Clone(c), vectors.Clone(d)
		for k, entry := range r.Data {
			f.Data[k] -= entry
		}
		e.b.Subtract(f, y, e.limits.Threads)
		if err = e.subtractAdjoint(g, r); err != nil {
			break
		}
		for k, entry := range y.Data {
			if added := e.diagonal[k/y.Cols]; added != 0 {
				g.Data[k] += entry * scalar.FromReal[T](added)
			}
		}
		if wantsR && e.rotated != nil {
			clear(f.Data) // which holds only the rounding errors of a very long y
		}
		if err = e.solveOnce(ctx, f, g); err != nil {
			break
		}
		ofR, ofY := add(r, f), add(y, g)
		if wantsR {
			ofY = ofR
		}
		if solves > 1 && ofY > change/2 && ofY < settled {
			break
		}
		change = ofY
	}
	return r, y, err
}

// add adds a correction, and returns its largest share of a column.
func add[T crs.Scalar](x, correction crs.Dense[T]) (share float64) {
	for k, entry := range correction.Data {
		x.Data[k] += entry
	}
	sizes := vectors.Norms(nil, x)
	for j, size := range vectors.Norms(nil, correction) {
		if size > share*sizes[j] {
			share = size / sizes[j]
		}
	}
	return share
}

// NullSpace is that of an [engine.Deficient].
func (e *Engine[T]) NullSpace() (crs.Dense[T], error) {
	if e.wide {
		return crs.Dense[T]{}, fmt.Errorf("%w: least squares finds no null space of a matrix with more columns than rows", errors.ErrUnsupported)
	}
	return e.null.Dense(len(e.scale))
}

// Summary is that of an [engine.Engine].
func (e *Engine[T]) Summary() (factor.Summary, error) {
	var inner factor.Summary
	var err error
	if e.rotated == nil {
		inner, err = e.inner.Summary()
	} else {
		inner.NNZ, inner.Flops = e.structure.Counts()
	}
	s := factor.Summary{Method: factor.LeastSquares, NNZ: inner.NNZ, Flops: inner.Flops, Pivoting: inner.Pivoting, SmallestPivot: factor.Pivot{Row: -1}, Nullity: e.null.Len(),
		Device: inner.Device, HostBytes: inner.HostBytes, ScratchBytes: inner.ScratchBytes, Warnings: inner.Warnings}
	switch s.Reason = fmt.Sprintf("with its columns scaled, the matrix has a condition of about %.0e", e.condition); {
	case e.rotated != nil:
		s.Reason += ", which takes the triangle of QR"
	case e.alpha == 0:
		s.Reason += ", which the corrected normal equations can take"
	default:
		s.Reason += ", and dense rows, which the augmented system keeps from filling"
	}
	if s.Nullity > 0 {
		s.Warnings = append(s.Warnings, factor.Warning{Kind: factor.Singular, Message: fmt.Sprintf("the matrix has the rank %d, not %d: the solution is the shortest of many that fit as well", len(e.scale)-s.Nullity, len(e.scale))})
	}
	return s, err
}

// Work is that of an [engine.Counter].
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	if e.inner == nil {
		return engine.Work{}
	}
	return e.inner.Work(phase, columns)
}

// Close drops the memory.
func (e *Engine[T]) Close() error {
	if e.tall == nil {
		return nil
	}
	for _, derived := range [...]refine.System[T]{e.b, e.squared, e.augmented} {
		if shares, ok := derived.Shares.(Shares[T]); ok {
			shares.Drop()
		}
	}
	e.squared, e.augmented = refine.System[T]{}, refine.System[T]{}
	if e.tall, e.gram, e.null, e.rotated = nil, nil, nil, nil; e.inner == nil {
		return nil
	}
	return e.inner.Close()
}
