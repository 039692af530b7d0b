package cholesky_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func as[E error](t *testing.T, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got the error %v, want a %T", err, e)
	}
	return e
}

func grid(sides ...int) *crs.Matrix[float64] {
	n, edges := testmatrix.Grid(sides...)
	return testmatrix.Definite[float64](seeded(9), n, edges)
}

// with returns a copy of a in which a stored entry has another value.
func with[T crs.Scalar](a *crs.Matrix[T], i, j int, value T) *crs.Matrix[T] {
	start, columns := a.Pattern().Arrays()
	values := slices.Clone(a.Values())
	values[start[i]+slices.Index(columns[start[i]:], j)] = value
	return must(a.WithValues(values))
}

func TestPlantedNegativePivotsNameTheFirstEliminatedOnAnyThreads(t *testing.T) {
	a, rng := grid(15, 14, 16), seeded(10)
	analysis := must(cholesky.Analyze(t.Context(), a.Pattern()))
	perm := analysis.Permutation()
	for _, k := range []int{0, len(perm) - 1, len(perm) - 150, rng.IntN(len(perm)), rng.IntN(len(perm))} {
		later := perm[k+rng.IntN(len(perm)-k)]
		bad := with(with(a, later, later, -1), perm[k], perm[k], -1)
		for _, threads := range []int{1, 5} {
			_, err := cholesky.Factorize(t.Context(), bad, cholesky.WithAnalysis(analysis), cholesky.WithThreads(threads))
			if e := as[*cholesky.NotPositiveDefiniteError](t, err); e.Row != perm[k] || e.Pivot > -1 {
				t.Errorf("%d threads: %v, want row %d", threads, e, perm[k]+1)
			}
		}
	}
}

func TestUnfitMatricesAreRefusedByCause(t *testing.T) {
	factorize := func(a *crs.Matrix[float64], opts ...cholesky.Option) error {
		_, err := cholesky.Factorize(t.Context(), a, opts...)
		return err
	}
	a := grid(6, 7)
	_ = as[*crs.NotSquareError](t, factorize(must(crs.FromTriplets(2, 3, []int{0}, []int{0}, []float64{1}))))
	_ = as[*crs.NotSymmetricError](t, factorize(with(a, 3, 4, 9)))
	_ = as[*crs.NotSymmetricError](t, factorize(a.Triangle(crs.Lower, 0)))
	_ = as[*crs.ShapeError](t, factorize(a, cholesky.WithTriangle(9)))
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for _, j := range []int{3, 4} {
			if e := as[*crs.NotFiniteError](t, factorize(with(a, 3, j, bad), cholesky.WithTriangle(crs.Upper))); e.Row != 3 || e.Col != j {
				t.Errorf("%v at (3, %d): %v", bad, j, e)
			}
		}
		_ = as[*crs.NotFiniteError](t, factorize(with(with(a, 3, 4, bad), 4, 3, bad)))
		_ = as[*crs.NotFiniteError](t, factorize(with(a, 4, 3, bad)))
	}
	emptyRow := must(crs.FromTriplets(3, 3, []int{0, 2}, []int{0, 2}, []float64{1, 1}))
	if err := factorize(emptyRow); as[*cholesky.NotPositiveDefiniteError](t, err).Row != 1 || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("an empty row gives %v", err)
	}
	complexDiagonal := with(crs.Convert[complex128](a), 5, 5, 9+1i)
	_, err := cholesky.Factorize(t.Context(), complexDiagonal, cholesky.WithTriangle(crs.Upper))
	_ = as[*crs.NotSymmetricError](t, err)
}

