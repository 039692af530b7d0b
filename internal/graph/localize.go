package graph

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
func (c *Compressed) Localize() {
	if !c.seemsScattered() {
		return
	}
	n := c.Len()
	local := Graph{Ints(n + 1), Ints(c.Arcs()), Ints(n)}
	number, queue := Filled(nil, n, -1), Ints(n)
	var head, tail, arc int32
	for root := range int32(n) {
		if number[root] >= 0 {
			continue
		}
		for number[root], queue[tail], tail = tail, root, tail+1; head < tail; {
			// Copying the lists of a whole level before reading them lets their cache misses overlap.
			first := arc
			for ; head < tail; head++ {
				v := queue[head]
				for _, u := range c.Neighbours(v) {
					local.Adj[arc] = u
					arc++
				}
				local.Start[head+1], local.Weight[head] = arc, c.Weight[v]
			}
			tail = renumber(local.Adj[first:arc], number, queue, tail)
		}
	}
	c.replace(local, number)
}

// renumber replaces vertices by their numbers. It gives those that have none the next places in the queue, and
// returns the queue's new tail.
func renumber(vertices, number, queue []int32, tail int32) int32 {
	for i, u := range vertices {
		k := number[u]
		if k < 0 {
			k, number[u], queue[tail] = tail, tail, u
			tail++
		}
		vertices[i] = k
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
