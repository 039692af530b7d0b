package method_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/store/vectors"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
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

func factorize[T crs.Scalar](t *testing.T, a *crs.Matrix[T], p indefinite.Pivoting, threads int) (*indefinite.Engine[T], error) {
	n, _ := a.Dims()
	o := must(ordering.Order(t.Context(), a.Pattern()))
	analysis := must(symbolic.Analyze(t.Context(), a.Pattern(), 0, (*symbolic.Ordered)(o), 0, 1))
	e := must(indefinite.New[T](analysis, must(p.Options(n, engine.Limits{Threads: threads}))))
	return e, e.Factor(t.Context(), refine.Hermitian(a, 0))
}

// eachMatrix visits matrices that are not singular. The last has a front of two panels.
func eachMatrix[T crs.Scalar](t *testing.T, visit func(t *testing.T, a *crs.Matrix[T])) {
	rng := rand.New(rand.NewPCG(1, 1))
	cube, cubeEdges := testmatrix.Grid(4, 5, 6)
	bordered, borderEdges := testmatrix.Bordered(230, 200)
	for name, a := range map[string]*crs.Matrix[T]{
		"small diagonal": testmatrix.Indefinite[T](rng, cube, cubeEdges, 0),
		"no diagonal":    testmatrix.Indefinite[T](rng, cube, cubeEdges, 1),
		"saddle point":   testmatrix.KKT[T](rng, cube, cubeEdges, 3),
		"bordered":       testmatrix.Indefinite[T](rng, bordered, borderEdges, 0.5),
	} {
		t.Run(fmt.Sprintf("%s/%T", name, T(0)), func(t *testing.T) { visit(t, a) })
	}
}

// embed returns the real form of a complex matrix, with a block [x -y; y x] for each x + iy. It keeps products and
// adjoints, and has each eigenvalue twice.
func embed(n int, at func(i, j int) complex128) *mat.Dense {
	m := mat.NewDense(2*n, 2*n, nil)
	for i := range n {
		for j := range n {
			z := at(i, j)
			copy(m.RawRowView(2 * i)[2*j:], []float64{real(z), -imag(z)})
			copy(m.RawRowView(2*i + 1)[2*j:], []float64{imag(z), real(z)})
		}
	}
	return m
}

func entriesOf[T crs.Scalar](a *crs.Matrix[T]) func(i, j int) complex128 {
	n, _ := a.Dims()
	start, columns := a.Pattern().Arrays()
	dense := make([]complex128, n*n)
	for i := range n {
		for p := start[i]; p < start[i+1]; p++ {
			dense[i*n+columns[p]] = scalar.Complex(a.Values()[p])
		}
	}
	return func(i, j int) complex128 { return dense[i*n+j] }
}

func upper[T crs.Scalar](e *indefinite.Engine[T]) *crs.Matrix[T] {
	start, columns, values := e.Solver.Rows(e.Solver.Columns())
	var rows []int // delays leave the columns in no order
	for i, end := range start[1:] {
		rows = append(rows, slices.Repeat([]int{i}, end-start[i])...)
	}
	return must(crs.FromTriplets(e.Rows, e.Rows, rows, columns, values))
}

// requireProduct holds U'DU to S P A P' S, within the rounding of so large a product.
func requireProduct[T crs.Scalar](t *testing.T, e *indefinite.Engine[T], a func(i, j int) complex128) {
	n, perm, diagonal := e.Rows, e.Solver.Perm, e.Solver.Diagonal
	u := embed(n, entriesOf(upper(e)))
	var d, product mat.Dense
	if err := d.Inverse(embed(n, func(i, j int) complex128 {
		switch j - i {
		case 0:
			return scalar.Complex(diagonal.Inverse[i])
		case 1:
			return scalar.Complex(diagonal.Coupling[i])
		case -1:
			return cmplx.Conj(scalar.Complex(diagonal.Coupling[j]))
		}
		return 0
	})); err != nil {
		t.Fatal(err)
	}
	product.Product(u.T(), &d, u)
	product.Sub(&product, embed(n, func(i, j int) complex128 {
		return scalar.Complex(diagonal.Scale[i]) * a(int(perm[i]), int(perm[j])) * scalar.Complex(diagonal.Scale[j])
	}))
	// The trace of |U'| |D| |U| is about the sum over the pivots of |row of D| |row of U|^2.
	size := 0.0
	for k := range 2 * n {
		size += mat.Norm(d.RowView(k), 1) * mat.Dot(u.RowView(k), u.RowView(k))
	}
	if miss := mat.Norm(&product, 2); !(miss <= 4*scalar.Roundoff[T]()*size) {
		t.Errorf("U'DU misses by %g, in a product of size %g", miss, size)
	}
}

func reconstructs[T crs.Scalar](t *testing.T) {
	eachMatrix(t, func(t *testing.T, a *crs.Matrix[T]) {
		requireProduct(t, must(factorize(t, a, indefinite.Pivoting{Threshold: 0.1}, 1)), entriesOf(a))
	})
}

