package cuda

import (
	"github.com/tacho-solver/tacho/internal/mixed"
	"github.com/tacho-solver/tacho/internal/task"
)

// An Option changes how a matrix is factored.
type Option func(*config)

type config struct {
	threads, refinementSteps int
	maxMemory                int64
}

func configure(opts []Option) config {
	c := config{refinementSteps: mixed.DefaultSteps}
	for _, option := range opts {
		if option != nil {
			option(&c)
		}
	}
	c.threads = task.Threads(c.threads)
	return c
}

// WithThreads sets the most threads for the host's share: the check of symmetry, and residuals.
// The default, and zero, is GOMAXPROCS.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithMaxMemory refuses, with a [*crs.LimitError] and before allocating it, a factor that needs more bytes on the device.
// One that needs more than is free there is always refused.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.maxMemory = bytes } }

// WithRefinementSteps sets the most steps of refinement that a solve in mixed precision takes before it falls back.
// The default is 30.
func WithRefinementSteps(n int) Option { return func(c *config) { c.refinementSteps = n } }
