package tacho_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// Badly scaled and singular systems, judged by the error of the solution.

type entries []float64

// spring adds a stiffness between two rows, counted from 0.
func (e *entries) spring(i, j int, k float64) {
	*e = append(*e, float64(i+1), float64(i+1), k, float64(j+1), float64(j+1), k, float64(i+1), float64(j+1), -k)
}

func logUniform(rng *rand.Rand, decades float64) float64 {
	return math.Pow(10, decades*(2*rng.Float64()-1))
}

// rescaled returns D A D for a random D, and D.
func rescaled(rng *rand.Rand, a *crs.Matrix[float64], decades float64) (*crs.Matrix[float64], []float64) {
	start, columns := a.Pattern().Arrays()
	d, values := make([]float64, len(start)-1), slices.Clone(a.Values())
	for i := range d {
		d[i] = logUniform(rng, decades)
	}
	for i := range d {
		for p := start[i]; p < start[i+1]; p++ {
			values[p] *= d[i] * d[columns[p]]
		}
	}
	return must(a.WithValues(values)), d
}

// floating returns a chain of springs, or a grid with a stiff inclusion, that nothing holds.
func floating(rng *rand.Rand) (n int, e entries) {
	if rng.IntN(2) == 0 {
		n = 2 + rng.IntN(40)
		for i := 1; i < n; i++ {
			e.spring(i, i-1, logUniform(rng, 2))
		}
		return n, e
	}
	side, stiff := 4+rng.IntN(17), math.Pow(10, 8*rng.Float64())
	for i := range side * side {
		k, x, y := 0.5+rng.Float64(), i%side, i/side
		if min(x, y) > side/3 && max(x, y) < 2*side/3 {
			k *= stiff
		}
		if x > 0 {
			e.spring(i, i-1, k)
		}
		if y > 0 {
			e.spring(i, i-side, k)
		}
	}
	return side * side, e
}

// withSpectrum returns a dense matrix of random eigenvectors whose least eigenvalue is given, and the others within 100 of 1.
func withSpectrum(rng *rand.Rand, least float64, indefinite bool) *crs.Matrix[float64] {
	n := 3 + rng.IntN(20)
	random, values := mat.NewDense(n, n, nil), mat.NewDiagDense(n, nil)
	random.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, random)
	for i := range n {
		if values.SetDiag(i, 1/math.Pow(100, rng.Float64())); indefinite && i%2 == 1 {
			values.SetDiag(i, -values.At(i, i))
		}
	}
	values.SetDiag(0, least)
	var qr mat.QR
	var q, a mat.Dense
	qr.Factorize(random)
	qr.QTo(&q)
	a.Product(&q, values, q.T())
	var e entries
	for k := range n * n {
		if i, j := k/n, k%n; j <= i {
			e = append(e, float64(i+1), float64(j+1), a.At(i, j))
		}
	}
	return symmetric(n, e...)
}

// redundant returns a saddle point whose last constraint is a mix of the two before it.
func redundant(rng *rand.Rand) *crs.Matrix[float64] {
	n, e := floating(rng)
	e = append(e, 1, 1, 1)
	for range 3 {
		i, x, y := float64(1+rng.IntN(n)), rng.NormFloat64(), rng.NormFloat64()
		e = append(e, float64(n+1), i, x, float64(n+2), i, y, float64(n+3), i, 0.3*x+0.7*y)
	}
	return symmetric(n+3, e...)
}

func randomVector(rng *rand.Rand, a *crs.Matrix[float64]) crs.Dense[float64] {
	n, _ := a.Dims()
	return vectors.Clone(testmatrix.Dense[float64](rng, n, 1))
}

func singularWarnings(r tacho.Report) (count int) {
	for _, w := range r.Warnings {
		if w.Kind == factor.Singular {
			count++
		}
	}
	return count
}

var judged = []tacho.Options{{}, {Method: tacho.LDL}, {Mixed: true}, {Method: tacho.LDL, Mixed: true}}

func TestNoSingularMatrixIsSilent(t *testing.T) {
	solved := 0
	for seed := range 1000 {
		rng := seeded(seed)
		n, e := floating(rng)
		a, load := symmetric(n, e...), true
		switch seed % 5 {
		case 3:
			a = withSpectrum(rng, 0, seed%2 == 0)
		case 4:
			a, load = redundant(rng), false
		}
		b := randomVector(rng, a)
		consistent := times(a, b)
		a, d := rescaled(rng, a, float64(seed%3*5))
		for i := range d {
			b.Data[i], consistent.Data[i] = (b.Data[i]+2)*d[i], consistent.Data[i]*d[i]
		}
		for want, b := range map[int]crs.Dense[float64]{1: consistent, 2: b} { // the second warning is of the range
			r, err := tacho.Solve(t.Context(), vectors.Clone(b), b, a, &judged[seed/5%4])
			if _, refused := errors.AsType[*factor.SingularError](err); refused {
				continue
			}
			if got := singularWarnings(r); err != nil || got != want && (load || got == 0) {
				t.Errorf("seed %d gives %v, %v; want %d singular warnings", seed, r.Warnings, err, want)
			}
			solved++
		}
	}
	if solved < 1000 {
		t.Errorf("only %d systems came as far as the probe", solved)
	}
}

