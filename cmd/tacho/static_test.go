//go:build static

package main

import "testing"

func TestAStaticBuildSolvesAndNamesWhatItLeftOut(t *testing.T) {
	invoke(t, "chol", "gallery:poisson2d:5").succeeds("backward error")
	invoke(t, "chol", "gallery:poisson2d:5", "--device", "cuda").fails(exitFailure, "libcuda", "static")
	invoke(t, "chol", "gallery:poisson2d:5", "--mpi").fails(exitFailure, "libmpi", "static")
}
