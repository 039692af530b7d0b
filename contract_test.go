package tacho_test

// The contract that every method keeps, in every type and on every back end. A new one joins by adding a row.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/gpu"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/message/messagetest"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/perf"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type place int

const (
	onCPU   place = iota
	onGPU         // its plans, run in plain loops on the host
	onRanks       // three goroutines
)

type shape int

const (
	definite shape = iota
	saddle
	plainSymmetric // not Hermitian, where it is complex
	thin           // unsymmetric, for the circuit method
	filled         // unsymmetric, for the frontal method
)

type row struct {
	name    string
	options tacho.Options
	place   place
	shape   shape
	method  factor.Method
}

var rows = []row{
	{"chosen, definite", tacho.Options{}, onCPU, definite, tacho.Cholesky},
	{"chosen, indefinite", tacho.Options{}, onCPU, saddle, tacho.LDL},
	{"cholesky", tacho.Options{Method: tacho.Cholesky}, onCPU, definite, tacho.Cholesky},
	{"cholesky, lower triangle", tacho.Options{Triangle: crs.Lower}, onCPU, definite, tacho.Cholesky},
	{"cholesky, mixed", tacho.Options{Mixed: true}, onCPU, definite, tacho.Cholesky},
	{"cholesky, gpu", tacho.Options{}, onGPU, definite, tacho.Cholesky},
	{"cholesky, gpu, mixed", tacho.Options{Mixed: true}, onGPU, definite, tacho.Cholesky},
	{"cholesky, ranks", tacho.Options{}, onRanks, definite, tacho.Cholesky},
	{"cholesky, ranks, mixed", tacho.Options{Mixed: true}, onRanks, definite, tacho.Cholesky},
	{"ldl", tacho.Options{Method: tacho.LDL}, onCPU, saddle, tacho.LDL},
	{"ldl, mixed", tacho.Options{Method: tacho.LDL, Mixed: true}, onCPU, saddle, tacho.LDL},
	{"ldl, complex symmetric", tacho.Options{}, onCPU, plainSymmetric, tacho.LDL},
	{"chosen, unsymmetric", tacho.Options{}, onCPU, thin, tacho.LU},
	{"lu, mixed", tacho.Options{Method: tacho.LU, Mixed: true}, onCPU, thin, tacho.LU},
	{"lu, frontal", tacho.Options{}, onCPU, filled, tacho.LU},
	{"ldl, ranks", tacho.Options{}, onRanks, saddle, tacho.LDL},
	{"ldl, complex symmetric, ranks", tacho.Options{}, onRanks, plainSymmetric, tacho.LDL},
	{"lu, frontal, ranks", tacho.Options{}, onRanks, filled, tacho.LU},
	{"lu, frontal, ranks, mixed", tacho.Options{Mixed: true}, onRanks, filled, tacho.LU},
	{"ldl, gpu", tacho.Options{}, onGPU, saddle, tacho.LDL},
	{"ldl, gpu, mixed", tacho.Options{Method: tacho.LDL, Mixed: true}, onGPU, saddle, tacho.LDL},
	{"ldl, gpu, complex symmetric", tacho.Options{Pivoting: tacho.Pivoting{Threshold: 0.1}}, onGPU, plainSymmetric, tacho.LDL},
	{"lu, gpu", tacho.Options{}, onGPU, filled, tacho.LU},
}

// on calls body with the row's options, for as long as its back end lasts.
func (r row) on(t *testing.T, body func(*tacho.Options)) {
	o := r.options
	with := func(b engine.Backend) {
		o.Backend = (*tacho.Backend)(sealed.New(b))
		body(&o)
	}
	switch r.place {
	case onCPU:
		body(&o)
	case onGPU:
		with((&gpu.Device{Tuning: rounds.Tuning{SideStreams: 4, ProductFlops: 2e5, SegmentFlops: 1e7, SegmentOps: 40}}).Backend())
	case onRanks:
		check(t, messagetest.Run(3, func(n message.Network) error {
			_, err := ranks.Run(t.Context(), n, "goroutines", func(w *ranks.World) error {
				with(w.Backend())
				return nil
			})
			return err
		}))
	}
}

func TestEveryFactorKeepsTheContract(t *testing.T) {
	for _, r := range rows {
		keeps[float32](t, r)
		keeps[float64](t, r)
		keeps[complex64](t, r)
		keeps[complex128](t, r)
	}
}

