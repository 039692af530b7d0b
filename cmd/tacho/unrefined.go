package main

// The commands whose result is not a solution.

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
)

func newInverseCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "inverse FILE...",
		Short:   "Compute the selected inverse of a positive definite matrix, or its diagonal",
		Long:    "Factor each FILE, and compute the entries of its inverse on the factor's pattern: the marginal covariances of a precision matrix.",
		Example: "  tacho inverse precision.mtx --entries diagonal -o variances.mtx\n  tacho inverse precision.mtx --entries matrix -o covariances.mtx",
		Args:    cobra.MinimumNArgs(1),
	}
	s := a.asUnrefined(command, job.Invert, "cond", "write the entries to `FILE`: the diagonal as an array, the others as a symmetric matrix")
	command.Flags().StringVar(&s.Entries, "entries", "factor", "the pattern on which the inverse is wanted: `factor|matrix|diagonal`")
	return command
}

func newSchurCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "schur FILE",
		Short: "Compute the dense Schur complement onto a set of rows, reduce right-hand sides, and expand solutions",
		Long: "Eliminate every row of FILE but a set. With 2 for the set and 1 for the rest, A x = b becomes S x2 = g, where\n" +
			"S = A22 - A21 inv(A11) A12 and g = b2 - A21 inv(A11) b1. Only A11 must be nonsingular.",
		Example: "  tacho schur k.mtx --rows 1-6,250 --rhs b.mtx -o s.mtx --reduced-rhs g.mtx\n" +
			"  tacho schur k.mtx --rows 1-6,250 --rhs b.mtx --expand x2.mtx --solution x.mtx",
		Args: cobra.ExactArgs(1),
	}
	s, flags := a.asUnrefined(command, job.Condense, "rhs", "write the complement S to `FILE`, as a Matrix Market array"), command.Flags()
	s.Method = ""
	flags.StringArrayVar(&s.Rows, "rows", nil, "the set, from 1, as a `LIST` of rows and ranges such as 1-6,250")
	flags.StringVar(&s.RowsFile, "rows-file", "", "the set, from 1, as a column or a row of numbers in `FILE`")
	flags.StringVar(&s.ReducedFile, "reduced-rhs", "", "write the reduced right-hand sides g to `FILE`")
	flags.StringVar(&s.ExpandFile, "expand", "", "read the solution on the set, x2, from `FILE`")
	flags.StringVar(&s.SolutionFile, "solution", "", "write the whole solution that --expand gives to `FILE`")
	command.MarkFlagsOneRequired("rows", "rows-file")
	command.MarkFlagsMutuallyExclusive("rows", "rows-file")
	command.MarkFlagsRequiredTogether("expand", "solution")
	return command
}

// asUnrefined is asJob for a command whose result is not a solution, and so cannot be refined.
func (a *app) asUnrefined(command *cobra.Command, body job.Func, moreFlags, outputUsage string) *job.Settings {
	s, flags := a.asJob(command, body, orderFlags+" output repeat precision max-memory "+moreFlags), command.Flags()
	s.Method = tacho.Cholesky
	flags.Lookup("output").Usage = outputUsage
	flags.Lookup("repeat").Usage = "also do the numerical phases `R` more times, and report the best of each"
	flags.Lookup("precision").Usage = "compute in this precision: `double|single`"
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if s.Precision == job.Mixed {
			return input.Usagef("--precision mixed refines solutions, and tacho %s has none to refine; expected double or single", command.Name())
		}
		return nil
	}
	return s
}
