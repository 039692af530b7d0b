//go:build !static

package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/gpu"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/measure/gpubench"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
)

// OnGPU runs body with the settings' factors on the first GPU.
func (s *Settings) OnGPU(body func() error) error {
	driver, err := cuda.Start()
	if err != nil {
		return err
	}
	device := &gpu.Device{Driver: driver, Tuning: gpufactor.Tuning()}
	s.backend, s.onGPU = (*tacho.Backend)(sealed.New(device.Backend())), true
	s.afterwards = func(ctx context.Context, run *report.Run) (err error) {
		for _, p := range run.Phases {
			if k := slices.IndexFunc(p.Steps, func(s report.Step) bool { return s.Name == gpu.RepeatedCopies }); k >= 0 {
				run.Notef(p.Name+" with copies", "%s", report.Seconds(p.Seconds+p.Steps[k].Seconds))
			}
		}
		if err := driver.Wait(); err != nil {
			return err
		}
		if run.Device == "" {
			run.Notef("device", "the CPU, as no part of this factor suits the GPU")
		}
		var measured bool
		if run.GPU, measured, err = gpubench.Tables(ctx, s.Machine, device.Name(), false); err == nil && !measured && run.Beats(run.GPU) {
			run.GPU, _, err = gpubench.Tables(ctx, s.Machine, device.Name(), true) // those of a busy GPU are too slow
		}
		return err
	}
	return cmp.Or(body(), driver.Close())
}

// listedRanks is how many ranks get a line each without --verbose.
const listedRanks = 8

// OnRanks starts MPI, and runs body on rank 0 with the settings' factors spread over all.
func (s *Settings) OnRanks(ctx context.Context, body func() error) error {
	return cluster.Run(ctx, func(w *cluster.World) error {
		network, err := w.PingPong() // now, so that its buffers are gone before a factor needs the memory
		if err != nil {
			return err
		}
		s.backend, s.world = w.Backend(), (*ranks.World)(w)
		s.afterwards = func(_ context.Context, run *report.Run) error {
			usage, err := w.Usage()
			if err != nil {
				return err
			}
			run.Ranks = w.Size() // also of a factor that has stayed on rank 0
			run.Notef("MPI", "%s", w.Library())
			if rank := slices.IndexFunc(usage, func(u cluster.Usage) bool { return u.Threads > u.Processors }); rank >= 0 {
				u := usage[rank]
				run.Warnf("threads", "rank %d has %s for its %d threads; lower --threads or, as Open MPI binds each of one or two ranks to one core, "+
					"pass mpiexec --bind-to none or --map-by slot:PE=%[3]d", rank, english.Plural(u.Processors, "processor", ""), u.Threads)
			}
			for rank, u := range usage {
				run.PeakRSSBytes = max(run.PeakRSSBytes, u.PeakBytes)
				run.PerRank = append(run.PerRank, report.Rank{PeakRSSBytes: u.PeakBytes, SentMessages: new(u.Factor.Messages), SentBytes: new(u.Factor.Bytes)})
				if run.Verbose || len(usage) <= listedRanks {
					run.Notef(fmt.Sprint("  rank ", rank), "%s at its peak, sends %s", report.Bytes(u.PeakBytes), describeTraffic(u.Factor))
				}
			}
			run.Network = network
			return nil
		}
		return body()
	})
}

type world = ranks.World

func deal[T crs.Scalar](w *world, a *crs.Matrix[T], threads int) (*engine.Backend, error) {
	return ranks.Deal(w, a, threads)
}

// startGrace lets one rank print what all have met, before the exit of another makes the launcher end it.
const startGrace = 500 * time.Millisecond

// IsToldByAnother reports whether err is wrong usage, or a failure to start MPI, that another rank of this machine prints.
// It waits for that.
func IsToldByAnother(ctx context.Context, err error) bool {
	_, ofUsage := errors.AsType[*input.UsageError](err)
	if _, ofStart := errors.AsType[*mpi.StartError](err); !ofUsage && !ofStart || mpi.FirstOnMachine() {
		return false
	}
	select {
	case <-ctx.Done():
	case <-time.After(startGrace):
	}
	return true
}

func describeTraffic(t cluster.Traffic) string {
	return fmt.Sprintf("%s in %s", report.Bytes(t.Bytes), english.Plural(int(t.Messages), "message", ""))
}

// mpiBytes is what MPICH holds in a rank that talks through shared memory, as measured.
const mpiBytes = 24 << 20

// predictOnRanks is predict for a run of chol --mpi.
func predictOnRanks[T crs.Scalar](j *job, analysis *cholesky.Analysis, peakOfFirst func(factorBytes int64) int64) error {
	run, threads := j.run, cmp.Or(j.rankThreads(), max(1, j.Files.Threads/j.Ranks))
	prediction, err := ranks.Predict[T](analysis, j.Ranks, threads, true)
	if err != nil {
		return err
	}
	var total cluster.Traffic
	var peaks []int64
	for rank, s := range prediction.Shares {
		peak := programBytes + mpiBytes + s.Bytes
		if rank == 0 {
			peak = mpiBytes + peakOfFirst(s.Bytes)
		}
		peaks, total.Messages, total.Bytes = append(peaks, peak), total.Messages+s.Sent.Messages, total.Bytes+s.Sent.Bytes
		run.PerRank = append(run.PerRank, report.Rank{PredictedPeakBytes: peak, PredictedSentMessages: new(s.Sent.Messages),
			PredictedSentBytes: new(s.Sent.Bytes), PredictedWork: new(s.Work)})
	}
	run.Ranks = j.Ranks
	setPrediction(run, slices.Max(peaks), prediction.Seconds)
	run.Notef("predicted for", "%s of %s, each thread on a core of its own", english.Plural(j.Ranks, "rank", ""), english.Plural(threads, "thread", ""))
	run.Notef("predicted traffic", "%s to refactor", describeTraffic(total))
	listed := j.Ranks
	if !run.Verbose && listed > listedRanks {
		listed = 1
	}
	for rank, s := range prediction.Shares[:listed] {
		run.Notef(fmt.Sprint("  rank ", rank), "%s at its peak, %.1f%% of the work, sends %s", report.Bytes(peaks[rank]), 100*s.Work, describeTraffic(s.Sent))
	}
	if others := peaks[listed:]; len(others) > 0 {
		run.Notef("  other ranks", "%s to %s at their peaks; --verbose lists them", report.Bytes(slices.Min(others)), report.Bytes(slices.Max(others)))
	}
	return nil
}
