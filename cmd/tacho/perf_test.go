package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func modelFile(t *testing.T, m *perf.Model) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	if err := m.WriteFile(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPerfPrintsAndSavesAModel(t *testing.T) {
	model, saved := modelFile(t, perftest.Model("neon", 64)), filepath.Join(t.TempDir(), "saved.json")
	invoke(t, "perf", "--model", model, "-o", saved).succeeds("64 threads, neon", "FMA peak", "less the launch", "random order", "Halo-pong")
	if m := jsonLines[perf.Model](invoke(t, "perf", "--model", saved, "--json").succeeds()); len(m) != 1 || m[0].Threads != 64 {
		t.Errorf("got %+v", m)
	}
	invoke(t, "perf", "latency", "--model", model, "--bench").succeeds("BenchmarkLatency/case=latency/size=1-64\t1\t1.0 ns/op")
	invoke(t, "perf", "gather", "--model", model, "--report", "-").succeeds("<svg")
}

func TestPerfKernelsPrintALineForEachCase(t *testing.T) {
	model := modelFile(t, perftest.Model("go", 1))
	complexFile := tempFile(t, "z.mtx", market("coordinate complex general", "2 2 2|1 2 1 1|2 2 3 0"))
	for _, c := range []struct {
		args    []string
		bounded bool
	}{
		{[]string{"stream", "--model", model}, false},
		{[]string{"pingpong"}, false},
		{[]string{"halopong", complexFile, "--parts=3", "-o", filepath.Join(t.TempDir(), "halo.json")}, false},
		{[]string{"spmv", "gallery:poisson2d:8"}, true},
		{[]string{"spmv", complexFile, "--parts=2", "--model", model}, true},
		{[]string{"symmetrize", complexFile}, true},
	} {
		cases := jsonLines[report.Case](invoke(t, append([]string{"perf", "--json"}, c.args...)...).succeeds())
		if len(cases) == 0 || !slices.IsSortedFunc(cases, func(x, y report.Case) int { return cmp.Compare(x.Size, y.Size) }) {
			t.Errorf("%q gives %+v", c.args, cases)
		}
		for _, got := range cases {
			if got.Name == "" || got.Seconds <= 0 || got.Efficiency > 0 != c.bounded {
				t.Errorf("%q gives %+v", c.args, got)
			}
		}
	}
	invoke(t, "perf", "spmv", "gallery:poisson2d:8", "--parts=2").succeeds("row pointers", "exchange", "efficiency")
}

func TestPerfRefusesWhatItCannotRun(t *testing.T) {
	invoke(t, "perf", "triad").fails(exitUsage, "triad")
	invoke(t, "perf", "fill", "a.mtx").fails(exitUsage)
	invoke(t, "perf", "spmv", "--parts=0").fails(exitUsage, "--parts is 0")
	invoke(t, "perf", "--json", "--bench").fails(exitUsage)
	invoke(t, "perf", "hgrad", "--cells=1000000000", "--order=31").fails(exitOverLimit, "the benchmark needs")
	invoke(t, "perf", "symmetrize", tempFile(t, "wide.mtx", market("coordinate real general", "1 2 0"))).fails(exitCannotFactor, "wide.mtx")
	invoke(t, "perf", "spmv", tempFile(t, "nan.mtx", market("coordinate real general", "1 1 1|1 1 nan"))).fails(exitCannotFactor)
	invoke(t, "chol", "--model", tempFile(t, "cut.json", `{"version":1,`)).fails(exitInvalidFile, "cut.json", "damaged")
	invoke(t, "info", "a.mtx", "--model", tempFile(t, "new.json", `{"version":99}`)).fails(exitInvalidFile, "newer")
}

func TestAModelThatARunDisprovesIsMeasuredAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it calibrates")
	}
	slow, _ := perf.Cached(0)
	slow.PeakDouble = 1e3
	dir := t.TempDir()
	for _, name := range perftest.CacheVariables {
		t.Setenv(name, dir)
	}
	perf.Remember(t.Context(), slow)
	bound := func(args ...string) float64 {
		return jsonLines[report.Result](measured(t, append(args, "--json", "good")...).succeeds())[0].Find("factor").ModelSeconds
	}
	if given, cached := bound("--model", modelFile(t, slow)), bound(); given < 1e3 || cached > 1 {
		t.Errorf("the bounds are %g under --model, and %g from the cache", given, cached)
	}
}

func TestCholWritesItsPageAndProfile(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.pprof")
	invoke(t, "chol", "gallery:poisson2d:20", "--report", "-", "--cpuprofile", profile).succeeds("A, permuted", "factor U", "Roofline", "STREAM")
	if text, err := os.ReadFile(profile); err != nil || !strings.HasPrefix(string(text), "\x1f\x8b") {
		t.Errorf("the profile is %q, %v", text, err)
	}
}

func TestFullLeavesAGivenMatrixAlone(t *testing.T) {
	invoke(t, "perf", "symmetrize", "gallery:poisson2d:4", "--full").succeeds("efficiency")
}
