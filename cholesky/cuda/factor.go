package cuda

import (
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/internal/backend"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// An Option changes how a matrix is factored.
type Option func(*config)

type config struct{ method.Config }

// WithThreads sets the most threads for the host's share: the check of symmetry, and residuals.
// The default, and zero, is GOMAXPROCS.
func WithThreads(n int) Option { return func(c *config) { c.Threads = n } }

// WithMaxMemory refuses, with a [*crs.LimitError] and before allocating it, a factor that needs more bytes on the device.
// What exceeds the device's free memory lies on the host, and counts too.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.MaxMemory = bytes } }

// WithRefinementSteps sets the most steps of refinement that a solve in mixed precision takes before it falls back.
// The default is 30.
func WithRefinementSteps(n int) Option { return func(c *config) { c.Steps = n } }

// Memory returns the bytes that [Factorize] allocates on the device. It is the figure that [WithMaxMemory] limits.
func Memory[T float32 | float64](analysis *cholesky.Analysis) int64 {
	return gpufactor.Bytes[T]((*symbolic.Analysis)(analysis))
}

// A Factor is a [cholesky.Factor] that lives on a device until it is closed. It has that type's Solve, SolveMany, Refine,
// Condition, Refactorize, LogDet, SmallestPivot, Analysis and Permutation, with their errors, and Close, which returns
// its memory to the device. Vectors are on the host. It is safe for concurrent use.
type Factor[T float32 | float64] struct{ remote[T] }

type remote[T crs.Scalar] = backend.Factor[T]

// Factorize factors a symmetric positive definite matrix on the analysis of its pattern. It gives the errors of
// [cholesky.Factorize], and after any of them holds no memory on the device.
func Factorize[T float32 | float64](ctx context.Context, d *Device, analysis *cholesky.Analysis, a *crs.Matrix[T], opts ...Option) (*Factor[T], error) {
	f := new(Factor[T])
	if err := backend.Cycle(&f.remote).Factorize(ctx, a, d.configure(analysis, false, opts)); err != nil {
		return nil, err
	}
	return f, nil
}

func (d *Device) configure(analysis *cholesky.Analysis, mixed bool, opts []Option) *method.Config {
	return &backend.Configure(config{method.Config{Analysis: method.Structures{Structure: (*symbolic.Analysis)(analysis)}, Method: factor.Cholesky, Mixed: mixed,
		Steps: engine.MixedSteps, Backend: new(d.gpu.Backend()), Fragile: true}}, opts).Config
}

// A Mixed is a [cholesky.Mixed] on a device: a factor in single precision, in half the memory, whose solves are refined
// to double accuracy. When that cannot work it is replaced by a double one. It has the methods of a [Factor] too.
//
// Every solve reads the matrix, so its values must stay as they are until the next refactorization.
type Mixed struct{ remote[float64] }

// FactorizeMixed is [Factorize] in mixed precision. Only a double factor refuses a matrix as not positive definite.
func FactorizeMixed(ctx context.Context, d *Device, analysis *cholesky.Analysis, a *crs.Matrix[float64], opts ...Option) (*Mixed, error) {
	m := new(Mixed)
	if err := backend.Cycle(&m.remote).Factorize(ctx, a, d.configure(analysis, true, opts)); err != nil {
		return nil, err
	}
	return m, nil
}

// SolveRefined is SolveMany, and tells how good the solution is.
func (m *Mixed) SolveRefined(ctx context.Context, x, b crs.Dense[float64]) (cholesky.Refinement, error) {
	cycle := backend.Cycle(&m.remote)
	return cycle.SolveRefined(ctx, x, b, engine.Plain, cycle.Steps)
}

// Fallback returns the reason for which the factor is in double precision, or "" while it is in single.
// The wording is for people, and may change.
func (m *Mixed) Fallback() string { return backend.Cycle(&m.remote).Fallback() }
