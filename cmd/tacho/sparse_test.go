package main

import (
	"path/filepath"
	"testing"

	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/matrixmarket"
)

func TestASparseRightHandSideGivesTheWholeSolution(t *testing.T) {
	a, b := tempFile(t, "a.mtx", secondDifference), tempFile(t, "b.mtx", market("coordinate real general", "3 1 1|1 1 4"))
	output := filepath.Join(t.TempDir(), "x.mtx")
	for _, command := range []string{"chol", "ldl", "lu"} {
		for _, order := range []string{"natural", "rcm", "amd", "nd"} {
			invoke(t, command, a, "--rhs", b, "--ordering", order, "-o", output, "--verbose").succeeds("sparse right-hand side")
			if x, err := matrixmarket.ReadDenseFile[float64](output); err != nil || vectors.LargestDifference(x.Data, []float64{3, 2, 1}) > 1e-14 {
				t.Errorf("%s under %s gives %v, %v", command, order, x.Data, err)
			}
		}
	}
}

func TestASparseRightHandSideSparesMostOfTheForwardSweep(t *testing.T) {
	const grid = "gallery:poisson2d:60"
	b := tempFile(t, "b.mtx", market("coordinate real general", "3600 1 2|100 1 4|101 1 -1"))
	sparse, dense := cholResult(t, grid, "--rhs", b), cholResult(t, grid)
	if share := float64(sparse.Find("solve").Flops) / float64(dense.Find("solve").Flops); !(share > 0.5 && share < 0.7) {
		t.Errorf("the solve takes %.2f of the operations", share)
	}
}
