package tacho_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func randomDense(rng *rand.Rand, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, vectors.Clone(testmatrix.Dense[float64](rng, rows, cols)).Data)
}

// withSingularValues returns a matrix that has the given ones, and zeros.
func withSingularValues(rng *rand.Rand, rows, cols int, values ...float64) *mat.Dense {
	var svd mat.SVD
	svd.Factorize(randomDense(rng, rows, cols), mat.SVDThin)
	var u, v, a mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	a.Product(&u, mat.NewDiagDense(min(rows, cols), append(values, make([]float64, min(rows, cols)-len(values))...)), v.T())
	return &a
}

// shortestFit is the solution by the singular value decomposition, for a rank.
func shortestFit(a mat.Matrix, b []float64, rank int) []float64 {
	var svd mat.SVD
	var x mat.VecDense
	svd.Factorize(a, mat.SVDThin)
	svd.SolveVecTo(&x, mat.NewVecDense(len(b), b), rank)
	return x.RawVector().Data
}

func fitted(t *testing.T, a mat.Matrix, b []float64, o *tacho.Options) ([]float64, tacho.Report) {
	t.Helper()
	_, cols := a.Dims()
	x := make([]float64, cols)
	r, err := tacho.Solve(t.Context(), vectors.Vector(x), vectors.Vector(b), must(crs.FromGonum(a)), o)
	check(t, err)
	return x, r
}

func TestLeastSquaresIsAsAccurateAsQR(t *testing.T) {
	for digits := range 11 {
		for seed := range 6 {
			rng := seeded(seed)
			a := withSingularValues(rng, 200, 12, floats.LogSpan(make([]float64, 12), 1, math.Pow(0.1, float64(digits)))...)
			want := randomDense(rng, 12, 1)
			if seed%2 == 1 {
				var shortest mat.Dense
				shortest.Mul(a, want)
				a, want = mat.DenseCopyOf(a.T()), &shortest
			}
			var b, byQR mat.Dense
			b.Mul(a, want)
			_ = byQR.Solve(a, &b) // it only warns of a large condition
			x, r := fitted(t, a, b.RawMatrix().Data, nil)
			near(t, fmt.Sprintf("at 1e%d, seed %d, %s: x", digits, seed, r.Reason), x, want.RawMatrix().Data,
				100*max(1e-16, vectors.LargestDifference(byQR.RawMatrix().Data, want.RawMatrix().Data)))
			if r.Rank != 12 || len(r.Warnings) > 0 || digits < 5 && !strings.Contains(r.Reason, "normal") {
				t.Errorf("at 1e%d: %+v", digits, r.Summary)
			}
		}
	}
}

func TestLeastSquaresFindsTheRankAndTheShortestMinimizer(t *testing.T) {
	for seed := range 60 {
		rng := seeded(seed)
		rows, cols := 3+rng.IntN(40), 3+rng.IntN(40)
		rank := 1 + rng.IntN(min(rows, cols)-1)
		a := withSingularValues(rng, rows, cols, floats.LogSpan(make([]float64, rank+1), 1, math.Pow(1e-3, float64(seed%3)))[:rank]...)
		b := randomDense(rng, rows, 1).RawMatrix().Data
		x, r := fitted(t, a, b, &tacho.Options{Method: tacho.LeastSquares})
		want := shortestFit(a, b, rank)
		near(t, fmt.Sprint("seed ", seed), x, want, 1e-7*vectors.Largest(want))
		if r.Rank != rank || len(r.Warnings) != 1 || r.Warnings[0].Kind != factor.Singular {
			t.Errorf("seed %d, of rank %d: %+v", seed, rank, r.Summary)
		}
	}
}

func TestWeightsAndDampingAreReadAtEachFactorization(t *testing.T) {
	for _, shape := range [][2]int{{30, 7}, {7, 30}} {
		rng, rows, cols := seeded(1), shape[0], shape[1]
		dense, b := randomDense(rng, rows, cols), randomDense(rng, rows, 1).RawMatrix().Data
		a, fit := must(crs.FromGonum(dense)), &tacho.Fit{Weights: slices.Repeat([]float64{1}, rows)}
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Fit: fit}))
		stacked, right := mat.NewDense(rows+cols, cols, nil), make([]float64, rows+cols)
		for i := range rows {
			fit.Weights[i] = float64(i % 5)
			floats.ScaleTo(stacked.RawRowView(i), math.Sqrt(fit.Weights[i]), dense.RawRowView(i))
			right[i] = math.Sqrt(fit.Weights[i]) * b[i]
		}
		for j := range cols {
			stacked.Set(rows+j, j, 0.3)
		}
		fit.Damping = 0.3
		check(t, f.Refactorize(t.Context(), a))
		x := make([]float64, cols)
		check(t, f.Solve(x, b))
		near(t, "x", x, shortestFit(stacked, right, cols), 1e-13)
		fit.Weights[0] = -1
		fails[*crs.ShapeError](t, f.Refactorize(t.Context(), a))
	}
}

