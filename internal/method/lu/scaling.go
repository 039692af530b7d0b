package lu

// The scaling that pivots are judged under, and the column that each row prefers. Unless an equilibration leaves a matching
// of strong entries, both come from the matching of the largest product (Duff and Koster, 2001).

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/matching"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// weakBits under 1, a scaled entry is too weak to be preferred.
	weakBits = 5
	// costBits of an entry's fraction count in its cost, and matchingVisits of each entry end the search.
	costBits, matchingVisits = 2, 100
	// Along a chain of weak diagonal entries, the matching's scaling grows without bound. Past wildBits it is not used.
	wildBits = 300
	// noEntry is the logarithm of zero.
	noEntry     = math.MinInt16
	rowsPerTask = 1 << 14
)

// A scaling holds the binary exponents of the factors of the rows and of the columns.
type scaling struct{ rows, columns []int32 }

func power(exponent int32) float64 {
	return math.Float64frombits(uint64(min(max(exponent, -1022), 1023)+1023) << 52)
}

// logarithms returns those of the entries' sizes, in units of 2^-costBits, or a [*crs.NotFiniteError].
func logarithms[T scalar.Number](a *crs.Matrix[T], threads int) ([]int16, error) {
	values, isComplex := a.Values(), scalar.IsComplex[T]()
	logs := memory.Raw[int16](len(values))
	var huge atomic.Bool
	task.Chunks(threads, len(values), 8*rowsPerTask, func(_, lo, hi int) {
		for p, x := range values[lo:hi] {
			log := int16(math.Float64bits(scalar.Taxicab(x, isComplex))>>(52-costBits)) - 1023<<costBits
			if logs[lo+p] = log; x == 0 {
				logs[lo+p] = noEntry
			} else if log >= 1024<<costBits {
				huge.Store(true)
			}
		}
	})
	if huge.Load() {
		return logs, a.CheckFinite()
	}
	return logs, nil
}

// equilibrate brings the largest entry of each row, and then of each column, to between 1 and 2.
// It also returns the logarithms of the diagonal.
func equilibrate(p *crs.Pattern, logs []int16) (s scaling, diagonal []int16) {
	start, columns := p.Arrays()
	n := len(start) - 1
	s, diagonal = scaling{graph.Raw(n), graph.Filled(nil, n, -noEntry)}, memory.Raw[int16](n)
	for i := range n {
		row, top, own := logs[start[i]:start[i+1]], int32(noEntry), int32(noEntry)
		for _, log := range row {
			top = max(top, int32(log))
		}
		top >>= costBits
		for k, j := range columns[start[i]:][:len(row)] {
			log := int32(row[k])
			if s.columns[j] = min(s.columns[j], top-log>>costBits); j == i {
				own = log
			}
		}
		s.rows[i], diagonal[i] = -top, int16(own)
	}
	return s, diagonal
}

// matchValues is [match] for a matrix. One that is in shares may come without its pattern.
func matchValues[T scalar.Number](ctx context.Context, a refine.System[T], p *crs.Pattern, threads int) (rowOf []int32, s scaling, err error) {
	if a.Shares != nil {
		return matchShares(ctx, a, p)
	}
	logs, err := logarithms(a.Matrix, threads)
	if err != nil {
		return nil, s, err
	}
	return match(ctx, a.Matrix.Pattern(), logs)
}

// match returns the row of each column, and a scaling, or a [*factor.SingularError] if no full matching has only nonzeros.
// It spoils the logarithms.
func match(ctx context.Context, p *crs.Pattern, logs []int16) (rowOf []int32, s scaling, err error) {
	s, diagonal := equilibrate(p, logs)
	weak := s.weakRows(diagonal)
	if rowOf = s.matchStrong(p, logs, weak); rowOf == nil {
		var better bool
		if s, better = s.rebalanced(ctx, p, logs); better {
			weak = s.weakRows(diagonal)
			rowOf = s.matchStrong(p, logs, weak)
		}
	}
	if rowOf != nil {
		return unlessSaddle(p, rowOf, weak), s, nil
	}
	g := s.graph(p, logs)
	a, err := matching.Cheapest(ctx, g, matchingVisits, 0)
	if err != nil {
		return nil, s, err
	}
	if !slices.ContainsFunc(a.ColumnDual, func(dual int32) bool { return max(dual, -dual) > wildBits<<costBits }) {
		for i := range s.rows {
			s.rows[i], s.columns[i] = s.rows[i]+a.RowDual[i]>>costBits, s.columns[i]+a.ColumnDual[i]>>costBits
		}
	}
	if a.Size < g.Columns {
		m, err := matching.Maximum(ctx, g)
		if err == nil && m.Size < g.Columns {
			err = deficiency(g, m)
		}
		return m.RowOf, s, err
	}
	return unlessSaddle(p, a.RowOf, weak), s, nil
}

// graph returns that of the nonzeros, in which an entry costs minus its scaled logarithm.
func (s scaling) graph(p *crs.Pattern, logs []int16) *matching.Graph {
	start, columns := p.Arrays()
	g := &matching.Graph{Columns: len(s.rows), Start: memory.Raw[int](len(start)), Adj: graph.Raw(len(logs))[:0], Costs: logs[:0]}
	for i, exponent := range s.rows {
		g.Start[i] = len(g.Adj)
		for k, log := range logs[start[i]:start[i+1]] {
			if j := columns[start[i]+k]; log != noEntry {
				g.Adj, g.Costs = append(g.Adj, int32(j)), append(g.Costs, int16(-int32(log)-(exponent+s.columns[j])<<costBits))
			}
		}
	}
	g.Start[len(s.rows)] = len(g.Adj)
	return g
}

// deficiency names a row or a column that has no nonzero, or else a row that is left without a column.
func deficiency(g *matching.Graph, m matching.Matching) error {
	singular := &factor.SingularError{Rank: m.Size, Structural: true, Inertia: factor.Inertia{Zero: g.Columns - m.Size}}
	for i := range g.Columns {
		if g.Start[i] == g.Start[i+1] {
			return fmt.Errorf("%w; row %d has no nonzero", singular, i+1)
		}
	}
	used := make([]bool, g.Columns)
	for _, j := range g.Adj {
		used[j] = true
	}
	if j := slices.Index(used, false); j >= 0 {
		return fmt.Errorf("%w; column %d has no nonzero", singular, j+1)
	}
	return fmt.Errorf("%w; row %d is among rows whose nonzeros lie in too few columns", singular, slices.Index(m.ColumnOf, matching.Unmatched)+1)
}
