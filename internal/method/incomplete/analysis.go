package incomplete

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/task"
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
	// placements cover the upper triangle of P A P', by rows.
	placements []placement
}

// A link is the part of a row of U from one entry on: its offset in the flat arrays, then lengthBits of length.
// One word, and no look-up of the row, stands between a mispredicted loop end and the next loop.
type link uint64

const (
	lengthBits = 29 // hold any length under graph.MaxVertices
	maxEntries = 1 << (64 - lengthBits)
)

func newLink(at, end int) link { return link(at)<<lengthBits | link(end-at) }

func (l link) span() (at, end int) {
	at = int(l >> lengthBits)
	return at, at + int(l&(1<<lengthBits-1))
}

// A placement copies a value of A, named as in [Permuted], to an offset of U.
type placement struct{ at, source int }

// Analyze finds the pattern of the factor, its blocks and their tasks.
func Analyze(ctx context.Context, r Request) (*Analysis, error) {
	return analyze(ctx, r, sparseblock.Grain)
}

func analyze(ctx context.Context, r Request, grainOf func(entries, threads int) int) (*Analysis, error) {
	if err := r.checkRoom(); err != nil {
		return nil, err
	}
	e := r.Ordered.Elimination()
	a := &Analysis{pattern: r.Pattern, triangle: r.Triangle, perm: e.Perm, matrix: r.permute()}
	p, err := r.levels(ctx, a.matrix)
	if err != nil {
		return nil, err
	}
	if entries := int64(len(p.Columns)); entries > maxEntries {
		return nil, &crs.LimitError{What: "the incomplete factor", Needed: entries, Available: maxEntries, Unit: "entries"}
	}
	grain := grainOf(len(p.Columns), r.Threads)
	a.complete = int64(len(p.Columns)) == e.NNZ
	a.layout = sparseblock.NewLayout(p, sparseblock.CoarseCuts(p, r.Ordered.Blocks(), grain), r.Threads)
	if err := a.linkColumns(ctx); err != nil {
		return nil, err
	}
	a.placeEntries(r.Threads)
	a.plan = newPlan(a, grain, r.Threads)
	return a, nil
}

func (a *Analysis) linkColumns(ctx context.Context) error {
	p, n := a.layout.Pattern, a.layout.Len()
	a.linkStart, a.links = memory.Make[int](n+1), memory.Make[link](len(p.Columns)-n)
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
			a.links[next[j]] = newLink(p.Start[i]+k+1, p.Start[i+1])
			next[j]++
		}
	}
	return ctx.Err()
}

func (a *Analysis) placeEntries(threads int) {
	m, p, n := a.matrix, a.layout.Pattern, a.layout.Len()
	firsts, total := make([]int, n/rowsPerLoad+1), 0
	for i := range n {
		if i%rowsPerLoad == 0 {
			firsts[i/rowsPerLoad] = total
		}
		total += m.start[i+1] - m.start[i] - int(m.lower[i])
	}
	a.placements = memory.Make[placement](total)
	task.Chunks(sparseblock.Threads(threads, total), n, rowsPerLoad, func(_, lo, hi int) {
		next := firsts[lo/rowsPerLoad]
		for i := lo; i < hi; i++ {
			at := p.Start[i]
			for e := m.start[i] + int(m.lower[i]); e < m.start[i+1]; e++ {
				for p.Columns[at] != m.columns[e] {
					at++
				}
				a.placements[next] = placement{at, m.source[e]}
				next++
			}
		}
	})
}

// Pattern returns the pattern of A.
func (a *Analysis) Pattern() *crs.Pattern { return a.pattern }

// Triangle returns the triangle of A that counts, or zero for both.
func (a *Analysis) Triangle() crs.Triangle { return a.triangle }

// Perm returns the permutation, which the caller must not modify.
func (a *Analysis) Perm() []int32 { return a.perm }

// Layout returns the pattern of U, in the blocks that the tasks work on.
func (a *Analysis) Layout() *sparseblock.Layout { return a.layout }

// Flops returns the sum of the squared lengths of U's rows.
func (a *Analysis) Flops() float64 { return squaredLengths(a.layout.Pattern) }

// Bytes returns the memory that the analysis holds.
func (a *Analysis) Bytes() int64 {
	return a.matrix.bytes() + a.layout.Bytes() + 8*int64(len(a.linkStart)+len(a.links)+2*len(a.placements))
}
