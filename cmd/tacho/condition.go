package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

// addCond defines --cond, for a command whose factor is complete.
func (f *solveFlags) addCond(command *cobra.Command) {
	command.Flags().BoolVar(&f.cond, "cond", false, "estimate the condition number, in the 1-norm")
}

// estimateCondition does --cond, as a part of the check phase.
func (j *job[T]) estimateCondition(ctx context.Context, f cholesky.Solver[T]) error {
	if !j.flags.cond {
		return nil
	}
	return j.run.Extend(ctx, "check", func(ctx context.Context) error {
		estimate, err := j.hermitian().Condition(ctx, func(ctx context.Context, r crs.Dense[T]) error { return f.SolveMany(ctx, r, r) })
		if errors.Is(err, cholesky.ErrOverflow) || math.IsInf(estimate, 1) {
			j.warnf("%s: the condition number overflows", j.run.Matrix)
			estimate, err = math.Inf(1), nil
		}
		j.run.Condition = &estimate
		return err
	})
}
