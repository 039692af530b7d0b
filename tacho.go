// Package tacho solves sparse linear systems by direct methods, and times every phase against a model of the machine.
//
//	f, err := tacho.Factorize(ctx, a, nil) // looks at a, and picks the method
//	err = f.Solve(x, b)                    // refined when the error calls for it
//	for _, p := range f.Phases() { ... }   // time and work; bound and efficiency under a perf.Model
//
// It takes any matrix, in four scalar types; ' is the conjugate transpose.
// For one input, build and kind of CPU, every result is the same to the bit on any number of threads.
// Its errors and results are those of packages [factor] and [crs]. Package report writes a factor's JSON line and page.
package tacho

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/reference"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/perf"
)

// An Analysis is the ordering and the structure of the factor of one pattern.
// It is immutable, and may be shared by goroutines, and by Cholesky, LDL' and LU factors of any type. One for LU serves only LU.
// Without the values it can match no large entries, so LU may have to pivot more on it than on its own.
type Analysis opaqueAnalysis

type opaqueAnalysis = sealed.Box[method.Analysis]

func (a *Analysis) open() *method.Analysis { return (*opaqueAnalysis)(a).Open() }

// Analyze orders a square pattern and finds the structure of its factor.
// Of the options it takes Method, Triangle, Ordering, Changing and Threads.
func Analyze(ctx context.Context, p *crs.Pattern, o *Options) (*Analysis, error) {
	c, err := o.config("an analysis", optMethod|optTriangle|optOrdering|optChanging)
	if err == nil {
		err = checkChanging(&c, p)
	}
	if err != nil {
		return nil, err
	}
	a := new(Analysis)
	c.Log, a.open().Threads = &a.open().Log, c.ThreadLimits().Threads
	if a.open().Structures, err = c.AnalyzePattern(ctx, p); err != nil {
		return nil, err
	}
	return a, nil
}

// Counts returns the entries of the factor, with its diagonal, and the sum of its squared column counts: the operations
// of a real factorization. Pivoting may add to both.
func (a *Analysis) Counts() (nnz int64, flops float64) { return a.open().Counts() }

// Permutation returns P: entry k is the row of A that is eliminated k-th, unless pivoting moves it.
func (a *Analysis) Permutation() []int { return graph.Widen(a.open().Rows()) }

// Phases returns order and symbolic, which a factor on this analysis leaves out.
func (a *Analysis) Phases() []Phase { return phasesOf(a.open().Log.Laps(), a.open().Threads) }

// Factorize orders, analyzes and factors a matrix. Unless the options name a method, it takes Cholesky for a Hermitian
// matrix with a positive diagonal, LDL' for another Hermitian or a complex symmetric one or if a pivot fails, LU for any
// other square one, and least squares for the rest. [Factor.Summary] says which, and why.
//
// A matrix that it cannot factor gives a [*crs.NotSquareError], [*crs.NotSymmetricError], [*crs.NotFiniteError],
// [*factor.SingularError] or [*factor.NotPositiveDefiniteError]. One that is too large gives a [*crs.LimitError],
// before the memory is allocated.
func Factorize[T crs.Scalar](ctx context.Context, a *crs.Matrix[T], o *Options) (*Factor[T], error) {
	c, err := o.config("a factorization", optAll)
	if err == nil {
		err = checkChanging(&c, a.Pattern())
	}
	if err != nil {
		return nil, err
	}
	if c.Mixed && scalar.IsSingle[T]() {
		return nil, &OptionError{Field: "Mixed", Reason: "it refines to double precision, and the matrix is in single"}
	}
	f := newFactor[T](&c, o)
	if err := f.open().Factorize(ctx, a, &c); err != nil {
		return nil, withAnalysis(err, method.Structures{Structure: f.open().Analysis, General: f.open().General}, a.Pattern())
	}
	return f, nil
}

