package main

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/measure/job"
)

func newLUCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "lu FILE...",
		Short: "Solve a system with any square matrix",
		Long: "Read, match, permute to block triangular form, order, factor with threshold pivoting, solve, refine and check\n" +
			"each FILE, and report each phase against the model of the machine.",
		Example: "  tacho lu jacobian.mtx --rhs residual.mtx -o step.mtx\n  tacho lu circuit.mtx --repeat 3 --json",
		Args:    cobra.MinimumNArgs(1),
	}
	s := a.asJob(command, job.Solve, solveFlags+" scratch precision cond save-factor device mpi pivot-threshold transpose adjoint")
	s.Method = tacho.LU
	command.MarkFlagsMutuallyExclusive("transpose", "adjoint")
	return command
}
