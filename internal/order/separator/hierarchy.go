package separator

// Coarsening is most of the cost of a search, so a dissection does it once. Each side of a cut inherits the clusters that
// it has members of, with the arcs between them. A cluster on the cut goes to both sides and keeps all of its strengths,
// which overrates a few arcs along the old cut.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
)

// The levels that are kept have at least 1/keptShare of the vertices, and keptLeast. Each search builds the coarser ones
// anew, which is cheap and makes the searches differ.
const keptShare, keptLeast = 30, 200

// A Hierarchy is the first levels over a graph. The zero value has none.
type Hierarchy struct {
	levels []*level
	ones   []int32 // as many as the longest list of the graph has arcs
	// The levels may lie in own. Those of the parts will lie in spare, and then own is free for their parts.
	own, spare arena
}

// An arena hands out pieces of itself, and new memory once it is spent.
type arena []int32

func (a *arena) take(n int) (piece []int32) {
	if n > len(*a) {
		return graph.Raw(n)
	}
	piece, *a = (*a)[:n:n], (*a)[n:]
	return piece
}

func keptSize(vertices int) int { return max(keptLeast, vertices/keptShare) }

// Coarsen gives h its levels over g, unless it has inherited some.
func (f *Finder) Coarsen(ctx context.Context, h *Hierarchy, g *graph.Graph, seed [2]uint64, team Team) {
	if h.ones == nil {
		h.ones = graph.Filled(nil, int(g.MaxDegree()), 1)
	}
	if h.levels != nil {
		return
	}
	f.coarsener.Team = team
	f.start(h, g, seed)
	last := f.coarsen(ctx, 0, 2*keptSize(g.Len()))
	h.levels, f.scratch = f.scratch[:last:last], f.scratch[last:]
	f.coarsener.Team = Team{}
}

// Room sets memory aside for the hierarchies of two sides, of which the first is the given share of the graph.
func (h *Hierarchy) Room(share float64) (sides [2]Room) {
	const margin = 1.15 // for the clusters on the cut, and for a side that is denser than the other
	size := 0
	for _, l := range h.levels {
		size += len(l.clusterOf) + 2*l.Len() + 2*l.Arcs()
	}
	if len(h.spare) < size {
		h.spare = graph.Raw(int(margin * float64(size)))
	}
	own, spare := int(share*float64(len(h.spare))), int(share*float64(len(h.own)))
	return [2]Room{{h.spare[:own], h.own[:spare]}, {h.spare[own:], h.own[spare:]}}
}

// A Room is the memory for the hierarchies on one side of a cut.
type Room struct{ own, spare arena }

// Take returns a share of what is left.
func (r *Room) Take(share float64) Room {
	return Room{r.own.take(int(share * float64(len(r.own)))), r.spare.take(int(share * float64(len(r.spare))))}
}

// Inherit returns the hierarchy over some vertices of g, numbered as they are listed, given that of g.
func (f *Finder) Inherit(parent *Hierarchy, g *graph.Graph, vertices []int32, room Room) Hierarchy {
	h, least := Hierarchy{ones: parent.ones, own: room.own, spare: room.spare}, keptSize(len(vertices))
	r := &f.restrictor
	r.weight = graph.Sized(r.weight, len(vertices))
	weight := r.weight
	for k, v := range vertices {
		weight[k] = g.Weight[v]
	}
	for i, whole := range parent.levels {
		part := &level{meanStrength: whole.meanStrength}
		vertices = r.restrict(part, whole, vertices, weight, &r.clusters[i%2], &room.own)
		f.visits += restrictPasses * (len(part.clusterOf) + part.Size())
		if 2*part.Len() < least {
			break
		}
		if h.levels, weight = append(h.levels, part), part.Weight; part.Len() <= 2*least {
			break
		}
	}
	return h
}

type restrictor struct {
	number   []int32 // of each cluster of the whole: 1 plus its number in the part, or 0; all 0 between calls
	clusters [2][]int32
	weight   []int32
}

// restrict makes part the clusters of whole that hold the given vertices, which have the given weights. It lists them.
func (r *restrictor) restrict(part, whole *level, vertices, weight []int32, list *[]int32, room *arena) []int32 {
	r.number, *list = graph.Sized(r.number, whole.Len()), graph.Sized(*list, whole.Len()+1)
	number, clusters, clusterOf, count := r.number, *list, room.take(len(vertices)), int32(0)
	for k, v := range vertices {
		c := whole.clusterOf[v]
		known := number[c]
		fresh := (known - 1) >> 31 // all ones for a cluster that is met first: a branch would be unpredictable
		clusters[count] = c
		count -= fresh
		known |= count & fresh
		number[c], clusterOf[k] = known, known-1
	}
	clusters, part.clusterOf, part.Weight = clusters[:count], clusterOf, room.take(int(count))
	clear(part.Weight)
	for k, c := range clusterOf {
		part.Weight[c] += weight[k]
	}
	arcs := 0
	for _, c := range clusters {
		arcs += int(whole.Degree(c))
	}
	start, adj, strength, end := room.take(int(count)+1), room.take(arcs), room.take(arcs), int32(0)
	for k, c := range clusters {
		start[k] = end
		strengths := whole.strength[whole.Start[c]:]
		for i, other := range whole.Neighbours(c) {
			if known := number[other]; known != 0 {
				adj[end], strength[end] = known-1, strengths[i]
				end++
			}
		}
	}
	start[count], part.Start, part.Adj, part.strength = end, start, adj, strength
	for _, c := range clusters {
		number[c] = 0
	}
	return clusters
}

// Connected reports whether h has levels, and the coarsest is connected. The graph may still have small loose parts.
func (f *Finder) Connected(h *Hierarchy) bool {
	if h.levels == nil {
		return false
	}
	g := &h.levels[len(h.levels)-1].Graph
	f.sweeper.search(g, 0, 0)
	return !slices.Contains(f.sweeper.distance, -1)
}
