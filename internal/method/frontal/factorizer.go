// Package frontal factors a scaled matrix on an assembly tree, with threshold pivoting: as U'DU if it is Hermitian or
// complex symmetric, where U is unit upper triangular and D has blocks of order 1 and 2, and otherwise as L D U.
//
// Package definite sums the rows of each panel, on Cholesky's task graph and in its store. Here they are eliminated, with
// a-posteriori threshold pivoting (Duff, Hogg and Lopez, 2020). A front takes those of its fully summed rows that keep U
// under 1/threshold, and delays the rest to the next panel. Those have all their updates, so the plan never sees them.
// The result is an assembly tree of the pivots as they were taken, on which package supernodal solves.
//
// LU has two sides on one tree: U, and the transpose of L. Each is summed, updated and stored as the U of U'DU is, with its
// twin as the left operand of every product. A symmetric factor is its own twin.
//
// No cut of the work and no choice of a pivot depends on the threads, so neither do the bits.
//
// A front tries 32 fully summed rows at a time: it pivots within their diagonal block, computes the rest, and keeps the pivots
// before the first that breaks the threshold. The kernel that divides by D also sums squares, which clears nearly all rows. A
// failed row is tried with any partner, and after two passes is delayed; its column is then stored after the later ones. Each
// panel of the top is eliminated by one task, and becomes a supernode of the factor's own tree.
package frontal

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Form says how the two triangles of a matrix are related.
type Form uint8

// The forms. The analysis of a General matrix maps [symbolic.BothTriangles].
const (
	Hermitian Form = iota
	ComplexSymmetric
	General
)

// Options are fixed for the life of a [Factorizer].
type Options struct {
	Form      Form
	Threads   int
	Threshold float64 // in (0, 1/2]; that of LU may be raised between attempts

	// With Signs, by rows of a Hermitian A, nothing is pivoted. Signs times Regularization is added to the diagonal, and
	// replaces any pivot that does not reach half of it.
	Signs          []int8
	Regularization float64
	// With a Floor, a pivot of the scaled matrix that does not reach it is made huge instead, which takes its row out.
	Floor float64
}

// An Outcome tells what a factorization met.
type Outcome struct {
	Delays   int // the times that a row passed from a front to its parent
	Zeros    int // rows that were negligible; with any, LU has no factor
	Replaced int // pivots that their shift replaced

	// WrongRow is the first row whose pivot had not its sign and no shift to replace it, or -1.
	WrongRow   int
	WrongPivot float64
}

// A Factorizer factors matrices of one analysis, one at a time, and keeps its memory and its pivots between them.
//
// It names a row by its label: its pivot's number in the analysis.
type Factorizer[T scalar.Number] struct {
	Options
	Budget        *Budget
	UsefulThreads int

	// The results of the last attempt. Factor is U, whose twin in LU is the transpose of L.
	Factor   *supernodal.Solver[T]
	Diagonal supernodal.Diagonal[T]
	Outcome  Outcome
	Added    int64 // the operations that delays added to the factor's

	// Remote, if not nil, does the work, and has so many numbers Stored. See [Place].
	Remote   Remote[T]
	Stored   int64
	kept     *keptPivots
	scalings int64 // the calls of SetScaling

	tree    *symbolic.Tree
	entries *symbolic.Entries
	store   *supernodal.Store[T]
	region  *scratch.Region // of the store, or nil
	driver  *definite.Factorizer[T]
	crew    task.Crew
	twin    *Factorizer[T]
	sides   []*Factorizer[T] // itself, and its twin if that is another
	isLower bool

	Scale   []float64 // of the side's columns
	powers  []int16
	shared  pool[T]
	units   []unit[T]
	waiting []*delayed[T] // what the latest panel of each supernode has left
	left    []*delayed[T] // if parts are to be redone: copies of those that left their units
	byLabel supernodal.Diagonal[T]
	workers []*worker[T]
	labels  []int32 // of the factor's pivots; nil before the first

	ctx        context.Context
	values     []T
	revision   *definite.Revision // nil if this attempt is whole
	replays    bool               // this attempt starts from the tapes
	allowance  atomic.Int64       // what is left of the patience
	mu         sync.Mutex         // guards the rest, and the outcome
	err        error
	wrongLabel int32
}

// A worker holds one thread's workspaces for one side.
type worker[T scalar.Number] struct {
	*panel.Engine[T]
	Number[T]
	run    *Factorizer[T]
	twin   *worker[T]
	sides  []*worker[T]
	both   [2]*worker[T] // holds those
	front  front[T]
	local  pool[T]
	delays recycler[delayed[T]]

	shape  supernodal.Store[T] // of one block, to lay out a panel in it
	layout supernodal.Layout
	block  [1][]T

	limitBits, squareBits     uint64 // bound the entries of U, and safely the sums of their squares
	rankOne, solve            kernel.Tile[T]
	weighted, squares, square []T
	entries                   []symbolic.Entry
	scaled                    []T
}

