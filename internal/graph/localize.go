package graph

import "github.com/tacho-solver/tacho/internal/sys/task"

const (
	// cachedVertices fit in a core's own cache with an ordering's workspace, however they are numbered.
	cachedVertices = 4096
	// farShare of the vertices is the distance past which an edge is far; half of a random numbering's edges are
	// over three times as long.
	farShare = 0.1
	// scatteredShare of the edges being far marks a numbering without locality.
	scatteredShare = 0.3
)

// Localize renumbers the vertices breadth-first if neighbours lie far apart. One pass of cache misses then spares
// those of all later passes.
func (c *Compressed) Localize(threads int) {
	if !c.seemsScattered() {
		return
	}
	const passes = 6 // for its cache misses
	c.Effort.Then(task.Serial(passes * c.Size()))
	n := c.Len()
	local := Graph{Ints(n + 1), Raw(c.Arcs()), Raw(n)}
	number, queue := Filled(nil, n, -1), Ints(n+1)
	if ways := task.SquadWays(task.Threads(threads)); ways > 0 && n >= squadVertices {
		task.Run(ways, func(w *task.Worker) {
			w.Lead(ways, func(s *task.Squad) { (&reacher{Squad: s, from: &c.Graph, number: number, queue: queue}).copyTo(&local) })
		})
		c.replace(local, number)
		return
	}
	const batch = 256
	var from [batch]int32
	var head, tail, arc int32
	for root := range int32(n) {
		if number[root] >= 0 {
			continue
		}
		for number[root], queue[tail], tail = tail, root, tail+1; head < tail; {
			// Each loop's cache misses are independent and no branch waits for them, so they overlap.
			level, first := queue[head:min(tail, head+batch)], arc
			for k, v := range level {
				from[k] = c.Start[v]
				arc += c.Degree(v)
				local.Start[int(head)+k+1], local.Weight[int(head)+k] = arc, c.Weight[v]
			}
			for k := range level {
				copyShort(local.Adj[local.Start[head]:], c.Adj[from[k]:], int(local.Degree(head)))
				head++
			}
			tail = renumber(local.Adj[first:arc], number, queue, tail)
		}
	}
	c.replace(local, number)
}

// copyShort copies n entries, and may copy a few more.
func copyShort(dst, src []int32, n int) {
	const short = 12
	if n <= short && min(len(dst), len(src)) >= short {
		list := [short]int32(src)
		*(*[short]int32)(dst) = list
		return
	}
	copy(dst, src[:n])
}

// renumber replaces vertices by their numbers. It gives those that have none the next places in the queue, and
// returns the queue's new tail.
func renumber(vertices, number, queue []int32, tail int32) int32 {
	for i, u := range vertices {
		k := number[u]
		fresh := k >> 31
		k += (tail - k) & fresh
		vertices[i], number[u], queue[tail] = k, k, u
		tail -= fresh
	}
	return tail
}

func (g *Graph) seemsScattered() bool {
	if g.Len() <= cachedVertices {
		return false
	}
	reach, edges, far := int32(farShare*float64(g.Len())), 0, 0
	for k := range samples {
		v := g.sample(k)
		for _, u := range g.Neighbours(v) {
			if edges++; max(u-v, v-u) > reach {
				far++
			}
		}
	}
	return float64(far) > scatteredShare*float64(edges)
}

// IsBreadthFirst reports whether g is connected, and numbered breadth-first from vertex 0: each of the others has a lower
// neighbour, and their lowest ones ascend.
func (g *Graph) IsBreadthFirst() bool {
	for v, last := int32(1), int32(0); int(v) < g.Len(); v++ {
		lowest := v
		for _, u := range g.Neighbours(v) {
			lowest = min(lowest, u)
		}
		if lowest == v || lowest < last {
			return false
		}
		last = lowest
	}
	return true
}
