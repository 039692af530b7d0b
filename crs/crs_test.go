package crs_test

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// A table is the reference for a matrix: its stored positions and their values.
type table map[[2]int]complex128

func random(rng *rand.Rand, rows, cols, entries int) (*crs.Matrix[complex128], table) {
	want := table{}
	var is, js []int
	var vs []complex128
	for range entries {
		i, j, v := rng.IntN(rows), rng.IntN(cols), complex(float64(rng.IntN(9)-4), float64(rng.IntN(9)-4))
		is, js, vs = append(is, i), append(js, j), append(vs, v)
		want[[2]int{i, j}] += v
	}
	return must(crs.FromTriplets(rows, cols, is, js, vs)), want
}

// mapped sums what place makes of each entry.
func (t table) mapped(place func(i, j int, v complex128, put func(int, int, complex128))) table {
	out := table{}
	for at, v := range t {
		place(at[0], at[1], v, func(i, j int, v complex128) { out[[2]int{i, j}] += v })
	}
	return out
}

func expect(t *testing.T, what string, a *crs.Matrix[complex128], want table) {
	t.Helper()
	rows, cols := a.Dims()
	rowStart, columns := a.Pattern().Arrays()
	if _, err := crs.NewPattern(rows, cols, rowStart, columns); err != nil || a.NNZ() != len(want) {
		t.Fatalf("%s: %d entries, want %d; %v", what, a.NNZ(), len(want), err)
	}
	for i := range rows {
		for _, j := range columns[rowStart[i]:rowStart[i+1]] {
			if v, ok := want[[2]int{i, j}]; !ok || a.At(i, j) != v {
				t.Fatalf("%s: (%d, %d) is %v, want %v", what, i, j, a.At(i, j), v)
			}
		}
	}
}

func TestTransformsAgreeWithATable(t *testing.T) {
	type put = func(int, int, complex128)
	rng := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][2]int{{1, 3}, {7, 0}, {9, 30}, {40, 5000}, {9000, 9000}} {
		n := size[0]
		a, want := random(rng, n, n, size[1])
		expect(t, "triplets", a, want)
		expect(t, "conjugate transpose", a.ConjTranspose(), want.mapped(func(i, j int, v complex128, put put) { put(j, i, cmplx.Conj(v)) }))
		if !a.Pattern().Transpose().Equal(a.Transpose().Pattern()) {
			t.Error("the transposed patterns differ")
		}
		for side, sign := range map[crs.Triangle]int{crs.Lower: -1, crs.Upper: 1} {
			for _, offset := range []int{math.MinInt, -2, 0, 1, math.MaxInt} {
				expect(t, "triangle", a.Triangle(side, offset), want.mapped(func(i, j int, v complex128, put put) {
					if sign*(j-i) >= offset {
						put(i, j, v)
					}
				}))
			}
			expect(t, "Hermitian", must(a.Hermitian(side)), want.mapped(func(i, j int, v complex128, put put) {
				if sign*(j-i) >= 0 {
					put(i, j, v)
				}
				if sign*(j-i) > 0 {
					put(j, i, cmplx.Conj(v))
				}
			}))
		}
		perm, inverse := rng.Perm(n), make([]int, n)
		for k, i := range perm {
			inverse[i] = k
		}
		permuted := must(a.Permute(perm))
		expect(t, "permute", permuted, want.mapped(func(i, j int, v complex128, put put) { put(inverse[i], inverse[j], v) }))
		if !must(a.Pattern().Permute(perm)).Equal(permuted.Pattern()) {
			t.Error("the permuted patterns differ")
		}
		for _, threads := range []int{1, 3} {
			part := must(a.Symmetrize(threads))
			expect(t, "symmetrize", part, want.mapped(func(i, j int, v complex128, put put) { put(i, j, v/2); put(j, i, cmplx.Conj(v)/2) }))
			if err := part.CheckHermitian(threads); err != nil {
				t.Error(err)
			}
			offDiagonal := must(part.Triangle(crs.Lower, 1).Hermitian(crs.Lower))
			if !must(a.Pattern().Graph(threads)).Equal(offDiagonal.Pattern()) {
				t.Error("the graph is not A + A' less its diagonal")
			}
		}
	}
}

func TestGonumAndSparseSeeTheSameMatrix(t *testing.T) {
	z, _ := random(rand.New(rand.NewPCG(2, 2)), 6, 4, 15)
	a := crs.Convert[float64](z)
	dense := mat.DenseCopyOf(crs.View(a))
	for _, m := range []mat.Matrix{dense, crs.ToSparse(a), crs.ToSparse(a).ToCSC(), crs.View(a), crs.View(a.Transpose()).T()} {
		if !mat.Equal(crs.View(must(crs.FromGonum(m))), dense) {
			t.Errorf("%T changed the matrix", m)
		}
	}
	x := []float64{1, 2, 3, 4, 0, 0}
	var want mat.VecDense
	want.MulVec(dense, mat.NewVecDense(4, x[:4]))
	if err := a.MulVec(x, x[:4]); err != nil || !slices.Equal(x, want.RawVector().Data) {
		t.Errorf("A x in place is %v, want %v; %v", x, want.RawVector().Data, err)
	}
	messy := sparse.NewCSR(1, 3, []int{0, 3}, []int{2, 0, 2}, []float64{1, 2, 4})
	if got := must(crs.FromGonum(messy)).Values(); !slices.Equal(got, []float64{2, 5}) {
		t.Errorf("unsorted duplicates gave %v", got)
	}
}

