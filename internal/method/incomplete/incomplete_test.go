package incomplete

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/internal/engine/refine"

	"github.com/tacho-solver/tacho/internal/engine"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// request dissects down to blocks of a few rows, unless the options say otherwise.
func request(p *crs.Pattern, level int, opts ...ordering.Option) Request {
	o := must(ordering.Order(context.Background(), p, append([]ordering.Option{ordering.WithMethod(ordering.ND), ordering.WithTreeCut(2)}, opts...)...))
	return Request{Pattern: p, Ordered: (*symbolic.Ordered)(o), Level: level, Threads: 3}
}

func withGrain(r Request, grain int) *Analysis {
	return must(analyze(context.Background(), r, func(int, int) int { return grain }))
}

func randomMatrix[T scalar.Number](rng *rand.Rand) *crs.Matrix[T] {
	n := 1 + rng.IntN(70)
	n, edges := testmatrix.Random(rng, n, rng.IntN(3*n))
	return testmatrix.Definite[T](rng, n, edges)
}

func grid[T scalar.Number](sides ...int) *crs.Matrix[T] {
	n, edges := testmatrix.Grid(sides...)
	return testmatrix.Definite[T](rand.New(rand.NewPCG(1, 2)), n, edges)
}

// bruteForce returns the rows of the pattern by the sum rule, on a dense table of levels.
func bruteForce(r Request) [][]int32 {
	const never = 1 << 20
	perm := r.Ordered.Elimination().Perm
	start, columns := r.Pattern.Arrays()
	levels, rows := make([][]int, len(perm)), make([][]int32, len(perm))
	for i, from := range perm {
		levels[i] = make([]int, len(perm))
		for j := i; j < len(perm); j++ {
			if i != j && !slices.Contains(columns[start[from]:start[from+1]], int(perm[j])) {
				levels[i][j] = never
			}
			for p := range i {
				levels[i][j] = min(levels[i][j], levels[p][i]+levels[p][j]+1)
			}
			if levels[i][j] <= r.Level || r.Level == Complete && levels[i][j] < never {
				rows[i] = append(rows[i], int32(j))
			}
		}
	}
	return rows
}

func TestPatternAndBlockCountsEqualBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 60 {
		a, method := randomMatrix[float64](rng), []ordering.Method{ordering.ND, ordering.ND, ordering.Natural, ordering.AMD}[trial%4]
		for _, level := range []int{Complete, 0, 1, 2, 3, 4, 1000} {
			r := request(a.Pattern(), level, ordering.WithMethod(method))
			layout, owner := withGrain(r, 1).layout, sparseblock.Owners(sparseblock.Cuts(r.Ordered.Blocks()))
			inBlock, nnz, flops := map[[2]int32]int64{}, 0, 0
			for i, want := range bruteForce(r) {
				if got := layout.Row(int32(i)); !slices.Equal(got, want) {
					t.Fatalf("trial %d, level %d: row %d is %v, want %v", trial, level, i, got, want)
				}
				nnz, flops = nnz+len(want), flops+len(want)*len(want)
				for _, j := range want {
					inBlock[[2]int32{owner[i], owner[j]}]++
				}
			}
			got := must(Describe(t.Context(), r))
			slices.Sort(got.Counts)
			if want := slices.Sorted(maps.Values(inBlock)); !slices.Equal(got.Counts, want) || got.NNZ != int64(nnz) || got.Flops != float64(flops) {
				t.Fatalf("trial %d, level %d: %+v, want %d entries, %d flops and the blocks %v", trial, level, got, nnz, flops, want)
			}
		}
	}
}

func TestPatternIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	r := request(grid[float64](20, 20, 12).Pattern(), 3)
	many := withGrain(r, 1).layout
	r.Threads = 1
	if one := withGrain(r, 1).layout; !reflect.DeepEqual(one, many) {
		t.Error("the layouts differ")
	}
}

func factorize[T scalar.Number](t *testing.T, an *Analysis, a *crs.Matrix[T], threads int, serial bool) *Factor[T] {
	t.Helper()
	f := NewFactor[T](an, threads, serial)
	f.workers = make([]worker[T], threads) // however small the matrix is
	if shift, broken, err := f.Run(t.Context(), a.Values(), false); shift != 0 || broken != nil || err != nil {
		t.Fatal(shift, broken, err)
	}
	return f
}

func checkProduct[T scalar.Number](t *testing.T, f *Factor[T], a *crs.Matrix[T]) {
	t.Helper()
	start, columns, values := f.Upper()
	u := must(crs.New(len(f.perm), len(f.perm), start, columns, values))
	for i, end := range start[1:] {
		for _, j := range columns[start[i]:end] {
			var sum complex128
			for p := range i + 1 {
				sum += scalar.Conj(scalar.Complex(u.At(p, i))) * scalar.Complex(u.At(p, j))
			}
			row, column := int(f.perm[i]), int(f.perm[j])
			if want := scalar.Complex(a.At(row, column)); !(scalar.Abs(sum-want) <= 50*scalar.Roundoff[T]()*scalar.Abs(a.At(row, row)+a.At(column, column))) {
				t.Fatalf("entry (%d, %d) of U'U is %v, want %v", i, j, sum, want)
			}
		}
	}
}

