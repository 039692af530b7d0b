// Package semidefinite factors a Hermitian matrix that may be singular, for the solution of least norm.
//
// A first factorization, of the equilibrated matrix plus a small shift, finds the null space. A second is of the matrix
// with a spring on one row for each null vector. That is nonsingular, and solves a consistent system exactly: the springs
// carry no load. Its inertia has the zeros as positive eigenvalues.
package semidefinite

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/nullspace"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An eigenvalue of the equilibrated matrix is zero under so many roundoffs: more than the rounding of its assembly and its
// factorization leaves. If Cholesky fails even so, they are taken once more.
const nullRoundoffs, moreRoundoffs = 256, 64

// The rank is in doubt unless the next eigenvalue is clearGap times the shift. Then smaller shifts are tried, each a
// shiftStep under the last, down to leastRoundoffs, and the one with the widest gap decides.
const clearGap, shiftStep, leastRoundoffs = 8, 8, 4

// A Padded is a copy of a matrix that stores its whole diagonal.
type Padded[T crs.Scalar] struct {
	Matrix   *crs.Matrix[T]
	diagonal []int
	added    []bool // by rows
}

// Pad shares the pattern if it can.
func Pad[T crs.Scalar](a *crs.Matrix[T]) *Padded[T] {
	start, columns := a.Pattern().Arrays()
	n := len(start) - 1
	p, padded, ends := &Padded[T]{diagonal: make([]int, n), added: make([]bool, n)}, a.Pattern(), make([]int, n+1)
	for i := range n {
		k, found := slices.BinarySearch(columns[start[i]:start[i+1]], i)
		if p.diagonal[i], p.added[i], ends[i+1] = ends[i]+k, !found, ends[i]+start[i+1]-start[i]; !found {
			ends[i+1]++
		}
	}
	if ends[n] > len(columns) {
		all := make([]int, ends[n])
		spread(p, ends, all, start, columns, func(i int) int { return i })
		padded, _ = crs.NewPattern(n, n, ends, all) // it is valid
	}
	p.Matrix, _ = crs.FromPattern(padded, make([]T, ends[n])) // the lengths agree
	p.load(a)
	return p
}

// spread copies rows, with a new entry where one was added.
func spread[T crs.Scalar, E any](p *Padded[T], ends []int, dst []E, start []int, src []E, entry func(i int) E) {
	for i, added := range p.added {
		row, before := src[start[i]:start[i+1]], p.diagonal[i]-ends[i]
		if copy(dst[ends[i]:], row); added {
			copy(dst[p.diagonal[i]+1:], row[before:])
			dst[p.diagonal[i]] = entry(i)
		}
	}
}

func (p *Padded[T]) load(a *crs.Matrix[T]) {
	start, _ := a.Pattern().Arrays()
	ends, _ := p.Matrix.Pattern().Arrays()
	spread(p, ends, p.Matrix.Values(), start, a.Values(), func(int) T { return 0 })
}

// An Engine is the pseudo-inverse over an engine for the padded matrix.
type Engine[T crs.Scalar] struct {
	inner  engine.Engine[T]
	padded *Padded[T]
	limits engine.Limits

	scale, unscale []float64
	scaled, plain  *nullspace.Basis[T] // of the equilibrated matrix, and of the matrix
	logDet         float64             // what the springs' determinant lacks of the product of the nonzero eigenvalues
	doubtful       bool                // the rank is
}

// New takes an engine for the padded matrix.
func New[T crs.Scalar](inner engine.Engine[T], padded *Padded[T], limits engine.Limits) *Engine[T] {
	return &Engine[T]{inner: inner, padded: padded, limits: limits}
}

// Factor is that of an [engine.Engine].
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	if err := a.CheckFinite(); err != nil {
		return err
	}
	e.scale = indefinite.Equilibrate(a, e.limits.Threads)
	e.unscale = make([]float64, len(e.scale))
	for i, d := range e.scale {
		e.unscale[i] = 1 / d
	}
	task.Step(ctx, "shifted factor")
	shift, all := nullRoundoffs*scalar.Roundoff[T](), graph.Identity(len(e.scale))
	err = e.factorWith(ctx, a, all, shift)
	if _, ok := errors.AsType[*factor.NotPositiveDefiniteError](err); ok && !scalar.IsSingle[T]() {
		shift *= moreRoundoffs
		err = e.factorWith(ctx, a, all, shift)
	}
	if err != nil {
		return err
	}
	task.Step(ctx, "null space")
	if err := e.findNull(ctx, a, shift); err != nil {
		return err
	}
	var supports []int32
	if e.plain, e.logDet = nil, 0; e.scaled != nil {
		var onSupports, volume float64
		supports, onSupports = e.scaled.Supports()
		e.plain, volume = e.scaled.Scaled(e.scale)
		e.logDet = 2 * (volume - onSupports)
	}
	task.Step(ctx, "factor with springs")
	return e.factorWith(ctx, a, supports, 1)
}

