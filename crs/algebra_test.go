package crs_test

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
)

type matrix = crs.Matrix[complex128]

// The values of these tests are small whole numbers, so every result is exact.
func whole(rng *rand.Rand, n int) []complex128 {
	x := make([]complex128, n)
	for k := range x {
		x[k] = complex(float64(rng.IntN(9)-4), float64(rng.IntN(9)-4))
	}
	return x
}

type putter = func(int, int, complex128)

func (t table) under(op crs.Op) table {
	return t.mapped(func(i, j int, v complex128, put putter) {
		switch op {
		case crs.Plain:
			put(i, j, v)
		case crs.Transposed:
			put(j, i, v)
		default:
			put(j, i, cmplx.Conj(v))
		}
	})
}

// twice checks an operation on an empty receiver, and again when that holds NaNs.
func twice(t *testing.T, what string, want table, set func(dst *matrix) error) {
	t.Helper()
	var dst matrix
	for range 2 {
		must(0, set(&dst))
		expect(t, what, &dst, want)
		for k := range dst.Values() {
			dst.Values()[k] = cmplx.NaN()
		}
	}
}

func TestAlgebraAgreesWithATable(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for round := range 120 {
		m, n, l := 1+rng.IntN(12), 1+rng.IntN(12), 1+rng.IntN([]int{12, 200, 20000}[round%3])
		a, ta := random(rng, m, n, rng.IntN(60))
		b, tb := random(rng, m, n, rng.IntN(60))
		c, tc := random(rng, n, l, rng.IntN(90))

		want := ta.mapped(func(i, j int, v complex128, put putter) { put(i, j, 2i*v) })
		for at, v := range tb {
			want[at] -= 3 * v
		}
		twice(t, "sum", want, func(dst *matrix) error { return dst.SetSum(2i, a, -3, b, 0) })
		twice(t, "sum on one pattern", ta, func(dst *matrix) error { return dst.SetSum(3, a, -2, a, 0) })

		twice(t, "product", ta.mapped(func(i, j int, v complex128, put putter) {
			for at, w := range tc {
				if at[0] == j {
					put(i, at[1], v*w)
				}
			}
		}), func(dst *matrix) error { return dst.SetProduct(a, c, 0) })

		r, s := whole(rng, m), whole(rng, n)
		twice(t, "both scales", ta.mapped(func(i, j int, v complex128, put putter) { put(i, j, r[i]*v*s[j]) }),
			func(dst *matrix) error { return dst.SetScaled(r, a, s, 0) })
		twice(t, "row scales", ta.mapped(func(i, j int, v complex128, put putter) { put(i, j, r[i]*v) }),
			func(dst *matrix) error { return dst.SetScaled(r, a, nil, 0) })
		twice(t, "column scales", ta.mapped(func(i, j int, v complex128, put putter) { put(i, j, v*s[j]) }),
			func(dst *matrix) error { return dst.SetScaled(nil, a, s, 0) })

		for op := range crs.Adjoint + 1 {
			twice(t, "transpose", tc.under(op), func(dst *matrix) error { return dst.SetTranspose(op, c, 0) })
		}

		rows, cols := scattered(rng, m, rng.IntN(15)), scattered(rng, n, rng.IntN(15))
		want = table{}
		for k, i := range rows {
			for l, j := range cols {
				if v, ok := ta[[2]int{i, j}]; ok {
					want[[2]int{k, l}] = v
				}
			}
		}
		twice(t, "submatrix", want, func(dst *matrix) error { return dst.SetSubmatrix(a, rows, cols, 0) })

		want = ta.under(crs.Plain)
		for at, v := range tc {
			want[[2]int{m + at[0], n + at[1]}] = v
		}
		for i, v := range s {
			want[[2]int{m + i, i}] = v
		}
		twice(t, "blocks", want, func(dst *matrix) error { return dst.SetBlocks([][]*matrix{{a, nil}, {crs.Diagonal(s), c}}, 0) })

		elements := make([][]int, rng.IntN(8))
		for e := range elements {
			elements[e] = scattered(rng, l, rng.IntN(5))
		}
		is, js := tripletsOf(elements)
		values := whole(rng, len(is))
		want = table{}
		for k, v := range values {
			want[[2]int{is[k], js[k]}] += v
		}
		for _, s := range []*crs.Assembly{must(crs.NewElementAssembly(l, elements, 0)), must(crs.NewAssembly(l+1, l+2, is, js, 0))} {
			twice(t, "assembly", want, func(dst *matrix) error { return dst.SetAssembled(s, values, 0) })
		}
	}
}

