package lu

// An equilibration by largest entries depends on the units of the columns: where those differ widely it leaves each row one
// entry that counts, the matching has far to go, and its scaling hides rows from the pivots' tests. The scaling that makes
// the squares of the entries' logarithms least (Curtis and Reid, 1972) has no such dependence, but tiny entries pull at it.
// So it is only a start, and is taken if it leads nearer to the matching's duals.

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

const (
	// A few steps of conjugate gradients show whether the rest are worth taking.
	trialSteps, balanceSteps = 3, 100
	// settledBits is the root mean square of the columns' mean logarithms at which they stop.
	settledBits = 0.01
	// gainBits for each row make one equilibration better than another.
	gainBits = 0.5
)

// rebalanced returns a better equilibration than s, if it finds one.
func (s scaling) rebalanced(ctx context.Context, p *crs.Pattern, logs []int16) (_ scaling, better bool) {
	b, goal := newBalancer(p, logs), s.volume()+gainBits*float64(len(s.rows))
	if b.improve(ctx, trialSteps); b.equilibration().volume() < goal {
		return s, false
	}
	b.improve(ctx, balanceSteps)
	if balanced := b.equilibration(); balanced.volume() >= goal {
		return balanced, true
	}
	return s, false
}

// volume is the sum of the exponents. Of the scalings that leave no entry over 1, the matching's has the most.
func (s scaling) volume() (sum float64) {
	for i, exponent := range s.rows {
		sum += float64(exponent + s.columns[i])
	}
	return sum
}

// A balancer solves for the columns' exponents; each row's is minus the mean over its entries. The preconditioner is the
// columns' counts.
type balancer struct {
	*crs.Pattern
	logs                                            []int16
	counts, exponents, residual, direction, product []float32
	squares                                         float64 // of the residual, over the counts
}

func newBalancer(p *crs.Pattern, logs []int16) *balancer {
	n, _ := p.Dims()
	all := memory.Make[float32](5 * n)
	b := &balancer{Pattern: p, logs: logs, counts: all[:n], exponents: all[n : 2*n], residual: all[2*n : 3*n], direction: all[3*n : 4*n], product: all[4*n:]}
	_, columns := p.Arrays()
	for k, j := range columns {
		if logs[k] != noEntry {
			b.counts[j]++
		}
	}
	b.sumDeviations(b.residual, func(k, _ int) float32 { return -float32(logs[k]) / (1 << costBits) })
	b.turn()
	return b
}

// sumDeviations sets each column's sum of its nonzeros' values, less the means of their rows.
func (b *balancer) sumDeviations(sums []float32, value func(entry, column int) float32) {
	start, columns := b.Arrays()
	clear(sums)
	for i, end := range start[1:] {
		var total, count float32
		for k := start[i]; k < end; k++ {
			if b.logs[k] != noEntry {
				total, count = total+value(k, columns[k]), count+1
			}
		}
		for k := start[i]; k < end; k++ {
			if b.logs[k] != noEntry {
				sums[columns[k]] += value(k, columns[k]) - total/count
			}
		}
	}
}

// turn sets the next direction.
func (b *balancer) turn() {
	before, kept := b.squares, float32(0)
	b.squares = 0
	for j, r := range b.residual {
		b.squares += float64(r * r / max(1, b.counts[j]))
	}
	if before > 0 {
		kept = float32(b.squares / before)
	}
	for j, r := range b.residual {
		b.direction[j] = r/max(1, b.counts[j]) + kept*b.direction[j]
	}
}

func (b *balancer) improve(ctx context.Context, steps int) {
	for ; steps > 0 && b.squares > settledBits*settledBits*float64(len(b.logs)) && ctx.Err() == nil; steps-- {
		b.sumDeviations(b.product, func(_, j int) float32 { return b.direction[j] })
		curvature := 0.0
		for j, d := range b.direction {
			curvature += float64(d * b.product[j])
		}
		if !(curvature > 0) {
			return
		}
		length := float32(b.squares / curvature)
		for j, d := range b.direction {
			b.exponents[j], b.residual[j] = b.exponents[j]+length*d, b.residual[j]-length*b.product[j]
		}
		b.turn()
	}
}

// equilibration returns the one that starts from the columns' exponents.
func (b *balancer) equilibration() scaling {
	const reach = 1000
	whole := func(j int) int16 { return int16(math.Round(float64(min(max(b.exponents[j], -reach), reach)))) }
	_, columns := b.Arrays()
	logs := memory.Raw[int16](len(columns))
	for k, j := range columns {
		if logs[k] = b.logs[k]; logs[k] != noEntry {
			logs[k] += whole(j) << costBits
		}
	}
	s, _ := equilibrate(b.Pattern, logs)
	for j := range s.columns {
		s.columns[j] += int32(whole(j))
	}
	return s
}