func TestConvertRoundsAndSharesThePattern(t *testing.T) {
	a := must(crs.FromTriplets(1, 1, []int{0}, []int{0}, []complex128{0.1 + 0.3i}))
	single := crs.Convert[complex64](a)
	if single.At(0, 0) != 0.1+0.3i || single.Pattern() != a.Pattern() || crs.Convert[complex128](single).At(0, 0) != complex128(single.At(0, 0)) {
		t.Errorf("got %v", single.Values())
	}
}

func errorOf[V any](_ V, err error) error { return err }

func TestBadShapesAreTypedErrors(t *testing.T) {
	square := must(crs.New(2, 2, []int{0, 1, 2}, []int{0, 1}, []float64{1, 1}))
	for k, err := range []error{
		errorOf(crs.NewPattern(-1, 1, nil, nil)),
		errorOf(crs.NewPattern(1, 1, nil, nil)),
		errorOf(crs.NewPattern(1, 1, []int{0, 2}, []int{0})),
		errorOf(crs.NewPattern(2, 1, []int{0, 5, 1}, []int{0})),
		errorOf(crs.NewPattern(1, 1, []int{0, 1}, []int{1})),
		errorOf(crs.New(1, 2, []int{0, 2}, []int{1, 1}, []float64{1, 2})),
		errorOf(square.WithValues([]float64{1})),
		errorOf(crs.FromPattern[float64](nil, nil)),
		errorOf(crs.FromTriplets[float64](-1, 1, nil, nil, nil)),
		errorOf(crs.FromTriplets(1, 1, []int{0}, nil, []float64{1})),
		errorOf(crs.FromTriplets(1, 1, []int{1}, []int{0}, []float64{1})),
		errorOf(square.Permute([]int{0})),
		errorOf(square.Permute([]int{0, 0})),
		errorOf(square.Permute([]int{0, 2})),
		errorOf(square.Hermitian(0)),
		errorOf(crs.FromGonum(sparse.NewCSR(1, 1, []int{0, 4}, []int{0}, []float64{1}))),
		square.MulVec(make([]float64, 2), nil),
		crs.NewDense[float64](-1, 2).Validate(),
		crs.Dense[float64]{Rows: 2, Cols: 2, Stride: 1, Data: make([]float64, 4)}.Validate(),
		crs.Dense[float64]{Rows: 2, Cols: 2, Stride: 3, Data: make([]float64, 4)}.Validate(),
	} {
		if _, ok := errors.AsType[*crs.ShapeError](err); !ok || err.Error() == "" {
			t.Errorf("case %d: got %v", k, err)
		}
	}
	wide := must(crs.FromTriplets[float64](1, 2, nil, nil, nil))
	for k, err := range []error{wide.CheckHermitian(1), errorOf(wide.Hermitian(crs.Lower)), errorOf(wide.Permute([]int{0})), errorOf(wide.Symmetrize(1))} {
		if _, ok := errors.AsType[*crs.NotSquareError](err); !ok || !strings.Contains(err.Error(), "1 x 2") {
			t.Errorf("case %d: got %v", k, err)
		}
	}
	if err := errorOf(crs.FromTriplets[float64](math.MaxInt, 1, nil, nil, nil)); !errors.As(err, new(*crs.LimitError)) || !strings.Contains(err.Error(), "is available") {
		t.Errorf("a huge matrix gave %v", err)
	}
}

func TestChecksNameTheEntry(t *testing.T) {
	for want, err := range map[string]error{
		"entry (1, 2) is 1 but entry (2, 1) is 2": squareOf(4.0, 1, 2, 4).CheckHermitian(1),
		"only the lower triangle is stored":       squareOf(4.0, 0, 2, 4).CheckHermitian(1),
		"only the upper triangle is stored":       squareOf[float32](4, 2, 0, 4).CheckHermitian(1),
		"it is complex symmetric":                 squareOf(4, 1i, 1i, 4).CheckHermitian(1),
		"(2, 2) is 4+1i, which is not real":       squareOf(4, 1i, -1i, 4+1i).CheckHermitian(1),
		"entry (2, 1) is not finite: it is NaN":   squareOf(4, 1, math.NaN(), 4).CheckFinite(),
		"entry (1, 2) is not finite":              squareOf(4, complex(1, math.Inf(1)), 1, 4).CheckFinite(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckHermitianIsFreeOnOneThreadAndTheSameOnAny(t *testing.T) {
	z, _ := random(rand.New(rand.NewPCG(3, 3)), 10000, 10000, 20000)
	a := must(z.Symmetrize(1))
	if n := testing.AllocsPerRun(2, func() { must(0, errors.Join(a.CheckHermitian(1), a.CheckFinite())) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	a.Values()[a.NNZ()/2] += 1i
	a.Values()[a.NNZ()-1] += 1i
	if one, many := a.CheckHermitian(1), a.CheckHermitian(5); one == nil || many == nil || one.Error() != many.Error() {
		t.Errorf("one thread: %v; five: %v", one, many)
	}
}
