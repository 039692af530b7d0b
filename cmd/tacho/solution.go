package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// The backward errors at which a solution passes its check.
const (
	doubleTolerance = 1e-10
	singleTolerance = 1e-4
)

// A factorization is what the solve and check phases need of any factor.
type factorization[T crs.Scalar] interface {
	cholesky.Solver[T]
	Refine(ctx context.Context, x, b crs.Dense[T], maxSteps int) (cholesky.Refinement, error)
}

func (s system[T]) hermitian() refine.System[T] {
	return refine.System[T]{Matrix: s.matrix, Triangle: s.triangle}
}

// knownSolution is entry (i, j) of the solution from which right-hand sides are made. It is exact in every type.
func knownSolution[T crs.Scalar](i, j int) T {
	return scalar.From[T](complex(1+float64((7*i+13*j)%17)/16, float64((3*i+5*j)%11)/16))
}

// prepare allocates x, and makes b unless it was read. That is part of the check phase.
func (j *job[T]) prepare(ctx context.Context) error {
	n, columns, blocks := j.run.N, j.b.Cols, 1.0
	if j.flags.rhsFile == "" {
		columns, blocks = j.flags.nrhs, 2
	}
	if needed, available, ok := memlimit.Fits(blocks * float64(max(n, 1)) * float64(columns) * float64(scalar.Size[T]())); !ok {
		return &crs.LimitError{What: "the block of right-hand sides", Needed: needed, Available: available}
	}
	j.run.NRHS = columns
	return j.run.Extend(ctx, "check", func(context.Context) error {
		j.x = crs.Dense[T]{Rows: n, Cols: columns, Stride: columns, Data: arena.Zeros[T](n * columns)}
		if j.flags.rhsFile != "" {
			return nil
		}
		j.b = crs.Dense[T]{Rows: n, Cols: columns, Stride: columns, Data: arena.Zeros[T](n * columns)}
		for i := range n {
			for c := range columns {
				j.x.Data[i*columns+c] = -knownSolution[T](i, c)
			}
		}
		j.hermitian().Subtract(j.b, j.x, j.threads)
		clear(j.x.Data)
		return nil
	})
}

// solve runs the solve and check phases. Refinement counts as solving.
func (j *job[T]) solve(ctx context.Context, f factorization[T]) error {
	if j.flags.saveFactor != "" {
		j.solved = f
	}
	if err := j.prepare(ctx); err != nil {
		return err
	}
	for range 1 + j.flags.repeat {
		if err := j.run.Time(ctx, "solve", func(ctx context.Context) error { return f.SolveMany(ctx, j.x, j.b) }); err != nil {
			return err
		}
	}
	j.listCheckLast()

	var quality cholesky.Refinement
	measure := func(phase string, steps int) error {
		return j.run.Extend(ctx, phase, func(ctx context.Context) (err error) {
			quality, err = f.Refine(ctx, j.x, j.b, steps)
			return err
		})
	}
	if err := measure("check", 0); err != nil {
		return err
	}
	if j.flags.refine > 0 && quality.BackwardError > refine.Target*scalar.Roundoff[T]() {
		if err := measure("solve", j.flags.refine); err != nil {
			return err
		}
	}
	j.run.Count("check", checkWork(j.system, j.b.Cols))
	j.run.Refinements, j.run.BackwardError = &quality.Steps, &quality.BackwardError
	return j.estimateCondition(ctx, f)
}

// deliver hashes the solution, and writes it if its backward error is within the tolerance.
func (j *job[T]) deliver(ctx context.Context, tolerance float64) error {
	if err := j.run.Extend(ctx, "check", func(context.Context) error {
		j.run.SolutionSHA256 = hashSolution(j.x.Data)
		return nil
	}); err != nil {
		return err
	}
	if j.verbose {
		noteSmallSystem(j)
	}
	if err := j.verdict(tolerance); err != nil {
		return err
	}
	if err := j.saveFactor(ctx); err != nil || j.flags.output == "" {
		return err
	}
	return writeDense(ctx, j.app, j.flags.output, j.x)
}

// verdict fails a job whose backward error is over the tolerance.
func (j *job[T]) verdict(tolerance float64) error {
	if e := *j.run.BackwardError; !(e <= tolerance) {
		return &printedError{fmt.Errorf("the solution fails its check: the backward error is %.2e, over %.0e", e, tolerance)}
	}
	return nil
}

// listCheckLast moves the check phase, which began with the right-hand sides, after the solve.
func (j *job[T]) listCheckLast() {
	check := j.run.Find("check")
	j.run.Phases = append(slices.DeleteFunc(j.run.Phases, func(p *report.Phase) bool { return p == check }), check)
}

// tolerance returns the backward error at which a solution of type T passes.
func tolerance[T crs.Scalar]() float64 {
	if scalar.IsSingle[T]() {
		return singleTolerance
	}
	return doubleTolerance
}

// hashSolution returns the SHA-256 of the values, by rows, as little-endian IEEE 754 numbers.
func hashSolution[T crs.Scalar](values []T) string {
	hash := sha256.New()
	var buffer []byte
	for chunk := range slices.Chunk(values, 4096) {
		if scalar.IsSingle[T]() {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, scalar.Parts[float32](chunk))
		} else {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, scalar.Parts[float64](chunk))
		}
		hash.Write(buffer)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
