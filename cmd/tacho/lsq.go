package main

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/measure/job"
)

func newLSQCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "lsq FILE...",
		Short: "Solve a least-squares problem, with a matrix of any shape and rank",
		Long: "Find the shortest x of those that make |b - Ax| least, for each FILE. Report the rank, the residual, and each\n" +
			"phase against the model of the machine.",
		Example: "  tacho lsq design.mtx --rhs observations.mtx -o fit.mtx\n  tacho lsq jacobian.mtx --rhs r.mtx --weights w.mtx --damping 1e-3",
		Args:    cobra.MinimumNArgs(1),
	}
	s := a.asJob(command, job.Solve, solveFlags+" scratch precision device mpi null-space")
	s.Method = tacho.LeastSquares
	flags := command.Flags()
	flags.Lookup("precision").Usage = "compute in this precision: `double|single`"
	flags.Lookup("null-space").Usage = "write an orthonormal basis of the null space to `FILE`"
	flags.StringVar(&s.WeightsFile, "weights", "", "read the weight of each row's squared residual from `FILE`")
	flags.Float64Var(&s.Damping, "damping", 0, "add `DELTA`^2 |x|^2 to the sum of squares")
	return command
}
