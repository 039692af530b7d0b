// Package mindegree orders a graph by approximate minimum degree (Amestoy, Davis and Duff, "An approximate
// minimum degree ordering algorithm", 1996) or by approximate minimum mean fill (Rothberg and Eisenstat,
// "Node selection strategies for bottom-up sparse matrix ordering", 1998).
//
// Both eliminate on a quotient graph. A vertex is a variable until it is eliminated, and then an element:
// the clique of the variables that its elimination joined. A variable lists its elements, then those of its
// neighbours that share none with it, so its list never grows.
package mindegree

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
)

// A Rule scores the variables; the lowest score is eliminated next.
type Rule uint8

const (
	// Degree scores by a bound on the external degree.
	Degree Rule = iota
	// MeanFill scores by a bound on the fill for each row eliminated.
	MeanFill
)

// Order returns the vertices of g in the order of elimination. If class is not nil, it gives each vertex a
// number in [0, g.Len()), and lower classes are eliminated first. Dense vertices come last in their class.
func Order(ctx context.Context, g *graph.Graph, class []int32, rule Rule) ([]int32, error) {
	var s Solver
	dense := g.DenseVertices()
	if class == nil && dense == nil || g.Len() == 0 {
		own := graph.Graph{Start: g.Start, Adj: append(graph.Ints(len(g.Adj))[:0], g.Adj...), Weight: g.Weight}
		return s.Order(ctx, &own, []int32{int32(g.Len())}, rule)
	}
	if class == nil {
		class = make([]int32, g.Len())
	}
	classes := int(slices.Max(class)) + 1
	_, kept := graph.GroupInto(nil, nil, class, classes)
	limit := g.DenseDegree()
	kept = slices.DeleteFunc(kept, func(v int32) bool { return g.Degree(v) > limit })
	var ends []int32
	for k, v := range kept {
		if k+1 == len(kept) || class[kept[k+1]] != class[v] {
			ends = append(ends, int32(k+1))
		}
	}
	order, err := s.Order(ctx, g.Induced(kept), ends, rule)
	if err != nil {
		return nil, err
	}
	for k, v := range order {
		order[k] = kept[v]
	}
	order = append(order, dense...)
	if classes > 1 && dense != nil {
		slices.SortStableFunc(order, func(u, v int32) int { return int(class[u] - class[v]) })
	}
	return order, nil
}
