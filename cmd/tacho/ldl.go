package main

import (
	"cmp"
	"context"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/ordering"
)

type ldlFlags struct {
	factorFlags
	threshold, regularization float64
	quasiDefinite             bool
	signsFile                 string
}

func newLDLCommand(a *app) *cobra.Command {
	flags := new(ldlFlags)
	command := &cobra.Command{
		Use:   "ldl FILE...",
		Short: "Solve a symmetric or Hermitian indefinite system, and report its inertia",
		Long: "Read, order, analyze, scale, factor with 1 x 1 and 2 x 2 pivots, solve, refine and check each FILE,\n" +
			"and report each phase against the model of the machine.",
		Example: "  tacho ldl kkt.mtx --rhs b.mtx -o x.mtx\n  tacho ldl kkt.mtx --quasi-definite --regularization 1e-8",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if err := flags.check(command, files); err != nil {
				return err
			}
			return a.measureInputs(command, files, flags.rhsFile, flags.output, func(ctx context.Context, run *report.Run, in inputs) error {
				return inPrecision(flags.precision, in, ldl[float64], ldl[complex128], ldl[float32], ldl[complex64])(ctx, a, run, flags, in)
			})
		},
	}
	flags.add(a, command, ordering.Auto)
	flags.precision.add(command)
	flags.addCond(command)
	flags.addSaveFactor(command)
	set := command.Flags()
	set.Float64Var(&flags.threshold, "pivot-threshold", 0.01, "keep the factor's entries under 1/`U`; up to 0.5, which is the most stable")
	set.BoolVar(&flags.quasiDefinite, "quasi-definite", false, "never pivot; the pivots' signs are the diagonal's, or those of --signs")
	set.StringVar(&flags.signsFile, "signs", "", "read each row's sign, 1 or -1, from `FILE`; implies --quasi-definite")
	set.Float64Var(&flags.regularization, "regularization", 0, "in the quasi-definite mode, add each row's sign times `DELTA` to the diagonal")
	return command
}

func (f *ldlFlags) check(command *cobra.Command, files []string) error {
	f.quasiDefinite = f.quasiDefinite || f.signsFile != ""
	switch {
	case !(f.threshold > 0 && f.threshold <= 0.5):
		return usageErrorf("--pivot-threshold is %g; expected over 0, and at most 0.5", f.threshold)
	case !(f.regularization >= 0 && f.regularization <= math.MaxFloat64):
		return usageErrorf("--regularization is %g; expected a finite number, 0 or more", f.regularization)
	case f.regularization > 0 && !f.quasiDefinite:
		return usageErrorf("--regularization needs --quasi-definite or --signs")
	case f.quasiDefinite && command.Flags().Changed("pivot-threshold"):
		return usageErrorf("the quasi-definite mode never pivots, so it takes no --pivot-threshold")
	}
	return f.factorFlags.check(files)
}

func ldl[T crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *ldlFlags, in inputs) error {
	j, err := readJob[T](ctx, a, run, &flags.factorFlags, in)
	if err != nil {
		return err
	}
	pivoting := cholesky.WithPivotThreshold(flags.threshold)
	if flags.quasiDefinite {
		if err := run.Extend(ctx, "read", func(ctx context.Context) error {
			signs, err := j.signs(ctx, flags.signsFile)
			pivoting = cholesky.WithQuasiDefinite(signs, flags.regularization)
			return err
		}); err != nil {
			return err
		}
	}
	if err := j.analyze(ctx); err != nil {
		return err
	}
	var f indefiniteFactor
	if flags.precision != mixedPrecision {
		f, err = solveLDL(ctx, j, pivoting)
	} else if double, ok := any(j).(*job[float64]); ok {
		f, err = solveMixedLDL(ctx, double, pivoting)
	} else {
		f, err = solveMixedLDL(ctx, any(j).(*job[complex128]), pivoting)
	}
	if err != nil {
		return err
	}
	if err := run.Extend(ctx, "check", func(context.Context) error { return j.inspectIndefinite(f) }); err != nil {
		return err
	}
	return j.deliver(ctx, tolerance[T]())
}

