package machine

// A table holds the best of a few runs, and a benchmark the best of many, at another moment. Where a time beats its bound,
// the machine has shown that it can do better than its tables, and they are given the same chance.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/method/reference"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const (
	// beaten is an efficiency that no rounding explains, and sharpening how long the tables may take to answer it.
	beaten, sharpening = 1.01, 1500 * time.Millisecond
	// leastSharpened bytes take longer than their launch.
	leastSharpened = 1 << 15
)

// Sharpen times the streams and the peaks again, for as long as judge finds an efficiency over 1 and time allows. A wrong count stays
// over 1, since the tables only ever hold times of their own kernels.
func (s *Source) Sharpen(ctx context.Context, judge func(*perf.Model) (efficiency float64, err error)) error {
	best, err := judge(s.Model)
	if err != nil || s.Given || best <= beaten {
		return err
	}
	m := *s.Model
	m.Read, m.Write, m.Copy = slices.Clone(m.Read), slices.Clone(m.Write), slices.Clone(m.Copy)
	largest := m.Read[len(m.Read)-1].Size
	if _, _, ok := memory.Fits(2 * float64(largest)); !ok {
		return nil
	}
	values, free, err := probe.Allocate(int(largest / 8))
	if err != nil {
		return nil //nolint:nilerr // the result stands without it
	}
	defer free()
	task.Run(m.Threads, func(w *task.Worker) {
		for start := time.Now(); err == nil && best > beaten && time.Since(start) < sharpening; err = cmp.Or(err, ctx.Err()) {
			timeStreams(w, &m, values)
			best, err = judge(&m)
		}
	})
	if err != nil {
		return err
	}
	s.Model = reference.Amend(ctx, &m)
	_, err = judge(s.Model)
	return err
}

// timeStreams lowers the entries that it beats. An update in place counts as a write, and is faster on some machines.
func timeStreams(w *task.Worker, m *perf.Model, values []float64) {
	set := probe.Named(m.Kernel)
	m.PeakDouble, m.PeakSingle = max(m.PeakDouble, set.PeakRate(w, m.Threads, false)), max(m.PeakSingle, set.PeakRate(w, m.Threads, true))
	lower := func(t perf.Table, arrays int, kernel func(a, b []float64)) {
		for i, p := range t {
			if n := int(p.Size / 8); p.Size >= leastSharpened && arrays*n <= len(values) {
				a, b := values[:n], values[len(values)-n:]
				seconds := probe.Best(3, 0, func() { probe.Split(w, n, func(_, lo, hi int) { kernel(a[lo:hi], b[lo:hi]) }) })
				t[i].Seconds = min(p.Seconds, seconds/float64(arrays))
			}
		}
	}
	lower(m.Write, 1, func(a, _ []float64) { set.Fill(a, 1) })
	lower(m.Write, 1, func(a, _ []float64) { set.Scale(a, 1) })
	lower(m.Read, 1, func(a, _ []float64) { set.Sum(a) })
	lower(m.Copy, 2, func(a, b []float64) { set.Copy(b, a) })
}

// Enter gives the write table times of its own kernel, at the sizes that it has.
func (s *Source) Enter(ctx context.Context, writes perf.Table) {
	if s.Given || len(writes) == 0 {
		return
	}
	m := *s.Model
	m.Write = slices.Clone(m.Write)
	for _, w := range writes {
		if i := slices.IndexFunc(m.Write, func(p perf.Point) bool { return p.Size == w.Size }); i >= 0 {
			m.Write[i].Seconds = min(m.Write[i].Seconds, w.Seconds)
		}
	}
	s.Model = reference.Amend(ctx, &m)
}
