package cuda

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

// eager sends most updates of small tests to the side streams, and cuts many segments.
var eager = rounds.Tuning{SideStreams: 4, ProductFlops: 2e5, SegmentFlops: 1e7, SegmentOps: 40}

func openOrSkip(t *testing.T) *Device {
	t.Helper()
	d, err := Open()
	if is[*UnavailableError](err) {
		t.Skip("no GPU:", err)
	}
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

// onEachDevice runs a test on the host's twin and, if there is a GPU, there in each way that the kernels can be reached.
func onEachDevice(t *testing.T, test func(*testing.T, *Device)) {
	t.Run("host", func(t *testing.T) { test(t, &Device{gpu.Device{Tuning: eager}}) })
	t.Run("gpu", func(t *testing.T) { test(t, openOrSkip(t)) })
	t.Run("gpu with cuBLAS and Volta's kernels", func(t *testing.T) {
		d := openOrSkip(t)
		d.gpu.Tuning, d.gpu.Driver.Capability = eager, 70
		test(t, d)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func analyze[T crs.Scalar](t *testing.T, a *crs.Matrix[T], opts ...cholesky.Option) *cholesky.Analysis {
	t.Helper()
	analysis, err := cholesky.Analyze(t.Context(), a.Pattern(), opts...)
	must(t, err)
	return analysis
}

func grid(sides ...int) *crs.Matrix[float64] {
	n, edges := testmatrix.Grid(sides...)
	return testmatrix.Definite[float64](rand.New(rand.NewPCG(1, 1)), n, edges)
}

// changed returns a copy of a with a function applied to each entry.
func changed(t *testing.T, a *crs.Matrix[float64], change func(i, j int, x float64) float64) *crs.Matrix[float64] {
	start, columns := a.Pattern().Arrays()
	values := slices.Clone(a.Values())
	for i, end := range start[1:] {
		for p := start[i]; p < end; p++ {
			values[p] = change(i, columns[p], values[p])
		}
	}
	b, err := crs.FromPattern(a.Pattern(), values)
	must(t, err)
	return b
}

func withEntry(t *testing.T, a *crs.Matrix[float64], row, column int, value float64) *crs.Matrix[float64] {
	return changed(t, a, func(i, j int, x float64) float64 {
		if i == row && j == column {
			return value
		}
		return x
	})
}

type shape struct {
	n     int
	edges []testmatrix.Edge
}

func shapes(d *Device) map[string]shape {
	of := func(n int, edges []testmatrix.Edge) shape { return shape{n, edges} }
	rng := rand.New(rand.NewPCG(2, 2))
	all := map[string]shape{
		"empty": {}, "one": {n: 1}, "diagonal": {n: 700}, "path": of(testmatrix.Grid(900)), "arrow": of(testmatrix.Bordered(400, 1)),
		"bordered": of(testmatrix.Bordered(190, 110)), "square": of(testmatrix.Grid(50, 45)), "cube": of(testmatrix.Grid(12, 11, 10)),
		"random": of(testmatrix.Random(rng, 600, 1500)),
	}
	for _, n := range []int{32, 33, 104, 105, 128, 129, 225} {
		all[fmt.Sprint("dense ", n)] = of(testmatrix.Bordered(n, n))
	}
	if d.gpu.Driver != nil {
		all["large square"], all["large cube"] = of(testmatrix.Grid(300, 290)), of(testmatrix.Grid(35, 34, 33))
		all["large arrow"] = of(testmatrix.Bordered(1000, 3))
		all["large random"] = of(testmatrix.Random(rng, 8000, 20000))
	}
	return all
}

func solvesEveryShape[T float32 | float64](t *testing.T, d *Device) {
	for name, s := range shapes(d) {
		rng := rand.New(rand.NewPCG(3, 3))
		first, second := testmatrix.Definite[T](rng, s.n, s.edges), testmatrix.Definite[T](rng, s.n, s.edges)
		method := []ordering.Method{ordering.ND, ordering.AMD}[len(name)%2]
		analysis := analyze(t, first, cholesky.WithOrderOptions(ordering.WithMethod(method)))
		f, err := Factorize(t.Context(), d, analysis, first)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		solve := func(a *crs.Matrix[T], columns int) []T {
			b, x := testmatrix.Dense[T](rand.New(rand.NewPCG(4, 4)), s.n, columns), testmatrix.Dense[T](rand.New(rand.NewPCG(5, 5)), s.n, columns)
			must(t, f.SolveMany(t.Context(), x, b))
			if e := testmatrix.BackwardError(a, x, b); !(e < 30) {
				t.Errorf("%s: %d columns have a backward error of %g units of roundoff", name, columns, e)
			}
			return x.Data
		}
		x := solve(first, 1)
		must(t, f.Refactorize(t.Context(), second))
		solve(second, 11)
		if d.gpu.Driver != nil {
			must(t, f.Refactorize(t.Context(), first))
			if !slices.Equal(x, solve(first, 1)) {
				t.Errorf("%s: the graphs give other bits than the first run", name)
			}
		}
		must(t, f.Close())
	}
}

func TestSolvesEveryShapeWithTheSameBitsEachTime(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		solvesEveryShape[float64](t, d)
		if !testing.Short() {
			solvesEveryShape[float32](t, d)
		}
	})
}

func TestAgreesWithTheCPUAtAnyScaleAndFromATriangle(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		for scale, triangle := range map[float64]crs.Triangle{1: 0, 1e250: crs.Lower, 1e-250: crs.Upper} {
			a := changed(t, grid(9, 10, 11), func(i, j int, x float64) float64 {
				if triangle == crs.Lower && j > i || triangle == crs.Upper && j < i {
					return math.NaN()
				}
				return scale * x
			})
			analysis := analyze(t, a, cholesky.WithTriangle(triangle))
			cpu, err := cholesky.Factorize(t.Context(), a, cholesky.WithAnalysis(analysis))
			must(t, err)
			f, err := Factorize(t.Context(), d, analysis, a, WithThreads(2))
			must(t, err)
			facts := func(f interface {
				LogDet() (float64, error)
				SmallestPivot() (cholesky.Pivot, error)
				Condition(context.Context) (float64, error)
			}) []float64 {
				logDet, err1 := f.LogDet()
				pivot, err2 := f.SmallestPivot()
				condition, err3 := f.Condition(t.Context())
				must(t, errors.Join(err1, err2, err3))
				return []float64{logDet, float64(pivot.Row), pivot.Value, pivot.Ratio, condition}
			}
			got, want := facts(f), facts(cpu)
			if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= 1e-10*math.Abs(y) }) {
				t.Errorf("scale %g: the log-determinant, pivot and condition are %v, and on the CPU %v", scale, got, want)
			}
			if f.Analysis() != analysis || !slices.Equal(f.Permutation(), cpu.Permutation()) {
				t.Error("the analysis is not the one that was given")
			}
		}
	})
}

