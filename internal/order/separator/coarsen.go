package separator

import (
	"math/rand/v2"

	"github.com/tacho-solver/tacho/internal/graph"
)

const (
	// starSize vertices at most form a star. Up to this size, the flops are the same as with pairs.
	starSize = 8
	// starMin vertices leave a few levels after the stars.
	starMin = 400
)

// stalledShare of the vertices left single makes a matching pair those that only share a neighbour.
const stalledShare = 0.4

const unclustered = -1

// A coarsener groups the vertices of a graph, in their order for the sake of the cache, and contracts the groups.
type coarsener struct {
	Team
	shares    []share
	clusterOf []int32
	first     []int32 // cluster c is members[first[c]:first[c+1]]
	members   []int32
	single    []int32
	slot      []int32
}

// coarsen builds the next level, whose clusters weigh at most the limit unless they are single.
func (c *coarsener) coarsen(coarse, fine *level, limit int32, random *rand.PCG) {
	coarse.clusterOf = graph.Filled(coarse.clusterOf, fine.Len(), unclustered)
	c.clusterOf, c.single = coarse.clusterOf, c.single[:0]
	var clusters int32
	if fine.strength == nil && fine.Len() >= starMin {
		clusters = c.groupStars(fine, limit, random)
	} else {
		clusters = c.matchHeavyEdges(fine, limit, random)
	}
	if float64(len(c.single)) > stalledShare*float64(fine.Len()) {
		clusters = c.matchTwoHops(fine, limit, clusters)
	}
	c.first, c.members = graph.GroupInto(c.first, c.members, c.clusterOf, int(clusters))
	c.contract(coarse, fine)
}

// groupStars clusters each free vertex with several of its free neighbours. The finest graph has no strengths to
// choose by, and it is the dearest to contract, so it pays to shrink it by more than half.
func (c *coarsener) groupStars(g *level, limit int32, random *rand.PCG) (clusters int32) {
	clusterOf, n := c.clusterOf, int32(g.Len())
	c.slot = graph.Sized(c.slot, g.Len())
	weights := c.slot
	v := below(random, g.Len())
	for range n {
		if v++; v == n {
			v = 0
		}
		if clusterOf[v] != unclustered {
			continue
		}
		weight, size := g.Weight[v], 1
		for _, u := range g.Neighbours(v) {
			if clusterOf[u] == unclustered && weight+g.Weight[u] <= limit {
				clusterOf[u], weight = clusters, weight+g.Weight[u]
				if size++; size == starSize {
					break
				}
			}
		}
		if size == 1 {
			lightest, least := int32(unclustered), limit-weight+1
			for _, u := range g.Neighbours(v) {
				if k := clusterOf[u]; k != unclustered && weights[k] < least {
					lightest, least = k, weights[k]
				}
			}
			if lightest != unclustered {
				clusterOf[v], weights[lightest] = lightest, least+weight
				continue
			}
			c.single = append(c.single, v)
		}
		clusterOf[v], weights[clusters] = clusters, weight
		clusters++
	}
	return clusters
}

// matchHeavyEdges pairs each free vertex with the free neighbour that has the most strength for its weight.
func (c *coarsener) matchHeavyEdges(g *level, limit int32, random *rand.PCG) (clusters int32) {
	clusterOf, n := c.clusterOf, int32(g.Len())
	v := below(random, g.Len())
	for range n {
		if v++; v == n {
			v = 0
		}
		if clusterOf[v] != unclustered {
			continue
		}
		mate, room, bestStrength, bestWeight := v, limit-g.Weight[v], float32(0), float32(1)
		strengths := g.strengths(v)
		for k, u := range g.Neighbours(v) {
			if clusterOf[u] != unclustered || g.Weight[u] > room {
				continue
			}
			strength, weight := float32(strengths[k]), float32(g.Weight[u])
			if strength*strength*bestWeight > bestStrength*weight {
				mate, bestStrength, bestWeight = u, strength*strength, weight
			}
		}
		if mate == v {
			c.single = append(c.single, v)
		}
		clusterOf[v], clusterOf[mate] = clusters, clusters
		clusters++
	}
	return clusters
}

// matchTwoHops pairs single vertices that have the same first neighbour, such as the leaves of a hub
// (LaSalle and others, "Improving graph partitioning for modern graphs and architectures", 2015).
func (c *coarsener) matchTwoHops(g *level, limit, clusters int32) int32 {
	c.slot = graph.Filled(c.slot, g.Len(), unclustered)
	for _, v := range c.single {
		if g.Degree(v) == 0 {
			continue
		}
		waiting := &c.slot[g.Neighbours(v)[0]]
		if *waiting != unclustered && g.Weight[v]+g.Weight[*waiting] <= limit {
			c.clusterOf[v], *waiting = c.clusterOf[*waiting], unclustered
		} else {
			*waiting = v
		}
	}
	number, used := graph.Filled(c.slot, int(clusters), unclustered), int32(0)
	for v, k := range c.clusterOf {
		if number[k] == unclustered {
			number[k] = used
			used++
		}
		c.clusterOf[v] = number[k]
	}
	return used
}