// New allocates what a factorization without delays takes, or returns a [*crs.LimitError].
func New[T scalar.Number](a *symbolic.Analysis, kernels *kernel.Set[T], o Options, budget *Budget) (*Factorizer[T], error) {
	s := sketchOf[T](a, kernels.Lanes, o, budget.space != nil)
	return newOn(s, a.Entries(), s.plan, kernels, o, budget)
}

func newOn[T scalar.Number](s sketch, entries *symbolic.Entries, newPlan func(*scratch.Space) (*definite.Plan, []*scratch.Region, error),
	kernels *kernel.Set[T], o Options, budget *Budget) (*Factorizer[T], error) {
	t, newStore := s.layout.Tree, supernodal.NewStore[T]
	n, threads, size, perRow := len(t.Perm), s.threads, s.sizes, s.perRow
	if budget.space != nil {
		s.bytes, newStore = s.bytes-s.shape(0).StoreBytes(), supernodal.NewEmptyStore[T]
	}
	if err := budget.Plan(s.bytes); err != nil {
		return nil, err
	}
	plan, regions, err := newPlan(budget.space)
	if err != nil {
		return nil, err
	}
	newSide := func() (*Factorizer[T], arena[T]) {
		f := &Factorizer[T]{Options: o, Budget: budget, UsefulThreads: threads, tree: t, entries: entries, store: newStore(s.layout, kernels)}
		f.store.Unconjugated, f.driver = o.Form != Hermitian, definite.NewFactorizer(plan, f.store, entries)
		if regions != nil {
			f.region, regions = regions[0], regions[1:]
			f.driver.Page(f.region, f.needed)
		}
		f.driver.SetPivoter(f)
		numbers := arena[T](aligned[T](size.elements(n, plan.Workers(), perRow)))
		f.shared.init(budget, numbers.take(size.shared))
		f.workers = make([]*worker[T], plan.Workers())
		for id := range f.workers {
			f.workers[id] = f.newWorker(size, &numbers)
		}
		f.units, f.waiting, f.Diagonal.Scale = newUnits(f.store), make([]*delayed[T], t.Len()), numbers.take(n)
		f.twin, f.sides = f, []*Factorizer[T]{f}
		return f, numbers
	}
	f, numbers := newSide()
	if f.byLabel.Inverse = numbers.take(n); o.Form == General {
		lower, numbers := newSide()
		f.Diagonal.Inverse = numbers.take(n)
		f.pairWith(lower)
	} else {
		f.byLabel.Coupling, f.Diagonal.Inverse, f.Diagonal.Coupling = numbers.take(n), numbers.take(n), numbers.take(n)
	}
	if f.region == nil && f.driver.ExpectStages(budget.Reserve) {
		f.keepDelays()
	}
	return f, nil
}

func (f *Factorizer[T]) pairWith(lower *Factorizer[T]) {
	f.twin, f.sides, lower.twin, lower.isLower = lower, append(f.sides, lower), f, true
	lower.Diagonal.Inverse = f.Diagonal.Inverse
	f.driver.SetTwin(lower.driver)
	for id, w := range f.workers {
		other := lower.workers[id]
		w.twin, w.sides, other.twin, w.square = other, append(w.sides, other), w, aligned[T](blockRows*blockRows)
		other.front.d, other.front.inverse = w.front.d, w.front.inverse
	}
}

func (f *Factorizer[T]) newWorker(size sizes, numbers *arena[T]) *worker[T] {
	w := &worker[T]{Engine: f.store.NewEngine(), Number: NewNumber[T](), run: f}
	w.twin, w.sides, w.Unconjugated = w, append(w.both[:0], w), w.Complex && f.Form != Hermitian
	w.layout.Lanes = w.Lanes
	w.shape = supernodal.Store[T]{Layout: &w.layout, Kernels: w.Set, Blocks: w.block[:]}
	w.local.init(f.Budget, numbers.take(size.local))
	w.weighted, w.squares = numbers.take(size.weighted), numbers.take(w.Lanes)
	rows := min(len(f.tree.Perm), symbolic.MaxPanel)
	weights := make([]kernel.Weight[T], 2*rows)
	w.front.d, w.front.inverse, w.front.labels = weights[:rows], weights[rows:], make([]int32, 0, rows)
	w.rankOne = kernel.Tile[T]{Mode: kernel.Subtract, Conjugate: w.Conjugate, ARow: 1, ANext0: w.Rows, ANext1: w.Rows, BVec: w.Lanes, CVec: w.Lanes,
		Fetch0: uintptr(unsafe.Pointer(w)), Fetch1: uintptr(unsafe.Pointer(w))}
	w.solve = w.rankOne
	w.solve.Mode = kernel.Solve
	return w
}

