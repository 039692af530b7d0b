package dissect

// Splitting a piece. Each side is copied breadth-first, which finds its components and numbers neighbours close
// together, whatever the numbering of the matrix. Children take their parent's range in the other of two stores,
// so the whole dissection needs two copies of the graph.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/separator"
	"github.com/tacho-solver/tacho/internal/task"
)

// A store holds the graphs of pieces, each numbered from 0 and kept at the piece's positions.
type store struct {
	graph.Graph
	vertex []int32 // of the whole graph
}

func newStore(g *graph.Graph) store {
	n := g.Len()
	return store{graph.Graph{Start: graph.Ints(n + 1), Adj: graph.Ints(g.Arcs()), Weight: graph.Ints(n)}, graph.Ints(n)}
}

func (s *store) view(lo, hi int32) *store {
	return &store{graph.Graph{Start: s.Start[lo : hi+1], Adj: s.Adj, Weight: s.Weight[lo:hi]}, s.vertex[lo:hi]}
}

// The number of a vertex that has not been copied.
const (
	unreached = -1
	removed   = -2
)

// A side is the part of a piece that has one place, on its way to the positions [lo, hi) and the arcs from arc on.
type side struct {
	from, to    *store
	place       []uint8
	number      []int32
	which       uint8
	lo, hi, arc int32
	lineage
}

// splitRoot sets the dense vertices aside, as if they were a separator with one side.
func (d *Dissection) splitRoot() {
	dense := d.g.DenseVertices()
	from := &store{*d.g, graph.Identity(d.g.Len())}
	s := side{lineage: lineage{spread: usualSpread}, from: from, to: &d.stores[0], place: d.place, number: graph.Filled(d.number, d.g.Len(), unreached)}
	s.hi = d.root.hi - int32(len(dense))
	copy(d.order[s.hi:], dense)
	for _, v := range dense {
		s.place[v], s.number[v], d.slot[v] = separator.Cut, removed, ignored
	}
	d.root.children = d.extract(&s)
}

// split puts the separator at the end of the piece, and makes children of the rest.
func (d *Dissection) split(w *task.Worker, p *piece, b *separator.Bisection) {
	from, to := p.store.view(p.lo, p.hi), &d.stores[0]
	if to == p.store {
		to = &d.stores[1]
	}
	number, end := graph.Filled(d.number[p.lo:p.hi], from.Len(), unreached), p.hi-int32(len(b.Cut))
	slices.Sort(b.Cut)
	for i, v := range b.Cut {
		number[v], d.order[int(end)+i], d.slot[from.vertex[v]] = removed, from.vertex[v], ^(p.slots + int32(i))
	}
	vertices, arcs := measureLeft(&from.Graph, b)
	sides := [2]side{{lo: p.lo, hi: p.lo + vertices, arc: from.Start[0]}, {lo: p.lo + vertices, hi: end, arc: from.Start[0] + arcs}}
	if to.Start[p.lo] != sides[0].arc { // if it is equal, it may be the end of a piece that is being read
		to.Start[p.lo] = sides[0].arc
	}
	to.Start[sides[1].lo] = sides[1].arc
	var children [2][]piece
	w.For(2, func(_ *task.Worker, i int) {
		s := &sides[i]
		s.from, s.to, s.place, s.number, s.which = from, to, b.Place, number, uint8(i)
		s.lineage = p.descend(b, s.which)
		children[i] = d.extract(s)
	})
	p.children = append(children[0], children[1]...)
}

// measureLeft returns the size of the graph on the left side.
func measureLeft(g *graph.Graph, b *separator.Bisection) (vertices, arcs int32) {
	for v, place := range b.Place {
		if place == separator.Left {
			vertices, arcs = vertices+1, arcs+g.Degree(int32(v))
		}
	}
	for _, v := range b.Cut {
		for _, u := range g.Neighbours(v) {
			if b.Place[u] == separator.Left {
				arcs--
			}
		}
	}
	return vertices, arcs
}

// extract returns a piece for each component of a side, but gathers consecutive small ones in one leaf.
// It leaves the vertices of every piece in the order.
func (d *Dissection) extract(s *side) (pieces []piece) {
	if d.isLeaf(s.hi-s.lo, s.lineage) {
		order := d.order[s.lo:s.lo]
		for v, place := range s.place {
			if place == s.which {
				order = append(order, s.from.vertex[v])
			}
		}
		return []piece{{lo: s.lo, hi: s.hi, lineage: s.lineage}}
	}
	for root, lo := int32(0), s.lo; lo < s.hi; root++ {
		if s.place[root] != s.which || s.number[root] != unreached {
			continue
		}
		p := piece{lo: lo, hi: s.copyComponent(root, lo, d.order), store: s.to}
		lo = p.hi
		for k := p.lo; k < p.hi; k++ {
			v := s.from.vertex[d.order[k]]
			d.order[k], s.to.vertex[k] = v, v
		}
		p.lineage = s.part(float64(p.hi-p.lo) / float64(s.hi-s.lo))
		if d.isLeaf(p.hi-p.lo, p.lineage) {
			p.store = nil
			if last := len(pieces) - 1; last >= 0 && pieces[last].store == nil && d.isLeaf(p.hi-pieces[last].lo, p.lineage) {
				pieces[last].hi = p.hi
				continue
			}
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// copyComponent copies root's component to the positions from lo on, with the order as its queue, and returns their end.
func (s *side) copyComponent(root, lo int32, order []int32) (hi int32) {
	from, number, adj := &s.from.Graph, s.number, s.to.Adj
	queue, start, weight := order[lo:s.hi], s.to.Start[lo:], s.to.Weight[lo:]
	queue[0], number[root] = root, 0
	tail, arc := int32(1), s.arc
	for head := int32(0); head < tail; head++ {
		v := queue[head]
		for _, u := range from.Neighbours(v) {
			k := number[u]
			if k < 0 {
				if k == removed {
					continue
				}
				k, number[u], queue[tail] = tail, tail, u
				tail++
			}
			adj[arc] = k
			arc++
		}
		weight[head] = from.Weight[v]
		// The end of the left side is the start of the right, which another thread may be reading.
		if s.which == separator.Right || lo+head+1 < s.hi || s.depth == 0 {
			start[head+1] = arc
		}
	}
	s.arc = arc
	return lo + tail
}
