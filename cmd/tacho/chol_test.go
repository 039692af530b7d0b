package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// The second-difference matrix of order 3 has the determinant 4, and takes (1, 2, 3) to (0, 0, 4).
var secondDifference = market("coordinate real symmetric", "3 3 5|1 1 2|2 1 -1|2 2 2|3 2 -1|3 3 2")

func cholResult(t *testing.T, args ...string) report.Result {
	t.Helper()
	return jsonLines[report.Result](invoke(t, append([]string{"chol", "--json"}, args...)...).succeeds())[0]
}

func TestCholWritesTheSolutionOfTheUsersSystem(t *testing.T) {
	output := filepath.Join(t.TempDir(), "x.mtx")
	r := cholResult(t, tempFile(t, "a.mtx", secondDifference), "--rhs", tempFile(t, "b.txt", "0\n0\n4\n"), "-o", output, "--repeat", "1", "--ordering", "natural")
	x, err := matrixmarket.ReadDenseFile[float64](output)
	if err != nil || vectors.LargestDifference(x.Data, []float64{1, 2, 3}) > 1e-14 {
		t.Errorf("got %v, %v", x.Data, err)
	}
	if r.N != 3 || *r.NNZA != 7 || *r.NNZL != 5 || *r.Flops != 9 || math.Abs(*r.LogDet-math.Log(4)) > 1e-14 || *r.BackwardError > 1e-15 || r.PeakRSSBytes == 0 {
		t.Errorf("got %+v", r)
	}
	var names []string
	for _, p := range r.Phases {
		if names = append(names, p.Name); p.Seconds <= 0 || p.ModelSeconds <= 0 || p.Bound == "" || p.Efficiency <= 0 {
			t.Errorf("the phase %+v lacks a figure", p)
		}
	}
	if want := []string{"read", "order", "symbolic", "factor", "refactor", "solve", "check"}; !slices.Equal(names, want) {
		t.Errorf("the phases are %v, want %v", names, want)
	}
}

func TestCholWithoutAFileSaysWhatItSolves(t *testing.T) {
	if testing.Short() {
		t.Skip("the built-in problem is large for the race detector")
	}
	if o := invoke(t, "chol").succeeds("backward error", "GFLOP/s", "efficiency"); !strings.Contains(o.stderr, defaultProblem) {
		t.Errorf("standard error has %q", o.stderr)
	}
}

func TestCholSolvesComplexSystemsWithoutAFlag(t *testing.T) {
	output := filepath.Join(t.TempDir(), "x.mtx")
	for matrix, rhs := range map[string]string{
		market("coordinate complex hermitian", "2 2 3|1 1 4 0|2 1 1 -2|2 2 5 0"): "2 1|2 1|1 3",
		market("coordinate real symmetric", "2 2 3|1 1 4|2 1 1|2 2 5"):           "2 1|4 1|1 5",
	} {
		cholResult(t, tempFile(t, "a.mtx", matrix), "--rhs", tempFile(t, "b.mtx", market("array complex general", rhs)), "-o", output)
		if x, err := matrixmarket.ReadDenseFile[complex128](output); err != nil || vectors.LargestDifference(x.Data, []complex128{1, 1i}) > 1e-14 {
			t.Errorf("got %v, %v", x.Data, err)
		}
	}
}

func TestCholWritesTheSameBytesOnAnyThreads(t *testing.T) {
	for _, method := range []string{"nd", "auto"} {
		var first []byte
		for _, threads := range []string{"1", "2", "7"} {
			output := filepath.Join(t.TempDir(), "x.mtx")
			cholResult(t, "gallery:poisson3d:16", "--ordering", method, "--threads", threads, "--nrhs", "2", "-o", output)
			if text, _ := os.ReadFile(output); first == nil {
				first = text
			} else if len(text) == 0 || !bytes.Equal(text, first) {
				t.Errorf("%s on %s threads writes another solution", method, threads)
			}
		}
	}
}

func TestCholGivesOneAnswerForEveryWayToStoreAMatrix(t *testing.T) {
	want := cholResult(t, tempFile(t, "a.mtx", secondDifference)).SolutionSHA256
	lower := tempFile(t, "lower.mtx", strings.Replace(secondDifference, "symmetric", "general", 1))
	for _, args := range [][]string{
		{tempFile(t, "a.mtx", strings.NewReplacer("\n", "\r\n\r\n", " ", "\t", "real", "REAL").Replace(secondDifference))},
		{tempFile(t, "a.mtx", market("coordinate integer general", "3 3 7|1 2 -1|1 1 2|2 1 -1|2 2 2|3 2 -1|2 3 -1|3 3 2"))},
		{tempFile(t, "a.mtx", market("coordinate real symmetric", "3 3 6|1 1 1|1 1 1|1 2 -1|2 2 2|3 2 -1|3 3 2"))},
		{lower, "--triangle", "lower"},
	} {
		if got := cholResult(t, args...).SolutionSHA256; got != want {
			t.Errorf("%v gives another solution", args)
		}
	}
	invoke(t, "chol", lower).fails(exitCannotFactor, "--triangle lower")
}