func TestTheFactorsMultiplyToTheScaledMatrix(t *testing.T) {
	reconstructs[float32](t)
	reconstructs[complex128](t)
}

func TestTheThresholdBoundsUAtThePriceOfDelays(t *testing.T) {
	delays := map[float64]int{}
	eachMatrix(t, func(t *testing.T, a *crs.Matrix[float64]) {
		for _, threshold := range []float64{0.001, 0.1, 0.5} {
			e := must(factorize(t, a, indefinite.Pivoting{Threshold: threshold}, 1))
			for _, x := range upper(e).Values() {
				if !(math.Abs(x)*threshold <= 1+1e-12) {
					t.Fatalf("U has the entry %g at the threshold %g", x, threshold)
				}
			}
			delays[threshold] += must(e.Summary()).Pivoting.Delays
		}
	})
	if delays[0.5] <= delays[0.001] {
		t.Errorf("the delays by threshold are %v", delays)
	}
}

func TestTheInertiaAndTheDeterminantAreThoseOfTheEigenvalues(t *testing.T) {
	eachMatrix(t, func(t *testing.T, a *crs.Matrix[complex128]) {
		n, _ := a.Dims()
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(2*n, embed(n, entriesOf(a)).RawMatrix().Data), false) {
			t.Fatal("no eigenvalues")
		}
		negative, logDet := 0, 0.0
		for _, value := range eigen.Values(nil) {
			if logDet += math.Log(math.Abs(value)) / 2; value < 0 {
				negative++
			}
		}
		want := factor.Inertia{Positive: n - negative/2, Negative: negative / 2}
		if s := must(must(factorize(t, a, indefinite.Pivoting{}, 1)).Summary()); s.Inertia != want || !(math.Abs(s.LogDet-logDet) <= 1e-7) {
			t.Errorf("the inertia is %v and logdet %v, want %v and %v", s.Inertia, s.LogDet, want, logDet)
		}
	})
}

// A tree without a diagonal keeps none as its edges are eliminated, so it has no pivot of one row.
func TestAPathWithoutADiagonalIsTakenInPairs(t *testing.T) {
	n, edges := testmatrix.Grid(12)
	a := testmatrix.Indefinite[complex128](rand.New(rand.NewPCG(2, 1)), n, edges, 1)
	e := must(factorize(t, a, indefinite.Pivoting{}, 1))
	requireProduct(t, e, entriesOf(a))
	if s := must(e.Summary()); s.Pivoting.Pairs != n/2 || s.Inertia != (factor.Inertia{Positive: n / 2, Negative: n / 2}) {
		t.Errorf("%d pairs give the inertia %v", s.Pivoting.Pairs, s.Inertia)
	}
}

// The eigenvalues of a path without a diagonal lie in pairs about zero, so an odd path has that one too.
func TestASingularMatrixTellsItsRankAndInertia(t *testing.T) {
	n, edges := testmatrix.Grid(13)
	_, err := factorize(t, testmatrix.Indefinite[float64](rand.New(rand.NewPCG(3, 1)), n, edges, 1), indefinite.Pivoting{}, 1)
	want := factor.SingularError{Structural: true, Rank: 12, Inertia: factor.Inertia{Positive: 6, Negative: 6, Zero: 1}}
	if got, ok := errors.AsType[*factor.SingularError](err); !ok || *got != want {
		t.Errorf("the error is %v, want %v", err, &want)
	}
}

func TestWithSignsNothingIsPivotedAndTheShiftIsOnTheDiagonal(t *testing.T) {
	n, edges := testmatrix.Grid(9, 9)
	a := testmatrix.KKT[float64](rand.New(rand.NewPCG(4, 1)), n, edges, 3)
	p, at := indefinite.Pivoting{Signs: indefinite.DiagonalSigns(refine.Hermitian(a, 0)), Regularization: 0.25}, entriesOf(a)
	e := must(factorize(t, a, p, 1))
	requireProduct(t, e, func(i, j int) complex128 {
		if i == j {
			return at(i, j) + complex(float64(p.Signs[i])*p.Regularization, 0)
		}
		return at(i, j)
	})
	if s := must(e.Summary()); s.Pivoting.Pairs+s.Pivoting.Delays+s.Pivoting.Replaced != 0 || s.Inertia.Positive != n {
		t.Errorf("the pivoting is %+v, and the inertia %v", s.Pivoting, s.Inertia)
	}
}

func parts[T crs.Scalar](e *indefinite.Engine[T]) []any {
	return []any{slices.Clone(e.Solver.Perm), slices.Clone(e.Solver.Diagonal.Inverse), upper(e).Values(), e.Delays}
}

func refactorize[T crs.Scalar](t *testing.T, e *indefinite.Engine[T], a *crs.Matrix[T]) {
	t.Helper()
	if err := e.Factor(t.Context(), refine.Hermitian(a, 0)); err != nil {
		t.Fatal(err)
	}
}

