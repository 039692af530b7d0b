package release1

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/trisolve"
)

func read[T crs.Scalar](t *testing.T, name string) *crs.Matrix[T] {
	t.Helper()
	a, err := matrixmarket.ReadFile[T]("testdata/" + name + ".mtx")
	check(t, err)
	return a
}

// two returns a 2 x 2 matrix with all of its entries.
func two(values ...float64) *crs.Matrix[float64] {
	a, _ := crs.New(2, 2, []int{0, 2, 4}, []int{0, 1, 0, 1}, values)
	return a
}

// kershaw returns Kershaw's positive definite matrix, whose factorization without fill breaks down.
func kershaw() *crs.Matrix[float64] {
	a, _ := crs.New(4, 4, []int{0, 3, 6, 9, 12}, []int{0, 1, 3, 0, 1, 2, 1, 2, 3, 0, 2, 3}, []float64{3, -2, 2, -2, 3, -2, -2, 3, -2, 2, -2, 3})
	return a
}

func column[T crs.Scalar](x ...T) crs.Dense[T] {
	return crs.Dense[T]{Rows: len(x), Cols: 1, Stride: 1, Data: x}
}

// solves requires that f finds x = 1 from A x.
func solves[T crs.Scalar](t *testing.T, f cholesky.Solver[T], a *crs.Matrix[T]) {
	t.Helper()
	n, _ := a.Dims()
	x, b, tolerance := make([]T, n), make([]T, n), 1e-10
	if name := reflect.TypeFor[T]().Name(); name == "float32" || name == "complex64" {
		tolerance = 1e-3
	}
	check(t, a.MulVec(b, slices.Repeat([]T{1}, n)))
	check(t, f.SolveMany(t.Context(), column(x...), column(b...)))
	solution, err := crs.FromTriplets(n, 1, count(n), make([]int, n), x)
	check(t, err)
	for i, v := range crs.Convert[complex128](solution).Values() {
		if !(cmplx.Abs(v-1) <= tolerance) {
			t.Fatalf("x[%d] is %v, want 1", i, v)
		}
	}
}

func count(n int) (s []int) {
	for i := range n {
		s = append(s, i)
	}
	return s
}

// fails requires that err is an E itself, as a type assertion needs it.
func fails[E error](t *testing.T, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok || reflect.TypeOf(err) != reflect.TypeFor[E]() {
		t.Fatalf("the error is %v (%[1]T), want a %T", err, e)
	}
	return e
}

func failsWith(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("the error is %v, want %v", err, want)
	}
}

func equal[V comparable](t *testing.T, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

type factor interface {
	cholesky.Solver[float64]
	Solve(x, b []float64) error
	Refactorize(context.Context, *crs.Matrix[float64]) error
}

func maker[F factor](factorize func(context.Context, *crs.Matrix[float64], ...cholesky.Option) (F, error)) func(context.Context, *crs.Matrix[float64], ...cholesky.Option) (factor, error) {
	return func(ctx context.Context, a *crs.Matrix[float64], opts ...cholesky.Option) (factor, error) {
		return factorize(ctx, a, opts...)
	}
}

// refusesAndRecovers takes a factor of a 2 x 2 matrix through each refused refactorization, and back.
func refusesAndRecovers(t *testing.T, f factor) {
	ctx, good := t.Context(), two(4, 1, 1, 3)
	unusable := func() {
		t.Helper()
		failsWith(t, f.Solve(make([]float64, 2), []float64{1, 1}), cholesky.ErrNotFactored)
		check(t, f.Refactorize(ctx, good))
		solves(t, f, good)
	}
	equal(t, fails[*cholesky.PatternError](t, f.Refactorize(ctx, read[float64](t, "definite"))).Row, -1)
	unusable()
	fails[*crs.NotSymmetricError](t, f.Refactorize(ctx, two(4, 1, 2, 3)))
	unusable()
	equal(t, fails[*crs.NotFiniteError](t, f.Refactorize(ctx, two(4, 1, 1, math.NaN()))).Row, 1)
	unusable()
	fails[*crs.ShapeError](t, f.Solve(make([]float64, 2), make([]float64, 3)))
	solves(t, f, good)
}

func TestEveryFactorKeepsItsLifeCycle(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, factorize := range map[string]func(context.Context, *crs.Matrix[float64], ...cholesky.Option) (factor, error){
		"Cholesky":   maker(cholesky.Factorize[float64]),
		"LDL":        maker(cholesky.FactorizeLDL[float64]),
		"incomplete": maker(cholesky.FactorizeIncomplete[float64]),
		"mixed":      maker(cholesky.FactorizeMixed[float64]),
		"mixed LDL":  maker(cholesky.FactorizeMixedLDL[float64]),
	} {
		t.Run(name, func(t *testing.T) {
			f, err := factorize(t.Context(), two(2, 1, 1, 2))
			check(t, err)
			refusesAndRecovers(t, f)
			if saver, ok := f.(cholesky.Saver); ok {
				var file bytes.Buffer
				check(t, saver.Save(t.Context(), &file))
				saved, err := cholesky.Load[float64](t.Context(), &file)
				check(t, err)
				solves(t, saved, two(4, 1, 1, 3))
			}
			failsWith(t, f.Refactorize(cancelled, two(2, 1, 1, 2)), context.Canceled)
			failsWith(t, f.Solve(make([]float64, 2), []float64{1, 1}), cholesky.ErrNotFactored)

			_, err = factorize(t.Context(), read[float64](t, "definite"), cholesky.WithMaxMemory(10))
			fails[*crs.LimitError](t, err)
			_, err = factorize(t.Context(), nil)
			fails[*crs.ShapeError](t, err)
			f, err = factorize(t.Context(), two(2, 1, 1, 2).Triangle(crs.Lower, 0), cholesky.WithTriangle(crs.Lower))
			check(t, err)
			solves(t, f, two(2, 1, 1, 2))
		})
	}
}

var natural = cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))

