package symbolic

import (
	"context"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Analysis is the content of a cholesky.Analysis, which converts to it: the back ends reach the tree through it,
// and the public type shows nothing internal. It is immutable.
type Analysis struct {
	pattern  *crs.Pattern
	triangle crs.Triangle
	tree     *Tree
	entries  *Entries
	nnz      int64
	flops    float64
	method   int
	rest     *incomparable // the released type is comparable
}

type incomparable struct {
	blocks []Block
	order  task.Effort
	scale  []float64
	memo   atomic.Pointer[any]
}

// workBytesPerRow bounds the workspaces of each step of an analysis.
const workBytesPerRow = 64

// Analyze completes the structure of the factor of an ordered pattern, or of one triangle of it.
// So many last rows are kept from elimination.
func Analyze(ctx context.Context, p *crs.Pattern, triangle crs.Triangle, o *Ordered, kept, threads int) (*Analysis, error) {
	e, method, blocks := o.elimination, o.method, o.blocks
	if kept > 0 {
		e = e.Keep(kept)
	}
	if int64(p.NNZ()) > MaxEntries {
		return nil, &crs.LimitError{What: "the matrix", Needed: int64(p.NNZ()), Available: MaxEntries, Unit: "entries"}
	}
	if err := graph.CheckRoom("the analysis", workBytesPerRow*float64(len(e.Perm))); err != nil {
		return nil, err
	}
	task.Step(ctx, "supernodes")
	t := Outline(e, threads)
	for s := range int32(t.Len()) {
		if k, m := t.Size(s); k+m > MaxFront {
			return nil, &crs.LimitError{What: "a dense front of the factor", Needed: int64(k + m), Available: MaxFront, Unit: "columns"}
		}
	}
	if err := graph.CheckRoom("the factor's structure", 4*float64(t.RelStart[t.Len()])+8*float64(p.NNZ())+workBytesPerRow*float64(len(t.Perm))); err != nil {
		return nil, err
	}
	entries, err := t.Complete(ctx, e, p, triangle, threads)
	if err != nil {
		return nil, err
	}
	return &Analysis{p, triangle, t, entries, e.NNZ, e.Flops, method, &incomparable{blocks: blocks, order: o.elimination.Effort}}, nil
}

// Pattern returns the pattern that was analyzed.
func (a *Analysis) Pattern() *crs.Pattern { return a.pattern }

// Triangle returns the triangle that stands for the matrix, or zero if it is whole.
func (a *Analysis) Triangle() crs.Triangle { return a.triangle }

// Ordering returns the method and the block tree of the ordering, as [Ordered] does.
func (a *Analysis) Ordering() (method int, blocks []Block) { return a.method, a.rest.blocks }

// Scale returns the scaling of the rows under which pairs of them were chosen as pivots, or nil.
func (a *Analysis) Scale() []float64 { return a.rest.scale }

// SetScale is for an analysis that is not yet shared.
func (a *Analysis) SetScale(scale []float64) { a.rest.scale = scale }

// Recall returns what a method has kept with [Remember] for its next factor, if that is an M, and else nil.
func Recall[M any](a *Analysis) (memo *M) {
	if kept := a.rest.memo.Load(); kept != nil {
		memo, _ = (*kept).(*M)
	}
	return memo
}

// Remember keeps plans that were derived from an analysis, in place of any others.
func Remember[M any](a *Analysis, memo *M) { a.rest.memo.Store(new(any(memo))) }

// Tree returns the assembly tree.
func (a *Analysis) Tree() *Tree { return a.tree }

// Entries returns the map from the pattern's values into the fronts.
func (a *Analysis) Entries() *Entries { return a.entries }

// Counts returns the entries of the factor and the sum of its squared column counts, both before any supernode is merged.
func (a *Analysis) Counts() (nnz int64, flops float64) { return a.nnz, a.flops }
