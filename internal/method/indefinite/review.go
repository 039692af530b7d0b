package indefinite

// A review makes sure that S A S is not far worse conditioned than another scaling of A would be.
//
// With a strong diagonal it cannot be: no scaling whose entries are under 1 has a much larger factor in any row. But a
// saddle point has many equilibrations, and some are singular to rounding. So a factor that gives cause for doubt is
// probed with a solve. If it is lost to rounding, the matrix is scaled by its transversal. Otherwise the factor itself
// shows the way: for any positive z, the scaling sqrt(z / |A| z) has a condition of at most the largest ratio of
// |inv(A)| |A| z to z (Bauer, 1963), and one step of the power method brings that near its least.

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// unevenGrowth is tolerated in a badly scaled matrix: it costs no more digits than threshold pivoting may.
	unevenGrowth = 1000
	// A probe that grows by lost / roundoff says nothing, but that the factor is singular to rounding.
	lost = 1.0 / 64
	// noiseGrowth is how much the elimination may magnify what rounding leaves of a structural zero.
	noiseGrowth = 1e4
	// leastGain in the growth of a probe is worth another factorization, and there are at most maxRounds of those.
	leastGain, maxRounds = 16, 6
	// probes estimate a product with |inv(A)|. All of them seldom cancel in the same row.
	probes = 3
	// reviewBytes for each row hold two earlier scalings, z and |A| z.
	reviewBytes = 32
)

// tolerance returns the growth of a probe that needs no remedy, and whether to probe at all.
func (f *Factorizer[T]) tolerance(err error) (growth float64, doubt bool) {
	// Refinement regains the half of the digits that this costs. Without pivoting, no digit depends on the scaling.
	growth = 1 / math.Sqrt(scalar.Roundoff[T]())
	if f.Refined { // only a pivot that would have the factor given up is worth a review
		growth = 1 / (refine.Target * scalar.Roundoff[T]())
	}
	switch uneven := f.spread > unevenBits || f.scaling.Single && !f.Refined && f.spread > unevenSingleBits; {
	case err != nil && !errors.Is(err, ErrOverflow):
		return growth, false
	case uneven && f.Signs == nil:
		growth = unevenGrowth
	case !uneven && f.isValid(err) && f.invertsWithin(growth):
		return growth, false
	}
	return growth, !f.scaling.hasStrongDiagonal(f.values)
}

// invertsWithin reports whether a limit bounds inv(D).
func (f *Factorizer[T]) invertsWithin(limit float64) bool {
	_, most := f.Extremes()
	return most <= limit
}

func (f *Factorizer[T]) isValid(err error) bool {
	return err == nil && f.Outcome.Zeros == 0 && f.Outcome.WrongRow < 0
}

func isLost[T scalar.Number](growth float64) bool { return growth*scalar.Roundoff[T]() > lost }

func (f *Factorizer[T]) reserveProbe() error {
	if n := len(f.scaling.scale); f.probe == nil {
		if err := f.Budget.Reserve(int64(n) * int64(reviewBytes+2*scalar.Size[T]())); err != nil {
			return err
		}
		f.probe = make([]T, n)
	}
	return nil
}

// review takes the result of the first factorization, and returns that of the last, with its growth if that is known.
func (f *Factorizer[T]) review(values []T, err error) (growth float64, _ error) {
	tolerance, doubt := f.tolerance(err)
	if !doubt {
		return 0, err
	}
	if err := f.reserveProbe(); err != nil {
		return 0, err
	}
	if growth = f.growth(err); growth <= tolerance {
		return growth, err
	}
	first, wasSingular := slices.Clone(f.scaling.scale), err == nil && f.Outcome.Zeros > 0
	for round := 0; round < maxRounds && growth > tolerance; round++ {
		var again bool
		if again, err = f.improve(values, growth, err); err != nil && !errors.Is(err, ErrOverflow) {
			return 0, err
		}
		if !again {
			break
		}
		growth = f.growth(err)
	}
	if wasSingular && isLost[T](growth) && (err != nil || f.Outcome.Zeros == 0) && f.structuralRank == len(first) {
		// An exact zero says more than the rounding errors that another order of the pivots has left in its place.
		copy(f.scaling.scale, first)
		f.scaling.apply()
		return 0, f.attempt(math.MaxInt64)
	}
	return growth, err
}