func solveLDL[T crs.Scalar](ctx context.Context, j *job[T], pivoting cholesky.Option) (*cholesky.LDL[T], error) {
	run := func(j *job[T], threads int) (f *cholesky.LDL[T], err error) {
		if err := j.factor(ctx, func(ctx context.Context) (err error) {
			f, err = cholesky.FactorizeLDL(ctx, j.matrix, append(j.options(), pivoting, cholesky.WithThreads(threads))...)
			return err
		}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) }); err != nil {
			return nil, err
		}
		return f, j.solve(ctx, f)
	}
	f, err := run(j, j.threads)
	if err != nil {
		return nil, err
	}
	if countFactor[T](j); j.flags.compareSerial {
		serial := j.serialCopy()
		if _, err = run(serial, 1); err == nil {
			j.noteSpeedUp(serial)
		}
	}
	return f, err
}

func solveMixedLDL[T float64 | complex128](ctx context.Context, j *job[T], pivoting cholesky.Option) (*cholesky.MixedLDL[T], error) {
	return solveMixed(ctx, j, func(ctx context.Context, a *crs.Matrix[T], opts ...cholesky.Option) (*cholesky.MixedLDL[T], error) {
		return cholesky.FactorizeMixedLDL(ctx, a, append(opts, pivoting)...)
	})
}

// signs reads the pivots' signs from a file. Without one they are the diagonal's, and a zero there belongs to the
// other block than the first entry that is not zero.
func (j *job[T]) signs(ctx context.Context, file string) ([]int, error) {
	if file != "" {
		return j.loadSigns(ctx, file)
	}
	signs, ofZero := make([]int, j.run.N), 0
	for i := range signs {
		if d := scalar.Re(j.matrix.At(i, i)); d != 0 {
			signs[i] = int(math.Copysign(1, d))
			ofZero = cmp.Or(ofZero, -signs[i])
		}
	}
	for i := range signs {
		signs[i] = cmp.Or(signs[i], ofZero, -1)
	}
	return signs, nil
}

func (j *job[T]) loadSigns(ctx context.Context, name string) ([]int, error) {
	in, err := j.openFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.close()
	d, err := readVectors[float64](in, "list of signs", j.run.N)
	if err != nil {
		return nil, err
	}
	if d.Cols != 1 && d.Rows > 0 {
		return nil, invalidFile(name, "the list of signs has %d columns; expected one", d.Cols)
	}
	signs := make([]int, d.Rows)
	for i, sign := range d.Data {
		if sign != 1 && sign != -1 {
			return nil, invalidFile(name, "sign %d is %g; expected 1 or -1", i+1, sign)
		}
		signs[i] = int(sign)
	}
	return signs, nil
}

// An indefiniteFactor tells what its pivots say.
type indefiniteFactor interface {
	Inertia() (cholesky.Inertia, error)
	LogDet() (logDet float64, sign int, err error)
	SmallestPivot() (cholesky.Pivot, error)
	Pivoting() (cholesky.Pivoting, error)
}

// inspectIndefinite sets the inertia, the determinant and the counts of the pivoting, and warns of doubtful pivots.
func (j *job[T]) inspectIndefinite(f indefiniteFactor) error {
	inertia, inertiaErr := f.Inertia()
	logDet, sign, logDetErr := f.LogDet()
	least, leastErr := f.SmallestPivot()
	p, err := f.Pivoting()
	if err = cmp.Or(inertiaErr, logDetErr, leastErr, err); err != nil {
		return err
	}
	j.run.Inertia, j.run.LogDet = (*report.Inertia)(&inertia), &logDet
	j.run.Indefinite = &report.Indefinite{DeterminantSign: sign, Pairs: p.Pairs, Delays: p.Delays, Replaced: p.Replaced, Stored: p.Stored}
	j.run.Notef("determinant's sign", "%+d", sign)
	j.run.Notef("pivoting", "%s of 2 x 2, %s delays, %s entries stored", humanize.Comma(int64(p.Pairs)), humanize.Comma(int64(p.Delays)), humanize.Comma(p.Stored))
	if p.Replaced > 0 {
		j.warnf("%s: the regularization replaced %d of the pivots, which had the wrong sign or were too small: the inertia and the determinant are of another matrix",
			j.run.Matrix, p.Replaced)
	}
	if least.Tiny {
		j.warnf("%s: the pivot of row %d is tiny, %.3g, or %.1e after scaling: the matrix may be singular to rounding, and then neither the solution nor the inertia can be trusted",
			j.run.Matrix, least.Row+1, least.Value, least.Ratio)
	}
	return nil
}
