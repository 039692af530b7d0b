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
	whole, all, err := s.whole(values)
	if err != nil {
		return err
	}
	bytes := matchingBytes(n, len(all))
	if err := f.Budget.Reserve(bytes); err != nil {
		return err
	}
	defer f.Budget.Release(bytes)
	g := whole.graph(all)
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

// graph returns that of the nonzeros, in which an entry costs about minus its logarithm in A.
func (s *scaling[T]) graph(values []T) *matching.Graph {
	n := len(s.start) - 1
	if s.triangle == 0 && s.shift == 0 && !slices.Contains(values, 0) { // the pattern is the graph
		g := &matching.Graph{Columns: n, Start: s.start, Adj: memory.Raw[int32](len(values)), Costs: memory.Raw[int16](len(values))}
		task.Chunks(s.threads, len(values), 8*rowsPerTask, func(_, lo, hi int) {
			for p := lo; p < hi; p++ {
				g.Adj[p], g.Costs[p] = int32(s.columns[p]), costOf(s.FromBits(s.Bits(values[p])))
			}
		})
		return g
	}
	start := make([]int, n+2)
	s.eachNonzero(values, func(i, _ int, _ float64) { start[i+2]++ })
	for i := range n {
		start[i+2] += start[i+1]
	}
	g := &matching.Graph{Columns: n, Start: start[:n+1], Adj: memory.Raw[int32](start[n+1]), Costs: memory.Raw[int16](start[n+1])}
	s.eachNonzero(values, func(i, j int, size float64) {
		g.Adj[start[i+1]], g.Costs[start[i+1]] = int32(j), costOf(size)
		start[i+1]++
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
