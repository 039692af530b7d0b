package ordering_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func TestPairsStayTogetherAndTheCountsStayExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, side := range []int{1, 5, 30, 80} {
		n, edges := testmatrix.Grid(side, side)
		a, _ := testmatrix.Definite[float64](rng, n, edges).Permute(rng.Perm(n))
		partner := slices.Repeat([]int{-1}, n)
		start, columns := a.Pattern().Arrays()
		for i := range n {
			if j := columns[start[i]]; j != i && i%3 > 0 && partner[i] < 0 && partner[j] < 0 {
				partner[i], partner[j] = j, i
			}
		}
		for _, method := range []ordering.Method{ordering.Auto, ordering.ND, ordering.AMD} {
			o, err := ordering.Order(t.Context(), a.Pattern(), ordering.WithMethod(method), wish.Pairs[ordering.Option](partner))
			if err != nil {
				t.Fatal(err)
			}
			step := o.Inverse()
			for i, j := range partner {
				if j >= 0 && max(step[i]-step[j], step[j]-step[i]) != 1 {
					t.Fatalf("%v parts rows %d and %d", method, i, j)
				}
			}
			if given, err := ordering.Order(t.Context(), a.Pattern(), ordering.WithPermutation(o.Permutation())); err != nil || given.NNZ() != o.NNZ() {
				t.Errorf("%v counts %d entries, which its permutation has not: %v", method, o.NNZ(), err)
			}
		}
		partner[0] = 0
		if _, err := ordering.Order(t.Context(), a.Pattern(), wish.Pairs[ordering.Option](partner)); err == nil {
			t.Error("a row is its own partner")
		}
	}
}
