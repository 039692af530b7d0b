package indefinite

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

type entry struct {
	i, j int
	x    complex128
}

// hermitian mirrors the entries.
func hermitian(n int, entries []entry) *crs.Matrix[complex128] {
	var is, js []int
	var values []complex128
	for _, e := range entries {
		if is, js, values = append(is, e.i), append(js, e.j), append(values, e.x); e.i != e.j {
			is, js, values = append(is, e.j), append(js, e.i), append(values, scalar.Conj(e.x))
		}
	}
	return must(crs.FromTriplets(n, n, is, js, values))
}

func eachEntry[T scalar.Number](a *crs.Matrix[T], visit func(i, j, p int)) {
	start, columns := a.Pattern().Arrays()
	for i := range len(start) - 1 {
		for p := start[i]; p < start[i+1]; p++ {
			visit(i, columns[p], p)
		}
	}
}

// scaled returns D A D in the type T.
func scaled[T, From scalar.Number](a *crs.Matrix[From], d []float64) *crs.Matrix[T] {
	values := make([]T, len(a.Values()))
	eachEntry(a, func(i, j, p int) { values[p] = scalar.From[T](scalar.Complex(a.Values()[p]) * complex(d[i]*d[j], 0)) })
	b := crs.Convert[T](a)
	return must(b.WithValues(values))
}

// spectrum returns the condition and the number of positive eigenvalues, from the real form of a complex matrix.
func spectrum[T scalar.Number](a *crs.Matrix[T]) (condition float64, positive int) {
	n, _ := a.Dims()
	copies := 1
	if scalar.IsComplex[T]() {
		copies = 2
	}
	dense := mat.NewSymDense(copies*n, nil)
	eachEntry(a, func(i, j, p int) {
		x := scalar.Complex(a.Values()[p])
		if dense.SetSym(i, j, real(x)); copies == 2 {
			dense.SetSym(n+i, n+j, real(x))
			dense.SetSym(n+i, j, imag(x))
		}
	})
	var eigen mat.EigenSym
	if !eigen.Factorize(dense, false) {
		panic("no eigenvalues")
	}
	least, most := math.Inf(1), 0.0
	for _, value := range eigen.Values(nil) {
		if least, most = min(least, math.Abs(value)), max(most, math.Abs(value)); value > 0 {
			positive++
		}
	}
	return most / least, positive / copies
}

func scaleOf[T scalar.Number](factor *supernodal.Solver[T]) []float64 {
	scale := make([]float64, len(factor.Perm))
	for k, i := range factor.Perm {
		scale[i] = scalar.Re(factor.Diagonal.Scale[k])
	}
	return scale
}

// solutionError solves D A D x = D A 1 with so many steps of refinement, and returns the largest error in D x.
func solutionError[T scalar.Number](factor *supernodal.Solver[T], a *crs.Matrix[T], d []float64, steps int) (worst float64) {
	n := len(d)
	b, x, r := make([]complex128, n), make([]complex128, n), crs.Dense[T]{Rows: n, Cols: 1, Stride: 1, Data: make([]T, n)}
	eachEntry(a, func(i, j, p int) { b[i] += scalar.Complex(a.Values()[p]) / complex(d[j], 0) })
	for range 1 + steps {
		residual := slices.Clone(b)
		eachEntry(a, func(i, j, p int) { residual[i] -= scalar.Complex(a.Values()[p]) * x[j] })
		for i := range n {
			r.Data[i] = scalar.From[T](residual[i])
		}
		must(factor.Solve(context.Background(), r, r, supernodal.Both))
		for i := range n {
			x[i] += scalar.Complex(r.Data[i])
		}
	}
	for i := range n {
		worst = max(worst, scalar.Abs(x[i]*complex(d[i], 0)-1))
	}
	return worst
}

// saddle returns [H B'; B -c I] with m constraints on n unknowns, where B is tridiagonal and H is h I.
func saddle[T scalar.Number](rng *rand.Rand, n, m int, h, c float64) *crs.Matrix[T] {
	var entries []entry
	for i := 0; i < n && h != 0; i++ {
		entries = append(entries, entry{i, i, complex(h, 0)})
	}
	for i := range m {
		for j := max(0, i-1); j < min(n, i+2); j++ {
			x := scalar.Complex(testmatrix.Value[T](rng))/10 - 0.35
			if i == j {
				x = 1
			}
			entries = append(entries, entry{n + i, j, x})
		}
		if c != 0 {
			entries = append(entries, entry{n + i, n + i, complex(-c, 0)})
		}
	}
	return crs.Convert[T](hermitian(n+m, entries))
}

