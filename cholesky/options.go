package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/ordering"
)

// An Option changes how a matrix is analyzed or factored. A function ignores the options that do not concern it.
type Option func(*config)

type config struct {
	method.Config

	level           int
	incomplete      *IncompleteAnalysis
	noShift, serial bool
	tolerance       *float64
	maxIterations   int
}

func configure(opts []Option) *config {
	c := &config{Config: method.Config{Steps: engine.MixedSteps, Fragile: true}, maxIterations: incomplete.DefaultMaxIterations}
	for _, option := range opts {
		if option != nil {
			option(c)
		}
	}
	return c
}

// WithThreads sets the most threads that each call uses. The default, and zero, is GOMAXPROCS.
// Small problems use fewer, and no result depends on the number.
func WithThreads(n int) Option { return func(c *config) { c.Threads = n } }

// WithTriangle lets one triangle stand for the Hermitian matrix, and ignores the other.
// Without it the matrix holds both, and each factorization checks that they agree.
func WithTriangle(t crs.Triangle) Option { return func(c *config) { c.Triangle = t } }

// WithOrdering eliminates in an order that is already computed. The default is that of [ordering.Order].
func WithOrdering(o *ordering.Ordering) Option { return func(c *config) { c.Ordering = o } }

// WithOrderOptions passes options to [ordering.Order], such as a method, a permutation or the number of
// factorizations to come.
func WithOrderOptions(opts ...ordering.Option) Option {
	return func(c *config) { c.OrderOptions = append(c.OrderOptions, opts...) }
}

// WithAnalysis factors on an analysis of the matrix's pattern, and so with its triangle and its ordering.
func WithAnalysis(a *Analysis) Option { return func(c *config) { c.Analysis.Structure = a.inner() } }

// WithMaxMemory refuses, with a [*crs.LimitError] and before allocating it, a factor that needs more bytes.
// The default, and zero, is the memory available.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.MaxMemory = bytes } }

// WithRefinementSteps sets the most steps of refinement that a solve in mixed precision takes before it falls back.
// The default is 30.
func WithRefinementSteps(n int) Option { return func(c *config) { c.Steps = n } }

// WithPivotThreshold has [FactorizeLDL] take only pivots that keep the entries of the scaled U under 1/u, for u up
// to 0.5. The default, and zero, is 0.01. A larger one is more stable, and delays more pivots.
func WithPivotThreshold(u float64) Option { return func(c *config) { c.Pivoting.Threshold = u } }

// WithQuasiDefinite has [FactorizeLDL] factor A + regularization * diag(signs) in the order of the analysis, without
// pivoting. Each row's sign is 1 or -1. That suits [H B'; B -C], where H and C are positive semidefinite.
//
// A pivot that has not its sign, or is under half the regularization, is replaced by sign * regularization and counted
// in [Pivoting.Replaced]. With no regularization it gives a [*NotQuasiDefiniteError].
func WithQuasiDefinite(signs []int, regularization float64) Option {
	signs = append([]int{}, signs...)
	return func(c *config) { c.Pivoting.Signs, c.Pivoting.Regularization = signs, regularization }
}

// WithFillLevel keeps the fill of an incomplete factor up to level k. Entries of A have level 0, the default, and
// level(i,j) is the least level(i,p) + level(p,j) + 1 over the rows p eliminated before both. Level -1 keeps all fill.
func WithFillLevel(k int) Option { return func(c *config) { c.level = k } }

// WithIncompleteAnalysis is [WithAnalysis] for an incomplete factor, which takes its level too.
func WithIncompleteAnalysis(a *IncompleteAnalysis) Option {
	return func(c *config) { c.incomplete = a }
}

// WithoutShift makes the breakdown of an incomplete factorization a [*BreakdownError].
func WithoutShift() Option { return func(c *config) { c.noShift = true } }

// WithoutBlocks computes and uses an incomplete factor row by row, on one thread. The bits are the same.
func WithoutBlocks() Option { return func(c *config) { c.serial = true } }

// WithTolerance ends conjugate gradients at this relative residual. The default is 1e-10, or 1e-4 in single precision.
func WithTolerance(tolerance float64) Option {
	return func(c *config) { c.tolerance = &tolerance }
}

// WithMaxIterations limits conjugate gradients. The default is 10000.
func WithMaxIterations(n int) Option { return func(c *config) { c.maxIterations = n } }
