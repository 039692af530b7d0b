//go:build static

package main

import "testing"

func TestAStaticBuildSolvesAndNamesWhatItLeftOut(t *testing.T) {
	tacho(t, "chol", "gallery:poisson2d:5").succeeds("backward error")
	tacho(t, "chol", "gallery:poisson2d:5", "--device", "cuda").fails(exitFailure, "libcuda", "static")
	tacho(t, "chol", "gallery:poisson2d:5", "--mpi").fails(exitFailure, "libmpi", "static")
}