// findNull starts from a factor with the shift.
func (e *Engine[T]) findNull(ctx context.Context, a refine.System[T], shift float64) error {
	var widest float64
	for e.doubtful = false; ; {
		null, least, err := nullspace.Find(ctx, a.Components(), e.solveScaled, shift, e.limits.MaxMemory)
		if err != nil {
			return err
		}
		if e.doubtful = e.doubtful || widest > 0 && null.Len() != e.scaled.Len(); widest == 0 || least/shift > widest {
			e.scaled, widest = null, least/shift
		}
		shift /= shiftStep
		if widest >= clearGap || shift < leastRoundoffs*scalar.Roundoff[T]() || e.factorWith(ctx, a, graph.Identity(len(e.scale)), shift) != nil {
			e.doubtful = e.doubtful || widest < clearGap
			return ctx.Err()
		}
	}
}

// factorWith adds to some diagonal entries of the equilibrated matrix.
func (e *Engine[T]) factorWith(ctx context.Context, a refine.System[T], rows []int32, added float64) error {
	e.padded.load(a.Matrix)
	for _, i := range rows {
		e.padded.Matrix.Values()[e.padded.diagonal[i]] += scalar.FromReal[T](added * e.unscale[i] * e.unscale[i])
	}
	return e.inner.Factor(ctx, refine.System[T]{Matrix: e.padded.Matrix, Form: a.Form})
}

func (e *Engine[T]) solveScaled(ctx context.Context, x, b crs.Dense[T]) error {
	vectors.ScaleRows(x, b, e.unscale)
	defer vectors.ScaleRows(x, x, e.unscale)
	return e.inner.Solve(ctx, x, x, engine.Plain)
}

// Solve is that of an [engine.Engine]. It drops the part of B that is out of range as the equilibrated matrix sees it, which
// keeps the rounding errors of large rows out of small ones.
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	if e.scaled != nil {
		vectors.ScaleRows(x, b, e.scale)
		e.scaled.Project(x)
		vectors.ScaleRows(x, x, e.unscale)
		b = x
	}
	defer e.plain.Project(x)
	return e.inner.Solve(ctx, x, b, op)
}

// Distance is that of an [engine.Projector].
func (e *Engine[T]) Distance(b crs.Dense[T]) float64 {
	left, unit := vectors.Clone(b), vectors.Norms(nil, b)[0]
	e.plain.Project(left)
	var outside, whole float64
	for i, entry := range left.Data {
		outside, whole = math.Hypot(outside, scalar.Abs(b.Data[i*b.Stride]-entry)/unit), math.Hypot(whole, scalar.Abs(b.Data[i*b.Stride])/unit)
	}
	return outside / whole
}

// NullSpace is that of an [engine.Deficient].
func (e *Engine[T]) NullSpace() (crs.Dense[T], error) { return e.plain.Dense(len(e.scale)) }

// Scale is that of a [refine.Scaler].
func (e *Engine[T]) Scale() []float64 { return e.scale }

// Summary is that of an [engine.Engine]. The determinant is the product of the eigenvalues that are not zero.
func (e *Engine[T]) Summary() (factor.Summary, error) {
	s, err := e.inner.Summary()
	s.Inertia.Zero = e.plain.Len()
	s.Inertia.Positive, s.LogDet, s.Nullity = s.Inertia.Positive-s.Inertia.Zero, s.LogDet+e.logDet, s.Inertia.Zero
	if e.doubtful {
		s.Warnings = append(s.Warnings, factor.Warning{Kind: factor.Singular,
			Message: "the rank is in doubt: some eigenvalues are too near the rounding errors to be told from zero, and the solution may have few correct digits"})
	}
	return s, err
}

// Work is that of an [engine.Counter].
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	return e.inner.Work(phase, columns)
}

// Close drops the memory.
func (e *Engine[T]) Close() error {
	e.padded, e.scaled, e.plain = nil, nil, nil
	return e.inner.Close()
}
