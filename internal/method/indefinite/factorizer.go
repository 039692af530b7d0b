// Package indefinite computes S P A P' S = U'DU for a Hermitian or complex symmetric A, where S scales, U is unit upper
// triangular and D has blocks of order 1 and 2. Package frontal eliminates; this one chooses S, judges the factor, and
// decides what a refactorization keeps.
//
// Ruiz's iteration scales by powers of two. If delays then cost more than the whole prediction and a matching, it starts again,
// scaled by the transversal of the largest product. Where a sample shows many entries 30 times larger than both of their
// diagonal entries, that transversal is found before the ordering, and its weak pairs are merged (Duff and Pralet, 2005). A
// zero beside a strong neighbour, as in Stokes flow, is left to be delayed: merging those doubles the flops.
//
// A refactorization keeps the scaling while no entry's exponent has moved by more than 2. A factor that is singular or doubtful
// is made again from nothing, and so is the one after delays have piled up.
package indefinite

import (
	"context"
	"errors"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// ErrOverflow is the error of a factorization whose numbers left the range of their type.
var ErrOverflow = factor.ErrFactorOverflow

// Options are fixed for the life of a [Factorizer]. Those without a comment are [frontal.Options].
type Options struct {
	Form                  frontal.Form
	Threshold             float64
	Signs                 []int8
	Regularization, Floor float64

	engine.Limits
	// Refined says that every solve is refined to a higher precision, or else the factor is given up.
	Refined bool
	// Anew is that of [Pivoting].
	Anew bool
}

// A Factorizer factors matrices of one analysis, one at a time, and keeps its memory and its pivots between them.
type Factorizer[T scalar.Number] struct {
	*frontal.Factorizer[T]
	Refined, Anew bool
	flops         float64
	entries       int   // of the matrix
	patience      int64 // the operations that delays may add before the matrix is scaled another way

	scaling scaling[T]
	start   []float64 // the scaling that the analysis was paired under, or nil
	spread  int       // of the last attempt's scaling from that

	last           precedent
	replays        bool // this attempt starts from the tapes
	matched        bool // this run has found the transversal
	structuralRank int  // counts as full until then
	probe          []T  // nil until a review needs it

	ctx    context.Context
	values []T
}

// NewFactorizer allocates what a factorization without delays takes, or returns a [*crs.LimitError].
func NewFactorizer[T scalar.Number](a *symbolic.Analysis, kernels *kernel.Set[T], o Options) (*Factorizer[T], error) {
	return newIn(a, kernels, o, frontal.Place[T]{})
}

func newIn[T scalar.Number](a *symbolic.Analysis, kernels *kernel.Set[T], o Options, place frontal.Place[T]) (_ *Factorizer[T], err error) {
	f := &Factorizer[T]{Refined: o.Refined, Anew: o.Anew, start: a.Scale()}
	_, f.flops = a.Counts()
	f.setEntries(a.Pattern().NNZ())
	if f.Factorizer, err = place.New(a, kernels, frontal.Options{Form: o.Form, Threads: o.Threads, Threshold: o.Threshold,
		Signs: o.Signs, Regularization: o.Regularization, Floor: o.Floor}, frontal.NewBudget(o.Limits)); err != nil {
		return nil, err
	}
	f.scaling.init(len(a.Tree().Perm), a.Pattern(), a.Triangle(), f.UsefulThreads, o.Regularization)
	f.scaling.Unconjugated = o.Form == frontal.ComplexSymmetric
	return f, nil
}

func (f *Factorizer[T]) setEntries(entries int) {
	f.entries, f.patience = entries, int64(min(f.flops+matchingFlops*float64(entries), frontal.MaxFlops))
}

// Run factors the matrix that has these values. One that is not finite gives [ErrOverflow], and a singular one a
// [*factor.SingularError]. The factor is valid until the next run, and only if the outcome has no wrong row.
func (f *Factorizer[T]) Run(ctx context.Context, values []T) (*supernodal.Solver[T], frontal.Outcome, error) {
	f.ctx, f.values, f.matched, f.structuralRank = ctx, values, false, len(f.scaling.scale)
	var err error
	if !f.followPrecedent(values) {
		err = f.factorAnew(values)
	}
	if f.ctx, f.values = nil, nil; err != nil {
		return nil, f.Outcome, err
	}
	if f.probe != nil {
		f.GatherDiagonal()
	}
	return f.Factor, f.Outcome, nil
}

// factorAnew uses nothing that an earlier matrix has left.
func (f *Factorizer[T]) factorAnew(values []T) error {
	f.last.valid = false
	if !f.scaling.equilibrate(values, f.start) {
		f.Outcome = frontal.Outcome{}
		return ErrOverflow
	}
	growth, err := f.review(values, f.factorScaled(values, f.patience))
	if err = f.singularity(err); f.isValid(err) && !f.Anew {
		f.setPrecedent(values, growth)
	}
	return err
}

// factorScaled factors the matrix as it is scaled or, if delays add more than so many operations, by its transversal.
func (f *Factorizer[T]) factorScaled(values []T, patience int64) error {
	if err := f.attempt(patience); !errors.Is(err, frontal.ErrDelays) {
		return err
	}
	if err := f.match(values); err != nil {
		return err
	}
	return f.factorMatched()
}

// attempt factors the scaled matrix, unless delays add more than so many operations.
func (f *Factorizer[T]) attempt(patience int64) error {
	if s := &f.scaling; s.moved {
		f.SetScaling(s.scale, s.scale, s.powers)
		f.spread, s.moved = s.spread(f.start), false
	}
	return f.Attempt(f.ctx, f.values, patience, f.replays)
}
