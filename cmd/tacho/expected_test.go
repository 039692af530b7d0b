package main

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func resultOf(t *testing.T, line string) report.Result {
	t.Helper()
	return jsonLines[report.Result](invoke(t, strings.Fields(line+" --json")...).succeeds())[0]
}

func TestExpectedTimesComeFromCountsAndTheModelAlone(t *testing.T) {
	for _, command := range []string{"chol --repeat=1", "ldl --nrhs=3", "ichol", "trisolve", "inverse", "schur --rows=1-3", "symbolic", "chol --model=../../api/release1/testdata/model.json"} {
		line := command + " gallery:poisson3d:9 --threads="
		first, again, serial := resultOf(t, line+"2"), resultOf(t, line+"2"), resultOf(t, line+"1")
		for k, p := range first.Phases {
			if p.Expected < p.ModelSeconds || p.Expected != again.Phases[k].Expected || len(p.Work) == 0 || !reflect.DeepEqual(p.Work, serial.Phases[k].Work) {
				t.Errorf("%s: %+v, then %+v, and on one thread %+v", command, p, again.Phases[k], serial.Phases[k])
			}
		}
		if first.Advice == nil {
			t.Errorf("%s has no list of advice", command)
		}
	}
}

func TestSymbolicPredictsWhatARunIsThenExpectedToTake(t *testing.T) {
	predicted, run := resultOf(t, "symbolic gallery:poisson3d:12 --threads=1"), resultOf(t, "chol gallery:poisson3d:12 --threads=1")
	total := 0.0
	for _, name := range []string{"order", "symbolic", "factor", "solve"} {
		if total += run.Find(name).Expected; math.Abs(predicted.PredictedPhases[name]/run.Find(name).Expected-1) > 1e-9 {
			t.Errorf("%s is predicted as %g, and expected as %g", name, predicted.PredictedPhases[name], run.Find(name).Expected)
		}
	}
	if math.Abs(*predicted.PredictedSeconds/total-1) > 1e-9 {
		t.Errorf("the first answer is predicted as %g, want %g", *predicted.PredictedSeconds, total)
	}
}

func TestAFlatProblemIsBoundedByMemoryAndASolidOneByFlops(t *testing.T) {
	m, path := perftest.Model("go", 1), filepath.Join(t.TempDir(), "model.json")
	m.PeakDouble *= 3 // as on real machines, a byte takes as long as several flops
	if err := m.WriteFile(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	for problem, limit := range map[string]perf.Limit{"poisson2d:40": perf.Memory, "elasticity3d:13": perf.Compute} {
		p := new(resultOf(t, "chol --model="+path+" gallery:"+problem)).Find("factor")
		if p.Bound != limit || p.ModelSeconds < 1.02*float64(p.Flops)/m.PeakDouble && limit == perf.Memory {
			t.Errorf("%s has %+v", problem, p)
		}
	}
}

func TestAPoorOrderingGetsAdviceWhoseEstimateIsThatOfTheBetterRun(t *testing.T) {
	const problem = "chol gallery:poisson3d:18 --threads=1"
	isOrdering := func(a factor.Advice) bool { return a.Kind == "ordering" }
	expected := func(r report.Result) (seconds float64) {
		for _, p := range r.Phases[1 : len(r.Phases)-1] {
			seconds += p.Expected
		}
		return seconds
	}
	page := filepath.Join(t.TempDir(), "page.html")
	poor, good := resultOf(t, problem+" --ordering=natural --report="+page), resultOf(t, problem)
	k := slices.IndexFunc(poor.Advice, isOrdering)
	if k < 0 || slices.ContainsFunc(good.Advice, isOrdering) || slices.ContainsFunc(resultOf(t, problem+" --ordering=amd").Advice, isOrdering) {
		t.Fatalf("the advice is %+v, and for the default %+v", poor.Advice, good.Advice)
	}
	if a := poor.Advice[k]; math.Abs(a.Expected/a.Seconds*expected(poor)/expected(good)-1) > 0.01 {
		t.Errorf("%+v, where the runs are expected to take %g and %g", a, expected(poor), expected(good))
	}
	if text, _ := os.ReadFile(page); !strings.Contains(string(text), "--ordering auto") {
		t.Error("the page has no advice")
	}
	invoke(t, strings.Fields(problem+" --ordering=natural")...).succeeds("expected", "advice: this ordering takes")
}

func TestASweepHasTheSimulatedSpeedUp(t *testing.T) {
	lines := jsonLines[report.Result](invoke(t, "chol", "gallery:poisson3d:20", "--threads=1,4", "--json").succeeds())
	if one, four := lines[0].Find("factor").Simulated, lines[1].Find("factor").Simulated; one != 1 || four < 1.5 || four > 4 {
		t.Errorf("the simulated speed-ups are %g and %g", one, four)
	}
}
