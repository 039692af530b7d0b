package tacho_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func TestAFloatingChainHasItsShortestSolutionOrNone(t *testing.T) {
	for _, method := range []factor.Method{"", tacho.Cholesky, tacho.LDL} {
		f := must(tacho.Factorize(t.Context(), square(1., -1, 0, -1, 2, -1, 0, -1, 1), &tacho.Options{Method: method, Semidefinite: true}))
		if s := must(f.Summary()); s.Rank != 2 || s.Inertia != (factor.Inertia{Positive: 2, Zero: 1}) || math.Abs(s.LogDet-math.Log(3)) > 1e-14 || len(s.Warnings) > 0 {
			t.Errorf("%+v", s)
		}
		near(t, "x", solved(t, f, 1, 0, -1), []float64{1, 0, -1}, 1e-15)
		b := []float64{1, 0, 0}
		if e, ok := errors.AsType[*factor.InconsistentError](f.Solve(b, b)); !ok || math.Abs(e.Distance-math.Sqrt(1./3)) > 1e-14 {
			t.Errorf("an inconsistent b gives %v", e)
		}
	}
}

// truss returns the stiffness of bars between the neighbours of a jittered grid, in patches that differ by 1e6.
func truss(rng *rand.Rand, sides ...int) *crs.Matrix[float64] {
	dims := len(sides)
	n, _ := testmatrix.Grid(sides...)
	cell := func(i int) (at []int) {
		for _, side := range sides {
			at, i = append(at, i%side), i/side
		}
		return at
	}
	jitter := vectors.Clone(testmatrix.Dense[float64](rng, n, dims)).Data
	var rows, cols []int
	var values, stiffness []float64
	for i := range n {
		for corner := 1; corner < 1<<dims; corner++ {
			at, j, step, inside := cell(i), i, 1, true
			for d, side := range sides {
				j, step, inside = j+corner>>d&1*step, step*side, inside && at[d]+corner>>d&1 < side
			}
			if !inside {
				continue
			}
			for d := range dims {
				length := float64(corner>>d&1) + (jitter[j*dims+d]-jitter[i*dims+d])/8
				rows, cols, values = append(rows, i*dims+d, j*dims+d), append(cols, len(stiffness), len(stiffness)), append(values, length, -length)
			}
			stiffness = append(stiffness, math.Pow(1e6, float64(at[0]/5%2*(at[1]/5%2))))
		}
	}
	bars := must(crs.FromTriplets(n*dims, len(stiffness), rows, cols, values))
	return must(must(crs.NewRowGram[float64](bars.Pattern(), 0, 0)).Compute(bars, stiffness, 0))
}

func TestFreeBodiesHaveTheirRigidModes(t *testing.T) {
	for modes, a := range map[int]*crs.Matrix[float64]{3: truss(seeded(1), 60, 50), 6: truss(seeded(2), 12, 11, 7)} {
		for _, method := range []factor.Method{tacho.Cholesky, tacho.LDL} {
			f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Semidefinite: true}))
			s, z := must(f.Summary()), must(f.NullSpace())
			if s.Inertia != (factor.Inertia{Positive: s.Rows - modes, Zero: modes}) || z.Cols != modes || len(s.Warnings) > 0 {
				t.Fatalf("%s, %d modes: %+v", method, modes, s)
			}
			basis, gram := mat.NewDense(z.Rows, z.Cols, z.Data), new(mat.Dense)
			if gram.Mul(basis.T(), basis); !mat.EqualApprox(gram, mat.NewDiagDense(modes, slices.Repeat([]float64{1}, modes)), 1e-13) || vectors.Largest(times(a, z).Data) > 1e-8 {
				t.Errorf("%s: the basis is not orthonormal, or leaves %g", method, vectors.Largest(times(a, z).Data))
			}
			x := mat.NewVecDense(s.Rows, solved(t, f, times(a, vectors.Clone(testmatrix.Dense[float64](seeded(3), s.Rows, 1))).Data...))
			var along mat.VecDense
			if along.MulVec(basis.T(), x); along.Norm(2) > 1e-12 {
				t.Errorf("%s: x has %g along the null space", method, along.Norm(2))
			}
		}
	}
}

