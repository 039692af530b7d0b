package cholesky_test

import (
	"context"
	"errors"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// largestGap returns the largest difference, in roundoffs, between the entries of m and those that want knows.
func largestGap[T crs.Scalar](m *crs.Matrix[T], want func(i, j int) (complex128, bool)) (gap float64) {
	start, columns := m.Pattern().Arrays()
	for i, end := range start[1:] {
		for p := start[i]; p < end; p++ {
			if z, known := want(i, columns[p]); known {
				gap = max(gap, cmplx.Abs(scalar.Complex(m.Values()[p])-z))
			}
		}
	}
	return gap / scalar.Roundoff[T]()
}

func inverseAgreesWithGonum[T crs.Scalar](t *testing.T) {
	rng := seeded(11)
	for _, n := range []int{0, 1, 2, 9, 33, 70, 130} {
		for _, density := range []int{1, 3, 20} {
			_, edges := testmatrix.Random(rng, n, density*n)
			a := testmatrix.Definite[T](rng, n, edges)
			inverse := gonumInverse(a, allRows(n))
			z := must(must(cholesky.Factorize(t.Context(), a)).SelectedInverse(t.Context()))
			for _, m := range []*crs.Matrix[T]{must(z.Lower()), must(z.On(a.Pattern()))} {
				if gap := largestGap(m, func(i, j int) (complex128, bool) { return inverse(i, j), true }); !(gap < 50) {
					t.Errorf("%d rows, density %d: off by %g roundoffs", n, density, gap)
				}
			}
		}
	}
}

func TestSelectedInverseAgreesWithGonum(t *testing.T) {
	t.Run("float32", inverseAgreesWithGonum[float32])
	t.Run("float64", inverseAgreesWithGonum[float64])
	t.Run("complex64", inverseAgreesWithGonum[complex64])
	t.Run("complex128", inverseAgreesWithGonum[complex128])
}

// inverseAgreesWithSolves reaches the top of the tree. Errors travel to the leaves, so a sample of columns shows them.
func inverseAgreesWithSolves[T crs.Scalar](t *testing.T, list []shape) {
	const samples = 16
	for _, s := range list {
		a := testmatrix.Definite[T](seeded(1), s.n, s.edges)
		f := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(1)))
		x, step := crs.NewDense[T](s.n, samples), s.n/samples+1
		for j := 0; j < s.n; j += step {
			x.Data[j*samples+j/step] = 1
		}
		must(0, f.SolveMany(t.Context(), x, x))
		z := must(f.SelectedInverse(t.Context()))
		lower := must(z.Lower())
		if gap := largestGap(lower, func(i, j int) (complex128, bool) {
			return scalar.Complex(x.Data[i*samples+j/step]), j%step == 0
		}); !(gap < 100) {
			t.Errorf("%s: off by %g roundoffs", s.name, gap)
		}
		parallel := must(cholesky.Factorize(t.Context(), a, cholesky.WithThreads(5), cholesky.WithAnalysis(f.Analysis())))
		if !slices.Equal(lower.Values(), must(must(parallel.SelectedInverse(t.Context())).Lower()).Values()) ||
			!slices.Equal(must(z.Diagonal()), must(parallel.InverseDiagonal(t.Context()))) {
			t.Errorf("%s: the bits depend on the threads, or on the short cut", s.name)
		}
	}
}

func TestSelectedInverseAgreesWithSolvesOnAnyThreads(t *testing.T) {
	medium := append(shapes(false), named("fill")(testmatrix.Random(seeded(4), 1100, 5000)))
	for i, name := range kernel.Names() {
		t.Setenv("TACHO_KERNEL", name)
		if i == 0 {
			inverseAgreesWithSolves[float64](t, shapes(!testing.Short()))
			inverseAgreesWithSolves[complex64](t, medium)
		}
		if i == 0 || name != "go" {
			inverseAgreesWithSolves[float32](t, medium)
			inverseAgreesWithSolves[complex128](t, medium)
		} else if !testing.Short() {
			inverseAgreesWithSolves[float64](t, shapes(false))
		}
	}
}

func TestSelectedInverseUpdatesAndRefuses(t *testing.T) {
	a := must(crs.New(2, 2, []int{0, 1, 2}, []int{0, 1}, []float64{4, 16}))
	f := must(cholesky.Factorize(t.Context(), a))
	z := must(f.SelectedInverse(t.Context()))
	for _, j := range []int{1, 2, -1} {
		if _, err := z.At(0, j); !errors.As(err, new(*cholesky.NotSelectedError)) {
			t.Errorf("entry (0, %d): %v", j, err)
		}
	}
	must(0, f.Refactorize(t.Context(), timesScalar(a, 1e-310)))
	if must(z.At(1, 1)) != 1.0/16 || !errors.Is(z.Update(t.Context()), cholesky.ErrOverflow) {
		t.Error("the values changed before the update, or an overflow passed")
	}
	must(0, f.Refactorize(t.Context(), timesScalar(a, 4)))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_ = z.Update(cancelled)
	if _, err := z.Diagonal(); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancelled update: %v", err)
	}
	if err := z.Update(t.Context()); err != nil || must(z.At(1, 1)) != 1.0/64 {
		t.Errorf("after an update: %v", err)
	}
	tight := must(cholesky.Factorize(t.Context(), a, cholesky.WithMaxMemory(must(cholesky.Predict[float64](f.Analysis())).Bytes)))
	if _, err := tight.SelectedInverse(t.Context()); !errors.As(err, new(*crs.LimitError)) {
		t.Errorf("over the memory limit: %v", err)
	}
}
