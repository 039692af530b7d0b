package separator

// Refinement by local moves, after Fiduccia and Mattheyses (1982), in the form for vertex separators of Ashcraft
// and Liu (1994). A move takes a vertex from the cut to one side, and pulls its neighbours on the other side into
// the cut. A pass moves to one side only, so gains only rise and no vertex moves twice.

import (
	"github.com/tacho-solver/tacho/internal/graph"
)

const (
	// vertexPasses are enough: few refinements gain after the fourth.
	vertexPasses = 6
	// vertexPatience bounds the moves without gain in a pass, which are otherwise as many as the cut has vertices.
	// Three times as many save no flops.
	vertexPatience = 300
)

type vertexMover struct {
	queue  gainQueue
	gain   []int32 // of a vertex in the cut: its weight, less that of the neighbours it would pull in
	moved  []int32
	visits int
}

// grow spreads the left side from v, in a bisection that has every vertex on the right.
func (m *vertexMover) grow(g *graph.Graph, b *Bisection, v int32) {
	b.move(v, g.Weight[v], Cut)
	b.Cut = append(b.Cut, v)
	m.pass(g, b, Left, g.Len()/4+1)
}

// refine runs passes to either side in turn, until neither helps.
func (m *vertexMover) refine(g *graph.Graph, b *Bisection) {
	to, failures := 1-b.heavier(), 0
	for pass := 0; pass < vertexPasses && failures < 2; pass++ {
		if failures++; m.pass(g, b, to, min(vertexPatience, 4+len(b.Cut))) {
			failures = 0
		}
		to = 1 - to
	}
}

// pass makes the best move until patience moves in a row have not lowered the cost, and keeps the best state.
func (m *vertexMover) pass(g *graph.Graph, b *Bisection, to uint8, patience int) (improved bool) {
	m.rateCut(g, b, 1-to)
	best, bestCost, bestMoved, bestCut := b.Weights, b.Cost(), 0, len(b.Cut)
	for m.queue.occupied != 0 && len(m.moved) <= bestMoved+patience {
		v := m.queue.pop()
		if b.Place[v] != Cut {
			continue
		}
		m.move(g, b, v, to)
		if float64(b.Weights[Cut]) >= bestCost { // the cost is no less, and takes a division
			continue
		}
		if cost := b.Cost(); cost < bestCost {
			best, bestCost, bestMoved, bestCut = b.Weights, cost, len(m.moved), len(b.Cut)
		}
	}
	m.visits += moveVisits(g, len(b.Cut)+len(m.moved))
	for _, v := range m.moved[bestMoved:] {
		b.Place[v] = Cut
	}
	for _, v := range b.Cut[bestCut:] {
		b.Place[v] = 1 - to
	}
	cut := b.Cut[:0]
	for _, v := range b.Cut[:bestCut] {
		if b.Place[v] == Cut {
			cut = append(cut, v)
		}
	}
	b.Cut, b.Weights = cut, best
	return bestMoved > 0
}

// ifAt returns all ones if the places are equal, and 0 if not: on irregular graphs a branch here is unpredictable.
func ifAt(place, wanted uint8) int32 { return (int32(place^wanted) - 1) >> 31 }

func (m *vertexMover) rateCut(g *graph.Graph, b *Bisection, from uint8) {
	m.gain, m.moved = graph.Sized(m.gain, g.Len()), m.moved[:0]
	m.queue.reset(g.Len(), b.Weights[Left]+b.Weights[Right]+b.Weights[Cut])
	weight := g.Weight
	place := b.Place[:len(weight)]
	for _, v := range b.Cut {
		gain := weight[v]
		for _, u := range g.Neighbours(v) {
			gain -= weight[u] & ifAt(place[u], from)
		}
		m.gain[v] = gain
		m.queue.push(v, gain)
	}
}

func (m *vertexMover) move(g *graph.Graph, b *Bisection, v int32, to uint8) {
	weight, from := g.Weight, 1-to
	place := b.Place[:len(weight)]
	b.move(v, weight[v], to)
	m.moved = append(m.moved, v)
	for _, u := range g.Neighbours(v) {
		if place[u] != from {
			continue
		}
		b.move(u, weight[u], Cut)
		b.Cut = append(b.Cut, u)
		gain := weight[u]
		for _, x := range g.Neighbours(u) {
			gain -= weight[x] & ifAt(place[x], from)
			if place[x] == Cut {
				m.gain[x] += weight[u]
				m.queue.push(x, m.gain[x])
			}
		}
		m.gain[u] = gain
		m.queue.push(u, gain)
	}
}
