package frontal

// A revision replays only the units that package definite selects. The others keep their records and their numbers, and
// the rows that they delayed to another unit are kept as copies.

import (
	"context"
	"errors"
	"slices"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// LabelOf returns that of a row.
func (f *Factorizer[T]) LabelOf(row int) int32 { return f.store.PivotOf(row) }

// Expect has attempts keep what a revision of some labels needs.
func (f *Factorizer[T]) Expect(labels []int32) {
	if f.region == nil {
		f.driver.Select(labels, f.Budget.Reserve)
		f.keepDelays()
	}
}

func (f *Factorizer[T]) keepDelays() {
	for _, side := range f.sides {
		if side.left == nil {
			side.left = make([]*delayed[T], f.tree.Len())
		}
	}
}

// CanRevise reports whether attempts keep what a revision needs.
func (f *Factorizer[T]) CanRevise() bool { return f.left != nil }

// Revise is a replay of what depends on some labels.
func (f *Factorizer[T]) Revise(ctx context.Context, values []T, patience int64, labels []int32) (engine.Work, error) {
	r := f.driver.Select(labels, f.Budget.Reserve)
	f.follow(r)
	defer f.follow(nil)
	return engine.RedoneWork[T](string(factor.LDL)+" replay", &r.Redone, len(f.sides)), f.Attempt(ctx, values, patience, true)
}

func (f *Factorizer[T]) follow(r *definite.Revision) { f.revision, f.twin.revision = r, r }

// errStale ends a revision in which a unit that had not changed took other pivots: its parents have not heard of that.
var errStale = errors.New("a repeated batch has other pivots")

func (f *Factorizer[T]) checkRepeats() error {
	for i := 0; i < len(f.units) && f.revision != nil; i++ {
		if u := &f.units[i]; f.revision.Repeats(u.Unit) && u.tape.changed() {
			return errStale
		}
	}
	return nil
}

func (f *Factorizer[T]) gatherRevised() {
	for i := range f.units {
		if u := &f.units[i]; !f.revision.Skips(u.Unit) {
			f.gatherPivots(0, u.firstPivot, u.endPivot)
		}
	}
}

func (d *delayed[T]) bytes() int64 { return int64(len(d.rows)*scalar.Size[T]() + 4*len(d.labels)) }

func (f *Factorizer[T]) copyDelayed(s int32, d *delayed[T]) error {
	if err := f.Budget.Reserve(d.bytes()); err != nil {
		return err
	}
	f.left[s] = &delayed[T]{labels: slices.Clone(d.labels), rows: slices.Clone(d.rows), rel: d.rel}
	return nil
}

func (f *Factorizer[T]) dropDelays(u symbolic.Unit) {
	for s := u.Lo; s < u.Hi && f.left != nil; s++ {
		if d := f.left[s]; d != nil {
			f.Budget.Release(d.bytes())
			f.left[s] = nil
		}
	}
}
