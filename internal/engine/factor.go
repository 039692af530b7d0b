package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

type state int

const (
	empty state = iota
	whole
	failed
	closed
)

// err is that of a use of the factor.
func (s state) err() error {
	return [...]error{empty: factor.ErrNotFactored, whole: nil, failed: factor.ErrNotFactored, closed: factor.ErrClosed}[s]
}

// Rules are fixed for the life of a factor.
type Rules struct {
	Threads int
	// Steps is the most steps of refinement for the solve of an [Approximator].
	Steps int
	// Log, if not nil, records the phases.
	Log *Log
	// Offloads and Splitter come from a [Backend].
	Offloads bool
	Splitter Splitter
	// Fragile has any error of a refactorization end the use of the old factor, even a refusal of the matrix.
	Fragile bool
	// Checked says that the first matrix needs no check, and its factorization no record.
	Checked bool
	// Vetted says only that it needs no check.
	Vetted bool
	// Tracks says that rows will be refactored, so that the values of each matrix are worth a copy.
	Tracks bool
}

// A Factor is an engine with its matrix. It is safe for concurrent use: solves run side by side, and a refactorization
// waits for them.
type Factor[T crs.Scalar] struct {
	Rules
	pattern      *crs.Pattern // nil if the matrix is in shares
	engine       Engine[T]
	approximator Approximator[T] // the engine, if it is one

	mu     sync.RWMutex
	state  state
	system refine.System[T]
	// nullRow is two more than the result of [refine.Checker.NullRow] for this matrix, or zero until that is known.
	nullRow atomic.Int64
	known   atomic.Pointer[factor.Summary] // the facts, once they have been asked for
	space   refine.Space
	trial   atomic.Int32 // the outcome of [Factor.try] for this matrix
	values  *[]T         // if not nil, those that were factored; a slice would make the released types incomparable

	changer   Changer[T]  // nil until a change
	unsettled bool        // the pattern and the system lag behind the changes
	lent      atomic.Bool // the system is in use outside the lock
}

// Start makes the engine of an empty factor, and factors the first matrix. After an error it holds nothing.
func (f *Factor[T]) Start(ctx context.Context, maker Maker[T], a refine.System[T], rules Rules) error {
	f.Rules, f.pattern, f.system = rules, a.Matrix.Pattern(), a
	if rules.Checked {
		return f.closeOn(f.factorChecked(ctx, maker, a))
	}
	ctx, watch := Begin(ctx, f.Log, Factoring)
	memory.Collect(ctx)
	err := f.checkAndFactor(ctx, maker, a)
	f.end(watch, Lap{Adds: true, Failed: err != nil})
	return f.closeOn(err)
}

func (f *Factor[T]) closeOn(err error) error {
	if err != nil {
		_ = f.Close() // it fails only on a back end that has failed already
	}
	return err
}

// Refactorize factors a matrix of the same pattern. One that is refused leaves the factor as it was, unless the rules
// say otherwise or its values have overwritten those of the factor's matrix. Shares are overwritten, and a is then nil.
func (f *Factor[T]) Refactorize(ctx context.Context, a *crs.Matrix[T]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == closed || f.state == empty {
		return f.state.err()
	}
	if f.Fragile {
		f.state = failed
	}
	ctx, watch := Begin(ctx, f.Log, Refactoring)
	system, err := f.admit(a)
	if err == nil {
		err = f.checkAndFactor(ctx, nil, system)
	}
	f.end(watch, Lap{Failed: err != nil})
	return err
}

// admit returns the system of a new matrix, if that has the pattern.
func (f *Factor[T]) admit(a *crs.Matrix[T]) (refine.System[T], error) {
	if f.system.Shares != nil {
		f.state = failed
		return f.system, nil
	}
	if err := f.checkPattern(a.Pattern()); err != nil {
		return refine.System[T]{}, err
	}
	if old := f.system.Matrix.Values(); len(old) > 0 && &old[0] == &a.Values()[0] {
		f.state = failed
	}
	return refine.System[T]{Matrix: a, Form: f.system.Form}, nil
}

func (f *Factor[T]) checkAndFactor(ctx context.Context, maker Maker[T], a refine.System[T]) error {
	if f.Offloads && f.state != whole { // else a refusal must leave the factor as it was
		return f.checkMeanwhile(ctx, maker, a)
	}
	if !f.Vetted || f.state != empty {
		if err := a.Check(f.Threads); err != nil {
			return err
		}
	}
	return f.factorChecked(ctx, maker, a)
}

