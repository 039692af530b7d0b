package symbolic

// Column counts without forming L (Gilbert, Ng and Peyton, "An efficient algorithm to compute row and
// column counts for sparse Cholesky factorization", 1994).
//
// Row i of L is a subtree of the elimination tree, spanned by i and its earlier neighbours. Put +1 on each
// of these, -1 on the common ancestor of each two that are consecutive in postorder, and -1 on i's parent:
// the sum over the descendants of j is then 1 if j lies in row i, and 0 if not.
//
// The postorder is cut into segments, which run side by side. The few rows whose descendants lie in more than
// one segment are shared, and their entries wait for a last, serial pass.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A rowSubtree holds all that is read of a neighbour, in one cache line.
type rowSubtree struct {
	column int32 // the row's own
	latest int32 // the last column met in it, or one of the values below
	weight int32
}

const unmet, shared = -1, -2

// A sharedEntry is an entry of A in a shared row.
type sharedEntry struct{ column, vertex int32 }

type columnCounter struct {
	*Elimination
	g        *graph.Graph
	rows     []rowSubtree // by vertex
	shortcut []int32      // some ancestor of each column that the postorder has passed; else the column
}

// countColumns sets e.Counts from the tree and the postorder. It overwrites shortcut.
func countColumns(ctx context.Context, g *graph.Graph, e *Elimination, rank, shortcut []int32, threads int) error {
	n := len(rank)
	e.Counts = graph.Ints(n)
	c := columnCounter{e, g, graph.Sized[rowSubtree](nil, n), shortcut}
	for v, k := range rank {
		c.rows[v], shortcut[v] = rowSubtree{k, unmet, g.Weight[v]}, int32(v)
	}
	length := n/threads + 1
	for end := length; end < n; end += length {
		for j := e.Parent[e.Post[end-1]]; j >= 0 && c.rows[e.Perm[j]].latest != shared; j = e.Parent[j] {
			c.rows[e.Perm[j]].latest = shared
		}
	}
	waiting := make([][]sharedEntry, threads)
	task.Chunks(threads, n, length, func(_, lo, hi int) { waiting[lo/length] = c.countSegment(ctx, e.Post[lo:hi]) })
	if err := ctx.Err(); err != nil {
		return err
	}
	for j := range shortcut {
		shortcut[j] = int32(j)
	}
	for lo := 0; lo < n; lo += length {
		c.finishSegment(e.Post[lo:min(n, lo+length)], waiting[lo/length])
	}
	return nil
}

// countSegment marks the rows that lie within a segment, and returns its entries in the others.
func (c *columnCounter) countSegment(ctx context.Context, columns []int32) (waiting []sharedEntry) {
	rows := c.rows
	for step, j := range columns {
		if step%columnsPerPoll == 0 && ctx.Err() != nil {
			return nil
		}
		v := c.Perm[j]
		if rows[v].latest == unmet {
			c.Counts[j] += rows[v].weight
		}
		for _, u := range c.g.Neighbours(v) {
			switch row := &rows[u]; {
			case row.column < j:
			case row.latest == shared:
				waiting = append(waiting, sharedEntry{j, u})
			default:
				c.meet(row, j)
			}
		}
		c.pass(j)
	}
	return waiting
}

// finishSegment marks the shared rows, and sums the marks up the tree.
func (c *columnCounter) finishSegment(columns []int32, waiting []sharedEntry) {
	for _, j := range columns {
		for ; len(waiting) > 0 && waiting[0].column == j; waiting = waiting[1:] {
			c.meet(&c.rows[waiting[0].vertex], j)
		}
		if p := c.Parent[j]; p >= 0 {
			c.Counts[p] += c.Counts[j] - c.g.Weight[c.Perm[j]]
		}
		c.pass(j)
	}
}

// meet marks an entry of a row in column j. The common ancestor of j and the row's last column is the lowest
// ancestor of that column that has not been passed; the search halves the path on its way.
func (c *columnCounter) meet(row *rowSubtree, j int32) {
	c.Counts[j] += row.weight
	common, shortcut := row.latest, c.shortcut
	if row.latest = j; common < 0 {
		return
	}
	for shortcut[common] != common {
		above := shortcut[shortcut[common]]
		shortcut[common], common = above, above
	}
	c.Counts[common] -= row.weight
}

func (c *columnCounter) pass(j int32) { c.shortcut[j] = max(j, c.Parent[j]) }