func TestTheMemoryLimitIsThePredictedMemory(t *testing.T) {
	a := grid(20, 20, 20)
	analysis := must(cholesky.Analyze(t.Context(), a.Pattern()))
	needed := must(cholesky.Predict[float64](analysis)).Bytes
	_, err := cholesky.Factorize(t.Context(), a, cholesky.WithAnalysis(analysis), cholesky.WithMaxMemory(needed-1))
	if e := as[*crs.LimitError](t, err); e.Needed != needed || e.Available != needed-1 {
		t.Errorf("got %+v, want %d needed", e, needed)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(cholesky.Factorize(t.Context(), a, cholesky.WithAnalysis(analysis), cholesky.WithMaxMemory(needed)))
	runtime.ReadMemStats(&after)
	if ratio := float64(after.TotalAlloc-before.TotalAlloc) / float64(needed); ratio < 0.85 || ratio > 1.15 {
		t.Errorf("the factorization allocates %.2f times the prediction", ratio)
	}
}

func TestAnotherPatternIsRefusedAndTheFactorRecovers(t *testing.T) {
	pairs := func(i, j int) *crs.Matrix[float64] {
		return must(crs.FromTriplets(3, 3, []int{0, 1, 2, i, j}, []int{0, 1, 2, j, i}, []float64{4, 4, 4, 1, 1}))
	}
	f, x := must(cholesky.Factorize(t.Context(), pairs(0, 1))), []float64{5, 5, 4}
	if err := f.Refactorize(t.Context(), pairs(0, 2)); as[*cholesky.PatternError](t, err).Row != 0 || !strings.Contains(err.Error(), "row 1") {
		t.Errorf("got %v", err)
	}
	if err := f.Refactorize(t.Context(), grid(4)); as[*cholesky.PatternError](t, err).Row != -1 || !strings.Contains(err.Error(), "size") {
		t.Errorf("got %v", err)
	}
	_ = as[*cholesky.NotPositiveDefiniteError](t, f.Refactorize(t.Context(), with(pairs(0, 1), 2, 2, 0)))
	_, logDetErr := f.LogDet()
	_, pivotErr := f.SmallestPivot()
	_, refineErr := f.Refine(t.Context(), crs.NewDense[float64](3, 1), crs.NewDense[float64](3, 1), 1)
	for _, err := range []error{f.Solve(x, x), logDetErr, pivotErr, refineErr} {
		if !errors.Is(err, cholesky.ErrNotFactored) {
			t.Errorf("a failed factor gives %v", err)
		}
	}
	if err := errors.Join(f.Refactorize(t.Context(), pairs(0, 1)), f.Solve(x, x)); err != nil || math.Abs(x[0]-1)+math.Abs(x[1]-1)+math.Abs(x[2]-1) > 1e-15 {
		t.Errorf("got %v, %v", x, err)
	}
}

// A countdown is a context that ends when it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPointIsReportedAndRecovered(t *testing.T) {
	a, b := grid(13, 13, 13), testmatrix.Dense[float64](seeded(11), 13*13*13, 1)
	f, x, goroutines := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(3))), crs.NewDense[float64](b.Rows, 1), runtime.NumGoroutine()
	for polls, finished := int64(0), false; !finished; polls += 1 + polls/3 {
		after := func() context.Context {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(polls)
			return ctx
		}
		_, whole := cholesky.Factorize(after(), a, cholesky.WithThreads(3))
		again := f.Refactorize(after(), a)
		if solved := f.SolveMany(t.Context(), x, b); again != nil && !errors.Is(solved, cholesky.ErrNotFactored) {
			t.Fatalf("a solve after a cancelled factorization gives %v", solved)
		}
		must(0, f.Refactorize(t.Context(), a))
		clear(x.Data)
		solved := f.SolveMany(after(), x, b)
		for _, err := range []error{whole, again, solved} {
			if err != nil && !errors.Is(err, context.Canceled) || err == nil && polls == 0 {
				t.Fatalf("after %d polls: %v", polls, err)
			}
		}
		if solved == nil && !(testmatrix.BackwardError(a, x, b) < 30) {
			t.Fatalf("after %d polls: a wrong solution without an error", polls)
		}
		finished = whole == nil
	}
	for range 1000 { // a goroutine that has signalled its end may take a moment to exit
		runtime.Gosched()
	}
	if now := runtime.NumGoroutine(); now > goroutines+2 {
		t.Errorf("%d goroutines are left, from %d", now, goroutines)
	}
}

