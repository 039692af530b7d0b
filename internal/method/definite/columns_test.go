package definite

import (
	"testing"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// The race detector cannot see this: the stores are in assembly.
func TestNoTwoTilesShareAVector(t *testing.T) {
	for _, g := range []grain{grainFor(1, 1), grainFor(8, 1e10), grainFor(8, 2e8), grainFor(8, 1)} {
		for lanes := int32(1); lanes <= kernel.MaxLanes; lanes *= 2 {
			for k := int32(1); k <= symbolic.MaxPanel; k++ {
				ends := g.tileEnds(k, 1000, lanes)
				for _, end := range ends[:len(ends)-1] {
					if end < k && end%lanes != 0 || end > k && (end-k)%lanes != 0 {
						t.Fatalf("%+v cuts %d pivots at %v, with %d lanes", g, k, ends, lanes)
					}
				}
			}
		}
	}
}
