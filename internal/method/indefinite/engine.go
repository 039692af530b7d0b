package indefinite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// defaultThreshold lets few pivots be delayed, and loses no more digits than a step of refinement regains.
const defaultThreshold = 0.01

// Pivoting is a caller's choice of pivots. With Signs that are not nil, the matrix is quasi-definite.
type Pivoting struct {
	Threshold      float64
	Signs          []int
	Regularization float64
	// Positive stands for signs that are all 1.
	Positive bool
	Floor    float64
	// Anew has a refactorization use nothing of the last one, and so give the bits of a first factorization.
	Anew bool
}

// Options checks the choice for a matrix of so many rows.
func (p Pivoting) Options(rows int, limits engine.Limits) (Options, error) {
	o := Options{Limits: limits, Threshold: cmp.Or(p.Threshold, defaultThreshold), Regularization: p.Regularization, Floor: p.Floor, Anew: p.Anew}
	refuse := func(format string, args ...any) (Options, error) {
		return o, &crs.ShapeError{Reason: fmt.Sprintf(format, args...)}
	}
	if p.Positive {
		p.Signs = slices.Repeat([]int{1}, rows)
	}
	switch {
	case !(o.Threshold > 0 && o.Threshold <= 0.5):
		return refuse("the pivot threshold is %g; expected 0 to 0.5", p.Threshold)
	case p.Signs == nil:
		return o, nil
	case !(p.Regularization >= 0 && p.Regularization <= math.MaxFloat64):
		return refuse("the regularization is %g; expected a finite number, 0 or more", p.Regularization)
	case len(p.Signs) != rows:
		return refuse("there are %d signs, and the matrix has %d rows", len(p.Signs), rows)
	}
	o.Signs = make([]int8, rows)
	for i, sign := range p.Signs {
		if sign != 1 && sign != -1 {
			return refuse("the sign of row %d is %d; expected 1 or -1", i+1, sign)
		}
		o.Signs[i] = int8(sign)
	}
	return o, nil
}

// DiagonalSigns returns the signs of a diagonal. A zero belongs to the other block than the first entry that is not zero.
func DiagonalSigns[T crs.Scalar](a refine.System[T]) []int {
	rows, _ := a.Dims()
	signs, ofZero := make([]int, rows), 0
	for i := range signs {
		if d := a.Diagonal(i); d != 0 {
			signs[i] = int(math.Copysign(1, d))
			ofZero = cmp.Or(ofZero, -signs[i])
		}
	}
	for i := range signs {
		signs[i] = cmp.Or(signs[i], ofZero, -1)
	}
	return signs
}

// An Engine is the factorization U'DU on this process's threads.
type Engine[T crs.Scalar] struct {
	engine.Supernodal[T]
	factorizer *Factorizer[T] // nil for a factor that was loaded, whose Factor takes the matrix on trust
}

// New allocates what a factorization without delays takes.
func New[T crs.Scalar](a *symbolic.Analysis, o Options) (e *Engine[T], err error) {
	kernels, err := kernel.For[T]()
	if err != nil {
		return nil, err
	}
	e = &Engine[T]{Supernodal: engine.Supernodal[T]{Counts: engine.CountsOf[T](a)}}
	e.factorizer, err = NewFactorizer(a, kernels, o)
	return e, err
}

// Factor is that of an [engine.Engine].
func (e *Engine[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if e.factorizer == nil {
		return nil
	}
	solver, outcome, err := e.factorizer.Run(ctx, a.Values())
	switch e.Solver, e.Delays, e.Replaced = solver, outcome.Delays, outcome.Replaced; {
	case err != nil:
		return err
	case outcome.WrongRow >= 0:
		return &factor.NotQuasiDefiniteError{Row: outcome.WrongRow, Pivot: outcome.WrongPivot}
	}
	return nil
}

// Summary is that of an [engine.Engine].
func (e *Engine[T]) Summary() (factor.Summary, error) {
	s, least := summarize(e.Solver), factor.Pivot{Row: -1, Ratio: 1}
	if k := s.LeastPivot; k >= 0 {
		scale := scalar.Re(e.Solver.Diagonal.Scale[k])
		least = factor.Pivot{Row: int(e.Solver.Perm[k]), Value: s.Least / scale / scale, Ratio: math.Abs(s.Least)}
		least.Tiny = engine.IsTiny[T](least, e.Rows)
	}
	return factor.Summary{Method: factor.LDL, NNZ: e.NNZ, Flops: e.Flops, LogDet: s.LogDet, DeterminantPhase: s.Phase, Inertia: factor.Inertia{Positive: s.Positive, Negative: s.Negative},
		SmallestPivot: least, Pivoting: factor.Pivoting{Pairs: s.Pairs, Delays: e.Delays, Replaced: e.Replaced, Stored: int64(e.Solver.Entries())}}, nil
}

// Close drops the memory.
func (e *Engine[T]) Close() error {
	e.Solver.Close()
	if e.factorizer != nil {
		e.factorizer.Close()
	}
	e.Solver, e.factorizer = nil, nil
	return nil
}

// Scale is that of a [refine.Scaler].
func (e *Engine[T]) Scale() []float64 {
	scale := make([]float64, e.Rows)
	for k, s := range e.Solver.Diagonal.Scale {
		scale[e.Solver.Perm[k]] = scalar.Re(s)
	}
	return scale
}
