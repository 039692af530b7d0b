package lu

import (
	"cmp"
	"context"
	"io"
	"math"
	"math/cmplx"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/circuit"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/steplist"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An Engine is an LU factorization on this process's threads.
type Engine[T crs.Scalar] struct {
	Store *steplist.Factor[T]

	analysis     *Analysis
	factorizer   *circuit.Factorizer[T] // nil for a factor that was loaded, whose Factor takes the matrix on trust
	fronts       []frontFactorizer[T]
	powers       []int16 // of their entries
	kept         []T     // the values that a confined analysis names
	turns        []int32 // of the rows, once some are to be refactored
	threshold    float64
	threads      int
	started      bool // a matrix has been given
	replays      bool // the last one was factored
	delays       int
	counts       counts
	circuitFlops float64
	searched     bool // the last matrix was given new pivots
}

// counts outlive the factor.
type counts struct {
	rows, entries int
	nnz           int64
	flops         float64
}

// New allocates what a factorization takes if each row gets the pivot that it prefers.
func New[T crs.Scalar](a *Analysis, threshold float64, limits engine.Limits) (*Engine[T], error) {
	return newEngine(a, threshold, limits, frontal.Place[T]{})
}

func newEngine[T crs.Scalar](a *Analysis, threshold float64, limits engine.Limits, place frontal.Place[T]) (*Engine[T], error) {
	kernels, err := kernel.For[T]()
	if err != nil {
		return nil, err
	}
	n, budget := len(a.Rows), frontal.NewBudget(limits)
	if err := budget.Plan(bytesBesideFronts[T](a, limits.Threads)); err != nil {
		return nil, err
	}
	e := &Engine[T]{Store: &steplist.Factor[T]{Columns: a.Columns, Ends: a.Ends}, analysis: a, threshold: threshold, threads: limits.Threads,
		kept: make([]T, len(a.kept)), counts: counts{n, a.Entries, a.NNZ, a.Flops}}
	for _, front := range a.fronts {
		f, err := placeOf(front, place).New(front.Analysis, kernels, frontal.Options{Form: frontal.General, Threads: limits.Threads}, budget)
		if err != nil {
			return nil, cmp.Or(err, e.Close())
		}
		if a.Changing && f.Remote == nil {
			f.Expect(nil)
		}
		e.fronts = append(e.fronts, frontFactorizer[T]{Factorizer: f, front: front, rowScale: memory.Raw[float64](len(front.Tree().Perm))})
		e.Store.Fronts = append(e.Store.Fronts, steplist.Front[T]{Part: front.part, Lo: front.lo})
		if i := len(e.fronts) - 1; f.Remote != nil {
			e.Store.Fronts[i].Elsewhere = e.fronts[i].solveRemotely
		}
	}
	if len(e.fronts) > 0 {
		e.powers = memory.Raw[int16](len(a.Slots))
	}
	e.Store.RowScale, e.Store.SlotScale = memory.Raw[float64](n), memory.Raw[float64](n)
	e.factorizer = circuit.New(&a.Plan, e.Store, threshold, limits.Threads, budget.Reserve)
	return e, nil
}

func bytesBesideFronts[T crs.Scalar](a *Analysis, threads int) int64 {
	return circuit.Bytes[T](&a.Plan, threads) + int64(len(a.Rows))*int64(16+scalar.Size[T]())
}

// Demand returns what the factor takes if its fronts are in a scratch file, with their blocks enlarged by a share.
func Demand[T crs.Scalar](a *Analysis, lanes, threads int, stretch float64) scratch.Demand {
	d := scratch.Demand{Fixed: bytesBesideFronts[T](a, threads)}
	d.Whole = d.Fixed
	for _, front := range a.fronts {
		d.Add(frontal.Demand[T](front.Analysis, lanes, frontal.Options{Form: frontal.General, Threads: threads}, stretch))
	}
	return d
}

// Over returns the engine of a factor that was loaded, of a matrix with so many entries.
func Over[T crs.Scalar](store *steplist.Factor[T], entries int, saved factorfile.Counts, threads int) *Engine[T] {
	return &Engine[T]{Store: store, threads: threads, delays: int(saved.Delays), counts: counts{len(store.Rows), entries, int64(saved.NNZ), saved.Flops}}
}

// Factor is that of an [engine.Engine]. It keeps the last pivots if all are safe, and otherwise scales and searches anew.
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	if e.factorizer == nil {
		return nil
	}
	values, err := e.valuesOf(a)
	if err != nil {
		return err
	}
	if e.searched = false; e.replays {
		e.replays, _ = e.factorizer.Replay(ctx, values) // its only error is the context's
		for i := range e.fronts {
			e.replays = e.replays && e.fronts[i].replay(ctx, values)
		}
		if e.keepFronts(); e.replays || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	s := e.analysis.scaling
	if e.started || s.rows == nil {
		task.Step(ctx, "scaling")
		if _, s, err = matchValues(ctx, a, nil, e.threads); err != nil {
			return err
		}
		task.Step(ctx, "pivots")
	}
	e.started, e.searched = true, true
	for k, j := range e.Store.Columns {
		e.Store.RowScale[k], e.Store.SlotScale[k] = power(s.rows[k]), power(s.columns[j])
	}
	if err := e.factorizer.Search(ctx, values); err != nil {
		return err
	}
	e.circuitFlops, _ = e.factorizer.Counts()
	e.counts.flops = e.circuitFlops
	e.counts.nnz = int64(e.counts.rows + e.Store.Len())
	for i := range e.fronts {
		f := &e.fronts[i]
		f.scale(e.analysis, e.Store, e.powers, e.threads)
		if err := f.search(ctx, values, e.threshold); err != nil {
			return err
		}
		if zeros := f.Outcome.Zeros; zeros > 0 {
			return &factor.SingularError{Rank: e.counts.rows - zeros, Inertia: factor.Inertia{Zero: zeros}}
		}
		e.counts.nnz, e.counts.flops = e.counts.nnz+f.nnz, e.counts.flops+f.flops
	}
	e.keepFronts()
	e.replays = true
	return nil
}

func (e *Engine[T]) keepFronts() {
	e.delays = 0
	for i, f := range e.fronts {
		e.Store.Fronts[i].Upper, e.delays = f.Factor, e.delays+f.Outcome.Delays
	}
}

// Solve is that of an [engine.Engine].
func (e *Engine[T]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	if op >= engine.Forward {
		return engine.ErrNoTriangle
	}
	return engine.Finite(e.Store.Solve(ctx, x, b, op == engine.Adjoint, e.threads))
}

// Summary is that of an [engine.Engine].
func (e *Engine[T]) Summary() (factor.Summary, error) {
	f, least := e.Store, factor.Pivot{Row: -1, Ratio: 1}
	var determinant scalar.Product
	for _, p := range f.EachPivot {
		if determinant.Divide(scalar.Complex(p.Inverse)); p.Applied != [2]float64{1, 1} {
			determinant.Divide(complex(p.Applied[0], 0))
			determinant.Divide(complex(p.Applied[1], 0))
		}
		size := 1 / scalar.Abs(p.Inverse)
		if ratio := size * p.RowScale * p.ColumnScale; ratio < least.Ratio || least.Row < 0 {
			least = factor.Pivot{Row: int(p.Row), Value: size / p.Applied[0] / p.Applied[1], Ratio: ratio}
		}
	}
	if least.Tiny = engine.IsTiny[T](least, len(f.Rows)); isOdd(f.RowsInOrder(), f.ColumnsInOrder()) {
		determinant.Divide(-1)
	}
	s := factor.Summary{Method: factor.LU, NNZ: e.counts.nnz, Flops: e.counts.flops, SmallestPivot: least,
		Pivoting: factor.Pivoting{Stored: f.Stored(), Delays: e.delays, Blocks: len(f.Ends)}}
	var direction complex128
	if s.LogDet, direction = determinant.Polar(); scalar.IsComplex[T]() {
		s.DeterminantPhase = cmplx.Phase(direction + 0)
	} else if s.DeterminantSign = int(math.Copysign(1, real(direction))); s.DeterminantSign < 0 {
		s.DeterminantPhase = math.Pi
	}
	if e.analysis != nil {
		s.Reason = e.analysis.Reason
	}
	return s, nil
}

// isOdd tells the parity of the permutation from rows to columns: a cycle takes one exchange fewer than it has members.
func isOdd(rows, columns []int32) (odd bool) {
	next := graph.Raw(len(rows))
	for slot, i := range rows {
		next[i] = columns[slot]
	}
	for i := range next {
		for j := next[i]; int(j) != i; j = next[i] {
			next[i], next[j], odd = next[j], j, !odd
		}
	}
	return odd
}

// Scale is that of a [refine.Scaler].
func (e *Engine[T]) Scale() []float64 { return e.Store.RowScale }

// ColumnScale is that of a [refine.ColumnScaler].
func (e *Engine[T]) ColumnScale() []float64 {
	scale := memory.Raw[float64](len(e.Store.Columns))
	for slot, j := range e.Store.Columns {
		scale[j] = e.Store.SlotScale[slot]
	}
	return scale
}

// Explicit returns the factor as matrices.
func (e *Engine[T]) Explicit() (l, u, below *crs.Matrix[T], err error) { return e.Store.Explicit() }

// Orders returns the rows and the columns of A in the order of those matrices, and where their diagonal blocks end.
func (e *Engine[T]) Orders() (rows, cols, blockEnds []int32) {
	return e.Store.RowsInOrder(), e.Store.ColumnsInOrder(), e.Store.Ends
}

// Save is that of an [engine.Saver].
func (e *Engine[T]) Save(ctx context.Context, w io.Writer, a factorfile.Source) error {
	return factorfile.WriteLU(ctx, w, a, e.Store, factorfile.Counts{NNZ: uint64(e.counts.nnz), Flops: e.counts.flops, Delays: uint64(e.delays)})
}

// Close drops the memory.
func (e *Engine[T]) Close() (err error) {
	if e.Store != nil {
		e.Store.Close()
	}
	for _, f := range e.fronts {
		f.Close()
		err = cmp.Or(err, f.CloseRemote())
	}
	e.Store, e.factorizer, e.fronts, e.powers, e.kept, e.turns = nil, nil, nil, nil, nil, nil
	return err
}
