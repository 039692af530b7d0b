package method

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Factor is a life cycle with the analysis that it is on, which is nil for one that was loaded.
type Factor[T crs.Scalar] struct {
	engine.Factor[T]
	Analysis *symbolic.Analysis
	General  *lu.Analysis // in its place

	scattered bool // the matrix, and so each engine has an analysis of its own
}

func (f starter[T]) factorize(ctx context.Context, a *crs.Matrix[T], c *Config) (err error) {
	if a.Pattern() == nil {
		return engine.NilMatrixError()
	}
	r := recipe{method: c.Method, limits: c.ThreadLimits(), backend: c.Backend, given: c.Limits}
	rows, _ := a.Dims()
	ctx = c.Backend.Ordering(ctx)
	if r.pivoting, err = c.Pivoting.Options(rows, r.limits); err != nil {
		return err
	}
	switch {
	case c.IsLeastSquares(a.Pattern()):
		return f.startLeastSquares(ctx, systemOf(a, c.Backend), *c, r)
	case c.Semidefinite:
		return f.startSemidefinite(ctx, a, *c, r)
	}
	if c.Analysis.Pattern() == nil {
		defer engine.Staging(c.Backend, a, c.Mixed)()
	}
	s, vetted, err := Prepare(ctx, a, c)
	if err != nil {
		return err
	}
	f.Analysis, f.General = s.Structure, s.General
	r.use(s)
	system := systemOf(a, c.Backend).As(s.Form())
	if f.scattered = system.Shares != nil; f.scattered {
		r.analyze = analyses(system, s, *c)
	}
	rules := c.Rules()
	rules.Vetted, rules.Tracks = vetted, s.expectsChanges()
	return f.Start(ctx, func(ctx context.Context) (engine.Engine[T], error) {
		switch {
		case !c.Mixed:
			return build[T](ctx, r)
		case scalar.IsComplex[T]():
			return buildMixed[T, complex64](ctx, r)
		}
		return buildMixed[T, float32](ctx, r)
	}, system, rules)
}

// Rules returns those of a new factor.
func (c *Config) Rules() engine.Rules {
	rules := engine.Rules{Threads: task.Threads(c.Threads), Steps: c.Steps, Log: c.Log, Fragile: c.Fragile}
	if c.Backend != nil && c.Backend.NewSplitter != nil {
		rules.Splitter = c.Backend.NewSplitter()
	}
	// Mixed precision would take the time of a fall back over a matrix that is about to be refused.
	rules.Offloads = c.Backend != nil && c.Backend.Offloads && !c.Mixed
	return rules
}

// A recipe is what it takes to build an engine, in any type.
type recipe struct {
	method   factor.Method
	analysis *symbolic.Analysis
	general  *lu.Analysis
	limits   engine.Limits
	pivoting indefinite.Options
	backend  *engine.Backend
	given    engine.Limits // for the back end, which has its own defaults
	// analyze, if not nil, gives each engine an analysis of its own.
	analyze func(context.Context) (Structures, error)
}

func (r *recipe) use(s Structures) {
	if r.analysis, r.general = s.Structure, s.General; s.Symmetry == ComplexSymmetric {
		r.pivoting.Form = frontal.ComplexSymmetric
	}
}

func build[T crs.Scalar](ctx context.Context, r recipe) (engine.Engine[T], error) {
	switch {
	case r.backend != nil && (r.method != "" || r.general != nil || !r.backend.Pivots()):
		return buildRemote[T](ctx, r)
	case r.general != nil || r.method != "":
		return buildWithin[T](ctx, r)
	}
	return &chooser[T]{recipe: r}, nil
}

func buildHere[T crs.Scalar](ctx context.Context, r recipe) (engine.Engine[T], error) {
	switch {
	case r.general != nil:
		return lu.New[T](r.general, r.pivoting.Threshold, r.limits)
	case r.method == factor.Cholesky:
		return definite.New[T](ctx, r.analysis, r.limits, "the factor", 0)
	}
	return indefinite.New[T](r.analysis, r.pivoting)
}