func TestNoIllConditionedMatrixIsCalledSingular(t *testing.T) {
	for seed := range 1000 {
		rng := seeded(seed)
		a := withSpectrum(rng, 1e-11*math.Pow(1e4, rng.Float64()), seed%4 == 0)
		if seed%2 == 1 {
			n, e := floating(rng)
			a = symmetric(n, append(e, 1, 1, 1e-11*symmetric(n, e...).At(0, 0)+1e-11*vectors.Largest(e)*float64(n))...)
		}
		a, _ = rescaled(rng, a, float64(seed%3*5))
		b := randomVector(rng, a)
		if r, err := tacho.Solve(t.Context(), b, b, a, &judged[seed/4%4]); err != nil || singularWarnings(r) > 0 {
			t.Errorf("seed %d gives %v, %v", seed, r.Warnings, err)
		}
	}
}

func TestALargeRowHidesNoError(t *testing.T) {
	for _, c := range []struct {
		a       *crs.Matrix[float64]
		b, want []float64
		digits  float64
	}{
		{symmetric(3, 1, 1, 1e12, 2, 2, 1, 3, 2, 0.9999, 3, 3, 1), []float64{0, 1, 0}, []float64{0, 1 / 0.00019999, -0.9999 / 0.00019999}, 11},
		{symmetric(3, 1, 1, 2.1e11, 2, 1, -0.7e11, 2, 2, 1.3e11, 3, 1, 1, 3, 2, -1), []float64{1.4e11, 0, 0}, []float64{0.7, 0.7, 4.2e10}, 13.5},
		{symmetric(3, 1, 1, 2.1e17, 2, 1, -0.7e17, 2, 2, 1.3e17, 3, 1, 1, 3, 2, -1), []float64{1.4e17, 0, 0}, []float64{0.7, 0.7, 4.2e16}, 13.5},
		{symmetric(3, 1, 1, 1e30, 2, 1, -1, 2, 2, 2.1, 3, 2, -1.1, 3, 3, 1.1), []float64{1e30, 0, 0}, []float64{1, 1, 1}, 13},
	} {
		for _, o := range judged {
			x := make([]float64, len(c.b))
			r, err := tacho.Solve(t.Context(), vectors.Vector(x), vectors.Vector(c.b), c.a, &o)
			for i, want := range c.want {
				if err != nil || len(r.Warnings) > 0 || !(math.Abs(x[i]-want) <= math.Pow(10, -c.digits)*math.Abs(want)) {
					t.Errorf("%+v gives %v, %v, %v; want %v", o, x, r.Warnings, err, c.want)
				}
			}
		}
	}
}

func TestARegularizationThatRefinementCannotUndoFailsTheCheck(t *testing.T) {
	o := tacho.Options{Pivoting: tacho.Pivoting{Signs: []int{1, -1}, Regularization: 1e-8}}
	x := []float64{0, 1}
	fails[*factor.AccuracyError](t, must(tacho.Factorize(t.Context(), symmetric(2, 1, 1, 1e14, 2, 2, -1e-8), &o)).Solve(x, x))
}

// Each solution is mostly zeros, and is judged in the units in which its matrix is well scaled.
func TestScalingAndZerosCostNoDigitsAndNoWarning(t *testing.T) {
	for seed := range 400 {
		rng := seeded(seed)
		n, edges := testmatrix.Grid(2+rng.IntN(12), 2+rng.IntN(12))
		plain, definite := testmatrix.Definite[float64](rng, n, edges), seed%2 == 0
		if !definite {
			plain = testmatrix.KKT[float64](rng, n, edges, 3)
		}
		want := randomVector(rng, plain)
		for i := 1; i < want.Rows && seed%3 > 0; i++ {
			want.Data[i] *= float64(rng.IntN(10) / 9)
		}
		a, d := rescaled(rng, plain, float64(seed%5*3))
		b := times(plain, want)
		for i := range d {
			b.Data[i] *= d[i]
		}
		requireDigits := func(how string, x []float64, tolerance float64, err error) {
			for i := range x {
				x[i] *= d[i]
			}
			if e := vectors.LargestDifference(x, want.Data) / vectors.Largest(want.Data); err != nil || !(e < tolerance) {
				t.Errorf("seed %d, %s: an error of %g, %v", seed, how, e, err)
			}
		}
		x := vectors.Clone(b)
		r, err := tacho.Solve(t.Context(), x, b, a, &judged[seed/2%4])
		if requireDigits("directly", x.Data, 1e-11, err); len(r.Warnings) > 0 {
			t.Errorf("seed %d warns: %v", seed, r.Warnings)
		}
		if definite {
			clear(x.Data)
			_, err := must(cholesky.FactorizeIncomplete(t.Context(), a)).ConjugateGradients(t.Context(), a, x.Data, b.Data)
			requireDigits("by conjugate gradients", x.Data, 1e-8, err)
		}
	}
}
