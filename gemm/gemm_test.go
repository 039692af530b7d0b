package gemm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/testblas"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// A matrix is given by its entries, in the widest type. Results are checked by their action on a random vector.
type matrix struct {
	rows, cols int
	at         func(i, j int) complex128
}

func entries[T crs.Scalar](d crs.Dense[T]) matrix {
	data := slices.Clone(d.Data)
	return matrix{d.Rows, d.Cols, func(i, j int) complex128 { return scalar.Complex(data[i*d.Stride+j]) }}
}

func (m matrix) adjoint() matrix {
	return matrix{m.cols, m.rows, func(i, j int) complex128 { return cmplx.Conj(m.at(j, i)) }}
}

func inside(t crs.Triangle, i, j int) bool { return i == j || (i < j) == (t == crs.Upper) }

// masked keeps a triangle, and takes the rest from other.
func (m matrix) masked(t crs.Triangle, other func(i, j int) complex128) matrix {
	return matrix{m.rows, m.cols, func(i, j int) complex128 {
		if inside(t, i, j) {
			return m.at(i, j)
		}
		return other(i, j)
	}}
}

func (m matrix) triangle(t crs.Triangle) matrix {
	return m.masked(t, func(int, int) complex128 { return 0 })
}
func (m matrix) hermitian(t crs.Triangle) matrix { return m.masked(t, m.adjoint().at) }

func (m matrix) times(x []complex128) []complex128 {
	y := make([]complex128, m.rows)
	for i := range y {
		for j, xj := range x {
			y[i] += m.at(i, j) * xj
		}
	}
	return y
}

type trial[T crs.Scalar] struct {
	*testing.T
	*rand.Rand
	engine *gemm.Engine[T]
	limit  int
}

func (t trial[T]) size() int                   { return t.IntN(t.limit) }
func (t trial[T]) stored() crs.Triangle        { return []crs.Triangle{crs.Lower, crs.Upper}[t.IntN(2)] }
func (t trial[T]) dense(m, n int) crs.Dense[T] { return testmatrix.Dense[T](t.Rand, m, n) }

func (t trial[T]) probe(n int) []complex128 {
	return testmatrix.Dense[complex128](t.Rand, 1, n).Data[:n]
}

func (t trial[T]) factor() T { return []T{0, 1, -1, testmatrix.Value[T](t.Rand)}[t.IntN(4)] }

// form returns a way to make an operand, and whether it transposes.
func (t trial[T]) form() (func(crs.Dense[T], matrix) (gemm.Operand[T], matrix), bool) {
	kind := t.IntN(3)
	return func(d crs.Dense[T], m matrix) (gemm.Operand[T], matrix) {
		switch kind {
		case 1:
			return gemm.Transposed(d), matrix{m.cols, m.rows, func(i, j int) complex128 { return m.at(j, i) }}
		case 2:
			return gemm.Adjoint(d), m.adjoint()
		}
		return gemm.Plain(d), m
	}, kind > 0
}

func (t trial[T]) operand(rows, cols int) (gemm.Operand[T], matrix) {
	form, transposes := t.form()
	if transposes {
		rows, cols = cols, rows
	}
	d := t.dense(rows, cols)
	return form(d, entries(d))
}

// expect requires got = alpha first + beta second.
func (t trial[T]) expect(err error, got []complex128, alpha T, first []complex128, beta T, second []complex128) {
	t.Helper()
	for i := range got {
		want := scalar.Complex(alpha)*first[i] + scalar.Complex(beta)*second[i]
		if err != nil || !(cmplx.Abs(got[i]-want) < 300*float64(t.limit)*scalar.Roundoff[T]()) {
			t.Fatalf("row %d of %d gives %v, want %v; error %v", i, len(got), got[i], want, err)
		}
	}
}

// untouched requires that d keeps what it held before between its rows, and outside a triangle.
func (t trial[T]) untouched(d crs.Dense[T], before []T, stored crs.Triangle) {
	t.Helper()
	for p, x := range d.Data {
		if i, j := p/d.Stride, p%d.Stride; x != before[p] && (j >= d.Cols || stored != 0 && !inside(stored, i, j)) {
			t.Fatalf("entry (%d, %d) was written", i, j)
		}
	}
}

func (t trial[T]) gemm() {
	c, k, alpha, beta := t.dense(t.size(), t.size()), t.size(), t.factor(), t.factor()
	a, left := t.operand(c.Rows, k)
	b, right := t.operand(k, c.Cols)
	old, before, x := entries(c), slices.Clone(c.Data), t.probe(c.Cols)
	if beta == 0 && c.Rows*c.Cols > 0 {
		c.Data[0] = scalar.FromReal[T](math.NaN())
	}
	err := t.engine.GEMM(t.Context(), c, alpha, a, b, beta)
	t.expect(err, entries(c).times(x), alpha, left.times(right.times(x)), beta, old.times(x))
	t.untouched(c, before, 0)
}

