// Package mindegree orders a graph by approximate minimum degree (Amestoy, Davis and Duff, "An approximate
// minimum degree ordering algorithm", 1996). It turns each degree into a bound on the fill, discounted for its rows
// (Rothberg and Eisenstat, "Node selection strategies for bottom-up sparse matrix ordering", 1998), and takes the least.
//
// It eliminates on a quotient graph. A vertex is a variable until it is eliminated, and then an element:
// the clique of the variables that its elimination joined. A variable lists its elements, then those of its
// neighbours that share none with it, so its list never grows.
//
// Dense vertices go last, but it still counts which of the 64 densest a vertex reaches, or it would drag them all along each
// chain. Graphs without separators end in a core that is nearly a clique, so once it has done several times a mesh's work, it
// sets long lists and wide cliques aside to the end.
package mindegree

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Order orders g as one leaf, with its dense vertices last.
func Order(ctx context.Context, g *graph.Graph) (*symbolic.Draft, error) {
	kept, dense := graph.Identity(g.Len()), g.DenseVertices()
	var s Solver
	var own *graph.Graph
	if dense == nil {
		own = &graph.Graph{Start: g.Start, Adj: append(graph.Raw(len(g.Adj))[:0], g.Adj...), Weight: g.Weight}
	} else {
		kept = withoutDense(g, kept)
		own, s.reaches = g.Induced(kept), denseMasks(g, dense, kept)
	}
	if _, err := s.Order(ctx, own, []int32{int32(len(kept))}); err != nil {
		return nil, err
	}
	d := symbolic.NewDraft(g.Len(), dense)
	d.Leaves = []symbolic.Leaf{s.Write(d, 0, kept)}
	d.Effort = task.Serial(g.Size() + s.Visits())
	return d, nil
}

// denseMasks returns, for each kept vertex, a bit for each of the 64 densest vertices that it is joined to.
func denseMasks(g *graph.Graph, dense, kept []int32) []uint64 {
	masks := memory.Make[uint64](g.Len())
	for bit, hub := range dense[max(0, len(dense)-64):] {
		for _, v := range g.Neighbours(hub) {
			masks[v] |= 1 << bit
		}
	}
	for k, v := range kept {
		masks[k] = masks[v]
	}
	return masks
}

func withoutDense(g *graph.Graph, vertices []int32) []int32 {
	limit := g.DenseDegree()
	return slices.DeleteFunc(vertices, func(v int32) bool { return g.Degree(v) > limit })
}

// OrderClasses returns the vertices of g in the order of elimination, and its effort. Each has a class in [0, g.Len()), and lower classes
// are eliminated first. Dense vertices come last in their class.
func OrderClasses(ctx context.Context, g *graph.Graph, class []int32) ([]int32, task.Effort, error) {
	_, kept := graph.GroupInto(nil, nil, class, g.Len())
	kept = withoutDense(g, kept)
	var ends []int32
	for k, v := range kept {
		if k+1 == len(kept) || class[kept[k+1]] != class[v] {
			ends = append(ends, int32(k+1))
		}
	}
	var s Solver
	order, err := s.Order(ctx, g.Induced(kept), ends)
	if err != nil {
		return nil, task.Effort{}, err
	}
	for k, v := range order {
		order[k] = kept[v]
	}
	if dense := g.DenseVertices(); dense != nil {
		order = append(order, dense...)
		slices.SortStableFunc(order, func(u, v int32) int { return int(class[u] - class[v]) })
	}
	return order, task.Serial(2*g.Size() + s.Visits()), nil
}
