package release1

import (
	"os"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/api/internal/pin"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/perf"
)

func TestSavedFactorsLoadAndSolve(t *testing.T) {
	loads[float64](t, "chol", "definite")
	loads[float32](t, "chol-single", "definite")
	loads[float64](t, "chol-mixed", "definite")
	loads[complex128](t, "chol-complex", "hermitian")
	loads[complex64](t, "chol-complex-single", "hermitian")
	loads[complex128](t, "chol-complex-mixed", "hermitian")
	loads[float64](t, "ldl", "saddle")
	loads[float32](t, "ldl-single", "saddle")
	loads[float64](t, "ldl-mixed", "saddle")
	loads[complex128](t, "ldl-complex", "saddle-complex")
	loads[float64](t, "ldl-quasidefinite", "quasidefinite")
}

// loads sets a saved factor against the matrix that it was made from, and against what the release read from it.
func loads[T crs.Scalar](t *testing.T, name, matrix string) {
	t.Run(name, func(t *testing.T) {
		file, err := os.Open("testdata/" + name + ".factor")
		check(t, err)
		defer file.Close()
		saved, err := cholesky.Load[T](t.Context(), file)
		check(t, err)
		solves(t, saved, read[T](t, matrix))

		all := pin.Runs(t)
		want := all[slices.IndexFunc(all, func(r pin.Run) bool { return r.Args == "solve "+name+".factor" })]
		logDet, sign, err := saved.LogDet()
		check(t, err)
		inertia, err := saved.Inertia()
		check(t, err)
		negative, _ := want.Values["inertia.negative"].(float64)
		if !near(logDet, *want.LogDet, want.LogDetTolerance()) || inertia.Negative != int(negative) || sign != 1-2*(inertia.Negative%2) || saved.Fallback() != "" {
			t.Errorf("logdet %v, sign %d, inertia %v, fall back %q; want %v and %v negative", logDet, sign, inertia, saved.Fallback(), *want.LogDet, negative)
		}
	})
}

func TestLoadNamesAWrongTypeAndADamagedFile(t *testing.T) {
	_, err := cholesky.LoadFile[float64](t.Context(), "testdata/chol-complex.factor")
	equal(t, is[*cholesky.TypeError](err), true)
	_, err = cholesky.LoadFile[float64](t.Context(), "testdata/definite.mtx")
	equal(t, is[*cholesky.FormatError](err), true)
}

func TestTheModelOpensWholeAndGivesTheSameBound(t *testing.T) {
	m := pin.Model(t)
	bound, err := m.Bound(perf.Work{Flops: 1e9, Traffic: []perf.Traffic{{Read: 1e6, Written: 1e5}, {Random: 1e3, Footprint: 1e5}}, Launches: 2})
	check(t, err)
	got := []float64{bound.Seconds, bound.Compute, bound.Stream, bound.Random, bound.Launch}
	want := []float64{0.24730397736214196, 0.24730332692464196, 5.634725093841552e-05, 1.210874609375e-06, 6.504375e-07}
	if bound.Limit != perf.Compute || !slices.EqualFunc(got, want, func(x, y float64) bool { return near(x/y, 1, 1e-12) }) {
		t.Errorf("the bound is %#v by %s, want %v by compute", got, bound.Limit, want)
	}
}
