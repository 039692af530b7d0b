package ordering

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// The memory of a graph with its column counts, and of a search for less fill in it, as measured.
const (
	graphBytesPerRow, graphBytesPerEntry = 80, 12
	workBytesPerVertex, workBytesPerArc  = 140, 24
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
	triangle, err := foldPattern(p, c.threads)
	if err != nil {
		return nil, err
	}
	c.effort = triangle.Effort()
	best, err := c.order(ctx, triangle, n)
	if err == nil && len(c.Last) > 0 {
		best, err = c.moveLast(ctx, triangle.Graph(), best)
	}
	if err != nil {
		return nil, err
	}
	best.Effort = c.effort
	blocks := best.blocks
	if len(blocks) > 1 {
		blocks = prune(mergeSmallLeaves(blocks, c.minBlockSize), c.pruneCut)
	}
	return (*Ordering)(symbolic.NewOrdered(p, best.Elimination, int(best.method), blocks)), nil
}

func foldPattern(p *crs.Pattern, threads int) (*graph.Triangle, error) {
	n, _ := p.Dims()
	if n > graph.MaxVertices {
		return nil, &crs.LimitError{What: "the matrix to order", Needed: int64(n), Available: graph.MaxVertices, Unit: "rows"}
	}
	if err := graph.CheckRoom("the graph to order", graphBytesPerRow*float64(n)+graphBytesPerEntry*float64(p.NNZ())); err != nil {
		return nil, err
	}
	const maxEdges = graph.MaxArcs / 2
	start, columns := p.Arrays()
	triangle := graph.NewTriangle(start, columns, threads)
	if p.NNZ() > maxEdges && triangle.Edges() > maxEdges {
		return nil, &crs.LimitError{
			What: "the matrix to order", Needed: int64(triangle.Edges()), Available: maxEdges, Unit: "entries above the diagonal",
		}
	}
	return triangle, nil
}

func checkWorkRoom(g *graph.Graph) error {
	return graph.CheckRoom("the ordering", workBytesPerVertex*float64(g.Len())+workBytesPerArc*float64(len(g.Adj)))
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
	return &candidate{c.charge(e), method, oneBlock(int(g.TotalWeight()))}, err
}

// charge adds the effort of an elimination, which may be nil.
func (c *config) charge(e *symbolic.Elimination) *symbolic.Elimination {
	if e != nil {
		c.effort.Then(e.Effort)
	}
	return e
}

// expand returns the elimination of the rows.
func (c *config) expand(e *symbolic.Elimination, g *graph.Compressed) *symbolic.Elimination {
	if c.effort.Then(g.Effort); g.VertexOf == nil {
		return e
	}
	return c.charge(e.Expand(g))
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
		c.effort.Then(task.Serial(rcmPasses * g.Size()))
		return c.count(ctx, g, RCM, order)
	case c.Partner != nil:
		return c.orderPairs(ctx, t)
	case c.method == Auto && c.treeCut == nil && !c.bandedLeaves && n >= leastBandRows && t.IsFullBand(widestBand):
		return c.count(ctx, t.Graph(), Natural, graph.Identity(n))
	}
	compressed := t.Compress()
	if err := checkWorkRoom(&compressed.Graph); err != nil {
		return nil, err
	}
	compressed.Localize(c.threads)
	best, err := c.reduceFill(ctx, &compressed.Graph)
	if err != nil {
		return nil, err
	}
	best.Elimination = c.expand(best.Elimination, compressed)
	return best, nil
}
