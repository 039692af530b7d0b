package dissect

// Splitting a piece. A side is copied breadth-first, which finds its components and the levels that sweeps read. Where
// sweeps have lost and its coarse graph is connected, it is copied in its order, which is faster. Children take their parent's range in the other of two stores,
// so the whole dissection needs two copies of the graph.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/separator"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A store holds the graphs of pieces, each numbered from 0 and kept at the piece's positions.
type store struct {
	graph.Graph
	vertex []int32 // of the whole graph
}

func newStore(g *graph.Graph) store {
	n := g.Len()
	return store{graph.Graph{Start: graph.Ints(n + 1), Adj: graph.Raw(g.Arcs()), Weight: graph.Raw(n)}, graph.Raw(n)}
}

func (s *store) view(lo, hi int32) *store {
	return &store{graph.Graph{Start: s.Start[lo : hi+1], Adj: s.Adj, Weight: s.Weight[lo:hi]}, s.vertex[lo:hi]}
}

// copyPasses over its arcs take as long as copying a graph.
const copyPasses = 2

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

	parent *separator.Hierarchy
	room   separator.Room
	finder *separator.Finder
	copied int // visits
}

// splitRoot sets the dense vertices aside, as if they were a separator with one side.
func (d *Dissection) splitRoot() {
	dense := d.g.DenseVertices()
	d.root.effort = task.Serial(d.g.Size())
	from := &store{*d.g, graph.Identity(d.g.Len())}
	s := side{lineage: lineage{spread: usualSpread}, from: from, to: &d.stores[0], place: d.place, hi: d.root.hi - int32(len(dense))}
	d.draft = symbolic.NewDraft(d.g.Len(), dense)
	d.order = d.draft.Perm
	if dense == nil && !d.isLeaf(s.hi, s.lineage) && d.g.IsBreadthFirst() {
		copy(d.order, from.vertex)
		d.root.children = []piece{{hi: s.hi, store: from, lineage: s.lineage}}
		return
	}
	s.number = graph.Filled(d.number, d.g.Len(), unreached)
	for _, v := range dense {
		s.place[v], s.number[v], d.slot[v] = separator.Cut, removed, ignored
	}
	d.root.children = d.extract(&s)
	d.root.effort.Then(task.Serial(copyPasses * d.g.Size()))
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
	var efforts [2]task.Effort
	var rooms [2]separator.Room
	if !d.isLeaf(vertices, p.descend(b, separator.Left)) || !d.isLeaf(end-sides[1].lo, p.descend(b, separator.Right)) {
		rooms = p.hierarchy.Room(float64(vertices) / float64(end-p.lo))
	}
	w.For(2, func(w *task.Worker, i int) {
		s := &sides[i]
		s.parent, s.room, s.finder = &p.hierarchy, rooms[i], &d.workers[w.ID()].finder
		s.from, s.to, s.place, s.number, s.which = from, to, b.Place, number, uint8(i)
		s.lineage = p.descend(b, s.which)
		children[i] = d.extract(s)
		efforts[i] = task.Serial(s.finder.TakeVisits() + from.Len() + s.copied)
	})
	efforts[0].Beside(efforts[1])
	p.effort.Then(task.Serial(2*from.Len()), efforts[0])
	p.children, p.hierarchy = append(children[0], children[1]...), separator.Hierarchy{}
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
		s.name(s.list(d.order))
		return []piece{{lo: s.lo, hi: s.hi, lineage: s.lineage}}
	}
	s.copied = copyPasses * int(s.hi-s.lo) * s.from.Size() / s.from.Len()
	if s.sweepsLost() {
		vertices := s.list(d.order)
		if h := s.finder.Inherit(s.parent, &s.from.Graph, vertices, s.room); s.finder.Connected(&h) {
			s.copyInOrder(vertices)
			copy(s.to.vertex[s.lo:], s.name(vertices))
			return []piece{{lo: s.lo, hi: s.hi, store: s.to, hierarchy: h, lineage: s.lineage}}
		}
	}
	for root, lo := int32(0), s.lo; lo < s.hi; root++ {
		if s.place[root] != s.which || s.number[root] != unreached {
			continue
		}
		p := piece{lo: lo, hi: s.copyComponent(root, lo, d.order), store: s.to}
		lo, p.lineage = p.hi, s.part(float64(p.hi-p.lo)/float64(s.hi-s.lo))
		vertices, leaf := d.order[p.lo:p.hi], d.isLeaf(p.hi-p.lo, p.lineage)
		if leaf && s.depth == 0 {
			leaf = !d.repaysFirstCut(&p)
		}
		if !leaf && s.parent != nil && !p.sweepsAlone() {
			p.hierarchy = s.finder.Inherit(s.parent, &s.from.Graph, vertices, s.room.Take(float64(p.hi-p.lo)/float64(s.hi-p.lo)))
		}
		if copy(s.to.vertex[p.lo:], s.name(vertices)); leaf {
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

// list puts the side's vertices at its positions, in ascending order.
func (s *side) list(order []int32) []int32 {
	vertices, k := order[s.lo:s.hi], 0
	for v := 0; k < len(vertices); v++ {
		vertices[k] = int32(v)
		if s.place[v] == s.which {
			k++
		}
	}
	return vertices
}

// name replaces vertices of the piece by those of the whole graph.
func (s *side) name(vertices []int32) []int32 {
	for k, v := range vertices {
		vertices[k] = s.from.vertex[v]
	}
	return vertices
}

// setEnd records the end of the arcs so far, after so many vertices of the side. The end of the left side is the start
// of the right, which another thread may be reading.
func (s *side) setEnd(position, arc int32) {
	if s.which == separator.Right || position < s.hi || s.depth == 0 {
		s.to.Start[position] = arc
	}
}

// copyInOrder copies the whole side, given its vertices.
func (s *side) copyInOrder(vertices []int32) {
	from, number, adj, weight, arc := &s.from.Graph, s.number, s.to.Adj, s.to.Weight[s.lo:], s.arc
	for k, v := range vertices {
		number[v], weight[k] = int32(k), from.Weight[v]
	}
	for k, v := range vertices {
		for _, u := range from.Neighbours(v) {
			if j := number[u]; j >= 0 {
				adj[arc] = j
				arc++
			}
		}
		s.setEnd(s.lo+int32(k)+1, arc)
	}
}

// copyComponent copies root's component to the positions from lo on, with the order as its queue, and returns their end.
func (s *side) copyComponent(root, lo int32, order []int32) (hi int32) {
	from, number, adj := &s.from.Graph, s.number, s.to.Adj
	queue, weight := order[lo:s.hi], s.to.Weight[lo:]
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
		s.setEnd(lo+head+1, arc)
	}
	s.arc = arc
	return lo + tail
}
