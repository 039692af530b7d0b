package symbolic

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An Elimination is what a permutation implies for the factor L, short of its structure.
// All but Perm and Earliest are in the permuted numbering.
type Elimination struct {
	Perm   []int32 // entry k is the row of A eliminated k-th
	Parent []int32 // the elimination tree; -1 at its roots
	Post   []int32 // entry k is the k-th column in a postorder of the tree
	Counts []int32 // the entries in each column of L, with the diagonal
	// Earliest sorts the rows of A by the first earlier column that each is joined to.
	Earliest []int32
	NNZ      int64   // the sum of the counts
	Flops    float64 // the sum of their squares
	Kept     int32   // the last columns, which are not eliminated: see Keep
	// Tied, if not nil, marks the columns that must share a supernode with their parents.
	Tied []bool
	// Stage, if not nil, never falls from a column to its parent. No supernode and no batch holds two stages, so a later one
	// can be factored again alone.
	Stage []uint8
	// Effort is that of finding all this, in the unit of [graph.Graph.Size]. An ordering adds its own.
	Effort task.Effort
}

// Eliminate computes the elimination of g's vertices in the given order, which it keeps, in near-linear time.
// A vertex of weight w stands for w rows: its count is that of the first, and the totals are those of all.
// The leaves, if any, ascend and have no neighbours before them, as in a dissection. They change only the time.
func Eliminate(ctx context.Context, g *graph.Graph, order []int32, leaves []Range, threads int) (*Elimination, error) {
	threads = columnThreads(threads, len(order))
	e, rank, err := countAll(ctx, g, order, leaves, threads)
	if err != nil {
		return nil, err
	}
	e.sumUp(g, rank, threads)
	return e, nil
}

func columnThreads(threads, n int) int { return max(1, min(task.Threads(threads), n/columnsPerThread)) }

// countAll returns the tree, the postorder and the counts, and the inverse of the order.
func countAll(ctx context.Context, g *graph.Graph, order []int32, leaves []Range, threads int) (e *Elimination, rank []int32, err error) {
	e = &Elimination{Perm: order, Post: graph.Raw(len(order))}
	rank, scratch := graph.Pair[int32](len(order))
	e.rank(rank, threads)
	if e.Parent, err = eliminationTree(ctx, treeBuilder{g: g, order: order, rank: rank, shortcut: scratch}, leaves, threads); err != nil {
		return nil, nil, err
	}
	Postorder(e.Post, e.Parent, scratch)
	const treePasses, countPasses = 3, 4
	e.Effort.Then(task.Shared(treePasses*g.Size(), len(leaves)), task.Shared(countPasses*g.Size(), len(order)/columnsPerThread))
	return e, rank, countColumns(ctx, g, e, rank, scratch, threads)
}

// rank inverts the permutation.
func (e *Elimination) rank(rank []int32, threads int) {
	task.Chunks(threads, len(rank), columnsPerTask, func(_, lo, hi int) {
		for k, v := range e.Perm[lo:hi] {
			rank[v] = int32(lo + k)
		}
	})
}

// sumUp sets the totals and Earliest.
func (e *Elimination) sumUp(g *graph.Graph, rank []int32, threads int) {
	type total struct {
		entries int64
		flops   float64
	}
	totals := make([]total, len(rank)/columnsPerTask+1)
	e.Earliest = graph.Raw(len(rank))
	task.Chunks(threads, len(rank), columnsPerTask, func(_, lo, hi int) {
		var sum total
		for v := int32(lo); v < int32(hi); v++ {
			first, count := rank[v], int64(e.Counts[rank[v]])
			for _, u := range g.Neighbours(v) {
				first = min(first, rank[u])
			}
			if first == rank[v] {
				first = math.MaxInt32
			}
			e.Earliest[v] = first
			for range g.Weight[v] {
				sum.entries, sum.flops, count = sum.entries+count, sum.flops+float64(count*count), count-1
			}
		}
		totals[lo/columnsPerTask] = sum
	})
	e.Effort.Then(task.Shared(g.Size(), len(totals)), task.Serial(4*len(rank))) // with the postorder
	for _, sum := range totals {
		e.NNZ, e.Flops = e.NNZ+sum.entries, e.Flops+sum.flops
	}
}

// Expand turns the elimination of a graph that was compressed or renumbered into that of its rows. Twins form a chain in the tree.
func (e *Elimination) Expand(c *graph.Compressed) *Elimination {
	n := len(c.VertexOf)
	rows := &Elimination{Perm: graph.Raw(n), Earliest: graph.Raw(n), NNZ: e.NNZ, Flops: e.Flops, Effort: task.Serial(6 * n)}
	first, cursor := graph.Ints(len(e.Perm)+1), graph.Raw(len(e.Perm))
	for k, v := range e.Perm {
		cursor[v], first[k+1] = first[k], first[k]+c.Weight[v]
	}
	for row, v := range c.VertexOf {
		rows.Perm[cursor[v]], rows.Earliest[row] = int32(row), e.Earliest[v]
		cursor[v]++
	}
	if n == len(e.Perm) {
		rows.Parent, rows.Post, rows.Counts = e.Parent, e.Post, e.Counts
		return rows
	}
	rows.Parent, rows.Post, rows.Counts = graph.Raw(n), graph.Raw(n)[:0], graph.Raw(n)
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
	// columnsPerTask of a light pass repay a task.
	columnsPerTask = 1 << 14
	// columnsPerThread repay waking a core.
	columnsPerThread = 2000
)
