package separator

import (
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/internal/graph"
)

// stencil returns a square grid with the given steps, numbered breadth-first from a corner.
func stencil(side int, steps ...[2]int) *graph.Graph {
	g, queue := &graph.Graph{Start: []int32{0}}, [][2]int{{}}
	number := map[[2]int]int32{{}: 0}
	for head := 0; head < len(queue); head++ {
		for _, step := range steps {
			for _, sign := range []int{1, -1} {
				to := [2]int{queue[head][0] + sign*step[0], queue[head][1] + sign*step[1]}
				if min(to[0], to[1]) < 0 || max(to[0], to[1]) >= side {
					continue
				}
				if _, met := number[to]; !met {
					number[to], queue = int32(len(queue)), append(queue, to)
				}
				g.Adj = append(g.Adj, number[to])
			}
		}
		g.Start = append(g.Start, int32(len(g.Adj)))
	}
	g.Weight = slices.Repeat([]int32{1}, len(queue))
	return g
}

func TestOnlyALargeFivePointGridIsAFlatLattice(t *testing.T) {
	x, y := [2]int{1, 0}, [2]int{0, 1}
	if !IsFlatLattice(stencil(40, x, y)) {
		t.Error("the five-point grid is none")
	}
	for name, g := range map[string]*graph.Graph{
		"a small grid":                   stencil(8, x, y),
		"a triangular grid":              stencil(40, x, y, [2]int{1, 1}),
		"a strip of triangles, degree 4": stencil(400, x, [2]int{2, 0}),
	} {
		if IsFlatLattice(g) {
			t.Errorf("%s is one", name)
		}
	}
}