func TestNeitherThreadsNorARepeatChangeABit(t *testing.T) {
	n, edges := testmatrix.Grid(16, 16, 12)
	rng, p := rand.New(rand.NewPCG(5, 1)), indefinite.Pivoting{Threshold: 0.1}
	a, later := testmatrix.Indefinite[float64](rng, n, edges, 0), testmatrix.Indefinite[float64](rng, n, edges, 0)
	one, three := must(factorize(t, a, p, 1)), must(factorize(t, a, p, 3))
	want := parts(one)
	if refactorize(t, one, a); !reflect.DeepEqual(parts(one), want) || !reflect.DeepEqual(parts(three), want) {
		t.Error("the first factors differ")
	}
	refactorize(t, one, later)
	if refactorize(t, three, later); !reflect.DeepEqual(parts(one), parts(three)) {
		t.Error("the later factors differ")
	}
}

// perturbed multiplies each entry and its mirror image by a factor within so much of 1.
func perturbed[T crs.Scalar](a *crs.Matrix[T], by float64) *crs.Matrix[T] {
	values := slices.Clone(a.Values())
	start, columns := a.Pattern().Arrays()
	for i, end := range start[1:] {
		for p := start[i]; p < end; p++ {
			values[p] *= scalar.From[T](complex(1+by*math.Sin(float64((i+1)*(columns[p]+1))), 0))
		}
	}
	return must(a.WithValues(values))
}

func TestARefactorizationKeepsThePivotsThatPassAndReplacesTheOthers(t *testing.T) {
	const threshold = 0.1
	eachMatrix(t, func(t *testing.T, a *crs.Matrix[complex128]) {
		e := must(factorize(t, a, indefinite.Pivoting{Threshold: threshold}, 1))
		first := slices.Clone(e.Solver.Perm)
		for _, by := range []float64{1e-9, 0.2, 3} {
			b := perturbed(a, by)
			refactorize(t, e, b)
			if kept := slices.Equal(e.Solver.Perm, first); by < 1e-3 && !kept {
				t.Errorf("a change of %g changed the pivots", by)
			}
			for _, x := range upper(e).Values() {
				if !(max(math.Abs(real(x)), math.Abs(imag(x)))*threshold <= 1.5) { // the bound of a pair is on moduli
					t.Fatalf("after a change of %g, U has the entry %g", by, x)
				}
			}
			if by > 1 {
				requireProduct(t, e, entriesOf(b))
			}
		}
	})
}

func TestAnOldPivotThatHasVanishedIsNotUsed(t *testing.T) {
	a := must(crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{2, 1, 1, 1}))
	for _, values := range [][]float64{{1e-20, 1, 1, 1}, {1, 1, 1, 1e-20}} {
		e, b := must(factorize(t, a, indefinite.Pivoting{}, 1)), must(a.WithValues(values))
		refactorize(t, e, b)
		x := vectors.Vector([]float64{values[0] + 1, values[3] + 1})
		if err := e.Solve(t.Context(), x, x, engine.Plain); err != nil || vectors.LargestDifference(x.Data, []float64{1, 1}) > 1e-15 {
			t.Errorf("x is %v, with the error %v", x.Data, err)
		}
	}
}

// Each node of a grid has a state, which costs almost nothing, and a multiplier: neither has a pivot of its own.
func TestPairingSparesTheDelaysOfAControlProblem(t *testing.T) {
	const side = 100
	var rows, columns []int
	var values []float64
	add := func(i, j int, x float64) {
		rows, columns, values = append(rows, i), append(columns, j), append(values, x)
	}
	for i := range side * side {
		add(i, i, 1e-6)
		add(side*side+i, i, 4)
		for _, j := range []int{i - side, i - 1, i + 1, i + side} {
			if j >= 0 && j < side*side && (j/side == i/side || j%side == i%side) {
				add(side*side+i, j, -1)
			}
		}
	}
	a := must(must(crs.FromTriplets(2*side*side, 2*side*side, rows, columns, values)).Hermitian(crs.Lower))
	var reports []tacho.Report
	var solutions [][]float64
	for _, o := range []*tacho.Options{{Threads: 1}, {Threads: 3}, {Analysis: must(tacho.Analyze(t.Context(), a.Pattern(), nil))}} {
		x := vectors.Vector(slices.Repeat([]float64{1}, 2*side*side))
		reports, solutions = append(reports, must(tacho.Solve(t.Context(), x, x, a, o))), append(solutions, x.Data)
	}
	paired, plain := reports[0], reports[2]
	if paired.Pivoting.Delays > 0 || plain.Pivoting.Delays == 0 || paired.Inertia != plain.Inertia || paired.Inertia.Negative != side*side {
		t.Errorf("paired: %+v; not paired: %+v", paired.Summary, plain.Summary)
	}
	if !slices.Equal(solutions[0], solutions[1]) || !(vectors.LargestDifference(solutions[0], solutions[2]) < 1e-10*vectors.Largest(solutions[2])) {
		t.Error("the solutions differ")
	}
}