func TestCholRefusesByCauseAndLeavesTheOldOutput(t *testing.T) {
	output, good := tempFile(t, "x.mtx", "old"), tempFile(t, "a.mtx", secondDifference)
	file := func(banner, lines string) string { return tempFile(t, "a.mtx", market(banner, lines)) }
	for _, c := range []struct {
		args   []string
		code   int
		phrase string
	}{
		{[]string{file("coordinate real symmetric", "2 2 2|1 1 1|2 2 x")}, exitInvalidFile, "line 4"},
		{[]string{file("coordinate real general", "2 3 1|1 1 1")}, exitCannotFactor, "square"},
		{[]string{file("coordinate real general", "2 2 4|1 1 4|1 2 1|2 1 2|2 2 4")}, exitCannotFactor, "not symmetric"},
		{[]string{file("coordinate real symmetric", "2 2 3|1 1 4|2 1 nan|2 2 4")}, exitCannotFactor, "NaN"},
		{[]string{file("coordinate real symmetric", "3 3 3|1 1 4|2 2 -1|3 3 4")}, exitCannotFactor, "row 2 is -1; tacho ldl"},
		{[]string{file("coordinate real symmetric", "3 3 2|1 1 4|2 2 1")}, exitCannotFactor, "row 3"},
		{[]string{file("coordinate complex symmetric", "2 2 3|1 1 4 0|2 1 1 1|2 2 4 0")}, exitCannotFactor, "Hermitian"},
		{[]string{file("coordinate pattern symmetric", "2 2 2|1 1|2 2")}, exitCannotFactor, "pattern"},
		{[]string{good, "--rhs", tempFile(t, "b.txt", "1\n2\n")}, exitInvalidFile, "2 rows"},
		{[]string{good, "--rhs", tempFile(t, "b.txt", "1\ninf\n2\n")}, exitCannotFactor, "right-hand side"},
		{[]string{good, "--perm", tempFile(t, "p.txt", "1\n2\n2\n")}, exitInvalidFile, "entries 2 and 3"},
		{[]string{"gallery:poisson3d:12", "--max-memory", "100KB"}, exitOverLimit, "the factor"},
		{[]string{good, "--nrhs", "9000000000000"}, exitOverLimit, "right-hand sides"},
		{[]string{filepath.Join(t.TempDir(), "absent.mtx")}, exitFailure, "absent.mtx"},
		{[]string{good, "--max-memory", "lots"}, exitUsage, "8GB"},
		{[]string{good, "--nrhs", "0"}, exitUsage, "--nrhs"},
		{[]string{good, "--repeat", "-1"}, exitUsage, "--repeat"},
		{[]string{good, "--ordering", "best"}, exitUsage, "best"},
		{[]string{good, "--treecut", "-1"}, exitUsage, "--treecut"},
		{[]string{good, "--factorizations", "0"}, exitUsage, "--factorizations"},
		{[]string{good, good}, exitUsage, "-o"},
		{[]string{"-", "--rhs", "-"}, exitUsage, "standard input"},
	} {
		invoke(t, append([]string{"chol", "-o", output}, c.args...)...).fails(c.code, c.phrase)
		if text, _ := os.ReadFile(output); string(text) != "old" {
			t.Fatalf("%v changes the output to %q", c.args, text)
		}
	}
}

func TestCholGoesOnPastAFailure(t *testing.T) {
	bad := tempFile(t, "bad.mtx", market("coordinate real symmetric", "1 1 1|1 1 -1"))
	o := invoke(t, "chol", bad, "gallery:poisson2d:5").fails(exitCannotFactor, "bad.mtx", "1 of 2")
	if !strings.Contains(o.stdout, "failed (exit 4)") || !strings.Contains(o.stdout, "ok") {
		t.Errorf("the table is\n%s", o.stdout)
	}
}

func TestCholSolvesAnEmptyMatrixOfAnyField(t *testing.T) {
	for _, field := range []string{"real", "complex", "pattern"} {
		if r := cholResult(t, tempFile(t, "a.mtx", market("coordinate "+field+" general", "0 0 0")), "--verbose"); r.N != 0 || *r.LogDet != 0 {
			t.Errorf("%s: got %+v", field, r)
		}
	}
}

func TestCholWarnsOfATinyPivot(t *testing.T) {
	o := invoke(t, "chol", tempFile(t, "a.mtx", market("coordinate real symmetric", "2 2 3|1 1 1|2 1 1|2 2 1.000000000000001")), "--ordering", "natural").succeeds()
	if !strings.Contains(o.stderr, "row 2 is tiny") {
		t.Errorf("standard error has %q", o.stderr)
	}
}

func TestCholShowsMoreWhenAsked(t *testing.T) {
	invoke(t, "chol", "gallery:poisson2d:3", "--verbose", "--compare-serial").succeeds("block tree", "A | x | b, row 9", "serial factor", "speed-up", "supernodes", "map of entries")
}

func TestTheEnvironmentForcesAKernelSet(t *testing.T) {
	for _, name := range kernel.Names() {
		t.Setenv("TACHO_KERNEL", name)
		if r := cholResult(t, "gallery:elasticity3d:4"); r.Kernel != name || *r.BackwardError > 1e-14 {
			t.Errorf("%s gives %+v", name, r)
		}
	}
	t.Setenv("TACHO_KERNEL", "mmx")
	invoke(t, "chol", "gallery:poisson2d:3").fails(exitFailure, "TACHO_KERNEL")
}
