package main

import (
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/report"
)

func TestCompareChecksTwoRuns(t *testing.T) {
	chol := func(args ...string) string {
		return tacho(t, append([]string{"chol", "gallery:poisson2d:20", "--json"}, args...)...).succeeds().stdout
	}
	text := chol()
	old, worse := tempFile(t, "old.json", text), tempFile(t, "new.json", chol("--ordering=natural"))
	tachoWithStdin(t, text, "compare", old, "-", "--same-bits").succeeds("no regression in 1 result", "factor time")
	tacho(t, "compare", old, worse).fails(exitFailure, "gallery:poisson2d:20: more fill")
	if v := jsonLines[report.Verdict](tacho(t, "compare", old, worse, "--json", "--same-bits").fails(exitFailure, "other bits")); len(v) != 1 || v[0].OK {
		t.Errorf("got %+v", v)
	}
	elsewhere := tempFile(t, "other.json", strings.Replace(text, `"cpu":"`, `"cpu":"another `, 1))
	tacho(t, "compare", old, elsewhere).fails(exitOK, "--efficiency")
	tacho(t, "compare", old, tempFile(t, "cut.json", text[:40])).fails(exitInvalidFile, "cut.json: line 1 is damaged")
	tacho(t, "compare", old+".missing", old).fails(exitFailure)
	tacho(t, "compare", old, t.TempDir()).fails(exitFailure)
	tacho(t, "compare", old, old, "--threshold=-1").fails(exitUsage)
}
