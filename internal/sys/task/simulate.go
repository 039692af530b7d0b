package task

import "slices"

// Work returns the cost of all tasks.
func (g *Graph) Work() float64 {
	work := 0.0
	for _, c := range g.cost {
		work += c
	}
	return work
}

// Span returns the cost of the longest path.
func (g *Graph) Span() float64 { return slices.Max(append(g.remaining(), 0)) }

// Simulate returns the time, in units of cost, that [Graph.Run] takes on ideal workers that share nothing.
func (g *Graph) Simulate(workers int) float64 {
	type running struct {
		task int32
		end  float64
	}
	var (
		ready  Heap
		active []running
		now    float64
	)
	waiting := make([]int, g.Len())
	for t := range int32(g.Len()) {
		if waiting[t] = len(g.Predecessors(t)); waiting[t] == 0 {
			ready.Push(g.rank[t])
		}
	}
	for len(ready)+len(active) > 0 {
		for len(ready) > 0 && len(active) < workers {
			t := g.ranked[ready.Pop()]
			active = append(active, running{t, now + g.cost[t]})
		}
		first := 0
		for i, r := range active {
			if r.end < active[first].end {
				first = i
			}
		}
		now = active[first].end
		for _, s := range g.successors(active[first].task) {
			if waiting[s]--; waiting[s] == 0 {
				ready.Push(g.rank[s])
			}
		}
		active = slices.Delete(active, first, first+1)
	}
	return now
}
