package cholesky

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

type incompleteConfig struct {
	level           int
	analysis        *IncompleteAnalysis
	noShift, serial bool
	tolerance       *float64
	maxIterations   *int
}

// WithFillLevel keeps the fill of an incomplete factor up to level k. Entries of A have level 0, the default, and
// level(i,j) is the least level(i,p) + level(p,j) + 1 over the rows p eliminated before both. Level -1 keeps all fill.
func WithFillLevel(k int) Option { return func(c *config) { c.incomplete.level = k } }

// WithIncompleteAnalysis is [WithAnalysis] for an incomplete factor, which takes its level too.
func WithIncompleteAnalysis(a *IncompleteAnalysis) Option {
	return func(c *config) { c.incomplete.analysis = a }
}

// WithoutShift makes the breakdown of an incomplete factorization a [*BreakdownError].
func WithoutShift() Option { return func(c *config) { c.incomplete.noShift = true } }

// WithoutBlocks computes and uses an incomplete factor row by row, on one thread. The bits are the same.
func WithoutBlocks() Option { return func(c *config) { c.incomplete.serial = true } }

// An IncompleteAnalysis is the ordering of one pattern, and the pattern and the blocks of its level-k factor.
// It is immutable, and may be shared by factors of any type and by goroutines.
type IncompleteAnalysis incomplete.Analysis

// AnalyzeIncomplete orders a square pattern, and finds the pattern of its level-k factor. One that outgrows the memory
// limit gives a [*crs.LimitError] as soon as it does. The default ordering is [ordering.ND], with
// [ordering.WithBandedLeaves] at every level but -1.
func AnalyzeIncomplete(ctx context.Context, p *crs.Pattern, opts ...Option) (*IncompleteAnalysis, error) {
	return configure(opts).analyzeIncomplete(ctx, p)
}

func (c *config) analyzeIncomplete(ctx context.Context, p *crs.Pattern) (*IncompleteAnalysis, error) {
	if c.incomplete.level < incomplete.Complete {
		return nil, fmt.Errorf("the fill level is %d; expected 0 or more, or -1 for the complete factor", c.incomplete.level)
	}
	if err := c.checkShape(p); err != nil {
		return nil, err
	}
	defaults := []ordering.Option{ordering.WithMethod(ordering.ND)}
	if c.incomplete.level != incomplete.Complete {
		defaults = append(defaults, ordering.WithBandedLeaves())
	}
	c.orderOptions = append(defaults, c.orderOptions...)
	ordered, err := c.order(ctx, p)
	if err != nil {
		return nil, err
	}
	a, err := incomplete.Analyze(ctx, incomplete.Request{Pattern: p, Triangle: c.triangle, Ordered: (*symbolic.Ordered)(ordered),
		Level: c.incomplete.level, Threads: c.threads, MaxBytes: c.maxMemory})
	return (*IncompleteAnalysis)(a), err
}

func (a *IncompleteAnalysis) inner() *incomplete.Analysis { return (*incomplete.Analysis)(a) }

// Check returns a [*PatternError] unless p has the positions that were analyzed.
func (a *IncompleteAnalysis) Check(p *crs.Pattern) error { return checkPattern(p, a.inner().Pattern()) }

// Len returns the number of rows.
func (a *IncompleteAnalysis) Len() int { return len(a.inner().Perm()) }

// NNZ returns the number of entries of the factor, with its diagonal.
func (a *IncompleteAnalysis) NNZ() int64 { return int64(len(a.inner().Layout().Columns)) }

// Permutation returns P: entry k is the row of A that is eliminated k-th.
func (a *IncompleteAnalysis) Permutation() []int {
	perm := make([]int, a.Len())
	for k, i := range a.inner().Perm() {
		perm[k] = int(i)
	}
	return perm
}
