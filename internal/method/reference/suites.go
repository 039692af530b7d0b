package reference

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/selinv"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

func suites() []Suite {
	return []Suite{{"cholesky flops", (*Lab).solvers}, {"iteration rows", (*Lab).incomplete}, {"change flops", (*Lab).changes}, {engine.Crowding, (*Lab).threads}}
}

// Config returns the choices of a reference run.
func Config() *method.Config {
	return &method.Config{Limits: engine.Limits{Threads: 1}, Triangle: crs.Upper}
}

func (l *Lab) dense() {
	for k, m := range []factor.Method{factor.Cholesky, factor.LDL} {
		c := Config()
		c.Method, c.OrderOptions = m, []ordering.Option{ordering.WithMethod(ordering.Natural)}
		a, err := arrow(l.scaled(1300), 3*k)
		if err == nil {
			c.Analysis, err = c.AnalyzePattern(l.Context, a.Pattern())
		}
		if !l.Fail(err) {
			l.factor(a, c)
		}
	}
}

func (l *Lab) solvers() {
	l.dense()
	for k, p := range l.problems() {
		c := Config()
		c.OrderOptions = []ordering.Option{ordering.WithMethod(p.method)}
		l.phases(*c, func(logged *method.Config) (err error) {
			c.Analysis, err = logged.AnalyzePattern(l.Context, p.definite.Pattern())
			return err
		})
		c.Method = factor.LDL
		pivoted := l.factor(p.indefinite, c)
		c.Method = factor.Cholesky
		f := l.factor(p.definite, c)
		if l.err != nil {
			return
		}
		l.solve(pivoted, 1)
		if l.solve(f, 16, 1); p.unknowns == 1 && k != 3 {
			l.otherOrderings(p)
		}
		if k < 3 {
			l.circuit(p)
		}
		if k < 5 {
			l.Time(func(ctx context.Context) error {
				_, err := f.InvertDiagonal(ctx)
				return err
			}, func() engine.Effort {
				return selinv.Effort(engine.CountsOf[float64](c.Analysis.Structure), c.Analysis.Structure.Tree())
			})
		}
		if p.scattered {
			l.matchAndLoad(p, f)
		}
	}
}

// circuit times LU on a problem that is too sparse for fronts.
func (l *Lab) circuit(p *problem) {
	a, err := p.definite.Hermitian(crs.Upper)
	if l.Fail(err) {
		return
	}
	c := &method.Config{Limits: Config().Limits, Method: factor.LU}
	l.phases(*c, func(logged *method.Config) (err error) {
		c.Analysis, _, err = method.Prepare(l.Context, a, logged)
		return err
	})
	if f := l.factor(a, c); l.err == nil {
		l.solve(f, 16, 1)
	}
}

func (l *Lab) otherOrderings(p *problem) {
	for _, m := range []ordering.Method{ordering.AMD, ordering.RCM} {
		c := Config()
		c.OrderOptions = []ordering.Option{ordering.WithMethod(m)}
		l.phases(*c, func(c *method.Config) error {
			_, err := c.Order(l.Context, p.definite.Pattern())
			return err
		})
	}
}

// factor times a first factorization and a second.
func (l *Lab) factor(a *crs.Matrix[float64], c *method.Config) *method.Factor[float64] {
	f := new(method.Factor[float64])
	l.Time(func(ctx context.Context) error { return f.Factorize(ctx, a, c) }, effortOf(f, engine.Factoring, 0))
	l.Time(func(ctx context.Context) error { return f.Refactorize(ctx, a) }, effortOf(f, engine.Refactoring, 0))
	return f
}

func effortOf(f *method.Factor[float64], phase engine.Phase, columns int) func() engine.Effort {
	return func() engine.Effort { return f.Work(phase, columns).Effort() }
}

// solve times solves with so many right-hand sides each, and the parts of their check.
func (l *Lab) solve(f *method.Factor[float64], widths ...int) {
	n, _ := f.System().Matrix.Dims()
	for _, columns := range widths {
		x, b := crs.NewDense[float64](n, columns), crs.Dense[float64]{Rows: n, Cols: columns, Stride: columns, Data: slices.Repeat([]float64{1}, n*columns)}
		l.Time(func(ctx context.Context) error { return f.Solve(ctx, x, b, engine.Plain) }, effortOf(f, engine.Solving, columns))
		if columns > 1 {
			columns = 4 // the check's time is in proportion
			x, b = vectors.Columns(x, 0, columns), vectors.Columns(b, 0, columns)
		}
		l.Time(func(ctx context.Context) error {
			_, err := f.Refine(ctx, x, b, engine.Plain, 0)
			return err
		}, effortOf(f, engine.Checking, columns))
	}
	l.Time(func(ctx context.Context) error {
		_, err := f.Summary(ctx)
		return err
	}, func() engine.Effort { return f.Work(engine.Checking, 0).Effort() })
}