func TestDenseProductsAgreeWithATableAndKeepToTheirRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for round := range 120 {
		m, n, width, op := 1+rng.IntN(12), 1+rng.IntN(12), 1+round%20, crs.Op(round%3)
		if round%7 == 0 {
			m, n = m+70, n+60
		}
		a, entries := random(rng, m, n, rng.IntN(m*n))
		if op != crs.Plain {
			m, n = n, m
		}
		dense := func(rows int) crs.Dense[complex128] {
			stride := width + rng.IntN(2)
			return crs.Dense[complex128]{Rows: rows, Cols: width, Stride: stride, Data: whole(rng, rows*stride)}
		}
		dst, x := dense(m), dense(n)
		want, column, got := slices.Clone(dst.Data), make([]complex128, max(m, n)), make([]complex128, m)
		for i := range m {
			clear(want[i*dst.Stride:][:width])
		}
		for at, v := range entries.under(op) {
			for c := range width {
				want[at[0]*dst.Stride+c] += v * x.Data[at[1]*x.Stride+c]
			}
		}
		for j := range n {
			column[j] = x.Data[j*x.Stride]
		}
		for i := range got {
			got[i] = want[i*dst.Stride]
		}
		checkRealProduct(t, a, op, x, m)
		must(0, a.ApplyMany(dst, op, x, 0))
		must(0, a.Apply(column[:m], op, column[:n], 0))
		if !slices.Equal(dst.Data, want) || !slices.Equal(column[:m], got) {
			t.Fatalf("op %d on %d columns is wrong", op, width)
		}
	}
}

// checkRealProduct sets the real parts, which may go to assembly, beside gonum.
func checkRealProduct(t *testing.T, z *matrix, op crs.Op, w crs.Dense[complex128], rows int) {
	a, x, dst := crs.Convert[float64](z), crs.NewDense[float64](w.Rows, w.Stride), crs.NewDense[float64](rows, w.Cols)
	for k, v := range w.Data {
		x.Data[k], dst.Data[k%len(dst.Data)] = real(v), math.NaN()
	}
	x.Cols = w.Cols
	var want mat.Dense
	want.Mul([]mat.Matrix{crs.View(a), crs.View(a).T(), crs.View(a).T()}[op], mat.NewDense(x.Rows, x.Stride, x.Data).Slice(0, x.Rows, 0, x.Cols))
	if must(0, a.ApplyMany(dst, op, x, 0)); !slices.Equal(dst.Data, want.RawMatrix().Data) {
		t.Fatalf("op %d on %d real columns is wrong", op, w.Cols)
	}
}

func TestTheReceiverMayBeAnOperandAndPlansFollowTheOperands(t *testing.T) {
	a := squareOf[float64](1, 2, 3, 4)
	for k, step := range []struct {
		err  error
		got  []float64
		want []float64
	}{
		{a.SetProduct(a, a, 1), slices.Clone(a.Values()), []float64{7, 10, 15, 22}},
		{a.SetTranspose(crs.Adjoint, a, 1), slices.Clone(a.Values()), []float64{7, 15, 10, 22}},
		{a.SetSum(1, a, -1, crs.Diagonal([]float64{6, 20}), 1), slices.Clone(a.Values()), []float64{1, 15, 10, 2}},
		{a.SetSum(1, crs.Diagonal(a.Values()[:2]), 1, a, 1), slices.Clone(a.Values()), []float64{2, 15, 10, 17}},
		{a.SetSubmatrix(a, []int{1, 0}, []int{0, 1}, 1), slices.Clone(a.Values()), []float64{10, 17, 2, 15}},
		{a.SetSubmatrix(a, []int{0, 1}, []int{1, 0}, 1), slices.Clone(a.Values()), []float64{17, 10, 15, 2}},
		{a.SetScaled(a.Values()[:2], a, nil, 1), slices.Clone(a.Values()), []float64{289, 170, 150, 20}},
	} {
		if step.err != nil || !slices.Equal(step.got, step.want) {
			t.Fatalf("step %d gave %v, %v; want %v", k, step.got, step.err, step.want)
		}
	}
}

func TestConstrainedSystemsAreSymmetricAndSolveTheFreeEquations(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	n, elements := plate(4)
	is, js := tripletsOf(elements)
	a := must(must(crs.FromTriplets(n, n, is, js, noise(rng, len(is)))).Symmetrize(1))
	fixed, g, load := []int{5, 0, 31, 5, 4}, []float64{9, 1, 2, 3, 4}, noise(rng, n)
	d, b := must(crs.NewDirichlet(a.Pattern(), fixed)), slices.Clone(load)
	var constrained crs.Matrix[float64]
	must(0, errors.Join(a.Lift(b, d, g), constrained.SetConstrained(a, d, 0), constrained.CheckHermitian(1)))
	var x, forces mat.VecDense
	must(0, x.SolveVec(crs.View(&constrained), mat.NewVecDense(n, b)))
	forces.MulVec(crs.View(a), &x)
	for i := range n {
		got, want := forces.AtVec(i), load[i]
		if k := slices.Index(fixed[1:], i); k >= 0 {
			got, want = x.AtVec(i), g[1+k]
		}
		if math.Abs(got-want) > 1e-10 {
			t.Errorf("row %d has %v, want %v", i, got, want)
		}
	}
	if must(0, a.SetConstrained(a, d, 0)); !slices.Equal(a.Values(), constrained.Values()) {
		t.Error("the result in place differs")
	}
}

