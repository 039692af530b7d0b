package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A precision is the value of --precision.
type precision string

const (
	doublePrecision precision = "double"
	singlePrecision precision = "single"
	mixedPrecision  precision = "mixed"
)

func (p *precision) add(command *cobra.Command) {
	*p = doublePrecision
	command.Flags().Var(p, "precision", "mixed factors in single precision and refines to double")
}

func (p *precision) Type() string   { return "double|single|mixed" }
func (p *precision) String() string { return string(*p) }

func (p *precision) Set(text string) error {
	if *p = precision(strings.ToLower(text)); !slices.Contains([]precision{doublePrecision, singlePrecision, mixedPrecision}, *p) {
		return errors.New("expected double, single or mixed")
	}
	return nil
}

// A typedJob is a command's work in one of the four types.
type typedJob[F any] func(ctx context.Context, a *app, run *report.Run, flags F, in inputs) error

// inPrecision returns the job, of those for float64, complex128, float32 and complex64, that the inputs call for.
func inPrecision[F any](p precision, in inputs, double, doubleComplex, single, singleComplex typedJob[F]) typedJob[F] {
	switch {
	case p == singlePrecision && in.isComplex():
		return blameSingle(singleComplex)
	case p == singlePrecision:
		return blameSingle(single)
	case in.isComplex():
		return doubleComplex
	}
	return double
}

// blameSingle says that a pivot may have failed for the precision alone.
func blameSingle[F any](job typedJob[F]) typedJob[F] {
	return func(ctx context.Context, a *app, run *report.Run, flags F, in inputs) error {
		err := job(ctx, a, run, flags, in)
		if is[*cholesky.NotPositiveDefiniteError](err) {
			return fmt.Errorf("in single precision, %w; --precision double may solve it", err)
		}
		return err
	}
}

var errNotSingle = errors.New("does not fit in single precision; --precision double or mixed takes it")

// readSingleJob reads in double precision D and then rounds, so that a value that does not fit is named, not lost.
func readSingleJob[T, D crs.Scalar](ctx context.Context, a *app, run *report.Run, flags *factorFlags, in inputs) (*job[T], error) {
	double, err := readJob[D](ctx, a, run, flags, in)
	if err != nil {
		return nil, err
	}
	j := &job[T]{app: a, run: run, flags: flags}
	return j, run.Extend(ctx, "read", func(context.Context) error {
		if err := errors.Join(matrixFitsSingle(double.matrix), columnsFitSingle(double.b)); err != nil {
			return err
		}
		j.system = system[T]{crs.Convert[T](double.matrix), double.triangle}
		j.b = crs.Dense[T]{Rows: double.b.Rows, Cols: double.b.Cols, Stride: double.b.Stride, Data: make([]T, len(double.b.Data))}
		rounded := scalar.Parts[float32](j.b.Data)
		for k, x := range scalar.Parts[float64](double.b.Data) {
			rounded[k] = float32(x)
		}
		return nil
	})
}

// fitsSingle takes the largest modulus of a row or a column: its smaller entries may underflow without harm.
// What is not finite is left to the factorization.
func fitsSingle(largest float64) bool {
	const leastNormal = 0x1p-126
	return largest == 0 || !scalar.IsFinite(largest) || largest >= leastNormal && largest <= math.MaxFloat32
}

func matrixFitsSingle[D crs.Scalar](m *crs.Matrix[D]) error {
	start, columns := m.Pattern().Arrays()
	for i, end := range start[1:] {
		largest, at := 0.0, 0
		for p := start[i]; p < end; p++ {
			if size := scalar.Abs(m.Values()[p]); size > largest {
				largest, at = size, p
			}
		}
		if !fitsSingle(largest) {
			return fmt.Errorf("entry (%d, %d), %g, %w", i+1, columns[at]+1, m.Values()[at], errNotSingle)
		}
	}
	return nil
}

func columnsFitSingle[D crs.Scalar](b crs.Dense[D]) error {
	largest := make([]float64, b.Cols)
	for k, x := range b.Data {
		largest[k%b.Stride] = max(largest[k%b.Stride], scalar.Abs(x))
	}
	if c := slices.IndexFunc(largest, func(size float64) bool { return !fitsSingle(size) }); c >= 0 {
		return fmt.Errorf("right-hand side %d, of size %g, %w", c+1, largest[c], errNotSingle)
	}
	return nil
}
