//go:build !static

package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/perf"
)

// mpiBytes is what MPICH holds in a rank that talks through shared memory, as measured.
const mpiBytes = 24 << 20

// predictOnRanks is predict for a run of chol --mpi.
func predictOnRanks[T crs.Scalar](a *app, run *report.Run, analysis *cholesky.Analysis, ranks int) error {
	threads := cmp.Or(a.rankThreads, max(1, a.threads/ranks))
	prediction, err := cluster.Predict[T](analysis, ranks, cluster.WithThreads(threads))
	if err != nil {
		return err
	}
	run.Ranks = ranks
	var total cluster.Traffic
	var peaks []int64
	for rank, s := range prediction.Shares {
		peak := programBytes + mpiBytes + s.Bytes
		if rank == 0 {
			peak = mpiBytes + peakBytes[T](analysis, s.Bytes)
		}
		peaks, total.Messages, total.Bytes = append(peaks, peak), total.Messages+s.Sent.Messages, total.Bytes+s.Sent.Bytes
		run.PerRank = append(run.PerRank, report.Rank{PredictedPeakBytes: peak, PredictedSentMessages: new(s.Sent.Messages),
			PredictedSentBytes: new(s.Sent.Bytes), PredictedWork: new(s.Work)})
	}
	run.PredictedPeakBytes = new(slices.Max(peaks))
	run.Notef("predicted for", "%s of %s, each thread on a core of its own", english.Plural(ranks, "rank", ""), english.Plural(threads, "thread", ""))
	run.Notef("predicted traffic", "%s to refactor", describeTraffic(total))
	listed := ranks
	if !a.verbose && ranks > listedRanks {
		listed = 1
	}
	for rank, s := range prediction.Shares[:listed] {
		run.Notef(fmt.Sprint("  rank ", rank), "%s at its peak, %.1f%% of the work, sends %s", report.Bytes(peaks[rank]), 100*s.Work, describeTraffic(s.Sent))
	}
	if others := peaks[listed:]; len(others) > 0 {
		run.Notef("  other ranks", "%s to %s at their peaks; --verbose lists them", report.Bytes(slices.Min(others)), report.Bytes(slices.Max(others)))
	}
	run.Predict = func(m *perf.Model) error {
		seconds, err := prediction.Seconds(m)
		run.PredictedFactorSeconds = &seconds
		return err
	}
	return nil
}
