package separator

import (
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A level is a graph whose vertices are clusters of the next finer graph.
type level struct {
	graph.Graph
	clusterOf    []int32 // of each vertex of the finer graph
	strength     []int32 // of each arc: the edges of the finest graph that it stands for; nil in that graph
	ones         []int32 // the strengths of any list in the finest graph
	meanStrength int32
}

const (
	// strengthSamples arcs give a level's mean strength well enough to scale its gains.
	strengthSamples = 256
	// arcsPerShare take about half a millisecond to contract, which repays waking a core.
	arcsPerShare = 50_000
)

func (g *level) strengths(v int32) []int32 {
	if g.strength == nil {
		return g.ones[:g.Degree(v)]
	}
	return g.strength[g.Start[v]:g.Start[v+1]]
}

// A share is a range of clusters that one thread contracts.
type share struct {
	lo, hi     int
	start, end int32   // of its arcs; there is room up to and including discard
	discard    int32   // takes the arcs within a cluster
	slot       []int32 // where the latest arc to each cluster lies: if that is before the current list, an arc is new
}

// contract sums the arcs between each two clusters. The shares are closed up afterwards, so their number
// changes nothing.
func (c *coarsener) contract(coarse, fine *level) {
	n := len(c.first) - 1
	c.divide(fine, max(1, min(c.Ways, fine.Arcs()/arcsPerShare)))
	room := fine.Arcs() + len(c.shares)
	coarse.Start, coarse.Weight = graph.Sized(coarse.Start, n+1), graph.Sized(coarse.Weight, n)
	if room > len(coarse.Adj) {
		coarse.Adj, coarse.strength = graph.Pair[int32](room + len(coarse.Adj)/4)
	}
	if len(c.shares) == 1 {
		c.contractShare(coarse, fine, &c.shares[0])
	} else {
		c.Worker.For(len(c.shares), func(_ *task.Worker, i int) { c.contractShare(coarse, fine, &c.shares[i]) })
	}
	end := c.shares[0].end
	for _, s := range c.shares[1:] {
		copy(coarse.Adj[end:], coarse.Adj[s.start:s.end])
		copy(coarse.strength[end:], coarse.strength[s.start:s.end])
		for k := s.lo; k < s.hi; k++ {
			coarse.Start[k] -= s.start - end
		}
		end += s.end - s.start
	}
	coarse.Start[n] = end
	sample, total := coarse.strength[:min(end, strengthSamples)], 0
	for _, strength := range sample {
		total += int(strength)
	}
	coarse.meanStrength = int32(1 + total/(len(sample)+1))
}

// divide gives each share as many clusters, and room for all the arcs of their members.
func (c *coarsener) divide(fine *level, ways int) {
	c.shares = graph.Sized(c.shares, ways)
	n, start := len(c.first)-1, int32(0)
	for i := range c.shares {
		s := &c.shares[i]
		s.lo, s.hi, s.start, s.discard = i*n/ways, (i+1)*n/ways, start, int32(fine.Arcs()+i)
		if i+1 < ways {
			s.discard = start
			for _, v := range c.members[c.first[s.lo]:c.first[s.hi]] {
				s.discard += fine.Degree(v)
			}
		}
		start = s.discard + 1
	}
}

func (c *coarsener) contractShare(coarse, fine *level, s *share) {
	s.slot = graph.Filled(s.slot, coarse.Len(), -1)
	slot, clusterOf, adj, sums := s.slot, c.clusterOf, coarse.Adj, coarse.strength[:len(coarse.Adj)]
	end := s.start
	for k := s.lo; k < s.hi; k++ {
		start, weight := end, int32(0)
		slot[k] = s.discard
		for _, v := range c.members[c.first[k]:c.first[k+1]] {
			weight += fine.Weight[v]
			neighbours := fine.Neighbours(v)
			for i, strength := range fine.strengths(v)[:len(neighbours)] {
				other := clusterOf[neighbours[i]]
				at := slot[other]
				fresh := (at - start) >> 31 // all ones for a new arc: a branch would be unpredictable
				at += (end - at) & fresh
				adj[at], sums[at], slot[other] = other, sums[at]&^fresh+strength, at
				end -= fresh
			}
		}
		coarse.Start[k], coarse.Weight[k], slot[k] = start, weight, -1
	}
	s.end = end
}
