package indefinite

import (
	"errors"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// star joins the first row to so many leaves, whose diagonal is stored as zeros or not at all.
func star(leaves int, storedZeros bool) *crs.Matrix[float64] {
	var entries []entry
	for i := 1; i <= leaves; i++ {
		if entries = append(entries, entry{i, 0, 1}); storedZeros {
			entries = append(entries, entry{i, i, 0})
		}
	}
	return crs.Convert[float64](hermitian(1+leaves, entries))
}

func singularity[T crs.Scalar](t *testing.T, a *crs.Matrix[T], o Options) factor.SingularError {
	_, _, err := newFactorizer[T](analyze(a.Pattern(), crs.Lower), o).Run(t.Context(), a.Values())
	e, ok := errors.AsType[*factor.SingularError](err)
	if !ok {
		t.Fatalf("the error is %v", err)
	}
	return *e
}

func TestAStarGivesItsStructuralRankAndIfSmallItsInertia(t *testing.T) {
	for _, leaves := range []int{2, 51, 700, 30_000, 30_001} {
		want := factor.SingularError{Rank: 2, Structural: true, Inertia: factor.Inertia{Zero: leaves - 1}}
		if leaves < 1000 {
			want.Inertia.Positive, want.Inertia.Negative = 1, 1
		}
		for _, threads := range []int{1, 3} {
			if got := singularity(t, star(leaves, leaves%2 == 1), Options{Limits: engine.Limits{Threads: threads, MaxMemory: 100 << 20}}); got != want {
				t.Errorf("%d leaves, %d threads: %#v", leaves, threads, got)
			}
		}
	}
}

func TestRoundingErrorsDoNotRaiseTheRankOverTheStructuralRank(t *testing.T) {
	for seed := range 100 {
		border := 2 + seed%3
		n, edges := testmatrix.Bordered(2*border+1+seed/3, border)
		if got := singularity(t, testmatrix.Indefinite[complex128](seeded(seed), n, edges, 1), Options{}); got.Rank != 2*border || !got.Structural {
			t.Errorf("seed %d: %#v", seed, got)
		}
	}
}

func TestARegularizationMakesAStarNonsingular(t *testing.T) {
	a := star(5000, false)
	signs := make([]int8, 5001)
	for i := range signs {
		signs[i] = int8(1 - 2*min(i, 1))
	}
	factor, outcome, err := newFactorizer[float64](analyze(a.Pattern(), 0), Options{Signs: signs, Regularization: 1e-10}).Run(t.Context(), a.Values())
	if err != nil || outcome.Zeros > 0 || Summarize(factor.Diagonal).Negative != 5000 {
		t.Errorf("%+v, %v", outcome, err)
	}
}