func checkNorms[T crs.Scalar](t *testing.T, values *matrix, scale, tolerance float64) {
	rows, cols := values.Dims()
	var scaled matrix
	must(0, scaled.SetSum(complex(scale, 0), values, 0, values, 1))
	a, moduli := crs.Convert[T](&scaled), mat.NewDense(rows, cols, nil)
	back := crs.Convert[complex128](a)
	for k := range rows * cols {
		moduli.Set(k/cols, k%cols, cmplx.Abs(back.At(k/cols, k%cols))/scale)
	}
	near := func(got, want float64) {
		if !(math.Abs(got/scale-want) <= tolerance*want) {
			t.Errorf("%T at scale %g: a norm is %g, want %g", a, scale, got/scale, want)
		}
	}
	for _, norm := range []float64{1, 2, math.Inf(1)} {
		near(must(a.Norm(norm, 0)), mat.Norm(moduli, norm))
		r, c := noise(rand.New(rand.NewPCG(1, 1)), rows), noise(rand.New(rand.NewPCG(1, 1)), cols)
		must(0, errors.Join(a.RowNorms(r, norm, 0), a.ColNorms(c, norm, 0)))
		for i, got := range r {
			near(got, mat.Norm(moduli.RowView(i), norm))
		}
		for j, got := range c {
			near(got, mat.Norm(moduli.ColView(j), norm))
		}
	}
	a.Values()[3] = crs.Convert[T](squareOf(math.NaN())).Values()[0]
	for _, norm := range []float64{1, 2, math.Inf(1)} {
		if got := must(a.Norm(norm, 0)); !math.IsNaN(got) {
			t.Errorf("%T: norm %v hides a NaN: %v", a, norm, got)
		}
	}
}

func TestNormsAgreeWithGonumAtAnyScale(t *testing.T) {
	a, _ := random(rand.New(rand.NewPCG(11, 12)), 60, 70, 4000)
	a = a.Triangle(crs.Lower, 2) // so that some rows and columns are empty
	for _, scale := range []float64{1, 1e-160, 1e-300, 1e300} {
		checkNorms[float64](t, a, scale, 1e-14)
		checkNorms[complex128](t, a, scale, 1e-14)
	}
	for _, scale := range []float64{1e-30, 1e30} {
		checkNorms[float32](t, a, scale, 1e-14)
		checkNorms[complex64](t, a, scale, 1e-14)
	}
}

func TestEveryOperationRepeatsForFreeAndIsTheSameOnAnyThreads(t *testing.T) {
	n, elements := plate(56)
	if testing.Short() {
		n, elements = plate(44) // the least that takes two threads everywhere
	}
	is, js := tripletsOf(elements)
	rng := rand.New(rand.NewPCG(3, 4))
	for _, op := range operations(n, append(is, scattered(rng, n, n)...), append(js, scattered(rng, n, n)...)) {
		var one, many crs.Matrix[float64]
		must(0, op.run(&one, 1))
		if allocs := testing.AllocsPerRun(1, func() { must(0, op.run(&one, 1)) }); allocs > 0 && op.name != "norm-1" {
			t.Errorf("%s allocates %v times", op.name, allocs)
		}
		want := slices.Clone(op.out)
		clear(op.out)
		must(0, op.run(&many, 5))
		if !one.Pattern().Equal(many.Pattern()) || !slices.Equal(one.Values(), many.Values()) || !slices.Equal(op.out, want) {
			t.Errorf("%s depends on the threads", op.name)
		}
	}
}

func TestEmptyMatricesTakePart(t *testing.T) {
	wide, tall := must(crs.FromTriplets[float64](0, 3, nil, nil, nil)), must(crs.FromTriplets[float64](3, 0, nil, nil, nil))
	var product, joined crs.Matrix[float64]
	y := []float64{1, 2, 3}
	must(0, errors.Join(product.SetProduct(tall, wide, 0), wide.Apply(y, crs.Transposed, nil, 0),
		joined.SetBlocks([][]*crs.Matrix[float64]{{&product, tall}, {wide, nil}}, 0)))
	if rows, cols := joined.Dims(); rows != 3 || cols != 3 || joined.NNZ() != 0 || slices.Max(y) != 0 || must(tall.Norm(1, 0)) != 0 {
		t.Errorf("got %d x %d with %d entries, and %v", rows, cols, joined.NNZ(), y)
	}
}