// wellPosed returns a matrix of one of several kinds, with its signs if it is to be factored as quasi-definite.
func wellPosed[T scalar.Number](rng *rand.Rand, kind, size int) (a *crs.Matrix[T], signs []int8) {
	n, edges := testmatrix.Random(rng, size, rng.IntN(3*size))
	switch kind {
	case 0:
		return testmatrix.KKT[T](rng, n, edges, 1+rng.IntN(3)), nil
	case 1:
		for i := 0; i+1 < n; i += 2 {
			edges = append(edges, testmatrix.Edge{i, i + 1})
		}
		return testmatrix.Indefinite[T](rng, n, edges, rng.Float64()), nil
	case 2:
		return saddle[T](rng, n, n, 0, 0), nil
	case 3:
		return saddle[T](rng, n, n-rng.IntN(2), 1, 0), nil
	case 4:
		n, edges = testmatrix.Bordered(n+2, 2)
		return testmatrix.Indefinite[T](rng, n, edges, 0), nil
	}
	m := 1 + rng.IntN(n)
	return saddle[T](rng, n, m, 1, []float64{1, 1e-2}[rng.IntN(2)]), append(slices.Repeat([]int8{1}, n), slices.Repeat([]int8{-1}, m)...)
}

// units returns factors from 10^-reach to 10^reach: scattered, graded, of two sizes, or large in a few rows.
func units(rng *rand.Rand, kind, n int, reach float64) []float64 {
	d := make([]float64, n)
	for i := range d {
		exponents := []float64{2*rng.Float64() - 1, 2*float64(i)/float64(n) - 1, float64(2*i/n*2 - 1), float64(rng.IntN(8) / 7)}
		d[i] = math.Pow(10, reach*exponents[kind])
	}
	return d
}

func unitsDoNotMatter[T scalar.Number](t *testing.T) {
	const seeds = 480
	roundoff, reach, tested := scalar.Roundoff[T](), 30.0, 0
	if scalar.IsSingle[T]() {
		reach = 15
	}
	for seed := range seeds {
		rng := seeded(seed)
		a, signs := wellPosed[T](rng, seed%6, 2+rng.IntN([]int{4, 12, 50}[rng.IntN(3)]))
		condition, positive := spectrum(a)
		if !(condition < 1e3) {
			continue
		}
		tested++
		n, _ := a.Dims()
		d := units(rng, seed/6%4, n, reach*[]float64{1, -1, rng.Float64()}[rng.IntN(3)])
		b, name := scaled[T](a, d), fmt.Sprintf("seed %d (kinds %d and %d, %d rows)", seed, seed%6, seed/6%4, n)
		factor, outcome, err := newFactorizer[T](analyze(b.Pattern(), crs.Triangle(rng.IntN(3))), Options{Signs: signs}).Run(t.Context(), b.Values())
		if err != nil || outcome.Zeros > 0 || outcome.WrongRow >= 0 {
			t.Errorf("%s: %+v, %v", name, outcome, err)
			continue
		}
		if s := Summarize(factor.Diagonal); s.Positive != positive || s.Negative != n-positive {
			t.Errorf("%s: %+v, want %d positive", name, s, positive)
		}
		if got, _ := spectrum(scaled[complex128](b, scaleOf(factor))); !(got < max(1000*condition, 30/math.Sqrt(roundoff))) {
			t.Errorf("%s: the condition is %.2g, and can be %.2g", name, got, condition)
		}
		if e := solutionError(factor, b, d, 2); !(e < 100*condition*roundoff) {
			t.Errorf("%s: error %.2g, at a condition of %.2g", name, e, condition)
		}
	}
	if tested < seeds/2 {
		t.Errorf("only %d matrices were well posed", tested)
	}
}

func TestUnitsChangeNeitherInertiaNorConditionNorAccuracy(t *testing.T) {
	t.Run("float32", unitsDoNotMatter[float32])
	t.Run("float64", unitsDoNotMatter[float64])
	t.Run("complex64", unitsDoNotMatter[complex64])
	t.Run("complex128", unitsDoNotMatter[complex128])
}

func TestASaddlePointThatIsAlreadyEquilibratedIsNotSingular(t *testing.T) {
	a := crs.Convert[float64](hermitian(3, []entry{{0, 0, 2e-21}, {1, 0, 1e-21}, {1, 1, 1e-21}, {2, 0, 1}, {2, 1, 2}}))
	factor, outcome, err := newFactorizer[float64](analyze(a.Pattern(), 0), Options{}).Run(t.Context(), a.Values())
	if err != nil || outcome.Zeros > 0 {
		t.Fatal(outcome, err)
	}
	root, s := math.Sqrt(1e-21), Summarize(factor.Diagonal)
	if e := solutionError(factor, a, []float64{root, root, 1 / root}, 0); e > 1e-14 || s.Positive != 2 || math.Abs(s.LogDet-math.Log(5e-21)) > 1e-13 {
		t.Errorf("error %g, %+v", e, s)
	}
}

func TestAProbeThatFindsNothingAllocatesNothingInASecondRun(t *testing.T) {
	a := crs.Convert[float64](hermitian(3, []entry{{0, 0, 1e30}, {1, 1, 1}, {1, 0, 1}, {2, 0, 1}, {2, 1, 1}}))
	f := newFactorizer[float64](analyze(a.Pattern(), 0), Options{})
	run(f, a)
	if count, _ := allocations(func() { run(f, a) }); count > 0 || f.probe == nil {
		t.Errorf("%d allocations; probed: %v", count, f.probe != nil)
	}
}
