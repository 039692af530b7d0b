package ordering_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/ordering"
)

func methods() []ordering.Method {
	return []ordering.Method{ordering.Auto, ordering.ND, ordering.AMD, ordering.RCM, ordering.Natural}
}

func smallMeshes() map[string]mesh {
	uneven := func(v int) int { return 1 + v%4 }
	meshes := map[string]mesh{
		"empty": {}, "one": {n: 1}, "diagonal": {n: 700}, "path": grid(900, 1, 1),
		"clique": clique(60), "star": mesh{n: 600}.withHub(), "arrow": grid(25, 25, 1).withHub().withHub(),
		"grid": grid(31, 29, 1), "cube": grid(9, 10, 11).shuffled(), "triangles": triangulated(30),
		"twins": grid(7, 7, 6).blown(uneven), "scattered twins": triangulated(18).blown(uneven).shuffled(),
		"power law":  powerLaw(900, 2),
		"components": union(mesh{n: 3}, grid(24, 24, 1), clique(5), grid(8, 8, 8), mesh{n: 2}).shuffled(),
	}
	for seed := range 12 {
		meshes[fmt.Sprint("random ", seed)] = random(20+50*seed, 15*seed*seed, uint64(seed))
		meshes[fmt.Sprint("random twins ", seed)] = random(5+seed, 2*seed, uint64(seed)).blown(uneven)
	}
	return meshes
}

func TestCountsAreExactAndTheTriangleDoesNotMatter(t *testing.T) {
	for name, m := range smallMeshes() {
		t.Run(name, func(t *testing.T) {
			p, others := m.pattern(t, upper), []func(i, j int) [][2]int{lower, both, mixed}
			for _, method := range methods() {
				o := order(t, p, ordering.WithMethod(method))
				verify(t, m, o)
				for _, place := range others {
					if !slices.Equal(o.Permutation(), order(t, m.pattern(t, place), ordering.WithMethod(method)).Permutation()) {
						t.Fatalf("%v depends on the stored triangle", method)
					}
				}
			}
		})
	}
}
