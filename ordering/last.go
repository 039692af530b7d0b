package ordering

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

func (c *config) checkLast(n int) error {
	for _, i := range c.Last {
		if i < 0 || i >= n {
			return optionErrorf("row %d (counting from 0) is to be last, but the matrix has %d rows", i, n)
		}
	}
	return nil
}

// An entry is summed in the front of the earlier of its row and its column. So the neighbours of the last rows come just
// before those, if a dense block on both adds at most neighbourShare to the operations.
const (
	neighbourStage, lastStage = 1, 2
	neighbourShare            = 1.0 / 8
)

func (c *config) moveLast(ctx context.Context, g *graph.Graph, first *candidate) (*candidate, error) {
	stageOf := c.stages(g, first.Elimination)
	order, stages, tied := graph.Raw(g.Len())[:0], make([]uint8, 0, g.Len()), []bool(nil)
	for stage := range uint8(lastStage + 1) {
		for k, v := range first.Perm {
			if stageOf[v] != stage {
				continue
			}
			if order, stages = append(order, v), append(stages, stage); first.Tied != nil {
				tied = append(tied, first.Tied[k])
			}
		}
	}
	moved, err := c.count(ctx, g, first.method, order)
	if err == nil {
		moved.Stage, moved.Tied = stages, tied
	}
	return moved, err
}

// stages returns that of each row. A pair stays together.
func (c *config) stages(g *graph.Graph, e *symbolic.Elimination) []uint8 {
	stageOf, late := make([]uint8, g.Len()), 0
	for _, i := range c.Last {
		if stageOf[i] == lastStage {
			continue
		}
		late, stageOf[i] = late+1-int(min(1, stageOf[i])), lastStage
		for _, v := range g.Neighbours(int32(i)) {
			if stageOf[v] == 0 {
				late, stageOf[v] = late+1, neighbourStage
			}
		}
	}
	if symbolic.FrontFlops(late, 0) > neighbourShare*e.Flops {
		for v := range stageOf {
			stageOf[v] &^= neighbourStage
		}
	}
	for k, tied := range e.Tied {
		if tied {
			v, u := e.Perm[k], e.Perm[k+1]
			stageOf[v] = max(stageOf[v], stageOf[u])
			stageOf[u] = stageOf[v]
		}
	}
	return stageOf
}
