package matching

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, rows, columns int) *Graph {
	g, density := &Graph{Columns: columns, Start: []int{0}}, rng.Float64()
	for range rows {
		for _, j := range rng.Perm(columns) {
			if rng.Float64() < density {
				g.Adj, g.Costs = append(g.Adj, int32(j)), append(g.Costs, int16(rng.IntN(40)-20))
			}
		}
		g.Start = append(g.Start, len(g.Adj))
	}
	return g
}

// best tries every matching of the rows from i on, and returns the greatest size with its least cost.
func best(g *Graph, i int, taken uint) (size, cost int) {
	if i == g.rows() {
		return 0, 0
	}
	size, cost = best(g, i+1, taken)
	for p := g.Start[i]; p < g.Start[i+1]; p++ {
		if bit := uint(1) << g.Adj[p]; taken&bit == 0 {
			s, c := best(g, i+1, taken|bit)
			if s, c = s+1, c+int(g.Costs[p]); s > size || s == size && c < cost {
				size, cost = s, c
			}
		}
	}
	return size, cost
}

// checkedCost makes sure that the pairs lie on entries, and that both sides agree.
func checkedCost(t *testing.T, g *Graph, m Matching) (cost int) {
	size := 0
	for i, j := range m.ColumnOf {
		if j == Unmatched {
			continue
		}
		p := slices.Index(g.Adj[g.Start[i]:g.Start[i+1]], j)
		if p < 0 || m.RowOf[j] != int32(i) {
			t.Fatalf("row %d has column %d", i, j)
		}
		size, cost = size+1, cost+int(g.Costs[g.Start[i]+p])
	}
	if size != m.Size {
		t.Errorf("%d pairs count as %d", size, m.Size)
	}
	return cost
}

func TestMaximumIsAsLargeAsAnyMatching(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		g := random(rng, rng.IntN(8), rng.IntN(8))
		m, err := Maximum(t.Context(), g)
		checkedCost(t, g, m)
		if want, _ := best(g, 0, 0); err != nil || m.Size != want {
			t.Fatalf("%+v: %d pairs, want %d; error %v", g, m.Size, want, err)
		}
	}
}

func TestMaximumFollowsAPathThroughEveryRow(t *testing.T) {
	const n = 200_000
	g := &Graph{Columns: n, Start: []int{0}}
	for i := range int32(n) {
		g.Adj = append(g.Adj, min(i+1, n-1), i)
		g.Start = append(g.Start, len(g.Adj))
	}
	if m, err := Maximum(t.Context(), g); err != nil || m.Size != n {
		t.Errorf("%d pairs, error %v", m.Size, err)
	}
}

func TestCheapestHasTheLeastCostAndDualsThatProveIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for range 1000 {
		n := rng.IntN(8)
		g := random(rng, n, n)
		a, err := Cheapest(t.Context(), g, math.MaxInt16, 0)
		size, cost := best(g, 0, 0)
		if got := checkedCost(t, g, a.Matching); err != nil || a.Size != size || size == n && got != cost {
			t.Fatalf("%+v: %d pairs cost %d, want %d and %d; error %v", g, a.Size, got, size, cost, err)
		}
		for i := 0; i < n && size == n; i++ {
			for p := g.Start[i]; p < g.Start[i+1]; p++ {
				if slack := int32(g.Costs[p]) - a.RowDual[i] - a.ColumnDual[g.Adj[p]]; slack < 0 || slack > 0 && g.Adj[p] == a.ColumnOf[i] {
					t.Fatalf("%+v: entry %d has a slack of %d", g, p, slack)
				}
			}
		}
	}
}

func TestASlackBoundsWhatEachPairCostsOverItsDuals(t *testing.T) {
	const slack = 5
	rng := rand.New(rand.NewPCG(3, 1))
	for range 1000 {
		n := rng.IntN(8)
		g := random(rng, n, n)
		a, err := Cheapest(t.Context(), g, math.MaxInt16, slack)
		size, cost := best(g, 0, 0)
		if got := checkedCost(t, g, a.Matching); err != nil || a.Size != size || size == n && got > cost+n*slack {
			t.Fatalf("%+v: %d pairs cost %d, and %d can cost %d; error %v", g, a.Size, got, size, cost, err)
		}
		for i := 0; i < n && size == n; i++ {
			for p := g.Start[i]; p < g.Start[i+1]; p++ {
				if over := int32(g.Costs[p]) - a.RowDual[i] - a.ColumnDual[g.Adj[p]]; over < 0 || over > slack && g.Adj[p] == a.ColumnOf[i] {
					t.Fatalf("%+v: entry %d is %d over its duals", g, p, over)
				}
			}
		}
	}
}