func (t trial[T]) dominant(n int) crs.Dense[T] {
	d := t.dense(n, n)
	for i := range n {
		d.Data[i*d.Stride+i] = scalar.FromReal[T](4*math.Sqrt(float64(n)) + t.Float64())
	}
	return d
}

func (t trial[T]) syrk() {
	c, stored := t.dominant(t.size()), t.stored()
	alpha, beta := scalar.FromReal[T](scalar.Re(t.factor())), scalar.FromReal[T](scalar.Re(t.factor()))
	a, left := t.operand(c.Rows, t.size())
	old, before, x := entries(c).hermitian(stored), slices.Clone(c.Data), t.probe(c.Cols)
	err := t.engine.SYRK(t.Context(), c, stored, alpha, a, beta)
	t.expect(err, entries(c).hermitian(stored).times(x), alpha, left.times(left.adjoint().times(x)), beta, old.times(x))
	t.untouched(c, before, stored)
}

func (t trial[T]) trsm() {
	b, side, alpha := t.dense(t.size(), t.size()), gemm.Side(t.IntN(2)), t.factor()
	order := []int{b.Rows, b.Cols}[side]
	d, system := t.dense(order, order), gemm.Triangular[T]{Stored: t.stored(), Unit: t.IntN(2) == 0}
	for p := range d.Data {
		if d.Data[p] *= scalar.FromReal[T](1 / float64(order)); p/d.Stride == p%d.Stride {
			d.Data[p] += scalar.From[T](2 + 1i)
		}
	}
	stored := entries(d).triangle(system.Stored)
	form, _ := t.form()
	var triangle matrix
	system.Operand, triangle = form(d, matrix{order, order, func(i, j int) complex128 {
		if i == j && system.Unit {
			return 1
		}
		return stored.at(i, j)
	}})
	old, before, x := entries(b), slices.Clone(b.Data), t.probe(b.Cols)
	err := t.engine.TRSM(t.Context(), b, alpha, side, system)
	if side == gemm.Left {
		t.expect(err, triangle.times(entries(b).times(x)), alpha, old.times(x), 0, old.times(x))
	} else {
		t.expect(err, entries(b).times(triangle.times(x)), alpha, old.times(x), 0, old.times(x))
	}
	t.untouched(b, before, 0)
}

func (t trial[T]) potrf() {
	a, stored := t.dominant(t.size()), t.stored()
	before, x := slices.Clone(a.Data), t.probe(a.Cols)
	want := entries(a).hermitian(stored).times(x)
	err := t.engine.POTRF(t.Context(), a, stored)
	u := entries(a).triangle(stored)
	if stored == crs.Lower {
		u = u.adjoint()
	}
	t.expect(err, u.adjoint().times(u.times(x)), 1, want, 0, want)
	t.untouched(a, before, stored)
}

func allOperations[T crs.Scalar](t *testing.T, largest int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		engine, err := gemm.New[T](gemm.WithThreads(1+round%3), gemm.WithTile([]int{0, 0, 17, 64}[round%4]))
		if err != nil {
			t.Fatal(err)
		}
		tr := trial[T]{t, rng, engine, 3 + 2*round}
		if round >= 36 {
			tr.limit = largest
		}
		tr.gemm()
		tr.syrk()
		tr.trsm()
		tr.potrf()
	}
}

func TestEveryFormOfEveryOperationMatchesItsDefinition(t *testing.T) {
	for _, name := range kernel.Names() {
		t.Setenv("TACHO_KERNEL", name)
		largest := 560
		if name == "go" || testing.Short() {
			largest = 100
		}
		t.Run(name+"/float32", func(t *testing.T) { allOperations[float32](t, largest) })
		t.Run(name+"/float64", func(t *testing.T) { allOperations[float64](t, largest) })
		t.Run(name+"/complex64", func(t *testing.T) { allOperations[complex64](t, largest) })
		t.Run(name+"/complex128", func(t *testing.T) { allOperations[complex128](t, largest) })
	}
}

