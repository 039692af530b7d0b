package trisolve_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/trisolve"
)

func ExampleNewCompressed() {
	l, _ := crs.FromTriplets(2, 2, []int{0, 1, 1}, []int{0, 0, 1}, []float64{2, 1, 4})
	solver, err := trisolve.NewCompressed(l, crs.Lower)
	if err != nil {
		panic(err)
	}
	x := make([]float64, 2)
	err = solver.Solve(x, []float64{2, 9})
	fmt.Println(x, err)
	err = solver.SolveTransposed(x, []float64{4, 8})
	fmt.Println(x, err)
	// Output:
	// [1 2] <nil>
	// [1 2] <nil>
}

func valueOf[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func testCompressed[T crs.Scalar](t *testing.T, columns int, sides ...int) {
	rng := rand.New(rand.NewPCG(1, 1))
	n, edges := testmatrix.Grid(sides...)
	a, b := testmatrix.Definite[T](rng, n, edges), testmatrix.Dense[T](rng, n, columns)
	for k := range a.Values() {
		a.Values()[k] += testmatrix.Value[T](rng) / 32 // the diagonal is complex too
	}
	o := valueOf(ordering.Order(t.Context(), a.Pattern(), ordering.WithMethod(ordering.ND)))
	a = valueOf(a.Permute(o.Permutation()))
	notATree := []ordering.Block{{End: n / 3, Parent: -1}, {Start: n / 3, End: n / 2, Parent: -1}, {Start: n / 2, End: n, Parent: -1}}
	for _, triangle := range []crs.Triangle{crs.Upper, crs.Lower} {
		m := a.Triangle(triangle, 0)
		var want, wantTransposed crs.Dense[T]
		for form, opts := range [][]trisolve.Option{
			{trisolve.WithThreads(1), trisolve.WithBlockColumns(1)},
			{trisolve.WithThreads(3), trisolve.WithBlocks(o.Blocks())},
			{trisolve.WithThreads(2), trisolve.WithBlocks(notATree), trisolve.WithBlockColumns(5)},
		} {
			s, x, inPlace := valueOf(trisolve.NewCompressed(m, triangle, opts...)), crs.NewDense[T](n, columns), vectors.Clone(b)
			if err := errors.Join(s.SolveMany(t.Context(), x, b), s.SolveTransposedMany(t.Context(), inPlace, inPlace)); err != nil {
				t.Fatal(err)
			}
			if form == 0 {
				want, wantTransposed = x, inPlace
				if e := max(testmatrix.BackwardError(m, x, b), testmatrix.BackwardError(m.ConjTranspose(), inPlace, b)); !(e < 10) {
					t.Errorf("%T, %v: the backward error is %g roundoffs", x.Data, triangle, e)
				}
			}
			if !slices.Equal(x.Data, want.Data) || !slices.Equal(inPlace.Data, wantTransposed.Data) {
				t.Errorf("%T, %v: form %d gives other bits", x.Data, triangle, form)
			}
		}
	}
}

func TestCompressedSolvesGiveTheSameBitsInEveryForm(t *testing.T) {
	testCompressed[float64](t, 1, 150, 150)
	testCompressed[complex128](t, 11, 70, 70)
	testCompressed[float32](t, 30, 12, 12, 12)
	testCompressed[complex64](t, 2, 3, 3)
}

func TestBadTriangularMatricesAreRefused(t *testing.T) {
	upper := func(last int, values ...float64) *crs.Matrix[float64] {
		return valueOf(crs.FromTriplets(2, 2, []int{0, 0, 1}, []int{0, 1, last}, values))
	}
	for _, c := range []struct {
		m        *crs.Matrix[float64]
		triangle crs.Triangle
		blocks   []ordering.Block
		want     string
	}{
		{upper(1, 1, 1, 0), crs.Upper, nil, "diagonal entry of row 2 is zero"},
		{upper(0, 1, 1, 0), crs.Upper, nil, "row 2 has no diagonal entry"},
		{upper(0, 1, 0, 1), crs.Lower, nil, "row 2 has no diagonal entry"},
		{upper(1, 1, 1, 1), crs.Lower, nil, "not lower triangular: entry (1, 2)"},
		{upper(1, 1, math.NaN(), 1), crs.Upper, nil, "entry (1, 2) is not finite"},
		{upper(1, 1, 1, 1), 0, nil, "neither"},
		{upper(1, 1, 1, 1), crs.Upper, []ordering.Block{{End: 1, Parent: -1}}, "cover 1 rows"},
		{upper(1, 1, 1, 1), crs.Upper, []ordering.Block{{End: 2, Parent: 7}}, "block 1"},
		{valueOf(crs.FromTriplets[float64](1, 2, nil, nil, nil)), crs.Upper, nil, "not square"},
	} {
		if _, err := trisolve.NewCompressed(c.m, c.triangle, trisolve.WithBlocks(c.blocks)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the error is %v, want %q", err, c.want)
		}
	}
}

func TestCompressedSolvesCheckTheirVectors(t *testing.T) {
	s := valueOf(trisolve.NewCompressed(valueOf(crs.FromTriplets(2, 2, []int{0, 1}, []int{0, 1}, []float64{0.5, 0.25})), crs.Upper))
	x := []float64{1, 2, 3}
	if err := s.Solve(x[1:], x[:2]); err != nil || !slices.Equal(x, []float64{1, 2, 8}) {
		t.Errorf("overlapping vectors give %v, %v", x, err)
	}
	if _, ok := errors.AsType[*crs.ShapeError](s.Solve(x, x)); !ok {
		t.Error("a wrong length passes")
	}
	if e, ok := errors.AsType[*crs.NotFiniteError](s.Solve(x[:2], []float64{1, math.Inf(1)})); !ok || e.Row != 1 {
		t.Errorf("an infinite right-hand side gives %v", e)
	}
	if err := s.SolveTransposed(x[:2], []float64{1, 1e308}); !errors.Is(err, trisolve.ErrOverflow) {
		t.Errorf("an overflow gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.SolveMany(ctx, vectors.Vector(x[:2]), vectors.Vector([]float64{1, 1})); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled solve gives %v", err)
	}
	if err := valueOf(trisolve.NewCompressed(valueOf(crs.FromTriplets[float64](0, 0, nil, nil, nil)), crs.Lower)).Solve(nil, nil); err != nil {
		t.Errorf("an empty matrix gives %v", err)
	}
}
