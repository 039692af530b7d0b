package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/task"
	"github.com/tacho-solver/tacho/ordering"
)

// An Option changes how a matrix is analyzed or factored. A function ignores the options that do not concern it.
type Option func(*config)

type config struct {
	threads      int
	triangle     crs.Triangle
	ordering     *ordering.Ordering
	orderOptions []ordering.Option
	analysis     *Analysis
	maxMemory    int64
	incomplete   incompleteConfig

	refinementSteps *int
	pivoting        pivoting
}

func configure(opts []Option) *config {
	c := new(config)
	for _, option := range opts {
		if option != nil {
			option(c)
		}
	}
	c.threads = task.Threads(c.threads)
	return c
}

// WithThreads sets the most threads that each call uses. The default, and zero, is GOMAXPROCS.
// Small problems use fewer, and no result depends on the number.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithTriangle lets one triangle stand for the Hermitian matrix, and ignores the other.
// Without it the matrix holds both, and each factorization checks that they agree.
func WithTriangle(t crs.Triangle) Option { return func(c *config) { c.triangle = t } }

// WithOrdering eliminates in an order that is already computed. The default is that of [ordering.Order].
func WithOrdering(o *ordering.Ordering) Option { return func(c *config) { c.ordering = o } }

// WithOrderOptions passes options to [ordering.Order], such as a method, a permutation or the number of
// factorizations to come.
func WithOrderOptions(opts ...ordering.Option) Option {
	return func(c *config) { c.orderOptions = append(c.orderOptions, opts...) }
}

// WithAnalysis factors on an analysis of the matrix's pattern, and so with its triangle and its ordering.
func WithAnalysis(a *Analysis) Option { return func(c *config) { c.analysis = a } }

// WithMaxMemory refuses, with a [*crs.LimitError] and before allocating it, a factor that needs more bytes.
// The default, and zero, is the memory available.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.maxMemory = bytes } }
