// Package gpu is an NVIDIA GPU as a back end of the life cycle. Real Cholesky runs the fixed plans of package rounds,
// and all else the pivoting ones of package levels.
package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Device is an open GPU.
type Device struct {
	// Driver is nil in tests, where the same plans run in plain loops on the host.
	Driver *cuda.Device
	Tuning rounds.Tuning
	// Memory, if positive, is the most of the device's that one factor takes.
	Memory int64

	reportedSetup atomic.Int64 // by earlier factors
}

// Backend returns the device as a place to factor.
func (d *Device) Backend() engine.Backend {
	b := engine.Backend{Float32: builder(d, newReal[float32]), Float64: builder(d, newReal[float64]),
		Complex64: builder(d, newUnpivoted[complex64]), Complex128: builder(d, newUnpivoted[complex128]),
		Pivoting: []any{pivoting[float32](d), pivoting[float64](d), pivoting[complex64](d), pivoting[complex128](d)},
		Offloads: true, Orders: wish.Accelerated}
	if d.Driver != nil {
		b.Stage = d.Driver.Stage
		b.NewSplitter = func() engine.Splitter { return &transfers{device: d, last: d.Driver.Transfers()} }
	}
	return b
}

// Name returns the driver's for the GPU, or "" if there is none.
func (d *Device) Name() string {
	if d.Driver == nil || d.Driver.Wait() != nil {
		return ""
	}
	return d.Driver.Name
}

// A runner computes a Cholesky factor: a planned, a rounds.Host, or an unpivoted.
type runner[T crs.Scalar] interface {
	Factor(ctx context.Context, values []T) (failed int, err error)
	Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error)
	// Pivots returns what was left of each diagonal entry when its turn came, in a list that the next call overwrites.
	Pivots() ([]float64, error)
	Close() error
}

// A resident is the engine of a factor that lives on a device.
type resident[T crs.Scalar] struct {
	engine.Counts[T]
	runner[T]
	name    string
	threads int
	tree    *symbolic.Tree
	matrix  refine.System[T]

	reading sync.Mutex // of the pivots
	turns   []int32    // by rows; nil until a summary
}

func builder[T crs.Scalar](d *Device, newRunner func(*Device, *symbolic.Analysis, engine.Limits) (runner[T], error)) engine.Builder[T] {
	return func(a *symbolic.Analysis, limits engine.Limits) (engine.Engine[T], error) {
		r, err := newRunner(d, a, limits)
		return &resident[T]{Counts: engine.CountsOf[T](a), runner: r, name: d.Name(), tree: a.Tree(), threads: limits.Threads}, err
	}
}

// newReal takes the fixed plan, unless the device cannot hold all of that.
func newReal[T scalar.Real](d *Device, a *symbolic.Analysis, limits engine.Limits) (runner[T], error) {
	if d.Memory > 0 && gpufactor.Bytes[T](a) > d.Memory {
		return newUnpivoted[T](d, a, limits)
	}
	if d.Driver == nil {
		return rounds.NewHost[T](rounds.New(a, d.Tuning), a), nil
	}
	e, err := gpufactor.New[T](d.Driver, a, d.Tuning, limits.MaxMemory)
	if over, ok := errors.AsType[*crs.LimitError](err); ok && (limits.MaxMemory <= 0 || over.Available < limits.MaxMemory) {
		return newUnpivoted[T](d, a, limits)
	}
	if err != nil {
		return nil, err
	}
	return planned[T]{e, d.newRefinery(a.Pattern(), refine.Form{Hermitian: true, Triangle: a.Triangle()}, limits, e.Lend)}, nil
}

// planned is the runner of a fixed plan on a GPU.
type planned[T scalar.Real] struct {
	*gpufactor.Engine[T]
	refinery *gpufactor.Refinery
}

func (p planned[T]) Factor(ctx context.Context, values []T) (failed int, err error) {
	p.refinery.Forget()
	return p.Engine.Factor(ctx, values)
}

func (p planned[T]) Polishers() []any { return gpufactor.Polishers[T](p.refinery) }
func (p planned[T]) Close() error     { return cmp.Or(p.refinery.Close(), p.Engine.Close()) }

// Polishers is that of an [engine.Polished].
func (r *resident[T]) Polishers() []any {
	if runner, ok := r.runner.(engine.Polished); ok {
		return runner.Polishers()
	}
	return nil
}

func (r *resident[T]) Factor(ctx context.Context, a refine.System[T]) error {
	failed, err := r.runner.Factor(ctx, a.Matrix.Values())
	if r.matrix = a; err != nil || failed < 0 {
		return err
	}
	pivots, err := r.Pivots()
	if err != nil {
		return err
	}
	return &factor.NotPositiveDefiniteError{Row: int(r.tree.Perm[failed]), Pivot: pivots[failed]}
}