func TestEachMethodNamesWhatItCannotFactor(t *testing.T) {
	ctx := t.Context()
	_, err := cholesky.Factorize(ctx, two(1, 2, 2, 1), natural)
	equal(t, *fails[*cholesky.NotPositiveDefiniteError](t, err), cholesky.NotPositiveDefiniteError{Row: 1, Pivot: -3})
	_, err = cholesky.FactorizeMixed(ctx, two(1, 2, 2, 1))
	fails[*cholesky.NotPositiveDefiniteError](t, err)
	_, err = cholesky.FactorizeLDL(ctx, two(1, 1, 1, 1))
	equal(t, *fails[*cholesky.SingularError](t, err), cholesky.SingularError{Rank: 1, Inertia: cholesky.Inertia{Positive: 1, Zero: 1}})
	_, err = cholesky.FactorizeLDL(ctx, two(1, 2, 2, 1), cholesky.WithQuasiDefinite([]int{1, 1}, 0))
	fails[*cholesky.NotQuasiDefiniteError](t, err)
	_, err = cholesky.FactorizeIncomplete(ctx, kershaw(), natural, cholesky.WithoutShift())
	fails[*cholesky.BreakdownError](t, err)
	_, err = cholesky.FactorizeSchur(ctx, two(2, 1, 1, 2), []int{2})
	fails[*cholesky.SetError](t, err)

	f, err := cholesky.Factorize(ctx, two(1e-300, 0, 0, 1))
	check(t, err)
	err = f.Solve(make([]float64, 2), []float64{1e300, 1})
	failsWith(t, err, cholesky.ErrOverflow)
	failsWith(t, err, trisolve.ErrOverflow)
}

func TestMixedPrecisionFallsBackOnlyWhenItMust(t *testing.T) {
	for _, coupling := range []float64{0.5, 1 - 1e-9} {
		a := two(1, coupling, coupling, 1)
		definite, err := cholesky.FactorizeMixed(t.Context(), a)
		check(t, err)
		indefinite, err := cholesky.FactorizeMixedLDL(t.Context(), a)
		check(t, err)
		for _, m := range []interface {
			SolveRefined(ctx context.Context, x, b crs.Dense[float64]) (cholesky.Refinement, error)
			Fallback() string
		}{definite, indefinite} {
			r, err := m.SolveRefined(t.Context(), column(0.0, 0), column(1.0, 0.3))
			check(t, err)
			equal(t, r.BackwardError < 1e-13, true)
			equal(t, m.Fallback() != "", coupling > 0.5)
		}
	}
}

// The matrix [4 2; 2 5] has U = [2 1; 0 2], the determinant 16, and the inverse [5 -2; -2 4] / 16.
func TestAFactorTellsItsFacts(t *testing.T) {
	ctx, a := t.Context(), two(4, 2, 2, 5)
	analysis, err := cholesky.Analyze(ctx, a.Pattern(), natural)
	check(t, err)
	equal(t, [3]float64{float64(analysis.Len()), float64(analysis.NNZ()), analysis.Flops()}, [3]float64{2, 3, 5})
	f, err := cholesky.Factorize(ctx, a, cholesky.WithAnalysis(analysis))
	check(t, err)
	equal(t, f.Analysis(), analysis)
	u, err := f.U()
	check(t, err)
	equal(t, [3]float64(u.Values()), [3]float64{2, 1, 2})
	solves(t, f.Triangular(), u)
	logDet, err := f.LogDet()
	check(t, err)
	equal(t, near(logDet, math.Log(16), 1e-14), true)
	condition, err := f.Condition(ctx)
	check(t, err)
	equal(t, near(condition, 49.0/16, 1e-14), true)
	pivot, err := f.SmallestPivot()
	check(t, err)
	equal(t, pivot, cholesky.Pivot{Row: 1, Value: 4, Ratio: 0.8})
	z, err := f.SelectedInverse(ctx)
	check(t, err)
	entry, err := z.At(1, 0)
	check(t, err)
	equal(t, entry, -2.0/16)
	var x mat.VecDense
	check(t, cholesky.SolveVecTo(f, &x, mat.NewVecDense(2, []float64{6, 7})))
	equal(t, [2]float64(x.RawVector().Data), [2]float64{1, 1})

	schur, err := cholesky.FactorizeSchur(ctx, a, []int{1})
	check(t, err)
	s, err := schur.Complement()
	check(t, err)
	equal(t, s.Data[0], 4)
	ldl, err := cholesky.FactorizeLDL(ctx, two(0, 2, 2, 0))
	check(t, err)
	inertia, err := ldl.Inertia()
	check(t, err)
	equal(t, inertia, cholesky.Inertia{Positive: 1, Negative: 1})
}

