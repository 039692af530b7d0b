package tacho

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/trisolve"
)

// A Factor is a factorization by any method, in any precision, on any back end. It is safe for concurrent use: solves run
// side by side, and a refactorization waits for them. What its method cannot do wraps [errors.ErrUnsupported].
//
// It keeps a reference to its matrix, against which solutions are checked. So the values must stay as they are until
// they are passed to [Factor.Refactorize].
type Factor[T crs.Scalar] opaqueFactor[T]

type opaqueFactor[T crs.Scalar] = sealed.Box[method.Handle[T]]

func newFactor[T crs.Scalar](c *method.Config, o *Options) *Factor[T] {
	f := new(Factor[T])
	c.Log, f.open().Refines = &f.open().Record, o == nil || o.Refinement != NoRefinement
	f.open().Projects = c.Semidefinite
	return f
}

func (f *Factor[T]) open() *method.Handle[T] { return (*opaqueFactor[T])(f).Open() }

// Solve sets x = inv(A) b, or the least-squares solution, and refines it while the error calls for that. The two may overlap.
//
// A right-hand side that is not finite gives a [*crs.NotFiniteError], and a solution that overflows gives [factor.ErrOverflow].
// A solution that fails its check is stored, and gives a [*factor.AccuracyError]. In mixed precision a solve may fall back,
// and so give any error of a factorization.
//
// A matrix that is singular to rounding gives a solution all the same, as inverse iteration wants: ask [Factor.Summary].
// With Semidefinite, a b outside the matrix's range gives a [*factor.InconsistentError].
func (f *Factor[T]) Solve(x, b []T) error {
	return f.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is [Factor.Solve] for each column of B. It is much faster than one column at a time.
// With it, [cholesky.SolveTo], [cholesky.SolveVecTo] and [cholesky.PreconSolve] take this factor and gonum's types.
func (f *Factor[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return f.solve(ctx, x, b, engine.Plain)
}

// SolveTransposed is [Factor.SolveMany] with the transpose of A.
func (f *Factor[T]) SolveTransposed(ctx context.Context, x, b crs.Dense[T]) error {
	return f.solve(ctx, x, b, engine.Transposed)
}

// SolveAdjoint is [Factor.SolveMany] with the conjugate transpose of A.
func (f *Factor[T]) SolveAdjoint(ctx context.Context, x, b crs.Dense[T]) error {
	return f.solve(ctx, x, b, engine.Adjoint)
}

func (f *Factor[T]) solve(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	h := f.open()
	if !h.Refines {
		return h.Solve(ctx, x, b, op)
	}
	if h.Projects && cmp.Or(x.Validate(), b.Validate()) == nil && vectors.Overlap(x, b) {
		b = vectors.Clone(b)
	}
	r, err := h.SolveRefined(ctx, x, b, op, h.Steps)
	if err == nil && h.Projects {
		err = h.CheckRange(ctx, x, b, op)
	}
	if err != nil {
		return err
	}
	_, err = h.Judge(ctx, r, true)
	return err
}

// Refine measures a solution X of A X = B, and improves it by at most maxSteps of iterative refinement: while the error
// is over 100 units of roundoff and still falling. With zero steps it only measures. X and B must not overlap.
func (f *Factor[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (factor.Refinement, error) {
	return f.open().Refine(ctx, x, b, engine.Plain, maxSteps)
}

// Condition estimates the condition number |A| |inv(A)| in the 1-norm, in about five solves. The estimate is a lower
// bound, nearly always within a factor of two. It is +Inf if it overflows.
func (f *Factor[T]) Condition(ctx context.Context) (float64, error) { return f.open().Condition(ctx) }

// Refactorize factors a matrix of the same pattern, in the same storage. If the method was chosen and Cholesky fails on
// these values, the factor becomes LDL', for good. LDL' keeps the last pivots where they pass the same test as new ones,
// so its last bits depend on the earlier matrices.
//
// After [Factor.Update] it takes the pattern of [Factor.Matrix], or the one from before the changes.
// Another pattern gives a [*factor.PatternError], and leaves the factor as it was. So does a matrix that fails the check of
// symmetry, which also finds entries that are not finite, unless its values have overwritten the last matrix's. After any
// other failure, or a cancellation, the factor gives [factor.ErrNotFactored] until a later factorization succeeds.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	return f.open().Refactorize(ctx, a)
}

// Summary tells the method and why it was taken, the determinant, the inertia, and any reason to distrust a solution.
// The first call after a factorization takes a solve or two, which tell whether the matrix is singular to rounding.
// In mixed precision those may fall back.
func (f *Factor[T]) Summary() (factor.Summary, error) { return f.open().Summary(context.Background()) }

// NullSpace returns an orthonormal basis of the null space of A, as the columns of a new matrix. It takes a factor with the option
// Semidefinite, or one for least squares that has no more columns than rows.
func (f *Factor[T]) NullSpace() (crs.Dense[T], error) {
	return engine.Use(&f.open().Factor.Factor, "only a semidefinite factor, or one for least squares, looks for a null space", engine.Deficient[T].NullSpace)
}

// Triangles returns the solves with G and G' alone, where A = G'G, which sample from a Gaussian and whiten a residual.
// They follow the factor through refactorizations. It takes a Cholesky factor in this process's memory, without Mixed or
// Semidefinite.
func (f *Factor[T]) Triangles() (*trisolve.Supernodal[T], error) {
	cycle := &f.open().Factor.Factor
	return definite.Use(cycle, func(definite.Triangular[T]) (*trisolve.Supernodal[T], error) {
		return (*trisolve.Supernodal[T])(definite.Sweeper(cycle)), nil
	})
}

// SelectedInverse computes the entries of inv(A) on the pattern of the factor, which includes that of A, in two to three
// times the time of a factorization. It takes the factors that [Factor.Triangles] does.
func (f *Factor[T]) SelectedInverse(ctx context.Context) (*cholesky.SelectedInverse[T], error) {
	z, err := f.open().SelectInverse(ctx)
	return (*cholesky.SelectedInverse[T])(z), err
}

// Save writes a factor on the CPU, and its matrix, for [Load] on any machine, in this release and every later one.
// Least-squares and semidefinite factors cannot be saved. [cholesky.SaveFile] writes to a file, whole or not at all.
func (f *Factor[T]) Save(ctx context.Context, w io.Writer) error { return f.open().Save(ctx, w) }

// Close frees the factor, after which it gives [factor.ErrClosed]. One on a back end must be closed, and one with
// a scratch file should be.
func (f *Factor[T]) Close() error { return f.open().Close() }

// Phases returns the latest run of each phase so far, in the order read (of a factor that was loaded), order, symbolic,
// factor, refactor, update, downdate, inverse, solve, check and transfer (on a GPU).
func (f *Factor[T]) Phases() []Phase { return phasesOf(f.open().Laps(), f.open().Threads) }

// A Phase is a timed part of the way from a matrix to a solution.
type Phase struct {
	Name    string
	Seconds float64
	// Work is what no method could avoid, counted from the input.
	Work perf.Work

	counted engine.Work
	threads int
}

func phasesOf(laps []engine.Lap, threads int) []Phase {
	phases := make([]Phase, len(laps))
	for i, lap := range laps {
		work := lap.Work()
		phases[i] = Phase{lap.Phase.String(), lap.Elapsed.Seconds(), work.Count, work, threads}
	}
	return phases
}

// Bound returns the least time that a model, such as that of [perf.Load], allows the phase. On a GPU the model needs its
// Device, and under MPI its PingPong stands for the network. A scratch file counts only after [MeasureDisk].
func (p Phase) Bound(m *perf.Model) (perf.Bound, error) {
	return p.work().Bound(m)
}

// work has the detail of what was counted, unless the caller has changed that.
func (p Phase) work() engine.Work {
	if p.Work.Flops != p.counted.Count.Flops || p.Work.Bytes() != p.counted.Count.Bytes() {
		p.counted.Detail = nil
	}
	p.counted.Count = p.Work
	return p.counted
}

// Expected returns the time that the work which the phase really did should take on the machine of a model, such as that
// of [LoadModel]. A model without the tables of tacho's routines gives too little. On a GPU or under MPI it is the bound.
func (p Phase) Expected(m *perf.Model) (float64, error) { return p.work().Expected(m, p.threads) }

// Efficiency returns the bound over the measured time.
func (p Phase) Efficiency(m *perf.Model) (float64, error) {
	bound, err := p.Bound(m)
	return bound.Seconds / p.Seconds, err
}

// Advice says what would make the latest run of each phase faster on the machine of a model from [LoadModel], and by how
// much. A good run gets none. Earlier factors of the program show whether an analysis could have been reused.
//
// It asks for the [Factor.Summary], and may try the default ordering if the factor has another that looks poor.
func (f *Factor[T]) Advice(ctx context.Context, m *perf.Model, earlier ...*Factor[T]) ([]factor.Advice, error) {
	h := f.open()
	summary, err := h.Summary(ctx)
	if err != nil {
		return nil, err
	}
	run, columns := advice.Run{Threads: h.Threads}, 1
	for _, lap := range h.Laps() {
		work := lap.Work()
		if _, err := work.Expected(m, h.Threads); err != nil {
			return nil, err
		}
		if columns = max(columns, lap.Columns); work.Elsewhere == nil {
			run.Phases = append(run.Phases, advice.Phase{Kind: lap.Phase, Seconds: lap.Elapsed.Seconds(), Effort: work.Effort()})
		} else {
			run.Remote = append(run.Remote, advice.Phase{Kind: lap.Phase, Seconds: lap.Elapsed.Seconds()})
		}
	}
	if run.Survey, err = advice.Take(ctx, h, summary, columns, true); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(earlier, func(e *Factor[T]) bool { return e != nil && h.IsTwinOf(&e.open().Factor) }) {
		run.Twin = "an earlier factor"
	}
	run.Kernel, err = kernel.Selected()
	return advice.Give(run, m), err
}
