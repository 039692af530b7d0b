// Package gpu is Cholesky on an NVIDIA GPU, as a back end of the life cycle.
package gpu

import (
	"context"
	"fmt"
	"math"
	"slices"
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
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// A Device is an open GPU.
type Device struct {
	// Driver is nil in tests, where the same plans run in plain loops on the host.
	Driver *cuda.Device
	Tuning rounds.Tuning

	reportedSetup atomic.Int64 // by earlier factors
}

// Backend returns the device as a place to factor.
func (d *Device) Backend() engine.Backend {
	b := engine.Backend{Takes: "a GPU takes only Cholesky, in float64 and float32", Float32: builder[float32](d), Float64: builder[float64](d), Offloads: true}
	if d.Driver != nil {
		b.NewSplitter = func() engine.Splitter { return &transfers{device: d, last: d.Driver.Transfers()} }
	}
	return b
}

// A runner runs a plan: a gpufactor.Engine, or a rounds.Host.
type runner[T scalar.Real] interface {
	Factor(ctx context.Context, values []T) (failed int, err error)
	Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error)
	Pivots() ([]T, error)
	Close() error
}

// A resident is the engine of a factor that lives on a device.
type resident[T scalar.Real] struct {
	engine.Counts[T]
	runner[T]
	name   string
	tree   *symbolic.Tree
	matrix refine.System[T]
}

func builder[T scalar.Real](d *Device) engine.Builder[T] {
	return func(a *symbolic.Analysis, limits engine.Limits) (_ engine.Engine[T], err error) {
		r := &resident[T]{Counts: engine.CountsOf[T](a), tree: a.Tree()}
		if d.Driver == nil {
			r.runner = rounds.NewHost[T](rounds.New(a, d.Tuning), a)
		} else {
			r.name = d.Driver.Name
			r.runner, err = gpufactor.New[T](d.Driver, a, d.Tuning, limits.MaxMemory)
		}
		return r, err
	}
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
	return &factor.NotPositiveDefiniteError{Row: int(r.tree.Perm[failed]), Pivot: float64(pivots[failed])}
}

func (r *resident[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	return engine.Finite(r.runner.Solve(ctx, x, b))
}

func (r *resident[T]) Summary() (s factor.Summary, err error) {
	pivots, err := r.Pivots()
	if err != nil {
		return s, err
	}
	reciprocals := make([]float64, len(pivots))
	for k, pivot := range pivots {
		reciprocals[k] = 1 / math.Sqrt(float64(pivot))
	}
	s = definite.Summarize(r.matrix, r.Counts, r.tree, slices.Values([][]float64{reciprocals}))
	s.Device = r.name
	return s, nil
}

var errNoTables = fmt.Errorf("%w: the model has none of a GPU; tacho perf --device cuda -o FILE saves one that has", perf.ErrEmptyTable)

// Work is bounded by the tables of the model's device.
func (r *resident[T]) Work(phase engine.Phase, columns int) engine.Work {
	work := r.Counts.Work(phase, columns)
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
