// Package graph holds the undirected graph of a symmetric pattern, with the 32-bit indices that
// the orderings and the elimination tree work on.
package graph

import (
	"math"
	"slices"
)

const (
	// MaxVertices leaves room in an int32 for sums of a few vertex weights.
	MaxVertices = 1 << 29
	// MaxArcs bounds the adjacency array, which holds each edge twice, and leaves an entry to spare for each thread.
	MaxArcs = math.MaxInt32 - 2048
)

// A Graph lists the neighbours of v in Adj[Start[v]:Start[v+1]], without loops or repeats.
// Start[0] need not be 0, so that graphs can share an adjacency array.
type Graph struct {
	Start  []int32
	Adj    []int32
	Weight []int32 // the rows of the matrix that each vertex stands for
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.Weight) }

// Arcs returns twice the number of edges.
func (g *Graph) Arcs() int { return int(g.Start[g.Len()] - g.Start[0]) }

// Size measures the work of a pass over the graph, in which a vertex takes about as long as four arcs.
// Its unit, the visit, is that of all efforts in an analysis.
func (g *Graph) Size() int { return g.Arcs() + 4*g.Len() }

// Neighbours returns a view of v's list.
func (g *Graph) Neighbours(v int32) []int32 { return g.Adj[g.Start[v]:g.Start[v+1]] }

// Degree returns the number of v's neighbours.
func (g *Graph) Degree(v int32) int32 { return g.Start[v+1] - g.Start[v] }

// MaxDegree returns the length of the longest list.
func (g *Graph) MaxDegree() (longest int32) {
	for v := range int32(g.Len()) {
		longest = max(longest, g.Degree(v))
	}
	return longest
}

// TotalWeight returns the sum of the vertex weights.
func (g *Graph) TotalWeight() (total int32) {
	for _, w := range g.Weight {
		total += w
	}
	return total
}

// Induced returns the subgraph on the given vertices, in which vertices[k] is numbered k.
func (g *Graph) Induced(vertices []int32) *Graph {
	number := Filled(nil, g.Len(), -1)
	for k, v := range vertices {
		number[v] = int32(k)
	}
	sub := &Graph{Ints(len(vertices) + 1), Raw(g.Arcs())[:0], Ints(len(vertices))}
	for k, v := range vertices {
		for _, u := range g.Neighbours(v) {
			if number[u] >= 0 {
				sub.Adj = append(sub.Adj, number[u])
			}
		}
		sub.Start[k+1], sub.Weight[k] = int32(len(sub.Adj)), g.Weight[v]
	}
	return sub
}

// DenseDegree returns the degree over which a vertex is set aside and eliminated last: visiting its
// list at each elimination of a neighbour would take quadratic time, and it ends in the last front anyway.
func (g *Graph) DenseDegree() int32 {
	const least, perRoot = 40, 2
	return int32(max(least, perRoot*math.Sqrt(float64(g.Len())), 10*float64(g.Arcs())/float64(g.Len()+1)))
}

// DenseVertices returns the vertices over [Graph.DenseDegree], by ascending degree.
func (g *Graph) DenseVertices() (dense []int32) {
	limit := g.DenseDegree()
	for v := range int32(g.Len()) {
		if g.Degree(v) > limit {
			dense = append(dense, v)
		}
	}
	slices.SortStableFunc(dense, func(u, v int32) int { return int(g.Degree(u) - g.Degree(v)) })
	return dense
}

// Contract returns the graph in which each vertex is merged with its partner, if that is not negative, and the first of
// each new vertex.
func (g *Graph) Contract(partner []int32) (merged *Graph, firsts []int32) {
	number, firsts := Pair[int32](g.Len())
	count := int32(0)
	for v, u := range partner {
		if u >= 0 && int(u) < v {
			number[v] = number[u]
		} else {
			number[v], firsts[count], count = count, int32(v), count+1
		}
	}
	merged = &Graph{Ints(int(count) + 1), Raw(g.Arcs())[:0], Ints(int(count))}
	seenBy := Filled(nil, int(count), -1)
	for k, v := range firsts[:count] {
		seenBy[k] = int32(k)
		for _, v := range [...]int32{v, partner[v]} {
			if v < 0 {
				continue
			}
			merged.Weight[k] += g.Weight[v]
			for _, u := range g.Neighbours(v) {
				if u = number[u]; seenBy[u] != int32(k) {
					seenBy[u], merged.Adj = int32(k), append(merged.Adj, u)
				}
			}
		}
		merged.Start[k+1] = int32(len(merged.Adj))
	}
	return merged, firsts[:count]
}
