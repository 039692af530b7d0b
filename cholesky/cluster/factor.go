package cluster

import (
	"cmp"
	"context"
	"sync"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// A Factor is U in P A P' = U'U, spread over the ranks. Its methods and errors are those of [cholesky.Factor].
// It is safe for concurrent use: calls take turns.
type Factor[T crs.Scalar] struct {
	world       *World
	analysis    *cholesky.Analysis
	id, threads int

	mu     sync.Mutex
	system refine.System[T] // its Matrix is nil unless the factor is whole
	part   *part[T]         // nil once closed
}

// Factorize orders and analyzes a Hermitian positive definite matrix on rank 0, and factors it on all ranks.
func Factorize[T crs.Scalar](ctx context.Context, w *World, a *crs.Matrix[T], opts ...Option) (_ *Factor[T], err error) {
	c := configure(opts)
	if c.analysis == nil {
		if c.analysis, err = cholesky.Analyze(ctx, a.Pattern()); err != nil {
			return nil, err
		}
	}
	f := &Factor[T]{world: w, analysis: c.analysis, threads: task.Threads(c.threads)}
	system, err := f.check(a)
	if err == nil {
		err = w.do(func() error { return f.create(c) })
	}
	if err != nil {
		return nil, err
	}
	if err := f.run(ctx, system); err != nil {
		return nil, cmp.Or(f.Close(), err)
	}
	return f, nil
}

func (f *Factor[T]) inner() *symbolic.Analysis { return (*symbolic.Analysis)(f.analysis) }

func (f *Factor[T]) check(a *crs.Matrix[T]) (refine.System[T], error) {
	system := refine.System[T]{Matrix: a, Triangle: f.inner().Triangle()}
	if err := f.analysis.Check(a.Pattern()); err != nil {
		return system, err
	}
	return system, system.Check(f.threads)
}

// create refuses the factor before any rank has allocated, or else gives each its part.
func (f *Factor[T]) create(c *config) error {
	w := f.world
	kernels, err := kernel.For[T]()
	if err != nil {
		return err
	}
	states, err := w.takeCensus()
	if err != nil {
		return err
	}
	f.threads = task.Threads(cmp.Or(c.threads, fairThreads(states)))
	mapping := supernodal.NewMapping(supernodal.NewLayout(f.inner().Tree(), kernels.Lanes), w.Size())
	if err := cmp.Or(checkKernels(states), checkMemory(states, sharesOf[T](mapping, f.inner().Entries(), f.threads), c.maxMemory)); err != nil {
		return err
	}
	w.factors++
	f.id, f.part = w.factors, &part[T]{rank: &w.rank}
	if err := w.command(command{Op: opCreate, Factor: f.id, Type: typeOf[T](), Threads: f.threads}); err != nil {
		return err
	}
	return f.part.deal(mapping, kernels, f.inner().Entries(), f.threads)
}

// together has the other ranks take a step with this one.
func (f *Factor[T]) together(c command, step func() error) error {
	if f.part == nil {
		return ErrClosed
	}
	c.Factor = f.id
	return f.world.do(func() error {
		if err := f.world.command(c); err != nil {
			return err
		}
		return step()
	})
}

// cancellation returns the error of a step that was cut short on any rank.
func (o outcome) cancellation(ctx context.Context) error {
	if !o.Cancelled {
		return nil
	}
	return cmp.Or(ctx.Err(), context.Canceled)
}

// Refactorize factors a matrix of the same pattern in the same storage. After any error the factor refuses to solve,
// until a later call succeeds.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.system.Matrix = nil
	system, err := f.check(a)
	if err != nil {
		return err
	}
	return f.run(ctx, system)
}

func (f *Factor[T]) run(ctx context.Context, system refine.System[T]) error {
	var o outcome
	err := f.together(command{Op: opFactor}, func() (err error) {
		o, err = f.part.factor(ctx, system.Matrix.Values())
		return err
	})
	if err = cmp.Or(err, o.cancellation(ctx)); err != nil {
		return err
	}
	if o.Pivot >= 0 {
		return cmp.Or[error](system.CheckFinite(), &cholesky.NotPositiveDefiniteError{Row: int(f.inner().Tree().Perm[o.Pivot]), Pivot: o.Value})
	}
	f.system = system
	return nil
}

// Close frees the factor on all ranks. The end of [Run] does so too.
func (f *Factor[T]) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.part == nil {
		return nil
	}
	defer func() { f.part, f.system.Matrix = nil, nil }()
	return f.together(command{Op: opClose}, func() error { return nil })
}

// Analysis returns the analysis that the factor was made on.
func (f *Factor[T]) Analysis() *cholesky.Analysis { return f.analysis }

// Permutation returns P: entry k is the row of A that is row k of U.
func (f *Factor[T]) Permutation() []int { return f.analysis.Permutation() }

// use calls body under the lock, if the factor is whole.
func (f *Factor[T]) use(body func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.part == nil:
		return ErrClosed
	case f.system.Matrix == nil:
		return cholesky.ErrNotFactored
	}
	return body()
}

func (f *Factor[T]) withReciprocals(body func([]T)) error {
	return f.use(func() error {
		return f.together(command{Op: opDiagonal}, func() error {
			reciprocals, err := f.part.reciprocals()
			if err == nil {
				body(reciprocals)
			}
			return err
		})
	})
}

// LogDet returns the natural logarithm of A's determinant. It neither overflows nor underflows.
func (f *Factor[T]) LogDet() (logDet float64, err error) {
	err = f.withReciprocals(func(reciprocals []T) { logDet = refine.LogDet(reciprocals) })
	return logDet, err
}

// SmallestPivot returns the pivot of the least ratio to A's diagonal entry.
func (f *Factor[T]) SmallestPivot() (pivot cholesky.Pivot, err error) {
	err = f.withReciprocals(func(reciprocals []T) {
		pivot = cholesky.Pivot(f.system.SmallestPivot(f.inner().Tree().Perm, reciprocals))
	})
	return pivot, err
}
