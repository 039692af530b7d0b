package ordering

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/mindegree"
)

// orderConstrained runs minimum degree within classes or blocks. Twins may differ in class, so g has every row.
func (c *config) orderConstrained(ctx context.Context, g *graph.Graph) (*candidate, error) {
	class := make([]int32, g.Len())
	if c.classes != nil {
		distinct := slices.Compact(slices.Sorted(slices.Values(*c.classes)))
		for i, value := range *c.classes {
			rank, _ := slices.BinarySearch(distinct, value)
			class[i] = int32(rank)
		}
	} else {
		perm := c.within.content().Elimination().Perm
		for i, b := range c.within.Blocks() {
			for _, row := range perm[b.Start:b.End] {
				class[row] = int32(i)
			}
		}
		if err := checkSeparation(g, class, c.within.Blocks()); err != nil {
			return nil, err
		}
	}
	order, effort, err := mindegree.OrderClasses(ctx, g, class)
	c.effort.Then(effort)
	if err != nil {
		return nil, err
	}
	result, err := c.count(ctx, g, AMD, order)
	if err == nil && c.within != nil {
		result.blocks = slices.Clone(c.within.content().Blocks())
	}
	return result, err
}

// checkSeparation makes sure that the blocks, which may come from another pattern, dissect this one.
func checkSeparation(g *graph.Graph, blockOf []int32, blocks []Block) error {
	firstBelow := graph.Identity(len(blocks))
	for i, b := range blocks {
		if b.Parent >= 0 {
			firstBelow[b.Parent] = min(firstBelow[b.Parent], firstBelow[i])
		}
	}
	for v := range int32(g.Len()) {
		for _, u := range g.Neighbours(v) {
			if blockOf[u] < firstBelow[blockOf[v]] {
				return optionErrorf("the blocks do not dissect this matrix: they part rows %d and %d (counting from 1), which are coupled", u+1, v+1)
			}
		}
	}
	return nil
}