func TestBadRightHandSidesAreReported(t *testing.T) {
	a := grid(30, 30)
	f := must(cholesky.Factorize(t.Context(), a))
	_ = as[*crs.ShapeError](t, f.Solve(make([]float64, 900), make([]float64, 899)))
	_ = as[*crs.ShapeError](t, f.Solve(make([]float64, 901), make([]float64, 900)))
	_ = as[*crs.ShapeError](t, f.SolveMany(t.Context(), crs.NewDense[float64](900, 2), crs.Dense[float64]{Rows: 900, Cols: 2, Stride: 2}))
	for row := 0; row < 900; row += 37 {
		for _, columns := range []int{1, 5} {
			b := crs.NewDense[float64](900, columns)
			b.Data[(row+1)*columns-1] = []float64{math.NaN(), math.Inf(1)}[row%2]
			for _, x := range []crs.Dense[float64]{crs.NewDense[float64](900, columns), b} {
				if e := as[*crs.NotFiniteError](t, f.SolveMany(t.Context(), x, b)); e.Row != row || e.Col != columns-1 {
					t.Errorf("row %d gives %v", row, e)
				}
			}
		}
	}
	b := testmatrix.Dense[float64](seeded(12), 900, 1)
	if x := crs.NewDense[float64](900, 1); f.SolveMany(t.Context(), x, b) != nil || !(testmatrix.BackwardError(a, x, b) < 30) {
		t.Error("a NaN outlives its solve")
	}
	tiny, x := must(crs.FromTriplets(1, 1, []int{0}, []int{0}, []float64{1e-200})), []float64{1e200}
	if err := must(cholesky.Factorize(t.Context(), tiny)).Solve(x, x); !errors.Is(err, cholesky.ErrOverflow) {
		t.Errorf("got %v, %v", x, err)
	}
}

func TestOverlappingAndStridedVectorsGiveTheSameAnswer(t *testing.T) {
	a := grid(9, 9)
	f, values := must(cholesky.Factorize(t.Context(), a)), slices.Clone(a.Values())
	b, want := testmatrix.Dense[float64](seeded(13), 1, 81).Data[:81], make([]float64, 81)
	original := slices.Clone(b)
	must(0, f.Solve(want, b))
	shifted := append([]float64{0}, b...)
	must(0, f.Solve(shifted[:81], shifted[1:]))
	wide := mat.NewDense(81, 2, nil)
	wide.SetCol(0, b)
	must(0, cholesky.SolveVecTo(f, wide.ColView(1).(*mat.VecDense), wide.ColView(0)))
	var fresh mat.VecDense
	must(0, cholesky.SolveVecTo(f, &fresh, mat.NewVecDense(81, b).TVec()))
	for i, got := range [][]float64{shifted[:81], mat.Col(nil, 1, wide), fresh.RawVector().Data} {
		if !slices.Equal(got, want) {
			t.Errorf("case %d differs", i)
		}
	}
	if !slices.Equal(b, original) || !slices.Equal(a.Values(), values) {
		t.Error("an input was modified")
	}
}

func TestOneAnalysisAndOneFactorServeManyGoroutines(t *testing.T) {
	a := grid(14, 13, 12)
	shared := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(2)))
	var group sync.WaitGroup
	for seed := range 6 {
		group.Go(func() {
			own := must(cholesky.Factorize(t.Context(), a, cholesky.WithAnalysis(shared.Analysis())))
			b := testmatrix.Dense[float64](seeded(seed), shared.Analysis().Len(), 1+seed)
			for _, f := range []*cholesky.Factor[float64]{shared, own, shared} {
				x := crs.NewDense[float64](b.Rows, b.Cols)
				if f.SolveMany(t.Context(), x, b) != nil || !(testmatrix.BackwardError(a, x, b) < 30) || f.Refactorize(t.Context(), a) != nil {
					t.Errorf("goroutine %d fails", seed)
				}
			}
		})
	}
	group.Wait()
}

