package cuda

import (
	"context"
	"fmt"
	"sync"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/mixed"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A Mixed is a [cholesky.Mixed] on a device: a factor in single precision, in half the memory, whose solves are refined
// to double accuracy. When that cannot work it is replaced by a double one. Its methods are safe for concurrent use.
//
// Every solve reads the matrix, so its values must stay as they are until the next refactorization.
type Mixed struct {
	analysis *cholesky.Analysis
	solver   *mixed.Solver[float64, facts]

	mu      sync.Mutex
	current facts // the factor that holds memory, or nil
	closed  bool
}

// facts are the methods of a [Factor] that do not depend on its precision.
type facts interface {
	LogDet() (float64, error)
	SmallestPivot() (cholesky.Pivot, error)
	Close() error
}

// FactorizeMixed is [Factorize] in mixed precision. Only a double factor refuses a matrix as not positive definite.
func FactorizeMixed(ctx context.Context, d *Device, analysis *cholesky.Analysis, a *crs.Matrix[float64], opts ...Option) (*Mixed, error) {
	if err := analysis.Check(a.Pattern()); err != nil {
		return nil, err
	}
	c, inner, m := configure(opts), (*symbolic.Analysis)(analysis), &Mixed{analysis: analysis}
	solver, err := mixed.New(ctx, mixed.Method[float64, facts]{
		Real:   replacing[float32](m, d, (*cholesky.Analysis)(inner.AsTriangle()), opts), // symmetry is checked on the doubles
		Double: replacing[float64](m, d, analysis, opts),
		Doubt:  doubt, NotFactored: cholesky.ErrNotFactored,
	}, refine.System[float64]{Matrix: a, Triangle: inner.Triangle()}, c.refinementSteps, c.threads)
	if err != nil {
		_ = m.Close() // it fails only on a device that has failed already
		return nil, err
	}
	m.solver = solver
	return m, nil
}

// replacing returns a factorization that first closes the factor before it.
func replacing[S float32 | float64](m *Mixed, d *Device, analysis *cholesky.Analysis, opts []Option) mixed.Build[S, facts] {
	return func(ctx context.Context, a *crs.Matrix[S]) (mixed.Factor[S], facts, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.closed {
			return nil, nil, ErrClosed
		}
		if err := m.release(); err != nil {
			return nil, nil, err
		}
		f, err := Factorize(ctx, d, analysis, a, opts...)
		if err == nil {
			m.current = f
		}
		return f, f, err
	}
}

// doubt keeps a matrix that is not positive definite from passing as one on its rounding errors.
func doubt(f facts) string {
	p, err := f.SmallestPivot()
	switch {
	case err != nil:
		return err.Error()
	case p.Ratio < refine.Target*scalar.Roundoff[float32]():
		return fmt.Sprintf("the pivot of row %d is lost to rounding in single precision", p.Row+1)
	}
	return ""
}

func (m *Mixed) release() error {
	f := m.current
	if m.current = nil; f == nil {
		return nil
	}
	return f.Close()
}

// Close returns the factor's memory to the device. A second call does nothing.
func (m *Mixed) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	return m.release()
}

// Analysis returns the analysis that the factor was made on.
func (m *Mixed) Analysis() *cholesky.Analysis { return m.analysis }

// Refactorize is [Factor.Refactorize], in the precision that is in use.
func (m *Mixed) Refactorize(ctx context.Context, a *crs.Matrix[float64]) error {
	return m.solver.Refactorize(ctx, a, m.analysis.Check)
}

// Solve sets x = inv(A) b, to double accuracy. The two may overlap. If refinement stalls, it factors the matrix in double
// precision, and so may return any error of a factorization.
func (m *Mixed) Solve(x, b []float64) error {
	return m.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Mixed.Solve] for each column of B.
func (m *Mixed) SolveMany(ctx context.Context, x, b crs.Dense[float64]) error {
	_, err := m.SolveRefined(ctx, x, b)
	return err
}

// SolveRefined is [Mixed.SolveMany], and tells how good the solution is.
func (m *Mixed) SolveRefined(ctx context.Context, x, b crs.Dense[float64]) (r cholesky.Refinement, err error) {
	r.Steps, r.BackwardError, err = m.solver.Solve(ctx, x, b)
	return r, err
}

// Fallback returns the reason for which the factor is in double precision, or "" while it is in single.
// The wording is for people, and may change.
func (m *Mixed) Fallback() string { return m.solver.Fallback() }

// LogDet is [Factor.LogDet] of the factor in use, and so has its precision.
func (m *Mixed) LogDet() (float64, error) {
	f, _, err := m.solver.Facts()
	if err != nil {
		return 0, err
	}
	return f.LogDet()
}

// SmallestPivot is [Factor.SmallestPivot] of the factor in use. Only a double factor has a tiny pivot.
func (m *Mixed) SmallestPivot() (cholesky.Pivot, error) {
	f, _, err := m.solver.Facts()
	if err != nil {
		return cholesky.Pivot{}, err
	}
	p, err := f.SmallestPivot()
	p.Tiny = isTiny[float64](p, m.analysis.Len())
	return p, err
}
