package cuda

import (
	"context"
	"math"
	"sync"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpufactor"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/rounds"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// An engine runs a plan: a gpufactor.Engine, or a rounds.Host.
type engine[T float32 | float64] interface {
	Factor(ctx context.Context, values []T, meanwhile func()) (failed int, err error)
	Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error)
	Pivots() ([]T, error)
	Close() error
}

func newEngine[T float32 | float64](d *Device, a *symbolic.Analysis, limit int64) (engine[T], error) {
	if d.onHost {
		return rounds.NewHost[T](rounds.New(a, d.tuning), a), nil
	}
	return gpufactor.New[T](d.gpu, a, d.tuning, limit)
}

// A Factor is a [cholesky.Factor] that lives on a device until it is closed. Its methods are safe for concurrent use.
//
// It keeps a reference to its matrix, whose values [Factor.Refine] and [Factor.SmallestPivot] read.
type Factor[T float32 | float64] struct {
	analysis *cholesky.Analysis
	threads  int

	mu     sync.RWMutex
	system refine.System[T] // its Matrix is nil unless the factor is whole
	engine engine[T]        // nil once closed
}

// Memory returns the bytes that [Factorize] allocates on the device. It is the figure that [WithMaxMemory] limits.
func Memory[T float32 | float64](analysis *cholesky.Analysis) int64 {
	return gpufactor.Bytes[T]((*symbolic.Analysis)(analysis))
}

// Factorize factors a symmetric positive definite matrix on the analysis of its pattern. It gives the errors of
// [cholesky.Factorize], and after any of them holds no memory on the device.
func Factorize[T float32 | float64](ctx context.Context, d *Device, analysis *cholesky.Analysis, a *crs.Matrix[T], opts ...Option) (*Factor[T], error) {
	if err := analysis.Check(a.Pattern()); err != nil {
		return nil, err
	}
	c, inner := configure(opts), (*symbolic.Analysis)(analysis)
	e, err := newEngine[T](d, inner, c.maxMemory)
	if err != nil {
		return nil, err
	}
	f := &Factor[T]{analysis: analysis, threads: c.threads, engine: e, system: refine.System[T]{Triangle: inner.Triangle()}}
	if err := f.run(ctx, a); err != nil {
		_ = e.Close() // it fails only on a device that has failed already
		return nil, err
	}
	return f, nil
}

// Refactorize factors a matrix of the same pattern in the same storage, or gives a [*cholesky.PatternError].
// After any error the factor refuses to solve, until a later call succeeds.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.system.Matrix = nil; f.engine == nil {
		return ErrClosed
	}
	if err := f.analysis.Check(a.Pattern()); err != nil {
		return err
	}
	return f.run(ctx, a)
}

func (f *Factor[T]) run(ctx context.Context, a *crs.Matrix[T]) error {
	system := refine.System[T]{Matrix: a, Triangle: f.system.Triangle}
	var unsymmetric error
	failed, err := f.engine.Factor(ctx, a.Values(), func() { unsymmetric = system.Check(f.threads) })
	switch {
	case err != nil:
		return err
	case unsymmetric != nil:
		return unsymmetric
	case failed < 0:
		f.system = system
		return nil
	}
	// An entry that is not finite always spoils a pivot, so it needs no pass of its own.
	if err := system.CheckFinite(); err != nil {
		return err
	}
	pivots, err := f.engine.Pivots()
	if err != nil {
		return err
	}
	return &cholesky.NotPositiveDefiniteError{Row: f.row(failed), Pivot: float64(pivots[failed])}
}

func (f *Factor[T]) row(pivot int) int {
	return int((*symbolic.Analysis)(f.analysis).Tree().Perm[pivot])
}

// use runs body on a whole factor.
func (f *Factor[T]) use(body func() error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	switch {
	case f.engine == nil:
		return ErrClosed
	case f.system.Matrix == nil:
		return cholesky.ErrNotFactored
	}
	return body()
}

// Close returns the factor's memory to the device. A second call does nothing.
func (f *Factor[T]) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.engine
	if f.engine, f.system.Matrix = nil, nil; e == nil {
		return nil
	}
	return e.Close()
}

// Analysis returns the analysis that the factor was made on.
func (f *Factor[T]) Analysis() *cholesky.Analysis { return f.analysis }

// Permutation returns P: entry k is the row of A that is eliminated k-th.
func (f *Factor[T]) Permutation() []int { return f.analysis.Permutation() }

// LogDet returns the natural logarithm of A's determinant. It neither overflows nor underflows.
func (f *Factor[T]) LogDet() (float64, error) {
	mantissa, exponent := 1.0, 0
	err := f.eachPivot(func(_ int, pivot float64) {
		var e int
		mantissa, e = math.Frexp(mantissa * pivot)
		exponent += e
	})
	return math.Log(2*mantissa) + float64(exponent-1)*math.Ln2, err
}

// SmallestPivot returns the pivot that is least beside its diagonal entry.
func (f *Factor[T]) SmallestPivot() (cholesky.Pivot, error) {
	least := cholesky.Pivot{Row: -1, Ratio: 1}
	err := f.eachPivot(func(row int, pivot float64) {
		if ratio := pivot / float64(f.system.Matrix.At(row, row)); ratio < least.Ratio || least.Row < 0 {
			least = cholesky.Pivot{Row: row, Value: pivot, Ratio: ratio}
		}
	})
	least.Tiny = isTiny[T](least, f.analysis.Len())
	return least, err
}

// isTiny is the rule of package cholesky: a pivot is a sum over up to n rows, and gathers their rounding errors.
func isTiny[T float32 | float64](p cholesky.Pivot, n int) bool {
	return p.Ratio < min(float64(8*n+100)*scalar.Roundoff[T](), math.Sqrt(scalar.Roundoff[T]()))
}

func (f *Factor[T]) eachPivot(visit func(row int, pivot float64)) error {
	return f.use(func() error {
		pivots, err := f.engine.Pivots()
		for k := 0; k < len(pivots) && err == nil; k++ {
			visit(f.row(k), float64(pivots[k]))
		}
		return err
	})
}
