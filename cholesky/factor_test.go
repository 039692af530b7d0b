package cholesky_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

type shape struct {
	name  string
	n     int
	edges []testmatrix.Edge
}

func named(name string) func(int, []testmatrix.Edge) shape {
	return func(n int, edges []testmatrix.Edge) shape { return shape{name, n, edges} }
}

// shapes reach every path: batches alone, a top of narrow panels, and, if large, panels of several tiles and ranges.
func shapes(large bool) []shape {
	list := []shape{
		{"empty", 0, nil}, {"one", 1, nil}, {"diagonal", 50, nil},
		named("path")(testmatrix.Grid(300)), named("arrow")(testmatrix.Bordered(400, 3)),
		named("plane")(testmatrix.Grid(23, 31)), named("cube")(testmatrix.Grid(12, 11, 13)),
		named("dense")(testmatrix.Bordered(211, 211)), named("forest")(testmatrix.Random(seeded(1), 900, 600)),
	}
	if large {
		list = append(list, named("random")(testmatrix.Random(seeded(2), 2600, 11000)))
	}
	return list
}

func solveEveryShape[T crs.Scalar](t *testing.T, large bool) {
	rng := seeded(3)
	for _, s := range shapes(large) {
		a := testmatrix.Definite[T](rng, s.n, s.edges)
		f, err := cholesky.Factorize(t.Context(), a)
		if err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		for _, columns := range []int{1, 3, 16, 53} {
			if columns > 16 && s.n > 1000 {
				continue
			}
			b, x := testmatrix.Dense[T](rng, s.n, columns), testmatrix.Dense[T](rng, s.n, columns)
			if err := f.SolveMany(t.Context(), x, b); err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			if e := testmatrix.BackwardError(a, x, b); !(e < 30) {
				t.Errorf("%s, %d columns: backward error of %g roundoffs", s.name, columns, e)
			}
		}
	}
}

func TestEveryShapeIsSolvedInEveryTypeOnEveryKernelSet(t *testing.T) {
	names := kernel.Names()
	if testing.Short() {
		names = names[:1]
	}
	for _, name := range names {
		t.Setenv("TACHO_KERNEL", name)
		large := name != "go" && !testing.Short()
		t.Run(name+"/float32", func(t *testing.T) { solveEveryShape[float32](t, large) })
		t.Run(name+"/float64", func(t *testing.T) { solveEveryShape[float64](t, large) })
		t.Run(name+"/complex64", func(t *testing.T) { solveEveryShape[complex64](t, large) })
		t.Run(name+"/complex128", func(t *testing.T) { solveEveryShape[complex128](t, large) })
	}
}

func TestRandomMatricesUnderRandomPermutationsAgreeWithDenseGonum(t *testing.T) {
	for seed := range 60 {
		rng := seeded(seed)
		n, edges := testmatrix.Random(rng, 1+rng.IntN(5*seed+2), rng.IntN(15*seed+1))
		a := testmatrix.Definite[float64](rng, n, edges)
		f := must(cholesky.Factorize(t.Context(), a, cholesky.WithOrderOptions(ordering.WithPermutation(rng.Perm(n)))))
		var dense mat.Cholesky
		if !dense.Factorize(mat.NewSymDense(n, mat.DenseCopyOf(crs.View(a)).RawMatrix().Data)) {
			t.Fatal("gonum refuses the matrix")
		}
		if got, want := must(f.LogDet()), dense.LogDet(); math.Abs(got-want) > 1e-12*float64(n) {
			t.Errorf("seed %d: log-determinant %v, want %v", seed, got, want)
		}
		b := mat.NewDense(2, n, testmatrix.Dense[float64](rng, 2, n).Data[:2*n]).T()
		var got, want mat.Dense
		if err := cholesky.SolveTo(f, &got, b); err != nil || dense.SolveTo(&want, b) != nil || !mat.EqualApprox(&got, &want, 1e-12) {
			t.Errorf("seed %d: the solutions differ; error %v", seed, err)
		}
	}
}

func sameBits[T crs.Scalar](t *testing.T, s shape) {
	a := testmatrix.Definite[T](seeded(4), s.n, s.edges)
	var first []T
	for _, threads := range []int{1, 2, 7, 64} {
		f := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(threads)))
		var all []T
		for _, columns := range []int{1, 8} {
			x := testmatrix.Dense[T](seeded(5), s.n, columns)
			if err := f.SolveMany(t.Context(), x, x); err != nil {
				t.Fatal(err)
			}
			all = append(all, x.Data...)
		}
		if first == nil {
			first = all
		} else if !slices.Equal(all, first) {
			t.Errorf("%d threads change the solution", threads)
		}
	}
}