func TestBadOperandsAreRefusedAndChangeNothing(t *testing.T) {
	type matrix = crs.Matrix[float64]
	dst, full, three := crs.Diagonal([]float64{5, 6}), squareOf[float64](1, 2, 3, 4), crs.Diagonal([]float64{1, 2, 3})
	hollow, two := must(crs.FromTriplets(2, 2, []int{0}, []int{1}, []float64{1})), make([]float64, 2)
	assembly, d := must(crs.NewElementAssembly(2, [][]int{{0, 1}}, 1)), must(crs.NewDirichlet(full.Pattern(), []int{0}))
	for k, err := range []error{
		dst.SetSum(1, dst, 1, full, 1), dst.SetSum(1, dst, 1, three, 1), dst.SetSum(1, nil, 1, dst, 1),
		dst.SetProduct(dst, full, 1), dst.SetProduct(dst, three, 1), dst.SetProduct(dst, new(matrix), 1),
		(*matrix)(nil).SetProduct(dst, dst, 1), dst.SetScaled([]float64{}, dst, nil, 1), dst.SetScaled(nil, dst, two[:1], 1),
		dst.SetScaled(nil, full, nil, 1), dst.SetTranspose(7, dst, 1), dst.SetTranspose(crs.Adjoint, hollow, 1),
		dst.SetSubmatrix(full, []int{2}, nil, 1), dst.SetSubmatrix(full, nil, []int{-1}, 1),
		dst.SetBlocks(nil, 1), dst.SetBlocks([][]*matrix{{dst, three}}, 1), dst.SetBlocks([][]*matrix{{dst}, {three}}, 1),
		dst.SetBlocks([][]*matrix{{dst, nil}}, 1), dst.SetBlocks([][]*matrix{{dst}, {}}, 1), dst.SetBlocks([][]*matrix{{{}}}, 1),
		dst.SetAssembled(assembly, two, 1), dst.SetAssembled(assembly, full.Values(), 1), dst.SetAssembled(nil, nil, 1),
		errorOf(crs.NewAssembly(2, 2, []int{0}, []int{2}, 1)), errorOf(crs.NewAssembly(2, 2, []int{0}, nil, 1)),
		errorOf(crs.NewElementAssembly(-1, nil, 1)), errorOf(crs.NewElementAssembly(2, [][]int{{0, -1}}, 1)),
		errorOf(crs.NewDirichlet(hollow.Pattern(), []int{0})), errorOf(crs.NewDirichlet(dst.Pattern(), []int{2})),
		dst.SetConstrained(full, d, 1), dst.SetConstrained(dst, d, 1), dst.SetConstrained(dst, nil, 1),
		full.Lift(dst.Values(), d, two), full.Lift(two[:1], d, two[:1]),
		three.Apply(dst.Values(), crs.Plain, two, 1), full.Apply(dst.Values(), -1, two, 1),
		full.ApplyMany(crs.NewDense[float64](2, 2), crs.Plain, crs.Dense[float64]{Rows: 2, Cols: 2, Stride: 2}, 1),
		errorOf(dst.Norm(3, 1)), three.RowNorms(dst.Values(), 1, 1), three.ColNorms(dst.Values(), 1, 1),
	} {
		if _, ok := errors.AsType[*crs.ShapeError](err); !ok {
			t.Errorf("case %d gave %v", k, err)
		}
	}
	vast := must(crs.FromTriplets[float64](2, 1<<50, nil, nil, nil))
	for k, err := range []error{
		new(matrix).SetProduct(dst, vast, 1), new(matrix).SetTranspose(crs.Adjoint, vast, 1), errorOf(vast.Norm(1, 1)),
		new(matrix).SetSubmatrix(vast, nil, nil, 1), errorOf(crs.NewAssembly(1<<50, 1, nil, nil, 1)),
	} {
		if _, ok := errors.AsType[*crs.LimitError](err); !ok {
			t.Errorf("limit %d gave %v", k, err)
		}
	}
	if !slices.Equal(dst.Values(), []float64{5, 6}) {
		t.Errorf("the destination became %v", dst.Values())
	}
}

func TestAWideProductIsSorted(t *testing.T) {
	y := must(crs.FromTriplets(2, 1<<18, []int{0, 1, 1}, []int{200000, 70, 5}, []complex128{1, 2, 3}))
	twice(t, "product", table{{0, 5}: 3, {0, 70}: 2, {0, 200000}: 1, {1, 200000}: 2},
		func(dst *matrix) error { return dst.SetProduct(squareOf[complex128](1, 1, 2, 0), y, 1) })
}
