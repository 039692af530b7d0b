package indefinite

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func TestThreadsThatShareATriangleFindTheScalingOfOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	n, edges := testmatrix.Random(rng, 3*rowsPerTask, 9*rowsPerTask)
	a := testmatrix.Indefinite[complex128](rng, n, edges, 0.1)
	for p := range a.Values() {
		a.Values()[p] *= complex(math.Ldexp(1, rng.IntN(60)), 0)
	}
	for _, triangle := range []crs.Triangle{crs.Lower, crs.Upper} {
		system := refine.Hermitian(a, triangle)
		if !slices.Equal(Equilibrate(system, mirroringThreads), Equilibrate(system, 1)) {
			t.Errorf("triangle %v has another scaling", triangle)
		}
	}
}
