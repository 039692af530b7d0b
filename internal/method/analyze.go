// Package method turns a caller's choices into a factor: it orders and analyzes, picks the engine, and starts its life
// cycle. The root package and the older API are both made of it.
package method

import (
	"context"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/internal/engine/refine"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/leastsquares"
	"github.com/tacho-solver/tacho/internal/method/schur"
	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// A Config is the choices. Its zero value is the defaults.
type Config struct {
	engine.Limits
	Triangle crs.Triangle
	Symmetry Symmetry
	// Ordering is one that is ready. Without it, OrderOptions make one.
	Ordering     *ordering.Ordering
	OrderOptions []ordering.Option
	// Changing rows are ordered last.
	Changing []int
	// Analysis, if it holds one, replaces all four.
	Analysis Structures

	// Method is "" to choose from the matrix.
	Method       factor.Method
	Pivoting     indefinite.Pivoting
	Semidefinite bool
	Fit          leastsquares.Fit
	Mixed        bool
	// Steps of refinement, at most, follow a solve in mixed precision.
	Steps   int
	Backend *engine.Backend
	// Log and Fragile are those of the factor's rules.
	Log     *engine.Log
	Fragile bool
}

// A Symmetry says what LDL' takes a complex matrix for.
type Symmetry uint8

// By default a whole matrix may be either, and a triangle is Hermitian.
const (
	EitherSymmetry Symmetry = iota
	Hermitian
	ComplexSymmetric
)

func (s Symmetry) form(t crs.Triangle) refine.Form {
	return refine.Form{Hermitian: s != ComplexSymmetric, ComplexSymmetric: s == ComplexSymmetric, Triangle: t}
}

// ThreadLimits returns the limits with the default number of threads filled in.
func (c *Config) ThreadLimits() engine.Limits {
	l := c.Limits
	l.Threads = task.Threads(c.Threads)
	return l
}

// CheckShape refuses what no Hermitian matrix has.
func (c *Config) CheckShape(p *crs.Pattern) error {
	if p == nil {
		return engine.NilMatrixError()
	}
	if rows, cols := p.Dims(); rows != cols {
		return &crs.NotSquareError{Rows: rows, Cols: cols}
	}
	if c.Triangle != 0 && c.Triangle != crs.Lower && c.Triangle != crs.Upper {
		return &crs.ShapeError{Reason: "the triangle is neither Lower nor Upper"}
	}
	return nil
}

// Order runs the order phase. The counts of the result are those of the entries that will be read.
func (c *Config) Order(ctx context.Context, p *crs.Pattern) (o *ordering.Ordering, err error) {
	if err := c.CheckShape(p); err != nil {
		return nil, err
	}
	ctx, watch := engine.Begin(ctx, c.Log, engine.Ordering)
	if hasEntriesOutside(p, c.Triangle) {
		p = p.Triangle(c.Triangle, 0)
	}
	switch threads := ordering.WithThreads(c.Threads); {
	case c.Ordering == nil:
		o, err = ordering.Order(ctx, p, append([]ordering.Option{threads, wish.Last[ordering.Option](c.Changing)}, c.OrderOptions...)...)
	case (*symbolic.Ordered)(c.Ordering).Pattern().Equal(p):
		o = c.Ordering
	default:
		o, err = ordering.Order(ctx, p, threads, ordering.WithPermutation(c.Ordering.Permutation()))
	}
	rows, _ := p.Dims()
	counts := orderCounts{rows: rows, entries: p.NNZ()}
	if err == nil && o != c.Ordering {
		counts.method, counts.effort = o.Method(), (*symbolic.Ordered)(o).Elimination().Effort
		if rows > cachedRows {
			counts.far = engine.FarShare(p)
		}
	}
	watch.End(engine.Lap{Adds: true, Counter: counts, Failed: err != nil})
	return o, err
}

func hasEntriesOutside(p *crs.Pattern, t crs.Triangle) bool {
	start, columns := p.Arrays()
	for i, end := range start[1:] {
		if end > start[i] && (t == crs.Upper && columns[start[i]] < i || t == crs.Lower && columns[end-1] > i) {
			return true
		}
	}
	return false
}

// Analyze runs the order and symbolic phases.
func (c *Config) Analyze(ctx context.Context, p *crs.Pattern) (*symbolic.Analysis, error) {
	o, err := c.Order(ctx, p)
	if err != nil {
		return nil, err
	}
	return c.complete(ctx, p, (*symbolic.Ordered)(o), 0)
}

// AnalyzeMatrix is [Config.Analyze] for a caller who has the values too. If they call for 2 x 2 pivots, it pairs the rows
// first, as a part of the order phase.
func AnalyzeMatrix[T crs.Scalar](ctx context.Context, m *crs.Matrix[T], c *Config) (*symbolic.Analysis, error) {
	if err := c.CheckShape(m.Pattern()); err != nil {
		return nil, err
	}
	return analyzeHermitian(ctx, refine.System[T]{Matrix: m}, m.Pattern(), c)
}

// analyzeHermitian is [AnalyzeMatrix] for a square system and its pattern.
func analyzeHermitian[T crs.Scalar](ctx context.Context, m refine.System[T], p *crs.Pattern, c *Config) (*symbolic.Analysis, error) {
	if rows, _ := p.Dims(); rows < indefinite.LeastPairedRows || c.Method == factor.Cholesky || !c.Backend.Pivots() || c.Pivoting.Signs != nil || c.Pivoting.Positive || c.Ordering != nil {
		return c.Analyze(ctx, p)
	}
	within, watch := engine.Begin(ctx, c.Log, engine.Ordering)
	within, counted := tally.Start(within)
	pairing, err := indefinite.Pair(within, m.As(c.Symmetry.form(c.Triangle)), p, c.ThreadLimits())
	if watch.End(engine.Lap{Adds: true, Tallied: counted.Counts(), Failed: err != nil}); err != nil {
		return nil, err
	}
	if pairing == nil {
		return c.Analyze(ctx, p)
	}
	paired := *c
	paired.OrderOptions = append([]ordering.Option{wish.Pairs[ordering.Option](pairing.Partner)}, c.OrderOptions...)
	a, err := paired.Analyze(ctx, p)
	if err == nil {
		a.SetScale(pairing.Scale)
	}
	return a, err
}

// AnalyzePartial is Analyze for a factorization that stops short of a set of distinct rows. Unless the order of the
// others is pinned, it also tries one that sees what the set costs.
func (c *Config) AnalyzePartial(ctx context.Context, p *crs.Pattern, set []int, pinned bool) (*symbolic.Analysis, error) {
	o, err := c.Order(ctx, p)
	if err != nil {
		return nil, err
	}
	first := (*symbolic.Ordered)(o)
	within, watch := engine.Begin(ctx, c.Log, engine.Ordering)
	o, err = schur.Order(within, o, set, !pinned && (o.Method() == ordering.ND || o.Method() == ordering.AMD), c.Threads)
	if watch.End(engine.Lap{Adds: true, Failed: err != nil}); err != nil {
		return nil, err
	}
	last := (*symbolic.Ordered)(o)
	if o.Method() == ordering.Given { // the set was only moved
		last = symbolic.NewOrdered(p, last.Elimination(), first.Method(), last.Blocks())
	}
	return c.complete(ctx, p, last, len(set))
}

func (c *Config) complete(ctx context.Context, p *crs.Pattern, o *symbolic.Ordered, kept int) (*symbolic.Analysis, error) {
	ctx, watch := engine.Begin(ctx, c.Log, engine.Analyzing)
	a, err := symbolic.Analyze(ctx, p, c.Triangle, o, kept, task.Threads(c.Threads))
	watch.End(engine.Lap{Adds: true, Counter: (*symbolicCounts)(a), Failed: err != nil})
	return a, err
}

// AnalyzeIncomplete runs the two phases for a factor of the given level. Its default is a dissection with banded leaves.
func (c *Config) AnalyzeIncomplete(ctx context.Context, p *crs.Pattern, level int) (*incomplete.Analysis, *ordering.Ordering, error) {
	if level < incomplete.Complete {
		return nil, nil, fmt.Errorf("the fill level is %d; expected 0 or more, or -1 for the complete factor", level)
	}
	banded := c.AtLevel(level)
	banded.OrderOptions = append([]ordering.Option{ordering.WithMethod(ordering.ND)}, banded.OrderOptions...)
	o, err := banded.Order(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	ctx, watch := engine.Begin(ctx, c.Log, engine.Analyzing)
	a, err := incomplete.Analyze(ctx, c.Request(p, o, level))
	watch.End(engine.Lap{Counter: a, Failed: err != nil})
	return a, o, err
}

// AtLevel returns the choices with the leaves of a dissection ordered to suit a level of fill.
func (c Config) AtLevel(level int) *Config {
	if level != incomplete.Complete {
		c.OrderOptions = append(slices.Clip(c.OrderOptions), ordering.WithBandedLeaves())
	}
	return &c
}

// Request asks for the pattern of a factor at some level.
func (c *Config) Request(p *crs.Pattern, o *ordering.Ordering, level int) incomplete.Request {
	return incomplete.Request{Pattern: p, Triangle: c.Triangle, Ordered: (*symbolic.Ordered)(o), Level: level, Threads: task.Threads(c.Threads), MaxBytes: c.MaxMemory}
}
