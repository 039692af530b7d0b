package indefinite

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/method/matching"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Pivots chosen before the ordering (Duff and Pralet, 2005). In a saddle point many rows have no pivot of their own, and an
// order that knows only the pattern has them passed from front to front until they meet a partner. The transversal of the
// largest product names that partner beforehand, so that the ordering can keep the two together.

const (
	// LeastPairedRows make a matrix large enough for its delays to cost more than a transversal.
	LeastPairedRows = 20_000
	// A row is weak if it has an entry over weakRatio times both of that entry's diagonal entries. Under weakShare of such
	// rows are left to be delayed. So is a row that only waits for a strong neighbour: merging the two would cost more fill.
	weakRatio, weakShare = 30, 0.02
	// safeDiagonal entries of the matched scaling seldom fail as pivots, and need no partner.
	safeDiagonal = 1.0 / 16
	// pairingSlack lets a matched entry fall short of the best by a factor of 2, which saves a quarter of the search.
	pairingSlack = 1 << costBits
)

// A Pairing is what the values of a matrix tell its analysis.
type Pairing struct {
	Partner []int     // of each row, or -1
	Scale   []float64 // under which the pairs are good pivots
}

// Pair returns nil for a matrix that has too few weak rows, or is not finite. It takes the pattern too, which shares lack.
func Pair[T scalar.Number](ctx context.Context, a refine.System[T], p *crs.Pattern, limits engine.Limits) (*Pairing, error) {
	s := scaling[T]{Number: frontal.NewNumber[T](), triangle: a.Triangle, threads: limits.Threads}
	s.shares, _ = a.Shares.(Shares[T])
	s.start, s.columns = p.Arrays()
	n := len(s.start) - 1
	if weak, err := s.hasWeakRows(a); !weak || engine.CheckMemory("", matchingBytes(n, p.NNZ()), 0) != nil {
		return nil, err
	}
	task.Step(ctx, "matching")
	g, err := s.graph(a.Values())
	if err != nil {
		return nil, err
	}
	if len(g.Costs) == 0 || slices.Min(g.Costs) <= costOf(math.Inf(1)) {
		return nil, nil
	}
	steps := equilibrateCosts(g, s.threads)
	m, err := matching.Cheapest(ctx, g, matchingVisits, pairingSlack)
	if err != nil {
		return nil, err
	}
	scale, diagonal := make([]float64, n), make([]float32, n)
	task.Chunks(s.threads, n, rowsPerTask, func(_, first, end int) {
		for i := first; i < end; i++ {
			scale[i] = s.power(int(2*int32(steps[i])+m.RowDual[i]+m.ColumnDual[i]+1<<costBits) >> (1 + costBits))
			diagonal[i] = float32(math.Abs(a.Diagonal(i)) * scale[i] * scale[i])
		}
	})
	return &Pairing{splitCycles(m.Matching, diagonal), scale}, nil
}

// equilibrateCosts is Ruiz's iteration on logarithms, which fit the cache. It returns the steps that it has taken off.
func equilibrateCosts(g *matching.Graph, threads int) (steps []int16) {
	const reach = 1000 << costBits
	steps, next := make([]int16, g.Columns), make([]int16, g.Columns)
	var moved atomic.Bool
	for sweep := 0; sweep < maxSweeps && (moved.Swap(false) || sweep == 0); sweep++ {
		task.Chunks(threads, len(steps), rowsPerTask, func(_, first, end int) {
			var longest int16
			for i := first; i < end; i++ {
				costs, least := g.Costs[g.Start[i]:g.Start[i+1]], int16(reach)
				for p, j := range g.Adj[g.Start[i]:][:len(costs)] {
					least = min(least, costs[p]-steps[j])
				}
				if len(costs) > 0 {
					next[i] = max(-reach, (steps[i]+least)>>1)
					longest = max(longest, next[i]-steps[i], steps[i]-next[i])
				}
			}
			if longest > 1<<costBits {
				moved.Store(true)
			}
		})
		steps, next = next, steps
	}
	lowerCosts(g, threads, steps)
	return steps
}

// hasWeakRows looks at the first entries in a sample of the rows.
func (s *scaling[T]) hasWeakRows(a refine.System[T]) (bool, error) {
	const samples, longest = 1000, 100
	var rows [samples]int
	random := rand.New(rand.NewPCG(1, 4))
	for k := range rows {
		rows[k] = random.IntN(len(s.start) - 1)
	}
	head := func(i int) (lo, hi int) {
		lo, hi = s.span(i)
		return lo, min(hi, lo+longest)
	}
	values, numbers := a.Values(), []uint32(nil)
	if s.shares != nil {
		for _, i := range slices.Compact(slices.Sorted(slices.Values(rows[:]))) {
			for p, hi := head(i); p < hi; p++ {
				numbers = append(numbers, uint32(p))
			}
		}
		values = make([]T, len(numbers))
		if err := s.shares.Pick(values, numbers); err != nil {
			return false, err
		}
	}
	weak := 0
	for _, i := range rows {
		own, isWeak := math.Abs(a.Diagonal(i)), false
		lo, hi := head(i)
		at := lo
		if s.shares != nil {
			at, _ = slices.BinarySearch(numbers, uint32(lo))
		}
		for k := 0; k < hi-lo && !isWeak; k++ {
			size := s.Largest(values[at+k:][:1]) / weakRatio
			isWeak = size > own && size > math.Abs(a.Diagonal(s.columns[lo+k]))
		}
		if isWeak {
			weak++
		}
	}
	return weak > weakShare*samples, nil
}

// splitCycles pairs neighbours along the paths and cycles of a matching. A cycle starts after its strongest diagonal
// entry, which is so the one that an odd cycle leaves over.
func splitCycles(m matching.Matching, diagonal []float32) (partner []int) {
	partner = slices.Repeat([]int{-1}, len(m.ColumnOf))
	seen := make([]bool, len(partner))
	walk := func(i int32) {
		for i >= 0 && !seen[i] {
			j := m.ColumnOf[i]
			if seen[i] = true; j >= 0 && !seen[j] && max(diagonal[i], diagonal[j]) < safeDiagonal {
				partner[i], partner[j], seen[j], j = int(j), int(i), true, m.ColumnOf[j]
			}
			i = j
		}
	}
	for i, row := range m.RowOf {
		if row < 0 {
			walk(int32(i))
		}
	}
	for i := range int32(len(partner)) {
		if strongest := i; !seen[i] && m.ColumnOf[i] != i {
			for j := m.ColumnOf[i]; j != i; j = m.ColumnOf[j] {
				if diagonal[j] > diagonal[strongest] {
					strongest = j
				}
			}
			walk(m.ColumnOf[strongest])
		}
	}
	return partner
}
