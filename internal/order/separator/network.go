package separator

// A maximum preflow through vertices of limited capacity, by pushing and relabelling (Goldberg and Tarjan, "A new
// approach to the maximum-flow problem", 1988), first in first out, with exact labels from time to time.
//
// Vertex i is a pipe from its inlet, node 2i, to its outlet, node 2i+1. An edge leads from the outlet of either
// end to the inlet of the other, and has no limit.

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/internal/graph"
)

// stranded is the label of a node from which no flow can reach the sink.
const stranded = math.MaxInt32 - 1

const (
	// relabelShare of the pipes are relabelled one by one between two searches for exact labels, which strand
	// at once the excess that would otherwise wander.
	relabelShare = 0.3
	// maxSearches keeps a flow near linear on any graph. Meshes need a fraction of it.
	maxSearches = 200
)

type pipe struct {
	start, end       int32 // its arcs
	flow, room       int32
	excess           [2]int32
	atSource, atSink bool // the inlet is the source; the outlet is the sink
}

type network struct {
	pipes            []pipe
	label            []int32 // of each node: at most its distance from the sink
	inlet            []int32 // of each arc: that of the other end
	mirror           []int32 // the same edge's arc at the other end
	inflow, outflow  []int32 // of each arc: from the other end, and to it
	active, waiting  []int32 // the nodes with excess, of this round and the next
	sinks, queue     []int32
	relabels, visits int
}

func (n *network) reset(g *graph.Graph, vertices []int32) {
	n.pipes, n.label = graph.Sized(n.pipes, len(vertices)), graph.Sized(n.label, 2*len(vertices))
	arcs := int32(0)
	for i, v := range vertices {
		n.pipes[i] = pipe{start: arcs, end: arcs, room: g.Weight[v]}
		arcs += g.Degree(v)
	}
	n.inlet, n.mirror = graph.Sized(n.inlet, int(arcs)), graph.Sized(n.mirror, int(arcs))
	n.inflow, n.outflow = graph.Sized(n.inflow, int(arcs)), graph.Sized(n.outflow, int(arcs))
	clear(n.inflow)
	clear(n.outflow)
	n.visits += networkPasses * (int(arcs) + 4*len(vertices))
}

func (n *network) join(i, j int32) {
	a, b := &n.pipes[i].end, &n.pipes[j].end
	n.inlet[*a], n.mirror[*a], n.inlet[*b], n.mirror[*b] = 2*j, *b, 2*i, *a
	*a++
	*b++
}

// saturate pushes until no excess can reach the sink, and leaves exact labels. It reports whether it got there.
func (n *network) saturate(ctx context.Context) bool {
	n.sinks = n.sinks[:0]
	for i := range n.pipes {
		p := &n.pipes[i]
		if p.atSource {
			p.flow, p.excess[1], p.room = p.room, p.room, 0
		}
		if p.atSink {
			n.sinks = append(n.sinks, int32(2*i+1))
		}
	}
	for range maxSearches {
		if n.relabelAll(); len(n.waiting) == 0 {
			return true
		}
		if ctx.Err() != nil {
			break
		}
		for len(n.waiting) > 0 && float64(n.relabels) <= relabelShare*float64(len(n.pipes)) {
			n.active, n.waiting = n.waiting, n.active[:0]
			for _, node := range n.active {
				if node&1 == 0 {
					n.drainInlet(node)
				} else {
					n.drainOutlet(node)
				}
			}
		}
	}
	return false
}

// place reads the minimum cut off the exact labels.
func (n *network) place(i int, sink uint8) uint8 {
	switch {
	case n.label[2*i] != stranded:
		return sink
	case n.label[2*i+1] != stranded:
		return Cut
	}
	return 1 - sink
}

