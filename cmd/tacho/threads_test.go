package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

const tridiagonal = "3 3 5|1 1 2|2 1 1|2 2 3|3 2 1|3 3 4"

func TestRunsSampleEveryPhaseAfterTheRead(t *testing.T) {
	matrix, saved := market("coordinate real symmetric", tridiagonal), filepath.Join(t.TempDir(), "a.factor")
	rhs, signs := tempFile(t, "b.txt", "1\n2\n3\n"), tempFile(t, "signs.txt", "1\n1\n1\n")
	for _, line := range []string{
		"chol - --save-factor " + saved, "solve " + saved + " --rhs " + rhs, "ldl - --rhs " + rhs + " --signs " + signs, "chol - --precision mixed",
		"order -", "symbolic -", "ichol -", "inverse -", "schur - --rows 2 --rhs " + rhs,
	} {
		run := func(more ...string) report.Result {
			return jsonLines[report.Result](invokeWithStdin(t, matrix, append(strings.Fields(line+" --json"), more...)...).succeeds())[0]
		}
		once, thrice := run(), run("--runs", "3")
		for _, p := range thrice.Phases {
			if want := map[bool]int{true: 1, false: 3}[p.Name == "read"]; len(p.Samples) != want || p.Seconds != p.Samples[0] {
				t.Errorf("%s: %s takes %g s, with the samples %v", line, p.Name, p.Seconds, p.Samples)
			}
		}
		if len(once.Phases) != len(thrice.Phases) || once.SolutionSHA256 != thrice.SolutionSHA256 {
			t.Errorf("%s: one run gives %+v, and three %+v", line, once, thrice)
		}
	}
	solve := jsonLines[report.Result](invoke(t, "chol", "gallery:poisson2d:5", "--json", "--runs=2", "--repeat=2").succeeds())[0].Find("solve")
	if len(solve.Samples) != 6 || solve.Seconds != slices.Min(solve.Samples[:3]) {
		t.Errorf("the solve is %+v", solve)
	}
	invoke(t, "chol", "--runs=0").fails(exitUsage, "--runs")
}

func TestASweepGivesAResultForEachCountAndWritesOnce(t *testing.T) {
	matrix := market("coordinate real symmetric", tridiagonal)
	lines := jsonLines[report.Result](invokeWithStdin(t, matrix, "chol", "-", "gallery:poisson2d:5", "--json", "--threads=1,2", "--threads=04").succeeds())
	for k, l := range lines {
		base, p := lines[k/3*3], l.Find("factor")
		if len(lines) != 6 || l.Threads != 1<<(k%3) || l.SolutionSHA256 != base.SolutionSHA256 || p.Speedup != base.Find("factor").Seconds/p.Seconds {
			t.Errorf("line %d is %+v, with %+v", k, l, p)
		}
	}
	if o := invokeWithStdin(t, matrix, "chol", "-", "--threads=1,2", "-o", "-", "--runs=2").fails(exitOK, "speed-up"); strings.Count(o.stdout, "%%MatrixMarket") != 1 {
		t.Errorf("the output is %s", o.stdout)
	}
	for args, want := range map[string]int{"chol gallery:poisson2d:5 --threads=1 --threads=2": 1, "gemm --mmin=8 --mmax=8 --threads=1,2": 2} {
		if got := jsonLines[report.Result](invoke(t, strings.Fields(args+" --json")...).succeeds()); len(got) != want || got[want-1].Threads != 2 {
			t.Errorf("%s gives %+v", args, got)
		}
	}
	for _, args := range []string{"chol --threads=1,,2", "chol --threads=1,0", "info a.mtx --threads=1,2", "chol --mpi --threads=1,2"} {
		invoke(t, strings.Fields(args)...).fails(exitUsage, "threads")
	}
}

func TestSeveralFilesEndInOneTableAndOnePage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	o := invoke(t, "chol", "gallery:poisson2d:5", "missing.mtx", "gallery:poisson3d:4", "--threads=1,2", "--report", path).fails(exitFailure)
	table := strings.Split(strings.TrimSpace(o.stdout[strings.LastIndex(o.stdout, "\nmatrix"):]), "\n")
	if len(table) != 6 || !strings.Contains(table[0], "GFLOP/s  efficiency  speed-up") || !strings.Contains(table[3], "failed (exit 1)") {
		t.Errorf("it ends in %q", table)
	}
	page, _ := os.ReadFile(path)
	for _, phrase := range []string{"Side by side", "GFLOP/s (narrow)", "Speed-up (narrow)", "gallery:poisson3d:4, 2 threads"} {
		if !strings.Contains(string(page), phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}
