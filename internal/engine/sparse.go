package engine

// Solves with sparse right-hand sides, and for chosen rows of the solution.

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// A SparseSolver is an engine that can skip what is zero or not asked for.
type SparseSolver[T crs.Scalar] interface {
	// SolveSparse gets valid blocks that do not overlap, and gives [factor.ErrOverflow] if X is not finite.
	SolveSparse(ctx context.Context, x, b vectors.Sparse[T]) (supernodal.Visit, error)
	// IsStable reports whether its solves have a small backward error whatever the matrix.
	IsStable() bool
}

// SolveSparse is that of a [SparseSolver].
func (s *Supernodal[T]) SolveSparse(ctx context.Context, x, b vectors.Sparse[T]) (supernodal.Visit, error) {
	v, finite, err := s.Solver.SolveSparse(ctx, x, b)
	return v, Finite(finite, err)
}

// IsStable is that of a [SparseSolver], and holds for Cholesky.
func (s *Supernodal[T]) IsStable() bool { return s.Solver.Diagonal == nil }

// SolveSparse sets some rows of inv(A) B. Where that takes all of them it calls whole, which refines if the factor does.
func (f *Factor[T]) SolveSparse(ctx context.Context, x, b vectors.Sparse[T], refines bool, whole refine.Solver[T]) error {
	if cmp.Or(x.Validate(), b.Validate()) == nil && vectors.Overlap(x.Dense, b.Dense) {
		b.Dense = vectors.Clone(b.Dense)
	}
	s, err := f.solveByPaths(ctx, x, b, refines)
	switch {
	case err != nil || b.Cols == 0:
	case !s.done:
		start := clock()
		all, spread := x.Whole(s.cols), b.Spread(crs.Dense[T]{}, s.rows)
		moving := clock() - start
		err = whole(ctx, all, spread)
		if _, inaccurate := errors.AsType[*factor.AccuracyError](err); err == nil || inaccurate {
			_, watch := Begin(ctx, f.Log, Solving)
			x.Pick(all)
			watch.End(Lap{Adds: true, Aside: -moving})
		}
	case refines && x.List == nil:
		var r factor.Refinement
		if r, err = f.Refine(ctx, x.Dense, b.Spread(crs.Dense[T]{}, s.rows), Plain, f.Steps); err == nil {
			_, err = f.Judge(ctx, r, true)
		}
	}
	if s.trying > 0 { // only now, since a solve starts a new check
		_, watch := Begin(ctx, f.Log, Checking)
		watch.End(Lap{Adds: true, Aside: -s.trying, Failed: err != nil})
	}
	return err
}

// An attempt tells the size of the matrix, whether the engine has solved, and how long a trial took.
type attempt struct {
	rows, cols int
	done       bool
	trying     time.Duration
}

func (f *Factor[T]) solveByPaths(ctx context.Context, x, b vectors.Sparse[T], refines bool) (s attempt, err error) {
	if err := f.hold(); err != nil {
		return s, err
	}
	defer f.mu.RUnlock()
	s.rows, s.cols = f.pattern.Dims()
	if err := checkSparse(s.rows, s.cols, x, b); err != nil {
		return s, err
	}
	solver, ok := Offered[SparseSolver[T]](f.engine)
	if !ok || x.List == nil && b.List == nil {
		return s, nil
	}
	if refines && x.List != nil && !solver.IsStable() {
		if start := clock(); f.trial.Load() == untried {
			err = f.try(ctx)
			s.trying = clock() - start
		}
		if f.trial.Load() != accurate {
			return s, err
		}
	}
	ctx, watch := Begin(ctx, f.Log, Solving)
	visit, err := solver.SolveSparse(ctx, x, b)
	watch.End(Lap{Columns: b.Cols, Counter: sparseCounter[T]{(*counter[T])(f), visit}, Failed: err != nil})
	s.done = true
	return s, err
}

func checkSparse[T crs.Scalar](rows, cols int, x, b vectors.Sparse[T]) error {
	if err := cmp.Or(b.Check("the right-hand side", rows), x.Check("the solution", cols)); err != nil {
		return err
	}
	if err := vectors.CheckShapes(b.Rows, x.Rows, x.Dense, b.Dense); err != nil {
		return err
	}
	return vectors.CheckFinite(b.Dense)
}

// The outcomes of a trial.
const (
	untried int32 = iota
	accurate
	inaccurate
)

// trialMargin is how far under its tolerance the error of a trial must lie, to speak for other right-hand sides.
const trialMargin = 100

// try finds by a random right-hand side whether solves need no refinement, which some rows of a solution cannot tell.
func (f *Factor[T]) try(ctx context.Context) error {
	n, _ := f.pattern.Dims()
	x, b, random := crs.NewDense[T](n, 1), crs.NewDense[T](n, 1), rand.New(rand.NewPCG(0, 0))
	for i := range b.Data {
		b.Data[i] = scalar.FromReal[T](2*random.Float64() - 1)
	}
	var r factor.Refinement
	err := f.engine.Solve(ctx, x, b, Plain)
	if err == nil {
		r, err = f.refine(ctx, x, b, Plain, 0)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	outcome := inaccurate
	if err == nil && max(r.BackwardError, r.ComponentwiseError) <= max(Tolerance[T]()/trialMargin, refine.Target*scalar.Roundoff[T]()) {
		outcome = accurate
	}
	f.trial.Store(outcome)
	return nil
}

// A sparseCounter counts the share of a whole solve that a visit read.
type sparseCounter[T crs.Scalar] struct {
	whole Counter
	supernodal.Visit
}

func (c sparseCounter[T]) Work(phase Phase, columns int) Work {
	whole, k := c.whole.Work(phase, columns), float64(max(1, columns))
	unit := 1 / max(1, c.Whole) / k
	share := min(1, (c.Entries+c.Steps+c.Swept)*unit)
	w := Work{Count: perf.Work{Flops: share * whole.Count.Flops, Single: whole.Count.Single}, Turns: true}
	for _, t := range whole.Count.Traffic {
		w.Count.Traffic = append(w.Count.Traffic, perf.Traffic{Read: share * t.Read, Written: share * t.Written, Footprint: share * t.Footprint})
	}
	w.Detail = func() Detail {
		paths := &Shapes{fronts: c.Fronts / 2 / k, rows: c.Rows / 2 / k, stored: c.Entries / 2 / k, cycles: 1, span: 1}
		d, own := Detail{}, Counts[T]{}.SolveEffort(string(factor.Cholesky), paths, Schedule{}, columns)
		if c.Swept > 0 {
			d = whole.detail()
		}
		d.Effort = slices.Concat(d.Effort.Times(c.Swept*unit), own, Effort{{Routine: "listed steps", Units: reachedStep * c.Steps, Ways: 1},
			{Routine: tally.Dependent, Units: c.Fronts / k, Size: whole.Count.Bytes() / 2}})
		return d
	}
	return w
}

// reachedStep is what a step of LU costs in a sparse solve, in those of a whole one.
const reachedStep = 4
