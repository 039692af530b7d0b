package separator

import "github.com/tacho-solver/tacho/internal/graph"

// The passes over its arcs that a step is worth, by the instructions and mispredictions that it takes.
const coarsenPasses, restrictPasses, searchPasses, movePasses, networkPasses, relabelPasses = 4, 2, 1, 3, 5, 3

// TakeVisits returns the work since its last call, in the unit of [graph.Graph.Size].
func (f *Finder) TakeVisits() (visits int) {
	for _, part := range []*int{&f.visits, &f.vertices.visits, &f.edges.visits, &f.band.network.visits} {
		visits, *part = visits+*part, 0
	}
	return visits
}

// moveVisits is the work of a pass of moves that has looked at so many vertices.
func moveVisits(g *graph.Graph, vertices int) int { return movePasses * vertices * g.Size() / g.Len() }
