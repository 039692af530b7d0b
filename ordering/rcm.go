package ordering

// Reverse Cuthill-McKee: breadth-first search from a pseudo-peripheral vertex of each component, taking
// neighbours by ascending degree, then reversed (George and Liu, "An implementation of a pseudoperipheral
// node finder", 1979).

import (
	"cmp"
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
)

// peripheralSearches bounds the searches of one component. The depth seldom grows after the third.
const peripheralSearches = 8

// rcmPasses over a graph take as long as its usual three searches, with their sorting.
const rcmPasses = 10

type bandSearch struct {
	g       *graph.Graph
	reached []bool
}

func reverseCuthillMcKee(ctx context.Context, g *graph.Graph) ([]int32, error) {
	s := bandSearch{g, make([]bool, g.Len())}
	order := make([]int32, 0, g.Len())
	for root := range int32(g.Len()) {
		if s.reached[root] {
			continue
		}
		var component []int32
		for search, depth := 0, 0; search < peripheralSearches; search++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, v := range component {
				s.reached[v] = false
			}
			var levels int
			if component, levels, root = s.from(root, order[len(order):]); levels <= depth {
				break
			}
			depth = levels
		}
		order = order[:len(order)+len(component)]
	}
	slices.Reverse(order)
	return order, nil
}

// from appends root's component to the empty queue. It also returns the number of levels, and a vertex of
// least degree in the last.
func (s *bandSearch) from(root int32, queue []int32) (component []int32, levels int, farthest int32) {
	byDegree := func(u, v int32) int { return cmp.Or(cmp.Compare(s.g.Degree(u), s.g.Degree(v)), cmp.Compare(u, v)) }
	queue, s.reached[root] = append(queue, root), true
	var level []int32
	for done := 0; done < len(queue); levels++ {
		level, done = queue[done:], len(queue)
		for _, v := range level {
			known := len(queue)
			for _, u := range s.g.Neighbours(v) {
				if !s.reached[u] {
					queue, s.reached[u] = append(queue, u), true
				}
			}
			slices.SortFunc(queue[known:], byDegree)
		}
	}
	return queue, levels, slices.MinFunc(level, byDegree)
}
