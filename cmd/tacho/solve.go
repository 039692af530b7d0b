package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/factorfile"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/perf"
)

func newSolveCommand(a *app) *cobra.Command {
	flags := new(factorFlags)
	command := &cobra.Command{
		Use:     "solve FACTOR",
		Short:   "Solve with a factor that --save-factor kept",
		Long:    "Load a factor that tacho chol or tacho ldl saved, with its matrix; then solve, refine and check. - is standard input.",
		Example: "  tacho chol stiffness.mtx --save-factor stiffness.factor\n  tacho solve stiffness.factor --rhs load.mtx -o displacement.mtx",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if err := flags.solveFlags.check(files); err != nil {
				return err
			}
			if flags.output != "" && !isStdout(flags.output) && isSameFile(flags.output, files[0]) {
				return usageErrorf("-o would overwrite the factor %s", files[0])
			}
			return a.measureEach(command, files, flags.output, func(ctx context.Context, run *report.Run) error {
				s := &savedJob{app: a, run: run, flags: flags}
				defer s.close()
				if err := run.Time(ctx, "read", s.open); err != nil {
					return err
				}
				return s.solve(ctx)
			})
		},
	}
	flags.solveFlags.add(command)
	flags.addCond(command)
	a.addReportFlags(command)
	command.Flags().Lookup("repeat").Usage = "also solve `R` more times, and report the best"
	command.Flags().Var(&flags.maxMemory, "max-memory", "refuse a factor that needs more, such as 8GB or 512MiB (default: the memory available)")
	return command
}

// A savedJob is the open files of tacho solve, whose headers tell the types to compute in.
type savedJob struct {
	*app
	run    *report.Run
	flags  *factorFlags
	file   *os.File // nil for standard input
	factor *factorfile.File
	rhs    *input
}

func (s *savedJob) open(ctx context.Context) (err error) {
	r := s.stdin
	if s.run.Matrix != "-" {
		if s.file, err = os.Open(s.run.Matrix); err != nil {
			return err
		}
		r = s.file
	}
	s.factor, err = factorfile.Open(r, s.limit)
	if bad, ok := errors.AsType[*factorfile.Error](err); ok && bad.Foreign {
		return fmt.Errorf("%w; tacho chol and tacho ldl take matrices, and write factors with --save-factor", err)
	}
	if err == nil && s.flags.rhsFile != "" {
		s.rhs, err = s.openFile(ctx, s.flags.rhsFile)
	}
	return err
}

func (s *savedJob) limit(bytes int64) error {
	available, fits := int64(s.flags.maxMemory), bytes <= int64(s.flags.maxMemory)
	if available == 0 {
		_, available, fits = memlimit.Fits(float64(bytes))
	}
	if !fits {
		return &crs.LimitError{What: "the saved factor", Needed: bytes, Available: available}
	}
	return nil
}

func (s *savedJob) close() {
	if s.file != nil {
		s.file.Close()
	}
	if s.rhs != nil {
		s.rhs.close()
	}
}

func (s *savedJob) solve(ctx context.Context) error {
	switch t, complexRHS := s.factor.MatrixType, s.rhs != nil && s.rhs.isComplex(); {
	case t == factorfile.Complex128:
		return solveSaved[complex128, complex128, complex128](ctx, s)
	case t == factorfile.Complex64:
		return solveSaved[complex64, complex64, complex128](ctx, s)
	case t == factorfile.Float64 && complexRHS:
		return solveSaved[float64, complex128, complex128](ctx, s)
	case t == factorfile.Float64:
		return solveSaved[float64, float64, float64](ctx, s)
	case complexRHS:
		return solveSaved[float32, complex64, complex128](ctx, s)
	}
	return solveSaved[float32, float32, float64](ctx, s)
}

