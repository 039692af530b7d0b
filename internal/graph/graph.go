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
func (g *Graph) Size() int { return g.Arcs() + 4*g.Len() }

// Neighbours returns a view of v's list.
func (g *Graph) Neighbours(v int32) []int32 { return g.Adj[g.Start[v]:g.Start[v+1]] }

// Degree returns the number of v's neighbours.
func (g *Graph) Degree(v int32) int32 { return g.Start[v+1] - g.Start[v] }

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
	sub := &Graph{Ints(len(vertices) + 1), Ints(g.Arcs())[:0], Ints(len(vertices))}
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
	const least, perRoot = 40, 4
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
