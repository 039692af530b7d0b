package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/schur"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

type schurFlags struct {
	factorFlags
	rows, rowsFile                string
	reduced, expandFile, solution string
}

func newSchurCommand(a *app) *cobra.Command {
	f := new(schurFlags)
	command := &cobra.Command{
		Use:   "schur FILE",
		Short: "Compute the dense Schur complement onto a set of rows, reduce right-hand sides, and expand solutions",
		Long: "Eliminate every row of FILE but a set. With 2 for the set and 1 for the rest, A x = b becomes S x2 = g, where\n" +
			"S = A22 - A21 inv(A11) A12 and g = b2 - A21 inv(A11) b1. Only A11 must be positive definite.",
		Example: "  tacho schur k.mtx --rows 1-6,250 --rhs b.mtx -o s.mtx --reduced-rhs g.mtx\n" +
			"  tacho schur k.mtx --rows 1-6,250 --rhs b.mtx --expand x2.mtx --solution x.mtx",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			output, err := f.checkOutputs()
			if err != nil {
				return err
			}
			return measureUnmixed(a, command, files, &f.factorFlags, output, func(ctx context.Context, run *report.Run, in inputs) error {
				return inPrecision(f.precision, in, condense[float64], condense[complex128], condense[float32], condense[complex64])(ctx, a, run, f, in)
			})
		},
	}
	f.addWithoutSolves(a, command, "write the complement S to `FILE`, as a Matrix Market array")
	flags := command.Flags()
	flags.StringVar(&f.rows, "rows", "", "the set, from 1, as a `LIST` of rows and ranges such as 1-6,250")
	flags.StringVar(&f.rowsFile, "rows-file", "", "the set, from 1, as a column or a row of numbers in `FILE`")
	flags.StringVar(&f.rhsFile, "rhs", "", "read the right-hand sides b from `FILE`")
	flags.StringVar(&f.reduced, "reduced-rhs", "", "write the reduced right-hand sides g to `FILE`")
	flags.StringVar(&f.expandFile, "expand", "", "read the solution on the set, x2, from `FILE`")
	flags.StringVar(&f.solution, "solution", "", "write the whole solution that --expand gives to `FILE`")
	command.MarkFlagsOneRequired("rows", "rows-file")
	command.MarkFlagsMutuallyExclusive("rows", "rows-file")
	command.MarkFlagsRequiredTogether("expand", "solution")
	return command
}

// checkOutputs returns the output that takes standard output, if one does.
func (f *schurFlags) checkOutputs() (onStdout string, err error) {
	outputs := slices.DeleteFunc([]string{f.output, f.reduced, f.solution}, func(path string) bool { return path == "" })
	if f.rhsFile == "" && (f.reduced != "" || f.expandFile != "") {
		return "", usageErrorf("--reduced-rhs and --expand need --rhs")
	}
	for k, path := range outputs {
		if slices.Contains(outputs[:k], path) {
			return "", usageErrorf("%s is named for two outputs", path)
		}
		if isStdout(path) {
			onStdout = path
		}
		if err := checkOutputName(path); err != nil {
			return "", err
		}
	}
	return onStdout, nil
}

// A condensation is a job that stops short of a set of rows.
type condensation[T crs.Scalar] struct {
	*job[T]
	set     []int
	partial *cholesky.Schur[T]
	s, g    crs.Dense[T]
	x2      crs.Dense[T] // from --expand, or else the known solution
}

