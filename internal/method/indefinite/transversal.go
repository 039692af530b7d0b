package indefinite

// The transversal of the largest product scales the matrix so that its entries are about 1, and no other is much larger
// (Duff and Pralet, 2005). Unlike an equilibration, that keeps a few dense rows, or the constraints of a saddle point,
// from making the entries that decide the determinant look small.

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/method/matching"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// matchingVisits of each entry end the search for the largest product.
	matchingVisits = 100
	// costBits of an entry's fraction count in its cost. Ties make long searches, and pairs that lie far apart.
	costBits = 2
	// matchingFlops for each entry of the matrix take about as long as that search does.
	matchingFlops = 4000
	// inertiaFlops, those of a front of 3,000 rows, are what the inertia of a singular matrix may cost in delays.
	inertiaFlops = 9e9
	// The memory of a graph, for each stored entry and for each row.
	graphEntryBytes, graphRowBytes = 12, 8
)

// match replaces the scaling with the equilibration nearest to that of the transversal, and finds the structural rank.
func (f *Factorizer[T]) match(values []T) error {
	s, n := &f.scaling, len(f.scaling.scale)
	bytes := matchingBytes(n, f.entries)
	if err := f.Budget.Reserve(bytes); err != nil {
		return err
	}
	defer f.Budget.Release(bytes)
	g, err := s.graph(values)
	if err != nil {
		return err
	}
	lowerCosts(g, f.UsefulThreads, s.steps())
	a, err := matching.Cheapest(f.ctx, g, matchingVisits, 0)
	if err != nil || !s.move(values, func(i int) int { return int(a.RowDual[i]+a.ColumnDual[i]) >> (1 + costBits) }) {
		return cmp.Or(err, ErrOverflow)
	}
	if a.Size < n {
		if a.Matching, err = matching.Maximum(f.ctx, g); err != nil {
			return err
		}
	}
	f.matched, f.structuralRank = true, a.Size
	return nil
}

func matchingBytes(rows, entries int) int64 {
	return graphEntryBytes*int64(entries) + (graphRowBytes+matching.BytesPerRow)*int64(rows)
}

// steps returns the scaling in the units of costs.
func (s *scaling[T]) steps() []int16 {
	steps := make([]int16, len(s.scale))
	for i := range steps {
		steps[i] = int16(s.exponent(i) << costBits)
	}
	return steps
}

// lowerCosts scales a graph: it takes the steps of its row and its column off each cost.
func lowerCosts(g *matching.Graph, threads int, steps []int16) {
	task.Chunks(threads, len(steps), rowsPerTask, func(_, first, end int) {
		for i := first; i < end; i++ {
			costs, own := g.Costs[g.Start[i]:g.Start[i+1]], steps[i]
			for p, j := range g.Adj[g.Start[i]:][:len(costs)] {
				costs[p] -= own + steps[j]
			}
		}
	})
}

func costOf(size float64) int16 {
	return int16(exponentBias<<costBits - int(math.Float64bits(size)>>(52-costBits)))
}

// noCost is that of a zero.
const noCost = math.MaxInt16

// costs returns about minus the logarithm of each value.
func (s *scaling[T]) costs(values []T) []int16 {
	costs := memory.Raw[int16](len(values))
	task.Chunks(s.threads, len(values), 8*rowsPerTask, func(_, lo, hi int) {
		for p := lo; p < hi; p++ {
			if costs[p] = noCost; values[p] != 0 {
				costs[p] = costOf(s.FromBits(s.Bits(values[p])))
			}
		}
	})
	return costs
}

// graph returns that of the nonzeros, with their costs. Of a matrix in shares it gathers those, and the pattern if it has none.
func (s scaling[T]) graph(values []T) (*matching.Graph, error) {
	if s.shares == nil {
		return s.graphOf(s.costs(values)), nil
	}
	if s.start == nil {
		p, err := s.shares.Pattern()
		if err != nil {
			return nil, err
		}
		s.start, s.columns = p.Arrays()
	}
	var costs []int16
	if err := s.shares.Each(refine.MatchingCosts, func(p refine.Piece[T]) { costs = gatherCosts(p) }); err != nil {
		return nil, err
	}
	return s.graphOf(costs), nil
}

func (s *scaling[T]) graphOf(costs []int16) *matching.Graph {
	n := len(s.start) - 1
	if s.triangle == 0 && s.shift == 0 && !slices.Contains(costs, noCost) { // the pattern is the graph
		g := &matching.Graph{Columns: n, Start: s.start, Adj: memory.Raw[int32](len(costs)), Costs: costs}
		task.Chunks(s.threads, len(costs), 8*rowsPerTask, func(_, lo, hi int) {
			for p := lo; p < hi; p++ {
				g.Adj[p] = int32(s.columns[p])
			}
		})
		return g
	}
	start := make([]int, n+2)
	s.eachEntry(func(i, _, p int) {
		if p == shifted || costs[p] != noCost {
			start[i+2]++
		}
	})
	for i := range n {
		start[i+2] += start[i+1]
	}
	g := &matching.Graph{Columns: n, Start: start[:n+1], Adj: memory.Raw[int32](start[n+1]), Costs: memory.Raw[int16](start[n+1])}
	ofShift := costOf(s.shift)
	s.eachEntry(func(i, j, p int) {
		cost := ofShift
		if p != shifted {
			cost = costs[p]
		}
		if cost != noCost {
			g.Adj[start[i+1]], g.Costs[start[i+1]] = int32(j), cost
			start[i+1]++
		}
	})
	return g
}

// factorMatched factors a matrix that has been scaled by its transversal. If that is too short, the rows without a
// pivot meet in one front, which takes cubic time to show that they are zero: so the patience is limited.
func (f *Factorizer[T]) factorMatched() error {
	if f.structuralRank < len(f.scaling.scale) {
		return f.attempt(f.patience + inertiaFlops)
	}
	return f.attempt(math.MaxInt64)
}

// singularity takes the error of the last attempt, and returns that of the run.
func (f *Factorizer[T]) singularity(err error) error {
	n := len(f.scaling.scale)
	zeros := n - f.structuralRank
	switch _, tooLarge := errors.AsType[*crs.LimitError](err); {
	case err == nil && (f.Outcome.WrongRow >= 0 || zeros+f.Outcome.Zeros == 0):
		return nil
	case err == nil && f.Outcome.Zeros >= zeros:
		if err := f.Fetch(); err != nil {
			return err
		}
		f.GatherDiagonal()
		s := summarize(f.Factor)
		return &factor.SingularError{Rank: n - f.Outcome.Zeros, Structural: f.Outcome.Zeros == zeros,
			Inertia: factor.Inertia{Positive: s.Positive, Negative: s.Negative, Zero: f.Outcome.Zeros}}
	case zeros > 0 && (err == nil || tooLarge || errors.Is(err, frontal.ErrDelays) || errors.Is(err, ErrOverflow)):
		return &factor.SingularError{Rank: n - zeros, Structural: true, Inertia: factor.Inertia{Zero: zeros}}
	}
	return err
}
