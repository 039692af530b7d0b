package cholesky

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/factorfile"
	"github.com/tacho-solver/tacho/internal/indefinite"
	"github.com/tacho-solver/tacho/internal/mixed"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/ordering"
)

// A Saved is a factor of any kind that was read from a file, with its matrix. It solves as the factor that was saved
// did, and to the same bits on the same build and kind of CPU. Its methods are safe for concurrent use.
type Saved[T crs.Scalar] struct {
	system   refine.System[T]
	threads  int
	factor   restored[T]
	fallback func() string // nil unless the precision is mixed
}

// restored is what a [Saved] needs of its factor.
type restored[T crs.Scalar] interface {
	mixed.Factor[T]
	indefiniteFacts
}

// A FormatError reports a file that is no saved factor, or is cut off, damaged, not valid, or too new.
type FormatError struct {
	// Reason says which, for people.
	Reason string
	// NewerVersion says that a later release wrote the file.
	NewerVersion bool
}

func (e *FormatError) Error() string { return e.Reason }

// A TypeError reports a saved factor of another type than the one asked for.
type TypeError struct {
	// Saved and Asked are "float32", "float64", "complex64" or "complex128".
	Saved, Asked string
}

func (e *TypeError) Error() string {
	return fmt.Sprintf("the saved factor is of a %s matrix, and was loaded as %s", e.Saved, e.Asked)
}

