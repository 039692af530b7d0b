package cuda

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

// A problem gives matrices of one pattern, whose values follow from a seed.
type problem[T crs.Scalar] struct {
	method factor.Method
	matrix func(seed uint64) *crs.Matrix[T]
}

func problems[T crs.Scalar](s shape) map[string]problem[T] {
	// Weights on the rows and the columns keep the kind of a matrix, and change which of its pivots pass.
	varied := func(a *crs.Matrix[T]) func(uint64) *crs.Matrix[T] {
		return func(seed uint64) *crs.Matrix[T] {
			rng, values := seeded(seed), slices.Clone(a.Values())
			weights := testmatrix.Dense[float64](rng, 2*s.n, 1)
			start, columns := a.Pattern().Arrays()
			for i, end := range start[1:] {
				for p := start[i]; p < end; p++ {
					values[p] *= scalar.FromReal[T](1 + weights.Data[i*weights.Stride]*weights.Data[columns[p]*weights.Stride]/16)
				}
			}
			b, _ := a.WithValues(values)
			return b
		}
	}
	both := slices.Clone(s.edges)
	for _, e := range s.edges {
		both = append(both, testmatrix.Edge{e[1], e[0]})
	}
	return map[string]problem[T]{
		"definite":    {tacho.Cholesky, func(seed uint64) *crs.Matrix[T] { return testmatrix.Definite[T](seeded(seed), s.n, s.edges) }},
		"saddle":      {tacho.LDL, func(seed uint64) *crs.Matrix[T] { return testmatrix.KKT[T](seeded(seed), s.n, s.edges, 2) }},
		"weak":        {tacho.LDL, varied(testmatrix.Indefinite[T](seeded(1), s.n, s.edges, 0.1))},
		"symmetric":   {tacho.LDL, func(seed uint64) *crs.Matrix[T] { return testmatrix.Symmetric[T](seeded(seed), s.n, s.edges, 0.3) }},
		"general":     {tacho.LU, func(seed uint64) *crs.Matrix[T] { return testmatrix.General[T](seeded(seed), s.n, both) }},
		"saddle, LU":  {tacho.LU, func(seed uint64) *crs.Matrix[T] { return testmatrix.KKT[T](seeded(seed), s.n, s.edges, 2) }},
		"weak, by LU": {tacho.LU, varied(testmatrix.Indefinite[T](seeded(1), s.n, s.edges, 0.1))},
	}
}

func pivotingShapes(d *Device) map[string]shape {
	of := func(n int, edges []testmatrix.Edge) shape { return shape{n, edges} }
	all := map[string]shape{"cube": of(testmatrix.Grid(7, 6, 6)), "dense": of(testmatrix.Bordered(100, 100))}
	if d.gpu.Driver != nil {
		all["one"], all["path"], all["arrow"] = shape{n: 2, edges: []testmatrix.Edge{{0, 1}}}, of(testmatrix.Grid(300)), of(testmatrix.Bordered(400, 70))
		all["large square"], all["large cube"] = of(testmatrix.Grid(90, 80)), of(testmatrix.Grid(17, 16, 15))
		all["large dense"], all["large random"] = of(testmatrix.Bordered(257, 257)), of(testmatrix.Random(seeded(2), 1200, 6000))
	}
	return all
}

// agrees factors on the device and on the CPU, without refinement, and compares what they tell.
func agrees[T crs.Scalar](t *testing.T, d *Device, p problem[T], o tacho.Options) (delays int) {
	t.Helper()
	o.Method, o.Refinement = p.method, tacho.NoRefinement
	a, onDevice := p.matrix(1), o
	onDevice.Backend = d.Backend()
	cpu, cpuErr := tacho.Factorize(t.Context(), a, &o)
	f, err := tacho.Factorize(t.Context(), a, &onDevice)
	if is[*factor.SingularError](cpuErr) && is[*factor.SingularError](err) {
		return 0
	}
	must(t, errors.Join(cpuErr, err))
	defer func() { must(t, errors.Join(cpu.Close(), f.Close())) }()
	rows, _ := a.Dims()
	solution := func(f *tacho.Factor[T], columns int, adjoint bool) ([]T, float64) {
		x, b, solve, op := crs.NewDense[T](rows, columns), testmatrix.Dense[T](seeded(3), rows, columns), f.SolveMany, a
		if adjoint {
			solve, op = f.SolveAdjoint, a.ConjTranspose()
		}
		if err := solve(t.Context(), x, b); !is[*factor.AccuracyError](err) {
			must(t, err)
		}
		return x.Data, testmatrix.BackwardError(op, x, b)
	}
	for seed, columns := range []int{1, 9, 2} {
		got, err1 := f.Summary()
		want, err2 := cpu.Summary()
		must(t, errors.Join(err1, err2))
		x, ours := solution(f, columns, seed == 2)
		if _, theirs := solution(cpu, columns, seed == 2); !(ours < 30*max(theirs, 30)) {
			t.Errorf("matrix %d has a backward error of %g roundoffs, and %g on the CPU", seed, ours, theirs)
		}
		if !scalar.IsSingle[T]() && (got.Inertia != want.Inertia || got.DeterminantSign != want.DeterminantSign || got.Pivoting.Replaced != want.Pivoting.Replaced ||
			!(math.Abs(got.LogDet-want.LogDet) < 1e-6) || !(math.Abs(math.Sin((got.DeterminantPhase-want.DeterminantPhase)/2)) < 1e-6)) {
			t.Errorf("matrix %d has the summary %+v, and on the CPU %+v", seed, got, want)
		}
		must(t, f.Refactorize(t.Context(), a))
		if again, _ := solution(f, columns, seed == 2); seed == 0 && !slices.Equal(x, again) {
			t.Error("a replay gives other bits")
		}
		a, delays = p.matrix(uint64(seed+2)), delays+got.Pivoting.Delays
		if cpuErr, err = cpu.Refactorize(t.Context(), a), f.Refactorize(t.Context(), a); is[*factor.SingularError](cpuErr) && is[*factor.SingularError](err) {
			break
		}
		must(t, errors.Join(cpuErr, err))
	}
	return delays
}

