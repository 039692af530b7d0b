package ordering

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

func (c *config) checkPairs(n int) error {
	if c.Partner != nil && len(c.Partner) != n {
		return optionErrorf("there are %d partners, but the matrix has %d rows", len(c.Partner), n)
	}
	for i, j := range c.Partner {
		if j >= 0 && (j >= n || j == i || c.Partner[j] != i) {
			return optionErrorf("the partner of row %d is %d (counting from 1), which does not pair with it", i+1, j+1)
		}
	}
	return nil
}

// orderPairs orders the graph with each pair merged. The counts are then taken on the graph itself, so they are exact.
func (c *config) orderPairs(ctx context.Context, t *graph.Triangle) (*candidate, error) {
	rows := &graph.Compressed{Graph: *t.Graph()}
	if err := checkWorkRoom(&rows.Graph); err != nil {
		return nil, err
	}
	rows.Localize(c.threads)
	partner := graph.Filled(nil, rows.Len(), -1)
	for i, j := range c.Partner {
		if j >= 0 && rows.VertexOf != nil {
			partner[rows.VertexOf[i]] = rows.VertexOf[j]
		} else if j >= 0 {
			partner[i] = int32(j)
		}
	}
	merged, firsts := rows.Contract(partner)
	c.effort.Then(task.Serial(3 * rows.Size()))
	best, err := c.reduceFill(ctx, merged)
	if err != nil {
		return nil, err
	}
	order, tied := graph.Ints(rows.Len())[:0], make([]bool, rows.Len())
	for _, k := range best.Perm {
		if v, u := firsts[k], partner[firsts[k]]; u < 0 {
			order = append(order, v)
		} else if tied[len(order)] = true; rows.Degree(v) <= rows.Degree(u) {
			order = append(order, v, u)
		} else {
			order = append(order, u, v)
		}
	}
	task.Step(ctx, "column counts")
	e, err := symbolic.Eliminate(ctx, &rows.Graph, order, leafRanges(best.blocks), c.threads)
	if err != nil {
		return nil, err
	}
	best.Elimination = c.expand(c.charge(e), rows)
	best.Tied = tied
	return best, nil
}

// leafRanges returns the rows of the blocks that have no children.
func leafRanges(blocks []symbolic.Block) (leaves []symbolic.Range) {
	start := int32(0)
	for i, b := range blocks {
		if i == 0 || int(blocks[i-1].Parent) != i {
			leaves = append(leaves, symbolic.Range{Lo: start, Hi: b.End})
		}
		start = b.End
	}
	return leaves
}
