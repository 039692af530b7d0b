package dissect

// A leaf is ordered by minimum fill together with its halo, the separator vertices next to it, so that it is
// eliminated towards them (Pellegrini, Roman and Amestoy, "Hybridizing nested dissection and halo approximate
// minimum degree for efficient sparse matrix ordering", 2000).
//
// Dissection.slot finds the halo with no array of the whole graph's size for each worker. It holds, for a vertex
// of a leaf, its index there; for one of a separator, the complement of its index among all separator vertices
// on the path from the root; and for a dense vertex, ignored.

import (
	"math"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/mindegree"
)

const ignored = math.MinInt32

type leafOrderer struct {
	graph.Graph
	solver   mindegree.Solver
	vertices []int32 // of the whole graph: the leaf, then its halo
	haloOf   []int32 // of each slot: its vertex in the leaf's graph, or 0; all 0 between leaves
	cursor   []int32 // of each halo vertex: first its degree, then the end of its list
}

func (l *leafOrderer) order(d *Dissection, p *piece) {
	positions := d.order[p.lo:p.hi]
	l.vertices, l.haloOf = append(l.vertices[:0], positions...), graph.Sized(l.haloOf, int(p.slots))
	l.copyInterior(d)
	l.addHalo(d, int32(len(positions)))
	// The only error is the context's, which Order reports.
	order, _ := l.solver.Order(d.ctx, &l.Graph, []int32{int32(len(positions))}, mindegree.MeanFill)
	for k, v := range order {
		positions[k] = l.vertices[v]
	}
}

func (l *leafOrderer) copyInterior(d *Dissection) {
	size, arcs := len(l.vertices), 0
	for k, v := range l.vertices {
		d.slot[v], arcs = int32(k), arcs+int(d.g.Degree(v))
	}
	l.Start, l.cursor = append(l.Start[:0], 0), l.cursor[:0]
	adj := graph.Sized(l.Adj, arcs)[:0]
	for _, v := range l.vertices[:size] {
		for _, u := range d.g.Neighbours(v) {
			k := d.slot[u]
			if k < 0 {
				if k == ignored {
					continue
				}
				if l.haloOf[^k] == 0 {
					l.haloOf[^k], l.vertices, l.cursor = int32(len(l.vertices)), append(l.vertices, u), append(l.cursor, 0)
				}
				k = l.haloOf[^k]
				l.cursor[int(k)-size]++
			}
			adj = append(adj, k)
		}
		l.Start = append(l.Start, int32(len(adj)))
	}
	l.Adj = adj
}

// addHalo lists for each halo vertex its neighbours in the leaf.
func (l *leafOrderer) addHalo(d *Dissection, size int32) {
	end := l.Start[size]
	for h, degree := range l.cursor {
		l.cursor[h], end = end, end+degree
		l.Start, l.haloOf[^d.slot[l.vertices[int(size)+h]]] = append(l.Start, end), 0
	}
	l.Adj = append(l.Adj, make([]int32, end-l.Start[size])...)
	for v := range size {
		for _, u := range l.Neighbours(v) {
			if u >= size {
				l.Adj[l.cursor[u-size]] = v
				l.cursor[u-size]++
			}
		}
	}
	l.Weight = graph.Sized(l.Weight, len(l.vertices))
	for k, v := range l.vertices {
		l.Weight[k] = d.g.Weight[v]
	}
}
