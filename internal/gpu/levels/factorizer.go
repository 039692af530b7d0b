package levels

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Limits are those of a factor on a device.
type Limits struct {
	// Memory bounds its bytes on the device and the host together, and Device those on the device. Zero is all that is free.
	Memory, Device int64
	// SegmentFlops are done between two looks at the context.
	SegmentFlops float64
}

// A Factorizer has the methods of a [frontal.Remote] that compute. Its calls take turns with all others on the device.
type Factorizer[T crs.Scalar] struct {
	schedule
	machine Machine[T]
	options frontal.Options
	perm    []int32
	entries int64 // the values that it reads lie among so many
	closed  bool

	scaling           int64 // the number of the one that the device has, or -1
	order             []int32
	inverse, coupling []T
	reached           []float64
}

// New copies the structure of a factor to a machine, which it then owns, or gives a [*crs.LimitError].
func New[T crs.Scalar](m Machine[T], a *symbolic.Analysis, o frontal.Options, limits Limits) (*Factorizer[T], error) {
	t := a.Tree()
	n, entries := int64(len(t.Perm)), int64(a.Pattern().NNZ())
	if o.Form == frontal.General { // a block of LU names the values of the whole matrix
		for _, e := range a.Entries().List {
			entries = max(entries, int64(e.Source)+1)
		}
	}
	columns := make(chan []int32, 1)
	go func() { columns <- t.Columns() }()
	f := &Factorizer[T]{machine: m, options: o, perm: t.Perm, scaling: -1, inverse: memory.Raw[T](int(n))}
	r := &f.arrays
	*r = Arrays{Regularization: o.Regularization, Floor: o.Floor, N: n, Form: int32(o.Form)}
	f.space = space{Memory: m, element: int64(scalar.Size[T]()), sides: int64(r.Sides()), limit: limits.Memory, sharedBytes: m.SharedBytes()}
	f.launch, f.prepare, f.segmentFlops, f.entries, f.order = m.Launch, m.Prepare, limits.SegmentFlops, entries, memory.Raw[int32](int(f.sides*n))
	if r.isSymmetric() {
		f.coupling = memory.Raw[T](int(n))
	}
	if o.Signs != nil {
		f.reached = memory.Raw[float64](int(n))
	}
	if err := m.Do(func() { f.room = m.Room() }); err != nil {
		return nil, err
	}
	if limits.Device > 0 {
		f.room = min(f.room, limits.Device)
	}
	f.layLevels(t)
	parts := []cuda.Part{
		cuda.CopyOf(&r.Rel, t.Rel), cuda.CopyOf(&r.Columns, <-columns), cuda.CopyOf(&r.Perm, t.Perm), cuda.CopyOf(&r.Signs, o.Signs),
		cuda.CopyOf(&r.EntryStart, a.Entries().Start), cuda.CopyOf(&r.Entries, a.Entries().List),
		{At: &r.Fronts, Bytes: cuda.Bytes(f.fronts)}, {At: &r.Taken, Bytes: cuda.Bytes(f.taken)}, {At: &r.Done, Bytes: cuda.Bytes(f.taken)},
		{At: &r.Children, Bytes: cuda.Bytes(f.children)}, {At: &r.Status, Bytes: int64(unsafe.Sizeof(f.status))},
		{At: &r.Values, Bytes: f.element * entries}, {At: &r.Powers, Bytes: 2 * entries}, {At: &r.Scales, Bytes: 8 * f.sides * n},
		{At: &r.Inverse, Bytes: f.element * n}, {At: &r.Coupling, Bytes: f.element * n},
		{At: &r.Reached, Bytes: cuda.Bytes(f.reached)}, {At: &r.Pivots, Bytes: cuda.Bytes(f.order)},
	}
	if err := m.Do(func() {
		if !m.Fail(f.expect(t, cuda.Total(parts))) {
			cuda.Lay(parts, f.allocate(cuda.Total(parts)), m.Upload)
			f.grow(&f.index, f.index.expected)
			f.grow(&f.squares, f.squares.expected)
		}
		if m.Fail(nil) {
			m.Release()
		}
	}); err != nil {
		return nil, err
	}
	if o.Signs == nil {
		r.Signs = 0
	}
	return f, nil
}

func (f *Factorizer[T]) do(body func()) error {
	return f.Do(func() {
		if f.closed {
			f.Fail(factor.ErrClosed)
			return
		}
		body()
	})
}