func TestThreadsDoNotChangeABit(t *testing.T) {
	cube := named("cube")(testmatrix.Grid(17, 18, 16))
	for _, s := range []shape{cube, named("plane")(testmatrix.Grid(150, 130)), named("random")(testmatrix.Random(seeded(2), 2600, 11000))} {
		t.Run(s.name, func(t *testing.T) { sameBits[float64](t, s) })
	}
	t.Run("float32", func(t *testing.T) { sameBits[float32](t, cube) })
	t.Run("complex64", func(t *testing.T) { sameBits[complex64](t, cube) })
	t.Run("complex128", func(t *testing.T) { sameBits[complex128](t, cube) })
}

func TestEitherTriangleStandsForTheMatrix(t *testing.T) {
	rng := seeded(6)
	n, edges := testmatrix.Grid(9, 10, 11)
	a, b := testmatrix.Definite[complex128](rng, n, edges), testmatrix.Dense[complex128](rng, n, 1)
	for _, side := range []crs.Triangle{crs.Lower, crs.Upper} {
		// The ignored triangle has another pattern, and values that would spoil anything that read them.
		half := a.Triangle(side, 0)
		var rows, cols []int
		start, columns := half.Pattern().Arrays()
		for i := range n {
			rows, cols = append(rows, slices.Repeat([]int{i}, start[i+1]-start[i])...), append(cols, columns[start[i]:start[i+1]]...)
		}
		corner := map[crs.Triangle][2]int{crs.Lower: {0, n - 1}, crs.Upper: {n - 1, 0}}[side]
		noisy := must(crs.FromTriplets(n, n, append(rows, corner[0]), append(cols, corner[1]), append(slices.Clone(half.Values()), complex(math.NaN(), 0))))
		for _, stored := range []*crs.Matrix[complex128]{half, noisy} {
			f, x := must(cholesky.Factorize(t.Context(), stored, cholesky.WithTriangle(side))), crs.NewDense[complex128](n, 1)
			if err := f.SolveMany(t.Context(), x, b); err != nil {
				t.Fatal(err)
			}
			if e, r := testmatrix.BackwardError(a, x, b), must(f.Refine(t.Context(), x, b, 0)); !(e < 30) || r.BackwardError > 1e-15 {
				t.Errorf("%v: backward error of %g roundoffs, reported as %g", side, e, r.BackwardError)
			}
		}
	}
}

func TestAZeroStoredOnOneSideOnlyIsHarmless(t *testing.T) {
	a := must(crs.FromTriplets(60, 60, append(count(60), 59, 30), append(count(60), 0, 1), append(slices.Repeat([]float64{4}, 60), 0, 0)))
	x := slices.Repeat([]float64{8}, 60)
	if err := must(cholesky.Factorize(t.Context(), a)).Solve(x, x); err != nil || slices.Min(x) != 2 || slices.Max(x) != 2 {
		t.Fatalf("got %v, %v", x, err)
	}
}

func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func TestExtremeScalesAreSolved(t *testing.T) {
	n, edges := testmatrix.Grid(20, 20)
	plain := must(must(cholesky.Factorize(t.Context(), testmatrix.Definite[float64](seeded(7), n, edges))).LogDet())
	for _, scale := range []float64{1e-250, 1e250} {
		t.Run(fmt.Sprint(scale), func(t *testing.T) {
			a := testmatrix.Definite[float64](seeded(7), n, edges)
			for i := range a.Values() {
				a.Values()[i] *= scale
			}
			f, b, x := must(cholesky.Factorize(t.Context(), a)), testmatrix.Dense[float64](seeded(8), n, 1), crs.NewDense[float64](n, 1)
			if err := f.SolveMany(t.Context(), x, b); err != nil || !(testmatrix.BackwardError(a, x, b) < 30) {
				t.Errorf("not solved: %v", err)
			}
			if got, want := must(f.LogDet()), plain+float64(n)*math.Log(scale); math.Abs(got-want) > 1e-8 {
				t.Errorf("log-determinant %v, want %v", got, want)
			}
		})
	}
}
