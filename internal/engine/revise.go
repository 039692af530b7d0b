package engine

// Partial refactorization. The values that were factored are kept, and a new matrix is compared with them, so what is redone
// never rests on the caller's word.

import (
	"bytes"
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Reviser is an engine that can redo a part of its factor.
type Reviser[T crs.Scalar] interface {
	// Expect has factorizations keep what a revision of some rows needs. One follows, before any Revise.
	Expect(rows []int)
	// Revise redoes what depends on the changes. If it cannot it says so, and leaves the rest to Factor, which has any error.
	Revise(ctx context.Context, a refine.System[T], c Changes) (w Work, done bool)
}

// Changes are the rows that the caller has named, and all entries that differ from those of the last factorization.
type Changes struct {
	Rows    []int
	Entries []refine.Entry
}

// Pivots returns where the changes enter a factor: an entry does at the earlier of its row and its column.
func (c Changes) Pivots(pivotOf func(row int) int32) []int32 {
	pivots := make([]int32, 0, len(c.Rows)+len(c.Entries))
	for _, i := range c.Rows {
		pivots = append(pivots, pivotOf(i))
	}
	for _, e := range c.Entries {
		pivots = append(pivots, min(pivotOf(e.Row), pivotOf(e.Col)))
	}
	return pivots
}

// RefactorizeRows is [Factor.Refactorize] for a matrix that is expected to differ only in some rows.
func (f *Factor[T]) RefactorizeRows(ctx context.Context, a *crs.Matrix[T], rows []int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == closed || f.state == empty {
		return f.state.err()
	}
	if a.Pattern() == nil {
		return NilMatrixError()
	}
	n, _ := a.Dims()
	if err := vectors.CheckRows("the list of rows", rows, n); err != nil {
		return err
	}
	ctx, watch := Begin(ctx, f.Log, Refactoring)
	knowsValues := f.state == whole && f.values != nil && (f.changer == nil || a.Pattern().Equal(f.pattern))
	system, err := f.admit(a)
	switch reviser, revises := Offered[Reviser[T]](f.engine); {
	case err != nil:
	case !revises:
		err = f.checkAndFactor(ctx, nil, system)
	default:
		if knowsValues {
			var w Work
			if w, revises, err = f.revise(ctx, reviser, system, rows); revises {
				watch.End(Lap{Counter: w})
				return nil
			}
		}
		if err == nil {
			err = f.factorExpecting(ctx, reviser, system, rows)
		}
	}
	f.end(watch, Lap{Failed: err != nil})
	return err
}

// factorExpecting is a whole factorization that prepares for revisions of some rows. All that can refuse the matrix comes
// before Expect, whose room is empty until a factorization fills it.
func (f *Factor[T]) factorExpecting(ctx context.Context, r Reviser[T], a refine.System[T], rows []int) error {
	if err := a.Check(f.Threads); err != nil {
		return err
	}
	if err := f.restart(ctx, a); err != nil {
		return err
	}
	f.Tracks, f.state = true, failed
	r.Expect(rows)
	return f.conclude(ctx, a, f.engine.Factor(ctx, a))
}

func (f *Factor[T]) revise(ctx context.Context, r Reviser[T], a refine.System[T], rows []int) (w Work, done bool, err error) {
	entries, few := f.findChanges(a.Matrix)
	if !few {
		return w, false, nil
	}
	if !a.PlainlyPasses(entries) {
		if err := a.Check(f.Threads); err != nil {
			return w, false, err
		}
	}
	if err := f.restart(ctx, a); err != nil {
		return w, false, err
	}
	f.state = failed
	if w, done = r.Revise(ctx, a, Changes{rows, entries}); !done {
		return w, false, ctx.Err()
	}
	kept := *f.values
	for _, e := range entries {
		kept[e.At] = a.Matrix.Values()[e.At]
	}
	f.accept(a)
	compared := 2 * float64(len(kept)*scalar.Size[T]())
	w.Count.Traffic = append(w.Count.Traffic, perf.Traffic{Read: compared})
	return w.With(Effort{{Routine: tally.Streamed, Units: compared, Size: compared}}, 0), true, nil
}

// copyValues keeps those of a matrix that has been factored, if a revision can use them.
func (f *Factor[T]) copyValues() {
	if !f.Tracks {
		return
	}
	if _, ok := Offered[Reviser[T]](f.engine); !ok {
		f.values = nil
		return
	}
	values := f.system.Matrix.Values()
	if f.values == nil || len(*f.values) != len(values) {
		f.values = new(memory.Raw[T](len(values)))
	}
	copy(*f.values, values)
}

const (
	// Values are compared by runs, and searched only within one that differs. So many of them repay a task.
	runValues, taskValues = 256, 1 << 17
	// Past 1/manyChanges of the entries, and fewChanges, a whole factorization costs little more.
	manyChanges, fewChanges = 8, 64
)

// findChanges lists the entries whose bits differ from the copy's, unless they are many.
func (f *Factor[T]) findChanges(a *crs.Matrix[T]) (entries []refine.Entry, few bool) {
	start, columns := a.Pattern().Arrays()
	values, size := a.Values(), scalar.Size[T]()
	now, before := memory.Bytes(values), memory.Bytes(*f.values)
	differ := func(lo, hi int) bool { return !bytes.Equal(now[lo*size:hi*size], before[lo*size:hi*size]) }
	lists, most := make([][]refine.Entry, len(values)/taskValues+1), int64(max(fewChanges, len(values)/manyChanges))
	var count atomic.Int64
	task.Chunks(f.Threads, len(values), taskValues, func(_, lo, hi int) {
		var list []refine.Entry
		for first := lo; first < hi && count.Load() <= most; first += runValues {
			end, found := min(hi, first+runValues), len(list)
			if !differ(first, end) {
				continue
			}
			for p, i := first, sort.SearchInts(start, first+1)-1; p < end; p++ {
				for p >= start[i+1] {
					i++
				}
				if differ(p, p+1) {
					list = append(list, refine.Entry{Row: i, Col: columns[p], At: p})
				}
			}
			count.Add(int64(len(list) - found))
		}
		lists[lo/taskValues] = list
	})
	if count.Load() > most {
		return nil, false
	}
	return slices.Concat(lists...), true
}

// Redone sums up the work of a revision on a tree.
type Redone struct {
	shapes          Shapes
	pivots, entries int
	reread          float64
}

// AddFront counts one of k pivots and m later columns, that has so many entries of A.
func (r *Redone) AddFront(k, m, entries int) {
	r.shapes.addFront(k, m)
	r.pivots, r.entries = r.pivots+k, r.entries+entries
}

// AddProduct counts a block that a part which has not changed contributes: a product of some depth, or else a saved one.
func (r *Redone) AddProduct(depth, rows, columns int, entries float64) {
	flops := 2 * float64(depth) * entries
	r.shapes.flops[min(1, depth/deepPivots)] += flops
	r.shapes.updates, r.shapes.cycles = r.shapes.updates+entries, r.shapes.cycles+entries+flops/flopsPerCycle
	if r.reread += float64(depth * columns); depth == 0 {
		r.reread += float64(rows * columns)
	}
}

const flopsPerCycle = 14

// Threads returns how many repay their waking.
func (r *Redone) Threads() int { return 1 + int(r.shapes.cycles/threadCycles) }

// RedoneWork returns the work of so many sides, by the named routines.
func RedoneWork[T crs.Scalar](name string, r *Redone, sides int) Work {
	own, size := *r, float64(sides*scalar.Size[T]())
	s := &own.shapes
	s.span = 1
	w := Arithmetic[T](float64(sides)*(s.flops[0]+s.flops[1]), perf.Traffic{Read: size * (float64(r.entries/sides) + r.reread), Written: size * s.stored})
	w.Detail = func() Detail {
		counts := Counts[T]{Rows: own.pivots, Entries: own.entries / sides}
		return Detail{Effort: counts.FactorEffort(name, s, Schedule{}, false).Times(float64(sides))}
	}
	return w
}

// Then returns the sum of two works in one precision.
func (w Work) Then(next Work) Work {
	first := w
	w.Count.Flops, w.Count.Traffic = w.Count.Flops+next.Count.Flops, slices.Concat(w.Count.Traffic, next.Count.Traffic)
	w.Detail = func() Detail { return Detail{Effort: slices.Concat(first.Effort(), next.Effort())} }
	return w
}
