package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
)

// Solve sets the rank's rows of X from its rows of B, as [tacho.Factor.SolveMany] does, or with the transpose or the
// adjoint, under which the two exchange their [Joined.Dims]. They may overlap.
func (j *Joined[T]) Solve(ctx context.Context, x, b crs.Dense[T], op crs.Op) error {
	if j.world == nil {
		return ErrClosed
	}
	if err := j.agreeOn("the number of right-hand sides or the operation", [2]int{b.Cols, int(op)}, cmp.Or(ranks.Refusal(ctx), j.checkVectors(x, b, op))); err != nil || b.Cols == 0 {
		return err
	}
	turn := [...]engine.Op{crs.Plain: engine.Plain, crs.Transposed: engine.Transposed, crs.Adjoint: engine.Adjoint}[op]
	for {
		var rules ranks.Rules
		if err := j.lead(ctx, func() error {
			h := j.handle()
			rules = ranks.Rules{Form: h.System().Form, Refines: h.Refines, Steps: h.Steps}
			return engine.Do(&h.Factor.Factor, "", func(engine.Untyped) error { return j.held.Open(j.world) })
		}); err != nil {
			return err
		}
		if !j.held.IsOpen() {
			return j.solveOnFirst(ctx, x, b, op)
		}
		_ = message.Broadcast(j.world.Link(), message.One(&rules)) // the link keeps its error
		s, err := j.held.Solve(ctx, x, b, turn, rules)
		if err != nil {
			return err
		}
		if err := j.lead(ctx, func() (err error) {
			if s.Stalled {
				err = j.handle().FallBackAfter(ctx, s.Refinement)
			} else if rules.Refines {
				_, err = j.handle().Judge(ctx, s.Refinement, true)
			}
			return err
		}); err != nil || !s.Stalled {
			return err
		}
	}
}

func (j *Joined[T]) handle() *method.Handle[T] {
	return (*sealed.Box[method.Handle[T]])(j.factor).Open()
}

// checkVectors names a bad entry of B by its row in the whole.
func (j *Joined[T]) checkVectors(x, b crs.Dense[T], op crs.Op) error {
	rows, cols, first := j.rows, j.cols, j.first
	if op != crs.Plain {
		rows, cols, first = cols, rows, j.firstCol
	}
	if op < crs.Plain || op > crs.Adjoint {
		return &crs.ShapeError{Reason: fmt.Sprintf("the operation %d is unknown", op)}
	}
	if err := vectors.CheckShapes(rows, cols, x, b); err != nil {
		return err
	}
	if bad, ok := errors.AsType[*crs.NotFiniteError](vectors.CheckFinite(b)); ok {
		bad.Row += first
		return fmt.Errorf("the right-hand side: %w", bad)
	}
	return nil
}

// gatheredColumns, at most, are whole on rank 0 at a time. More would hardly speed up the sweeps.
const gatheredColumns = 16

// solveOnFirst is for a factor of which rank 0 takes some steps alone: LU in several blocks, and least squares. The columns
// pass through it in turns, and so never outgrow an equal share by more than one.
func (j *Joined[T]) solveOnFirst(ctx context.Context, x, b crs.Dense[T], op crs.Op) (inaccurate error) {
	link, solution := j.world.Link(), crs.NewDense[T](x.Rows, x.Cols)
	step := min(gatheredColumns, (b.Cols+link.Size()-1)/link.Size())
	for lo := 0; lo < b.Cols; lo += step {
		hi := min(b.Cols, lo+step)
		block := func(data []T) crs.Dense[T] {
			return crs.Dense[T]{Rows: len(data) / (hi - lo), Cols: hi - lo, Stride: hi - lo, Data: data}
		}
		ownX := make([]T, x.Rows*(hi-lo))
		allB, _, _ := message.Join(link, vectors.Clone(vectors.Columns(b, lo, hi)).Data) // the link keeps its error
		ends, _ := message.Ends(link, len(ownX))
		var allX []T
		err := j.lead(ctx, func() error {
			allX = make([]T, slices.Max(ends))
			solve := [...]func(context.Context, crs.Dense[T], crs.Dense[T]) error{crs.Plain: j.factor.SolveMany, crs.Transposed: j.factor.SolveTransposed, crs.Adjoint: j.factor.SolveAdjoint}
			return solve[op](ctx, block(allX), block(allB))
		})
		if _, stored := errors.AsType[*factor.AccuracyError](err); err != nil && !stored {
			return err
		}
		if err := message.Deal(link, ownX, allX, ends); err != nil {
			return err
		}
		vectors.Copy(vectors.Columns(solution, lo, hi), block(ownX))
		inaccurate = cmp.Or(inaccurate, err)
	}
	vectors.Copy(x, solution)
	return inaccurate
}
