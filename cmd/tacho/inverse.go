package main

import (
	"context"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

type inverseFlags struct {
	factorFlags
	entries string
}

func newInverseCommand(a *app) *cobra.Command {
	flags := new(inverseFlags)
	command := &cobra.Command{
		Use:     "inverse FILE...",
		Short:   "Compute the selected inverse of a positive definite matrix, or its diagonal",
		Long:    "Factor each FILE, and compute the entries of its inverse on the factor's pattern: the marginal covariances of a precision matrix.",
		Example: "  tacho inverse precision.mtx --entries diagonal -o variances.mtx\n  tacho inverse precision.mtx --entries matrix -o covariances.mtx",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if !slices.Contains([]string{"factor", "matrix", "diagonal"}, flags.entries) {
				return usageErrorf("--entries is %q; expected factor, matrix or diagonal", flags.entries)
			}
			return measureUnmixed(a, command, files, &flags.factorFlags, flags.output, func(ctx context.Context, run *report.Run, in inputs) error {
				return inPrecision(flags.precision, in, invert[float64], invert[complex128], invert[float32], invert[complex64])(ctx, a, run, flags, in)
			})
		},
	}
	flags.addWithoutSolves(a, command, "write the entries to `FILE`: the diagonal as an array, the others as a symmetric matrix")
	flags.addCond(command)
	command.Flags().StringVar(&flags.entries, "entries", "factor", "the pattern on which the inverse is wanted: `factor|matrix|diagonal`")
	return command
}

// addWithoutSolves is add for a command whose result is not a solution, and so cannot be refined.
func (f *factorFlags) addWithoutSolves(a *app, command *cobra.Command, outputUsage string) {
	f.order.add(command, ordering.Auto)
	addTriangleFlag(command, &f.triangle)
	a.addReportFlags(command)
	flags := command.Flags()
	f.nrhs, f.precision = 1, doublePrecision
	flags.StringVarP(&f.output, "output", "o", "", outputUsage)
	flags.IntVar(&f.repeat, "repeat", 0, "also do the numerical phases `R` more times, and report the best of each")
	flags.Var(&f.precision, "precision", "compute in this precision: `double|single`")
	flags.Var(&f.maxMemory, "max-memory", "refuse a job that needs more, such as 8GB or 512MiB (default: the memory available)")
}

// measureUnmixed checks the flags of addWithoutSolves, and runs a job on the open inputs of each file.
func measureUnmixed(a *app, command *cobra.Command, files []string, flags *factorFlags, output string, job func(context.Context, *report.Run, inputs) error) error {
	if flags.precision == mixedPrecision {
		return usageErrorf("--precision mixed refines solutions, and tacho %s has none to refine; expected double or single", command.Name())
	}
	if err := flags.check(files); err != nil {
		return err
	}
	return a.measureInputs(command, files, flags.rhsFile, output, job)
}

func invert[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *inverseFlags, in inputs) error {
	j, err := readJob[T](ctx, a, run, &flags.factorFlags, in)
	if err != nil {
		return err
	}
	if err := j.analyze(ctx); err != nil {
		return err
	}
	f, err := j.factorDefinite(ctx)
	if err != nil {
		return err
	}
	inverse := &selection[T]{job: j, factor: f, entries: flags.entries}
	for range 1 + flags.repeat {
		if err := run.Time(ctx, "inverse", inverse.compute); err != nil {
			return err
		}
	}
	if err := j.solve(ctx, f); err != nil {
		return err
	}
	countFactor[T](j)
	run.Count("inverse", inverseWork[T](j.analysis, flags.entries != "diagonal"))
	if err := run.Extend(ctx, "check", inverse.check); err != nil {
		return err
	}
	if err := j.verdict(tolerance[T]()); err != nil || flags.output == "" {
		return err
	}
	return inverse.write(ctx)
}

// A selection is the entries of the inverse that --entries asks for.
type selection[T crs.Scalar] struct {
	*job[T]
	factor   *cholesky.Factor[T]
	entries  string
	whole    *cholesky.SelectedInverse[T] // nil for the diagonal alone
	diagonal []T
}

func (s *selection[T]) compute(ctx context.Context) (err error) {
	switch {
	case s.entries == "diagonal":
		s.diagonal, err = s.factor.InverseDiagonal(ctx)
		return err
	case s.whole == nil:
		s.whole, err = s.factor.SelectedInverse(ctx)
	default:
		err = s.whole.Update(ctx)
	}
	if err == nil {
		s.diagonal, err = s.whole.Diagonal()
	}
	return err
}

// checkedRows of the diagonal are computed again, by solves. They are spread over the order of elimination from its
// start, where the recurrence ends and its errors have gathered.
const checkedRows = 8

func (s *selection[T]) check(ctx context.Context) error {
	var trace, gap float64
	for _, x := range s.diagonal {
		trace += scalar.Re(x)
	}
	perm := s.factor.Permutation()
	x := crs.NewDense[T](len(perm), min(len(perm), checkedRows))
	row := func(c int) int { return perm[c*(len(perm)/x.Cols)] }
	for c := range x.Cols {
		x.Data[row(c)*x.Stride+c] = 1
	}
	if err := s.factor.SolveMany(ctx, x, x); err != nil {
		return err
	}
	for c := range x.Cols {
		gap = max(gap, scalar.Abs(x.Data[row(c)*x.Stride+c]/s.diagonal[row(c)]-1))
	}
	s.run.Notef("inverse", "trace %.12g; %d diagonal entries are within %.1e of solves", trace, x.Cols, gap)
	if !(gap <= math.Sqrt(tolerance[T]())) {
		s.warnf("%s: the inverse's diagonal differs from solves by a relative %.1e: the matrix is too ill-conditioned for this precision", s.run.Matrix, gap)
	}
	if s.run.SolutionSHA256 = hashSolution(s.diagonal); !math.IsInf(trace, 0) {
		s.run.InverseTrace = &trace
	}
	return s.inspect(s.factor)
}

func (s *selection[T]) write(ctx context.Context) (err error) {
	var lower *crs.Matrix[T]
	switch {
	case s.entries == "diagonal":
		return writeDense(ctx, s.app, s.flags.output, crs.Dense[T]{Rows: len(s.diagonal), Cols: 1, Stride: 1, Data: s.diagonal})
	case s.entries == "factor":
		lower, err = s.whole.Lower()
	case s.triangle == crs.Upper:
		lower, err = s.whole.On(s.matrix.Pattern().Transpose())
	default:
		lower, err = s.whole.On(s.matrix.Pattern().Triangle(crs.Lower, 0))
	}
	if err != nil {
		return err
	}
	symmetry := matrixmarket.Symmetric
	if scalar.IsComplex[T]() {
		symmetry = matrixmarket.Hermitian
	}
	return writeMatrix(ctx, s.app, s.flags.output, lower, matrixmarket.WithSymmetry(symmetry), matrixmarket.WithTriangle(crs.Lower))
}

// inverseWork counts, for a column of c entries, the product with a square of order c - 1 and an inner product.
func inverseWork[T crs.Scalar](a *cholesky.Analysis, whole bool) perf.Work {
	size, entries, written := float64(scalar.Size[T]()), float64(a.NNZ()), float64(a.Len())
	if whole {
		written = entries
	}
	return perf.Work{Flops: 2 * (a.Flops() - entries) * flopsPerOperation[T](), Single: scalar.IsSingle[T](),
		Traffic: []perf.Traffic{{Read: entries * size, Written: written * size}}}
}
