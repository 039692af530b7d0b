package cluster

import "github.com/tacho-solver/tacho/cholesky"

// An Option changes how a matrix is factored.
type Option func(*config)

type config struct {
	analysis  *cholesky.Analysis
	threads   int
	maxMemory int64
}

func configure(opts []Option) *config {
	c := new(config)
	for _, option := range opts {
		if option != nil {
			option(c)
		}
	}
	return c
}

// WithAnalysis factors on an analysis of the matrix's pattern, and so with its triangle and its ordering.
// The default is that of [cholesky.Analyze].
func WithAnalysis(a *cholesky.Analysis) Option { return func(c *config) { c.analysis = a } }

// WithThreads sets the most threads of each rank. The default, and zero, is GOMAXPROCS divided among the ranks that
// share the same processors.
func WithThreads(n int) Option { return func(c *config) { c.threads = max(0, n) } }

// WithMaxMemory refuses, with a *crs.LimitError and before allocating it, a factor of which any rank's [Share] needs
// more bytes. The default, and zero, holds the ranks of each machine to the memory available there.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.maxMemory = max(0, bytes) } }
