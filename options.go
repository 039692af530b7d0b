package tacho

import (
	"cmp"
	"math"
	"strconv"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/ordering"
)

// The methods, for [Options]. The zero value chooses.
const (
	Cholesky     = factor.Cholesky
	LDL          = factor.LDL
	LU           = factor.LU
	LeastSquares = factor.LeastSquares
)

// Options change how a matrix is factored. Nil and the zero value are the defaults.
// A field that does not apply is an [*OptionError]. Later releases may add fields.
type Options struct {
	// Method is [Cholesky], [LDL], [LU] or [LeastSquares]. By default [Factorize] chooses.
	Method factor.Method
	// Triangle lets one triangle stand for the Hermitian matrix, and ignores the other.
	// Without it the matrix holds both, and each Cholesky or LDL' factorization checks that they agree.
	// LU takes a whole matrix, which [crs.Matrix.Hermitian] makes of a triangle.
	Triangle crs.Triangle
	// Analysis, from [Analyze] of the matrix's pattern, spares the ordering. It decides the triangle and the ordering.
	Analysis *Analysis
	// Ordering passes options to [ordering.Order], such as a method, a permutation or the number of factorizations to come.
	Ordering []ordering.Option
	// Changing are rows that will be passed to [Factor.RefactorizeRows]. They are ordered last, so that little depends on them.
	Changing []int
	Pivoting Pivoting
	// Semidefinite lets a Hermitian matrix be singular, definite or not. The summary then has its rank, and a solve gives
	// the shortest solution of a consistent system. It takes two factorizations, and about four solves for each null vector.
	Semidefinite bool
	// Fit is for least squares. Each factorization reads it, so it may be changed before one.
	Fit *Fit
	// Mixed factors in single precision, in half the memory and time, and refines each solve to double accuracy.
	// When that cannot work the factor becomes a double one, for good, and the summary says why.
	Mixed bool
	// Refinement is the most steps of refinement that a solve takes. The default is 20, or 30 in mixed precision.
	// [NoRefinement] turns it off.
	Refinement int
	// Backend is a GPU or an MPI job, from packages cuda and cluster. Nil is this process's threads.
	Backend *Backend
	// Threads is the most that each call uses. The default is GOMAXPROCS. No result depends on it.
	Threads int
	// MaxMemory refuses a factor that needs more bytes. The default is the memory available.
	MaxMemory int64
	// ScratchDir takes a factor that does not fit under MaxMemory, in a file that has no name, and vanishes with the factor.
	// The results have the same bits. Such a factor solves one call at a time, and has no updates, triangles or inverse.
	ScratchDir string

	_ struct{}
}

// NoRefinement, as the option Refinement, has a solve neither refine nor check its solution, and so never read the matrix.
// Mixed precision then falls back at once.
const NoRefinement = -1

// Pivoting changes how LDL' and LU find their pivots.
type Pivoting struct {
	// Threshold u keeps the entries of the scaled factor under 1/u, for u up to 0.5. The default is 0.01.
	// A larger one is more stable, and delays more pivots.
	Threshold float64
	// Signs, 1 or -1 for each row, have A + Regularization * diag(Signs) factored in the order of the analysis, without
	// pivoting. That suits [H B'; B -C], where H and C are positive semidefinite. A pivot that has not its sign, or is
	// under half the regularization, is replaced, with a warning; with no regularization it gives a
	// [*factor.NotQuasiDefiniteError].
	Signs          []int
	Regularization float64
	// Shift and Floor keep the normal equations of an interior-point method factoring. With either, A + Shift I is factored
	// as U'DU in the order of the analysis, and a pivot under Floor times about its diagonal entry takes its row out: that
	// unknown becomes zero, with a warning. The floor is 1e-15 unless given; 1e-14 is usual. Solutions are refined against A itself.
	Shift, Floor float64

	_ struct{}
}

// A Fit has least squares minimize the sum of Weights[i] |b - Ax|_i^2, plus Damping^2 |x|^2. Nil weights are all 1.
type Fit struct {
	Weights []float64
	Damping float64

	_ struct{}
}

// A Backend is a place to factor other than this process's threads. It comes from a cuda.Device or a cluster.World.
type Backend opaqueBackend

type opaqueBackend = sealed.Box[engine.Backend]

// An OptionError names a field of [Options] that is out of range, or does not apply.
type OptionError struct {
	Field, Reason string

	_ struct{}
}

func (e *OptionError) Error() string { return "the option " + e.Field + ": " + e.Reason }

// A fieldSet has a bit for each field that not every call takes, in the order of fieldNames.
type fieldSet uint

var fieldNames = [...]string{"Method", "Triangle", "Ordering", "Changing", "Refinement", "MaxMemory", "ScratchDir", "Analysis", "Pivoting", "Mixed", "Backend", "Semidefinite", "Fit"}

const (
	optMethod fieldSet = 1 << iota
	optTriangle
	optOrdering
	optChanging
	optRefinement
	optMaxMemory
	optScratchDir
	optAnalysis
	optPivoting
	optAll fieldSet = 1<<len(fieldNames) - 1
)

const leastFloor = 1e-15 // keeps a shift that rounding swallows from overflowing the factor

const defaultSteps = 20 // enough for any refinement that converges