func (f *Factor[T]) checkMeanwhile(ctx context.Context, maker Maker[T], a refine.System[T]) error {
	refusal := make(chan error)
	go func() { refusal <- a.Check(f.Threads) }()
	err := f.factorChecked(ctx, maker, a)
	if err = cmp.Or(<-refusal, err); err != nil {
		f.state = failed
	}
	return err
}

func (f *Factor[T]) factorChecked(ctx context.Context, maker Maker[T], a refine.System[T]) error {
	if f.state == empty {
		e, err := maker(ctx)
		if err != nil {
			return err
		}
		f.engine = e
		f.approximator, _ = e.(Approximator[T])
	}
	if err := f.restart(ctx, a); err != nil {
		return err
	}
	f.state = failed
	return f.conclude(ctx, a, f.engine.Factor(ctx, a))
}

// conclude takes the outcome of a factorization. An entry that is not finite always makes one fail, so that needs no
// pass of its own.
func (f *Factor[T]) conclude(ctx context.Context, a refine.System[T], err error) error {
	switch {
	case err == nil:
		f.accept(a)
		f.copyValues()
	case ctx.Err() == nil:
		err = cmp.Or(a.CheckFinite(), err)
	}
	return err
}

// accept makes the factor whole.
func (f *Factor[T]) accept(a refine.System[T]) {
	f.state, f.system = whole, a
	f.forget()
}

// forget drops all that was known of the last matrix.
func (f *Factor[T]) forget() {
	f.nullRow.Store(0)
	f.known.Store(nil)
	f.trial.Store(untried)
}

// dims returns those of the matrix.
func (f *Factor[T]) dims() (rows, cols int) {
	if f.pattern == nil {
		return f.system.Dims()
	}
	return f.pattern.Dims()
}

// NilMatrixError returns the error of a nil or zero matrix or pattern.
func NilMatrixError() error { return &crs.ShapeError{Reason: "the matrix is nil"} }

// CheckPattern returns a [*factor.PatternError] unless p has the positions that were analyzed.
func CheckPattern(p, analyzed *crs.Pattern) error {
	if p.Equal(analyzed) {
		return nil
	}
	if p == nil {
		return NilMatrixError()
	}
	rows, cols := analyzed.Dims()
	if m, n := p.Dims(); m != rows || n != cols {
		return &factor.PatternError{Row: -1}
	}
	start, columns := p.Arrays()
	wantStart, want := analyzed.Arrays()
	i := 0
	for slices.Equal(columns[start[i]:start[i+1]], want[wantStart[i]:wantStart[i+1]]) {
		i++
	}
	return &factor.PatternError{Row: i}
}

// hold takes the lock for reading if the factor is whole.
func (f *Factor[T]) hold() error {
	f.share()
	err := f.state.err()
	if err != nil {
		f.mu.RUnlock()
	}
	return err
}

// Use calls body with the optional interface I of a whole factor, which nothing changes meanwhile.
// Lack says who has that interface, for the error of an engine that has not.
func Use[I, R any, T crs.Scalar](f *Factor[T], lack string, body func(I) (R, error)) (result R, err error) {
	if err := f.hold(); err != nil {
		return result, err
	}
	defer f.mu.RUnlock()
	offered, ok := Offered[I](f.engine)
	if !ok {
		return result, fmt.Errorf("%w: %s", errors.ErrUnsupported, lack)
	}
	return body(offered)
}

// Do is [Use] without a result.
func Do[I any, T crs.Scalar](f *Factor[T], lack string, body func(I) error) error {
	_, err := Use(f, lack, func(offered I) (struct{}, error) { return struct{}{}, body(offered) })
	return err
}

// System returns the matrix of the last factorization that succeeded, with the changes since.
func (f *Factor[T]) System() refine.System[T] {
	f.share()
	defer f.mu.RUnlock()
	f.lent.Store(true)
	return f.system
}

// Fallback returns why an approximate factor has been replaced, or "".
func (f *Factor[T]) Fallback() string {
	if f.approximator == nil {
		return ""
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.approximator.Fallback()
}

// Save writes the factor and its matrix.
func (f *Factor[T]) Save(ctx context.Context, w io.Writer) error {
	return Do(f, "only a Cholesky, LDL' or LU factor on this process's CPU, and not a semidefinite one, can be saved", func(s Saver) error {
		return s.Save(ctx, w, factorfile.Matrix[T]{Matrix: f.system.Matrix, Triangle: f.system.Triangle})
	})
}

// Close releases the engine's memory. A second call does nothing.
func (f *Factor[T]) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == closed || f.engine == nil {
		return nil
	}
	f.state, f.space, f.values = closed, refine.Space{}, nil
	f.changer, f.unsettled = nil, false
	return f.engine.Close()
}
