package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// An Analysis is the ordering and the structure of the factor of one pattern.
// It is immutable, and may be shared by factors of any type and by goroutines.
type Analysis symbolic.Analysis

// Analyze orders a square pattern and finds the structure of its factor.
func Analyze(ctx context.Context, p *crs.Pattern, opts ...Option) (*Analysis, error) {
	a, err := configure(opts).Analyze(ctx, p)
	return (*Analysis)(a), err
}

func (a *Analysis) inner() *symbolic.Analysis { return (*symbolic.Analysis)(a) }

// Check returns a [*PatternError] unless p has the positions that were analyzed.
func (a *Analysis) Check(p *crs.Pattern) error { return engine.CheckPattern(p, a.inner().Pattern()) }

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
func (a *Analysis) Permutation() []int { return graph.Widen(a.inner().Tree().Perm) }
