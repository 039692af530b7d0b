package graph

import (
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
)

func TestManyThreadsBuildAndLocalizeTheGraphOfOne(t *testing.T) {
	const many = 6
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(many))
	const n = 2 * squadVertices
	rng := rand.New(rand.NewPCG(1, 2))
	for _, lower := range []bool{false, true} {
		start, columns := []int{0}, []int(nil)
		for i := range n {
			var row []int
			for range 24 * min(1, i%7) {
				if j := rng.IntN(n); j < i == lower && j%7 != 0 { // every seventh vertex is alone
					row = append(row, j)
				}
			}
			slices.Sort(row)
			columns = append(columns, slices.Compact(row)...)
			start = append(start, len(columns))
		}
		var graphs [2]*Compressed
		for k, threads := range []int{1, many} {
			triangle := NewTriangle(start, columns, threads)
			if triangle.threads != threads {
				t.Fatalf("%d threads of %d share the triangle", triangle.threads, threads)
			}
			graphs[k] = &Compressed{Graph: *triangle.Graph()}
			graphs[k].Localize(threads)
		}
		if graphs[0].VertexOf == nil || !reflect.DeepEqual(graphs[0], graphs[1]) {
			t.Errorf("lower %t: the threads change the graph, or it is not renumbered", lower)
		}
	}
}
