//go:build !static

package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/perf"
)

// cholOnRanks is cholOnCPU for --mpi.
func cholOnRanks[T crs.Scalar](ctx context.Context, j *job[T]) (err error) {
	var f *cluster.Factor[T]
	defer func() {
		if f != nil {
			err = cmp.Or(err, f.Close())
		}
	}()
	if err := j.factor(ctx, func(ctx context.Context) (err error) {
		f, err = cluster.Factorize(ctx, j.world, j.matrix,
			cluster.WithAnalysis(j.analysis), cluster.WithThreads(j.rankThreads), cluster.WithMaxMemory(int64(j.flags.maxMemory)))
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) }); err != nil {
		return err
	}
	solver := &watchedSolver[T]{Factor: f, world: j.world}
	if err := j.solve(ctx, solver); err != nil {
		return err
	}
	if err := j.run.Extend(ctx, "check", func(context.Context) error { return j.inspect(f) }); err != nil {
		return err
	}
	usage, err := j.world.Usage()
	if err != nil {
		return err
	}
	network, err := j.world.PingPong()
	countFactor[T](j)
	noteRanks(j.run, j.world.Library(), usage, j.verbose)
	boundOnRanks(j.run, solver.usage, network, factorWork[T](j.analysis), solveWork[T](j.analysis.Len(), j.analysis.NNZ(), j.b.Cols))
	return err
}

// A watchedSolver keeps the traffic of the solve phase, before refinement or --cond solves again.
type watchedSolver[T crs.Scalar] struct {
	*cluster.Factor[T]
	world *cluster.World
	usage []cluster.Usage
}

func (s *watchedSolver[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (r cholesky.Refinement, err error) {
	if s.usage == nil {
		if s.usage, err = s.world.Usage(); err != nil {
			return r, err
		}
	}
	return s.Factor.Refine(ctx, x, b, maxSteps)
}

// listedRanks is how many ranks get a line each without --verbose.
const listedRanks = 8

func noteRanks(run *report.Run, library string, usage []cluster.Usage, verbose bool) {
	run.Ranks, run.Threads = len(usage), usage[0].Threads
	run.Notef("MPI", "%s", library)
	for rank, u := range usage {
		run.PeakRSSBytes = max(run.PeakRSSBytes, u.PeakBytes)
		run.PerRank = append(run.PerRank, report.Rank{PeakRSSBytes: u.PeakBytes, SentMessages: new(u.Factor.Messages), SentBytes: new(u.Factor.Bytes)})
		if verbose || len(usage) <= listedRanks {
			run.Notef(fmt.Sprint("  rank ", rank), "%s at its peak, sends %s", report.Bytes(u.PeakBytes), describeTraffic(u.Factor))
		}
	}
}

func describeTraffic(t cluster.Traffic) string {
	return fmt.Sprintf("%s in %s", report.Bytes(t.Bytes), english.Plural(int(t.Messages), "message", ""))
}

// boundOnRanks bounds each spread phase by an equal share of its work on one rank's threads, or by the messages of the
// busiest sender if they take longer: the two overlap.
func boundOnRanks(run *report.Run, usage []cluster.Usage, network perf.Table, factor, solve perf.Work) {
	run.Predict = func(m *perf.Model) error {
		for name, work := range map[string]perf.Work{"factor": factor, "refactor": factor, "solve": solve} {
			phase := run.Find(name)
			if phase == nil {
				continue
			}
			bound, err := m.Bound(shareOf(work, float64(run.Ranks), float64(run.Threads)/float64(m.Threads)))
			if err != nil {
				return err
			}
			for _, u := range usage {
				sent := u.Factor
				if name == "solve" {
					sent = u.Solve
				}
				if seconds := leastSeconds(sent, network); seconds > bound.Seconds {
					bound.Seconds, bound.Limit = seconds, perf.Latency
				}
			}
			phase.SetBound(bound.Seconds, bound.Limit)
		}
		return nil
	}
}

// shareOf divides work among ranks that each have a fraction of the model's cores, and perhaps all of its memory's speed.
func shareOf(w perf.Work, ranks, cores float64) perf.Work {
	share := perf.Work{Flops: w.Flops / ranks / cores, Single: w.Single, Launches: 1}
	for _, t := range w.Traffic {
		share.Traffic = append(share.Traffic, perf.Traffic{Read: t.Read / ranks, Written: t.Written / ranks, Footprint: t.Footprint / ranks})
	}
	return share
}

// leastSeconds is one latency, and all bytes at the best rate of a ping-pong table.
func leastSeconds(t cluster.Traffic, network perf.Table) float64 {
	if t.Messages == 0 || len(network) == 0 {
		return 0
	}
	latency, perByte := network[0].Seconds, network[0].Seconds
	for _, p := range network {
		latency, perByte = min(latency, p.Seconds), min(perByte, p.Seconds/float64(p.Size))
	}
	return latency + perByte*float64(t.Bytes)
}
