package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/internal/gallery"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/symbolic"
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
	tacho(t, "perf", "--model", model, "-o", saved).succeeds("64 threads, neon", "FMA peak", "less the launch", "random order", "Halo-pong")
	if m := jsonLines[perf.Model](tacho(t, "perf", "--model", saved, "--json").succeeds()); len(m) != 1 || m[0].Threads != 64 {
		t.Errorf("got %+v", m)
	}
	tacho(t, "perf", "latency", "--model", model, "--bench").succeeds("BenchmarkLatency/case=latency/size=1-64\t1\t1.0 ns/op")
	tacho(t, "perf", "gather", "--model", model, "--report", "-").succeeds("<svg")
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
		cases := jsonLines[report.Case](tacho(t, append([]string{"perf", "--json"}, c.args...)...).succeeds())
		if len(cases) == 0 || !slices.IsSortedFunc(cases, func(x, y report.Case) int { return cmp.Compare(x.Size, y.Size) }) {
			t.Errorf("%q gives %+v", c.args, cases)
		}
		for _, got := range cases {
			if got.Name == "" || got.Seconds <= 0 || got.Efficiency > 0 != c.bounded {
				t.Errorf("%q gives %+v", c.args, got)
			}
		}
	}
	tacho(t, "perf", "spmv", "gallery:poisson2d:8", "--parts=2").succeeds("row pointers", "exchange", "efficiency")
}

func TestPerfRefusesWhatItCannotRun(t *testing.T) {
	tacho(t, "perf", "triad").fails(exitUsage, "triad")
	tacho(t, "perf", "fill", "a.mtx").fails(exitUsage)
	tacho(t, "perf", "spmv", "--parts=0").fails(exitUsage, "--parts is 0")
	tacho(t, "perf", "--json", "--bench").fails(exitUsage)
	tacho(t, "perf", "hgrad", "--cells=1000000000", "--order=31").fails(exitOverLimit, "the benchmark needs")
	tacho(t, "perf", "symmetrize", tempFile(t, "wide.mtx", market("coordinate real general", "1 2 0"))).fails(exitCannotFactor, "wide.mtx")
	tacho(t, "perf", "spmv", tempFile(t, "nan.mtx", market("coordinate real general", "1 1 1|1 1 nan"))).fails(exitCannotFactor)
	tacho(t, "chol", "--model", tempFile(t, "cut.json", `{"version":1,`)).fails(exitInvalidFile, "cut.json", "damaged")
	tacho(t, "info", "a.mtx", "--model", tempFile(t, "new.json", `{"version":99}`)).fails(exitInvalidFile, "newer")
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
	tacho(t, "chol", "gallery:poisson2d:20", "--report", "-", "--cpuprofile", profile).succeeds("A, permuted", "factor U", "Roofline", "STREAM")
	if text, err := os.ReadFile(profile); err != nil || !strings.HasPrefix(string(text), "\x1f\x8b") {
		t.Errorf("the profile is %q, %v", text, err)
	}
}

func TestThePictureOfTheFactorHoldsAllItsEntries(t *testing.T) {
	a, err := gallery.Full("poisson2d:20")
	if err != nil {
		t.Fatal(err)
	}
	f, err := cholesky.Factorize(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	drawn := map[[2]int]int{}
	plotFactor(func(rowLo, rowHi, colLo, colHi int) {
		for k := range (rowHi - rowLo) * (colHi - colLo) {
			drawn[[2]int{rowLo + k/(colHi-colLo), colLo + k%(colHi-colLo)}]++
		}
	}, (*symbolic.Analysis)(f.Analysis()).Tree())
	u, err := f.U()
	if err != nil {
		t.Fatal(err)
	}
	rowStart, columns := u.Pattern().Arrays()
	for i, end := range rowStart[1:] {
		for _, j := range columns[rowStart[i]:end] {
			if times := drawn[[2]int{i, j}]; times != 1 {
				t.Fatalf("entry (%d, %d) is drawn %d times", i, j, times)
			}
		}
	}
}

func TestFullKeepsTheQuickSizesAndAddsLargerOnes(t *testing.T) {
	quick, full := new(perfRun), &perfRun{full: true}
	if few, all := quick.perfGrids(), full.perfGrids(); len(all) <= len(few) || !slices.Equal(all[:len(few)], few) {
		t.Errorf("the quick grids are %q, and the full ones %q", few, all)
	}
	tacho(t, "perf", "symmetrize", "gallery:poisson2d:4", "--full").succeeds("efficiency")
}