func testForms[T scalar.Number](t *testing.T) {
	rng, seen := rand.New(rand.NewPCG(2, 2)), map[operation]bool{}
	for trial := range 24 {
		a := randomMatrix[T](rng)
		if trial < 6 {
			a = grid[T](5, 4, 4)
		}
		r := request(a.Pattern(), trial%6-1)
		r.Triangle = []crs.Triangle{0, crs.Lower, crs.Upper, 0, 0}[trial%5]
		unblocked := factorize(t, withGrain(r, 1), a, 1, true)
		checkProduct(t, unblocked, a)
		for _, grain := range []int{1, 200} {
			an := withGrain(r, grain)
			for _, s := range an.plan.steps {
				seen[s.operation] = true
			}
			for _, threads := range []int{1, 4} {
				if !slices.Equal(factorize(t, an, a, threads, false).values, unblocked.values) {
					t.Fatalf("trial %d: blocks of %d entries on %d threads give other bits", trial, grain, threads)
				}
			}
		}
	}
	if len(seen) != int(join)+1 {
		t.Errorf("only the operations %v ran", seen)
	}
}

func TestBothFormsGiveTheSameBitsAndMatchAOnThePattern(t *testing.T) {
	t.Run("float32", testForms[float32])
	t.Run("float64", testForms[float64])
	t.Run("complex64", testForms[complex64])
	t.Run("complex128", testForms[complex128])
}

func TestADenseFirstRowIsSearched(t *testing.T) {
	n, edges := testmatrix.Grid(150)
	for i := range n {
		edges = append(edges, testmatrix.Edge{0, i})
	}
	a := testmatrix.Definite[complex128](rand.New(rand.NewPCG(3, 3)), n, edges)
	checkProduct(t, factorize(t, withGrain(request(a.Pattern(), 0, ordering.WithMethod(ordering.Natural)), 1), a, 1, false), a)
}

func TestTheFirstBreakdownIsTheSameInEveryForm(t *testing.T) {
	a := grid[float64](9, 8, 7)
	start, columns := a.Pattern().Arrays()
	for i, end := range start[1:] {
		a.Values()[start[i]+slices.Index(columns[start[i]:end], i)] = 1.01 + float64(i%7)/3
	}
	an := withGrain(request(a.Pattern(), 1), 50)
	_, want, _ := NewFactor[float64](an, 1, true).Run(t.Context(), a.Values(), false)
	if want == nil || want.Indefinite {
		t.Fatalf("the breakdown is %+v", want)
	}
	f := NewFactor[float64](an, 1, false)
	f.workers = make([]worker[float64], 4)
	for range 20 {
		if _, got, _ := f.Run(t.Context(), a.Values(), false); got == nil || *got != *want {
			t.Fatalf("the breakdown is %+v, want %+v", got, want)
		}
	}
}

func TestAPatternOverTheLimitIsRefused(t *testing.T) {
	for _, level := range []int{Complete, 3} {
		r := request(grid[float64](12, 12, 12).Pattern(), level)
		r.MaxBytes = bytesPerEntry * int64(len(withGrain(r, 1).layout.Columns))
		must(Analyze(t.Context(), r))
		r.MaxBytes--
		_, err := Analyze(t.Context(), r)
		if e, ok := errors.AsType[*crs.LimitError](err); !ok || e.Needed <= e.Available {
			t.Errorf("level %d gives %v", level, err)
		}
	}
}

func TestEveryStepStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a := grid[float64](8, 8)
	for _, level := range []int{Complete, 1} {
		r := request(a.Pattern(), level)
		_, analyzeErr := Analyze(ctx, r)
		_, describeErr := Describe(ctx, r)
		f := NewFactor[float64](withGrain(r, 1), 2, level == 1)
		_, _, runErr := f.Run(ctx, a.Values(), true)
		_, iterateErr := f.Iterate(ctx, refine.Checker[float64]{System: refine.Hermitian(a, 0)}, make([]float64, 64), a.Values()[:64], 1e-9, 9)
		for step, err := range []error{analyzeErr, describeErr, runErr, iterateErr} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("level %d, step %d gives %v", level, step, err)
			}
		}
	}
}

func TestWorkIsCountedByTheDocumentedFormulas(t *testing.T) {
	// Four rows in a ring: A has 12 entries, U has 8 at level 0, and the complete U has rows of 3, 3, 2 and 1.
	p := grid[float64](2, 2).Pattern()
	an, complete := withGrain(request(p, 0), 1), withGrain(request(p, Complete), 1)
	got := []float64{FactorWork[float64](an).Count.Flops, FactorWork[complex64](complete).Count.Flops, FactorWork[float64](an).Count.Bytes(),
		SolveWork[float64](an, 3).Count.Flops, SolveWork[float64](an, 3).Count.Bytes(), IterationWork[float64](an, 10).Count.Bytes(), an.Work(engine.Analyzing, 0).Count.Bytes()}
	if want := []float64{16, 4 * 23, 64 + 96, 72, 192 + 192, 10 * (192 + 144 + 128), 128 + 64 + 96}; !slices.Equal(got, want) {
		t.Errorf("the counts are %v, want %v", got, want)
	}
}
