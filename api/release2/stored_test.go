package release2

import (
	"math/cmplx"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/api/internal/pin"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/perf"
)

func TestSavedFactorsLoadSolveAndRefactor(t *testing.T) {
	// Version 1.
	loads[float64](t, "chol", "definite", tacho.Cholesky)
	loads[float64](t, "chol-updated", "updated", tacho.Cholesky)
	loads[complex128](t, "chol-complex-mixed", "hermitian", tacho.Cholesky)
	loads[float64](t, "ldl", "saddle", tacho.LDL)
	loads[float32](t, "ldl-single", "saddle", tacho.LDL)
	loads[float64](t, "ldl-shifted", "definite", tacho.LDL)

	// Version 2. The frontal factors have one block of three supernodes, with delays, between two of the circuit method.
	loads[complex128](t, "ldl-symmetric", "waves", tacho.LDL)
	loads[complex64](t, "ldl-symmetric-single", "waves", tacho.LDL)
	loads[complex128](t, "ldl-symmetric-mixed", "waves", tacho.LDL)
	loads[float64](t, "lu-circuit", "circuit", tacho.LU)
	loads[float32](t, "lu-circuit-single", "circuit", tacho.LU)
	loads[float64](t, "lu-circuit-mixed", "circuit", tacho.LU)
	loads[complex128](t, "lu-circuit-complex", "circuit-complex", tacho.LU)
	loads[complex64](t, "lu-circuit-complex-single", "circuit-complex", tacho.LU)
	loads[complex128](t, "lu-circuit-complex-mixed", "circuit-complex", tacho.LU)
	loads[float64](t, "lu-frontal", "frontal", tacho.LU)
	loads[float64](t, "lu-frontal-mixed", "frontal", tacho.LU)
	loads[complex64](t, "lu-frontal-complex-single", "frontal-complex", tacho.LU)
}

// loads sets a saved factor against the matrix that it was made from. Refinement, or a fall back, could hide a misread one.
func loads[T crs.Scalar](t *testing.T, name, matrix string, method factor.Method) {
	t.Run(name, func(t *testing.T) {
		a, err := matrixmarket.ReadFile[T]("testdata/" + matrix + ".mtx")
		pin.Check(t, err)
		file, err := os.Open("testdata/" + name + ".factor")
		pin.Check(t, err)
		defer file.Close()
		o, tolerance := &tacho.Options{Refinement: tacho.NoRefinement}, 1e-10
		if strings.HasSuffix(name, "mixed") {
			o = nil
		} else if strings.HasSuffix(name, "single") {
			tolerance = 1e-2
		}
		f, err := tacho.Load[T](t.Context(), file, o)
		pin.Check(t, err)
		solves(t, f, a, tolerance)
		s, err := f.Summary()
		if err != nil || s.Method != method || s.Fallback != "" {
			t.Errorf("the method is %s, want %s; fall back %q, error %v", s.Method, method, s.Fallback, err)
		}
		own, err := f.Matrix()
		pin.Check(t, err)
		pin.Check(t, f.Refactorize(t.Context(), own))
		solves(t, f, a, tolerance)
	})
}

// solves requires that f finds x = (1, 2, 3, 1, ...) from A x, and from the transpose and the adjoint times x.
func solves[T crs.Scalar](t *testing.T, f *tacho.Factor[T], a *crs.Matrix[T], tolerance float64) {
	t.Helper()
	n, _ := a.Dims()
	want := slices.Repeat([]T{1, 2, 3}, n)[:n]
	for _, op := range []crs.Op{crs.Plain, crs.Transposed, crs.Adjoint} {
		x, solve := crs.NewDense[T](n, 1), f.SolveMany
		switch op {
		case crs.Transposed:
			solve = f.SolveTransposed
		case crs.Adjoint:
			solve = f.SolveAdjoint
		}
		pin.Check(t, a.Apply(x.Data, op, want, 1))
		pin.Check(t, solve(t.Context(), x, x))
		for i, v := range crs.Convert[complex128](crs.Diagonal(x.Data)).Values() {
			if !(cmplx.Abs(v-complex(float64(1+i%3), 0)) <= tolerance) {
				t.Fatalf("operation %d: x[%d] is %v, want %v", op, i, v, want[i])
			}
		}
	}
}

func TestTheModelOpensWholeAndBoundsItsDisk(t *testing.T) {
	m := pin.Model(t)
	bound, err := m.Bound(perf.Work{Flops: 1e6, DiskRead: 1e9, DiskWritten: 1e6})
	pin.Check(t, err)
	if want := 0.27915893495082855; bound.Limit != perf.Disk || !pin.Near(bound.Seconds, want, 1e-12) {
		t.Errorf("the bound is %v by %s, want %v by disk", bound.Seconds, bound.Limit, want)
	}
}
