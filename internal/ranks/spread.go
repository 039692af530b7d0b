package ranks

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/perf"
)

// Backend returns the job as a place to factor.
func (w *World) Backend() engine.Backend { return w.backend(0) }

// backend is for the scattered matrix of a number, or for whole ones if that is zero.
func (w *World) backend(matrix int) engine.Backend {
	c := command{Op: opCreate, name: name{Matrix: matrix}}
	return engine.Backend{Float32: newCholesky[float32](w, c), Float64: newCholesky[float64](w, c), Complex64: newCholesky[complex64](w, c), Complex128: newCholesky[complex128](w, c),
		Pivoting: []any{newPivoted[float32](w, c), newPivoted[float64](w, c), newPivoted[complex64](w, c), newPivoted[complex128](w, c)}, Orders: w.orders}
}

// A spread is rank 0's hold on a factor of any method. Its calls take turns in the world.
type spread[T crs.Scalar] struct {
	world              *World
	tree               *symbolic.Tree
	id, threads, width int
	part               *part[T] // nil once closed
	planned            []int32  // the rows of the pivots before any pivoting, listed by ranks
	opened             bool     // the ranks have the doors of the latest pivots and scales
	// The most bytes that a rank has sent in the latest factorization, and in the latest solve by its columns.
	factorSent atomic.Int64
	solveSent  sync.Map
}

// largeBytes make a part worth a collection before it is first touched.
const largeBytes = 32 << 20

// create refuses the factor before any rank has allocated, or else gives each its part. That of rank 0 is own's.
func (s *spread[T]) create(w *World, p *part[T], own method, a *symbolic.Analysis, c command, limits engine.Limits, signs []int8) error {
	s.world, s.tree, p.rank = w, a.Tree(), &w.rank
	kernels, err := kernel.For[T]()
	if err != nil {
		return err
	}
	var o outcome
	if err := w.do(func() error {
		states, err := w.takeCensus()
		if err != nil {
			return err
		}
		s.threads = threadsOf(limits.Threads, states)
		m := supernodal.NewMapping(supernodal.NewLayout(s.tree, kernels.Lanes), w.Size())
		assigner := definite.NewAssigner(m)
		shares := sharesOf[T](m, assigner.Loads, a.Entries(), p.valueEnds(c), s.threads, c.Form.Sides())
		if err := cmp.Or(checkKernels(states), checkMemory(states, shares, max(0, limits.MaxMemory))); err != nil {
			return err
		}
		w.factors++
		s.id, s.part = w.factors, p
		c.Factor, c.Type, c.Threads, c.Rows, c.MaxMemory = s.id, factorfile.TypeOf[T](), s.threads, len(s.tree.Perm), limits.MaxMemory
		c.Large = shares[0].Bytes > largeBytes
		if err := w.command(c); err != nil {
			return err
		}
		s.listPlanned(m)
		share, err := p.deal(m, assigner, a.Entries(), signs)
		if c.Matrix > 0 { // and so the analysis is this engine's alone
			a.Strip()
			*a.Pattern() = crs.Pattern{}
		}
		if err == nil {
			o, err = w.build(own, c, share)
		}
		return err
	}); err != nil {
		return err
	}
	if s.width = o.Columns; o.Failure != noFailure {
		return cmp.Or(s.Close(), o.err())
	}
	return nil
}

func (s *spread[T]) listPlanned(m *supernodal.Mapping) {
	s.planned = make([]int32, 0, len(m.Perm))
	for rank := range int32(m.Ranks) {
		m.Pivots(rank, func(lo, hi int32) { s.planned = append(s.planned, m.Perm[lo:hi]...) })
		s.part.ends = append(s.part.ends, len(s.planned))
	}
}

// together has the other ranks take a step with this one. One that is cut short on any rank is cancelled.
func (s *spread[T]) together(ctx context.Context, c command, step func(command) (outcome, error)) (o outcome, err error) {
	c.Factor = s.id
	err = s.world.do(func() (err error) {
		if err = s.world.command(c); err == nil {
			o, err = step(c)
		}
		return err
	})
	if err == nil && o.Cancelled {
		err = cmp.Or(ctx.Err(), context.Canceled)
	}
	return o, cmp.Or(err, o.err())
}

func (s *spread[T]) solve(ctx context.Context, x, b end[T], fromTwin bool) (finite bool, err error) {
	if b.Rows == 0 {
		return true, nil
	}
	o, err := s.together(ctx, command{Op: opSolve, Columns: b.Cols, Width: s.width, FromTwin: fromTwin}, func(c command) (outcome, error) { return s.part.solve(ctx, c, x, b) })
	s.solveSent.Store(b.Cols, o.Sent)
	return vectors.CheckFinite(x.Dense) == nil, err
}

// Describe adds the place to a summary.
func (s *spread[T]) Describe(summary *factor.Summary) {
	summary.Ranks, summary.Threads = s.world.Size(), s.threads
}

// Close frees the factor on all ranks.
func (s *spread[T]) Close() error {
	if s.part == nil {
		return nil
	}
	s.part, s.planned = nil, nil
	_, err := s.together(context.Background(), command{Op: opClose}, func(command) (outcome, error) {
		if s.world.direct != nil && s.world.direct.number() == s.id {
			s.world.direct = nil
		}
		return sound(), nil
	})
	return err
}

// Locate bounds work by an equal share of it on one rank's threads, or by the messages of the busiest sender if they take
// longer: the two overlap. The model's ping-pong table stands for the network.
func (s *spread[T]) Locate(work engine.Work, phase engine.Phase, columns int) engine.Work {
	sent, ranks, threads := s.factorSent.Load(), float64(s.world.Size()), float64(s.threads)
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
