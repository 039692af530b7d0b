package symbolic

// Column counts without forming L (Gilbert, Ng and Peyton, "An efficient algorithm to compute row and
// column counts for sparse Cholesky factorization", 1994).
//
// Row i of L is a subtree of the elimination tree, spanned by i and its earlier neighbours. Put +1 on each
// of these, -1 on the common ancestor of each two that are consecutive in postorder, and -1 on i's parent:
// the sum over the descendants of j is then 1 if j lies in row i, and 0 if not.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
)

// A rowSubtree holds all that is read of a neighbour, in one cache line.
type rowSubtree struct {
	column int32 // the row's own
	latest int32 // the last column met in it, or -1
	weight int32
}

// columnCounts needs the tree and the postorder of e. It overwrites shortcut.
func columnCounts(ctx context.Context, g *graph.Graph, e *Elimination, rank, shortcut []int32) ([]int32, error) {
	rows, counts := graph.Sized[rowSubtree](nil, len(rank)), graph.Ints(len(rank))
	for v, k := range rank {
		rows[v], shortcut[v] = rowSubtree{k, -1, g.Weight[v]}, int32(v)
	}
	for step, j := range e.Post {
		if step%columnsPerPoll == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		v := e.Perm[j]
		var gained int32
		if rows[v].latest < 0 {
			gained = rows[v].weight
		}
		for _, u := range g.Neighbours(v) {
			row := &rows[u]
			if row.column < j {
				continue
			}
			gained += row.weight
			if row.latest >= 0 {
				counts[unfinishedAncestor(shortcut, row.latest)] -= row.weight
			}
			row.latest = j
		}
		counts[j] += gained
		if p := e.Parent[j]; p >= 0 {
			counts[p] += counts[j] - rows[v].weight
			shortcut[j] = p
		}
	}
	return counts, nil
}

// unfinishedAncestor returns the lowest ancestor of j that the postorder has not passed, which is the
// common ancestor of j and the current column. It halves the path on its way.
func unfinishedAncestor(shortcut []int32, j int32) int32 {
	for shortcut[j] != j {
		above := shortcut[shortcut[j]]
		shortcut[j], j = above, above
	}
	return j
}