// improve factors again if it finds a scaling that promises more. It takes and returns the error of the current factor.
func (f *Factorizer[T]) improve(values []T, growth float64, current error) (again bool, err error) {
	s, old := &f.scaling, slices.Clone(f.scaling.scale)
	if !f.matched && isLost[T](growth*noiseGrowth) {
		if err := f.match(values); err != nil {
			return false, err
		}
		for i, scale := range s.scale {
			if isLost[T](growth) && scale > leastGain*old[i] {
				return true, f.factorMatched()
			}
		}
		copy(s.scale, old)
	}
	if current != nil || f.Outcome.WrongRow >= 0 || f.structuralRank < len(old) {
		return false, current
	}
	if gain, err := f.balance(values, old); !(gain > leastGain) {
		copy(s.scale, old)
		return false, err
	}
	return true, f.factorScaled(values, f.patience+2*f.Added)
}

// balance moves the scaling from the factor's own, old, by a step of the power method. It returns the gain to expect.
func (f *Factorizer[T]) balance(values []T, old []float64) (gain float64, err error) {
	s, z, y := &f.scaling, slices.Repeat([]float64{1}, len(old)), make([]float64, len(old))
	if err := s.multiply(values, y, old, z); err != nil {
		return 0, err
	}
	var before, after float64
	for seed := range probes {
		f.solveRandom(seed, func(i int) float64 { return y[i] }, func(i int, size float64) {
			z[i], before = max(z[i], size), max(before, size)
		})
	}
	if err := s.multiply(values, y, old, z); err != nil {
		return 0, err
	}
	if !s.move(values, func(i int) int { return (exponentOf(math.Float64bits(z[i])) - exponentOf(math.Float64bits(y[i]))) >> 1 }) {
		return 0, nil
	}
	for i := range z {
		z[i] = 1
	}
	if err := s.multiply(values, y, s.scale, z); err != nil {
		return 0, err
	}
	for seed := range probes {
		f.solveRandom(seed, func(i int) float64 { return y[i] * old[i] / s.scale[i] }, func(i int, size float64) {
			after = max(after, size*old[i]/s.scale[i])
		})
	}
	return before / after, nil
}

// growth estimates the largest norm of a row of inv(S A S), given the error of its factorization.
func (f *Factorizer[T]) growth(err error) (growth float64) {
	if !f.isValid(err) {
		return math.Inf(1)
	}
	for seed := range probes - 1 { // one alone is too often nearly orthogonal to the worst vector
		f.solveRandom(seed, func(int) float64 { return 1 }, func(_ int, size float64) { growth = max(growth, size) })
	}
	return growth
}

// solveRandom solves S A S x = b, where each b(i) is random and of about the given size, and yields the sizes of x.
// A zero pivot counts as [frontal.Negligible], and an overflow as a large size. The diagonal must be gathered again afterwards.
func (f *Factorizer[T]) solveRandom(seed int, size func(i int) float64, yield func(i int, size float64)) {
	d, number := &f.Diagonal, f.scaling.Number
	var random rand.PCG
	random.Seed(uint64(seed), 0)
	for k := range f.probe {
		unit := float64(int64(random.Uint64())) / (1 << 64)
		if f.probe[k] = number.FromReal(size(k) * (unit + math.Copysign(0.5, unit))); f.Remote != nil {
			continue
		}
		if d.Scale[k] = 1; d.Inverse[k] == 0 && d.Coupling[k] == 0 && (k == 0 || d.Coupling[k-1] == 0) {
			d.Inverse[k] = number.FromReal(1 / frontal.Negligible)
		}
	}
	x := crs.Dense[T]{Rows: len(f.probe), Cols: 1, Stride: 1, Data: f.probe}
	if f.Remote == nil {
		_, _ = f.Factor.Solve(context.Background(), x, x, supernodal.Both) // its only error is the context's
	} else {
		_, _ = f.Remote.Solve(context.Background(), x, x, frontal.Probed) // a back end that fails here fails its next call too
	}
	huge := f.scaling.power(math.MaxInt32)
	for i := range f.probe {
		if size := number.Largest(f.probe[i : i+1]); size <= huge {
			yield(i, size)
		} else {
			yield(i, huge)
		}
	}
}
