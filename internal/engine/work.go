package engine

// The work of each phase, as docs/model.md gives it. Each count is one that no method avoids.

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// Work is the count of a phase.
type Work struct {
	Count perf.Work
	// Elsewhere bounds work that is not done on this process's threads. Otherwise it is nil.
	Elsewhere func(*perf.Model, perf.Work) (perf.Bound, error)
	// Turns says that the work goes through its data forward and backward in turn. See [Turning].
	Turns bool
	// Detail, if not nil, takes a pass over the factor's structure, and keeps that alive.
	Detail func() Detail
}

// A Detail is what is known of a phase beyond its count.
type Detail struct {
	// Effort is what was done, and Step what each step of refinement adds to that.
	Effort, Step Effort
	// Parts, if any, divide the count into pieces that cannot overlap.
	Parts []perf.Work
}

func (w Work) detail() Detail {
	if w.Detail == nil {
		return Detail{}
	}
	return w.Detail()
}

// Effort returns what was done.
func (w Work) Effort() Effort { return w.detail().Effort }

// Settled returns w with its detail worked out, so that it refers to nothing.
func (w Work) Settled() Work {
	d := w.detail()
	w.Detail = func() Detail { return d }
	return w
}

// With returns w with more that was done, and with so many steps of refinement.
func (w Work) With(more Effort, steps int) Work {
	if base := w; len(more) > 0 || steps > 0 {
		w.Detail = func() Detail {
			d := base.detail()
			if d.Effort = slices.Concat(d.Effort, more); steps > 0 {
				d.Effort = append(d.Effort, d.Step.Times(float64(steps))...)
			}
			return d
		}
	}
	return w
}

// Bound returns the least time that a model allows. All work takes at least one launch.
func (w Work) Bound(m *perf.Model) (perf.Bound, error) {
	if w.Count.Launches = max(w.Count.Launches, 1); w.Elsewhere != nil {
		return w.Elsewhere(m, w.Count)
	}
	if m == nil || len(m.DiskRead) == 0 || len(m.DiskWrite) == 0 { // the rest is still a floor
		w.Count.DiskRead, w.Count.DiskWritten = 0, 0
	}
	if w.Turns {
		w.Count = Turning(m, w.Count)
	}
	whole, err := m.Bound(w.Count)
	sum, limits := perf.Bound{Seconds: whole.Launch, Launch: whole.Launch, Limit: whole.Limit}, map[perf.Limit]float64{perf.Latency: whole.Launch}
	for _, part := range w.detail().Parts {
		b, partErr := m.Bound(part)
		sum.Seconds, sum.Compute, sum.Stream, err = sum.Seconds+b.Seconds, sum.Compute+b.Compute, sum.Stream+b.Stream, cmp.Or(err, partErr)
		limits[b.Limit] += b.Seconds
	}
	if err != nil || sum.Seconds <= whole.Seconds {
		return whole, err
	}
	sum.Limit = slices.MaxFunc([]perf.Limit{perf.Compute, perf.Memory, perf.Latency}, func(a, b perf.Limit) int { return cmp.Compare(limits[a], limits[b]) })
	return sum, nil
}

// Turning returns work whose passes each start where the last one ended, and so find a cache full of what they need.
// Of each working set, it moves to a smaller footprint the share that makes the bound least.
func Turning(m *perf.Model, w perf.Work) perf.Work {
	seconds := func(parts []perf.Traffic) float64 {
		b, _ := m.Bound(perf.Work{Traffic: parts}) // the caller's own bound reports any error
		return b.Seconds
	}
	sets := w.Traffic
	w.Traffic = nil
	for _, t := range sets {
		best, footprint := []perf.Traffic{t}, cmp.Or(t.Footprint, t.Read+t.Written)
		for cache := float64(1 << 15); cache < footprint && t.Random == 0; cache *= 2 {
			share := cache / footprint
			parts := []perf.Traffic{{Read: share * t.Read, Written: share * t.Written, Footprint: cache},
				{Read: (1 - share) * t.Read, Written: (1 - share) * t.Written, Footprint: footprint}}
			if seconds(parts) < seconds(best) {
				best = parts
			}
		}
		w.Traffic = append(w.Traffic, best...)
	}
	return w
}

// Work makes a count that is known its own [Counter].
func (w Work) Work(Phase, int) Work { return w }

// A Counter counts the work of a phase, for so many right-hand sides. It does so after Close too.
type Counter interface {
	Work(phase Phase, columns int) Work
}

// Arithmetic returns work in the type T, of which a complex multiply-add is four real ones.
func Arithmetic[T crs.Scalar](operations float64, traffic perf.Traffic) Work {
	if scalar.IsComplex[T]() {
		operations *= 4
	}
	return Work{Count: perf.Work{Flops: operations, Single: scalar.IsSingle[T](), Traffic: []perf.Traffic{traffic}}}
}

// Counts are the sizes of a complete factor of a Hermitian matrix, stored in the type T.
type Counts[T crs.Scalar] struct {
	Rows, Entries int // of one triangle of A
	NNZ           int64
	Flops         float64
	// Analyzed is the tree before any pivoting, or nil.
	Analyzed *symbolic.Tree
}

// CountsOf returns those of an analysis.
func CountsOf[T crs.Scalar](a *symbolic.Analysis) Counts[T] {
	nnz, flops := a.Counts()
	return Counts[T]{len(a.Tree().Perm) - int(a.Tree().Kept), a.Entries().Len(), nnz, flops, a.Tree()}
}

// Work counts a factorization or a solve.
func (c Counts[T]) Work(phase Phase, columns int) Work {
	size := float64(scalar.Size[T]())
	stored, block := float64(c.NNZ)*size, float64(c.Rows)*float64(columns)*size
	if phase != Solving {
		return Arithmetic[T](c.Flops, perf.Traffic{Read: float64(c.Entries) * size, Written: stored})
	}
	w := Arithmetic[T](float64(4*c.NNZ-2*int64(c.Rows))*float64(columns), perf.Traffic{Read: 2*stored + block, Written: block, Footprint: stored + 2*block})
	w.Turns = true
	return w
}