// relabelAll searches backwards from the sink, and lists the nodes whose excess can still get there.
func (n *network) relabelAll() {
	n.queue, n.waiting, n.relabels = graph.Sized(n.queue, len(n.label)+1), n.waiting[:0], 0
	label, queue, tail := graph.Filled(n.label, len(n.label), stranded), n.queue, 0
	// An offer of stranded changes nothing. A branch would be unpredictable.
	offer := func(node, distance int32) {
		known := label[node]
		label[node], queue[tail] = min(known, distance), node
		tail += int(uint32(distance-known) >> 31)
	}
	ifAny := func(amount, distance int32) int32 { return max(distance, stranded&((amount-1)>>31)) }
	for _, node := range n.sinks {
		offer(node, 0)
	}
	for head := 0; head < tail; head++ {
		node := queue[head]
		p, distance := &n.pipes[node>>1], label[node]+1
		if p.excess[node&1] > 0 && distance > 1 {
			n.waiting = append(n.waiting, node)
		}
		inlets := n.inlet[p.start:p.end]
		if node&1 == 0 {
			for _, inlet := range inlets {
				offer(inlet+1, distance)
			}
			offer(node+1, ifAny(p.flow, distance))
			continue
		}
		offer(node-1, ifAny(p.room, distance))
		if p.flow > 0 {
			for k, flow := range n.outflow[p.start:p.end] {
				if flow > 0 {
					offer(inlets[k], distance)
				}
			}
		}
	}
	n.visits += relabelPasses * tail * (len(n.inlet)/2 + 4*len(n.pipes)) / max(1, len(n.label))
}

// receive adds to a node's excess.
func (n *network) receive(node, amount int32) {
	excess := &n.pipes[node>>1].excess[node&1]
	if *excess == 0 && n.label[node] > 0 {
		n.waiting = append(n.waiting, node)
	}
	*excess += amount
}

// rise labels a node one over its lowest neighbour, and reports whether it can still push.
func (n *network) rise(node, lowest int32) bool {
	if lowest >= n.label[node] {
		n.relabels++
	}
	n.label[node] = min(lowest+1, stranded)
	return lowest != stranded
}

const throughPipe = -1

// drainInlet sends an inlet's excess through its pipe, or back where it came from.
func (n *network) drainInlet(node int32) {
	p := &n.pipes[node>>1]
	for p.excess[0] > 0 {
		arc, lowest := int32(throughPipe), int32(stranded)
		if p.room > 0 {
			lowest = n.label[node+1]
		}
		for a := p.start; a < p.end && lowest >= n.label[node]; a++ {
			if n.inflow[a] > 0 && n.label[n.inlet[a]+1] < lowest {
				arc, lowest = a, n.label[n.inlet[a]+1]
			}
		}
		if !n.rise(node, lowest) {
			return
		}
		if arc == throughPipe {
			amount := min(p.excess[0], p.room)
			p.excess[0], p.flow, p.room = p.excess[0]-amount, p.flow+amount, p.room-amount
			n.receive(node+1, amount)
			continue
		}
		amount := min(p.excess[0], n.inflow[arc])
		p.excess[0] -= amount
		n.inflow[arc] -= amount
		n.outflow[n.mirror[arc]] -= amount
		n.receive(n.inlet[arc]+1, amount)
	}
}

// drainOutlet sends an outlet's excess to a neighbour, or back through its pipe, whose flow is at least the excess.
func (n *network) drainOutlet(node int32) {
	p, label := &n.pipes[node>>1], n.label
	arc, lowest, own := int32(throughPipe), label[node-1], label[node]
	for k, inlet := range n.inlet[p.start:p.end] {
		if lowest < own {
			break
		}
		if label[inlet] < lowest {
			arc, lowest = p.start+int32(k), label[inlet]
		}
	}
	if !n.rise(node, lowest) {
		return
	}
	amount := p.excess[1]
	p.excess[1] = 0
	if arc == throughPipe {
		p.flow, p.room = p.flow-amount, p.room+amount
		n.receive(node-1, amount)
		return
	}
	n.outflow[arc] += amount
	n.inflow[n.mirror[arc]] += amount
	n.receive(n.inlet[arc], amount)
}
