package definite

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An Engine is the Cholesky factorization on this process's threads.
type Engine[T crs.Scalar] struct {
	engine.Supernodal[T]
	// Matrix is the one that was factored.
	Matrix refine.System[T]

	limits     engine.Limits
	savedBytes int64
	factorizer *Factorizer[T] // nil for a factor that was loaded
}

// Bytes returns what [New] allocates: the factor, its plans and its workspaces.
func Bytes[T crs.Scalar](l *supernodal.Layout, threads int) int64 {
	const planBytesPerSupernode = 16 // the places of its update and of its right-hand sides
	const bytesPerChild = 320        // of the top: its columns, its pushes and its front in a solve
	elements := l.Elements() + WorkspaceSize(l, threads) + len(l.Perm)
	return int64(elements)*int64(scalar.Size[T]()) + l.Bytes() + int64(l.Len())*planBytesPerSupernode + int64(l.ChildrenOfTop())*bytesPerChild
}

// A prepared is what all factors of one analysis, type and number of threads share.
// Small ones share their workspaces too, which take longer to allocate than to use.
type prepared[T crs.Scalar] struct {
	kernels *kernel.Set[T]
	threads int
	bytes   int64
	layout  *supernodal.Layout
	plan    *Plan
	workers memory.Shelf[worker[T]]
	solves  supernodal.Shelf[T]
}

const smallBytes = 256 << 10

// New allocates a factor, if that is within the limit with so many bytes beside it. What names their sum.
func New[T crs.Scalar](ctx context.Context, a *symbolic.Analysis, limits engine.Limits, what string, beside int64) (*Engine[T], error) {
	kernels, err := kernel.For[T]()
	if err != nil {
		return nil, err
	}
	if task.Step(ctx, "plan"); limits.Space != nil {
		return newPaged(a, kernels, limits)
	}
	p := symbolic.Recall[prepared[T]](a)
	if p == nil || p.kernels != kernels || p.threads != limits.Threads {
		layout := supernodal.NewLayout(a.Tree(), kernels.Lanes)
		p = &prepared[T]{kernels: kernels, threads: limits.Threads, bytes: Bytes[T](layout, limits.Threads), layout: layout}
	}
	if err := engine.CheckMemory(what, p.bytes+beside, limits.MaxMemory); err != nil {
		return nil, err
	}
	store := supernodal.NewStore(p.layout, kernels)
	if p.plan == nil {
		p.planBeside(memory.Touches(ctx, store.Blocks))
		symbolic.Remember(a, p)
	}
	e := Over(engine.Supernodal[T]{Counts: engine.CountsOf[T](a), Solver: supernodal.NewSolver(store, limits.Threads)}, limits)
	e.factorizer = NewFactorizer(p.plan, store, a.Entries())
	e.factorizer.ExpectStages(e.reserve)
	if p.bytes <= smallBytes && p.plan.Threads == 1 {
		e.factorizer.shelf, e.Solver.Shelf = &p.workers, &p.solves
	}
	return e, nil
}

// planBeside plans the factorizations and the solves, each on one thread, while the others do some tasks.
func (p *prepared[T]) planBeside(tasks []func()) {
	if len(tasks) == 0 || p.threads == 1 {
		p.plan = NewPlan(p.layout, p.threads)
		return
	}
	tasks = append([]func(){func() { p.plan = NewPlan(p.layout, p.threads) }, func() { p.layout.SolveGraph() }}, tasks...)
	task.For(p.threads, len(tasks), func(_, i int) { tasks[i]() })
}

// Over returns the engine of a factor that exists. Its Factor takes the matrix on trust.
func Over[T crs.Scalar](stored engine.Supernodal[T], limits engine.Limits) *Engine[T] {
	return &Engine[T]{Supernodal: stored, limits: limits}
}

// Factor is that of an [engine.Engine].
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if e.Matrix = a; e.factorizer == nil {
		return nil
	}
	task.Step(ctx, "tasks")
	pivot, err := e.factorizer.Run(ctx, &e.Solver.Crew, a.Matrix.Values())
	if err == nil && pivot >= 0 {
		return &factor.NotPositiveDefiniteError{Row: int(e.Solver.Perm[pivot]), Pivot: e.factorizer.FailedValue()}
	}
	return err
}

// Summary is of the rows that were eliminated.
func (e *Engine[T]) Summary() (factor.Summary, error) {
	return Summarize(e.Matrix, e.Counts, e.Solver.Tree, e.Solver.Reciprocals), nil
}

