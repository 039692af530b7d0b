// Package reporttest holds the solution of a matrix to a saved baseline, in a Go test.
package reporttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	inner "github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/report"
)

const (
	runs   = 5
	update = "TACHO_UPDATE_BASELINES"
)

// Hold factors a matrix and solves for b five times, and fails the test for whatever tacho compare calls a regression
// from the JSON line in the file baseline. Memory is not judged, nor are times if the baseline is from another CPU, kernel
// set or thread count, or from a build with other flags, such as -race.
//
// With TACHO_UPDATE_BASELINES=1 in the environment, it writes the file instead.
func Hold[T crs.Scalar](t testing.TB, baseline string, a *crs.Matrix[T], b crs.Dense[T], o *tacho.Options) {
	t.Helper()
	fresh, err := measure(t.Context(), filepath.Base(baseline), a, b, o)
	if err != nil {
		t.Fatal(err)
	}
	if os.Getenv(update) == "1" {
		if err := save(t.Context(), baseline, fresh); err != nil {
			t.Fatal(err)
		}
		return
	}
	text, err := os.ReadFile(baseline)
	if errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%v; run the test with %s=1 to write it", err, update)
	} else if err != nil {
		t.Fatal(err)
	}
	old, err := inner.ReadLines(baseline, bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	tolerances, before := inner.Usual(), old[0]
	if before.CPU != fresh.CPU || before.Kernel != fresh.Kernel || before.Threads != fresh.Threads || !slices.Equal(flags(before.Build), flags(fresh.Build)) {
		tolerances.Phases = []string{}
		t.Logf("%s: times are not judged, since it is of another machine or build", baseline)
	}
	before.Matrix, before.PeakRSSBytes = fresh.Matrix, 0
	v := inner.Compare(old[:1], []*inner.Line{fresh}, tolerances)[0]
	for _, note := range slices.Concat(v.Differences, v.Busy) {
		t.Logf("%s: %s", baseline, note)
	}
	for _, cause := range v.Causes {
		t.Errorf("%s: %s", baseline, cause)
	}
}

func flags(build string) []string {
	return slices.DeleteFunc(strings.Fields(build), func(word string) bool { return !strings.HasPrefix(word, "-") })
}

func save(ctx context.Context, path string, l *inner.Line) error {
	if l.Error != "" {
		return fmt.Errorf("%s is not written, since the run failed: %s", path, l.Error)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return safefile.Write(ctx, path, func(w io.Writer) error { return inner.WriteJSON(w, l.Result) })
}

// measure returns the line of the first run, with the samples of all.
func measure[T crs.Scalar](ctx context.Context, name string, a *crs.Matrix[T], b crs.Dense[T], o *tacho.Options) (first *inner.Line, err error) {
	threads := task.Threads(0)
	if o != nil {
		threads = task.Threads(o.Threads)
	}
	model, err := tacho.LoadModel(ctx, threads)
	for run := 0; run < runs && err == nil; run++ {
		runtime.GC()
		var line *inner.Line
		if line, err = once(engine.Watched(ctx, &inner.Run{Result: inner.Result{Threads: threads}, Sampled: true}), name, a, b, o, model); first == nil {
			first = line
		} else if err == nil {
			first.Sample(&line.Result)
		}
	}
	return first, err
}

func once[T crs.Scalar](ctx context.Context, name string, a *crs.Matrix[T], b crs.Dense[T], o *tacho.Options, m *perf.Model) (*inner.Line, error) {
	f, err := tacho.Factorize(ctx, a, o)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	_, columns := a.Dims()
	x := crs.NewDense[T](columns, b.Cols)
	if err := f.SolveMany(ctx, x, b); err != nil {
		return nil, err
	}
	result, err := report.New(ctx, name, f, x, b)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := result.WriteJSON(&text, m); err != nil {
		return nil, err
	}
	lines, err := inner.ReadLines(name, &text)
	if err != nil {
		return nil, err
	}
	return lines[0], nil
}
