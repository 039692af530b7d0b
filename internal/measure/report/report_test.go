package report

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

func sleep(d time.Duration) func(context.Context) error {
	return func(context.Context) error {
		time.Sleep(d)
		return nil
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRepeatsKeepTheBestAndPartsAddUp(t *testing.T) {
	r, ctx := &Run{Result: Result{Command: "chol"}}, t.Context()
	check(t, r.Time(ctx, engine.Solving, sleep(3*time.Millisecond)), r.Time(ctx, engine.Solving, sleep(0)), r.Time(ctx, engine.Solving, sleep(time.Millisecond)),
		r.Extend(ctx, engine.Reading, sleep(time.Millisecond)), r.Extend(ctx, engine.Reading, sleep(time.Millisecond)))
	if solve := r.Find("solve"); solve.Seconds != slices.Min(solve.Samples) || r.Find("read").Seconds < 2e-3 {
		t.Errorf("solve is %+v and read %+v", solve, r.Find("read"))
	}
	err := r.Time(ctx, engine.Ordering, func(ctx context.Context) error {
		label, _ := pprof.Label(ctx, "phase")
		return errors.New(label)
	})
	if err.Error() != "order" || r.Find("order") != nil {
		t.Errorf("a failed phase with the label %q is %+v", err, r.Find("order"))
	}
	r.Count(engine.Reading, engine.Arithmetic[float64](0, perf.Traffic{Read: 1000, Written: 400}))
	r.Add(engine.Lap{Phase: engine.Transferring, Elapsed: 2 * time.Second, Counter: engine.Work{Elsewhere: func(*perf.Model, perf.Work) (perf.Bound, error) {
		return perf.Bound{Seconds: 1}, nil
	}}})
	check(t, r.Finish(perftest.Model("go", 1)))
	if read, transfer := r.Find("read"), r.Find("transfer"); read.Bytes != 1400 || transfer.Efficiency != 0.5 {
		t.Errorf("read is %+v and transfer %+v", read, transfer)
	}
	var lines strings.Builder
	if r.WriteBenchmarks(&lines); strings.Count(lines.String(), "BenchmarkChol/matrix=/phase=solve") != 3 {
		t.Errorf("the benchmarks are\n%s", &lines)
	}
	if r.Finish(new(perf.Model)) == nil {
		t.Error("an empty model gives bounds")
	}
}

func TestKnownZerosStayAndUnknownKeysGo(t *testing.T) {
	text, err := json.Marshal(Result{LogDet: new(0.0), Flops: new(Count(1e21)), BackwardError: new(math.NaN())}.Finite())
	check(t, err)
	if got := string(text); !strings.Contains(got, `"logdet":0`) || !strings.Contains(got, `"flops":1000000000000000000000`) ||
		strings.Contains(got, "backward_error") || strings.Contains(got, "nnz_l") {
		t.Errorf("got %s", got)
	}
}

func TestTimesKeepThreeDigits(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0", 5e-10: "0.500 ns", 1.234e-5: "12.3 µs", 0.9996: "1.00 s", 0.5: "500 ms", 4321: "4321 s"} {
		if got := Seconds(seconds); got != want {
			t.Errorf("%g is %q, want %q", seconds, got, want)
		}
	}
}

type lineChannel chan string

func (c lineChannel) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

func TestProgressShowsAPhaseAndClearsItsLine(t *testing.T) {
	lines := make(lineChannel, 1<<16)
	stop := (&Progress{lines, time.Millisecond}).Show("factor", func() float64 { return 0.5 })
	first := <-lines
	stop()
	close(lines)
	var last string
	for last = range lines {
	}
	if !strings.HasPrefix(first, "\rfactor") || !strings.HasSuffix(first, "50%") || len(last) < len(first) || strings.TrimSpace(last) != "" {
		t.Errorf("the lines go from %q to %q", first, last)
	}
}

func TestPicturesCountEachEntryOnce(t *testing.T) {
	lower, err := gallery.Parse("poisson2d:15")
	check(t, err)
	full, err := lower.Hermitian(crs.Lower)
	check(t, err)
	perm := rand.New(rand.NewPCG(1, 2)).Perm(225)
	permuted, err := full.Pattern().Permute(perm)
	check(t, err)
	r := &Run{Page: true}
	r.DrawMatrix(lower.Pattern(), crs.Lower, perm)
	r.DrawMatrix(permuted, 0, nil)
	r.Draw("block", 225, func(p Plotter) { p.Block(3, 100, 50, 225) })
	r.Draw("entries", 225, func(p Plotter) {
		for k := range 97 * 175 {
			p.p.counts[p.p.cell(3+k/175)*patternCells+p.p.cell(50+k%175)]++
		}
	})
	if !slices.Equal(r.patterns[1].counts, r.patterns[2].counts) || !slices.Equal(r.patterns[3].counts, r.patterns[4].counts) {
		t.Error("two ways to draw one pattern differ")
	}
}

func TestThePageIsSmallSelfContainedAndKeepsTextAsText(t *testing.T) {
	const markup = `<script>"&</script>`
	r := &Run{Page: true, Comment: strings.Repeat(markup+"\xff", 1e4), Result: Result{Matrix: markup, N: 1e6, NNZA: new(5), NNZL: new(int64(9)),
		Flops: new(Count(4)), Ordering: "nd", Ranks: 2, Device: "cuda", Precision: "mixed", LogDet: new(1.0), Inertia: &Inertia{}, Condition: new(1.0),
		Iterations: new(1), Refinements: new(1), BackwardError: new(0.0), PredictedFactorSeconds: new(1.0), PredictedPeakBytes: new(int64(1)), PeakRSSBytes: 1}}
	var g task.Graph
	for range 50000 {
		g.Add(1)
	}
	g.Finish()
	check(t, r.Time(t.Context(), engine.Factoring, func(ctx context.Context) error { return g.Run(ctx, 3, task.BodyFunc(func(int, int32) {})) }))
	r.Count(engine.Factoring, engine.Arithmetic[float64](1e6, perf.Traffic{Read: 1e5}))
	r.Phases[0].Name, r.Phases[0].Steps = markup, []Step{{Name: "step", Seconds: 1}}
	r.Notef("note", "%s", markup)
	random := rand.New(rand.NewPCG(1, 2))
	r.Draw("scattered", r.N, func(p Plotter) {
		for range 20000 {
			i, j := random.IntN(r.N), random.IntN(r.N)
			p.Block(i, i+1, j, j+1)
		}
	})
	model := perftest.Model(markup, 2)
	check(t, r.Finish(model))
	cases := []Case{{Name: markup, Timing: r.Phases[0].Timing, Terms: []Step{{Name: "term", Seconds: 1}}, Speedup: 2, Value: new(Count(1)), Expected: new(Count(2))}}
	var out strings.Builder
	check(t, (&Page{Model: model, Runs: []*Run{r, {Result: Result{Error: markup}}}, Cases: cases}).Write(&out))
	page := out.String()
	if bad := regexp.MustCompile(`<script|src=|href=|url\(|NaN|Inf\b`).FindString(page); bad != "" || len(page) > 150e3 {
		t.Errorf("the page has %d bytes, and holds %q", len(page), bad)
	}
	pictures := regexp.MustCompile(`<svg.*?</svg>`).FindAllString(page, -1)
	if len(pictures) != 8 || !strings.Contains(page, "50,000 tasks") {
		t.Errorf("the page has %d pictures", len(pictures))
	}
	for decoder := xml.NewDecoder(strings.NewReader(strings.Join(pictures, ""))); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			break
		} else {
			check(t, err)
		}
	}
}

func TestTablesOfUnequalLengthShareTheirRows(t *testing.T) {
	got := RateTable([]string{"a", "b"}, perf.Table{{Size: 2000, Seconds: 1e-6}}, perf.Table{{Size: 1000, Seconds: 2e-6}})
	if want := []string{"1000", "-", "-", "2.00", "0.500"}; len(got) != 3 || !slices.Equal(got[1], want) {
		t.Errorf("got %q", got)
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
