package separator

// Each level of a breadth-first search is a separator (George and Liu, 1978). On stencils that couple along the
// axes only, the levels are diagonal planes, which are smaller than any that coarsening can see.

import (
	"context"
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/graph"
)

type sweeper struct {
	ends     []int32 // of the levels from vertex 0, after a 0
	queue    []int32
	distance []int32 // from the current root
	nearest  []int32 // the distance from the nearest root so far
}

// Sweep returns the best level of several searches in g, which must be numbered breadth-first. The first search is
// the one that numbered it, and costs next to nothing; each of the others starts far from the earlier roots.
func (f *Finder) Sweep(ctx context.Context, g *graph.Graph, searches int) *Bisection {
	s, weight := &f.sweeper, g.TotalWeight()
	s.readLevels(g, &f.current, weight)
	if searches > 1 {
		s.nearest = graph.Sized(s.nearest, g.Len())
		for level := range len(s.ends) - 1 {
			graph.Filled(s.nearest[s.ends[level]:], int(s.ends[level+1]-s.ends[level]), int32(level))
		}
		s.distance = append(graph.Sized(s.distance, g.Len())[:0], s.nearest...)
	}
	for search := 1; search < searches && ctx.Err() == nil; search++ {
		if level, weights := s.search(g, s.nextRoot(g), weight); weights.Cost() < f.current.Cost() {
			s.cutAt(&f.current, level, weights)
		}
	}
	f.vertices.refine(g, &f.current)
	f.visits += g.Len() + (searches-1)*searchPasses*(g.Size()+3*g.Len())
	return &f.current
}

// Width returns the weight of the median level from vertex 0 in g, which must be numbered breadth-first.
// On a mesh, that is within a small factor of a good separator's.
func Width(g *graph.Graph) (width int32) {
	rest := g.TotalWeight() / 2
	for lo, hi := int32(0), int32(1); rest >= 0; lo, hi = hi, nextLevelEnd(g, hi) {
		width = 0
		for _, w := range g.Weight[lo:hi] {
			width += w
		}
		rest -= width
	}
	return width
}

// A flat lattice has up to latticeDegree neighbours to a vertex, and latticeFill of that on average: with so little
// boundary, it has no necks.
const latticeDegree, latticeFill = 4, 0.95

// IsFlatLattice reports whether g is a lattice with the degrees of the five-point stencil.
func IsFlatLattice(g *graph.Graph) bool {
	arcs, full := float64(g.Arcs()), float64(latticeDegree*g.Len())
	return arcs <= full && arcs >= latticeFill*full && IsLattice(g)
}

// IsLattice reports whether g, which must be numbered breadth-first, has no edge within a level, as when a stencil couples
// along the axes only.
func IsLattice(g *graph.Graph) bool {
	for lo, hi := int32(0), int32(1); lo < hi; lo, hi = hi, nextLevelEnd(g, hi) {
		for _, u := range g.Adj[g.Start[lo]:g.Start[hi]] {
			if uint32(u-lo) < uint32(hi-lo) {
				return false
			}
		}
	}
	return true
}

// nextLevelEnd returns the end of the level that starts at lo. The vertices' lowest neighbours ascend.
func nextLevelEnd(g *graph.Graph, lo int32) int32 {
	beyond := func(v int) bool { return slices.Min(g.Neighbours(int32(v))) >= lo }
	first, step := int(lo), 1
	for ; first+step <= g.Len() && !beyond(first+step-1); step *= 2 {
		first += step
	}
	return int32(first + sort.Search(min(step, g.Len()-first), func(k int) bool { return beyond(first + k) }))
}

// readLevels cuts at the best level from vertex 0.
func (s *sweeper) readLevels(g *graph.Graph, b *Bisection, weight int32) {
	s.ends = append(s.ends[:0], 0)
	now, best := Weights{Right: weight}, Weights{}
	var bestLo, bestHi int32
	for lo, hi := int32(0), int32(1); lo < hi; lo, hi = hi, nextLevelEnd(g, hi) {
		s.ends = append(s.ends, hi)
		now[Left], now[Cut] = now[Left]+now[Cut], 0
		for _, w := range g.Weight[lo:hi] {
			now[Cut] += w
		}
		if now[Right] -= now[Cut]; lo == 0 || now.Cost() < best.Cost() {
			best, bestLo, bestHi = now, lo, hi
		}
	}
	b.fill(g, Right, weight)
	clear(b.Place[:bestLo])
	for v := bestLo; v < bestHi; v++ {
		b.Place[v], b.Cut = Cut, append(b.Cut, v)
	}
	b.Weights = best
}

// search returns the level of least cost.
func (s *sweeper) search(g *graph.Graph, root, weight int32) (bestLevel int32, best Weights) {
	s.queue, s.distance = graph.Sized(s.queue, g.Len()+1), graph.Filled(s.distance, g.Len(), -1)
	queue, distance := s.queue, s.distance
	queue[0], distance[root] = root, 0
	now := Weights{Right: weight}
	for level, head, tail := int32(0), int32(0), int32(1); head < tail; level++ {
		now[Left], now[Cut] = now[Left]+now[Cut], 0
		for _, v := range queue[head:tail] {
			now[Cut] += g.Weight[v]
		}
		head, tail = tail, reach(g, queue[head:tail], distance, queue, tail, level+1)
		if now[Right] -= now[Cut]; now.Cost() < best.Cost() {
			bestLevel, best = level, now
		}
	}
	return bestLevel, best
}

// reach queues the neighbours of a level that have no distance yet, and returns the queue's new tail. No branch waits for a
// miss of the cache.
func reach(g *graph.Graph, level, distance, queue []int32, tail, next int32) int32 {
	start, adj := g.Start, g.Adj
	for _, v := range level {
		for _, u := range adj[start[v]:start[v+1]] {
			known := distance[u]
			distance[u], queue[tail] = int32(min(uint32(known), uint32(next))), u
			tail -= known >> 31
		}
	}
	return tail
}

func (s *sweeper) cutAt(b *Bisection, level int32, weights Weights) {
	b.Cut, b.Weights = b.Cut[:0], weights
	for v, d := range s.distance {
		b.Place[v] = uint8((level - d) >> 31 & int32(Right))
		if d == level {
			b.Place[v], b.Cut = Cut, append(b.Cut, int32(v))
		}
	}
}

// nextRoot breaks ties by least degree, which finds the corners of a grid.
func (s *sweeper) nextRoot(g *graph.Graph) (root int32) {
	farthest := int32(-1)
	for v, d := range s.distance {
		d = min(d, s.nearest[v])
		s.nearest[v] = d
		if d > farthest || d == farthest && g.Degree(int32(v)) < g.Degree(root) {
			root, farthest = int32(v), d
		}
	}
	return root
}