// Attempt is that of a [frontal.Remote].
func (f *Factorizer[T]) Attempt(ctx context.Context, t frontal.Trial[T]) (p frontal.Pivots[T], err error) {
	r := &f.arrays
	r.Limit = min(1/t.Threshold, math.MaxFloat32)
	if err := f.do(func() {
		f.Fail(ctx.Err())
		f.Upload(r.Values, memory.Bytes(t.Values[:f.entries]))
		f.putScaling(t)
		f.run(ctx, t.Patience)
	}); err != nil {
		return p, err
	}
	p = frontal.Pivots[T]{Outcome: frontal.Outcome{WrongRow: -1, Delays: int(f.delays)}, Added: int64(min(f.added, frontal.MaxFlops)),
		Columns: f.order[:r.N], Rows: f.order[r.N:], Inverse: f.inverse, Coupling: f.coupling, Stored: f.stored,
		Least: math.Float64frombits(f.status.Least), Most: math.Float64frombits(f.status.Most)}
	switch pivotless := int(r.N) - int(f.pivots); {
	case pivotless > 0 && r.isSymmetric(): // the largest entry off the diagonal of a finite matrix always yields a pivot
		return p, frontal.ErrOverflow
	case pivotless > 0:
		p.Zeros, p.Rows, p.Columns = pivotless, nil, nil
	case r.isSymmetric():
		if p.Zeros = int(f.status.Zeros); f.status.Doubtful != 0 {
			err = f.judgeSigns(&p.Outcome, t.Columns)
		}
	}
	return p, err
}

// Fetch is that of a [frontal.Keeper].
func (f *Factorizer[T]) Fetch() error {
	return f.do(func() {
		f.Get(memory.Bytes(f.order), f.arrays.Pivots)
		f.Get(memory.Bytes(f.inverse), f.arrays.Inverse)
		f.Get(memory.Bytes(f.coupling), f.arrays.Coupling)
	})
}

// putScaling copies it if it has changed.
func (f *Factorizer[T]) putScaling(t frontal.Trial[T]) {
	if f.scaling == t.Scaling {
		return
	}
	f.Put(f.arrays.Powers, memory.Bytes(t.Powers[:f.entries]))
	for side, scale := range [][]float64{t.Columns, t.Rows}[:f.sides] {
		f.Put(cuda.At[float64](f.arrays.Scales, int64(side)*f.arrays.N), memory.Bytes(scale))
	}
	if f.scaling = t.Scaling; f.Fail(nil) {
		f.scaling = -1
	}
}

// judgeSigns counts the pivots that were replaced, and finds the first that is wrong.
func (f *Factorizer[T]) judgeSigns(o *frontal.Outcome, scales []float64) error {
	reached, err := f.Reached()
	if err != nil {
		return err
	}
	for label, d := range reached {
		row := f.perm[label]
		scale := scales[row]
		switch _, fate := f.options.SignedPivot(row, scale, d); {
		case fate == frontal.Replaced:
			o.Replaced++
		case fate == frontal.Wrong && o.WrongRow < 0:
			o.WrongRow, o.WrongPivot = int(row), d/scale/scale
		case !(math.Abs(d) <= math.MaxFloat64) && o.WrongRow < 0:
			return frontal.ErrOverflow
		}
	}
	return nil
}

// Reached returns, if there are signs, what was left of each diagonal entry when its turn came, in the analysis's order.
func (f *Factorizer[T]) Reached() ([]float64, error) {
	return f.reached, f.do(func() { f.Get(memory.Bytes(f.reached), f.arrays.Reached) })
}

// Spilled returns the bytes of the factor that are on the host.
func (f *Factorizer[T]) Spilled() int64 { return f.spilled }

// Solve is that of a [frontal.Remote].
func (f *Factorizer[T]) Solve(ctx context.Context, x, b crs.Dense[T], s frontal.System) (finite bool, err error) {
	err = f.do(func() { finite = f.machine.Solve(ctx, f.arraysFor(s), f.sweeps, x, b) })
	return finite, err
}

// Renumber has solves take row i of A as rows[i] of the right-hand sides, and column j as columns[j] of the solutions.
func (f *Factorizer[T]) Renumber(rows, columns []int32) error {
	return f.do(func() {
		f.arrays.Places = f.allocate(cuda.Bytes(rows) + cuda.Bytes(columns))
		f.Upload(f.arrays.Places, memory.Bytes(slices.Concat(columns, rows)))
	})
}

// Lend runs body on the device, with the arrays of a plain solve.
func (f *Factorizer[T]) Lend(body func(Arrays, rounds.Sweeps)) error {
	return f.do(func() { body(f.arraysFor(frontal.Unscaled), f.sweeps) })
}

func (f *Factorizer[T]) arraysFor(s frontal.System) Arrays {
	r := f.arrays
	if s == frontal.Probed {
		r.Probed = 1
	}
	if s == frontal.Unscaled { // LU has factored the transpose
		r.Side = r.Sides() - 1
	}
	return r
}

// Close returns the memory. It does nothing if the factor or its device is closed.
func (f *Factorizer[T]) Close() error {
	return cuda.UnlessClosed(f.do(func() {
		f.Release()
		f.closed = true
	}))
}