func (r *resident[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	return engine.Finite(r.runner.Solve(ctx, x, b))
}

const pivotsPerTask = 1 << 14

// Summary goes by the rows of the matrix, on all threads: mixed precision asks after each factorization.
func (r *resident[T]) Summary() (s factor.Summary, err error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	pivots, err := r.Pivots()
	if err != nil {
		return s, err
	}
	if r.turns == nil {
		r.turns = graph.Inverse(r.tree.Perm)
	}
	parts := make([]factor.Summary, len(pivots)/pivotsPerTask+1)
	parts[0].SmallestPivot = factor.Pivot{Row: -1, Ratio: 1}
	task.Chunks(r.threads, len(pivots), pivotsPerTask, func(_, lo, hi int) {
		var part factor.Summary
		for row := lo; row < hi; row++ {
			value := pivots[r.turns[row]]
			if ratio := value / r.matrix.Diagonal(row); row == lo || ratio < part.SmallestPivot.Ratio {
				part.SmallestPivot = factor.Pivot{Row: row, Value: value, Ratio: ratio}
			}
			part.LogDet += math.Log(value)
		}
		parts[lo/pivotsPerTask] = part
	})
	s = factor.Summary{Method: factor.Cholesky, NNZ: r.NNZ, Flops: r.Flops, SmallestPivot: parts[0].SmallestPivot,
		Inertia: factor.Inertia{Positive: r.Rows}, Pivoting: factor.Pivoting{Stored: int64(r.tree.Entries())}}
	for _, part := range parts[:(len(pivots)+pivotsPerTask-1)/pivotsPerTask] {
		if s.LogDet += part.LogDet; part.SmallestPivot.Ratio < s.SmallestPivot.Ratio {
			s.SmallestPivot = part.SmallestPivot
		}
	}
	s.SmallestPivot.Tiny = engine.IsTiny[T](s.SmallestPivot, r.Rows)
	if u, ok := r.runner.(unpivoted[T]); ok {
		s.HostBytes = u.Spilled()
	}
	s.Device = r.name
	return s, nil
}

var errNoTables = fmt.Errorf("%w: the model has none of a GPU; tacho perf --device cuda -o FILE saves one that has", perf.ErrEmptyTable)

func (r *resident[T]) Work(phase engine.Phase, columns int) engine.Work {
	return locate(r.Counts.Work(phase, columns))
}

// locate has work bounded by the tables of the model's device.
func locate(work engine.Work) engine.Work {
	work.Elsewhere = func(m *perf.Model, w perf.Work) (perf.Bound, error) {
		if m == nil || m.Device == nil {
			return perf.Bound{}, errNoTables
		}
		return Floor(m.Device).Bound(w)
	}
	return work
}

// Floor returns the model that bounds work on a device: that of its corrected STREAM tables. A launch takes as long as
// streaming the whole cache, so the raw tables would hide how fast that is.
func Floor(d *perf.Device) *perf.Model {
	raw, m := d.Model(), d.Model()
	for stream, table := range map[perf.Stream]*perf.Table{perf.Copy: &m.Copy, perf.Add: &m.Add, perf.Read: &m.Read, perf.Write: &m.Write} {
		*table, _ = raw.Corrected(stream) // an error leaves the table empty, which a bound reports
	}
	return m
}

// RepeatedCopies names the step that holds the copies of a refactorization, or of a solve after the first.
const RepeatedCopies = "copies, not in the phase"

// transfers takes the copies out of a factor's phases. Those that the first answer needs, with the part of the device's
// setup that no earlier factor has reported, are the transfer phase.
type transfers struct {
	device *Device

	mu                   sync.Mutex
	last                 cuda.Transfers
	uploaded, downloaded float64
	solved               bool
}

func (t *transfers) Split(lap engine.Lap) (own engine.Lap, other *engine.Lap) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, last := t.device.Driver.Transfers(), t.last
	copying, repeated := now.Copying-last.Copying, !lap.Adds && (lap.Phase == engine.Refactoring || t.solved)
	t.last, t.solved, lap.Elapsed = now, t.solved || lap.Phase == engine.Solving, lap.Elapsed-copying-(now.Setup-last.Setup)
	if lap.Aside > 0 { // which has taken those out already
		lap.Elapsed += now.Judging - last.Judging
	}
	if repeated {
		lap.Steps = []engine.Step{{Name: RepeatedCopies, Seconds: copying.Seconds()}}
		return lap, nil
	}
	t.uploaded, t.downloaded = t.uploaded+float64(now.Uploaded-last.Uploaded), t.downloaded+float64(now.Downloaded-last.Downloaded)
	setup, up, down := now.Setup-time.Duration(t.device.reportedSetup.Swap(int64(now.Setup))), t.uploaded, t.downloaded
	work := engine.Work{Count: perf.Work{Traffic: []perf.Traffic{{Read: down, Written: up}}}, Elsewhere: func(m *perf.Model, _ perf.Work) (b perf.Bound, err error) {
		if m == nil || m.Device == nil {
			return b, errNoTables
		}
		b.Stream, err = m.Device.TransferBound(up, down)
		b.Seconds, b.Limit = b.Stream, perf.Memory
		return b, err
	}}
	return lap, &engine.Lap{Phase: engine.Transferring, Adds: true, Elapsed: setup + copying, Counter: work,
		Steps: []engine.Step{{Name: "context and kernels", Seconds: setup.Seconds()}, {Name: "copies", Seconds: copying.Seconds()}}}
}
