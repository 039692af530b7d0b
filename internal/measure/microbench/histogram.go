package microbench

import (
	"context"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const histogramChunk = 1024

// A pairTable counts the pair (a, b) of values below 16 at 16a + b.
type pairTable [16 * 16]int64

// countPairs counts (values[i], values[i+1]). Each chunk has a private table, small enough to clear and merge cheaply.
func countPairs(w *task.Worker, values []uint8) (total pairTable) {
	sums := make([]pairTable, w.Threads())
	probe.Split(w, len(values)-1, func(part, lo, hi int) {
		for sum := &sums[part]; lo < hi; lo += histogramChunk {
			var private [len(total)]uint32
			first := values[lo:min(hi, lo+histogramChunk)]
			for i, second := range values[lo+1:][:len(first)] {
				private[first[i]<<4|second]++
			}
			for pair := range private {
				sum[pair] += int64(private[pair])
			}
		}
	})
	for part := range sums {
		for pair, count := range sums[part] {
			total[pair] += count
		}
	}
	return total
}

// Histogram counts the adjacent pairs among 2^minLog to 2^maxLog values, by factors of 4.
func (b *Bench) Histogram(ctx context.Context, minLog, maxLog int) error {
	all := make([]uint8, 1<<maxLog)
	return b.onPool(func(w *task.Worker) error {
		probe.Split(w, len(all), func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				all[i] = uint8(8 * (1 + Noise(i)))
			}
		})
		for n := 1 << minLog; n <= len(all); n *= 4 {
			var got, want pairTable
			seconds := b.best(func() { got = countPairs(w, all[:n]) })
			for i := range n - 1 {
				want[16*all[i]+all[i+1]]++
			}
			if got != want || ctx.Err() != nil {
				return failedCheck(ctx, "the counts of %d pairs differ from a serial count", n-1)
			}
			work := perf.Work{Traffic: []perf.Traffic{{Read: float64(n)}, {Written: 4 * float64(n-1), Footprint: 4 * float64(len(got))}}}
			if err := b.Record(report.Case{Name: "histogram", Size: int64(n), Unit: "values"}, seconds, work); err != nil {
				return err
			}
		}
		return nil
	})
}