func TestComplexLeastSquaresAndItsAdjoint(t *testing.T) {
	f := must(tacho.Factorize(t.Context(), must(crs.FromTriplets(2, 1, []int{0, 1}, []int{0, 0}, []complex64{1, 1i})), nil))
	x, y := make([]complex64, 1), make([]complex64, 2)
	check(t, f.Solve(x, []complex64{1, 3i}))
	near(t, "the fit", x, []complex64{2}, 1e-6)
	check(t, f.SolveAdjoint(t.Context(), vectors.Vector(y), vectors.Vector(x)))
	near(t, "the shortest solution", y, []complex64{1, 1i}, 1e-6)
	check(t, f.SolveTransposed(t.Context(), vectors.Vector(y), vectors.Vector(x)))
	near(t, "that of the transpose", y, []complex64{1, -1i}, 1e-6)
}

func TestDenseRowsDoNotFillAndScalingDoesNotMatter(t *testing.T) {
	const n = 3000
	rng := seeded(1)
	for _, scale := range []float64{1, 1e-250, 1e250} {
		var rows, cols []int
		var values []float64
		for j := range n {
			rows, cols = append(rows, j, j, n, n+1), append(cols, j, (j+1)%n, j, j)
			values = append(values, 2*scale, scale, scale, scale*rng.Float64())
		}
		a, want := must(crs.FromTriplets(n+2, n, rows, cols, values)), vectors.Clone(testmatrix.Dense[float64](rng, n, 2))
		var hashes [2][]float64
		for k := range hashes {
			x := crs.NewDense[float64](n, 2)
			r, err := tacho.Solve(t.Context(), x, times(a, want), a, &tacho.Options{Threads: 1 + 3*k})
			if near(t, "x", x.Data, want.Data, 1e-12); err != nil || r.NNZ > 20*n {
				t.Errorf("at %g: %v, %+v", scale, err, r.Summary)
			}
			hashes[k] = x.Data
		}
		near(t, "x on other threads", hashes[1], hashes[0], 0)
	}
}

// The augmented system of so many rows would fill, and its factorization would square the condition.
func TestLongFitsAreAsAccurateAsQR(t *testing.T) {
	for _, smallest := range []float64{1e-8, 1e-10} {
		rng := seeded(1)
		a, want := withSingularValues(rng, 3000, 12, floats.LogSpan(make([]float64, 12), 1, smallest)...), randomDense(rng, 12, 1)
		var long, short mat.Dense
		long.Mul(a, want)
		short.Mul(a.T(), &long)
		x, _ := fitted(t, a, long.RawMatrix().Data, nil)
		near(t, "the fit", x, want.RawMatrix().Data, 1e-15/smallest)
		x, _ = fitted(t, a.T(), short.RawMatrix().Data, nil)
		near(t, "the shortest solution", x, long.RawMatrix().Data, 1e-15/smallest)
	}
}

func TestARegressionOnEveryLevelOfTwoFactorsLacksTwoRanks(t *testing.T) {
	rng, a := seeded(1), mat.NewDense(1500, 38, nil)
	for i := range 1500 {
		for _, j := range []int{0, 1 + rng.IntN(30), 31 + rng.IntN(7)} {
			a.Set(i, j, 1)
		}
	}
	b := randomDense(rng, 1500, 1).RawMatrix().Data
	x, r := fitted(t, a, b, nil)
	if near(t, "x", x, shortestFit(a, b, 36), 1e-12); r.Rank != 36 {
		t.Errorf("%+v", r.Summary)
	}
}

func TestARightHandSideIsCheckedInTheEmptyRowsToo(t *testing.T) {
	tall := must(crs.FromTriplets(2, 1, []int{0}, []int{0}, []float64{2}))
	x, b := crs.NewDense[float64](1, 1), vectors.Vector([]float64{1, math.NaN()})
	for _, err := range []error{must(tacho.Factorize(t.Context(), tall, nil)).SolveMany(t.Context(), x, b),
		must(tacho.Factorize(t.Context(), tall.Transpose(), nil)).SolveAdjoint(t.Context(), x, b)} {
		if bad, ok := errors.AsType[*crs.NotFiniteError](err); !ok || bad.Row != 1 {
			t.Errorf("a NaN in row 2 gives %v", err)
		}
	}
}

func TestAShortestSolutionIsCorrectedUntilItPassesItsCheck(t *testing.T) {
	const n = 30
	for seed := range uint64(300) {
		random, units := rand.New(rand.NewPCG(seed, 1)), make([]float64, n+1)
		for j := range units {
			units[j] = math.Ldexp(1, random.IntN(24)-12)
		}
		var rows, cols []int
		var values []float64
		b, x := make([]float64, n), make([]float64, n+1)
		for i := range n {
			for _, j := range []int{i, random.IntN(n), random.IntN(n), random.IntN(n)} {
				rows, cols, values = append(rows, i), append(cols, j), append(values, units[j]*random.NormFloat64())
			}
			b[i] = random.NormFloat64()
		}
		f := must(tacho.Factorize(t.Context(), must(crs.FromTriplets(n, n+1, rows, cols, values)), nil))
		if err := f.Solve(x, b); err != nil {
			t.Errorf("seed %d: %v: %s", seed, err, must(f.Summary()).Reason)
		}
	}
}
