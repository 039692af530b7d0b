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
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/mindegree"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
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
	// The only error is the context's, which Finish reports.
	if _, err := l.solver.Order(d.ctx, &l.Graph, []int32{int32(len(positions))}); err == nil {
		p.leaf = l.solver.Write(d.draft, p.lo, l.vertices)
		p.effort.Then(task.Serial(copyPasses*l.Size() + l.solver.Visits()))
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

// band orders a leaf by reversed breadth-first search.
func (l *leafOrderer) band(d *Dissection, p *piece) {
	const queued = -1 // like a separator, to which no other leaf is adjacent
	positions := d.order[p.lo:p.hi]
	for _, v := range positions {
		d.slot[v] = 0
	}
	l.vertices = append(l.vertices[:0], positions...)
	queue, head := positions[:0], 0
	for _, root := range l.vertices {
		if d.slot[root] == 0 {
			d.slot[root], queue = queued, append(queue, root)
		}
		for ; head < len(queue); head++ {
			for _, u := range d.g.Neighbours(queue[head]) {
				if d.slot[u] == 0 {
					d.slot[u], queue = queued, append(queue, u)
				}
			}
		}
	}
	slices.Reverse(positions)
	p.effort.Then(task.Serial(copyPasses * len(positions) * d.g.Size() / max(1, d.g.Len())))
	p.leaf.Range = symbolic.Range{Lo: p.lo, Hi: p.hi}
}
