package cholesky

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// An Analysis is the ordering and the structure of the factor of one pattern.
// It is immutable, and may be shared by factors of any type and by goroutines.
type Analysis symbolic.Analysis

// Analyze orders a square pattern and finds the structure of its factor.
func Analyze(ctx context.Context, p *crs.Pattern, opts ...Option) (*Analysis, error) {
	return configure(opts).analyze(ctx, p)
}

func (c *config) analyze(ctx context.Context, p *crs.Pattern) (*Analysis, error) {
	if err := c.checkShape(p); err != nil {
		return nil, err
	}
	ordered, err := c.order(ctx, p)
	if err != nil {
		return nil, err
	}
	a, err := symbolic.Analyze(ctx, p, c.triangle, (*symbolic.Ordered)(ordered).Elimination(), c.threads)
	return (*Analysis)(a), err
}

func (c *config) checkShape(p *crs.Pattern) error {
	if p == nil {
		return nilMatrixError()
	}
	if rows, cols := p.Dims(); rows != cols {
		return &crs.NotSquareError{Rows: rows, Cols: cols}
	}
	if c.triangle != 0 && c.triangle != crs.Lower && c.triangle != crs.Upper {
		return &crs.ShapeError{Reason: "the triangle is neither Lower nor Upper"}
	}
	return nil
}

// order returns an ordering whose counts are those of the entries that will be read.
func (c *config) order(ctx context.Context, p *crs.Pattern) (*ordering.Ordering, error) {
	if hasEntriesOutside(p, c.triangle) {
		p = p.Triangle(c.triangle, 0)
	}
	threads := ordering.WithThreads(c.threads)
	switch {
	case c.ordering == nil:
		return ordering.Order(ctx, p, append([]ordering.Option{threads}, c.orderOptions...)...)
	case (*symbolic.Ordered)(c.ordering).Pattern().Equal(p):
		return c.ordering, nil
	}
	return ordering.Order(ctx, p, threads, ordering.WithPermutation(c.ordering.Permutation()))
}

func hasEntriesOutside(p *crs.Pattern, t crs.Triangle) bool {
	start, columns := p.Arrays()
	for i, end := range start[1:] {
		if end > start[i] && (t == crs.Upper && columns[start[i]] < i || t == crs.Lower && columns[end-1] > i) {
			return true
		}
	}
	return false
}

// analysisFor returns the analysis that the options give for p, or makes one.
func (c *config) analysisFor(ctx context.Context, p *crs.Pattern) (*Analysis, error) {
	if c.analysis == nil {
		return c.analyze(ctx, p)
	}
	return c.analysis, c.analysis.Check(p)
}

func (a *Analysis) inner() *symbolic.Analysis { return (*symbolic.Analysis)(a) }

// Check returns a [*PatternError] unless p has the positions that were analyzed.
func (a *Analysis) Check(p *crs.Pattern) error { return checkPattern(p, a.inner().Pattern()) }

func checkPattern(p, analyzed *crs.Pattern) error {
	if p.Equal(analyzed) {
		return nil
	}
	if p == nil {
		return nilMatrixError()
	}
	n, _ := analyzed.Dims()
	if rows, cols := p.Dims(); rows != n || cols != n {
		return &PatternError{Row: -1}
	}
	start, columns := p.Arrays()
	wantStart, want := analyzed.Arrays()
	i := 0
	for slices.Equal(columns[start[i]:start[i+1]], want[wantStart[i]:wantStart[i+1]]) {
		i++
	}
	return &PatternError{Row: i}
}

// Len returns the number of rows.
func (a *Analysis) Len() int { return len(a.inner().Tree().Perm) }

// NNZ returns the exact number of entries of the factor, with its diagonal and without the zeros that are stored.
func (a *Analysis) NNZ() int64 {
	nnz, _ := a.inner().Counts()
	return nnz
}

// Flops returns the sum of the factor's squared column counts: the operations of a real factorization.
// A complex one takes four times as many.
func (a *Analysis) Flops() float64 {
	_, flops := a.inner().Counts()
	return flops
}

// Supernodes returns the number of dense blocks of rows in which the factor is stored.
func (a *Analysis) Supernodes() int { return a.inner().Tree().Len() }

// Permutation returns P: entry k is the row of A that is eliminated k-th. It is the ordering's permutation,
// rearranged so that each supernode's rows are adjacent.
func (a *Analysis) Permutation() []int {
	perm := make([]int, a.Len())
	for k, i := range a.inner().Tree().Perm {
		perm[k] = int(i)
	}
	return perm
}
