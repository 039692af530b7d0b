package engine

// Changes of a factor in place. Its matrix follows when it is next needed, so a run of changes pays for one copy.

import (
	"context"
	"errors"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
)

// A Changer has changed an engine's factor, and keeps the account of its matrix. Only Describe is called beside others.
type Changer[T crs.Scalar] interface {
	// Settle returns the matrix with all changes so far. Unless the last one that it returned has been lent, that may be overwritten.
	Settle(lent bool) refine.System[T]
	// Original returns the pattern before all changes.
	Original() *crs.Pattern
	// Restart forgets the changes, and readies the engine to factor a matrix of that pattern or of the settled one.
	// After an error all is as it was.
	Restart(ctx context.Context, a refine.System[T]) error
	// Describe completes the summary of a factor.
	Describe(*factor.Summary)
}

// A Changing is a whole factor whose lock is held. Its Changer is nil until the first change sets it.
type Changing[T crs.Scalar] struct {
	Engine  Engine[T]
	System  refine.System[T]
	Changer Changer[T]
	// Lent says that the matrix is in use elsewhere.
	Lent bool
}

// Change runs body alone, as a phase. An error that wraps [factor.ErrNotFactored] says that the factor is lost.
func (f *Factor[T]) Change(ctx context.Context, phase Phase, body func(context.Context, *Changing[T]) (Counter, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.state.err(); err != nil {
		return err
	}
	ctx, watch := Begin(ctx, f.Log, phase)
	c := Changing[T]{f.engine, f.system, f.changer, f.lent.Swap(false)}
	work, err := body(ctx, &c)
	if errors.Is(err, factor.ErrNotFactored) {
		f.state = failed
	}
	f.changer, f.unsettled = c.Changer, c.Changer != nil
	f.values = nil // so the next refactorization is whole
	f.forget()
	watch.End(Lap{Counter: work, Failed: err != nil})
	return err
}

// settle needs the lock for writing.
func (f *Factor[T]) settle() {
	if f.unsettled {
		f.system, f.unsettled = f.changer.Settle(f.lent.Swap(false)), false
		f.pattern = f.system.Matrix.Pattern()
	}
}

// share takes the lock for reading, with the matrix up to date.
func (f *Factor[T]) share() {
	for f.mu.RLock(); f.unsettled; f.mu.RLock() {
		f.mu.RUnlock()
		f.mu.Lock()
		f.settle()
		f.mu.Unlock()
	}
}

// checkPattern checks that of a refactorization: the factor's, or the one that it had before its changes.
func (f *Factor[T]) checkPattern(p *crs.Pattern) error {
	if f.changer != nil && p.Equal(f.changer.Original()) {
		return nil
	}
	f.settle()
	return CheckPattern(p, f.pattern)
}

// restart precedes the refactorization of a matrix that has been admitted.
func (f *Factor[T]) restart(ctx context.Context, a refine.System[T]) error {
	if f.changer == nil {
		return nil
	}
	err := f.changer.Restart(ctx, a)
	if err == nil {
		f.pattern, f.unsettled = a.Matrix.Pattern(), false
	}
	return err
}

// Matrix returns a copy of the matrix of a whole factor.
func (f *Factor[T]) Matrix() (*crs.Matrix[T], error) {
	if err := f.hold(); err != nil {
		return nil, err
	}
	defer f.mu.RUnlock()
	return f.system.Matrix.WithValues(slices.Clone(f.system.Matrix.Values()))
}