func TestWarmCallsAllocateNothing(t *testing.T) {
	// Starting a goroutine allocates, so the second case also shows that a few hundred rows start none.
	for threads, a := range map[int]*crs.Matrix[float64]{1: grid(14, 14, 14), 16: grid(20, 20)} {
		f, ctx := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(threads))), t.Context()
		n := f.Analysis().Len()
		x, b, many := make([]float64, n), make([]float64, n), crs.NewDense[float64](n, 8)
		if count := testing.AllocsPerRun(3, func() {
			must(0, errors.Join(f.Refactorize(ctx, a), f.Solve(x, b), f.SolveMany(ctx, many, many)))
		}); count != 0 {
			t.Errorf("%d threads: %v allocations", threads, count)
		}
	}
}

func TestRefinementRepairsASpoiledSolution(t *testing.T) {
	a := grid(12, 12)
	f, b, x := must(cholesky.Factorize(t.Context(), a)), testmatrix.Dense[float64](seeded(14), 144, 19), crs.NewDense[float64](144, 19)
	must(0, f.SolveMany(t.Context(), x, b))
	x.Data[17] += 1e-3
	want := testmatrix.BackwardError(a, x, b) * 0x1p-53
	if r := must(f.Refine(t.Context(), x, b, 0)); r.Steps != 0 || math.Abs(r.BackwardError/want-1) > 1e-9 {
		t.Errorf("measured %+v, want %g", r, want)
	}
	if r := must(f.Refine(t.Context(), x, b, 5)); r.Steps != 1 || r.BackwardError > 1e-15 || !(testmatrix.BackwardError(a, x, b) < 30) {
		t.Errorf("refined to %+v", r)
	}
	x.Data[3] = math.NaN()
	if r := must(f.Refine(t.Context(), x, b, 0)); !math.IsInf(r.BackwardError, 1) {
		t.Errorf("a NaN measures %+v", r)
	}
	_, err := f.Refine(t.Context(), b, b, 1)
	_ = as[*crs.ShapeError](t, err)
}

func TestATinyPivotIsNamed(t *testing.T) {
	a := must(crs.FromTriplets(3, 3, []int{0, 0, 1, 2}, []int{0, 1, 1, 2}, []float64{1, 1, 1 + 0x1p-50, 1e-90}))
	natural := cholesky.WithOrderOptions(ordering.WithMethod(ordering.Natural))
	if p := must(must(cholesky.Factorize(t.Context(), a, cholesky.WithTriangle(crs.Upper), natural)).SmallestPivot()); p.Row != 1 || !p.Tiny || math.Abs(p.Value/0x1p-50-1) > 1e-12 {
		t.Errorf("got %+v", p)
	}
	if p := must(must(cholesky.Factorize(t.Context(), grid(10, 10))).SmallestPivot()); p.Tiny {
		t.Errorf("a dominant matrix gives %+v", p)
	}
}

func TestAnOrderingOfAnotherPatternIsCountedAgain(t *testing.T) {
	a, other := grid(12, 10), must(ordering.Order(t.Context(), grid(120).Pattern()))
	f := must(cholesky.Factorize(t.Context(), a, cholesky.WithOrdering(other)))
	// Eliminate the dense pattern, and count.
	permuted := mat.DenseCopyOf(crs.View(must(a.Permute(other.Permutation()))))
	var nnz, flops float64
	for k := range 120 {
		var later []int
		for j := k; j < 120; j++ {
			if permuted.At(k, j) != 0 {
				later = append(later, j)
			}
		}
		for _, i := range later {
			for _, j := range later {
				permuted.Set(i, j, 1)
			}
		}
		nnz, flops = nnz+float64(len(later)), flops+float64(len(later)*len(later))
	}
	if an := f.Analysis(); float64(an.NNZ()) != nnz || an.Flops() != flops {
		t.Errorf("got %d entries and %g flops, want %g and %g", an.NNZ(), an.Flops(), nnz, flops)
	}
}
