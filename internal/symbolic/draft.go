package symbolic

// Minimum degree knows the tree and the counts of the columns that it orders, so only those between its leaves are left.
// A leaf reaches them through its roots alone, and a root's clique fills as a star from its first vertex does.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Draft is an order of a graph's vertices, with the parents and counts of its leaves' columns.
// Those leave out the dense vertices, which come last.
type Draft struct {
	Perm, Parent, Counts []int32
	Leaves               []Leaf      // ascending
	Effort               task.Effort // of the order
	dense                int
}

// A Leaf is columns that have no neighbour before them.
type Leaf struct {
	Range
	Counted bool   // the draft has their parents and counts
	Roots   []Root // those with a parent outside
}

// A Root is a column, and the later vertices that have an entry in it.
type Root struct {
	Column  int32
	Reaches []int32
}

// NewDraft places the dense vertices.
func NewDraft(n int, dense []int32) *Draft {
	d := &Draft{Perm: graph.Raw(n), Parent: graph.Raw(n), Counts: graph.Raw(n), dense: len(dense)}
	copy(d.Perm[n-len(dense):], dense)
	return d
}

// walkedRows dense rows, each of which may walk the whole tree, cost about as much as counting anew.
const walkedRows = 24

// Complete is [Eliminate] for a draft, which it uses up.
func (d *Draft) Complete(ctx context.Context, g *graph.Graph, threads int) (*Elimination, error) {
	if d.dense > walkedRows || slices.ContainsFunc(d.Leaves, func(l Leaf) bool { return !l.Counted }) {
		leaves := make([]Range, len(d.Leaves))
		for i, l := range d.Leaves {
			leaves[i] = l.Range
		}
		return Eliminate(ctx, g, d.Perm, leaves, threads)
	}
	n := len(d.Perm)
	e := &Elimination{Perm: d.Perm, Parent: d.Parent, Counts: d.Counts, Post: graph.Raw(n)}
	rank, scratch := graph.Pair[int32](n)
	var err error
	if e.Effort, err = d.countTop(ctx, g, scratch, threads); err != nil {
		return nil, err
	}
	threads = columnThreads(threads, n)
	e.rank(rank, threads)
	if d.dense > 0 {
		clear(scratch)
	}
	for k := n - d.dense; k < n; k++ {
		e.appendRow(g, int32(k), rank, scratch)
		e.Effort.Then(task.Serial(4 * n))
	}
	task.For(threads, 2, func(_, part int) {
		if part == 0 {
			Postorder(e.Post, e.Parent, scratch)
		} else {
			e.sumUp(g, rank, max(1, threads-1))
		}
	})
	return e, ctx.Err()
}

// countTop sets the parents and counts of the columns between the leaves, and the parents of the roots.
func (d *Draft) countTop(ctx context.Context, g *graph.Graph, number []int32, threads int) (task.Effort, error) {
	var columns []int32
	next, end := int32(0), int32(len(d.Perm)-d.dense)
	for _, l := range append(slices.Clip(d.Leaves), Leaf{Range: Range{end, end}}) {
		for ; next < l.Lo; next++ {
			columns = append(columns, next)
		}
		next = l.Hi
	}
	if columns == nil {
		return task.Effort{}, nil
	}
	graph.Filled(number, len(number), -1)
	for t, k := range columns {
		number[d.Perm[k]] = int32(t)
	}
	top := d.topGraph(g, columns, number)
	e, _, err := countAll(ctx, top, graph.Identity(len(columns)), nil, columnThreads(threads, len(columns)))
	if err != nil {
		return task.Effort{}, err
	}
	for t, k := range columns {
		if d.Parent[k], d.Counts[k] = -1, e.Counts[t]; e.Parent[t] >= 0 {
			d.Parent[k] = columns[e.Parent[t]]
		}
	}
	e.Effort.Then(task.Serial(len(number) + 2*top.Size()))
	return e.Effort, nil
}

// topGraph returns the graph on the given columns, which are numbered, with the stars of the roots. It may repeat an edge.
func (d *Draft) topGraph(g *graph.Graph, columns, number []int32) *graph.Graph {
	var ends []int32 // of the stars' edges, in pairs
	for _, l := range d.Leaves {
		for _, r := range l.Roots {
			first := number[r.Reaches[0]]
			for _, v := range r.Reaches {
				first = min(first, number[v])
			}
			d.Parent[r.Column] = columns[first]
			for _, v := range r.Reaches {
				if number[v] != first {
					ends = append(ends, first, number[v])
				}
			}
		}
	}
	arcs := len(ends) + 1
	for _, k := range columns {
		arcs += int(g.Degree(d.Perm[k]))
	}
	start, incident := graph.GroupInto(nil, nil, ends, len(columns))
	top := &graph.Graph{Start: graph.Ints(len(columns) + 1), Adj: graph.Raw(arcs), Weight: graph.Ints(len(columns))}
	adj, arc := top.Adj, int32(0)
	for t, k := range columns {
		for _, u := range g.Neighbours(d.Perm[k]) {
			adj[arc] = number[u]
			arc += 1 + number[u]>>31
		}
		for _, i := range incident[start[t]:start[t+1]] {
			adj[arc] = ends[i^1]
			arc++
		}
		top.Start[t+1], top.Weight[t] = arc, g.Weight[d.Perm[k]]
	}
	return top
}

// appendRow adds column k to the tree and counts of those before it, by walking its row's subtree.
// It marks what it has walked with k.
func (e *Elimination) appendRow(g *graph.Graph, k int32, rank, mark []int32) {
	weight := g.Weight[e.Perm[k]]
	e.Parent[k], e.Counts[k], mark[k] = -1, weight, k
	for _, u := range g.Neighbours(e.Perm[k]) {
		for j := min(k, rank[u]); mark[j] != k; j = e.Parent[j] {
			if mark[j], e.Counts[j] = k, e.Counts[j]+weight; e.Parent[j] < 0 {
				e.Parent[j] = k
			}
		}
	}
}
