package symbolic

// The elimination tree: the parent of column j is the first row below the diagonal in column j of L
// (Liu, "The role of elimination trees in sparse factorization", 1990).

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
)

// eliminationTree adds the columns one by one: k adopts the root of each tree that holds one of its neighbours.
// shortcut[j] is some ancestor of j, or j at a root.
func eliminationTree(ctx context.Context, g *graph.Graph, order, rank, shortcut []int32) ([]int32, error) {
	parent := graph.Ints(len(order))
	for k := range int32(len(order)) {
		if k%columnsPerPoll == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		parent[k], shortcut[k] = -1, k
		for _, u := range g.Neighbours(order[k]) {
			for j := rank[u]; j < k; {
				above := shortcut[j]
				shortcut[j] = k
				if above == j {
					parent[j] = k
					break
				}
				j = above
			}
		}
	}
	return parent, nil
}

// postorder lists a forest, in which parents follow their children, so that each subtree is contiguous and
// ends at its root. Children keep their order. It leaves each node's place in the list in place.
func postorder(parent, place []int32) []int32 {
	// size[j] counts j's subtree; once j is placed, it is the end of the room left for its children.
	size, post := graph.Filled(nil, len(parent), 1), graph.Ints(len(parent))
	for j, p := range parent {
		if p >= 0 {
			size[p] += size[j]
		}
	}
	rootsEnd := int32(len(parent))
	for j := len(parent) - 1; j >= 0; j-- {
		end := &rootsEnd
		if parent[j] >= 0 {
			end = &size[parent[j]]
		}
		place[j] = *end - 1
		*end -= size[j]
		size[j], post[place[j]] = place[j], int32(j)
	}
	return post
}
