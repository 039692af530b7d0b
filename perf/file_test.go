package perf_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func readText(t *testing.T, text string) (*perf.Model, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return perf.ReadFile(path)
}

// version1 is a model as the first release stores it. Every later one reads it.
const version1 = `{"version":1,"cpu":"a CPU","kernel":"avx2","threads":2,"calibrations":1,"peak_double_flops":9e10,"peak_single_flops":18e10,
"launch":[{"size":2,"seconds":1e-7}],"copy":[{"size":8,"seconds":2e-7},{"size":16,"seconds":3e-7}],"add":[{"size":8,"seconds":4e-7}],
"read":[{"size":8,"seconds":5e-7}],"write":[{"size":8,"seconds":6e-7}],"gather":[{"size":16,"seconds":7e-7}],
"pingpong":[{"size":1,"seconds":8e-7}],"halopong":[{"size":1,"seconds":9e-7}]}`

func TestAStoredModelReadsWhole(t *testing.T) {
	want := &perf.Model{Version: 1, CPU: "a CPU", Kernel: "avx2", Threads: 2, Calibrations: 1, PeakDouble: 9e10, PeakSingle: 18e10,
		Launch: table(2, 1e-7), Copy: table(8, 2e-7, 16, 3e-7), Add: table(8, 4e-7), Read: table(8, 5e-7), Write: table(8, 6e-7),
		Gather: table(16, 7e-7), PingPong: table(1, 8e-7), HaloPong: table(1, 9e-7)}
	written, _ := json.Marshal(want)
	for _, text := range []string{version1, "\ufeff" + version1 + "\r\n", string(written)} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestDamagedAndNewerModelsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "damaged",
		"null":                             "no version",
		version1[:100]:                     "damaged",
		`{"version":2,"threads":"plenty"}`: "newer",
		strings.Replace(version1, `"threads":2`, `"threads":0`, 1): "thread count",
		strings.Replace(version1, "9e10", "0", 1):                  "peak",
		strings.Replace(version1, "5e-7", "-1", 1):                 "read table",
		strings.Replace(version1, "6e-7", "1e308", 1):              "write table",
		strings.Replace(version1, `"size":16`, `"size":8`, 1):      "copy table",
		strings.Replace(version1, `"gather"`, `"other"`, 1):        "gather table is empty",
	} {
		_, err := readText(t, text)
		if _, ok := errors.AsType[*perf.FormatError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if err := new(perf.Model).WriteFile(t.Context(), filepath.Join(t.TempDir(), "empty")); err == nil {
		t.Error("a model that cannot be read back was written")
	}
}

func moveCache(t *testing.T) {
	dir := t.TempDir()
	for _, name := range perftest.CacheVariables {
		t.Setenv(name, dir)
	}
}

func TestTheCacheKeepsTheBestOfEachSize(t *testing.T) {
	moveCache(t)
	t.Setenv("TACHO_KERNEL", "go")
	first, second := perftest.Model("go", 1), perftest.Model("go", 1)
	first.Copy, second.Copy = table(8, 1, 32, 9), table(8, 2, 16, 3, 32, 4)
	perf.Remember(t.Context(), first)
	perf.Remember(t.Context(), second)
	if m, ok := perf.Cached(1); !ok || m.Calibrations != 2 || !reflect.DeepEqual(m.Copy, table(8, 1, 16, 3, 32, 4)) {
		t.Errorf("the cache holds %+v", m)
	}
}

func TestADamagedCacheIsReplaced(t *testing.T) {
	if testing.Short() {
		t.Skip("it calibrates")
	}
	old, _ := perf.Cached(0)
	moveCache(t)
	perf.Remember(t.Context(), old)
	path, _ := probe.CachePath(perf.Version, old.CPU, old.Kernel, old.Threads)
	if err := os.Truncate(path, 50); err != nil {
		t.Fatal(err)
	}
	m, err := perf.Load(t.Context(), 0)
	if err != nil || m.PeakDouble >= perftest.Peak {
		t.Fatalf("got %+v, %v", m, err)
	}
	if cached, _ := perf.Cached(0); !reflect.DeepEqual(cached, m) {
		t.Errorf("the cache holds %+v", cached)
	}
	if largest := 3 * m.Add[len(m.Add)-1].Size; largest > 256e6 {
		t.Errorf("the quick calibration takes %d bytes", largest)
	}
}

func TestACalibrationCutShortIsUsableButNotCached(t *testing.T) {
	moveCache(t)
	m, err := perf.CalibrateUpTo(t.Context(), perf.Options{Threads: 2}, 12)
	if err != nil {
		t.Fatal(err)
	}
	if err := m.WriteFile(t.Context(), filepath.Join(t.TempDir(), "valid")); err != nil || len(m.Read) != 13 || len(m.Gather) != 12 {
		t.Errorf("got %+v, %v", m, err)
	}
	perf.Remember(t.Context(), m)
	if _, ok := perf.Cached(2); ok {
		t.Error("it is cached")
	}
}

func TestCalibrationStopsWithItsContextOrAnUnknownKernel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := perf.Calibrate(ctx, perf.Options{Full: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	t.Setenv("TACHO_KERNEL", "none")
	if _, err := perf.Load(t.Context(), 0); err == nil {
		t.Error("an unknown kernel set has a model")
	}
}

func TestTheGatherVisitsEachValueOnceAndJumps(t *testing.T) {
	for bits := 1; bits <= 16; bits++ {
		seen, short := make([]bool, 1<<bits), 0
		for i := range uint32(len(seen)) {
			j := perf.Shuffled(i, bits)
			if seen[j] {
				t.Fatalf("%d bits: %d comes twice", bits, j)
			}
			if seen[j] = true; j/64 == perf.Shuffled(i+1, bits)/64 {
				short++
			}
		}
		if short > 128 {
			t.Errorf("%d bits: %d steps stay close, where chance gives 64", bits, short)
		}
	}
}