// solveSaved solves with a factor of a matrix in M, for right-hand sides in T, whose double precision is D.
func solveSaved[M, T, D crs.Scalar](ctx context.Context, s *savedJob) error {
	j, run, h := &job[T]{app: s.app, run: s.run, flags: s.flags}, s.run, s.factor.Header
	var f *cholesky.Saved[M]
	if err := run.Extend(ctx, "read", func(ctx context.Context) (err error) {
		if run.N = int(h.Rows); s.rhs != nil {
			if j.b, err = readRounded[T, D](s.rhs, run.N); err != nil {
				return err
			}
		}
		f, err = cholesky.Load[M](ctx, s.factor.SectionReader, cholesky.WithThreads(s.threads),
			cholesky.WithMaxMemory(int64(s.flags.maxMemory)), cholesky.WithRefinementSteps(s.flags.refine))
		if s.factor = nil; err != nil {
			return err
		}
		matrix, triangle := f.Matrix()
		if j.matrix, _ = any(matrix).(*crs.Matrix[T]); j.matrix == nil {
			j.matrix = crs.Convert[T](matrix)
		}
		j.triangle, run.NNZA = triangle, new(fullNNZ(matrix.Pattern(), triangle))
		return nil
	}); err != nil {
		return err
	}
	run.NNZL, run.Flops = new(int64(h.NNZ)), new(report.Count(h.Flops))
	run.Count("read", perf.Work{Traffic: []perf.Traffic{{Read: float64(h.FileBytes), Written: float64(h.FileBytes)}}})
	if err := j.solve(ctx, byParts[M, T]{f}); err != nil {
		return err
	}
	countSaved[M](j, &h, f.Fallback())
	if err := run.Extend(ctx, "check", func(context.Context) error {
		if h.IsLDL() {
			return j.inspectIndefinite(f)
		}
		return j.inspect(savedCholesky[M]{f})
	}); err != nil {
		return err
	}
	return j.deliver(ctx, tolerance[T]())
}

// countSaved sets the precision that the solves had, and counts their work.
func countSaved[M, T crs.Scalar](j *job[T], h *factorfile.Header, fallback string) {
	columns := j.b.Cols * scalar.Size[T]() / scalar.Size[M]()
	p, work := doublePrecision, solveWork[M]
	switch {
	case fallback != "":
		j.warnf("%s: mixed precision fell back to a double factor: %s", j.run.Matrix, fallback)
	case scalar.IsSingle[M]():
		p = singlePrecision
	case h.FactorType == factorfile.Float32:
		p, work = mixedPrecision, solveWork[float32]
	case h.FactorType == factorfile.Complex64:
		p, work = mixedPrecision, solveWork[complex64]
	}
	j.run.Precision = string(p)
	j.run.Count("solve", work(j.run.N, *j.run.NNZL, columns))
}

// readRounded reads right-hand sides in double precision D, and rounds them if they fit.
func readRounded[T, D crs.Scalar](in *input, n int) (crs.Dense[T], error) {
	double, err := readRightHandSides[D](in, n)
	if b, same := any(double).(crs.Dense[T]); same || err != nil {
		return b, err
	}
	b := crs.Dense[T]{Rows: double.Rows, Cols: double.Cols, Stride: double.Stride, Data: make([]T, len(double.Data))}
	for k, x := range double.Data {
		b.Data[k] = scalar.From[T](scalar.Complex(x))
	}
	return b, columnsFitSingle(double)
}

// byParts lets a real factor take complex right-hand sides, each as two real ones. Otherwise M is T.
type byParts[M, T crs.Scalar] struct{ factor *cholesky.Saved[M] }

func (byParts[M, T]) view(d crs.Dense[T]) crs.Dense[M] {
	if same, ok := any(d).(crs.Dense[M]); ok {
		return same
	}
	parts := crs.Dense[M]{Rows: d.Rows, Cols: 2 * d.Cols, Stride: 2 * d.Stride}
	if scalar.IsSingle[M]() {
		parts.Data = any(scalar.Parts[float32](d.Data)).([]M)
	} else {
		parts.Data = any(scalar.Parts[float64](d.Data)).([]M)
	}
	return parts
}

func (p byParts[M, T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return p.factor.SolveMany(ctx, p.view(x), p.view(b))
}

func (p byParts[M, T]) Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (cholesky.Refinement, error) {
	return p.factor.Refine(ctx, p.view(x), p.view(b), maxSteps)
}

// A savedCholesky is a saved factor whose determinant is positive.
type savedCholesky[M crs.Scalar] struct{ *cholesky.Saved[M] }

func (f savedCholesky[M]) LogDet() (float64, error) {
	logDet, _, err := f.Saved.LogDet()
	return logDet, err
}
