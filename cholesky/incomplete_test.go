package cholesky_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func ExampleFactorizeIncomplete() {
	ctx := context.Background()
	a, _ := crs.FromTriplets(3, 3, []int{0, 0, 1, 1, 2}, []int{0, 1, 1, 2, 2}, []float64{2, -1, 2, -1, 2})
	f, err := cholesky.FactorizeIncomplete(ctx, a, cholesky.WithTriangle(crs.Upper), cholesky.WithFillLevel(1))
	if err != nil {
		panic(err)
	}
	x := make([]float64, 3)
	result, err := f.ConjugateGradients(ctx, a, x, []float64{0, 0, 4}, cholesky.WithTolerance(1e-12))
	fmt.Printf("%.3f after %d iteration, %v\n", x, result.Iterations, err)
	// Output: [1.000 2.000 3.000] after 1 iteration, <nil>
}

func incompleteOf[T crs.Scalar](t *testing.T, a *crs.Matrix[T], opts ...cholesky.Option) *cholesky.IncompleteFactor[T] {
	t.Helper()
	f, err := cholesky.FactorizeIncomplete(t.Context(), a, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// iterateOn solves for a fixed right-hand side of the given size, and checks the solution against A itself.
func iterateOn[T crs.Scalar](t *testing.T, f *cholesky.IncompleteFactor[T], a *crs.Matrix[T], size float64) ([]T, cholesky.Convergence) {
	t.Helper()
	rng, n := rand.New(rand.NewPCG(5, 5)), f.Analysis().Len()
	x, b, tolerance := make([]T, n), make([]T, n), 1e-10
	for i := range b {
		b[i] = testmatrix.Value[T](rng) * scalar.FromReal[T](size)
	}
	if scalar.IsSingle[T]() {
		tolerance = 1e-4
	}
	c, err := f.ConjugateGradients(t.Context(), a, x, b)
	if e := testmatrix.BackwardError(a, vectors.Vector(x), vectors.Vector(b)) * scalar.Roundoff[T](); err != nil || !(max(e, c.Residual) <= tolerance) {
		t.Errorf("%v: the residual is %g, and the backward error %g", err, c.Residual, e)
	}
	if len(c.History) != c.Iterations+1 || c.History[c.Iterations] != c.Residual {
		t.Errorf("the history is %v after %d iterations", c.History, c.Iterations)
	}
	return x, c
}

func laplacian(t *testing.T, spec string) *crs.Matrix[float64] {
	t.Helper()
	a, err := gallery.Full(spec)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func squareOf(values ...float64) *crs.Matrix[float64] {
	n := int(math.Sqrt(float64(len(values))))
	a, _ := crs.FromGonum(mat.NewDense(n, n, values))
	return a
}

func errorIsA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func TestIterationsFallAsTheLevelRises(t *testing.T) {
	if testing.Short() {
		t.Skip("a smaller grid converges too soon to tell the levels apart")
	}
	a, before := laplacian(t, "poisson3d:20"), math.MaxInt
	for _, level := range []int{0, 1, 2, 3, 4, -1} {
		_, c := iterateOn(t, incompleteOf(t, a, cholesky.WithFillLevel(level)), a, 1)
		if c.Iterations >= before || level == -1 && c.Iterations > 2 {
			t.Errorf("level %d takes %d iterations, and the one before %d", level, c.Iterations, before)
		}
		before = c.Iterations
	}
}

func testIncompleteBits[T crs.Scalar](t *testing.T, analysis *cholesky.IncompleteAnalysis, n int, edges []testmatrix.Edge) {
	rng := rand.New(rand.NewPCG(6, 6))
	a, b := testmatrix.Definite[T](rng, n, edges), testmatrix.Dense[T](rng, n, 3)
	var first []T
	for _, form := range []cholesky.Option{cholesky.WithoutBlocks(), cholesky.WithThreads(3)} {
		f, applied := incompleteOf(t, a, cholesky.WithIncompleteAnalysis(analysis), form), crs.NewDense[T](n, 3)
		if err := f.SolveMany(t.Context(), applied, b); err != nil {
			t.Fatal(err)
		}
		x, _ := iterateOn(t, f, a, 1)
		if x = append(x, applied.Data...); first != nil && !slices.Equal(x, first) {
			t.Errorf("%T: threads give other bits", x)
		}
		first = x
	}
}

func TestIncompleteSolutionsHaveTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	n, edges := testmatrix.Grid(120, 120)
	analysis, err := cholesky.AnalyzeIncomplete(t.Context(), testmatrix.Definite[float32](rand.New(rand.NewPCG(6, 6)), n, edges).Pattern(), cholesky.WithFillLevel(1))
	if err != nil {
		t.Fatal(err)
	}
	testIncompleteBits[float64](t, analysis, n, edges)
	testIncompleteBits[complex64](t, analysis, n, edges)
}

func testIncompleteType[T crs.Scalar](t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, size := range []int{0, 1, 60} {
		n, edges := testmatrix.Random(rng, size, 3*size)
		a := testmatrix.Definite[T](rng, n, edges)
		iterateOn(t, incompleteOf(t, a, cholesky.WithTriangle(crs.Lower)), a, 1)
		b := testmatrix.Dense[T](rng, n, 11)
		x := vectors.Clone(b)
		if err := incompleteOf(t, a, cholesky.WithFillLevel(-1)).SolveMany(t.Context(), x, x); err != nil || !(testmatrix.BackwardError(a, x, b) < 20) {
			t.Errorf("%T: the complete level does not solve: %v", x.Data, err)
		}
	}
}

func TestIncompleteFactorsSolveInEveryType(t *testing.T) {
	testIncompleteType[float32](t)
	testIncompleteType[float64](t)
	testIncompleteType[complex64](t)
	testIncompleteType[complex128](t)
}

func TestConjugateGradientsIgnoreTheScale(t *testing.T) {
	for _, scale := range []float64{1e-250, 1e250} {
		a := laplacian(t, "poisson2d:12")
		for k := range a.Values() {
			a.Values()[k] *= scale
		}
		iterateOn(t, incompleteOf(t, a), a, scale)
		iterateOn(t, incompleteOf(t, a), a, 1)
	}
}

func TestABreakdownIsShiftedOrNamed(t *testing.T) {
	// Definite, with eigenvalues 3 ± 2√2. Without the fill at (2, 4), the last pivot is -5.
	a := squareOf(3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3)
	natural := cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))
	_, err := cholesky.FactorizeIncomplete(t.Context(), a, natural, cholesky.WithoutShift())
	if e, ok := errors.AsType[*cholesky.BreakdownError](err); !ok || e.Row != 3 || math.Abs(e.Pivot+5) > 1e-12 {
		t.Errorf("without shifts: %v", err)
	}
	f := incompleteOf(t, a, natural)
	iterateOn(t, f, a, 1)
	if u, _ := f.U(); f.Shift() != 0.256 || math.Abs(u.At(0, 0)-math.Sqrt(3*1.256)) > 1e-14 {
		t.Errorf("the shift is %g, and U starts with %g", f.Shift(), u.At(0, 0))
	}
	if err := f.Refactorize(t.Context(), squareOf(9, -2, 0, 2, -2, 9, -2, 0, 0, -2, 9, -2, 2, 0, -2, 9)); err != nil || f.Shift() != 0 {
		t.Errorf("a dominant matrix gives %v and the shift %g", err, f.Shift())
	}
	iterateOn(t, f, a, 1) // with the factor of other values
}

