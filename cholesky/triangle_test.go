package cholesky_test

import (
	"errors"
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// gonumInverse inverts the part of a matrix on the given rows and columns. A complex X + iY goes as [X -Y; Y X].
func gonumInverse[T crs.Scalar](a *crs.Matrix[T], rows []int) func(i, j int) complex128 {
	n, size := len(rows), len(rows)
	if scalar.IsComplex[T]() {
		size *= 2
	}
	var inverse mat.Dense
	if n > 0 {
		dense := mat.NewDense(size, size, nil)
		for i := range size {
			for j := range size {
				z := scalar.Complex(a.At(rows[i%n], rows[j%n]))
				dense.Set(i, j, [...]float64{-imag(z), real(z), imag(z)}[1+i/n-j/n])
			}
		}
		must(0, inverse.Inverse(dense))
	}
	return func(i, j int) complex128 {
		if size > n {
			return complex(inverse.At(i, j), inverse.At(n+i, j))
		}
		return complex(inverse.At(i, j), 0)
	}
}

func allRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func conditionIsClose[T crs.Scalar](t *testing.T) {
	rng := seeded(5)
	for _, n := range []int{1, 7, 17, 40, 90} {
		_, edges := testmatrix.Random(rng, n, 2*n)
		a := testmatrix.Definite[T](rng, n, edges)
		inverse := gonumInverse(a, allRows(n))
		var norm, inverseNorm float64
		for j := range n {
			var sum, inverseSum float64
			for i := range n {
				sum, inverseSum = sum+scalar.Abs(a.At(i, j)), inverseSum+cmplx.Abs(inverse(i, j))
			}
			norm, inverseNorm = max(norm, sum), max(inverseNorm, inverseSum)
		}
		huge := math.Pow(scalar.Roundoff[T](), -4)
		for _, factor := range []float64{1, huge, 1 / huge} {
			f := must(cholesky.Factorize(t.Context(), timesScalar(a, factor), cholesky.WithTriangle(crs.Upper)))
			if ratio := must(f.Condition(t.Context())) / (norm * inverseNorm); !(ratio > 0.7 && ratio < 1.0001) {
				t.Errorf("%d rows, scaled by %g: the estimate is %g of the condition number", n, factor, ratio)
			}
		}
	}
}

func TestConditionEstimateIsACloseLowerBound(t *testing.T) {
	t.Run("float32", conditionIsClose[float32])
	t.Run("float64", conditionIsClose[float64])
	t.Run("complex128", conditionIsClose[complex128])
	if got := must(must(cholesky.FactorizeMixed(t.Context(), twoByTwo(0.5))).Condition(t.Context())); math.Abs(got-3) > 1e-12 {
		t.Errorf("in mixed precision: %g, want 3", got)
	}
	wide := must(crs.New(2, 2, []int{0, 1, 2}, []int{0, 1}, []float64{1e300, 1e-300}))
	if got := must(must(cholesky.Factorize(t.Context(), wide)).Condition(t.Context())); !math.IsInf(got, 1) {
		t.Errorf("past the range: %g", got)
	}
}

func trianglesAgree[T crs.Scalar](t *testing.T) {
	for _, s := range shapes(false) {
		a := testmatrix.Definite[T](seeded(1), s.n, s.edges)
		f := must(cholesky.Factorize(t.Context(), a))
		u, err := f.U()
		if err != nil || u.Triangle(crs.Upper, 0).NNZ() != u.NNZ() {
			t.Fatalf("%s: %v, or U is not upper triangular", s.name, err)
		}
		back := make([]int, s.n)
		for k, i := range f.Permutation() {
			back[i] = k
		}
		g := must(u.Permute(back))
		b, x, y := testmatrix.Dense[T](seeded(2), s.n, 3), crs.NewDense[T](s.n, 3), crs.NewDense[T](s.n, 3)
		err = errors.Join(f.Triangular().SolveTransposedMany(t.Context(), y, b), f.Triangular().SolveMany(t.Context(), x, y))
		worst := max(testmatrix.BackwardError(g.ConjTranspose(), y, b), testmatrix.BackwardError(g, x, y), testmatrix.BackwardError(a, x, b))
		if err != nil || !(worst < 30) {
			t.Errorf("%s: %v, backward error of %g roundoffs", s.name, err, worst)
		}
		one, got := crs.NewDense[T](s.n, 1), crs.NewDense[T](s.n, 1)
		copy(one.Data, b.Data)
		err = errors.Join(f.Triangular().SolveTransposed(got.Data, one.Data), f.Triangular().Solve(got.Data, got.Data))
		if e := testmatrix.BackwardError(a, got, one); err != nil || !(e < 30) {
			t.Errorf("%s, one column: %v, backward error of %g roundoffs", s.name, err, e)
		}
	}
}

func TestTriangularSolvesInvertTheExportedFactor(t *testing.T) {
	t.Run("float32", trianglesAgree[float32])
	t.Run("complex128", trianglesAgree[complex128])
}
