package method

// A factor that stops short of a set of rows, and holds their Schur complement.

import (
	"cmp"
	"context"
	"errors"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/method/schur"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/ordering"
)

// factorizePartial has Cholesky stop short of the set, as [Config.AnalyzePartial]
// orders it. Unless that was asked for and fails, another method factors the other rows, and solves for the complement.
func (f starter[T]) factorizePartial(ctx context.Context, a *crs.Matrix[T], set []int, pinned bool, c *Config) (err error) {
	if err := c.CheckShape(a.Pattern()); err != nil {
		return err
	}
	n, _ := a.Dims()
	if err := schur.CheckSet(set, n); err != nil {
		return err
	}
	own := *c
	if s := c.Analysis; s.Pattern() != nil {
		if err := engine.CheckPattern(a.Pattern(), s.Pattern()); err != nil {
			return err
		}
		own.Analysis, own.Triangle, own.Ordering = Structures{}, s.Triangle(), nil
		own.OrderOptions = []ordering.Option{ordering.WithPermutation(graph.Widen(s.Rows()))}
	}
	system := refine.Hermitian(a, own.Triangle)
	if own.Symmetry = Hermitian; own.Triangle == 0 && (own.Method == "" || own.Method == factor.LDL && scalar.IsComplex[T]()) {
		if unequal, ok := errors.AsType[*crs.NotSymmetricError](system.Check(own.Threads)); ok && unequal.ComplexSymmetric {
			own.Method, own.Symmetry = factor.LDL, ComplexSymmetric
		} else if ok {
			own.Method = cmp.Or(own.Method, factor.LU)
		}
	}
	if own.Method == "" || own.Method == factor.Cholesky {
		if f.Analysis, err = own.AnalyzePartial(ctx, a.Pattern(), set, pinned); err != nil {
			return err
		}
		err = f.Start(ctx, func(ctx context.Context) (engine.Engine[T], error) {
			return schur.New[T](ctx, f.Analysis, set, own.ThreadLimits())
		}, system, own.Rules())
		if own.Method != "" || !is[*factor.NotPositiveDefiniteError](err) {
			return err
		}
		*f.Factor, own.Method = Factor[T]{}, factor.LDL
	}
	if system.Form = own.Symmetry.form(own.Triangle); own.Method == factor.LU {
		system.Form = refine.Form{}
	}
	return f.startBySolves(ctx, system, set, own)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (f starter[T]) startBySolves(ctx context.Context, a refine.System[T], set []int, c Config) error {
	rules, whole := c.Rules(), a
	if a.Triangle != 0 {
		var err error
		if whole.Matrix, err = a.Matrix.Hermitian(a.Triangle); err != nil {
			return err
		}
	}
	split := schur.NewSplit(whole.Matrix.Pattern(), set)
	if _, free := lu.MethodOf(ctx, c.OrderOptions); !free || c.Ordering != nil {
		o, err := c.Order(ctx, a.Matrix.Pattern())
		if err != nil {
			return err
		}
		c.OrderOptions = []ordering.Option{ordering.WithPermutation(split.Restrict((*symbolic.Ordered)(o).Elimination().Perm))}
	}
	c.Triangle, c.Ordering = 0, nil
	rest, err := crs.FromPattern(split.Rest, schur.Gather(split, nil, whole.Matrix.Values()))
	if err != nil {
		return err
	}
	if c.Analysis, _, err = Prepare(ctx, rest, &c); err != nil {
		return split.Renumber(err)
	}
	f.Analysis, f.General, c.Log = c.Analysis.Structure, c.Analysis.General, nil
	return f.Start(ctx, func(context.Context) (engine.Engine[T], error) {
		return schur.NewBySolves(split, rest, c.ThreadLimits(), func(ctx context.Context) (*engine.Factor[T], error) {
			inner := new(Factor[T])
			return &inner.Factor, inner.Factorize(ctx, rest, &c)
		})
	}, a, rules)
}

const noComplement = "only a factor that stops short of a set has a complement"

// Complement returns the dense Schur complement, in storage that a refactorization fills again.
func (f *Factor[T]) Complement() (crs.Dense[T], error) {
	return engine.Use(&f.Factor, noComplement, func(e schur.Condenser[T]) (crs.Dense[T], error) { return e.Dense(), nil })
}

// Reduce is that of a [schur.Condenser].
func (f *Factor[T]) Reduce(ctx context.Context, g, b crs.Dense[T]) error {
	return engine.Do(&f.Factor, noComplement, func(e schur.Condenser[T]) error { return e.Reduce(ctx, g, b) })
}

// Expand is that of a [schur.Condenser].
func (f *Factor[T]) Expand(ctx context.Context, x, x2, b crs.Dense[T]) error {
	return engine.Do(&f.Factor, noComplement, func(e schur.Condenser[T]) error { return e.Expand(ctx, x, x2, b) })
}
