package ranks

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// Backend returns the job as a place to factor.
func (w *World) Backend() engine.Backend {
	return engine.Backend{Takes: "MPI takes only Cholesky", Float32: builder[float32](w), Float64: builder[float64](w),
		Complex64: builder[complex64](w), Complex128: builder[complex128](w)}
}

// A spread is rank 0's engine of a Cholesky factor on all ranks. Its calls take turns in the world.
type spread[T crs.Scalar] struct {
	engine.Counts[T]
	world       *World
	tree        *symbolic.Tree
	id, threads int
	part        *part[T] // nil once closed
	matrix      refine.System[T]
	// The most bytes that a rank has sent in the latest factorization, and in the latest solve by its columns.
	factorSent atomic.Int64
	solveSent  sync.Map
}

func builder[T crs.Scalar](w *World) engine.Builder[T] {
	return func(a *symbolic.Analysis, limits engine.Limits) (engine.Engine[T], error) {
		s := &spread[T]{Counts: engine.CountsOf[T](a), world: w, tree: a.Tree()}
		return s, w.do(func() error { return s.create(a.Entries(), limits) })
	}
}

// create refuses the factor before any rank has allocated, or else gives each its part.
func (s *spread[T]) create(entries *symbolic.Entries, limits engine.Limits) error {
	w := s.world
	kernels, err := kernel.For[T]()
	if err != nil {
		return err
	}
	states, err := w.takeCensus()
	if err != nil {
		return err
	}
	s.threads = task.Threads(cmp.Or(max(0, limits.Threads), fairThreads(states)))
	mapping := supernodal.NewMapping(supernodal.NewLayout(s.tree, kernels.Lanes), w.Size())
	if err := cmp.Or(checkKernels(states), checkMemory(states, Shares[T](mapping, entries, s.threads), max(0, limits.MaxMemory))); err != nil {
		return err
	}
	w.factors++
	s.id, s.part = w.factors, &part[T]{rank: &w.rank}
	if err := w.command(command{Op: opCreate, Factor: s.id, Type: factorfile.TypeOf[T](), Threads: s.threads}); err != nil {
		return err
	}
	return s.part.deal(mapping, kernels, entries, s.threads)
}

// together has the other ranks take a step with this one. One that is cut short on any rank is cancelled.
func (s *spread[T]) together(ctx context.Context, c command, step func() (outcome, error)) (o outcome, err error) {
	c.Factor = s.id
	err = s.world.do(func() (err error) {
		if err = s.world.command(c); err == nil {
			o, err = step()
		}
		return err
	})
	if err == nil && o.Cancelled {
		err = cmp.Or(ctx.Err(), context.Canceled)
	}
	return o, err
}

func (s *spread[T]) Factor(ctx context.Context, a refine.System[T]) error {
	o, err := s.together(ctx, command{Op: opFactor}, func() (outcome, error) { return s.part.factor(ctx, a.Matrix.Values()) })
	s.factorSent.Store(o.Sent)
	if s.matrix = a; err == nil && o.Pivot >= 0 {
		return &factor.NotPositiveDefiniteError{Row: int(s.tree.Perm[o.Pivot]), Pivot: o.Value}
	}
	return err
}

func (s *spread[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	if b.Rows == 0 {
		return nil
	}
	o, err := s.together(ctx, command{Op: opSolve, Columns: b.Cols}, func() (outcome, error) { return s.part.solve(ctx, x, b, b.Cols) })
	s.solveSent.Store(b.Cols, o.Sent)
	return engine.Finite(vectors.CheckFinite(x) == nil, err)
}

func (s *spread[T]) Summary() (summary factor.Summary, err error) {
	var reciprocals []T
	if _, err := s.together(context.Background(), command{Op: opDiagonal}, func() (_ outcome, err error) {
		reciprocals, err = s.part.reciprocals()
		return outcome{}, err
	}); err != nil {
		return summary, err
	}
	summary = definite.Summarize(s.matrix, s.Counts, s.tree, slices.Values([][]T{reciprocals}))
	summary.Ranks, summary.Threads = s.world.Size(), s.threads
	return summary, nil
}

// Close frees the factor on all ranks.
func (s *spread[T]) Close() error {
	if s.part == nil {
		return nil
	}
	s.part, s.matrix = nil, refine.System[T]{}
	_, err := s.together(context.Background(), command{Op: opClose}, func() (outcome, error) { return outcome{}, nil })
	return err
}

// Work is bounded by an equal share of it on one rank's threads, or by the messages of the busiest sender if they take
// longer: the two overlap. The model's ping-pong table stands for the network.
func (s *spread[T]) Work(phase engine.Phase, columns int) engine.Work {
	work, sent, ranks, threads := s.Counts.Work(phase, columns), s.factorSent.Load(), float64(s.world.Size()), float64(s.threads)
	if phase == engine.Solving {
		stored, _ := s.solveSent.Load(columns)
		sent, _ = stored.(int64)
	}
	work.Elsewhere = func(m *perf.Model, w perf.Work) (perf.Bound, error) {
		if m == nil {
			return m.Bound(w)
		}
		// A rank has a fraction of the model's cores, and perhaps all of its memory's speed.
		share := perf.Work{Flops: w.Flops / ranks * float64(m.Threads) / threads, Single: w.Single, Launches: 1}
		for _, t := range w.Traffic {
			share.Traffic = append(share.Traffic, perf.Traffic{Read: t.Read / ranks, Written: t.Written / ranks, Footprint: t.Footprint / ranks})
		}
		bound, err := m.Bound(share)
		if seconds := leastSeconds(sent, m.PingPong); seconds > bound.Seconds && ranks > 1 {
			bound.Seconds, bound.Limit = seconds, perf.Latency
		}
		return bound, err
	}
	return work
}

// leastSeconds is one latency, and all bytes at the best rate of a ping-pong table.
func leastSeconds(bytes int64, network perf.Table) float64 {
	if bytes == 0 || len(network) == 0 {
		return 0
	}
	latency, perByte := network[0].Seconds, network[0].Seconds
	for _, p := range network {
		latency, perByte = min(latency, p.Seconds), min(perByte, p.Seconds/float64(p.Size))
	}
	return latency + perByte*float64(bytes)
}
