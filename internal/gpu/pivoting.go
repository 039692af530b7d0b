package gpu

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/gpu/gpufactor"
	"github.com/tacho-solver/tacho/internal/gpu/levels"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// pivoted is the fronts of an LDL' or an LU on a device.
type pivoted[T crs.Scalar] struct {
	*levels.Factorizer[T]
	name string
}

func newLevels[T crs.Scalar](d *Device, a *symbolic.Analysis, o frontal.Options, limits engine.Limits) (_ *levels.Factorizer[T], err error) {
	var m levels.Machine[T] = new(levels.Host[T])
	if d.Driver != nil {
		if m, err = gpufactor.NewMachine[T](d.Driver); err != nil {
			return nil, err
		}
	}
	return levels.New(m, a, o, levels.Limits{Memory: limits.MaxMemory, Device: d.Memory, SegmentFlops: d.Tuning.SegmentFlops})
}

func pivoting[T crs.Scalar](d *Device) frontal.Builder[T] {
	return func(a *symbolic.Analysis, o frontal.Options, limits engine.Limits) (frontal.Remote[T], error) {
		f, err := newLevels[T](d, a, o, limits)
		return pivoted[T]{f, d.name()}, err
	}
}

func (p pivoted[T]) Name() string { return p.name }

func (p pivoted[T]) Describe(s *factor.Summary) { s.HostBytes += p.Spilled() }

func (pivoted[T]) Locate(w engine.Work, _ engine.Phase, _ int) engine.Work { return locate(w) }

// unpivoted is the runner of a Cholesky factor that is complex, or larger than the device: an LDL' whose signs are all 1.
type unpivoted[T crs.Scalar] struct {
	*levels.Factorizer[T]
	trial frontal.Trial[T]
}

func newUnpivoted[T crs.Scalar](d *Device, a *symbolic.Analysis, limits engine.Limits) (runner[T], error) {
	n := len(a.Tree().Perm)
	f, err := newLevels[T](d, a, frontal.Options{Signs: slices.Repeat([]int8{1}, n)}, limits)
	return unpivoted[T]{f, frontal.Trial[T]{Powers: make([]int16, a.Pattern().NNZ()), Columns: slices.Repeat([]float64{1}, n)}}, err
}

func (u unpivoted[T]) Factor(ctx context.Context, values []T) (failed int, err error) {
	u.trial.Values = values
	if _, err := u.Attempt(ctx, u.trial); err != nil && !errors.Is(err, frontal.ErrOverflow) {
		return -1, err
	}
	return slices.IndexFunc(u.Reached(), func(d float64) bool { return !(d > 0 && d <= math.MaxFloat64) }), nil
}

func (u unpivoted[T]) Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error) {
	return u.Factorizer.Solve(ctx, x, b, frontal.Unscaled)
}

func (u unpivoted[T]) Pivots() ([]float64, error) { return u.Reached(), nil }