// An analyzedError is that of a factorization whose analysis succeeded.
type analyzedError struct {
	error
	analysis *Analysis
}

func (e *analyzedError) Unwrap() error { return e.error }

func withAnalysis(err error, s method.Structures, p *crs.Pattern) error {
	if s.Pattern() == nil || !s.Pattern().Equal(p) {
		return err
	}
	if s.General != nil { // the retry has other values
		s.General = s.General.Unscaled()
	}
	a := new(Analysis)
	a.open().Structures = s
	return &analyzedError{err, a}
}

// AnalysisOf returns the analysis that a failed [Factorize] had finished, or nil. A retry with other values, or with a
// shift, can pass it as the option Analysis, and so skip the ordering.
func AnalysisOf(err error) *Analysis {
	if e, ok := errors.AsType[*analyzedError](err); ok {
		return e.analysis
	}
	return nil
}

// Load reads a saved factor, which takes the rest of r. T is the type of its matrix. An [io.ReaderAt] that can seek, such
// as a file, is read in parallel and in place; anything else is first copied to memory. The factor solves to the same bits
// as the one that was saved, on the same build and kind of CPU. A refactorization keeps its method and its order.
//
// Of the options it takes Refinement, Threads, MaxMemory and ScratchDir. It gives a [*factor.FormatError] or a [*factor.TypeError].
func Load[T crs.Scalar](ctx context.Context, r io.Reader, o *Options) (*Factor[T], error) {
	c, err := o.config("a saved factor", optRefinement|optMaxMemory|optScratchDir)
	if err != nil {
		return nil, err
	}
	f := newFactor[T](&c, o)
	if err := f.open().Load(ctx, r, &c); err != nil {
		return nil, err
	}
	return f, nil
}

// A Report tells how [Solve] went.
type Report struct {
	factor.Summary
	factor.Refinement
	Phases []Phase

	_ struct{}
}

// Solve sets X = inv(A) B in one call. It is [Factorize], [Factor.SolveMany] and [Factor.Summary], and has their errors.
// A matrix that is singular to rounding is no error, so look at the report's Warnings.
func Solve[T crs.Scalar](ctx context.Context, x, b crs.Dense[T], a *crs.Matrix[T], o *Options) (r Report, err error) {
	if a.Pattern() != nil {
		rows, cols := a.Dims()
		if err := vectors.CheckShapes(rows, cols, x, b); err != nil && (rows == cols || o == nil || o.Method == "" || o.Method == LeastSquares) {
			return r, err
		}
	}
	f, err := Factorize(ctx, a, o)
	if err != nil {
		return r, err
	}
	h := f.open()
	if vectors.Overlap(x, b) {
		b = vectors.Clone(b)
	}
	if r.Refinement, err = h.SolveRefined(ctx, x, b, engine.Plain, h.Steps); err == nil {
		r.Summary, err = h.Summary(ctx)
	}
	if err == nil {
		var warnings []factor.Warning
		warnings, err = h.Verdict(ctx, r.Refinement, x, b)
		r.Warnings, r.Phases = append(r.Warnings, warnings...), f.Phases()
	}
	return r, cmp.Or(err, f.Close())
}

// LoadModel is [perf.Load], and also has the costs of tacho's own routines, which expected times and advice need.
// Unless they are in the user's cache folder it measures them, which takes up to two seconds in all.
func LoadModel(ctx context.Context, threads int) (*perf.Model, error) {
	return reference.Load(ctx, threads)
}

// MeasureDisk sets a model's DiskRead and DiskWrite to the times of the disk that holds dir. Without them, the bound and the
// expected time of a phase leave out its scratch file. It takes 64 MiB there for a moment.
func MeasureDisk(ctx context.Context, m *perf.Model, dir string) error {
	reads, writes, err := scratch.Measure(ctx, dir)
	if err == nil {
		m.DiskRead, m.DiskWrite = reads, writes
	}
	return err
}
