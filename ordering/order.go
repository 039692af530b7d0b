package ordering

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// Order orders the square pattern p as A + A', so p may hold either triangle, both, or an unsymmetric matrix.
//
// It returns a [crs.NotSquareError], a [crs.LimitError] past 2^29 rows or 2^30 entries in a triangle, an
// [OptionError], a [PermutationError], or the context's error soon after the context ends.
func Order(ctx context.Context, p *crs.Pattern, opts ...Option) (*Ordering, error) {
	if p == nil {
		return nil, &crs.ShapeError{Reason: "the pattern is nil"}
	}
	n, cols := p.Dims()
	if n != cols {
		return nil, &crs.NotSquareError{Rows: n, Cols: cols}
	}
	c, err := newConfig(n, opts)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	task.Step(ctx, "graph")
	triangle, err := foldPattern(p)
	if err != nil {
		return nil, err
	}
	best, err := c.order(ctx, triangle, n)
	if err != nil {
		return nil, err
	}
	blocks := prune(mergeSmallLeaves(best.blocks, c.minBlockSize), c.pruneCut)
	return (*Ordering)(symbolic.NewOrdered(p, best.Elimination, int(best.method), blocks)), nil
}

func foldPattern(p *crs.Pattern) (*graph.Triangle, error) {
	if n, _ := p.Dims(); n > graph.MaxVertices {
		return nil, &crs.LimitError{What: "the matrix to order", Needed: int64(n), Available: graph.MaxVertices, Unit: "rows"}
	}
	const maxEdges = graph.MaxArcs / 2
	triangle := graph.NewTriangle(p.Arrays())
	if p.NNZ() > maxEdges && triangle.Edges() > maxEdges {
		return nil, &crs.LimitError{
			What: "the matrix to order", Needed: int64(triangle.Edges()), Available: maxEdges, Unit: "entries above the diagonal",
		}
	}
	return triangle, nil
}

// A candidate is an ordering of a graph's vertices. Its blocks count rows.
type candidate struct {
	*symbolic.Elimination
	method Method
	blocks []symbolic.Block
}

// count completes an order that has one block.
func (c *config) count(ctx context.Context, g *graph.Graph, method Method, order []int32) (*candidate, error) {
	task.Step(ctx, "column counts")
	e, err := symbolic.Eliminate(ctx, g, order, nil, c.threads)
	return &candidate{e, method, oneBlock(int(g.TotalWeight()))}, err
}

func (c *config) order(ctx context.Context, t *graph.Triangle, n int) (*candidate, error) {
	switch {
	case c.constrained():
		return c.orderConstrained(ctx, t.Graph())
	case c.method == Given:
		perm, err := checkPermutation(*c.permutation, n)
		if err != nil {
			return nil, err
		}
		return c.count(ctx, t.Graph(), Given, perm)
	case c.method == Natural:
		return c.count(ctx, t.Graph(), Natural, graph.Identity(n))
	case c.method == RCM:
		g := t.Graph()
		order, err := reverseCuthillMcKee(ctx, g)
		if err != nil {
			return nil, err
		}
		return c.count(ctx, g, RCM, order)
	}
	compressed := t.Compress()
	compressed.Localize()
	best, err := c.reduceFill(ctx, &compressed.Graph)
	if err != nil {
		return nil, err
	}
	best.Elimination = best.Expand(compressed)
	return best, nil
}
