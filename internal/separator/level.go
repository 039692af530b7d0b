package separator

import "github.com/tacho-solver/tacho/internal/graph"

// A level is a graph whose vertices are clusters of the next finer graph.
type level struct {
	graph.Graph
	clusterOf    []int32 // of each vertex of the finer graph
	strength     []int32 // of each arc: the edges of the finest graph that it stands for; nil in that graph
	ones         []int32 // the strengths of any list in the finest graph
	meanStrength int32
}

// strengthSamples arcs give a level's mean strength well enough to scale its gains.
const strengthSamples = 256

func (g *level) setFinest(finest *graph.Graph) {
	longest := int32(0)
	for v := range int32(finest.Len()) {
		longest = max(longest, finest.Degree(v))
	}
	g.Graph, g.ones, g.meanStrength = *finest, graph.Filled(g.ones, int(longest), 1), 1
}

func (g *level) strengths(v int32) []int32 {
	if g.strength == nil {
		return g.ones[:g.Degree(v)]
	}
	return g.strength[g.Start[v]:g.Start[v+1]]
}

// contract sums the arcs between each two clusters. slot[k] is where the latest arc to cluster k lies: if that is
// before the current list, the arc is new. Arcs within a cluster go to a slot past all lists.
func (c *coarsener) contract(coarse, fine *level) {
	n, discard := len(c.first)-1, int32(fine.Arcs())
	coarse.Start, coarse.Weight = graph.Sized(coarse.Start, n+1), graph.Sized(coarse.Weight, n)
	coarse.Adj, coarse.strength = graph.Sized(coarse.Adj, int(discard)+1), graph.Sized(coarse.strength, int(discard)+1)
	c.slot = graph.Filled(c.slot, n, -1)
	slot, clusterOf, adj, sums := c.slot, c.clusterOf, coarse.Adj, coarse.strength[:len(coarse.Adj)]
	end := int32(0)
	for k := range n {
		start, weight := end, int32(0)
		slot[k] = discard
		for _, v := range c.members[c.first[k]:c.first[k+1]] {
			weight += fine.Weight[v]
			neighbours := fine.Neighbours(v)
			for i, strength := range fine.strengths(v)[:len(neighbours)] {
				other := clusterOf[neighbours[i]]
				if at := slot[other]; at >= start {
					sums[at] += strength
					continue
				}
				adj[end], sums[end], slot[other] = other, strength, end
				end++
			}
		}
		coarse.Start[k], coarse.Weight[k], slot[k] = start, weight, -1
	}
	coarse.Start[n] = end
	sample, total := sums[:min(end, strengthSamples)], 0
	for _, strength := range sample {
		total += int(strength)
	}
	coarse.meanStrength = int32(1 + total/(len(sample)+1))
}
