package gpu

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/gpu/levels"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// pivoted is the fronts of an LDL' or an LU on a device.
type pivoted[T crs.Scalar] struct {
	*levels.Factorizer[T]
	refinery *gpufactor.Refinery
	name     string
	// refine, unless it is nil, returns a refinery for the matrix that the factor is of.
	refine func(*crs.Pattern, refine.Form) *gpufactor.Refinery
}

func newPivoted[T crs.Scalar](d *Device, a *symbolic.Analysis, o frontal.Options, limits engine.Limits) (p *pivoted[T], err error) {
	p = new(pivoted[T])
	within := levels.Limits{Memory: limits.MaxMemory, Device: d.Memory, SegmentFlops: d.Tuning.SegmentFlops}
	if d.Driver == nil {
		p.Factorizer, err = levels.New(new(levels.Host[T]), a, o, within)
		return p, err
	}
	m, err := gpufactor.NewMachine[T](d.Driver)
	if err != nil {
		return p, err
	}
	p.refine = func(pattern *crs.Pattern, form refine.Form) *gpufactor.Refinery {
		return d.newRefinery(pattern, form, limits, func(body func(gpufactor.Swept)) error {
			return p.Lend(func(a levels.Arrays, s rounds.Sweeps) { body(m.Swept(a, s)) })
		})
	}
	if p.Factorizer, err = levels.New(m, a, o, within); err == nil && o.Form != frontal.General {
		p.refinery = p.refine(a.Pattern(), refine.Form{Hermitian: o.Form == frontal.Hermitian, ComplexSymmetric: o.Form != frontal.Hermitian, Triangle: a.Triangle()})
	}
	p.name = d.Name()
	return p, err
}

// newRefinery returns nil under a limit, which counts the factor alone.
func (d *Device) newRefinery(p *crs.Pattern, form refine.Form, limits engine.Limits, lend func(func(gpufactor.Swept)) error) *gpufactor.Refinery {
	if limits.MaxMemory > 0 || d.Memory > 0 {
		return nil
	}
	return gpufactor.NewRefinery(d.Driver, p, form, lend)
}

func pivoting[T crs.Scalar](d *Device) frontal.Builder[T] {
	return func(a *symbolic.Analysis, o frontal.Options, limits engine.Limits) (frontal.Remote[T], error) {
		return newPivoted[T](d, a, o, limits)
	}
}

// Cover is that of a [frontal.Coverer].
func (p *pivoted[T]) Cover(pattern *crs.Pattern, rows, columns []int32) error {
	if p.refine != nil {
		p.refinery = p.refine(pattern, refine.Form{})
	}
	return p.Renumber(rows, columns)
}

func (p *pivoted[T]) Attempt(ctx context.Context, t frontal.Trial[T]) (frontal.Pivots[T], error) {
	p.refinery.Forget()
	return p.Factorizer.Attempt(ctx, t)
}

func (p *pivoted[T]) Name() string               { return p.name }
func (p *pivoted[T]) Describe(s *factor.Summary) { s.HostBytes += p.Spilled() }
func (p *pivoted[T]) Polishers() []any           { return gpufactor.Polishers[T](p.refinery) }
func (p *pivoted[T]) Close() error               { return cmp.Or(p.refinery.Close(), p.Factorizer.Close()) }

func (*pivoted[T]) Locate(w engine.Work, _ engine.Phase, _ int) engine.Work { return locate(w) }

// unpivoted is the runner of a Cholesky factor that is complex, or larger than the device: an LDL' whose signs are all 1.
type unpivoted[T crs.Scalar] struct {
	*pivoted[T]
	trial frontal.Trial[T]
}

func newUnpivoted[T crs.Scalar](d *Device, a *symbolic.Analysis, limits engine.Limits) (runner[T], error) {
	n := len(a.Tree().Perm)
	p, err := newPivoted[T](d, a, frontal.Options{Signs: slices.Repeat([]int8{1}, n), Threads: limits.Threads}, limits)
	return unpivoted[T]{p, frontal.Trial[T]{Powers: make([]int16, a.Pattern().NNZ()), Columns: slices.Repeat([]float64{1}, n)}}, err
}

func (u unpivoted[T]) Factor(ctx context.Context, values []T) (failed int, err error) {
	u.trial.Values = values
	p, err := u.Attempt(ctx, u.trial)
	if err != nil && !errors.Is(err, frontal.ErrOverflow) || err == nil && p.WrongRow < 0 {
		return -1, err
	}
	reached, err := u.Reached()
	return slices.IndexFunc(reached, func(d float64) bool { return !(d > 0 && d <= math.MaxFloat64) }), err
}

func (u unpivoted[T]) Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error) {
	return u.Factorizer.Solve(ctx, x, b, frontal.Unscaled)
}

func (u unpivoted[T]) Pivots() ([]float64, error) { return u.Reached() }
