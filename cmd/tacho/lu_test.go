package main

import (
	"math"
	"path/filepath"
	"testing"
)

var unsymmetric = market("coordinate real general", "3 3 4|1 2 1|2 3 2|3 1 3|1 1 1")

func TestLUReportsItsDeterminantInEveryMode(t *testing.T) {
	for _, flags := range [][]string{
		{"--cond", "--repeat", "1", "--compare-serial", "--nrhs", "3"}, {"--precision", "single"}, {"--precision", "mixed", "--transpose"}, {"--adjoint"},
		{"--ordering", "natural", "--pivot-threshold", "0.5"}, {"--perm", tempFile(t, "p", "3\n1\n2\n")}, {"--report", filepath.Join(t.TempDir(), "r.html")},
	} {
		r := oneResult(invokeWithStdin(t, unsymmetric, append([]string{"lu", "-", "--json"}, flags...)...))
		if r.Method != "lu" || r.Inertia != nil || r.DeterminantSign != 1 || r.DeterminantPhase != nil || math.Abs(*r.LogDet-math.Log(6)) > 1e-6 {
			t.Errorf("%v: %+v", flags, r)
		}
	}
	if r := oneResult(invokeWithStdin(t, saddle, "lu", "-", "--json")); r.DeterminantSign != -1 || *r.NNZA != 6 {
		t.Errorf("of a symmetric file: %+v", r)
	}
}

func TestASavedLUFactorSolvesWithEachOfTheThreeMatrices(t *testing.T) {
	saved, b := filepath.Join(t.TempDir(), "a.factor"), tempFile(t, "b", "1\n2\n")
	r := oneResult(invokeWithStdin(t, market("coordinate complex general", "2 2 3|1 1 1 0|1 2 0 1|2 2 2 0"), "lu", "-", "--json", "--save-factor", saved))
	if *r.DeterminantPhase != 0 || r.DeterminantSign != 0 {
		t.Errorf("%+v", r)
	}
	invoke(t, "solve", saved, "--rhs", b, "-o", "-").succeeds("1 -1\n1 0\n")
	invoke(t, "solve", saved, "--rhs", b, "-o", "-", "--transpose").succeeds("1 -0.5\n")
	invoke(t, "solve", saved, "--rhs", b, "-o", "-", "--adjoint").succeeds("1 0.5\n")
}

func TestRefusalsNameWhatWouldSolveTheMatrix(t *testing.T) {
	invokeWithStdin(t, unsymmetric, "chol", "-").fails(exitCannotFactor, "tacho lu")
	invokeWithStdin(t, unsymmetric, "ldl", "-").fails(exitCannotFactor, "tacho lu")
	invokeWithStdin(t, unsymmetric, "solve", "-").succeeds("lu: the matrix is not Hermitian")
	invokeWithStdin(t, market("coordinate real general", "2 2 3|1 1 2|2 1 1|2 2 2"), "solve", "-").fails(exitOK, "--triangle lower")
}

func TestLUNamesWhatItCannotFactor(t *testing.T) {
	invokeWithStdin(t, market("coordinate real general", "3 3 4|1 1 1|1 3 2|3 1 3|3 3 4"), "lu", "-").fails(exitCannotFactor, "rank is 2", "row 2")
	invokeWithStdin(t, market("coordinate real general", "2 2 4|1 1 1|1 2 2|2 1 2|2 2 4"), "lu", "-").fails(exitCannotFactor, "rank is 1")
	invokeWithStdin(t, market("coordinate real general", "2 2 3|1 1 1|1 2 nan|2 2 1"), "lu", "-").fails(exitCannotFactor, "not finite")
	invokeWithStdin(t, market("coordinate real general", "1 2 1|1 1 1"), "lu", "-").fails(exitCannotFactor, "not square")
	invokeWithStdin(t, unsymmetric, "lu", "-", "--max-memory", "10").fails(exitOverLimit)
	invokeWithStdin(t, unsymmetric, "lu", "-", "--transpose", "--adjoint").fails(exitUsage)
	invokeWithStdin(t, market("coordinate real general", "0 0 0"), "lu", "-").succeeds()
	rounded := market("array real general", "3 3|0.1|0.4|0.7|0.2|0.5|0.8|0.3|0.6|0.9")
	invokeWithStdin(t, rounded, "lu", "-", "--rhs", tempFile(t, "b", "1\n0\n0\n")).fails(exitCannotFactor, "singular")
}

func TestSchurTakesIndefiniteAndUnsymmetricMatrices(t *testing.T) {
	invokeWithStdin(t, market("array real general", "2 2|2|3|4|5"), "schur", "-", "--rows", "2", "-o", "-").succeeds("1 1\n-1\n")
	invokeWithStdin(t, saddle, "schur", "-", "--rows", "1", "-o", "-").succeeds("1 1\n4\n")
}

func TestLDLTakesAComplexSymmetricFile(t *testing.T) {
	saved, b := filepath.Join(t.TempDir(), "a.factor"), tempFile(t, "b", "%%MatrixMarket matrix array complex general\n2 1\n2 1\n2 1\n")
	triangle := market("coordinate complex symmetric", "2 2 3|1 1 2 0|2 1 0 1|2 2 2 0")
	for _, file := range []string{market("array complex general", "2 2|2 0|0 1|0 1|2 0"), triangle} {
		for _, args := range [][]string{{"solve", "--precision", "mixed", "--adjoint"}, {"ldl", "--cond", "--repeat", "1", "--compare-serial", "--save-factor", saved}} {
			r := oneResult(invokeWithStdin(t, file, append(args, "-", "--json")...))
			if r.Method != "ldl" || r.Inertia != nil || *r.DeterminantPhase != 0 || math.Abs(*r.LogDet-math.Log(5)) > 1e-6 || *r.NNZA != 4 {
				t.Errorf("%v: %+v", args, r)
			}
		}
		invoke(t, "solve", saved, "--rhs", b, "-o", "-").succeeds("1 0\n1 0\n")
		invokeWithStdin(t, file, "chol", "-").fails(exitCannotFactor, "tacho ldl")
		invokeWithStdin(t, file, "schur", "-", "--rows", "2", "-o", "-").succeeds("2.5 0")
	}
	invokeWithStdin(t, market("coordinate complex symmetric", "2 2 3|1 1 1 0|2 1 0 1|2 2 -1 0"), "ldl", "-").fails(exitCannotFactor, "singular")
	invokeWithStdin(t, market("coordinate complex symmetric", "2 2 1|2 1 1 0"), "ldl", "-").succeeds("1 positive, 1 negative")
}
