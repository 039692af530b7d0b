package separator

// Refinement of an edge cut, after Fiduccia and Mattheyses (1982), in passes to one side at a time.
//
// Coarse graphs are cut by edges, not by vertices. The strength of a coarse edge is exact, while a coarse vertex
// charges its whole weight for a single long edge, which misleads the search on circuits and irregular meshes.

import (
	"github.com/tacho-solver/tacho/internal/graph"
)

// An edge cut has only to find where the separator runs, so it gets less effort than the separator itself.
const edgePasses, edgePatience = 4, 100

// An edgeMover works on a Bisection that has no vertex at Cut: its Cut lists at least the ends of the cut edges,
// and its Weights[Cut] is their strength.
type edgeMover struct {
	queue  gainQueue
	rated  []ratedGain
	passes uint32
	moved  []int32
	visits int
}

type ratedGain struct {
	pass uint32 // in which the gain is valid and the vertex is listed
	gain int32  // the strength towards the other side, less that towards its own
}

func (m *edgeMover) refine(g *level, b *Bisection) {
	to, failures := 1-b.heavier(), 0
	for pass := 0; pass < edgePasses && failures < 2; pass++ {
		if failures++; m.pass(g, b, to, min(edgePatience, 4+len(b.Cut)/2)) {
			failures = 0
		}
		to = 1 - to
	}
}

// pass makes the best move until patience moves in a row have not lowered the cost, and keeps the best state.
func (m *edgeMover) pass(g *level, b *Bisection, to uint8, patience int) (improved bool) {
	m.rateBorder(g, b, 1-to)
	best, bestCost, bestMoved, bestListed := b.Weights, b.Cost(), 0, len(b.Cut)
	for m.queue.occupied != 0 && len(m.moved) <= bestMoved+patience {
		v := m.queue.pop()
		if b.Place[v] == to {
			continue
		}
		m.move(g, b, v, to)
		if float64(b.Weights[Cut]) >= bestCost { // the cost is no less, and takes a division
			continue
		}
		if cost := b.Cost(); cost < bestCost {
			best, bestCost, bestMoved, bestListed = b.Weights, cost, len(m.moved), len(b.Cut)
		}
	}
	m.visits += moveVisits(&g.Graph, len(b.Cut)/2+len(m.moved))
	for _, v := range m.moved[bestMoved:] {
		b.Place[v] = 1 - to
	}
	b.Cut, b.Weights = b.Cut[:bestListed], best
	return bestMoved > 0
}

// rateBorder queues the listed vertices of one side, and drops those that have no cut edge.
func (m *edgeMover) rateBorder(g *level, b *Bisection, from uint8) {
	if m.moved, m.passes = m.moved[:0], m.passes+1; m.passes == 0 {
		clear(m.rated[:cap(m.rated)])
		m.passes = 1
	}
	m.queue.reset(1, 2*g.meanStrength)
	listed := b.Cut[:0]
	for _, v := range b.Cut {
		if b.Place[v] != from || m.rate(g, b.Place, v) {
			listed = append(listed, v)
		}
	}
	b.Cut = listed
}

// rate queues v if it has a cut edge, and reports whether it has.
func (m *edgeMover) rate(g *level, place []uint8, v int32) bool {
	neighbours, own := g.Neighbours(v), place[v]
	var across, all int32
	for k, strength := range g.strengths(v) {
		across, all = across+strength*int32(place[neighbours[k]]^own), all+strength
	}
	if across > 0 {
		m.rated[v] = ratedGain{m.passes, 2*across - all}
		m.queue.push(v, 2*across-all)
	}
	return across > 0
}

func (m *edgeMover) move(g *level, b *Bisection, v int32, to uint8) {
	b.move(v, g.Weight[v], to)
	b.Weights[Cut] -= m.rated[v].gain
	m.moved = append(m.moved, v)
	strengths := g.strengths(v)
	for k, u := range g.Neighbours(v) {
		if b.Place[u] == to {
			continue
		}
		if r := &m.rated[u]; r.pass == m.passes {
			r.gain += 2 * strengths[k]
			m.queue.push(u, r.gain)
		} else {
			m.rate(g, b.Place, u)
			b.Cut = append(b.Cut, u)
		}
	}
}

// grow spreads the left side from v, in a bisection that has every vertex on the right.
func (m *edgeMover) grow(g *level, b *Bisection, v int32) {
	b.move(v, g.Weight[v], Left)
	b.Cut = append(append(b.Cut, v), g.Neighbours(v)...)
	for _, strength := range g.strengths(v) {
		b.Weights[Cut] += strength
	}
	m.pass(g, b, Left, g.Len()/2+1)
}

// coverEdges turns an edge cut into a vertex separator: the ends of the cut edges on the heavier side.
func (b *Bisection) coverEdges(g *graph.Graph) {
	side, cut := b.heavier(), b.Cut[:0]
	b.Weights[Cut] = 0
	for _, v := range b.Cut {
		if b.Place[v] != side {
			continue
		}
		for _, u := range g.Neighbours(v) {
			if b.Place[u] == 1-side {
				b.move(v, g.Weight[v], Cut)
				cut = append(cut, v)
				break
			}
		}
	}
	b.Cut = cut
}
