// Package microbench holds the kernel benchmarks of "tacho perf". Each checks its own result, takes the best of several
// runs, and sets it against the bound of its work. With R, W and F as in docs/model.md, and s bytes to a number:
//
//	fill, of n doubles       W = 8n, also when strided
//	gramschmidt, on m x 32   2048m flops; 33 launches; R = 256m; a set with W = 8mk for each k from 1 to 32
//	hexgrad                  for each element, Flanagan and Belytschko's customary 318 flops (ours takes 276), R = 192, W = 96
//	hgrad, the cache flushed R = 192 a cell; 315 flops and W = 256 a point
//	atomic                   W = the counter's size for each update; F is that size
//	histogram, of n bytes    R = n; W = 4 (n - 1) with F = 1024
//	symmetrize               R and W are the two patterns, at 8 bytes an index
//	spmv, m x n, e entries   a sum of terms: R = 8 (m + 1), 8e, se and s min(n, e); W = sm; a launch
//	spmv --parts             for h shared entries in k messages, also a pack, R = (8 + s) h and W = sh; a halo-pong of
//	                         sh / k bytes; and an unpack, R = W = sh
package microbench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Bench runs benchmarks, and collects their cases.
type Bench struct {
	Model   *perf.Model
	Probes  *probe.Set
	Threads int
	// Patience is the least time spent on a case, beyond its first few runs.
	Patience time.Duration

	Cases []report.Case
	// Writes are the times of cases that ran the very kernel of the write table.
	Writes perf.Table
	judges map[int]func(*report.Case) error // of the cases that have a bound
}

// leastRuns includes the run that warms the caches.
const leastRuns = 4

// patience returns the time to spend on a case of which one run takes so long. A shared machine's memory is slow for
// a good part of a second at a time, so a long case gets more.
func (b *Bench) patience(run time.Duration) time.Duration {
	return min(max(b.Patience, 40*run), 20*b.Patience)
}

// best returns the least seconds of run.
func (b *Bench) best(run func()) float64 { return probe.Best(leastRuns, b.patience(timed(run)), run) }

// bestOf returns the least of the times that a trial reports, for kernels that need untimed work between runs.
func (b *Bench) bestOf(ctx context.Context, trial func() time.Duration) float64 {
	best := time.Duration(math.MaxInt64)
	for runs, begin := 0, time.Now(); ctx.Err() == nil && (runs < leastRuns || time.Since(begin) < b.patience(min(best, time.Hour))); runs++ {
		best = min(best, trial())
	}
	return max(best, 1).Seconds()
}

func timed(run func()) time.Duration {
	start := time.Now()
	run()
	return time.Since(start)
}

// Record adds a case that took so many seconds for some work.
func (b *Bench) Record(c report.Case, seconds float64, w perf.Work) error {
	c.Seconds = seconds
	return b.add(c, func(c *report.Case) error { return c.Judge(b.Model, w) })
}

// add adds a case with the function that sets it against the bench's model.
func (b *Bench) add(c report.Case, judge func(*report.Case) error) error {
	if err := judge(&c); err != nil {
		return err
	}
	if b.judges == nil {
		b.judges = map[int]func(*report.Case) error{}
	}
	b.judges[len(b.Cases)], b.Cases = judge, append(b.Cases, c)
	return nil
}

// Rejudge sets the cases against another model, and returns the highest efficiency.
func (b *Bench) Rejudge(m *perf.Model) (best float64, err error) {
	b.Model = m
	for i := range b.Cases {
		if judge := b.judges[i]; judge != nil {
			err = cmp.Or(err, judge(&b.Cases[i]))
		}
		best = max(best, b.Cases[i].Efficiency)
	}
	return best, err
}

// onPool runs body on a pool that lives as long, so that a launch costs what the model says.
func (b *Bench) onPool(body func(*task.Worker) error) (err error) {
	task.Run(b.Threads, func(w *task.Worker) { err = body(w) })
	return err
}

// allocate returns n values in the kind of memory that the model was measured in, unless they would not fit.
func allocate(n float64) (values []float64, free func(), err error) {
	if needed, available, ok := memory.Fits(8 * n); !ok {
		return nil, nil, &crs.LimitError{What: "the benchmark", Needed: needed, Available: available}
	}
	return probe.Allocate(int(n))
}

// withValues runs body on a pool and n allocated values.
func (b *Bench) withValues(n float64, body func(*task.Worker, []float64) error) error {
	values, free, err := allocate(n)
	if err != nil {
		return err
	}
	defer free()
	return b.onPool(func(w *task.Worker) error { return body(w, values) })
}

// failedCheck returns the error of a wrong result, unless the run was cut short.
func failedCheck(ctx context.Context, format string, args ...any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("the benchmark failed its check: "+format, args...)
}

// Noise returns a pseudo-random number in [-1, 1) that depends on i alone, so that any thread can make any input again.
func Noise(i int) float64 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return float64(int64(x)>>11) / (1 << 52)
}

// worst runs an error measure on a range of [0, n) for each thread, and returns the largest. A NaN wins.
func worst(w *task.Worker, n int, measure func(lo, hi int) float64) float64 {
	each := make([]float64, w.Threads())
	probe.Split(w, n, func(part, lo, hi int) { each[part] = measure(lo, hi) })
	return slices.Max(each)
}