func TestBadMatricesGiveNoIncompleteFactor(t *testing.T) {
	ring := func(diagonal, corner float64) *crs.Matrix[float64] {
		return squareOf(4, 1, 0, corner, 1, 4, 1, 0, 0, 1, diagonal, 1, corner, 0, 1, 4)
	}
	wide, _ := crs.FromTriplets[float64](2, 3, nil, nil, nil)
	for name, c := range map[string]struct {
		a    *crs.Matrix[float64]
		opt  cholesky.Option
		want func(error) bool
	}{
		"negative diagonal": {ring(-1, 1), cholesky.WithThreads(1), errorIsA[*cholesky.NotPositiveDefiniteError]},
		"missing diagonal":  {ring(0, 1), cholesky.WithThreads(1), errorIsA[*cholesky.NotPositiveDefiniteError]},
		"large entry":       {ring(4, 9), cholesky.WithThreads(1), errorIsA[*cholesky.NotPositiveDefiniteError]},
		"complete level":    {ring(0.3, 1), cholesky.WithFillLevel(-1), errorIsA[*cholesky.NotPositiveDefiniteError]},
		"infinite diagonal": {ring(math.Inf(1), 1), cholesky.WithTriangle(crs.Upper), errorIsA[*crs.NotFiniteError]},
		"NaN":               {ring(4, math.NaN()), cholesky.WithTriangle(crs.Lower), errorIsA[*crs.NotFiniteError]},
		"not symmetric":     {squareOf(2, 1, 0, 2), cholesky.WithThreads(1), errorIsA[*crs.NotSymmetricError]},
		"not square":        {wide, cholesky.WithThreads(1), errorIsA[*crs.NotSquareError]},
		"large pattern":     {ring(4, 1), cholesky.WithMaxMemory(10), errorIsA[*crs.LimitError]},
		"large factor":      {ring(4, 1), cholesky.WithMaxMemory(400), errorIsA[*crs.LimitError]},
		"level":             {ring(4, 1), cholesky.WithFillLevel(-2), func(err error) bool { return err != nil }},
	} {
		if _, err := cholesky.FactorizeIncomplete(t.Context(), c.a, c.opt); !c.want(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnIncompleteFactorRecoversFromAFailedRefactorization(t *testing.T) {
	a := squareOf(2, 1, 1, 2)
	f, x := incompleteOf(t, a), make([]float64, 2)
	if err := f.Refactorize(t.Context(), squareOf(2, 0, 0, 2)); !errorIsA[*cholesky.PatternError](err) {
		t.Errorf("another pattern gives %v", err)
	}
	_, uErr := f.U()
	_, iterateErr := f.ConjugateGradients(t.Context(), a, x, x)
	for _, err := range []error{uErr, iterateErr, f.Solve(x, x)} {
		if !errors.Is(err, cholesky.ErrNotFactored) {
			t.Errorf("a failed factor gives %v", err)
		}
	}
	if err := f.Refactorize(t.Context(), a); err != nil {
		t.Fatal(err)
	}
	var users sync.WaitGroup
	for range 3 {
		users.Go(func() { iterateOn(t, f, a, 1) })
	}
	users.Wait()
}

func TestConjugateGradientsSayWhyTheyStop(t *testing.T) {
	a := laplacian(t, "poisson2d:12")
	f, ones := incompleteOf(t, a), slices.Repeat([]float64{1}, 144)
	changed := func(change func(v float64) float64) *crs.Matrix[float64] {
		b := laplacian(t, "poisson2d:12")
		for k, v := range b.Values() {
			b.Values()[k] = change(v)
		}
		return b
	}
	run := func(a *crs.Matrix[float64], guess, rhs float64, opts ...cholesky.Option) error {
		_, err := f.ConjugateGradients(t.Context(), a, slices.Repeat([]float64{guess}, 144), slices.Repeat([]float64{rhs}, 144), opts...)
		return err
	}
	if e, ok := errors.AsType[*cholesky.NotConvergedError](run(a, 0, 1, cholesky.WithMaxIterations(3))); !ok || e.Iterations != 3 || e.Stalled {
		t.Errorf("at the limit: %v", e)
	}
	if e, ok := errors.AsType[*cholesky.NotConvergedError](run(a, 0, 1, cholesky.WithTolerance(1e-300))); !ok || !e.Stalled || e.Residual > 1e-13 {
		t.Errorf("under the roundoff: %v", e)
	}
	for name, ok := range map[string]bool{
		"indefinite": errors.Is(run(changed(func(v float64) float64 { return min(v, 3) }), 0, 1), cholesky.ErrIndefinite),
		"overflow":   errors.Is(run(a, 0, 1e308), cholesky.ErrOverflow),
		"NaN in A":   errorIsA[*crs.NotFiniteError](run(changed(func(float64) float64 { return math.NaN() }), 0, 1)),
		"NaN in x":   errorIsA[*crs.NotFiniteError](run(a, math.NaN(), 1)),
		"NaN in b":   errorIsA[*crs.NotFiniteError](run(a, 0, math.NaN())),
		"pattern":    errorIsA[*cholesky.PatternError](run(squareOf(1), 0, 1)),
		"tolerance":  run(a, 0, 1, cholesky.WithTolerance(0)) != nil,
		"limit":      run(a, 0, 0, cholesky.WithMaxIterations(-1)) != nil,
		"zero b":     run(a, 1, 0) == nil,
	} {
		if !ok {
			t.Errorf("%s gives the wrong error", name)
		}
	}
	x := make([]float64, 144)
	for _, wantsIterations := range []bool{true, false} {
		if c, err := f.ConjugateGradients(t.Context(), a, x, ones); err != nil || c.Iterations > 0 != wantsIterations {
			t.Errorf("%v after %d iterations", err, c.Iterations)
		}
	}
}

func TestTheAdaptersDriveAnIterationOnGonumVectors(t *testing.T) {
	whole := laplacian(t, "poisson2d:5")
	a, lower := whole.Triangle(crs.Lower, 0), cholesky.WithTriangle(crs.Lower)
	if _, err := cholesky.NewOperator(a); !errorIsA[*crs.NotSymmetricError](err) {
		t.Errorf("one triangle gives %v", err)
	}
	operator, err := cholesky.NewOperator(a, lower)
	if err != nil {
		t.Fatal(err)
	}
	precondition := cholesky.PreconSolve(incompleteOf(t, a, lower, cholesky.WithFillLevel(2)))
	b, x := mat.NewVecDense(25, slices.Repeat([]float64{1}, 25)), mat.NewVecDense(25, nil)
	var r, z, want mat.VecDense
	for range 60 {
		operator.MulVecTo(&r, false, x)
		r.SubVec(b, &r)
		if err := precondition(&z, false, &r); err != nil {
			t.Fatal(err)
		}
		x.AddVec(x, &z)
	}
	if err := want.SolveVec(crs.View(whole), b); err != nil || !mat.EqualApprox(x, &want, 1e-10) {
		t.Errorf("the iteration misses the solution: %v", err)
	}
	if operator.MulVecTo(x, true, x); !mat.EqualApprox(x, b, 1e-10) {
		t.Error("the product in place is wrong")
	}
}
