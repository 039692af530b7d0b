package cholesky_test

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func schurAgreesWithGonum[T crs.Scalar](t *testing.T) {
	rng := seeded(13)
	for _, size := range [][2]int{{0, 0}, {1, 1}, {9, 0}, {9, 9}, {30, 1}, {60, 17}, {90, 5}} {
		for _, density := range []int{1, 4} {
			n, edges := testmatrix.Random(rng, size[0], density*size[0])
			a, rows := testmatrix.Definite[T](rng, n, edges), rng.Perm(n)
			set, rest := rows[:size[1]], rows[size[1]:]
			s, inverse := must(must(cholesky.FactorizeSchur(t.Context(), a, set)).Complement()), gonumInverse(a, rest)
			for k, got := range s.Data {
				i, j := set[k/len(set)], set[k%len(set)]
				want := scalar.Complex(a.At(i, j))
				for p, u := range rest {
					for q := 0; q < len(rest) && a.At(i, u) != 0; q++ {
						want -= scalar.Complex(a.At(i, u)) * inverse(p, q) * scalar.Complex(a.At(rest[q], j))
					}
				}
				if !(cmplx.Abs(scalar.Complex(got)-want) < 100*scalar.Roundoff[T]()) {
					t.Fatalf("%v: S(%d, %d) is %v, want %v", size, i, j, got, want)
				}
			}
		}
	}
}

func TestSchurComplementAgreesWithGonum(t *testing.T) {
	t.Run("float32", schurAgreesWithGonum[float32])
	t.Run("float64", schurAgreesWithGonum[float64])
	t.Run("complex64", schurAgreesWithGonum[complex64])
	t.Run("complex128", schurAgreesWithGonum[complex128])
}

func denseAsSparse[T crs.Scalar](d crs.Dense[T]) *crs.Matrix[T] {
	start, columns := []int{0}, slices.Repeat(allRows(d.Cols), d.Rows)
	for i := range d.Rows {
		start = append(start, (i+1)*d.Cols)
	}
	return must(crs.New(d.Rows, d.Cols, start, columns, d.Data))
}

func schurSolves[T crs.Scalar](t *testing.T, largest int) {
	ctx, rng := t.Context(), seeded(14)
	for _, sh := range shapes(false) {
		a, set := testmatrix.Definite[T](rng, sh.n, sh.edges), rng.Perm(sh.n)[:min(largest, sh.n/2)]
		s := must(cholesky.FactorizeSchur(ctx, timesScalar(a, 3), set, cholesky.WithThreads(1)))
		must(0, s.Refactorize(ctx, a))
		complement := must(s.Complement())
		parallel := must(cholesky.FactorizeSchur(ctx, a, set, cholesky.WithThreads(4)))
		if !slices.Equal(complement.Data, must(parallel.Complement()).Data) {
			t.Errorf("%s: the bits depend on the threads", sh.name)
		}
		natural := cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))
		small, whole := must(cholesky.Factorize(ctx, denseAsSparse(complement), natural)), must(cholesky.Factorize(ctx, a))
		if gap := must(s.LogDet()) + must(small.LogDet()) - must(whole.LogDet()); !(math.Abs(gap) < 1e5*scalar.Roundoff[T]()) {
			t.Errorf("%s: the log determinants differ by %g", sh.name, gap)
		}
		reused := must(cholesky.FactorizeSchur(ctx, a, set, cholesky.WithAnalysis(whole.Analysis())))
		for columns, s := range map[int]*cholesky.Schur[T]{1: s, 5: reused} {
			b, g, x := testmatrix.Dense[T](rng, sh.n, columns), testmatrix.Dense[T](rng, len(set), columns), crs.NewDense[T](sh.n, columns)
			err := errors.Join(s.Reduce(ctx, g, b), small.SolveMany(ctx, g, g), s.Expand(ctx, x, g, b))
			if e := testmatrix.BackwardError(a, x, b); err != nil || !(e < 30) {
				t.Errorf("%s, %d columns: %v, backward error of %g roundoffs", sh.name, columns, err, e)
			}
		}
	}
}

func TestReducingAndExpandingSolvesTheWholeSystem(t *testing.T) {
	t.Run("float64", func(t *testing.T) { schurSolves[float64](t, 650) })
	t.Run("complex64", func(t *testing.T) { schurSolves[complex64](t, 40) })
}

func TestSchurComplementMayBeIndefiniteButNotInfinite(t *testing.T) {
	ctx, a := t.Context(), must(crs.New(2, 2, []int{0, 1, 2}, []int{1, 1}, []float64{2, 4}))
	s := must(cholesky.FactorizeSchur(ctx, a, []int{0}, cholesky.WithTriangle(crs.Upper)))
	if got, pivot := must(s.Complement()).Data[0], must(s.SmallestPivot()); got != -1 || pivot.Row != 1 || pivot.Tiny {
		t.Errorf("with no diagonal entry: S is %g, want -1; pivot %+v", got, pivot)
	}
	one, two := crs.NewDense[float64](1, 1), crs.NewDense[float64](2, 1)
	if err := s.Reduce(ctx, two, two); !errors.As(err, new(*crs.ShapeError)) {
		t.Errorf("a wrong shape: %v", err)
	}
	if err := s.Refactorize(ctx, must(a.WithValues([]float64{math.Inf(1), 4}))); !errors.As(err, new(*crs.NotFiniteError)) {
		t.Errorf("an infinite entry: %v", err)
	}
	if err := s.Refactorize(ctx, must(a.WithValues([]float64{1e200, 4}))); !errors.Is(err, cholesky.ErrOverflow) || !errors.Is(s.Reduce(ctx, one, two), cholesky.ErrNotFactored) {
		t.Errorf("an overflow: %v", err)
	}
	if _, err := cholesky.FactorizeSchur(ctx, a, []int{1}, cholesky.WithTriangle(crs.Upper)); !errors.As(err, new(*cholesky.NotPositiveDefiniteError)) {
		t.Errorf("a singular A11: %v", err)
	}
}

func TestABadSchurSetNamesItsEntry(t *testing.T) {
	for message, set := range map[string][]int{
		"entries 1 and 3 of the Schur set are both row 2; expected each row once": {1, 0, 1},
		"entry 2 of the Schur set is row 3; expected 1 to 2":                      {0, 2},
		"entry 1 of the Schur set is row 0; expected 1 to 2":                      {-1},
	} {
		if _, err := cholesky.FactorizeSchur(t.Context(), twoByTwo(0.5), set); !errors.As(err, new(*cholesky.SetError)) || err.Error() != message {
			t.Errorf("%v: %v", set, err)
		}
	}
}
