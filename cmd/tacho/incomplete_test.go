package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// brokenRing is positive definite, and breaks down in its last row at level 0 of the natural order.
const brokenRing = "4 4 8|1 1 3|2 2 3|3 3 3|4 4 3|2 1 -2|3 2 -2|4 3 -2|4 1 2"

func levelResult(t *testing.T, args ...string) report.Result {
	t.Helper()
	return jsonLines[report.Result](invoke(t, append(args, "--json")...).succeeds())[0]
}

func TestIcholReportsItsIterationsAndAgreesWithSymbolic(t *testing.T) {
	const problem = "gallery:poisson3d:9"
	before := math.MaxInt
	for _, level := range []string{"0", "2", "-1"} {
		r := levelResult(t, "ichol", problem, "--fill-level", level, "--nrhs", "2", "--repeat", "1", "--compare-serial")
		if *r.Iterations >= before || *r.Residual > 1e-10 || *r.BackwardError > 1e-10 || *r.SerialDifference != 0 || len(r.Speedups) != 3 || r.Ordering != "nd" {
			t.Errorf("level %s gives %d iterations and %+v", level, *r.Iterations, r.Incomplete)
		}
		if s := levelResult(t, "symbolic", problem, "--fill-level", level, "--ordering", "nd"); *s.NNZL != *r.NNZL {
			t.Errorf("at level %s symbolic counts %d entries, and ichol %d", level, *s.NNZL, *r.NNZL)
		}
		before = *r.Iterations
	}
	invoke(t, "ichol", problem, "--verbose", "--report", filepath.Join(t.TempDir(), "r.html")).succeeds("true residual", "iteration 0", "efficiency")
}

func TestIcholAndTrisolveWriteTheSolution(t *testing.T) {
	a := tempFile(t, "a.mtx", market("coordinate complex hermitian", "3 3 5|1 1 4 0|2 2 2 0|3 3 2 0|2 1 0 1|3 1 1 0"))
	b, output := tempFile(t, "b.mtx", market("array complex general", "3 1|7 -2|4 1|7 0")), filepath.Join(t.TempDir(), "x.mtx")
	for _, command := range []string{"ichol", "trisolve"} {
		invoke(t, command, a, "--rhs", b, "-o", output, "--fill-level", "-1", "--ordering", "rcm").succeeds()
		x, err := matrixmarket.ReadDenseFile[complex128](output)
		if err != nil || !(vectors.LargestDifference(x.Data, []complex128{1, 2, 3}) < 1e-14) {
			t.Errorf("%s writes %v, %v", command, x.Data, err)
		}
	}
}

func TestIcholFailsWithTheCauseAndAWayOut(t *testing.T) {
	const problem = "gallery:poisson2d:12"
	output := filepath.Join(t.TempDir(), "x.mtx")
	limited := invoke(t, "ichol", problem, "--max-iterations", "2", "-o", output, "--json").fails(exitFailure, "relative residual is", "--fill-level")
	if _, err := os.Stat(output); err == nil || *jsonLines[report.Result](limited)[0].Iterations != 2 {
		t.Error("a run that does not converge writes its solution, or hides its iterations")
	}
	invoke(t, "ichol", "gallery:elasticity3d:3", "--tol", "1e-30").fails(exitFailure, "stalled", "--tol")
	ring := tempFile(t, "a.mtx", market("coordinate real symmetric", brokenRing))
	invoke(t, "ichol", ring, "--ordering", "natural").succeeds("0.256 times the diagonal")
	invoke(t, "ichol", ring, "--ordering", "natural", "--no-shift").fails(exitCannotFactor, "row 4", "--no-shift")
	indefinite := tempFile(t, "a.mtx", market("coordinate real symmetric", "4 4 8|1 1 3|2 2 3|3 3 3|4 4 3|2 1 -2|3 2 -2|4 3 -2|4 1 -2"))
	invoke(t, "ichol", indefinite).fails(exitCannotFactor, "not positive definite", "tacho ldl")
	for _, flags := range [][]string{{"--tol", "0"}, {"--tol", "NaN"}, {"--max-iterations", "-1"}, {"--refine", "1"}} {
		invoke(t, append([]string{"ichol", problem}, flags...)...).fails(exitUsage, flags[0])
	}
	for _, command := range []string{"ichol", "trisolve", "symbolic"} {
		invoke(t, command, problem, "--fill-level", "-2").fails(exitUsage, "--fill-level")
		invoke(t, command, problem, "--fill-level", "3", "--max-memory", "2kB").fails(exitOverLimit, "level-3 pattern")
		invoke(t, command, tempFile(t, "empty.mtx", market("coordinate real symmetric", "0 0 0")), "--json").succeeds()
	}
}

func TestTrisolveComparesItsTwoForms(t *testing.T) {
	r := levelResult(t, "trisolve", "gallery:poisson2d:50", "--fill-level", "1", "--nrhs", "9", "--nb", "4", "--threads", "3")
	if *r.BackwardError > 1e-15 || *r.SerialDifference != 0 || !(r.Speedups["forward"]*r.Speedups["backward"] > 0) || r.Find("solve").ModelSeconds <= 0 {
		t.Errorf("the result is %+v", r.Incomplete)
	}
	invoke(t, "trisolve", "gallery:poisson2d:5", "--nb", "0").fails(exitUsage, "--nb")
	invoke(t, "trisolve", "gallery:poisson2d:5", "--nrhs", "9999", "--max-memory", "1MB").fails(exitOverLimit)
	invoke(t, "trisolve", tempFile(t, "a.mtx", market("coordinate real symmetric", "2 2 1|1 1 1"))).fails(exitCannotFactor, "row 2")
}

func TestSymbolicDescribesTheBlocks(t *testing.T) {
	ring := tempFile(t, "a.mtx", market("coordinate pattern symmetric", "4 4 4|2 1|3 2|4 3|4 1"))
	invoke(t, "symbolic", ring, "--ordering", "natural", "--histogram", "4").succeeds("1 x 1, 1 non-empty", "smallest 9, mean 9.0, largest 9", "8 to 11")
	invoke(t, "symbolic", ring, "--histogram", "0").fails(exitUsage, "--histogram")
	args := []string{"symbolic", "gallery:poisson2d:30", "--ordering", "nd", "--treecut", "5", "--histogram", "50"}
	fine, pruned, binned := levelResult(t, args...), levelResult(t, append(args, "--prunecut", "1")...), 0
	for _, bin := range fine.Histogram {
		binned += bin.Blocks
	}
	if binned != fine.NonemptyBlocks || pruned.Blocks >= fine.Blocks || pruned.TreeHeight != fine.TreeHeight-1 || *pruned.NNZL != *fine.NNZL {
		t.Errorf("the structure is %+v, and pruned %+v", fine.Structure, pruned.Structure)
	}
}
