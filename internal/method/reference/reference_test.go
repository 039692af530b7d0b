package reference

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func TestTheFitFindsKnownCosts(t *testing.T) {
	var seen []observation
	for _, units := range [][3]float64{{100, 1, 0}, {2, 300, 0}, {50, 50, 0}, {1, 5, 4000}} {
		seen = append(seen, observation{engine.Effort{{Routine: "a", Units: units[0]}, {Routine: "b", Units: units[1], Size: 16}, {Routine: "b", Units: units[2] + 1e-9, Size: 192}},
			7*units[0] + 3*units[1] + 0.5*units[2]})
	}
	got := fit(seen)
	for name, want := range map[string]perf.Table{"a": {{Size: 1, Seconds: 7}}, "b": {{Size: 16, Seconds: 3}, {Size: 192, Seconds: 0.5}}} {
		for i, p := range want {
			if q := got[name][i]; q.Size != p.Size || math.Abs(q.Seconds/p.Seconds-1) > 0.01 {
				t.Errorf("%s costs %v, want %v", name, got[name], want)
			}
		}
	}
}

func TestLoadMeasuresWhatTheCacheLacksOnce(t *testing.T) {
	for _, name := range perftest.CacheVariables {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("TACHO_KERNEL", "go")
	stale := perftest.Model("go", 1)
	stale.Build, stale.PeakDouble = "another release", 1e6 // which keeps the problems small
	stale.Routines["retired"] = stale.Chase
	perf.Remember(t.Context(), stale)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(cancelled, 1); !errors.Is(err, context.Canceled) || IsCached(1) {
		t.Errorf("a cancelled load gives %v", err)
	}
	if testing.Short() {
		t.Skip("it runs the suites")
	}
	m, err := Load(t.Context(), 1)
	if err != nil || !IsCached(1) || m.Calibrations != 1 || m.Routines["retired"] != nil {
		t.Fatalf("got %+v, %v", m, err)
	}
	for _, routine := range []string{"nd visits", "amd visits", "symbolic visits", "ldl fronts", "cholesky solve entries", "residual entries", "matched entries", "level factor pairs"} {
		if m.Routines[routine] == nil {
			t.Errorf("%q has no table", routine)
		}
	}
}
