package symbolic_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// eachOrdering visits ordered patterns: forests, twins, fronts of several panels, and enough rows for two threads.
func eachOrdering(t *testing.T, visit func(t *testing.T, p *crs.Pattern, o *symbolic.Ordered)) {
	rng := rand.New(rand.NewPCG(1, 1))
	pattern := func(n int, edges []testmatrix.Edge) *crs.Pattern {
		return testmatrix.Definite[float64](rng, n, edges).Pattern()
	}
	for name, p := range map[string]*crs.Pattern{
		"diagonal": pattern(5, nil),
		"path":     pattern(testmatrix.Grid(300)),
		"forest":   pattern(testmatrix.Random(rng, 200, 120)),
		"random":   pattern(testmatrix.Random(rng, 400, 2000)),
		"bordered": pattern(testmatrix.Bordered(260, 210)),
		"cube":     pattern(testmatrix.Grid(9, 9, 9)),
		"strip":    pattern(testmatrix.Grid(20, 210)),
	} {
		for _, method := range []ordering.Method{ordering.Natural, ordering.AMD, ordering.ND} {
			t.Run(fmt.Sprint(name, "/", method), func(t *testing.T) {
				visit(t, p, (*symbolic.Ordered)(must(ordering.Order(t.Context(), p, ordering.WithMethod(method), ordering.WithThreads(2)))))
			})
		}
	}
}

func eachTree(t *testing.T, visit func(t *testing.T, p *crs.Pattern, tree *symbolic.Tree)) {
	eachOrdering(t, func(t *testing.T, p *crs.Pattern, o *symbolic.Ordered) {
		visit(t, p, must(symbolic.Analyze(t.Context(), p, 0, o, 0, 2)).Tree())
	})
}

func ranks(perm []int32) []int32 {
	rank := make([]int32, len(perm))
	for k, i := range perm {
		rank[i] = int32(k)
	}
	return rank
}

// fill plays the elimination game, in which each pivot joins all its later neighbours, and returns those.
func fill(p *crs.Pattern, perm []int32) [][]int32 {
	start, columns := p.Arrays()
	rank, joined, later := ranks(perm), make([]big.Int, len(perm)), make([][]int32, len(perm))
	for k, i := range perm {
		row := &joined[k]
		for _, j := range columns[start[i]:start[i+1]] {
			row.SetBit(row, int(rank[j]), 1)
		}
		for j := k + 1; j < row.BitLen(); j++ {
			if row.Bit(j) == 1 {
				later[k] = append(later[k], int32(j))
				joined[j].Or(&joined[j], row)
			}
		}
	}
	return later
}

// fronts returns the columns of each front, as pivots.
func fronts(tree *symbolic.Tree) [][]int32 {
	all, later := make([][]int32, tree.Len()), tree.Columns()
	for s := range all {
		for j := tree.First[s]; j < tree.First[s+1]; j++ {
			all[s] = append(all[s], j)
		}
		all[s] = append(all[s], later[tree.RelStart[s]:tree.RelStart[s+1]]...)
	}
	return all
}

// requirePostorder takes the nodes in an order, in which each must find all its children on top of a stack.
func requirePostorder(t *testing.T, parent, order []int32) {
	var stack []int32
	for _, j := range order {
		for len(stack) > 0 && parent[stack[len(stack)-1]] == j {
			stack = stack[:len(stack)-1]
		}
		if parent[j] >= 0 {
			stack = append(stack, j)
		}
	}
	if len(stack) > 0 || !slices.Equal(slices.Sorted(slices.Values(order)), count(len(parent))) {
		t.Fatalf("no postorder: %v are left over", stack)
	}
}

func count(n int) (s []int32) {
	for i := range int32(n) {
		s = append(s, i)
	}
	return s
}

func TestTheTreeAndTheCountsAreThoseOfTheEliminationGame(t *testing.T) {
	eachOrdering(t, func(t *testing.T, p *crs.Pattern, o *symbolic.Ordered) {
		e, nnz, flops := o.Elimination(), 0, 0
		for k, later := range fill(p, e.Perm) {
			parent, entries := append(later, -1)[0], len(later)+1
			if e.Parent[k] != parent || int(e.Counts[k]) != entries {
				t.Fatalf("column %d has parent %d and count %d, want %d and %d", k, e.Parent[k], e.Counts[k], parent, entries)
			}
			nnz, flops = nnz+entries, flops+entries*entries
		}
		if e.NNZ != int64(nnz) || e.Flops != float64(flops) {
			t.Errorf("%d entries and %g flops, want %d and %d", e.NNZ, e.Flops, nnz, flops)
		}
		requirePostorder(t, e.Parent, e.Post)
	})
}

func TestAFrontHoldsTheFillOfItsPivotsAndNoOtherColumn(t *testing.T) {
	eachTree(t, func(t *testing.T, p *crs.Pattern, tree *symbolic.Tree) {
		requirePostorder(t, tree.Parent, count(tree.Len()))
		later, stored := fill(p, tree.Perm), 0
		for s, front := range fronts(tree) {
			var want []int32
			for k := tree.First[s]; k < tree.First[s+1]; k++ {
				want = append(append(want, k), later[k]...)
				stored += len(front) - int(k-tree.First[s])
			}
			if slices.Sort(want); !slices.Equal(front, slices.Compact(want)) {
				t.Fatalf("supernode %d has the front %v", s, front)
			}
			if parent := tree.Parent[s]; parent >= 0 && !slices.Contains(tree.Children(parent), int32(s)) {
				t.Fatalf("supernode %d is no child of its parent", s)
			}
		}
		if tree.Entries() != stored {
			t.Errorf("%d entries, want %d", tree.Entries(), stored)
		}
	})
}

