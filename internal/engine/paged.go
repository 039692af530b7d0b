package engine

// A factor that does not fit in memory may keep its blocks in a scratch file.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/tally"
)

// A Demander returns what a factor takes in a scratch file, on so many threads and with its blocks enlarged by a share.
type Demander func(threads int, stretch float64) scratch.Demand

// A Paging is how a factor that does not fit shares out its limit.
type Paging struct {
	scratch.Demand
	Threads, PoolPages int
	// Rest is the memory that the method itself may count.
	Rest int64
}

// PlanPaging answers the refusal of a factor in memory. It leaves a share of the spare memory to the method, and gives
// up threads whose workspaces would crowd out the pool. The error is a [*scratch.Refusal].
func (l Limits) PlanPaging(tooLarge *crs.LimitError, demand Demander, stretch, share float64) (p Paging, err error) {
	limit := tooLarge.Available
	if l.MaxMemory > 0 {
		limit = l.MaxMemory
	} else {
		share += (1 - share) / 4 // for the rest of the machine
	}
	if l.ScratchDir == "" {
		l.Threads = 1
	}
	for p.Threads = l.Threads; ; p.Threads = p.Threads * 3 / 4 {
		p.Demand = demand(p.Threads, stretch)
		if p.Threads <= 1 || p.Least() <= limit && (p.Threads <= 2 || p.Fixed <= limit/2) {
			break
		}
	}
	if l.ScratchDir == "" || p.Least() > limit {
		return p, Refuse(tooLarge, p.Demand, l.ScratchDir != "")
	}
	p.PoolPages = p.Demand.PoolPages(limit, share)
	p.Rest = limit - int64(p.PoolPages)*scratch.Page - (p.Beside() - p.Fixed)
	return p, nil
}

// Refuse returns the error of a factor that has no scratch directory, or too little memory even with one.
func Refuse(tooLarge *crs.LimitError, d scratch.Demand, hasDir bool) error {
	r := &scratch.Refusal{LimitError: new(*tooLarge), Least: d.Least(), Disk: d.Disk, HasDir: hasDir, Setting: "Options.ScratchDir"}
	if r.Needed = max(r.Needed, d.Whole); hasDir {
		r.Least = min(r.Least, r.Needed)
		r.Needed = r.Least
	}
	return r
}

// Each time that a factor outgrows its memory, it is made anew with larger blocks, and a larger share of the spare memory
// for what they cannot hold.
var growths = [...]struct{ stretch, share float64 }{{0, 0.125}, {0.125, 0.5}, {0.5, 0.6}, {2, 0.7}, {7, 0.7}}

// A Paged is an engine that is in memory if it fits, and otherwise in a scratch file. There it only factors, solves and is saved.
type Paged[T crs.Scalar] struct {
	Limits Limits
	Make   func(context.Context, Limits) (Engine[T], error)
	Demand Demander
	// Grows says that the factor's size depends on the values.
	Grows bool

	inner Engine[T]
	space *scratch.Space
	level int     // the next of the growths
	pool  float64 // bytes
	mu    sync.Mutex
	moved map[int][2]int64 // the bytes read and written by the last solve of so many columns; by a factorization, at 0
}

// PagedOver returns the engine of a factor that was loaded into a space.
func PagedOver[T crs.Scalar](inner Engine[T], space *scratch.Space) *Paged[T] {
	p := &Paged[T]{inner: inner}
	p.use(space)
	return p
}

func (p *Paged[T]) use(space *scratch.Space) {
	p.space, p.pool, p.moved = space, float64(space.PoolPages())*scratch.Page, map[int][2]int64{}
}

// Start makes the inner engine.
func (p *Paged[T]) Start(ctx context.Context) error {
	inner, err := p.Make(ctx, p.Limits)
	if tooLarge := OverMemory(err); tooLarge != nil {
		return p.page(ctx, tooLarge)
	}
	if err == nil {
		p.inner = inner
	}
	return err
}

// OverMemory returns err as the refusal of a factor's memory, or nil.
func OverMemory(err error) *crs.LimitError {
	if e, ok := errors.AsType[*crs.LimitError](err); ok && e.Unit == "" {
		return e
	}
	return nil
}