func TestThreadsDoNotChangeABit(t *testing.T) {
	var first []float64
	for _, threads := range []int{1, 2, 5} {
		engine, _ := gemm.New[float64](gemm.WithThreads(threads))
		tr := trial[float64]{t, rand.New(rand.NewPCG(3, 4)), engine, 0}
		a, b, c := tr.dominant(451), tr.dense(451, 203), tr.dense(451, 203)
		if err := errors.Join(engine.POTRF(t.Context(), a, crs.Upper), engine.GEMM(t.Context(), c, 0.3, gemm.Plain(a), gemm.Plain(b), 1),
			engine.TRSM(t.Context(), c, 1, gemm.Left, gemm.Triangular[float64]{Operand: gemm.Plain(a), Stored: crs.Upper})); err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = c.Data
		} else if !slices.Equal(first, c.Data) {
			t.Errorf("%d threads change the result", threads)
		}
	}
}

func TestTallAndWideProductsHaveTheSerialBits(t *testing.T) {
	for _, shape := range [][3]int{{2100, 31, 300}, {21, 2530, 520}} {
		for _, beta := range []complex64{0, 0.5} {
			var results [2][]complex64
			for i := range results {
				engine, _ := gemm.New[complex64](gemm.WithThreads(1 + i))
				tr := trial[complex64]{t, rand.New(rand.NewPCG(5, 6)), engine, 0}
				c := tr.dense(shape[0], shape[1])
				if err := engine.GEMM(t.Context(), c, 2i, gemm.Plain(tr.dense(shape[0], shape[2])), gemm.Adjoint(tr.dense(shape[1], shape[2])), beta); err != nil {
					t.Fatal(err)
				}
				results[i] = c.Data
			}
			if !slices.Equal(results[0], results[1]) {
				t.Errorf("%v with beta %v differs", shape, beta)
			}
		}
	}
}

func TestBadArgumentsAreReported(t *testing.T) {
	e, _ := gemm.New[complex128](gemm.WithTile(2))
	ctx, square, wide := t.Context(), crs.NewDense[complex128](5, 5), crs.NewDense[complex128](5, 6)
	short := crs.Dense[complex128]{Rows: 5, Cols: 5, Stride: 5, Data: make([]complex128, 24)}
	upper := gemm.Triangular[complex128]{Operand: gemm.Plain(square), Stored: crs.Upper}
	for i, err := range []error{
		e.GEMM(ctx, square, 1, gemm.Plain(wide), gemm.Plain(wide), 0), e.GEMM(ctx, square, 1, gemm.Plain(short), gemm.Plain(square), 0),
		e.SYRK(ctx, square, crs.Upper, 1, gemm.Adjoint(wide), 0), e.SYRK(ctx, square, 0, 1, gemm.Plain(wide), 0),
		e.SYRK(ctx, square, crs.Upper, 1i, gemm.Plain(wide), 0), e.SYRK(ctx, short, crs.Upper, 1, gemm.Plain(wide), 0),
		e.TRSM(ctx, wide, 1, gemm.Right, upper), e.TRSM(ctx, short, 1, gemm.Left, upper), e.POTRF(ctx, short, crs.Lower), e.POTRF(ctx, square, 0),
	} {
		if _, ok := errors.AsType[*crs.ShapeError](err); !ok {
			t.Errorf("case %d gives %v", i, err)
		}
	}
	for i := range 3 {
		square.Data[6*i] = 1
	}
	for _, err := range []error{e.TRSM(ctx, wide, 1, gemm.Left, upper), e.POTRF(ctx, square, crs.Upper)} {
		if pivot, ok := errors.AsType[*gemm.PivotError](err); !ok || pivot.Row != 3 {
			t.Errorf("a zero in row 3 gives %v", err)
		}
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if err := e.POTRF(cancelled, square, crs.Upper); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func TestTheBLASValuePassesGonumsTests(t *testing.T) {
	impl, err := gemm.NewBLAS()
	if err != nil {
		t.Fatal(err)
	}
	testblas.TestDgemm(t, impl)
	testblas.DsyrkTest(t, impl)
	testblas.DtrsmTest(t, impl)
	defer func() {
		if got := recover(); got != "blas: insufficient length of a" {
			t.Errorf("a short matrix gives %v", got)
		}
	}()
	impl.Dgemm(blas.NoTrans, blas.NoTrans, 2, 2, 2, 1, make([]float64, 3), 2, make([]float64, 4), 2, 0, make([]float64, 4), 2)
}

func Example() {
	engine, err := gemm.New[float64]()
	if err != nil {
		panic(err)
	}
	a := crs.Dense[float64]{Rows: 2, Cols: 3, Stride: 3, Data: []float64{1, 2, 3, 4, 5, 6}}
	c := crs.NewDense[float64](2, 2)
	err = engine.GEMM(context.Background(), c, 1, gemm.Plain(a), gemm.Transposed(a), 0)
	fmt.Println(c.Data, err)
	// Output: [14 32 32 77] <nil>
}
