package incomplete

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/rowsort"
	"github.com/tacho-solver/tacho/internal/sparseblock"
)

// An Analysis is all of a factorization that the values do not change. It is immutable.
type Analysis struct {
	pattern  *crs.Pattern
	triangle crs.Triangle
	perm     []int32
	complete bool

	matrix *Permuted
	layout *sparseblock.Layout
	plan   *plan
	// The entries above the diagonal in column i of U are links[linkStart[i]:linkStart[i+1]], by ascending row.
	linkStart []int
	links     []link
}

// A link is the place of an entry of U: so many entries into a row.
type link struct{ row, offset int32 }

// Analyze finds the pattern of the factor, its blocks and their tasks.
func Analyze(ctx context.Context, r Request) (*Analysis, error) {
	return analyze(ctx, r, sparseblock.Grain)
}

func analyze(ctx context.Context, r Request, grainOf func(entries, threads int) int) (*Analysis, error) {
	e := r.Ordered.Elimination()
	a := &Analysis{pattern: r.Pattern, triangle: r.Triangle, perm: e.Perm, matrix: r.permute()}
	p, err := r.levels(ctx, a.matrix)
	if err != nil {
		return nil, err
	}
	grain := grainOf(len(p.Columns), r.Threads)
	a.complete = int64(len(p.Columns)) == e.NNZ
	a.layout = sparseblock.NewLayout(p, sparseblock.CoarseCuts(p, r.Ordered.Blocks(), grain), r.Threads)
	if err := a.linkColumns(ctx); err != nil {
		return nil, err
	}
	a.plan = newPlan(a, grain, r.Threads)
	return a, nil
}

func (a *Analysis) linkColumns(ctx context.Context) error {
	p, n := a.layout.Pattern, a.layout.Len()
	a.linkStart, a.links = make([]int, n+1), make([]link, len(p.Columns)-n)
	for _, j := range p.Columns {
		a.linkStart[j+1]++
	}
	for j := range n {
		a.linkStart[j+1]-- // the diagonal
	}
	next := rowsort.Cursors(a.linkStart)
	for i := range int32(n) {
		if i%columnsPerPoll == 0 && ctx.Err() != nil {
			break
		}
		for k, j := range p.Row(i)[1:] {
			a.links[next[j]] = link{i, int32(k + 1)}
			next[j]++
		}
	}
	return ctx.Err()
}

// Pattern returns the pattern of A.
func (a *Analysis) Pattern() *crs.Pattern { return a.pattern }

// Triangle returns the triangle of A that counts, or zero for both.
func (a *Analysis) Triangle() crs.Triangle { return a.triangle }

// Perm returns the permutation, which the caller must not modify.
func (a *Analysis) Perm() []int32 { return a.perm }

// Layout returns the pattern of U, in the blocks that the tasks work on.
func (a *Analysis) Layout() *sparseblock.Layout { return a.layout }

// IsComplete reports whether no fill was dropped.
func (a *Analysis) IsComplete() bool { return a.complete }

// Flops returns the sum of the squared lengths of U's rows.
func (a *Analysis) Flops() float64 { return squaredLengths(a.layout.Pattern) }

// Bytes returns the memory that the analysis holds.
func (a *Analysis) Bytes() int64 {
	return a.matrix.bytes() + a.layout.Bytes() + 8*int64(len(a.linkStart)+len(a.links))
}
