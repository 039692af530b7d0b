package symbolic

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/task"
)

// An Elimination is what a permutation implies for the factor L, short of its structure.
// All but Perm are in the permuted numbering.
type Elimination struct {
	Perm   []int32 // entry k is the row of A eliminated k-th
	Parent []int32 // the elimination tree; -1 at its roots
	Post   []int32 // entry k is the k-th column in a postorder of the tree
	Counts []int32 // the entries in each column of L, with the diagonal
	NNZ    int64   // the sum of the counts
	Flops  float64 // the sum of their squares
	Kept   int32   // the last columns, which are not eliminated: see Keep
}

// Eliminate computes the elimination of g's vertices in the given order, which it keeps, in near-linear time.
// A vertex of weight w stands for w rows: its count is that of the first, and the totals are those of all.
// The leaves, if any, ascend and have no neighbours before them, as in a dissection. They change only the time.
func Eliminate(ctx context.Context, g *graph.Graph, order []int32, leaves []Range, threads int) (*Elimination, error) {
	threads = max(1, min(task.Threads(threads), len(order)/columnsPerThread))
	e := &Elimination{Perm: order}
	rank := graph.Inverse(order)
	scratch := graph.Ints(len(order))
	var err error
	if e.Parent, err = eliminationTree(ctx, treeBuilder{g: g, order: order, rank: rank, shortcut: scratch}, leaves, threads); err != nil {
		return nil, err
	}
	e.Post = postorder(e.Parent, scratch)
	if err := countColumns(ctx, g, e, rank, scratch, threads); err != nil {
		return nil, err
	}
	for k, count := range e.Counts {
		for range g.Weight[order[k]] {
			e.NNZ += int64(count)
			e.Flops += float64(int64(count) * int64(count))
			count--
		}
	}
	return e, nil
}

// Expand turns the elimination of a compressed graph into that of its rows. Twins form a chain in the tree.
func (e *Elimination) Expand(c *graph.Compressed) *Elimination {
	if c.VertexOf == nil {
		return e
	}
	n := len(c.VertexOf)
	rows := &Elimination{
		Perm: graph.Ints(n), Parent: graph.Ints(n), Post: graph.Ints(n)[:0], Counts: graph.Ints(n),
		NNZ: e.NNZ, Flops: e.Flops,
	}
	first, cursor := graph.Ints(len(e.Perm)+1), graph.Ints(len(e.Perm))
	for k, v := range e.Perm {
		cursor[v], first[k+1] = first[k], first[k]+c.Weight[v]
	}
	for row, v := range c.VertexOf {
		rows.Perm[cursor[v]] = int32(row)
		cursor[v]++
	}
	for _, k := range e.Post {
		for j := first[k]; j < first[k+1]; j++ {
			rows.Parent[j], rows.Counts[j] = j+1, e.Counts[k]-(j-first[k])
			rows.Post = append(rows.Post, j)
		}
		rows.Parent[first[k+1]-1] = -1
		if e.Parent[k] >= 0 {
			rows.Parent[first[k+1]-1] = first[e.Parent[k]]
		}
	}
	return rows
}

const (
	// columnsPerPoll columns take about a millisecond, between two looks at the context.
	columnsPerPoll = 1 << 13
	// columnsPerThread repay waking a core.
	columnsPerThread = 2000
)