// Close drops the memory.
func (e *Engine[T]) Close() error {
	e.Solver.Close()
	e.Solver, e.factorizer, e.Matrix = nil, nil, refine.System[T]{}
	return nil
}

// Summarize describes a Cholesky factor on any back end, given 1 / U(k, k) for each pivot k.
func Summarize[T, R crs.Scalar](a refine.System[T], counts engine.Counts[T], t *symbolic.Tree, reciprocals iter.Seq[[]R]) factor.Summary {
	least, mantissa, exponent := factor.Pivot{Row: -1, Ratio: 1}, 1.0, 0
	k, all, diagonal := 0, a.Diagonals(), []float64(nil)
	for run := range reciprocals {
		rows := t.Perm[k:min(counts.Rows, k+len(run))]
		diagonal = slices.Grow(diagonal[:0], len(rows))[:len(rows)]
		for j, i := range rows { // on its own, so that the cache misses overlap
			diagonal[j] = all[i]
		}
		for j, i := range rows {
			reciprocal := scalar.Re(run[j])
			value := 1 / reciprocal / reciprocal
			if ratio := value / diagonal[j]; ratio < least.Ratio || k == 0 {
				least = factor.Pivot{Row: int(i), Value: value, Ratio: ratio}
			}
			if k, mantissa = k+1, mantissa*(1/reciprocal); !(mantissa > 0x1p-256 && mantissa < 0x1p256) || k == counts.Rows {
				var e int
				mantissa, e = math.Frexp(mantissa)
				exponent += e
			}
		}
	}
	least.Tiny = engine.IsTiny[T](least, counts.Rows)
	return factor.Summary{Method: factor.Cholesky, NNZ: counts.NNZ, Flops: counts.Flops, LogDet: 2 * (math.Log(2*mantissa) + float64(exponent-1)*math.Ln2),
		Inertia: factor.Inertia{Positive: counts.Rows}, SmallestPivot: least, Pivoting: factor.Pivoting{Stored: int64(t.Entries())}}
}

// CheckRoom refuses so many more bytes, if those and the factor are over its limit.
func (e *Engine[T]) CheckRoom(what string, bytes int64) error {
	if e.limits.MaxMemory > 0 {
		what, bytes = "the factor with "+what, bytes+Bytes[T](e.Solver.Layout, e.limits.Threads)
	}
	return engine.CheckMemory(what, bytes, e.limits.MaxMemory)
}

// Use calls body on a whole Cholesky factor that is in this process's memory, in the type T.
func Use[R any, E Triangular[T], T crs.Scalar](f *engine.Factor[T], body func(E) (R, error)) (R, error) {
	return engine.Use(f, "only a Cholesky factor in memory on the CPU, not in mixed precision or semidefinite, gives its triangles and its inverse", body)
}

// CompressedRows copies a store to a matrix, if there is memory for the given number of such.
func CompressedRows[T crs.Scalar](store *supernodal.Store[T], later []int32, copies int64, rows func(*supernodal.Store[T], []int32) ([]int, []int, []T)) (*crs.Matrix[T], error) {
	if err := engine.CheckMemory("the copy in compressed rows", copies*int64(store.Entries())*int64(8+scalar.Size[T]()), 0); err != nil {
		return nil, err
	}
	start, columns, values := rows(store, later)
	return crs.New(len(store.Perm), len(store.Perm), start, columns, values)
}

// Upper returns a copy of U, with the zeros that supernodes store.
func (e *Engine[T]) Upper() (*crs.Matrix[T], error) {
	u, err := CompressedRows(e.Solver.Store, e.Solver.Columns(), 1, (*supernodal.Store[T]).Rows)
	if err != nil {
		return nil, err
	}
	start, _ := u.Pattern().Arrays()
	for _, p := range start[:len(start)-1] {
		u.Values()[p] = 1 / u.Values()[p]
	}
	return u, nil
}

// Sweeper returns the solves of a factor with one of its triangles.
func Sweeper[T crs.Scalar](f *engine.Factor[T]) *supernodal.Sweeper[T] {
	return supernodal.NewSweeper(func(ctx context.Context, x, b crs.Dense[T], sweeps supernodal.Sweeps) error {
		if sweeps == supernodal.Forward {
			return f.Solve(ctx, x, b, engine.Forward)
		}
		return f.Solve(ctx, x, b, engine.Backward)
	})
}

// A Triangular is an [Engine], to those who need none of its code.
type Triangular[T crs.Scalar] interface {
	Upper() (*crs.Matrix[T], error)
}
