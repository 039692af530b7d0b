package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

// saddle has the determinant -4, and the eigenvalues' signs +, +, -.
var saddle = market("coordinate real symmetric", "3 3 4|1 1 2|2 2 2|3 1 1|3 2 1")

func oneResult(o outcome) report.Result { return jsonLines[report.Result](o.succeeds())[0] }

func TestLDLReportsInertiaAndDeterminantInEveryMode(t *testing.T) {
	hermitian := market("coordinate complex hermitian", "3 3 4|1 1 2 0|2 2 2 0|3 1 0 1|3 2 0.6 -0.8")
	for _, flags := range [][]string{
		{"--pivot-threshold", "0.5", "--cond", "--repeat", "1", "--compare-serial"}, {"--precision", "single"}, {"--precision", "mixed"},
		{"--quasi-definite", "--regularization", "1e-7"}, {"--signs", tempFile(t, "signs", "1\n+1\n-1\n"), "--regularization", "1e-7"},
	} {
		for _, text := range []string{saddle, hermitian} {
			r := oneResult(invokeWithStdin(t, text, append([]string{"ldl", "-", "--json"}, flags...)...))
			if *r.Inertia != (report.Inertia{Positive: 2, Negative: 1}) || r.DeterminantSign != -1 || math.Abs(*r.LogDet-math.Log(4)) > 1e-5 {
				t.Errorf("%v: inertia %v, determinant %d exp(%v)", flags, r.Inertia, r.DeterminantSign, *r.LogDet)
			}
		}
	}
	invokeWithStdin(t, saddle, "ldl", "-").succeeds("2 positive, 1 negative, 0 zero", "pivoting")
}

func TestLDLNamesWhatItCannotFactor(t *testing.T) {
	file := tempFile(t, "a.mtx", saddle)
	invokeWithStdin(t, market("coordinate real symmetric", "3 3 2|2 1 1|3 1 1"), "ldl", "-").fails(exitCannotFactor, "singular", "rank is 2")
	invokeWithStdin(t, market("coordinate complex symmetric", "2 2 1|2 1 1 1"), "ldl", "-", "--quasi-definite").fails(exitCannotFactor, "complex symmetric")
	invokeWithStdin(t, market("coordinate real symmetric", "2 2 1|2 1 nan"), "ldl", "-").fails(exitCannotFactor, "not finite")
	invokeWithStdin(t, market("coordinate real symmetric", "2 2 3|1 1 1|2 1 1|2 2 0.999999999999999"), "ldl", "-").fails(exitOK, "is tiny")
	invokeWithStdin(t, "1 1 1", "ldl", file, "--signs", "-").fails(exitCannotFactor, "not quasi-definite", "--regularization")
	invokeWithStdin(t, "1 1 1", "ldl", file, "--signs", "-", "--regularization", "0.5", "--refine", "0").fails(exitFailure, "replaced", "fails its check")
	invokeWithStdin(t, "1 0 1", "ldl", file, "--signs", "-").fails(exitInvalidFile, "sign 2 is 0")
	invoke(t, "ldl", file, "--max-memory", "10").fails(exitOverLimit)
	for _, flags := range [][]string{
		{"--pivot-threshold", "0.7"}, {"--regularization", "1"}, {"--quasi-definite", "--regularization", "-1"},
		{"--quasi-definite", "--pivot-threshold", "0.1"}, {"--signs", "-", "--rhs", "-"},
		{"--save-factor", "-"}, {"--save-factor", file}, {file, "--save-factor", "f"},
	} {
		invoke(t, append([]string{"ldl", file}, flags...)...).fails(exitUsage)
	}
}

func TestSolveRepeatsTheRunThatSavedTheFactor(t *testing.T) {
	factor := filepath.Join(t.TempDir(), "a.factor")
	hermitian := tempFile(t, "h.mtx", market("coordinate complex hermitian", "2 2 3|1 1 2 0|2 2 3 0|2 1 0.3 1"))
	for _, source := range [][]string{{"chol", "gallery:poisson2d:9"}, {"ldl", tempFile(t, "a.mtx", saddle)}, {"chol", hermitian}, {"ldl", hermitian}} {
		for _, precision := range []string{"double", "single", "mixed"} {
			want := oneResult(invoke(t, append(source, "--json", "--nrhs", "2", "--precision", precision, "--save-factor", factor)...))
			got := oneResult(invoke(t, "solve", factor, "--json", "--nrhs", "2", "--cond"))
			if got.SolutionSHA256 != want.SolutionSHA256 || *got.LogDet != *want.LogDet || *got.NNZL != *want.NNZL || got.Precision != precision ||
				(got.Inertia == nil) != (want.Inertia == nil) || got.Condition == nil {
				t.Errorf("%v in %s precision: got %+v, want %+v", source, precision, got, want)
			}
		}
	}
}

func TestSolveTakesAnyRightHandSideAndNamesABadFile(t *testing.T) {
	matrix, factor := tempFile(t, "a.mtx", saddle), filepath.Join(t.TempDir(), "a.factor")
	complexRHS := tempFile(t, "b.mtx", market("array complex general", "3 1|0 0|0 0|2 8"))
	for _, precision := range []string{"double", "single"} {
		invoke(t, "ldl", matrix, "--precision", precision, "--save-factor", factor).succeeds()
		invoke(t, "solve", factor, "--rhs", complexRHS, "-o", "-").succeeds("1 4\n1 4\n-2 -8\n")
		invokeWithStdin(t, "0\n0\n2\n", "solve", factor, "--rhs", "-", "-o", "-").succeeds("1\n1\n-2\n")
	}
	content, err := os.ReadFile(factor)
	if err != nil {
		t.Fatal(err)
	}
	whole := string(content)
	invokeWithStdin(t, whole, "solve", "-").succeeds("2 positive")
	invokeWithStdin(t, whole[:200], "solve", "-").fails(exitInvalidFile, "cut off")
	invokeWithStdin(t, strings.TrimSuffix(whole, whole[len(whole)-4:])+"four", "solve", "-").fails(exitInvalidFile, "damaged", "rows 1 to 3")
	invokeWithStdin(t, whole, "solve", "-", "--max-memory", "100").fails(exitOverLimit)
	invokeWithStdin(t, "1\n2\n", "solve", factor, "--rhs", "-").fails(exitInvalidFile, "has 2 rows")
	invoke(t, "solve", matrix).succeeds("ldl: the matrix is Hermitian")
	invoke(t, "solve", factor, "-o", factor).fails(exitUsage)
	invoke(t, "solve", factor+".missing").fails(exitFailure, "a.factor.missing")
}
