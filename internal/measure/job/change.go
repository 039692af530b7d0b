package job

// --update and --downdate, which come between the factorization and the solves.

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/measure/input"
)

// A ChangeError is that of an update or a downdate, and not of the matrix that was read.
type ChangeError struct{ Err error }

func (e *ChangeError) Error() string { return e.Err.Error() }
func (e *ChangeError) Unwrap() error { return e.Err }

type changes[T crs.Scalar] struct {
	before refine.System[T] // the matrix without them
	list   []change[T]
}

type change[T crs.Scalar] struct {
	phase engine.Phase
	name  string
	w     *crs.Matrix[T]
}

func (s *Settings) changes() bool { return s.UpdateFile != "" || s.DowndateFile != "" }

// readVectors reads each W, which may add rows, and then the right-hand sides.
func (j *typed[T]) readVectors(ctx context.Context) (err error) {
	if j.changes == nil && j.Settings.changes() {
		j.changes, j.changedRows = new(changes[T]), j.run.N
		for _, c := range []change[T]{{phase: engine.Updating, name: j.UpdateFile}, {phase: engine.Downdating, name: j.DowndateFile}} {
			if c.name == "" {
				continue
			}
			if c.w, err = input.Change[T](ctx, j.Files, c.name, j.changedRows); err != nil {
				return err
			}
			j.changedRows, _ = c.w.Dims()
			j.changes.list = append(j.changes.list, c)
		}
	}
	return j.readRightHandSides()
}

// change runs their phases. The changed matrix is formed for the check, and as a part of it.
func (j *typed[T]) change(ctx context.Context, f *tacho.Factor[T]) error {
	if j.changes == nil {
		return nil
	}
	j.changes.before = j.a
	for _, c := range j.changes.list {
		if err := handleOf(f).Change(ctx, c.phase, c.w, j.UpdateRank); err != nil {
			return &ChangeError{fmt.Errorf("in the %v by %w", c.phase, input.Named(c.name, err))}
		}
	}
	return j.run.Extend(ctx, engine.Checking, func(context.Context) error {
		j.a = handleOf(f).System()
		j.run.N, j.run.NNZA = j.changedRows, new(j.a.NNZ())
		return nil
	})
}
