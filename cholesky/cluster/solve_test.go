package cluster

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func TestOwnRowsSolveWithEveryFormAndOperation(t *testing.T) {
	n, edges := testmatrix.Grid(11, 11, 10)
	definite, general := testmatrix.Definite[complex128](seeded(), n, edges), withSymmetricPattern[complex128](n, edges)
	reversed := must(crs.New[complex128](0, n, []int{0}, nil, nil)) // whose matching moves every row
	for i := n; i > 0; i -= n / 10 {
		reversed = stacked(reversed, rowsOf(general, i-n/10, i))
	}
	want := testmatrix.Dense[complex128](seeded(), n, 3)
	for name, a := range map[string]*crs.Matrix[complex128]{"definite": definite, "lower": definite, "Hermitian": testmatrix.Indefinite[complex128](seeded(), n, edges, 0.2),
		"symmetric": testmatrix.Symmetric[complex128](seeded(), n, edges, 0.2), "general": reversed} {
		b := [...]crs.Dense[complex128]{crs.Plain: product(a, want), crs.Transposed: product(a.Transpose(), want), crs.Adjoint: product(a.ConjTranspose(), want)}
		for _, o := range []tacho.Options{{Mixed: true}, {Refinement: tacho.NoRefinement}} {
			if name == "lower" {
				a, o.Triangle = a.Triangle(crs.Lower, 0), crs.Lower
			}
			t.Run(name, func(t *testing.T) {
				asEquals(t, n, func(_, lo, hi int, factorize func(*crs.Matrix[complex128], *tacho.Options) (*Joined[complex128], error)) {
					f := must(factorize(rowsOf(a, lo, hi), &o))
					defer f.Close()
					for op, b := range b {
						finds(t, f, crs.Op(op), want, b, 1e-8)
					}
					if s := must(f.Summary()); s.Fallback != "" || s.Ranks != 4 || s.Pivoting.Blocks > 1 {
						t.Errorf("the matrix misses its case: %+v", s)
					}
				})
			})
		}
	}
}

func TestASolveThatStallsFallsBackOnAllRanks(t *testing.T) {
	a := grid[float64](30, 30)
	want := testmatrix.Dense[float64](seeded(), 900, 2)
	asEquals(t, 900, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
		f := must(factorize(rowsOf(a, lo, hi), &tacho.Options{Mixed: true, Refinement: tacho.NoRefinement}))
		defer f.Close()
		finds(t, f, crs.Plain, want, product(a, want), 1e-13)
		if s := must(f.Summary()); !strings.Contains(s.Fallback, "refinement stalled at") {
			t.Errorf("the factor falls back so: %q", s.Fallback)
		}
	})
}

func TestASolveThatFailsOnOneRankFailsOnAll(t *testing.T) {
	a := mapped(grid[float64](30, 30), func(_, _ int, x float64) float64 { return x * 1e-10 })
	asEquals(t, 900, func(rank, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
		f := must(factorize(rowsOf(a, lo, hi), nil))
		defer f.Close()
		solve := func(ctx context.Context, last float64) error {
			x, b := crs.NewDense[float64](hi-lo, 2), crs.NewDense[float64](900, 2)
			b.Data[len(b.Data)-1] = last
			return f.Solve(ctx, x, denseRows(b, lo, hi), crs.Plain)
		}
		if bad, ok := errors.AsType[*crs.NotFiniteError](solve(t.Context(), math.NaN())); !ok || bad.Row != 899 || bad.Col != 1 {
			t.Errorf("a NaN gives rank %d %v", rank, bad)
		}
		expect(t, solve(t.Context(), 1e305), factor.ErrOverflow)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if rank == 1 {
			cancel()
		}
		expect(t, solve(ctx, 1), context.Canceled)
		expect(t, solve(t.Context(), 1), nil) // whose tiny rows take their floors
	})
}

