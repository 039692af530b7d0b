package main

// The commands that factor a matrix completely, and solve with it.

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/measure/job"
)

func newSolveCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "solve FILE...",
		Short: "Solve with a matrix, by the method that suits it, or with a saved factor",
		Long: "Factor each FILE by Cholesky if it is positive definite, by LDL' if it is symmetric, by LU if it is square and\n" +
			"otherwise for least squares, and say which; or load a factor that --save-factor kept. Then solve, refine and check,\n" +
			"and report each phase against the model of the machine.",
		Example: "  tacho solve a.mtx --rhs b.mtx -o x.mtx --save-factor a.factor\n  tacho solve a.factor --rhs load.mtx -o displacement.mtx",
		Args:    cobra.MinimumNArgs(1),
	}
	a.asJob(command, job.Solve, solveFlags+" scratch precision cond save-factor device mpi transpose adjoint semidefinite null-space update downdate update-rank")
	command.MarkFlagsMutuallyExclusive("transpose", "adjoint")
	return command
}

// defaultProblem takes a fraction of a second.
const defaultProblem = "gallery:poisson3d:40"

func newCholCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "chol [FILE...]",
		Short: "Solve a positive definite system, and report each phase against the machine's limits",
		Long: "Read, order, analyze, factor, solve and check each FILE, and report each phase against the model of the machine.\n" +
			"With no FILE, solve the built-in problem " + defaultProblem + ".",
		Example: "  tacho chol stiffness.mtx --rhs load.mtx -o displacement.mtx\n  tacho chol gallery:poisson3d:64 --repeat 3 --json",
	}
	s := a.asJob(command, job.Solve, solveFlags+" scratch precision cond save-factor device mpi semidefinite null-space update downdate update-rank")
	s.Method = tacho.Cholesky
	body := command.RunE
	command.RunE = func(command *cobra.Command, files []string) error {
		if len(files) == 0 {
			files = []string{defaultProblem}
			command.PrintErrln("tacho: no FILE given, so solving the built-in problem", defaultProblem)
		}
		return body(command, files)
	}
	return command
}

func newLDLCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "ldl FILE...",
		Short: "Solve an indefinite symmetric or Hermitian system, with its inertia, or a complex symmetric one",
		Long: "Read, order, analyze, scale, factor with 1 x 1 and 2 x 2 pivots, solve, refine and check each FILE,\n" +
			"and report each phase against the model of the machine.",
		Example: "  tacho ldl kkt.mtx --rhs b.mtx -o x.mtx\n  tacho ldl kkt.mtx --quasi-definite --regularization 1e-8",
		Args:    cobra.MinimumNArgs(1),
	}
	s := a.asJob(command, job.Solve, solveFlags+" scratch precision cond save-factor device mpi pivot-threshold semidefinite null-space")
	s.Method = tacho.LDL
	flags := command.Flags()
	flags.BoolVar(&s.QuasiDefinite, "quasi-definite", false, "never pivot; the pivots' signs are the diagonal's, or those of --signs")
	flags.StringVar(&s.SignsFile, "signs", "", "read each row's sign, 1 or -1, from `FILE`; implies --quasi-definite")
	flags.Float64Var(&s.Regularization, "regularization", 0, "in the quasi-definite mode, add each row's sign times `DELTA` to the diagonal")
	return command
}