func everyMethodAgrees[T crs.Scalar](t *testing.T, d *Device) {
	delays := 0
	for shapeName, s := range pivotingShapes(d) {
		for name, p := range problems[T](s) {
			t.Run(fmt.Sprintf("%T, %s, %s", T(0), name, shapeName), func(t *testing.T) { delays += agrees(t, d, p, tacho.Options{}) })
		}
	}
	if delays == 0 {
		t.Error("no row was delayed")
	}
}

func TestEveryMethodAgreesWithTheCPU(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		everyMethodAgrees[complex128](t, d)
		if d.gpu.Driver != nil { // the contract test has the twin in every type
			everyMethodAgrees[float64](t, d)
			everyMethodAgrees[float32](t, d)
			everyMethodAgrees[complex64](t, d)
		}
	})
}

func TestSignsAndTheStrictestThresholdAgreeWithTheCPU(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		n, edges := testmatrix.Grid(7, 7, 6)
		all := problems[float64](shape{n, edges})
		agrees(t, d, all["weak"], tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.5}})
		agrees(t, d, all["weak, by LU"], tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.5}})
		signs := append(slices.Repeat([]int{1}, n), slices.Repeat([]int{-1}, n/2)...)
		agrees(t, d, all["saddle"], tacho.Options{Pivoting: tacho.Pivoting{Signs: signs, Regularization: 1e-3}})

		signs[17] = -1
		o := tacho.Options{Pivoting: tacho.Pivoting{Signs: signs}}
		_, want := tacho.Factorize(t.Context(), all["saddle"].matrix(1), &o)
		o.Backend = d.Backend()
		if _, err := tacho.Factorize(t.Context(), all["saddle"].matrix(1), &o); !is[*factor.NotQuasiDefiniteError](err) || err.Error() != want.Error() {
			t.Errorf("a wrong sign gives %v, and on the CPU %v", err, want)
		}
	})
}

func TestSingularAndInfiniteMatricesAreRefusedAsOnTheCPU(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		n, edges := testmatrix.Bordered(120, 120)
		a := testmatrix.Symmetric[float64](seeded(1), n, edges, 0.5)
		for name, change := range map[string]func(i, j int, x float64) float64{
			"zero rows": func(i, j int, x float64) float64 { return x * float64(min(i%50, j%50, 1)) },
			"rank one":  func(int, int, float64) float64 { return 1 },
			"infinite":  func(i, j int, x float64) float64 { return x / float64(min(1, (i+j)%77)) },
		} {
			for _, method := range []factor.Method{tacho.LDL, tacho.LU} {
				_, want := tacho.Factorize(t.Context(), changed(t, a, change), &tacho.Options{Method: method})
				f, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: method, Backend: d.Backend()})
				must(t, err)
				if err := f.Refactorize(t.Context(), changed(t, a, change)); err == nil || want == nil || err.Error() != want.Error() {
					t.Errorf("%s by %s gives %v, and on the CPU %v", name, method, err, want)
				}
				must(t, errors.Join(f.Refactorize(t.Context(), a), f.Close()))
			}
		}
	})
}

func TestAFactorLargerThanTheDeviceLiesOnTheHostWithTheSameBits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		n, edges := testmatrix.Grid(6, 6, 80)
		all := problems[float64](shape{n, edges})
		for _, name := range []string{"definite", "saddle", "saddle, LU"} {
			a := all[name].matrix(1)
			rows, _ := a.Dims()
			solve := func(memory int64) (x []float64, spilled int64, err error) {
				d.gpu.Memory = memory
				f, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: all[name].method, Backend: d.Backend(), Refinement: tacho.NoRefinement})
				if err != nil {
					return nil, 0, err
				}
				x = slices.Repeat([]float64{1}, rows)
				s, err := f.Summary()
				return x, s.HostBytes, errors.Join(err, f.Refactorize(t.Context(), a), f.Solve(x, x), f.Close())
			}
			want, spilled, err := solve(0)
			if must(t, err); spilled != 0 {
				t.Errorf("%s: %d bytes have left a device with room for them", name, spilled)
			}
			_, _, err = solve(1)
			least, ok := errors.AsType[*crs.LimitError](err)
			if !ok {
				t.Fatalf("%s: no memory gives %v", name, err)
			}
			x, spilled, err := solve(least.Needed)
			if must(t, err); spilled == 0 || name != "definite" && !slices.Equal(x, want) || !slices.EqualFunc(x, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }) {
				t.Errorf("%s: another solution, or none of the %d bytes on the host", name, spilled)
			}
			if _, err := tacho.Factorize(t.Context(), a, &tacho.Options{Method: all[name].method, Backend: d.Backend(), MaxMemory: least.Needed}); !is[*crs.LimitError](err) {
				t.Errorf("%s: a limit on all memory gives %v", name, err)
			}
		}
	})
}

