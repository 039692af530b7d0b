package incomplete

import (
	"context"
	"math"
	"sort"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// A shift s factors A + s diag(A). The smaller it is, the better the preconditioner, so it starts low.
	firstShift, shiftGrowth = 1e-3, 2
	// leastPivot, in units of roundoff of the diagonal entry, is what rounding alone can leave of a zero pivot.
	leastPivot = 100
	// rowsPerLoad keeps the values in the cache between their clearing and their filling.
	rowsPerLoad = 2048
)

// A Factor is the values of U. A run must not overlap any other use.
type Factor[T scalar.Number] struct {
	*Analysis
	Solver *sparseblock.Solver[T]

	columns     []int32
	values      []T
	leastPivots []float64
	workers     []worker[T]
	serial      bool
	isComplex   bool
	leastRatio  float64

	// The state of a run.
	input       []T
	firstBroken atomic.Int32
}

// FactorBytes returns the memory that [NewFactor] and its runs take.
func FactorBytes[T scalar.Number](a *Analysis, threads int) int64 {
	return int64(len(a.layout.Columns)+a.workers(threads)*a.layout.Len())*int64(scalar.Size[T]()) + 8*int64(a.layout.Len())
}

// NewFactor allocates a factor. A serial one ignores the blocks and the threads.
func NewFactor[T scalar.Number](a *Analysis, threads int, serial bool) *Factor[T] {
	if serial {
		threads = 1
	}
	f := &Factor[T]{Analysis: a, values: memory.Uninitialized[T](len(a.layout.Columns)), workers: make([]worker[T], a.workers(threads)),
		columns: a.layout.Columns, leastPivots: make([]float64, a.layout.Len()), serial: serial, isComplex: scalar.IsComplex[T]()}
	f.Solver = &sparseblock.Solver[T]{Layout: a.layout, Values: f.values, Perm: a.perm, Threads: threads}
	if !a.complete {
		f.leastRatio = leastPivot * scalar.Roundoff[T]()
	}
	return f
}

// A Breakdown is the first pivot that failed.
type Breakdown struct {
	Row   int // in the caller's numbering
	Pivot float64
	// Indefinite says that no positive definite matrix could have failed so.
	Indefinite bool
}

// Run factors A's values, and returns the shift that it took. It tries none unless mayShift is set.
func (f *Factor[T]) Run(ctx context.Context, input []T, mayShift bool) (shift float64, broken *Breakdown, err error) {
	f.input = input
	defer func() { f.input = nil }()
	first, err := f.attempt(ctx, 0)
	if first == nil || err != nil {
		return 0, nil, err
	}
	if first.Indefinite = f.complete; first.Indefinite {
		return 0, first, nil
	}
	if proof := f.findIndefiniteMinor(); proof != nil {
		return 0, proof, nil
	}
	// Scaled to a unit diagonal, A now has no entry over 1. A shift of the longest row's length makes it
	// diagonally dominant, and then no pivot fails but by overflow.
	for shift = firstShift; mayShift && shift <= 2*shiftGrowth*float64(f.layout.Len()); shift *= shiftGrowth {
		if broken, err := f.attempt(ctx, shift); broken == nil || err != nil {
			return shift, nil, err
		}
	}
	return 0, first, nil
}

func (f *Factor[T]) attempt(ctx context.Context, shift float64) (*Breakdown, error) {
	n := int32(f.layout.Len())
	task.Chunks(len(f.workers), int(n), rowsPerLoad, func(_, lo, hi int) { f.load(lo, hi, shift) })
	f.firstBroken.Store(n)
	for i := range f.workers {
		f.workers[i] = worker[T]{Factor: f, ctx: ctx, dense: f.workers[i].dense, broken: n}
	}
	var err error
	if f.serial {
		f.worker(0).unblocked(0, n)
		err = ctx.Err()
	} else {
		err = f.plan.graph.Run(ctx, len(f.workers), task.BodyFunc(f.do))
	}
	var broken *Breakdown
	for i := range f.workers {
		w := &f.workers[i]
		if w.ctx = nil; w.broken < n && w.broken == f.firstBroken.Load() {
			broken = &Breakdown{Row: int(f.perm[w.broken]), Pivot: w.pivot}
		}
	}
	return broken, err
}

// load sets rows [lo, hi) to those of the shifted A. It is a pass of its own, as a loop without branches keeps
// many of these scattered reads in flight.
func (f *Factor[T]) load(lo, hi int, shift float64) {
	start, values, input := f.layout.Start, f.values, f.input
	before := func(at int) int {
		return sort.Search(len(f.placements), func(k int) bool { return f.placements[k].at >= at })
	}
	clear(values[start[lo]:start[hi]])
	for _, p := range f.placements[before(start[lo]):before(start[hi])] {
		values[p.at] = valueAt(input, p.source, f.isComplex)
	}
	growth := scalar.FromReal[T](1 + shift)
	for i := lo; i < hi; i++ {
		values[start[i]] *= growth
		f.leastPivots[i] = f.leastRatio * scalar.Re(values[start[i]])
	}
}

func (f *Factor[T]) worker(id int) *worker[T] {
	w := &f.workers[id]
	if w.dense == nil {
		w.dense = memory.Zeros[T](f.layout.Len())
	}
	return w
}

func (f *Factor[T]) do(id int, t int32) {
	switch s := f.plan.steps[t]; s.operation {
	case join:
	case blockRow:
		f.worker(id).unblocked(s.lo, s.hi)
	default:
		f.worker(id).byBlocks(s)
	}
}

// diagonal returns entry (i, i) of P A P'.
func (f *Factor[T]) diagonal(i int32) float64 {
	m := f.matrix
	if e := m.start[i] + int(m.lower[i]); e < m.start[i+1] && m.columns[e] == i {
		return scalar.Re(f.input[m.source[e]>>1])
	}
	return 0
}

// findIndefiniteMinor looks for a principal minor of one row, or else of two, that is not positive. No shift
// should hide that. It also finds whatever is not finite.
func (f *Factor[T]) findIndefiniteMinor() *Breakdown {
	m, n := f.matrix, int32(f.layout.Len())
	for i := range n {
		if d := f.diagonal(i); !(d > 0) || math.IsInf(d, 1) {
			return &Breakdown{int(f.perm[i]), d, true}
		}
	}
	for i := range n {
		for k, p := range m.row(i)[:m.lower[i]] {
			u := scalar.Abs(f.input[m.source[m.start[i]+k]>>1]) / math.Sqrt(f.diagonal(p))
			if pivot := f.diagonal(i) - u*u; !(pivot > 0) {
				return &Breakdown{int(f.perm[i]), pivot, true}
			}
		}
	}
	return nil
}

// Upper returns a copy of U's compressed rows.
func (f *Factor[T]) Upper() (start, columns []int, values []T) {
	l := f.layout
	columns, values = make([]int, len(l.Columns)), append([]T(nil), f.values...)
	for k, j := range l.Columns {
		columns[k] = int(j)
	}
	for _, diagonal := range l.Start[:l.Len()] {
		values[diagonal] = 1 / values[diagonal]
	}
	return append([]int(nil), l.Start...), columns, values
}