func TestALaplacianHasANullVectorForEachComponent(t *testing.T) {
	const n = 3000
	rng := seeded(1)
	var entries []float64
	for i := 1.; i < n; i++ {
		if w := math.Pow(1e6, rng.Float64()); math.Mod(i, 6) > 1 { // which leaves a row empty, and a path of five
			entries = append(entries, i, i, w, i+1, i+1, w, i+1, i, -w)
		}
	}
	if s := must(must(tacho.Factorize(t.Context(), symmetric(n, entries...), &tacho.Options{Semidefinite: true})).Summary()); s.Nullity != n/3 {
		t.Errorf("%+v", s)
	}
}

func TestASingularIndefiniteMatrixHasItsInertia(t *testing.T) {
	for seed := range 40 {
		rng := seeded(seed)
		n := 4 + rng.IntN(40)
		want := factor.Inertia{Zero: 1 + rng.IntN(n-2)}
		signs := make([]float64, n-want.Zero)
		for k := range signs {
			if signs[k] = math.Copysign(1, rng.NormFloat64()); signs[k] > 0 {
				want.Positive++
			} else {
				want.Negative++
			}
		}
		g := must(crs.FromGonum(withSingularValues(rng, n, len(signs), floats.LogSpan(make([]float64, len(signs)), 1, 1e-2)...)))
		a := must(must(crs.NewRowGram[float64](g.Pattern(), 0, 0)).Compute(g, signs, 0))
		b := times(a, vectors.Clone(testmatrix.Dense[float64](rng, n, 1))).Data
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Semidefinite: true}))
		if s := must(f.Summary()); s.Inertia != want {
			t.Errorf("seed %d: the inertia is %v, want %v", seed, s.Inertia, want)
		}
		near(t, fmt.Sprint("seed ", seed), solved(t, f, b...), shortestFit(crs.View(a), b, len(signs)), 1e-8)
	}
}

func TestAFloorKeepsNormalEquationsFactoring(t *testing.T) {
	rng := seeded(1)
	n, edges := testmatrix.Grid(20, 20)
	var rows, cols []int
	var values []float64
	d := make([]float64, len(edges)+1)
	for k, e := range edges {
		rows, cols, values = append(rows, e[0], e[1]), append(cols, k, k), append(values, 1, -1)
		d[k] = math.Pow(1e12, float64(2*rng.IntN(2)-1)) * (1 + rng.Float64())
	}
	d[len(edges)] = 1e-12
	flows := must(crs.FromTriplets(n, len(d), append(rows, 0), append(cols, len(edges)), append(values, 1)))
	a := must(must(crs.NewRowGram[float64](flows.Pattern(), 0, 0)).Compute(flows, d, 0))
	_, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: tacho.Cholesky})
	fails[*factor.NotPositiveDefiniteError](t, err)
	b := times(a, vectors.Clone(testmatrix.Dense[float64](rng, n, 1)))
	for _, p := range []tacho.Pivoting{{Floor: 1e-14}, {Shift: 1e-2}, {Shift: 1e-8}} {
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Analysis: tacho.AnalysisOf(err), Pivoting: p, Refinement: tacho.NoRefinement}))
		x := vectors.Vector(solved(t, f, b.Data...))
		if e := testmatrix.BackwardError(a, x, b); !(e < 1e3) || f.Phases()[0].Name != "factor" {
			t.Errorf("%+v: a backward error of %g roundoffs, after the phases %v", p, e, f.Phases())
		}
	}
}

func TestSoftModesAreNotTakenForNullOnesInSilence(t *testing.T) {
	const n = 20_000
	var entries []float64
	for i := 1.; i < n; i++ {
		w := math.Pow(1e7, float64(int(10*i/n)%2))
		entries = append(entries, i, i, w, i+1, i+1, w, i+1, i, -w)
	}
	s := must(must(tacho.Factorize(t.Context(), symmetric(n, entries...), &tacho.Options{Semidefinite: true})).Summary())
	if s.Nullity != 1 || len(s.Warnings) == 0 || s.Warnings[0].Kind != factor.Singular {
		t.Errorf("%+v", s)
	}
}