// SetScaling keeps its arguments, which the caller may change between attempts: the factors of the rows and the columns,
// which are powers of two, and the exponent by which each value is scaled.
func (f *Factorizer[T]) SetScaling(rows, columns []float64, powers []int16) {
	f.twin.Scale, f.twin.powers = rows, powers
	f.Scale, f.powers, f.scalings = columns, powers, f.scalings+1
}

// Entries is that of a [definite.Pivoter]: the side's scaled ones. A power takes two steps, since T may not hold it.
func (f *Factorizer[T]) Entries(id int, lo, hi int32) ([]symbolic.Entry, []T) {
	w, values, powers := f.workers[id], f.values, f.powers
	w.entries = append(w.entries[:0], f.entries.Between(lo, hi)...)
	if f.Form == General {
		kept := 0
		for _, e := range w.entries {
			if w.entries[kept] = e; e.Mirrored() == f.isLower {
				kept++
			}
		}
		w.entries = w.entries[:kept]
	}
	w.scaled = slices.Grow(w.scaled[:0], len(w.entries))[:len(w.entries)]
	for i := range w.entries {
		source := w.entries[i].Source
		power := int(powers[source])
		w.entries[i].Source, w.scaled[i] = uint32(i), values[source]*w.FromReal(TwoTo(power>>1))*w.FromReal(TwoTo(power-power>>1))
	}
	return w.entries, w.scaled
}

// TwoTo takes the exponent of a normal number.
func TwoTo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

// ErrDelays ends an attempt whose delays cost too much. Each front adds a whole number to a sum that only grows, so
// whether that happens does not depend on the threads.
var ErrDelays = errors.New("too many delays")

// ErrOverflow is the error of a factorization whose numbers left the range of their type.
var ErrOverflow = factor.ErrFactorOverflow

// MaxFlops is more than any front that fits in memory takes, and keeps counts within 64 bits.
const MaxFlops = 1 << 56

// Attempt factors the scaled matrix, unless delays add more than so many operations, as Cholesky's are counted.
// A replay starts from the pivots of the last attempt, which must have succeeded.
func (f *Factorizer[T]) Attempt(ctx context.Context, values []T, patience int64, replay bool) error {
	if f.Remote != nil {
		return f.attemptRemotely(ctx, values, patience, replay)
	}
	f.err, f.Outcome, f.replays = nil, Outcome{WrongRow: -1}, replay
	for _, side := range f.sides {
		side.ctx, side.values = ctx, values
		side.reset(patience)
	}
	_, err := f.driver.Redo(ctx, &f.crew, values, f.revision)
	f.ctx, f.values, f.twin.ctx, f.twin.values = nil, nil, nil, nil
	if err = cmp.Or(err, f.err, f.checkRepeats()); err != nil {
		f.evenSides()
		return err
	}
	f.Added = min(patience-f.allowance.Load(), MaxFlops)
	f.collect()
	return nil
}

func (f *Factorizer[T]) reset(patience int64) {
	clear(f.waiting)
	f.allowance.Store(patience)
	f.shared.reset()
	limit := 1 / f.Threshold
	if f.Signs != nil {
		limit = math.Inf(1)
	}
	for _, w := range f.workers {
		w.local.reset()
		w.delays.reset()
		w.limitBits, w.squareBits = w.ToBits(limit), w.ToBits(limit*limit/2)
	}
	for i := range f.units {
		if u := &f.units[i]; f.revision.Skips(u.Unit) {
			f.allowance.Add(-u.added)
		} else {
			u.reset()
			f.dropDelays(u.Unit)
		}
	}
	copy(f.waiting, f.left)
}

// Tasks returns the graph of an attempt.
func (f *Factorizer[T]) Tasks() *task.Graph { return f.driver.Tasks() }

// Close ends the threads that linger after an attempt or a solve. The factorizer may be nil.
func (f *Factorizer[T]) Close() {
	if f != nil {
		f.crew.Dismiss()
		f.Factor.Close()
		f.twin.Factor.Close()
	}
}

// goesOn takes the result of a front, and keeps the first error.
func (f *Factorizer[T]) goesOn(err error) bool {
	if err == nil {
		return true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = cmp.Or(f.err, err)
	return false
}
