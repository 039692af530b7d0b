package symbolic

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/task"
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
}

// Analyze completes the structure of the factor of a pattern, or of one triangle of it, whose elimination is e.
func Analyze(ctx context.Context, p *crs.Pattern, triangle crs.Triangle, e *Elimination, threads int) (*Analysis, error) {
	if int64(p.NNZ()) > MaxEntries {
		return nil, &crs.LimitError{What: "the matrix", Needed: int64(p.NNZ()), Available: MaxEntries, Unit: "entries"}
	}
	task.Step(ctx, "supernodes")
	t := Outline(e)
	for s := range int32(t.Len()) {
		if k, m := t.Size(s); k+m > MaxFront {
			return nil, &crs.LimitError{What: "a dense front of the factor", Needed: int64(k + m), Available: MaxFront, Unit: "columns"}
		}
	}
	if needed, available, ok := memlimit.Fits(4*float64(t.RelStart[t.Len()]) + 8*float64(p.NNZ())); !ok {
		return nil, &crs.LimitError{What: "the factor's structure", Needed: needed, Available: available}
	}
	entries, err := t.Complete(ctx, p, triangle, threads)
	if err != nil {
		return nil, err
	}
	return &Analysis{p, triangle, t, entries, e.NNZ, e.Flops}, nil
}

// Pattern returns the pattern that was analyzed.
func (a *Analysis) Pattern() *crs.Pattern { return a.pattern }

// Triangle returns the triangle that stands for the matrix, or zero if it is whole.
func (a *Analysis) Triangle() crs.Triangle { return a.triangle }

// Tree returns the assembly tree.
func (a *Analysis) Tree() *Tree { return a.tree }

// Entries returns the map from the pattern's values into the fronts.
func (a *Analysis) Entries() *Entries { return a.entries }

// Counts returns the entries of the factor and the sum of its squared column counts, both before any supernode is merged.
func (a *Analysis) Counts() (nnz int64, flops float64) { return a.nnz, a.flops }
