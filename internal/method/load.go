package method

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// Open reads the header of the saved factor that takes the rest of r.
func (c *Config) Open(r io.Reader) (*factorfile.File, error) { return factorfile.Open(r, c.loadLimit) }

func (c *Config) loadLimit(bytes int64) error {
	return engine.CheckMemory("the saved factor", bytes, c.MaxMemory)
}

func (f starter[T]) load(ctx context.Context, r io.Reader, c *Config) (err error) {
	ctx, watch := engine.Begin(ctx, c.Log, engine.Reading)
	file, err := c.Open(r)
	switch asked := factorfile.TypeOf[T](); {
	case err != nil:
	case file.MatrixType != asked:
		err = &factor.TypeError{Saved: file.MatrixType.String(), Asked: asked.String()}
	default:
		read := load[T, T]
		if file.IsMixed() && scalar.IsComplex[T]() {
			read = load[T, complex64]
		} else if file.IsMixed() {
			read = load[T, float32]
		}
		err = read(ctx, f.Factor, file, c)
		if tooLarge := engine.OverMemory(err); tooLarge != nil && c.OffersScratch {
			err = c.loadPaged(ctx, file, tooLarge, func() error { return read(ctx, f.Factor, file, c) })
		}
	}
	var bytes float64
	if err == nil {
		bytes = float64(file.FileBytes)
	}
	watch.End(engine.Lap{Adds: true, Counter: LoadWork(bytes), Failed: err != nil})
	return err
}

// load reads a matrix in T and its factor in S.
func load[T, S crs.Scalar](ctx context.Context, f *Factor[T], file *factorfile.File, c *Config) error {
	read := readHermitian[T, S]
	if file.IsLU() {
		read = readLU[T, S]
	}
	a, e, err := read(ctx, file, c)
	if err != nil {
		return err
	}
	if file.Space != nil {
		e.Engine = engine.PagedOver(e.Engine, file.Space)
	}
	from := e.origin
	top, isSameType := engine.Untyped(e).(engine.Engine[T])
	if !isSameType {
		top = &engine.Mixed[T, S]{Single: e, Threads: from.limits.Threads, Vouched: true, Double: func(ctx context.Context) (engine.Engine[T], error) {
			r, err := recipeOf(ctx, from, a.Matrix)
			if err != nil {
				return nil, err
			}
			return build[T](ctx, r)
		}}
	}
	var form refine.Form
	if !file.IsLU() {
		form = from.symmetry.form(a.Triangle)
	}
	rules := c.Rules()
	rules.Checked = true
	return f.Start(ctx, func(context.Context) (engine.Engine[T], error) { return top, nil }, refine.System[T]{Matrix: a.Matrix, Form: form}, rules)
}

func readHermitian[T, S crs.Scalar](ctx context.Context, file *factorfile.File, c *Config) (factorfile.Matrix[T], *restored[S], error) {
	a, solver, err := factorfile.Read[T, S](ctx, file, task.Threads(c.Threads), c.loadLimit)
	if err != nil {
		return a, nil, err
	}
	stored := engine.Supernodal[S]{Solver: solver, Delays: int(file.Delays), Replaced: int(file.Replaced),
		Counts: engine.Counts[S]{Rows: int(file.Rows), Entries: a.Matrix.NNZ(), NNZ: int64(file.NNZ), Flops: file.Flops}}
	from := origin{factor.Cholesky, Hermitian, a.Triangle, solver.Perm, c.ThreadLimits()}
	if file.IsComplexSymmetric() {
		from.symmetry = ComplexSymmetric
	}
	e := &restored[S]{relay: relay[S]{definite.Over(stored, from.limits)}}
	if file.IsLDL() {
		from.method, e.Engine = factor.LDL, &indefinite.Engine[S]{Supernodal: stored}
	}
	e.origin = from
	return a, e, nil
}

func readLU[T, S crs.Scalar](ctx context.Context, file *factorfile.File, c *Config) (factorfile.Matrix[T], *restored[S], error) {
	a, store, err := factorfile.ReadLU[T, S](ctx, file, task.Threads(c.Threads), c.loadLimit)
	if err != nil {
		return a, nil, err
	}
	return a, &restored[S]{relay: relay[S]{lu.Over(store, a.Matrix.NNZ(), file.Counts, task.Threads(c.Threads))},
		origin: origin{factor.LU, EitherSymmetry, 0, store.RowsInOrder(), c.ThreadLimits()}}, nil
}

// An origin is what a file tells of how its factor was made. The pivoting is not among it.
type origin struct {
	method   factor.Method
	symmetry Symmetry
	triangle crs.Triangle
	perm     []int32
	limits   engine.Limits
}

// recipeOf analyzes a matrix in the saved order.
func recipeOf[T crs.Scalar](ctx context.Context, o origin, a *crs.Matrix[T]) (r recipe, err error) {
	c := Config{Method: o.method, Symmetry: o.symmetry, Limits: o.limits, Triangle: o.triangle, OrderOptions: []ordering.Option{ordering.WithPermutation(graph.Widen(o.perm))}}
	r = recipe{method: o.method, limits: o.limits}
	if r.pivoting, err = c.Pivoting.Options(len(o.perm), o.limits); err != nil {
		return r, err
	}
	s, _, err := Prepare(ctx, a, &c)
	r.use(s)
	return r, err
}

// A restored is the engine of a saved factor. Its first Factor is given the saved matrix, and has nothing to compute.
// The second builds an engine that can.
type restored[T crs.Scalar] struct {
	relay[T]
	origin
	started, built bool
}

func (e *restored[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if e.built || !e.started {
		e.started = true
		return e.Engine.Factor(ctx, a)
	}
	r, err := recipeOf(ctx, e.origin, a.Matrix)
	if err == nil {
		e.built, err = e.replace(ctx, a, r)
	}
	return err
}
