package frontal

// A back end may eliminate the fronts. The scaling, the judgement of the factor and the rest of an LU stay with the
// methods, which see the same Factorizer.

import (
	"context"
	"math"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Remote factors the scaled matrices of one analysis on a back end, and keeps the factor there.
type Remote[T scalar.Number] interface {
	// Attempt is that of a [Factorizer], with its errors. The pivots are valid until the next.
	Attempt(ctx context.Context, t Trial[T]) (Pivots[T], error)
	// Solve sets x from b, which is x or apart from it, and reports whether x is finite. Calls may come side by side.
	Solve(ctx context.Context, x, b crs.Dense[T], s System) (finite bool, err error)
	// Locate tells where a method's work was done, and so what bounds it.
	Locate(w engine.Work, phase engine.Phase, columns int) engine.Work
	// Name is that of the device, or "".
	Name() string
	Close() error
}

// A Keeper is a [Remote] whose factor follows from the values alone, whatever was attempted before. Of its pivots, an attempt
// tells only the extremes.
type Keeper interface {
	// Fetch fills the lists that the last attempt returned.
	Fetch() error
}

// Describe adds the place of a back end to a summary. One that is more than a device has a method for that.
func Describe[T scalar.Number](r Remote[T], s *factor.Summary) {
	s.Device = r.Name()
	if place, ok := r.(interface{ Describe(*factor.Summary) }); ok {
		place.Describe(s)
	}
}

// A Coverer is a [Remote] that can take over the solves of an LU whose only block it is.
type Coverer interface {
	// Cover gives it the matrix's pattern, and its row and column for each of the block's.
	Cover(p *crs.Pattern, rows, columns []int32) error
}

// Solve is that of an [engine.Engine] that is all on a back end.
func Solve[T scalar.Number](ctx context.Context, r Remote[T], x, b crs.Dense[T], op engine.Op, form Form) error {
	system := Unscaled
	switch {
	case op >= engine.Forward:
		return engine.ErrNoTriangle
	case op == engine.Adjoint && form != Hermitian: // inv(A') b = conj(inv(A^T) conj(b))
		vectors.Copy(x, b)
		vectors.Conjugate(x)
		defer vectors.Conjugate(x)
		if b = x; form == General {
			system = Transposed
		}
	}
	return engine.Finite(r.Solve(ctx, x, b, system))
}

// Polishers returns those of an [engine.Polished], if the back end is one.
func Polishers[T scalar.Number](r Remote[T]) []any {
	if r, ok := r.(engine.Polished); ok {
		return r.Polishers()
	}
	return nil
}

// A Trial is a matrix to factor. Value p counts as Values[p] 2^Powers[p], which is its entry of diag(Rows) A diag(Columns).
// A back end that holds the matrix in shares gets only the two diagonals.
type Trial[T scalar.Number] struct {
	Values        []T
	Powers        []int16
	Rows, Columns []float64
	Scaling       int64 // changes when those three do
	Threshold     float64
	Patience      int64
	// Replay allows the use of the last attempt's pivots.
	Replay bool
}

// Pivots are what a method must know of a factor, in the order of elimination. Rows and columns are numbered as in the
// tree's Perm.
type Pivots[T scalar.Number] struct {
	Outcome
	Added             int64   // the operations that delays added
	Rows, Columns     []int32 // only LU has Rows
	Inverse, Coupling []T     // as in a [supernodal.Diagonal]
	Stored            int64   // the numbers of the factor
	// Least and Most are the sizes that [Factorizer.Extremes] returns. Only a [Keeper] sets them.
	Least, Most float64
}

// A System is the matrix that a [Remote] solves with.
type System uint8

// The systems.
const (
	Unscaled   System = iota // A
	Transposed               // its plain transpose, in LU
	Probed                   // the scaled matrix, with [Negligible] for each zero pivot
)

// A Builder is what a back end offers in [engine.Backend.Pivoting]. The limits are the caller's own, with zeros for defaults.
type Builder[T scalar.Number] func(*symbolic.Analysis, Options, engine.Limits) (Remote[T], error)

// A Place is a builder with its limits. The zero value is this process's threads.
type Place[T scalar.Number] struct {
	Build  Builder[T]
	Limits engine.Limits
}

// New is the function of that name, for a factorizer that works in the place. That of a back end takes no revisions, and
// its Factor holds only Perm, the Diagonal and the Twin.
func (p Place[T]) New(a *symbolic.Analysis, kernels *kernel.Set[T], o Options, budget *Budget) (*Factorizer[T], error) {
	if p.Build == nil {
		return New(a, kernels, o, budget)
	}
	remote, err := p.Build(a, o, p.Limits)
	if err != nil {
		return nil, err
	}
	newSide := func() *Factorizer[T] {
		f := &Factorizer[T]{Options: o, Budget: budget, UsefulThreads: o.Threads}
		f.Factor = &supernodal.Solver[T]{Diagonal: &f.Diagonal,
			Store: &supernodal.Store[T]{Layout: &supernodal.Layout{Tree: new(symbolic.Tree)}, Unconjugated: o.Form != Hermitian}}
		f.Diagonal.Scale, f.twin, f.sides = make([]T, len(a.Tree().Perm)), f, []*Factorizer[T]{f}
		return f
	}
	f := newSide()
	if f.Remote = remote; o.Form == General {
		f.twin = newSide()
		f.sides, f.Factor.Twin, f.twin.Factor.Twin = append(f.sides, f.twin), f.twin.Factor, f.Factor
	}
	return f, nil
}

func (f *Factorizer[T]) attemptRemotely(ctx context.Context, values []T, patience int64, replay bool) error {
	p, err := f.Remote.Attempt(ctx, Trial[T]{values, f.powers, f.twin.Scale, f.Scale, f.scalings, f.Threshold, patience, replay})
	if f.Outcome = p.Outcome; err != nil {
		f.Outcome = Outcome{WrongRow: -1}
		return err
	}
	f.twin.Factor.Perm = p.Rows
	f.Factor.Perm, f.Added, f.Stored, f.Diagonal.Inverse, f.Diagonal.Coupling = p.Columns, p.Added, p.Stored, p.Inverse, p.Coupling
	keeper, keeps := f.Remote.(Keeper)
	if !keeps {
		f.scalePivots()
		return nil
	}
	f.kept = &keptPivots{p.Least, p.Most, sync.OnceValue(func() error {
		err := keeper.Fetch()
		if err == nil {
			f.scalePivots()
		}
		return err
	})}
	return nil
}

// keptPivots are those that a [Keeper] has.
type keptPivots struct {
	least, most float64
	fetch       func() error
}

func (f *Factorizer[T]) scalePivots() {
	number := NewNumber[T]()
	task.Chunks(f.Threads, len(f.Factor.Perm), rowsPerTask, func(_, lo, hi int) {
		for _, side := range f.sides {
			for k, i := range side.Factor.Perm[lo:hi] {
				side.Diagonal.Scale[lo+k] = number.FromReal(side.Scale[i])
			}
		}
	})
}

// Fetch must come before the first use of a back end's Perm and Diagonal. Calls may come side by side.
func (f *Factorizer[T]) Fetch() error {
	if f.kept == nil {
		return nil
	}
	return f.kept.fetch()
}

// Extremes returns the least size on the diagonal of inv(D), and the greatest anywhere in it, which is NaN if any is.
func (f *Factorizer[T]) Extremes() (least, most float64) {
	if f.kept != nil {
		return f.kept.least, f.kept.most
	}
	number, leastBits, mostBits := NewNumber[T](), uint64(math.MaxUint64), uint64(0)
	for _, inverse := range f.Diagonal.Inverse {
		leastBits, mostBits = min(leastBits, number.Bits(inverse)), max(mostBits, number.Bits(inverse))
	}
	return number.FromBits(leastBits), number.FromBits(max(mostBits, number.topBits(f.Diagonal.Coupling)))
}

// CloseRemote closes the back end's part, if there is one. The factorizer may be nil.
func (f *Factorizer[T]) CloseRemote() error {
	if f == nil || f.Remote == nil {
		return nil
	}
	return f.Remote.Close()
}