func TestNamesTheSameFailingRowAsTheCPU(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		good := grid(9, 10, 11)
		analysis := analyze(t, good)
		f, err := Factorize(t.Context(), d, analysis, good)
		must(t, err)
		perm := analysis.Permutation()
		for _, pivots := range [][]int{{0}, {989}, {950, 900}, {970, 500, 130}} {
			bad := good
			for _, k := range pivots {
				bad = withEntry(t, bad, perm[k], perm[k], -float64(k))
			}
			_, err := cholesky.Factorize(t.Context(), bad, cholesky.WithAnalysis(analysis))
			want, _ := errors.AsType[*cholesky.NotPositiveDefiniteError](err)
			got, ok := errors.AsType[*cholesky.NotPositiveDefiniteError](f.Refactorize(t.Context(), bad))
			if !ok || got.Row != want.Row || !(math.Abs(got.Pivot-want.Pivot) < 1e-9) {
				t.Errorf("pivots %v: got %v, want %v", pivots, got, want)
			}
		}
	})
}

func TestRefusesBadInputAndRecovers(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		a, ctx := grid(12, 12), t.Context()
		analysis := analyze(t, a)
		f, err := Factorize(ctx, d, analysis, a)
		must(t, err)
		x, b := make([]float64, 144), slices.Repeat([]float64{1}, 144)
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		_, otherPattern := Factorize(ctx, d, analysis, grid(16, 9))
		_, indefinite := Factorize(ctx, d, analysis, withEntry(t, a, 5, 5, -1))
		_, aliased := f.Refine(ctx, vectors.Vector(x), vectors.Vector(x), 1)
		nan := slices.Concat(b[1:], []float64{math.Float64frombits(math.MaxUint64)}) // the sweeps' mark for a value to come
		_, badSide := f.Refine(ctx, vectors.Vector(x), vectors.Vector(nan), 1)
		for i, ok := range []bool{
			is[*crs.NotFiniteError](badSide),
			is[*cholesky.PatternError](otherPattern),
			is[*cholesky.NotPositiveDefiniteError](indefinite),
			is[*crs.ShapeError](aliased),
			is[*crs.ShapeError](f.Solve(x, b[1:])),
			is[*crs.NotFiniteError](f.Solve(x, nan)),
			is[*crs.NotFiniteError](f.Solve(nan, nan)),
			errors.Is(f.SolveMany(cancelled, vectors.Vector(x), vectors.Vector(b)), context.Canceled),
			f.Refactorize(ctx, changed(t, a, func(_, _ int, x float64) float64 { return x * 1e-200 })) == nil,
			errors.Is(f.Solve(x, slices.Repeat([]float64{1e200}, 144)), cholesky.ErrOverflow),
			is[*cholesky.PatternError](f.Refactorize(ctx, grid(16, 9))),
			is[*crs.NotSymmetricError](f.Refactorize(ctx, withEntry(t, a, 1, 0, 9))),
			is[*crs.NotFiniteError](f.Refactorize(ctx, withEntry(t, a, 0, 1, math.Inf(1)))),
			errors.Is(f.Refactorize(cancelled, a), context.Canceled),
			errors.Is(f.Solve(x, b), cholesky.ErrNotFactored),
			f.Refactorize(ctx, a) == nil && f.Solve(x, b) == nil && testmatrix.BackwardError(a, vectors.Vector(x), vectors.Vector(b)) < 30,
			f.Close() == nil,
			errors.Is(f.Solve(x, b), ErrClosed) && errors.Is(f.Refactorize(ctx, a), ErrClosed) && f.Close() == nil,
		} {
			if !ok {
				t.Errorf("check %d fails", i)
			}
		}
	})
}