// config checks the options of a call that takes the given fields. The C library passes on the reasons of refusals, so
// those that it can meet name nothing of Go's.
func (o *Options) config(call string, takes fieldSet) (c method.Config, err error) {
	if o == nil {
		return method.Config{Limits: engine.Limits{OffersScratch: takes&optScratchDir != 0}, Steps: defaultSteps}, nil
	}
	p := o.Pivoting
	floored := p.Shift != 0 || p.Floor != 0
	pivots := p.Threshold != 0 || p.Signs != nil || p.Regularization != 0 || floored
	for field, isSet := range [...]bool{o.Method != "", o.Triangle != 0, len(o.Ordering) > 0, len(o.Changing) > 0, o.Refinement != 0, o.MaxMemory != 0, o.ScratchDir != "", o.Analysis != nil, pivots, o.Mixed, o.Backend != nil, o.Semidefinite, o.Fit != nil} {
		if isSet && takes&(1<<field) == 0 {
			return c, &OptionError{Field: fieldNames[field], Reason: call + " does not take it"}
		}
	}
	c = method.Config{Limits: engine.Limits{Threads: o.Threads, MaxMemory: o.MaxMemory, ScratchDir: o.ScratchDir, OffersScratch: takes&optScratchDir != 0},
		Triangle: o.Triangle, OrderOptions: o.Ordering, Changing: o.Changing, Method: o.Method,
		Pivoting: indefinite.Pivoting{Threshold: p.Threshold, Signs: p.Signs, Regularization: p.Regularization}, Mixed: o.Mixed, Steps: max(0, cmp.Or(o.Refinement, defaultSteps))}
	if o.Mixed && o.Refinement == 0 {
		c.Steps = engine.MixedSteps
	}
	if p.Signs != nil {
		c.Method = cmp.Or(c.Method, LDL)
	}
	if c.Semidefinite = o.Semidefinite; floored {
		c.Method, c.Pivoting = LDL, indefinite.Pivoting{Positive: true, Regularization: p.Shift, Floor: cmp.Or(p.Floor, leastFloor)}
	}
	if fit := o.Fit; fit != nil {
		c.Fit = func() ([]float64, float64) { return fit.Weights, fit.Damping }
	}
	if o.Analysis != nil {
		c.Analysis = o.Analysis.open().Structures
	}
	if o.Backend != nil {
		c.Backend = (*opaqueBackend)(o.Backend).Open()
	}
	refuse := func(field, reason string) (method.Config, error) {
		return c, &OptionError{Field: field, Reason: reason}
	}
	switch {
	case o.Method != "" && o.Method != Cholesky && o.Method != LDL && o.Method != LU && o.Method != LeastSquares:
		return refuse("Method", strconv.Quote(string(o.Method))+" is unknown; expected cholesky, ldl, lu or lsq")
	case o.Threads < 0:
		return refuse("Threads", "it is negative")
	case o.MaxMemory < 0:
		return refuse("MaxMemory", "it is negative")
	case o.ScratchDir != "" && o.Backend != nil:
		return refuse("ScratchDir", "a back end keeps its own factor")
	case o.Refinement < NoRefinement:
		return refuse("Refinement", "expected a number of steps, or NoRefinement")
	case o.Analysis != nil && c.Analysis.Pattern() == nil:
		return refuse("Analysis", "it did not come from Analyze")
	case o.Analysis != nil && len(o.Ordering) > 0:
		return refuse("Ordering", "the analysis has its own")
	case o.Analysis != nil && len(o.Changing) > 0:
		return refuse("Changing", "the analysis has its own order; give it the rows")
	case o.Analysis != nil && o.Triangle != 0 && o.Triangle != c.Analysis.Triangle():
		return refuse("Triangle", "the analysis has another")
	case o.Method == LU && (o.Triangle != 0 || c.Analysis.Triangle() != 0):
		return refuse("Triangle", "LU takes a whole matrix")
	case c.Analysis.General != nil && (c.Method == Cholesky || c.Method == LDL):
		return refuse("Analysis", "it is one for LU")
	case o.Method == LU && p.Signs != nil:
		return refuse("Pivoting", "LU takes no signs")
	case o.Fit != nil && o.Method != "" && o.Method != LeastSquares:
		return refuse("Fit", "only least squares takes weights or a damping")
	case (o.Method == LeastSquares || o.Fit != nil) && (o.Triangle != 0 || o.Analysis != nil || o.Semidefinite || p.Signs != nil || floored):
		return refuse("Method", "least squares takes no triangle, analysis, signs, shift or floor, and is not semidefinite")
	case o.Semidefinite && (o.Method == LU || c.Analysis.General != nil || o.Mixed || o.Backend != nil || p.Signs != nil || floored):
		return refuse("Semidefinite", "it takes Cholesky or LDL' on the CPU, without mixed precision, signs, a shift or a floor")
	case floored && (o.Method == LU || p.Signs != nil || p.Threshold != 0):
		return refuse("Pivoting", "a shift or a floor is for a positive semidefinite matrix, and takes no LU, signs or threshold")
	case !(p.Shift >= 0 && p.Shift <= math.MaxFloat64 && p.Floor >= 0 && p.Floor < 0.1):
		return refuse("Pivoting", "expected a finite shift of 0 or more, and a floor from 0 to under 0.1")
	case pivots && (o.Method == Cholesky && !floored || !c.Backend.Pivots()):
		return refuse("Pivoting", "Cholesky does not pivot")
	case p.Signs == nil && p.Regularization != 0:
		return refuse("Pivoting", "a regularization needs signs")
	case p.Signs != nil && p.Threshold != 0:
		return refuse("Pivoting", "with signs nothing is pivoted, so there is no threshold")
	}
	return c, nil
}
