package main

import (
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

func TestCompareChecksTwoRuns(t *testing.T) {
	chol := func(args ...string) string {
		return invoke(t, append([]string{"chol", "gallery:poisson2d:20", "--json"}, args...)...).succeeds().stdout
	}
	text := chol()
	old, worse := tempFile(t, "old.json", text), tempFile(t, "new.json", chol("--ordering=natural"))
	invokeWithStdin(t, text, "compare", old, "-", "--same-bits").succeeds("no regression in 1 result", "factor time")
	invoke(t, "compare", old, worse).fails(exitFailure, "gallery:poisson2d:20: more fill")
	if v := jsonLines[report.Verdict](invoke(t, "compare", old, worse, "--json", "--same-bits").fails(exitFailure, "other bits")); len(v) != 1 || v[0].OK {
		t.Errorf("got %+v", v)
	}
	elsewhere := tempFile(t, "other.json", strings.Replace(text, `"cpu":"`, `"cpu":"another `, 1))
	invoke(t, "compare", old, elsewhere).fails(exitOK, "--efficiency")
	invoke(t, "compare", old, tempFile(t, "cut.json", text[:40])).fails(exitInvalidFile, "cut.json: line 1 is damaged")
	invoke(t, "compare", old+".missing", old).fails(exitFailure)
	invoke(t, "compare", old, t.TempDir()).fails(exitFailure)
	invoke(t, "compare", old, old, "--threshold=-1").fails(exitUsage)
	invoke(t, "compare", old, worse, "--phases=none").fails(exitFailure, "ordering was amd, and is natural", "more work: factor flops")
	invoke(t, "compare", old, old, "--phases=Factor, solve", "--phases=order").succeeds()
	for _, list := range []string{"", "factr", "none,factor"} {
		invoke(t, "compare", old, old, "--phases="+list).fails(exitUsage, "refactor")
	}
}

func TestCompareCatchesAFaithfulSolveOfAnotherMatrix(t *testing.T) {
	results := func(corner string, args ...string) string {
		matrix := market("coordinate real symmetric", "2 2 3|1 1 2.1|2 1 1|2 2 "+corner)
		return tempFile(t, "run.json", invokeWithStdin(t, matrix, append(args, "-", "--json")...).succeeds().stdout)
	}
	compare := func(args ...string) outcome {
		return invoke(t, append([]string{"compare", "--threshold=1e9", "--memory-threshold=1e9"}, args...)...)
	}
	old, moved := results("3", "chol"), results("3.001", "chol")
	compare(old, moved).fails(exitFailure, "another answer: logdet went from 1.66770682056")
	compare(old, moved, "--logdet-threshold=0.01").succeeds()
	compare(results("3", "chol", "--precision=single"), old, "--logdet-threshold=1e-9").succeeds()
	compare(results("3", "ldl"), results("-3", "ldl")).fails(exitFailure, "the inertia went from {2 0 0} to {1 1 0}")
}
