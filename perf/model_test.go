package perf_test

import (
	"errors"
	"log"
	"math"
	"testing"

	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func TestMain(m *testing.M) {
	if err := perftest.WithCache(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

// table takes sizes and times in turn.
func table(values ...float64) (t perf.Table) {
	for i := 0; i < len(values); i += 2 {
		t = append(t, perf.Point{Size: int64(values[i]), Seconds: values[i+1]})
	}
	return t
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-12*math.Abs(want) }

func TestLookUpsHoldInterpolateAndExtend(t *testing.T) {
	for _, c := range []struct {
		table      perf.Table
		size, want float64
	}{
		{table(8, 2, 16, 4, 32, 12), 0, 2},
		{table(8, 2, 16, 4, 32, 12), 12, 3},
		{table(8, 2, 16, 4, 32, 12), 16, 4},
		{table(8, 2, 16, 4, 32, 12), 20, 6},
		{table(8, 2, 16, 4, 32, 12), 64, 28},
		{table(8, 2), 64, 2},
		{table(8, 2, 16, 1), 1000, 1}, // a falling end must not give a negative time
	} {
		if got, err := c.table.At(c.size); err != nil || !near(got, c.want) {
			t.Errorf("%v at %g is %g, %v; want %g", c.table, c.size, got, err, c.want)
		}
	}
}

func TestCorrectionTakesTheLaunchOffTheWholeKernel(t *testing.T) {
	m := &perf.Model{Threads: 2, Launch: table(1, 1, 2, 6), Copy: table(8, 3, 16, 10), Add: table(8, 2.5, 16, 11)}
	for _, c := range []struct {
		stream               perf.Stream
		size, raw, corrected float64
	}{
		{perf.Copy, 8, 3, 3}, // 2 x 3 - 6 leaves zero
		{perf.Copy, 16, 10, 7},
		{perf.Add, 8, 2.5, 0.5},
		{perf.CopyOrAdd, 8, 2.5, 0.5},
		{perf.CopyOrAdd, 16, 10, 7},
	} {
		raw, rawErr := m.RawAt(c.stream, c.size)
		corrected, err := m.CorrectedAt(c.stream, c.size)
		if rawErr != nil || err != nil || !near(raw, c.raw) || !near(corrected, c.corrected) {
			t.Errorf("%+v: got %g and %g, %v, %v", c, raw, corrected, rawErr, err)
		}
	}
	if _, err := m.CorrectedAt("triad", 8); err == nil {
		t.Error("an unknown table has a time")
	}
}

func TestAnEmptyTableIsAnError(t *testing.T) {
	m := &perf.Model{Copy: table(8, 1)}
	for i, try := range []func() (float64, error){
		func() (float64, error) { return m.Gather.At(8) },
		func() (float64, error) { return m.RawAt(perf.CopyOrAdd, 8) },
		func() (float64, error) { return m.CorrectedAt(perf.CopyOrAdd, 8) },
		m.Latency,
	} {
		if _, err := try(); !errors.Is(err, perf.ErrEmptyTable) {
			t.Errorf("look-up %d gives %v", i, err)
		}
	}
	for _, w := range []perf.Work{{Flops: 1}, {Launches: 1}, {Traffic: []perf.Traffic{{Read: 1, Written: 1}}}, {Traffic: []perf.Traffic{{Random: 1}}}} {
		if _, err := m.Bound(w); !errors.Is(err, perf.ErrEmptyTable) {
			t.Errorf("%+v gives %v", w, err)
		}
	}
}

func TestBoundsFollowTheirFormulas(t *testing.T) {
	m := &perf.Model{Threads: 1, PeakDouble: 10, PeakSingle: 20, Launch: table(1, 3),
		Read: table(10, 50, 100, 100, 1000, 4000), Write: table(100, 200, 1000, 6000), Copy: table(1000, 4500), Gather: table(80, 70)}
	traffic := func(t ...perf.Traffic) perf.Work { return perf.Work{Traffic: t} }
	for _, c := range []struct {
		name  string
		work  perf.Work
		want  float64
		limit perf.Limit
	}{
		{"flops and a launch", perf.Work{Flops: 100, Launches: 1}, 13, perf.Compute},
		{"single precision", perf.Work{Flops: 100, Single: true}, 5, perf.Compute},
		{"launches", perf.Work{Flops: 10, Launches: 4}, 13, perf.Latency},
		{"beyond the table", traffic(perf.Traffic{Read: 5000}), 20000, perf.Memory},
		{"reuse in the cache", traffic(perf.Traffic{Read: 5000, Footprint: 100}), 5000, perf.Memory},
		{"a small size at a larger one's rate", traffic(perf.Traffic{Read: 10}), 10, perf.Memory},
		{"two sets", traffic(perf.Traffic{Read: 100}, perf.Traffic{Written: 100}), 300, perf.Memory},
		{"reads that overlap writes", traffic(perf.Traffic{Read: 3000, Written: 1000}), 9000 + 8000, perf.Memory},
		{"random accesses beside a stream", traffic(perf.Traffic{Random: 100, Footprint: 80}, perf.Traffic{Read: 100}), 700, perf.Latency},
	} {
		if b, err := m.Bound(c.work); err != nil || !near(b.Seconds, c.want) || b.Limit != c.limit {
			t.Errorf("%s: got %+v, %v; want %g, %s", c.name, b, err, c.want, c.limit)
		}
	}
	for _, w := range []perf.Work{{Flops: -1}, {Launches: math.NaN()}, {Flops: math.Inf(1)}, traffic(perf.Traffic{Read: 2, Written: -1}), traffic(perf.Traffic{Read: 1, Written: -1})} {
		if b, err := m.Bound(w); err == nil {
			t.Errorf("%+v has the bound %+v", w, b)
		}
	}
	if got := traffic(perf.Traffic{Read: 1, Written: 2, Random: 3}).Bytes(); got != 27 {
		t.Errorf("the bytes are %g", got)
	}
}

func TestANilModelLacksEveryTable(t *testing.T) {
	var none *perf.Model
	if _, err := none.Bound(perf.Work{Flops: 1}); !errors.Is(err, perf.ErrEmptyTable) {
		t.Errorf("got %v", err)
	}
}
