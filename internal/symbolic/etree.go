package symbolic

// The elimination tree: the parent of column j is the first row below the diagonal in column j of L
// (Liu, "The role of elimination trees in sparse factorization", 1990).

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Range is the columns [Lo, Hi).
type Range struct{ Lo, Hi int32 }

type treeBuilder struct {
	g           *graph.Graph
	order, rank []int32
	parent      []int32
	shortcut    []int32 // some ancestor of each column, or the column itself at a root
}

// eliminationTree builds the trees of the leaves side by side, and then adds the columns between them.
func eliminationTree(ctx context.Context, t treeBuilder, leaves []Range, threads int) ([]int32, error) {
	t.parent = graph.Ints(len(t.order))
	if len(leaves) > 0 {
		shared := t
		task.For(threads, len(leaves), func(_, i int) { shared.add(ctx, leaves[i]) })
	}
	next := int32(0)
	for _, leaf := range leaves {
		t.add(ctx, Range{next, leaf.Lo})
		next = leaf.Hi
	}
	t.add(ctx, Range{next, int32(len(t.order))})
	return t.parent, ctx.Err()
}

// add takes the columns one by one: k adopts the root of each tree that holds one of its neighbours.
func (t *treeBuilder) add(ctx context.Context, columns Range) {
	parent, rank, shortcut := t.parent, t.rank, t.shortcut
	for k := columns.Lo; k < columns.Hi; k++ {
		if (k-columns.Lo)%columnsPerPoll == 0 && ctx.Err() != nil {
			return
		}
		parent[k], shortcut[k] = -1, k
		for _, u := range t.g.Neighbours(t.order[k]) {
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
}

// Postorder lists a forest, in which parents follow their children, so that each subtree is contiguous and
// ends at its root. Children keep their order. It overwrites size.
func Postorder(post, parent, size []int32) {
	// size[j] counts j's subtree; once j is placed, it is the end of the room left for its children.
	size = graph.Filled(size, len(parent), 1)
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
		place := *end - 1
		*end -= size[j]
		size[j], post[place] = place, int32(j)
	}
}