func TestLeastSquaresAgreesWithTheCPU(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		for _, spread := range []float64{1, 1e-8} { // the normal equations, and rotations on the host
			var rows, columns []int
			var values []float64
			rng := seeded(1)
			for i := range 300 {
				j, x := i%99, rng.NormFloat64()
				rows, columns, values = append(rows, i, i, i), append(columns, j, j+1, rng.IntN(100)), append(values, x, -x, spread*rng.NormFloat64())
			}
			a, err := crs.FromTriplets(300, 100, rows, columns, values)
			must(t, err)
			var x [2][]float64
			for i, backend := range []*tacho.Backend{nil, d.Backend()} {
				f, err := tacho.Factorize(t.Context(), a, &tacho.Options{Backend: backend})
				must(t, err)
				x[i] = make([]float64, 100)
				s, err := f.Summary()
				if must(t, errors.Join(err, f.Solve(x[i], values[:300]), f.Close())); i == 1 && spread == 1 && d.gpu.Driver != nil && s.Device == "" {
					t.Error("the summary names no device")
				}
			}
			if !slices.EqualFunc(x[0], x[1], func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(x[0][0]) }) {
				t.Errorf("spread %g: the solutions start with %g and %g", spread, x[0][0], x[1][0])
			}
		}
	})
}

func refinesTo[T float64 | complex128](t *testing.T, d *Device) {
	n, edges := testmatrix.Grid(7, 6, 5)
	for name, p := range problems[T](shape{n, edges}) {
		for _, o := range []tacho.Options{{Mixed: true}, {Mixed: true, Triangle: crs.Lower}, {}} {
			if o.Method, o.Backend = p.method, d.Backend(); o.Triangle != 0 && (p.method == tacho.LU || name == "symmetric") {
				continue
			}
			f, err := tacho.Factorize(t.Context(), p.matrix(1), &o)
			must(t, err)
			for seed, columns := range []int{1, 11} {
				a := p.matrix(uint64(seed + 1))
				rows, _ := a.Dims()
				x, b := testmatrix.Dense[T](seeded(1), rows, columns), testmatrix.Dense[T](seeded(2), rows, columns)
				must(t, errors.Join(f.Refactorize(t.Context(), a), f.SolveMany(t.Context(), x, b)))
				x.Data[0] += 1e-4
				r, err := f.Refine(t.Context(), x, b, 10)
				if e := testmatrix.BackwardError(a, x, b); err != nil || !(e < 120) || r.Steps == 0 || math.Abs(r.BackwardError/scalar.Roundoff[T]()-e) > 2 {
					t.Errorf("%s, %T, %+v: refinement tells of %+v, %v, and the error is %g roundoffs", name, T(0), o, r, err, e)
				}
			}
			must(t, f.Close())
		}
	}
}

func TestRefinementOnTheDeviceTellsTheTrueErrorOfTheLatestMatrix(t *testing.T) {
	d, err := Open()
	if is[*UnavailableError](err) {
		t.Skip("no GPU")
	}
	must(t, err)
	refinesTo[float64](t, d)
	refinesTo[complex128](t, d)
	must(t, d.Close())
}

func TestARefactorizationUnderAnotherScalingHasTheBitsOfAFirstFactorization(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *Device) {
		n, edges := testmatrix.Grid(9, 8, 3)
		a := problems[float64](shape{n, edges})["weak"].matrix(1)
		analysis, err := tacho.Analyze(t.Context(), a.Pattern(), nil)
		must(t, err)
		o := &tacho.Options{Method: tacho.LDL, Analysis: analysis, Backend: d.Backend(), Refinement: tacho.NoRefinement}
		f, err := tacho.Factorize(t.Context(), a, o)
		must(t, err)
		for _, period := range []int{3, 7, 7, 1} {
			b := changed(t, a, func(i, j int, x float64) float64 { return math.Ldexp(x, 2*(i%period+j%period)) })
			first, err := tacho.Factorize(t.Context(), b, o)
			must(t, errors.Join(err, f.Refactorize(t.Context(), b)))
			got, want := slices.Repeat([]float64{1}, n), slices.Repeat([]float64{1}, n)
			must(t, errors.Join(f.Solve(got, got), first.Solve(want, want), first.Close()))
			if !slices.Equal(got, want) {
				t.Errorf("period %d: the solution starts with %g, and anew with %g", period, got[0], want[0])
			}
		}
		must(t, f.Close())
	})
}