func buildRemote[T crs.Scalar](ctx context.Context, r recipe) (engine.Engine[T], error) {
	if r.analyze != nil {
		s, err := r.analyze(ctx)
		if err != nil {
			return nil, err
		}
		r.use(s)
	}
	place := frontal.Place[T]{Build: engine.BuilderOf[frontal.Builder[T]](r.backend), Limits: r.given}
	switch cholesky := engine.BuilderOf[engine.Builder[T]](r.backend); {
	case r.general != nil && place.Build != nil:
		return lu.NewRemote(r.general, r.pivoting.Threshold, r.limits, place)
	case r.method == factor.LDL && place.Build != nil:
		return indefinite.NewRemote(r.analysis, r.pivoting, place)
	case r.general == nil && r.method != factor.LDL && cholesky != nil:
		return cholesky(r.analysis, r.given)
	}
	return nil, fmt.Errorf("%w: %s, and this is %s in %T; the CPU takes every method and type", errors.ErrUnsupported, r.backend.Takes, cmp.Or(r.method, factor.Cholesky), T(0))
}

func buildMixed[T, S crs.Scalar](ctx context.Context, r recipe) (engine.Engine[T], error) {
	approximate := r
	approximate.pivoting.Refined = true
	single, err := build[S](ctx, approximate)
	if r.general != nil { // the fall back may come with other values than were analyzed
		r.general = r.general.Unscaled()
	}
	double := func(ctx context.Context) (engine.Engine[T], error) { return build[T](ctx, r) }
	return &engine.Mixed[T, S]{Single: single, Double: double, Threads: task.Threads(r.limits.Threads)}, err
}

// A relay is an engine whose Factor may replace the one that works for it.
type relay[T crs.Scalar] struct{ engine.Engine[T] }

func (r *relay[T]) InUse() engine.Untyped { return r.Engine }

func (r *relay[T]) Close() error {
	if r.Engine == nil {
		return nil
	}
	return r.Engine.Close()
}

// replace releases the old engine before it allocates the new one, which then factors.
func (r *relay[T]) replace(ctx context.Context, a refine.System[T], next recipe) (replaced bool, err error) {
	if err := r.Close(); err != nil {
		return false, err
	}
	e, err := build[T](ctx, next)
	if err != nil {
		return false, err
	}
	r.Engine = e
	return true, e.Factor(ctx, a)
}

func (r *relay[T]) Work(phase engine.Phase, columns int) engine.Work {
	if r.Engine == nil {
		return engine.Work{}
	}
	return r.Engine.Work(phase, columns)
}

// A chooser is Cholesky until a matrix proves not to be positive definite, and from then on LDL' on the same analysis.
type chooser[T crs.Scalar] struct {
	relay[T]
	recipe
	built  bool
	reason string
}

func (c *chooser[T]) Factor(ctx context.Context, a refine.System[T]) (err error) {
	if c.method == "" {
		c.choose(a)
	}
	if c.built {
		err = c.Engine.Factor(ctx, a)
	} else {
		c.built, err = c.replace(ctx, a, c.recipe)
	}
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*factor.NotPositiveDefiniteError](err); ok && a.CheckFinite() == nil {
		c.method, c.reason = factor.LDL, fmt.Sprintf("the matrix is Hermitian, and Cholesky's pivot of row %d was %.3g when the method was chosen", failure.Row+1, failure.Pivot)
		c.built, err = c.replace(ctx, a, c.recipe)
	}
	return err
}

func (c *chooser[T]) choose(a refine.System[T]) {
	if a.ComplexSymmetric {
		c.method, c.reason = factor.LDL, "the matrix is complex symmetric"
		return
	}
	c.method, c.reason = factor.Cholesky, "the matrix is Hermitian, and its diagonal and all its pivots are positive"
	for i := range len(c.analysis.Tree().Perm) {
		if d := a.Diagonal(i); d <= 0 {
			c.method, c.reason = factor.LDL, fmt.Sprintf("the matrix is Hermitian, and its diagonal entry in row %d is %.3g", i+1, d)
			return
		}
	}
}

func (c *chooser[T]) Summary() (factor.Summary, error) {
	s, err := c.Engine.Summary()
	s.Reason = c.reason
	return s, err
}