func (p *Paged[T]) page(ctx context.Context, tooLarge *crs.LimitError) error {
	growth := growths[p.level]
	if !p.Grows {
		growth.share = 0
	}
	plan, err := p.Limits.PlanPaging(tooLarge, p.Demand, growth.stretch, growth.share)
	if err != nil && p.level > 0 { // what would be enough is not known, but only what another try takes
		return outgrown(tooLarge, plan.Least())
	}
	if err = cmp.Or(err, p.Close()); err != nil {
		return err
	}
	p.inner, p.level = nil, p.level+1
	memory.Collect(ctx)
	space, err := scratch.Open(ctx, p.Limits.ScratchDir, plan.PoolPages)
	if err != nil {
		return err
	}
	space.Stretch = growth.stretch
	inner, err := p.Make(ctx, Limits{Threads: plan.Threads, MaxMemory: plan.Rest, Space: space})
	if err != nil {
		space.Close()
		return err
	}
	p.inner = inner
	p.use(space)
	return nil
}

// Factor is that of an [Engine].
func (p *Paged[T]) Factor(ctx context.Context, a refine.System[T]) error {
	if p.inner == nil {
		if p.level = 0; p.Make == nil {
			return factor.ErrClosed
		}
		if err := p.Start(ctx); err != nil {
			return err
		}
	}
	for {
		p.space.Forgive()
		err := p.count(0, func() error { return p.inner.Factor(ctx, a) })
		tooLarge := OverMemory(err)
		if tooLarge == nil || !p.Grows {
			return err
		}
		if p.space != nil { // it has counted only a part of the limit
			more := cmp.Or(p.Limits.MaxMemory, tooLarge.Available+int64(p.pool)) - tooLarge.Available
			tooLarge = &crs.LimitError{What: tooLarge.What, Needed: tooLarge.Needed + more, Available: tooLarge.Available + more}
		}
		if p.level == len(growths) {
			return outgrown(tooLarge, 0)
		}
		if err := p.page(ctx, tooLarge); err != nil {
			return err
		}
	}
}

func outgrown(e *crs.LimitError, least int64) error {
	return outgrownError{&crs.LimitError{What: e.What, Needed: max(e.Needed, least), Available: e.Available}}
}

type outgrownError struct{ *crs.LimitError }

func (e outgrownError) Unwrap() error { return e.LimitError }

func (e outgrownError) Error() string {
	return e.LimitError.Error() + ", but how much more its delayed pivots will take is not known; try half as much again"
}

// count does some work, and prefers the file's error to the work's own, which may follow from it.
func (p *Paged[T]) count(columns int, work func() error) error {
	if p.space == nil {
		return work()
	}
	read, written := p.space.Moved()
	err := work()
	readAfter, writtenAfter := p.space.Moved()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.moved[columns] = [2]int64{readAfter - read, writtenAfter - written}
	return cmp.Or(p.space.Err(), err)
}

// Solve is that of an [Engine].
func (p *Paged[T]) Solve(ctx context.Context, x, b crs.Dense[T], op Op) error {
	return p.count(max(1, b.Cols), func() error { return p.inner.Solve(ctx, x, b, op) })
}

// InUse is that of a [Relay].
func (p *Paged[T]) InUse() Untyped {
	if p.space != nil {
		return nil
	}
	return p.inner
}

func (p *Paged[T]) behind() Untyped { return p.inner }

// Save is that of a [Saver].
func (p *Paged[T]) Save(ctx context.Context, w io.Writer, a factorfile.Source) error {
	saver, _ := Offered[Saver](p.inner)
	return saver.Save(ctx, w, a)
}

// Summary is that of an [Engine].
func (p *Paged[T]) Summary() (factor.Summary, error) {
	s, err := p.inner.Summary()
	p.space.Describe(&s)
	return s, err
}

// Work adds the disk's. No method could keep more of the factor than the pool holds, for any pass over it.
func (p *Paged[T]) Work(phase Phase, columns int) Work {
	if p.inner == nil {
		return Work{}
	}
	w := p.inner.Work(phase, columns)
	if p.space == nil || len(w.Count.Traffic) == 0 {
		return w
	}
	if t := w.Count.Traffic[0]; phase != Solving {
		w.Count.DiskWritten, columns = max(0, t.Written-p.pool), 0
	} else if stored := t.Footprint - 2*t.Written; stored > p.pool {
		w.Count.DiskRead = (t.Read - t.Written) * (1 - p.pool/stored)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	moved := p.moved[columns]
	return w.With(DiskEffort(max(w.Count.DiskRead, float64(moved[0])), max(w.Count.DiskWritten, float64(moved[1]))), 0)
}

// DiskEffort returns that of moving so many bytes.
func DiskEffort(read, written float64) Effort {
	return Effort{{Routine: tally.DiskRead, Units: read}, {Routine: tally.DiskWritten, Units: written}}
}

// Close is that of an [Engine].
func (p *Paged[T]) Close() (err error) {
	if p.inner != nil {
		err = p.inner.Close()
	}
	p.space.Close()
	return err
}