func (l *Lab) matchAndLoad(p *problem, f *method.Factor[float64]) {
	weak := slices.Clone(p.indefinite.Values())
	start, _ := p.indefinite.Pattern().Arrays()
	for i := 0; i < len(start)-1; i++ {
		if i%4 > 0 {
			weak[start[i]] *= 1e-4
		}
	}
	a, err := crs.FromPattern(p.indefinite.Pattern(), weak)
	var saved bytes.Buffer
	if l.Fail(err) || l.Fail(f.Save(l.Context, &saved)) {
		return
	}
	l.Time(func(ctx context.Context) error {
		_, err := indefinite.Pair(ctx, refine.Hermitian(a, crs.Upper), a.Pattern(), Config().Limits)
		return err
	}, nil)
	l.phases(*Config(), func(c *method.Config) error {
		return new(method.Factor[float64]).Load(l.Context, bytes.NewReader(saved.Bytes()), c)
	})
}

// incomplete times level-k factors, and the description of a complete one by its blocks.
func (l *Lab) incomplete() {
	const iterations = 3
	for k, p := range []*problem{l.problems()[1], l.problems()[2], l.problems()[4]} {
		c, pattern := Config(), p.definite.Pattern()
		o, err := c.AtLevel(0).Order(l.Context, pattern)
		if l.Fail(err) {
			return
		}
		l.Time(func(ctx context.Context) error {
			_, err := incomplete.Describe(ctx, c.Request(pattern, o, incomplete.Complete))
			return err
		}, nil)
		var a *incomplete.Analysis
		var e *incomplete.Engine[float64]
		l.Time(func(ctx context.Context) (err error) {
			a, err = incomplete.Analyze(ctx, c.Request(pattern, o, k%2))
			return err
		}, func() engine.Effort { return a.Work(engine.Analyzing, 0).Effort() })
		system, b := refine.Hermitian(p.definite, crs.Upper), slices.Repeat([]float64{1}, o.Len())
		x := make([]float64, len(b))
		l.Time(func(ctx context.Context) (err error) {
			if e, err = incomplete.New[float64](a, c.Limits, false, true); err != nil {
				return err
			}
			return e.Factor(ctx, system)
		}, func() engine.Effort { return e.Work(engine.Factoring, 0).Effort() })
		l.Time(func(ctx context.Context) error {
			return e.Solve(ctx, vectors.Vector(x), vectors.Vector(b), engine.Plain)
		},
			func() engine.Effort { return e.Work(engine.Solving, 1).Effort() })
		l.Time(func(ctx context.Context) error {
			_, err := e.U.Iterate(ctx, refine.Checker[float64]{System: system, Threads: 1}, x, b, 1e-15, iterations)
			return err
		}, func() engine.Effort { return incomplete.IterationWork[float64](a, iterations+1).Effort() }) // with the start
	}
}

// threads times what sharing the machine costs: a small solution alone and on every thread at once, and the waking of those.
func (l *Lab) threads() {
	const trials = 9
	a, all := l.problems()[1].definite, l.model.Threads
	var alone, together, waking []float64
	for range trials {
		each := make([]float64, all)
		solve := func(_, i int) {
			start := time.Now()
			_ = new(method.Factor[float64]).Factorize(l.Context, a, Config()) // it fails only if the context ends
			each[i] = max(time.Since(start), 1).Seconds()
		}
		solve(0, 0)
		alone = append(alone, each[0])
		var awake sync.WaitGroup
		awake.Add(all)
		start := time.Now()
		task.For(all, all, func(worker, i int) {
			awake.Done()
			if awake.Wait(); i == 0 {
				waking = append(waking, max(time.Since(start), 1).Seconds())
			}
			solve(worker, i)
		})
		together = append(together, each...)
	}
	median := func(seconds []float64) float64 { return slices.Sorted(slices.Values(seconds))[len(seconds)/2] }
	l.tables[engine.Waking] = perf.Table{{Size: int64(all), Seconds: median(waking)}}
	if l.tables[engine.Crowding] = (perf.Table{{Size: 1, Seconds: median(alone)}}); all > 1 {
		l.tables[engine.Crowding] = append(l.tables[engine.Crowding], perf.Point{Size: int64(all), Seconds: median(together)})
	}
}