func condense[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *schurFlags, in inputs) error {
	j, err := readJob[T](ctx, a, run, &flags.factorFlags, in)
	if err != nil {
		return err
	}
	c := &condensation[T]{job: j}
	if err := run.Extend(ctx, "read", func(ctx context.Context) error { return c.read(ctx, flags) }); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{c.order, c.eliminate, c.prepare, c.reduceAndExpand} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := run.Extend(ctx, "check", c.check); err != nil {
		return err
	}
	if err := j.verdict(tolerance[T]()); err != nil {
		return err
	}
	for k, path := range []string{flags.output, flags.reduced, flags.solution} {
		if path != "" {
			if err := writeDense(ctx, a, path, []crs.Dense[T]{c.s, c.g, c.x}[k]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *condensation[T]) read(ctx context.Context, flags *schurFlags) (err error) {
	if flags.rowsFile != "" {
		c.set, err = c.loadRowSet(ctx, flags.rowsFile, c.run.N)
	} else {
		c.set, err = parseRowSet(flags.rows, c.run.N)
	}
	if c.run.SchurRows = new(len(c.set)); err != nil || flags.expandFile == "" {
		return err
	}
	in, err := c.openFile(ctx, flags.expandFile)
	if err != nil {
		return err
	}
	defer in.close()
	if c.x2, err = matrixmarket.DecodeDense[T](in.reader); err != nil {
		return named(in.name, err)
	}
	if c.x2.Rows == 1 && c.b.Cols == 1 {
		c.x2 = refine.Vector(c.x2.Data)
	}
	if c.x2.Rows != len(c.set) || c.x2.Cols != c.b.Cols {
		return invalidFile(in.name, "the solution on the set is %d x %d, and the set and the right-hand side call for %d x %d", c.x2.Rows, c.x2.Cols, len(c.set), c.b.Cols)
	}
	return nil
}

func (c *condensation[T]) order(ctx context.Context) error {
	o, err := c.flags.order.order(ctx, c.app, c.run, c.matrix.Pattern())
	if err != nil {
		return err
	}
	return c.run.Extend(ctx, "order", func(ctx context.Context) error {
		free := !c.flags.order.changed("ordering") && !c.flags.order.changed("perm") || o.Method() == ordering.AMD
		if c.ordering, err = schur.Order(ctx, o, c.set, free, c.threads); err != nil {
			return err
		}
		if c.ordering.Method() != ordering.Given {
			c.run.Ordering = c.ordering.Method().String()
		}
		eliminated := schur.Elimination(c.ordering, len(c.set))
		c.run.NNZL, c.run.Flops = &eliminated.NNZ, new(report.Count(eliminated.Flops))
		return nil
	})
}

func (c *condensation[T]) eliminate(ctx context.Context) error {
	if err := c.run.Time(ctx, "factor", func(ctx context.Context) (err error) {
		c.partial, err = cholesky.FactorizeSchur(ctx, c.matrix, c.set, append(c.options(), cholesky.WithOrdering(c.ordering), cholesky.WithTriangle(c.triangle))...)
		return err
	}); err != nil {
		return err
	}
	for range c.flags.repeat {
		if err := c.run.Time(ctx, "refactor", func(ctx context.Context) error { return c.partial.Refactorize(ctx, c.matrix) }); err != nil {
			return err
		}
	}
	work := perf.Work{Flops: float64(*c.run.Flops) * flopsPerOperation[T](), Single: scalar.IsSingle[T](),
		Traffic: []perf.Traffic{{Written: (float64(*c.run.NNZL) + math.Pow(float64(len(c.set)), 2)) * float64(scalar.Size[T]())}}}
	c.run.Count("factor", work)
	c.run.Count("refactor", work)
	return nil
}

func (c *condensation[T]) reduceAndExpand(ctx context.Context) error {
	c.g = crs.NewDense[T](len(c.set), c.b.Cols)
	if c.x2.Data == nil {
		c.x2 = crs.NewDense[T](len(c.set), c.b.Cols)
		for k := range c.x2.Data {
			c.x2.Data[k] = knownSolution[T](c.set[k/c.b.Cols], k%c.b.Cols)
		}
	}
	for range 1 + c.flags.repeat {
		if err := c.run.Time(ctx, "solve", func(ctx context.Context) error {
			if err := c.partial.Reduce(ctx, c.g, c.b); err != nil {
				return err
			}
			return c.partial.Expand(ctx, c.x, c.x2, c.b)
		}); err != nil {
			return err
		}
	}
	c.run.Count("solve", solveWork[T](c.run.N-len(c.set), *c.run.NNZL, c.b.Cols))
	c.listCheckLast()
	return nil
}

// check tests S, g and the expansion at once: for any x2, A x is b, plus S x2 - g on the set.
func (c *condensation[T]) check(ctx context.Context) (err error) {
	if c.s, err = c.partial.Complement(); err != nil {
		return err
	}
	expected := refine.Clone(c.b)
	for k, row := range c.set {
		for column := range expected.Cols {
			sum := -c.g.Data[k*c.g.Stride+column]
			for l, entry := range c.s.Data[k*c.s.Stride:][:c.s.Cols] {
				sum += entry * c.x2.Data[l*c.x2.Stride+column]
			}
			expected.Data[row*expected.Stride+column] += sum
		}
	}
	_, backwardError, err := c.hermitian().Refine(ctx, nil, c.x, expected, 0, c.threads)
	c.run.BackwardError, c.run.SolutionSHA256 = &backwardError, hashSolution(c.s.Data)
	c.run.Notef("Schur complement", "%d x %d", c.s.Rows, c.s.Cols)
	c.run.Count("check", checkWork(c.system, c.b.Cols))
	return errors.Join(err, c.inspect(c.partial))
}
