package main

// The commands that compute a level-k factor.

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
)

func newIcholCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "ichol FILE...",
		Short: "Solve a positive definite system by a level-k incomplete factor and conjugate gradients",
		Example: "  tacho ichol stiffness.mtx --fill-level 1 --rhs load.mtx -o displacement.mtx\n" +
			"  tacho ichol gallery:poisson3d:64 --tol 1e-8 --compare-serial",
		Args: cobra.MinimumNArgs(1),
	}
	s := a.asIncomplete(command, job.Iterate)
	command.Flags().Float64Var(&s.Tolerance, "tol", 1e-10, "stop at this relative residual, |b - Ax| / |b| in the 2-norm")
	command.Flags().IntVar(&s.MaxIterations, "max-iterations", incomplete.DefaultMaxIterations, "give up after `N` iterations")
	return command
}

func newTrisolveCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "trisolve FILE...",
		Short: "Time the triangular solves of a level-k factor, serial against task-parallel",
		Long: "Compute the level-k factor U of each FILE, then solve U'y = b and Ux = y, row by row on one thread and by blocks\n" +
			"on all. The solution is that of U'U x = b, which is that of Ax = b only at --fill-level -1.",
		Example: "  tacho trisolve gallery:poisson3d:64 --fill-level 1 --nrhs 16 --nb 8",
		Args:    cobra.MinimumNArgs(1),
	}
	s := a.asIncomplete(command, job.SolveTriangles)
	command.Flags().Lookup("compare-serial").Hidden = true // it always does
	command.Flags().IntVar(&s.Width, "nb", sparseblock.DefaultWidth, "solve `N` right-hand sides to a block")
	return command
}

// asIncomplete is asJob for a command that computes a level-k factor.
func (a *app) asIncomplete(command *cobra.Command, body job.Func) *job.Settings {
	s := a.asJob(command, body, solveFlags+" fill-level no-shift")
	setDefault(command, "ordering", "nd")
	command.Flags().Lookup("refine").Hidden = true
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if s.Given("refine") {
			return input.Usagef("--refine is for complete factors, and tacho %s does not refine", command.Name())
		}
		return nil
	}
	return s
}
