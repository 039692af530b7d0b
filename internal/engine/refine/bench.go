package refine

// Refinement where the factor is. A device takes a step in less time than one core takes for a residual, and only a few
// norms come back. It knows no floors, so a solution that it cannot pass goes on to a [Checker].

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Norms are the largest moduli of one column's residual, solution and right-hand side, the largest sum of them in a row of
// the matrix, and the largest Ratio of a residual to the size of its row's terms.
type Norms struct{ Residual, X, B, A, Ratio float64 }

// A Bench holds a matrix with its factor, and a block of right-hand sides with their solutions.
type Bench interface {
	// Measure returns the norms of the solutions, and keeps their residuals.
	Measure() []Norms
	// Try is Measure for the solutions plus their corrections, for which the residuals are first multiplied by the scales.
	Try(scales []float64) []Norms
	// Keep makes solutions of those trials, in the columns whose bits are set.
	Keep(columns uint32)
}

// A Polisher lends a bench for each block of the columns in turn, and then sets X. Unless they are given, the solutions
// start as zero. It reports whether it has.
type Polisher[T scalar.Number] func(a System[T], x, b crs.Dense[T], given bool, body func(Bench)) (lent bool, err error)

// Polish is [Checker.Refine] on a bench, where the first solve of solutions that are not given counts as no step.
// Unless it is done, its errors are only bounds, and X is the best so far.
func Polish[T scalar.Number](ctx context.Context, p Polisher[T], a System[T], x, b crs.Dense[T], given bool, maxSteps int) (r factor.Refinement, lent, done bool, err error) {
	first := 0
	if done = true; !given {
		first = -1
	}
	lent, err = p(a, x, b, given, func(bench Bench) {
		errors, steps := polishBlock(ctx, bench, first, maxSteps, Target*scalar.Roundoff[T]())
		for _, e := range errors {
			r = Worse(r, factor.Refinement{Steps: steps, BackwardError: e.normwise, ComponentwiseError: e.componentwise})
			done = done && !e.exceeds(Target*scalar.Roundoff[T]())
		}
	})
	if err == nil {
		err = ctx.Err()
	}
	return r, lent, lent && done, err
}

func polishBlock(ctx context.Context, bench Bench, steps, maxSteps int, target float64) (errors []errorsOf, _ int) {
	var active uint32
	var scales []float64
	for j, n := range bench.Measure() {
		if errors, scales = append(errors, n.errors()), append(scales, n.scale()); errors[j].exceeds(target) && !math.IsInf(errors[j].normwise, 1) {
			active |= 1 << j
		}
	}
	for ; active != 0 && steps < maxSteps && ctx.Err() == nil; steps++ {
		var kept, falling uint32
		for j, n := range bench.Try(scales) {
			e, old := n.errors(), errors[j]
			if active>>j&1 == 0 || e.normwise > max(old.normwise, target) || e.componentwise >= old.componentwise && old.normwise <= target {
				continue
			}
			if kept, errors[j], scales[j] = kept|1<<j, e, n.scale(); e.exceeds(target) && e.fallsFrom(old, target) {
				falling |= 1 << j
			}
		}
		bench.Keep(kept)
		active = falling
	}
	return errors, steps
}

// errors are those of a column as though no row had a floor.
func (n Norms) errors() errorsOf {
	e := errorsOf{componentwise: n.Ratio, largest: n.X}
	// Dividing through by the larger factor keeps |A| |x| from overflowing.
	if norm := min(n.A, math.MaxFloat64); n.Residual != 0 {
		scale := max(1, norm, n.X)
		e.normwise = n.Residual / scale / (norm/scale*n.X + n.B/scale)
	}
	if !scalar.IsFinite(e.normwise) {
		e.normwise, e.componentwise = math.Inf(1), math.Inf(1)
	}
	e.rowwise = e.componentwise
	return e
}

// scale brings a residual to the root of the matrix's norm. It and its correction are then far from the ends of the range.
func (n Norms) scale() float64 {
	_, wanted := math.Frexp(math.Sqrt(n.A))
	_, exponent := math.Frexp(n.Residual)
	return math.Ldexp(1, min(max(wanted-exponent, -1022), 1022))
}

// fallsFrom reports whether a step has gained enough to be followed by another.
func (e errorsOf) fallsFrom(old errorsOf, target float64) bool {
	return e.componentwise < progress*old.componentwise || old.normwise > target && e.normwise < progress*old.normwise
}

// EachEntry visits those that count, by rows, with their places among the values. An image is the mirror of a stored one.
func (f Form) EachEntry(p *crs.Pattern, visit func(i, j, at int, image bool)) {
	start, columns := p.Arrays()
	rows := &storedRows{start, columns, f.Triangle}
	for i := range rows.len() {
		lo, hi, mirroredLo, mirroredHi := rows.split(i)
		for at := lo; at < hi; at++ {
			visit(i, columns[at], at, false)
		}
		for at := mirroredLo; at < mirroredHi; at++ {
			visit(i, columns[at], at, false)
			visit(columns[at], i, at, true)
		}
	}
}
