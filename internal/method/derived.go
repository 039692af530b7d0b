package method

// The methods that factor a matrix of their own making: least squares, and a semidefinite factor.

import (
	"context"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/leastsquares"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/method/semidefinite"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/ordering"
)

// IsLeastSquares reports whether the choices take a pattern to least squares.
func (c *Config) IsLeastSquares(p *crs.Pattern) bool {
	rows, cols := p.Dims()
	return c.Method == factor.LeastSquares || c.Method == "" && c.Triangle == 0 && !c.Semidefinite && c.Analysis.Pattern() == nil && (rows != cols || c.Fit != nil)
}

// startLeastSquares records the first analysis. Any later one is a part of a factorization.
func (f starter[T]) startLeastSquares(ctx context.Context, a refine.System[T], c Config, r recipe) error {
	if c.Mixed {
		return fmt.Errorf("%w: least squares has no mixed precision", errors.ErrUnsupported)
	}
	if !c.Backend.Pivots() {
		return fmt.Errorf("%w: %s, and least squares may need LDL'", errors.ErrUnsupported, c.Backend.Takes)
	}
	rules, options, log := c.Rules(), c.OrderOptions, c.Log
	_, free := lu.MethodOf(ctx, options)
	outer, first := ctx, true
	ctx, watch := engine.Begin(ctx, log, engine.Ordering)
	memory.Collect(ctx)
	analyze := func(ctx context.Context, m refine.System[T], method factor.Method) (engine.Maker[T], *symbolic.Analysis, error) {
		p, err := m.Pattern()
		if err != nil {
			return nil, nil, err
		}
		own, r := Config{Limits: c.Limits, Triangle: crs.Upper, Method: method}, r
		if free || method == factor.Cholesky {
			own.OrderOptions = options
		}
		if first {
			watch.End(engine.Lap{Adds: true})
			ctx, own.Log = outer, log
		}
		r.method = method
		if r.analysis, err = analyzeHermitian(ctx, m, p, &own); first {
			f.Analysis, first = r.analysis, false
		}
		if shares, ok := m.Shares.(interface{ Backend() *engine.Backend }); ok && err == nil {
			own.Backend = shares.Backend()
			r.backend, r.analyze = own.Backend, analyses(m, Structures{Structure: r.analysis, orderOptions: &own.OrderOptions, disposable: true}, own)
		}
		return func(ctx context.Context) (engine.Engine[T], error) { return build[T](ctx, r) }, r.analysis, err
	}
	e, err := leastsquares.New(ctx, a, c.Fit, r.limits, analyze)
	if first {
		watch.End(engine.Lap{Failed: true})
	}
	if err != nil {
		return err
	}
	return f.Start(outer, func(context.Context) (engine.Engine[T], error) { return e, nil }, a, rules)
}

func (f starter[T]) startSemidefinite(ctx context.Context, a *crs.Matrix[T], c Config, r recipe) (err error) {
	if err := c.CheckShape(a.Pattern()); err != nil {
		return err
	}
	_, watch := engine.Begin(ctx, c.Log, engine.Analyzing)
	padded := semidefinite.Pad(a)
	watch.End(engine.Lap{Adds: true})
	if given := c.Analysis; given.Pattern() != nil {
		if err := engine.CheckPattern(a.Pattern(), given.Pattern()); err != nil {
			return err
		}
		c.Triangle, c.OrderOptions = given.Triangle(), []ordering.Option{ordering.WithPermutation(graph.Widen(given.Rows()))}
	}
	if r.analysis = c.Analysis.Structure; r.analysis == nil || padded.Matrix.NNZ() > a.NNZ() {
		if r.analysis, err = AnalyzeMatrix(ctx, padded.Matrix, &c); err != nil {
			return err
		}
	}
	f.Analysis = r.analysis
	return f.Start(ctx, func(ctx context.Context) (engine.Engine[T], error) {
		inner, err := build[T](ctx, r)
		return semidefinite.New(inner, padded, r.limits), err
	}, refine.Hermitian(a, c.Triangle), c.Rules())
}