func TestConjugateGradientsConvergeOrSayWhyNot(t *testing.T) {
	a := read[float64](t, "definite")
	f, err := cholesky.FactorizeIncomplete(t.Context(), a)
	check(t, err)
	b := slices.Repeat([]float64{1}, 36)
	c, err := f.ConjugateGradients(t.Context(), a, make([]float64, 36), b)
	check(t, err)
	equal(t, c.Iterations > 1 && c.Residual <= 1e-10, true)
	_, err = f.ConjugateGradients(t.Context(), a, make([]float64, 36), b, cholesky.WithMaxIterations(1))
	equal(t, fails[*cholesky.NotConvergedError](t, err).Iterations, 1)

	f, err = cholesky.FactorizeIncomplete(t.Context(), kershaw(), natural)
	check(t, err)
	equal(t, f.Shift() > 0, true)

	f, err = cholesky.FactorizeIncomplete(t.Context(), two(2, 1, 1, 2))
	check(t, err)
	_, err = f.ConjugateGradients(t.Context(), two(1, 2, 2, 1), make([]float64, 2), []float64{1, -1})
	failsWith(t, err, cholesky.ErrIndefinite)
}

func TestTheSmallPackagesKeepTheirErrors(t *testing.T) {
	ctx, a := t.Context(), two(4, 2, 2, 5)
	_, err := matrixmarket.ReadFile[float64]("testdata/damaged.mtx")
	equal(t, fails[*matrixmarket.ParseError](t, err).Line, 4)
	_, err = ordering.Order(ctx, a.Pattern(), ordering.WithPermutation([]int{1, 1}))
	equal(t, fails[*ordering.PermutationError](t, err).Entry, 1)
	_, err = ordering.ParseMethod("best")
	fails[*ordering.OptionError](t, err)
	_, err = trisolve.NewCompressed(a.Triangle(crs.Upper, 1), crs.Upper)
	equal(t, fails[*trisolve.SingularError](t, err).Missing, true)
	engine, err := gemm.New[float64]()
	check(t, err)
	equal(t, fails[*gemm.PivotError](t, engine.POTRF(ctx, crs.Dense[float64]{Rows: 2, Cols: 2, Stride: 2, Data: []float64{1, 2, 2, 1}}, crs.Upper)).Row, 1)
	_, err = perf.Table{}.At(1)
	failsWith(t, err, perf.ErrEmptyTable)
	_, err = perf.ReadFile("testdata/definite.mtx")
	fails[*perf.FormatError](t, err)
}

func TestAGPUFactorSolvesUntilItIsClosed(t *testing.T) {
	device, err := cuda.Open()
	if err != nil {
		equal(t, strings.HasPrefix(fails[*cuda.UnavailableError](t, err).Library, "libcu"), true)
		t.Skip(err)
	}
	defer device.Close()
	a := two(2, 1, 1, 2)
	analysis, err := cholesky.Analyze(t.Context(), a.Pattern())
	check(t, err)
	f, err := cuda.Factorize(t.Context(), device, analysis, a)
	check(t, err)
	solves(t, f, a)
	check(t, f.Close())
	failsWith(t, f.Solve(make([]float64, 2), []float64{1, 1}), cuda.ErrClosed)
}

// mpiStarted is there for go test -count: MPI starts only once in a process.
var mpiStarted bool

func TestAClusterFactorSolvesUntilItIsClosed(t *testing.T) {
	if mpiStarted {
		t.Skip("MPI has ended")
	}
	mpiStarted = true
	var world *cluster.World
	a := two(2, 1, 1, 2)
	err := cluster.Run(t.Context(), func(w *cluster.World) error {
		world = w
		t.Run("on one rank", func(t *testing.T) {
			equal(t, w.Size(), 1)
			f, err := cluster.Factorize(t.Context(), w, a)
			check(t, err)
			refusesAndRecovers(t, f)
			fails[*cholesky.NotPositiveDefiniteError](t, f.Refactorize(t.Context(), two(1, 2, 2, 1)))
			check(t, f.Close())
			failsWith(t, f.Solve(make([]float64, 2), []float64{1, 1}), cluster.ErrClosed)
		})
		return nil
	})
	if world == nil {
		t.Skip(err)
	}
	check(t, err)
	_, err = cluster.Factorize(t.Context(), world, a)
	failsWith(t, err, cluster.ErrClosed)
}
