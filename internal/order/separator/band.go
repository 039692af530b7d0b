package separator

// Refinement by flows (Ashcraft and Liu, "Applications of the Dulmage-Mendelsohn decomposition and network flow
// to graph bisection improvement", 1998; Sanders and Schulz, "Advanced multilevel node separator algorithms",
// 2016). The lightest separator within a band around the cut is a minimum cut between the band's two rims.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
)

const (
	// bandWidth is the band's weight on each side, over the cut's. Twice the width saves under 1% of the flops.
	bandWidth = 3
	// bandShare of a side at most lies in the band, so that its cuts keep some balance.
	bandShare = 0.3
	// A second round, in a band around the new cut, follows a first that gained at least leastGain.
	flowRounds, leastGain = 2, 0.01
)

type band struct {
	vertices []int32 // of the graph, starting with the cut
	number   []int32 // of each vertex of the graph: 1 plus its index in the band, or 0; all 0 between calls
	network  network
}

// Flow improves b by minimum cuts in bands around it.
func (f *Finder) Flow(ctx context.Context, g *graph.Graph, b *Bisection) {
	for range flowRounds {
		before := b.Cost()
		f.band.improve(ctx, g, b)
		if b.Cost() >= before {
			return
		}
		f.vertices.refine(g, b)
		if b.Cost() > (1-leastGain)*before {
			return
		}
	}
}

func (d *band) improve(ctx context.Context, g *graph.Graph, b *Bisection) {
	d.collect(g, b)
	// Of the minimum cuts, the flow gives the one nearest the sink, so the sink is the heavier side.
	sink := b.heavier()
	d.connect(g, b, sink)
	for _, v := range d.vertices {
		d.number[v] = 0
	}
	if !d.network.saturate(ctx) {
		return
	}
	weights := b.Weights
	for i, v := range d.vertices {
		weights[b.Place[v]] -= g.Weight[v]
		weights[d.network.place(i, sink)] += g.Weight[v]
	}
	if weights.Cost() >= b.Cost() {
		return
	}
	b.Cut, b.Weights = b.Cut[:0], weights
	for i, v := range d.vertices {
		if b.Place[v] = d.network.place(i, sink); b.Place[v] == Cut {
			b.Cut = append(b.Cut, v)
		}
	}
}

// collect grows the band breadth-first from the cut.
func (d *band) collect(g *graph.Graph, b *Bisection) {
	d.number, d.vertices = graph.Sized(d.number, g.Len()), append(d.vertices[:0], b.Cut...)
	var room [3]int32
	for _, side := range []uint8{Left, Right} {
		room[side] = int32(min(bandWidth*float64(b.Weights[Cut]), bandShare*float64(b.Weights[side])))
	}
	for i, v := range d.vertices {
		d.number[v] = int32(i + 1)
	}
	for head := 0; head < len(d.vertices) && (room[Left] > 0 || room[Right] > 0); head++ {
		for _, u := range g.Neighbours(d.vertices[head]) {
			if d.number[u] == 0 && room[b.Place[u]] > 0 {
				room[b.Place[u]] -= g.Weight[u]
				d.vertices = append(d.vertices, u)
				d.number[u] = int32(len(d.vertices))
			}
		}
	}
}

// connect builds the band's network. A vertex with a neighbour outside the band is tied to that side's terminal.
func (d *band) connect(g *graph.Graph, b *Bisection, sink uint8) {
	net := &d.network
	net.reset(g, d.vertices)
	for i, v := range d.vertices {
		for _, u := range g.Neighbours(v) {
			switch j := d.number[u] - 1; {
			case j > int32(i):
				net.join(int32(i), j)
			case j >= 0:
			case b.Place[u] == sink:
				net.pipes[i].atSink = true
			default:
				net.pipes[i].atSource = true
			}
		}
	}
}