func TestConcurrentAndOverlappingSolvesAndRefinement(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		a := grid(20, 20)
		f, err := Factorize(t.Context(), d, analyze(t, a), a)
		must(t, err)
		var group sync.WaitGroup
		for shift := range 4 {
			group.Go(func() {
				shared := testmatrix.Dense[float64](rand.New(rand.NewPCG(6, uint64(shift))), 404, 1).Data
				x, b := vectors.Vector(shared[shift:][:400]), vectors.Vector(slices.Clone(shared[:400]))
				if err := f.Solve(x.Data, shared[:400]); err != nil || !(testmatrix.BackwardError(a, x, b) < 30) {
					t.Errorf("shifted by %d: a wrong solution, or %v", shift, err)
				}
				x.Data[7] += 1e-3
				if r, err := f.Refine(t.Context(), x, b, 5); err != nil || r.Steps != 1 || !(testmatrix.BackwardError(a, x, b) < 30) {
					t.Errorf("refinement gives %+v, %v", r, err)
				}
			})
		}
		group.Wait()
	})
}

func TestMixedPrecisionReachesDoubleAccuracyOrFallsBack(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		a := grid(8, 9, 10)
		analysis := analyze(t, a)
		x, b := make([]float64, 720), slices.Repeat([]float64{1}, 720)
		for _, steps := range []int{30, 0} {
			m, err := FactorizeMixed(t.Context(), d, analysis, a, WithRefinementSteps(steps))
			must(t, err)
			must(t, errors.Join(m.Refactorize(t.Context(), a), m.Solve(x, b)))
			logDet, err1 := m.LogDet()
			pivot, err2 := m.SmallestPivot()
			must(t, errors.Join(err1, err2, m.Close()))
			if e := testmatrix.BackwardError(a, vectors.Vector(x), vectors.Vector(b)); !(e < 500) || (m.Fallback() == "") != (steps > 0) || logDet <= 0 || pivot.Tiny {
				t.Errorf("%d steps: error %g, fallback %q, log-determinant %g, %+v", steps, e, m.Fallback(), logDet, pivot)
			}
			if err := m.Solve(x, b); !errors.Is(err, ErrClosed) {
				t.Errorf("a closed factor gives %v", err)
			}
		}
		if _, err := FactorizeMixed(t.Context(), d, analysis, withEntry(t, a, 3, 3, -1)); !is[*cholesky.NotPositiveDefiniteError](err) {
			t.Errorf("an indefinite matrix gives %v", err)
		}
	})
}

func TestDeviceMemoryIsLimitedAndReturned(t *testing.T) {
	d, a := openOrSkip(t), grid(24, 24, 24)
	analysis := analyze(t, a)
	needed := Memory[float64](analysis)
	free := func() (bytes int64) {
		must(t, d.gpu.Driver.Do(func() { bytes = d.gpu.Driver.FreeMemory() }))
		return bytes
	}
	f, err := Factorize(t.Context(), d, analysis, a, WithMaxMemory(needed))
	must(t, err)
	held := free()
	must(t, f.Close())
	before := free()
	if before-held < needed || d.Transfers().Uploaded == 0 {
		t.Errorf("Close returned %d bytes of %d, after %+v", before-held, needed, d.Transfers())
	}
	_, indefinite := Factorize(t.Context(), d, analysis, withEntry(t, a, 5, 5, -1))
	_, limited := Factorize(t.Context(), d, analysis, a, WithMaxMemory(needed-1))
	if indefinite == nil || !is[*crs.LimitError](limited) || free() < before-needed/2 {
		t.Errorf("after %v and %v, %d bytes are free of %d", indefinite, limited, free(), before)
	}
	f, err = Factorize(t.Context(), d, analysis, a)
	must(t, errors.Join(err, d.Close()))
	if _, err := f.LogDet(); !errors.Is(err, ErrClosed) || f.Close() != nil {
		t.Errorf("a factor on a closed device gives %v", err)
	}
}