func TestEachEntryOfTheTriangleGoesToItsPlaceOnce(t *testing.T) {
	eachOrdering(t, func(t *testing.T, p *crs.Pattern, o *symbolic.Ordered) {
		start, columns := p.Arrays()
		for _, triangle := range []crs.Triangle{0, crs.Lower, crs.Upper} {
			a := must(symbolic.Analyze(t.Context(), p, triangle, o, 0, 2))
			tree, got, want := a.Tree(), make([][2]int, len(columns)), make([][2]int, len(columns))
			for i := range tree.Perm {
				for e := start[i]; e < start[i+1]; e++ {
					if j := columns[e]; j == i || (j < i) == (triangle == crs.Lower) {
						want[e] = [2]int{i + 1, j + 1}
					}
				}
			}
			for s, front := range fronts(tree) {
				for k := tree.First[s]; k < tree.First[s+1]; k++ {
					first := max(tree.First[s], k-symbolic.MaxPanel+1)
					for _, e := range a.Entries().Between(k, k+1) {
						i, j := tree.Perm[int(first)+e.Row(first)], tree.Perm[front[e.Column()]]
						if e.Mirrored() {
							i, j = j, i
						}
						got[e.Source][0] += int(i) + 1
						got[e.Source][1] += int(j) + 1
					}
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("the map of triangle %d is wrong", triangle)
			}
		}
	})
}

func TestUnitsAreSupernodesOfTheTopOrWholeSubtreesOfSinglePanels(t *testing.T) {
	tops, batches := 0, 0
	eachTree(t, func(t *testing.T, _ *crs.Pattern, tree *symbolic.Tree) {
		next := int32(0)
		for number, u := range tree.Units {
			if u.Lo != next || u.Hi <= u.Lo || u.Top && u.Hi != u.Lo+1 {
				t.Fatalf("%+v follows %d", u, next)
			}
			for ; next < u.Hi; next++ {
				k, _ := tree.Size(next)
				whole := !slices.ContainsFunc(tree.Children(next), func(c int32) bool { return c < u.Lo })
				if int(tree.UnitOf(next)) != number || !u.Top && (k > symbolic.MaxPanel || !whole) {
					t.Fatalf("supernode %d, of %d pivots, is in %+v", next, k, u)
				}
			}
			if u.Top {
				tops++
			} else {
				batches++
			}
		}
		if int(next) != tree.Len() {
			t.Errorf("the units cover %d of %d supernodes", next, tree.Len())
		}
	})
	if tops == 0 || batches == 0 {
		t.Errorf("the patterns gave %d supernodes of the top and %d batches", tops, batches)
	}
}

func TestBlocksThatLiveTogetherOnAStackDoNotOverlap(t *testing.T) {
	eachTree(t, func(t *testing.T, _ *crs.Pattern, tree *symbolic.Tree) {
		offsets, size := make([]int, tree.Len()), func(s int32) int { return 1 + int(s%7) }
		for _, u := range tree.Units {
			if u.Top {
				continue
			}
			busyUntil := make([]int32, tree.StackOffsets(offsets, u, size))
			for s := u.Lo; s < u.Hi; s++ {
				for at := offsets[s]; tree.Inside(s, u) && at < offsets[s]+size(s); at++ {
					if busyUntil[at] > s {
						t.Fatalf("supernode %d overwrites a block that %d has yet to read", s, busyUntil[at]-1)
					}
					busyUntil[at] = tree.Parent[s] + 1
				}
			}
		}
	})
}

func TestKeptRowsAreOneRootInTheTop(t *testing.T) {
	eachOrdering(t, func(t *testing.T, p *crs.Pattern, o *symbolic.Ordered) {
		const kept = 4
		tree, perm := must(symbolic.Analyze(t.Context(), p, 0, o, kept, 1)).Tree(), o.Elimination().Perm
		k, m := tree.Size(int32(tree.Len() - 1))
		last := func(perm []int32) []int32 { return slices.Sorted(slices.Values(perm[len(perm)-kept:])) }
		if k != kept || m != 0 || !tree.Units[len(tree.Units)-1].Top || !slices.Equal(last(tree.Perm), last(perm)) {
			t.Errorf("the last front has %d pivots and %d later columns, and ends with the rows %v", k, m, last(tree.Perm))
		}
	})
}

func TestAnAnalysisIsTheSameOnAnyThreads(t *testing.T) {
	n, edges := testmatrix.Grid(170, 170)
	p := testmatrix.Definite[float64](rand.New(rand.NewPCG(2, 1)), n, edges).Pattern()
	o := (*symbolic.Ordered)(must(ordering.Order(t.Context(), p, ordering.WithMethod(ordering.AMD))))
	if !reflect.DeepEqual(must(symbolic.Analyze(t.Context(), p, 0, o, 0, 1)), must(symbolic.Analyze(t.Context(), p, 0, o, 0, 3))) {
		t.Error("three threads give another analysis than one")
	}
}
