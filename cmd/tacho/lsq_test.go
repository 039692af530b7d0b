package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// line is the design of a fit of a + b t at t = 0, 1, 2.
var line = market("array real general", "3 2|1|1|1|0|1|2")

func TestLSQReportsTheRankAndTheResidual(t *testing.T) {
	b := tempFile(t, "b", "0\n3\n0\n")
	for _, command := range []string{"lsq", "solve"} {
		r := oneResult(invokeWithStdin(t, line, command, "-", "--rhs", b, "--json", "--repeat", "1", "--runs", "2", "--report", filepath.Join(t.TempDir(), "r.html")))
		if r.Method != "lsq" || *r.Rank != 2 || *r.Rows != 3 || r.N != 2 || r.LogDet != nil || math.Abs(*r.ResidualNorm-math.Sqrt(6)) > 1e-14 {
			t.Errorf("%s: %+v", command, r)
		}
	}
	if r := oneResult(invokeWithStdin(t, line, "lsq", "-", "--rhs", b, "--json", "--weights", tempFile(t, "w", "1 0 1"))); *r.ResidualNorm > 1e-15 {
		t.Errorf("without its outlier: %+v", r)
	}
	invokeWithStdin(t, line, "solve", "-", "--transpose", "--precision", "single", "--verbose").succeeds("3 x 2")
	invokeWithStdin(t, line, "lsq", "-", "--runs", "2").succeeds()
	invokeWithStdin(t, market("array real general", "1 3|1|2|3"), "lsq", "-", "--runs", "2").succeeds()
	invokeWithStdin(t, market("array real general", "3 2|1|1|1|2|2|2"), "lsq", "-").fails(exitOK, "rank 1")
	invokeWithStdin(t, market("coordinate real general", "0 2 0"), "lsq", "-").succeeds()
	invokeWithStdin(t, market("coordinate real general", "2 3 0"), "lsq", "-").fails(exitOK, "rank 0")
	invokeWithStdin(t, market("array real general", "2 1|1|inf"), "lsq", "-").fails(exitCannotFactor, "not finite")
	invokeWithStdin(t, line, "chol", "-").fails(exitCannotFactor, "tacho lsq")
	invokeWithStdin(t, line, "lsq", "-", "--weights", tempFile(t, "w", "1 -1 1")).fails(exitInvalidFile, "weight 2")
	invokeWithStdin(t, line, "lsq", "-", "--damping", "-1").fails(exitUsage)
}

func TestSemidefiniteSolvesOnlyAConsistentSystem(t *testing.T) {
	chain, basis := market("coordinate real symmetric", "3 3 5|1 1 1|2 1 -1|2 2 2|3 2 -1|3 3 1"), filepath.Join(t.TempDir(), "z.mtx")
	for _, command := range []string{"chol", "ldl", "solve"} {
		r := oneResult(invokeWithStdin(t, chain, command, "-", "--null-space", basis, "--json"))
		if text, _ := os.ReadFile(basis); *r.Rank != 2 || r.Inertia.Zero != 1 || len(r.Warnings) > 0 || strings.Count(string(text), "0.577350269") != 3 {
			t.Errorf("%s: %+v\n%s", command, r, text)
		}
		invokeWithStdin(t, chain, command, "-", "--semidefinite", "--rhs", tempFile(t, "b", "1 0 0")).fails(exitCannotFactor, "inconsistent", "0.577")
	}
	invokeWithStdin(t, saddle, "chol", "-", "--semidefinite").fails(exitCannotFactor, "not positive definite")
	invokeWithStdin(t, chain, "chol", "-", "--semidefinite", "--precision", "mixed").fails(exitUsage)
}