// A contract is one factor under test. Its clauses report with Errorf alone, since a rank is not the test's goroutine.
type contract[T crs.Scalar] struct {
	*testing.T
	row
	o   *tacho.Options
	rng *rand.Rand
	a   *crs.Matrix[T]
	f   *tacho.Factor[T]
}

func keeps[T crs.Scalar](t *testing.T, r row) {
	t.Run(fmt.Sprintf("%s, %T", r.name, T(0)), func(t *testing.T) {
		r.on(t, func(o *tacho.Options) {
			c := &contract[T]{T: t, row: r, o: o, rng: seeded(1)}
			c.a = c.matrix()
			var err error
			switch c.f, err = tacho.Factorize(t.Context(), c.a, o); {
			case o.Mixed && scalar.IsSingle[T]():
				fails[*tacho.OptionError](t, err)
			case check(t, err):
				for _, clause := range []func(){c.solves, c.summarizes, c.refusesBadVectors, c.sharesSolves, c.ignoresThreads, c.saves, c.paysForRows, c.refactorizes, c.recovers, c.listsPhases, c.closes} {
					clause()
				}
			}
		})
	})
}

func (c *contract[T]) matrix() *crs.Matrix[T] {
	n, edges := testmatrix.Grid(9, 8)
	switch c.shape {
	case saddle:
		return testmatrix.KKT[T](c.rng, n, edges, 3)
	case plainSymmetric:
		return testmatrix.Symmetric[T](c.rng, n, edges, 0.1)
	case thin:
		return testmatrix.General[T](c.rng, n, append(edges, reversed(edges[:100])...))
	case filled:
		n, edges = testmatrix.Random(seeded(3), 90, 3000)
		a := testmatrix.Definite[T](c.rng, n, edges)
		for p := range a.Values() {
			a.Values()[p] *= scalar.FromReal[T](1 + c.rng.Float64()/4)
		}
		return a
	}
	return testmatrix.Definite[T](c.rng, n, edges)
}

func (c *contract[T]) size() int {
	n, _ := c.a.Dims()
	return n
}

// recovered checks that a solve with op(A) gives back the X from which B was made.
func (c *contract[T]) recovered(what string, op *crs.Matrix[T], solve func(ctx context.Context, x, b crs.Dense[T]) error) {
	want := vectors.Clone(testmatrix.Dense[T](c.rng, c.size(), 3))
	b, x := times(op, want), testmatrix.Dense[T](c.rng, c.size(), 3)
	kept := slices.Clone(b.Data)
	if check(c.T, solve(c.Context(), x, b)); !slices.Equal(kept, b.Data) {
		c.Errorf("%s changes b", what)
	}
	check(c.T, solve(c.Context(), b, b))
	if e := vectors.LargestDifference(b.Data, want.Data); !(e < 2000*scalar.Roundoff[T]()) || !slices.Equal(vectors.Clone(x).Data, b.Data) {
		c.Errorf("%s has an error of %g, or another result in place", what, e)
	}
}

func (c *contract[T]) solves() {
	c.recovered("the solve", c.a, c.f.SolveMany)
	c.recovered("the adjoint solve", c.a.ConjTranspose(), c.f.SolveAdjoint)
	c.recovered("the transposed solve", c.a.Transpose(), c.f.SolveTransposed)
}

func (c *contract[T]) summarizes() {
	s, err := c.f.Summary()
	check(c.T, err)
	logDet, negative, condition := spectrum(c.a)
	tolerance := 1e-10
	if c.o.Mixed || scalar.IsSingle[T]() {
		tolerance = 1e-3
	}
	inertia := factor.Inertia{Positive: s.Rows - negative, Negative: negative}
	if c.method == tacho.LU || c.shape == plainSymmetric && scalar.IsComplex[T]() {
		inertia = factor.Inertia{}
	}
	if s.Method != c.method || s.Reason == "" || s.Rows != c.size() || s.Inertia != inertia ||
		!(math.Abs(s.LogDet-logDet) < tolerance) || len(s.Warnings) > 0 || (s.Precision == "mixed") != c.o.Mixed {
		c.Errorf("the summary is %+v, with %d negative eigenvalues and a log-determinant of %v", s, negative, logDet)
	}
	if got, err := c.f.Condition(c.Context()); err != nil || got < condition/3 || got > 1.01*condition {
		c.Errorf("the condition is %v, %v; want about %v", got, err, condition)
	}
}