func TestMatricesWithFewerRowsThanRanksAreSolved(t *testing.T) {
	for _, method := range []factor.Method{"", tacho.LDL, tacho.LU, tacho.LeastSquares} {
		for n := range 3 {
			a, want := grid[float64](n), testmatrix.Dense[float64](seeded(), n, 2)
			asEquals(t, n, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
				f := must(factorize(rowsOf(a, lo, hi), &tacho.Options{Method: method}))
				defer f.Close()
				finds(t, f, crs.Plain, want, product(a, want), 1e-14)
			})
		}
	}
}

// shortestFit is the weighted and damped solution by the singular value decomposition.
func shortestFit(a *crs.Matrix[float64], b []float64, fit tacho.Fit) []float64 {
	rows, cols := a.Dims()
	m, right := mat.NewDense(rows+cols, cols, nil), mat.NewVecDense(rows+cols, nil)
	for i := range rows {
		root := 1.0
		if fit.Weights != nil {
			root = math.Sqrt(fit.Weights[i])
		}
		right.SetVec(i, root*b[i])
		for j := range cols {
			m.Set(i, j, root*a.At(i, j))
			m.Set(rows+j, j, fit.Damping)
		}
	}
	var svd mat.SVD
	var x mat.VecDense
	svd.Factorize(m, mat.SVDThin)
	svd.SolveVecTo(&x, right, svd.Rank(1e-13))
	return x.RawVector().Data
}

func TestEveryRouteOfLeastSquaresTakesScatteredRows(t *testing.T) {
	const n = 144
	_, edges := testmatrix.Grid(12, 12)
	square := withSymmetricPattern[float64](n, edges)
	tall := stacked(square, grid[float64](12, 12))
	// Each row of differences sums to zero, so the constants are its null space.
	differences := mapped(square, func(i, j int, _ float64) float64 {
		if start, _ := square.Pattern().Arrays(); i == j {
			return float64(start[i+1] - start[i] - 1)
		}
		return -1
	})
	nearlyNull := stacked(differences, mapped(rowsOf(square, 0, 1), func(_, _ int, x float64) float64 { return x * 1e-7 }))
	weights := make([]float64, 2*n)
	for i := range weights {
		weights[i] = float64(1 + i%5)
	}
	for name, c := range map[string]struct {
		a     *crs.Matrix[float64]
		fit   tacho.Fit
		route string
		rank  int
	}{
		"square":         {square, tacho.Fit{}, "normal", n},
		"tall":           {tall, tacho.Fit{Weights: weights, Damping: 0.3}, "normal", n},
		"wide":           {tall.Transpose(), tacho.Fit{Weights: weights[:n], Damping: 0.3}, "normal", n},
		"a dense row":    {stacked(square, denseRow[float64](n)), tacho.Fit{Weights: weights[:n+1], Damping: 0.3}, "augmented", n},
		"a dense column": {stacked(square, denseRow[float64](n)).Transpose(), tacho.Fit{}, "augmented", n},
		"a null space":   {stacked(differences, differences), tacho.Fit{}, "normal", n - 1},
		"rotations":      {nearlyNull, tacho.Fit{}, "QR", n},
	} {
		t.Run(name, func(t *testing.T) {
			rows, cols := c.a.Dims()
			b, other := vectors.Clone(testmatrix.Dense[float64](seeded(), rows, 1)), vectors.Clone(testmatrix.Dense[float64](seeded(), cols, 1))
			want, turned := shortestFit(c.a, b.Data, c.fit), shortestFit(c.a.Transpose(), other.Data, tacho.Fit{})
			asEquals(t, rows, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
				own := rowsOf(c.a, lo, hi)
				f := must(factorize(must(own.WithValues(slices.Repeat([]float64{0.5}, own.NNZ()))), &tacho.Options{Fit: &c.fit}))
				defer f.Close()
				expect(t, f.Refactorize(t.Context(), own), nil)
				if finds(t, f, crs.Plain, vectors.Vector(want), b, 1e-6*vectors.Largest(want)); c.fit.Weights == nil {
					finds(t, f, crs.Transposed, vectors.Vector(turned), other, 1e-6*vectors.Largest(turned))
				}
				if s := must(f.Summary()); s.Rank != c.rank || !strings.Contains(s.Reason, c.route) {
					t.Errorf("the rank is %d, and %s", s.Rank, s.Reason)
				}
			})
		})
	}
}
