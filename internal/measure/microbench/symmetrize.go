package microbench

import (
	"context"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/perf"
)

// Symmetrize forms the pattern of A + A' with package crs.
func (b *Bench) Symmetrize(ctx context.Context, name string, a *crs.Pattern) (err error) {
	var sum *crs.Pattern
	seconds := b.bestOf(ctx, func() time.Duration { return timed(func() { sum, err = a.Symmetrize(b.Threads) }) })
	if err != nil {
		return err
	}
	if ctx.Err() != nil || !isUnionWithTranspose(sum, a) {
		return failedCheck(ctx, "the pattern is not that of A + A'")
	}
	n, _ := a.Dims()
	traffic := perf.Traffic{Read: indexBytes * float64(n+1+a.NNZ()), Written: indexBytes * float64(n+1+sum.NNZ())}
	return b.Record(report.Case{Name: "symmetrize", Matrix: name, Size: int64(a.NNZ()), Unit: "entries"}, seconds, perf.Work{Traffic: []perf.Traffic{traffic}})
}

// isUnionWithTranspose finds each entry of a and its mirror in sum, and counts that sum has no others.
func isUnionWithTranspose(sum, a *crs.Pattern) bool {
	has := func(p *crs.Pattern, i, j int) bool {
		rowStart, columns := p.Arrays()
		_, found := slices.BinarySearch(columns[rowStart[i]:rowStart[i+1]], j)
		return found
	}
	rowStart, columns := a.Arrays()
	count := a.NNZ()
	for i, end := range rowStart[1:] {
		for _, j := range columns[rowStart[i]:end] {
			if !has(sum, i, j) || !has(sum, j, i) {
				return false
			}
			if !has(a, j, i) {
				count++
			}
		}
	}
	return count == sum.NNZ()
}