func (c *contract[T]) refusesBadVectors() {
	x, b := make([]T, c.size()), make([]T, c.size())
	fails[*crs.ShapeError](c.T, c.f.Solve(x, b[1:]))
	fails[*crs.ShapeError](c.T, c.f.Solve(x[1:], b))
	b[5] = scalar.FromReal[T](math.NaN())
	fails[*crs.NotFiniteError](c.T, c.f.Solve(x, b))
}

// solution is that of a fixed right-hand side.
func (c *contract[T]) solution(f *tacho.Factor[T]) []T {
	x := vectors.Clone(testmatrix.Dense[T](seeded(2), c.size(), 1)).Data
	check(c.T, f.Solve(x, x))
	return x
}

func (c *contract[T]) agrees(what string, f *tacho.Factor[T]) {
	if !slices.Equal(c.solution(f), c.solution(c.f)) {
		c.Errorf("%s gives other bits", what)
	}
}

func (c *contract[T]) sharesSolves() {
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() { c.agrees("a solve beside others", c.f) })
	}
	group.Go(func() { check(c.T, c.f.Refactorize(c.Context(), c.a)) })
	group.Wait()
}

func (c *contract[T]) ignoresThreads() {
	for _, threads := range []int{1, 5} {
		o := *c.o
		o.Threads = threads
		if f, err := tacho.Factorize(c.Context(), c.a, &o); check(c.T, err) {
			c.agrees(fmt.Sprint(threads, " threads"), f)
			check(c.T, f.Close())
		}
	}
}

func (c *contract[T]) saves() {
	var file bytes.Buffer
	if err := c.f.Save(c.Context(), &file); c.place != onCPU {
		wraps(c.T, err, errors.ErrUnsupported)
	} else if f, err := tacho.Load[T](c.Context(), &file, nil); check(c.T, err) {
		c.agrees("the saved factor", f)
		other := c.matrix()
		if c.o.Triangle != 0 {
			return // it holds that triangle alone
		}
		if check(c.T, f.Refactorize(c.Context(), other)) {
			c.recovered("the refactorized saved factor", other, f.SolveMany)
		}
	}
}

func (c *contract[T]) refactorizes() {
	c.rng = seeded(4) // so that every place gets the same matrix, whatever it has drawn so far
	c.a = c.matrix()
	check(c.T, c.f.Refactorize(c.Context(), c.a))
	c.solves()
	moved, err := c.a.Permute(c.rng.Perm(c.size()))
	check(c.T, err)
	fails[*factor.PatternError](c.T, c.f.Refactorize(c.Context(), moved))
	c.recovered("the solve after a refusal", c.a, c.f.SolveMany)
}

func (c *contract[T]) recovers() {
	bad, _ := c.a.WithValues(slices.Clone(c.a.Values()))
	bad.Values()[0] = scalar.FromReal[T](math.Inf(1))
	fails[*crs.NotFiniteError](c.T, c.f.Refactorize(c.Context(), bad))
	cancelled, cancel := context.WithCancel(c.Context())
	cancel()
	wraps(c.T, c.f.Refactorize(cancelled, c.a), context.Canceled)
	x := make([]T, c.size())
	wraps(c.T, c.f.Solve(x, x), factor.ErrNotFactored)
	check(c.T, c.f.Refactorize(c.Context(), c.a))
	c.recovered("the solve after a failure", c.a, c.f.SolveMany)
}

func (c *contract[T]) listsPhases() {
	var names []string
	model := perftest.Model("go", 2)
	for _, p := range c.f.Phases() {
		names = append(names, p.Name)
		if efficiency, err := p.Efficiency(model); c.place == onGPU && err != nil {
			wraps(c.T, err, perf.ErrEmptyTable)
		} else if !(efficiency > 0) || math.IsInf(efficiency, 0) {
			c.Errorf("%+v has an efficiency of %v, %v", p, efficiency, err)
		}
	}
	if got := strings.Join(names, " "); !strings.HasPrefix(got, "order symbolic factor refactor solve") {
		c.Errorf("the phases are %s", got)
	}
}

func (c *contract[T]) closes() {
	check(c.T, errors.Join(c.f.Close(), c.f.Close()))
	x := make([]T, c.size())
	wraps(c.T, c.f.Solve(x, x), factor.ErrClosed)
	wraps(c.T, c.f.Refactorize(c.Context(), c.a), factor.ErrClosed)
	_, err := c.f.Summary()
	wraps(c.T, err, factor.ErrClosed)
}
