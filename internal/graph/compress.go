package graph

// Twins are adjacent vertices with the same other neighbours, such as the unknowns at one node of a mesh.
// Eliminating them together never adds fill, so an ordering can treat them as one weighted vertex
// (Ashcraft, "Compressed graphs and the minimum degree algorithm", 1995).

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// leastTwinShare is the share of vertices that merging must remove to repay copying the graph.
	leastTwinShare = 0.1
	// samples vertices tell whether a pass over the whole graph is worth while.
	samples = 256
)

// A Compressed graph has one vertex for each set of twin rows.
type Compressed struct {
	Graph
	VertexOf []int32     // of each row; nil if the rows are the vertices
	Effort   task.Effort // beyond that of the triangle
}

// Compress returns the graph with its twins merged, if there are enough of them. The result depends on
// A + A' alone. Consecutive twins are found in the triangle, so the full graph of such a matrix is never built.
func (t *Triangle) Compress() *Compressed {
	var c Compressed
	if startsRun := t.twinRuns(); startsRun == nil {
		c.Graph = *t.Graph()
	} else {
		c = t.mergeRuns(startsRun)
	}
	if c.seemsToHaveTwins() {
		c.mergeTwins()
	}
	return &c
}

func worthMerging(twins, n int) bool { return float64(twins) > leastTwinShare*float64(n) }

// twinRuns marks each row that is no twin of the one before it, or returns nil if few are twins.
func (t *Triangle) twinRuns() []bool {
	n := len(t.lo)
	starts := make([]bool, n+1)
	task.Chunks(t.threads, n, rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			starts[i] = i == 0 || !t.repeatsRow(i)
		}
	})
	if !worthMerging(countFalse(starts[:n]), n) {
		return nil
	}
	// The columns must agree too: every stretch of consecutive columns in a row starts and ends a run.
	// Of the rows that repeat each other, the longest shows all of their stretches.
	starts[n] = true
	marks := make([][]bool, t.parts())
	t.eachPart(func(part, lo, hi int) {
		marks[part] = make([]bool, n+1)
		for i := lo; i < hi; i++ {
			if t.lower && starts[i+1] || !t.lower && starts[i] {
				t.markStretches(i, marks[part])
			}
		}
	})
	for _, part := range marks {
		for i, marked := range part {
			starts[i] = starts[i] || marked
		}
	}
	if !worthMerging(countFalse(starts[:n]), n) {
		return nil
	}
	return starts[:n]
}

func countFalse(flags []bool) (count int) {
	for _, flag := range flags {
		if !flag {
			count++
		}
	}
	return count
}

// repeatsRow tells whether rows i-1 and i are adjacent, and equal otherwise.
func (t *Triangle) repeatsRow(i int) bool {
	before, row := t.row(i-1), t.row(i)
	if t.lower {
		return len(row) == len(before)+1 && row[len(before)] == i-1 && slices.Equal(row[:len(before)], before)
	}
	return len(before) == len(row)+1 && before[0] == i && slices.Equal(before[1:], row)
}

func (t *Triangle) markStretches(i int, starts []bool) {
	row := t.row(i)
	if len(row) == 0 {
		return
	}
	previous := i
	if t.lower {
		previous, starts[row[0]] = row[0]-1, true
	}
	for _, j := range row {
		if j != previous+1 {
			starts[previous+1], starts[j] = true, true
		}
		previous = j
	}
	if !t.lower || previous+1 != i {
		starts[previous+1] = true
	}
}

func (t *Triangle) mergeRuns(startsRun []bool) Compressed {
	vertexOf, vertices := Raw(len(startsRun)), len(startsRun)-countFalse(startsRun)
	weight, leaders, start := make([]int32, vertices), make([]int, 0, vertices), make([]int, 1, vertices+1)
	for i, starts := range startsRun {
		if starts {
			leaders, start = append(leaders, i), append(start, start[len(leaders)]+len(t.row(i)))
		}
		vertexOf[i] = int32(len(leaders) - 1)
		weight[len(leaders)-1]++
	}
	merged := Triangle{lo: start[:vertices], hi: make([]int, vertices), lower: t.lower}
	merged.columns, merged.threads = memory.Raw[int](start[vertices]), min(t.threads, 1+start[vertices]/entriesPerThread)
	merged.eachPart(func(_, lo, hi int) {
		for v := lo; v < hi; v++ {
			end := start[v]
			for _, j := range t.row(leaders[v]) {
				if startsRun[j] {
					merged.columns[end] = int(vertexOf[j])
					end++
				}
			}
			merged.hi[v] = end
		}
	})
	g := merged.Graph()
	g.Weight = weight
	return Compressed{*g, vertexOf, task.Shared(4*g.Size(), min(MaxParts, start[vertices]/entriesPerThread))}
}

// areTwins compares the sorted lists of two adjacent vertices.
func (g *Graph) areTwins(u, v int32) bool {
	if g.Degree(u) != g.Degree(v) {
		return false
	}
	a, b := g.Neighbours(u), g.Neighbours(v)
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] == v:
			i++
		case b[j] == u:
			j++
		case a[i] != b[j]:
			return false
		default:
			i, j = i+1, j+1
		}
	}
	return true
}

func (g *Graph) seemsToHaveTwins() bool {
	tries, found := min(samples, g.Len()), 0
	for k := range tries {
		v := g.sample(k)
		if slices.ContainsFunc(g.Neighbours(v), func(u int32) bool { return g.areTwins(u, v) }) {
			found++
		}
	}
	return worthMerging(found, tries)
}

// sample returns the k-th of a fixed sequence of scattered vertices.
func (g *Graph) sample(k int) int32 { return int32(scatter(int32(k)) % uint32(g.Len())) }

func scatter(v int32) uint32 {
	x := uint64(v+1) * 0x9e3779b97f4a7c15
	return uint32((x ^ x>>29) * 0xbf58476d1ce4e5b9 >> 32)
}

// mergeTwins merges all twins, wherever they lie, into the first of each set.
func (c *Compressed) mergeTwins() {
	n := int32(c.Len())
	c.Effort.Then(task.Serial(3 * c.Size()))
	hash := make([]uint32, n)
	for v := range n {
		hash[v] = scatter(v)
		for _, u := range c.Neighbours(v) {
			hash[v] += scatter(u)
		}
	}
	merged := Filled(nil, c.Len(), -1)
	var leaders, weight []int32
	for v := range n {
		if merged[v] >= 0 {
			continue
		}
		number, total := int32(len(leaders)), c.Weight[v]
		merged[v] = number
		for _, u := range c.Neighbours(v) {
			if hash[u] == hash[v] && u > v && c.areTwins(u, v) {
				merged[u], total = number, total+c.Weight[u]
			}
		}
		leaders, weight = append(leaders, v), append(weight, total)
	}
	quotient := c.Induced(leaders)
	quotient.Weight = weight
	c.replace(*quotient, merged)
}

// replace takes a graph in which each old vertex v has become number[v].
func (c *Compressed) replace(g Graph, number []int32) {
	if c.Graph = g; c.VertexOf == nil {
		c.VertexOf = number
		return
	}
	for i, v := range c.VertexOf {
		c.VertexOf[i] = number[v]
	}
}