// LoadFile is [Load] for a path.
func LoadFile[T crs.Scalar](ctx context.Context, path string, opts ...Option) (*Saved[T], error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, err := Load[T](ctx, file, opts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Load reads the factor that takes the rest of r. T is the type of its matrix. An [io.ReaderAt] that can seek, such as
// a file, is read in parallel and in place; anything else is first copied to memory.
//
// It gives a [*FormatError], a [*TypeError], or a [*crs.LimitError] under [WithMaxMemory].
func Load[T crs.Scalar](ctx context.Context, r io.Reader, opts ...Option) (*Saved[T], error) {
	c := configure(opts)
	file, err := factorfile.Open(r, c.loadLimit)
	s := &Saved[T]{threads: c.threads}
	switch asked := factorfile.TypeOf[T](); {
	case err != nil:
	case file.MatrixType != asked:
		err = &TypeError{Saved: file.MatrixType.String(), Asked: asked.String()}
	case !file.IsMixed():
		var solver *supernodal.Solver[T]
		s.system, solver, err = factorfile.Read[T, T](ctx, file, c.threads, c.loadLimit)
		s.factor = restore(file, s.system, solver, c.threads)
	case asked == factorfile.Float64:
		err = loadMixed[float64, float32](ctx, any(s).(*Saved[float64]), file, c)
	default:
		err = loadMixed[complex128, complex64](ctx, any(s).(*Saved[complex128]), file, c)
	}
	if bad, ok := errors.AsType[*factorfile.Error](err); ok {
		return nil, &FormatError{Reason: bad.Reason, NewerVersion: bad.Newer}
	} else if err != nil {
		return nil, err
	}
	return s, nil
}

func (c *config) loadLimit(bytes int64) error { return c.checkMemory("the saved factor", bytes) }

// restore returns a factor that has no analysis, and so cannot be factored again.
func restore[S crs.Scalar](file *factorfile.File, system refine.System[S], solver *supernodal.Solver[S], threads int) restored[S] {
	if file.IsLDL() {
		return &LDL[S]{threads: threads, system: system, solver: solver, outcome: indefinite.Outcome{Delays: int(file.Delays), Replaced: int(file.Replaced)}}
	}
	return &Factor[S]{threads: threads, system: system, solver: solver}
}

// loadMixed starts a mixed solver on the saved factor. If that falls back, it factors in the saved order.
func loadMixed[T mixed.Double, S crs.Scalar](ctx context.Context, s *Saved[T], file *factorfile.File, c *config) error {
	system, solver, err := factorfile.Read[T, S](ctx, file, c.threads, c.loadLimit)
	if err != nil {
		return err
	}
	perm, isLDL := solver.Perm, file.IsLDL()
	method := mixed.Method[T, indefiniteFacts]{Doubt: func(indefiniteFacts) string { return "" }, NotFactored: ErrNotFactored}
	method.Double = func(ctx context.Context, a *crs.Matrix[T]) (mixed.Factor[T], indefiniteFacts, error) {
		opts := []Option{WithThreads(c.threads), WithMaxMemory(c.maxMemory), WithTriangle(system.Triangle), WithOrderOptions(ordering.WithPermutation(widen(perm)))}
		if isLDL {
			return buildIndefinite[T](opts)(ctx, a)
		}
		f, err := Factorize(ctx, a, opts...)
		return f, f, err
	}
	var single mixed.Build[S, indefiniteFacts] = func(_ context.Context, a *crs.Matrix[S]) (mixed.Factor[S], indefiniteFacts, error) {
		f := restore(file, refine.System[S]{Matrix: a, Triangle: system.Triangle}, solver, c.threads)
		solver, file = nil, nil // so that a fall back frees them
		return f, f, nil
	}
	method.Real, _ = any(single).(mixed.Build[float32, indefiniteFacts])
	method.Complex, _ = any(single).(mixed.Build[complex64, indefiniteFacts])
	steps := mixed.DefaultSteps
	if c.refinementSteps != nil {
		steps = *c.refinementSteps
	}
	m := new(MixedLDL[T])
	m.solver, err = mixed.New(ctx, method, system, steps, c.threads)
	s.system, s.factor, s.fallback = system, m, m.Fallback
	return err
}

func (f *Factor[T]) summary() (s indefiniteSummary, err error) {
	if s.logDet, err = f.LogDet(); err != nil {
		return s, err
	}
	s.inertia.Positive, s.pivoting.Stored = len(f.solver.Perm), int64(f.solver.Entries())
	s.least, err = f.SmallestPivot()
	return s, err
}

// Matrix returns the matrix, which must not be changed, and the triangle that stands for it, or zero if it is whole.
func (s *Saved[T]) Matrix() (*crs.Matrix[T], crs.Triangle) { return s.system.Matrix, s.system.Triangle }

// Solve is [Factor.Solve]. In mixed precision it refines, and may fall back, as a [Mixed] does.
func (s *Saved[T]) Solve(x, b []T) error {
	return s.SolveMany(context.Background(), refine.Vector(x), refine.Vector(b))
}

// SolveMany is [Saved.Solve] for each column of B.
func (s *Saved[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return s.factor.SolveMany(ctx, x, b)
}

func (s *Saved[T]) solveInPlace(ctx context.Context, r crs.Dense[T]) error {
	return s.SolveMany(ctx, r, r)
}

// Refine is [Factor.Refine].
func (s *Saved[T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (Refinement, error) {
	return refineChecked(ctx, s.system, s.solveInPlace, x, b, maxSteps, s.threads)
}

// Condition is [Factor.Condition].
func (s *Saved[T]) Condition(ctx context.Context) (float64, error) {
	return condition(ctx, s.system, s.solveInPlace)
}

// Fallback returns the reason for which a factor in mixed precision has been replaced since it was loaded, or "".
func (s *Saved[T]) Fallback() string {
	if s.fallback == nil {
		return ""
	}
	return s.fallback()
}

// Inertia is [LDL.Inertia].
func (s *Saved[T]) Inertia() (Inertia, error) {
	summary, err := s.factor.summary()
	return summary.inertia, err
}

// LogDet is [LDL.LogDet].
func (s *Saved[T]) LogDet() (logDet float64, sign int, err error) {
	summary, err := s.factor.summary()
	return summary.logDet, summary.sign(), err
}

// SmallestPivot is [Factor.SmallestPivot] or [LDL.SmallestPivot].
func (s *Saved[T]) SmallestPivot() (Pivot, error) {
	summary, err := s.factor.summary()
	n, _ := s.system.Matrix.Dims()
	summary.least.Tiny = err == nil && summary.least.Ratio < tinyRatio[T](n)
	return summary.least, err
}

// Pivoting is [LDL.Pivoting]. A Cholesky factor has only its Stored.
func (s *Saved[T]) Pivoting() (Pivoting, error) {
	summary, err := s.factor.summary()
	return summary.pivoting, err
}
