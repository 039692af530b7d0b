package cholesky

import (
	"context"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/factorfile"
	"github.com/tacho-solver/tacho/internal/indefinite"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/safefile"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// A Saver is a factor that [Load] can restore: a [Factor], [Mixed], [LDL] or [MixedLDL].
type Saver interface {
	Save(ctx context.Context, w io.Writer) error
}

// SaveFile saves a factor to a file, whole or not at all: after a failure, any old file is intact.
func SaveFile(ctx context.Context, path string, f Saver) error {
	return safefile.Write(ctx, path, func(w io.Writer) error { return f.Save(ctx, w) })
}

// Save writes the factor and its matrix, whose values must still be those that were factored.
// [Load] reads them on any machine, in this release and every later one.
func (f *Factor[T]) Save(ctx context.Context, w io.Writer) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return ErrNotFactored
	}
	return writeContent(ctx, w, f.system, f.content())
}

// Save is [Factor.Save].
func (f *LDL[T]) Save(ctx context.Context, w io.Writer) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return ErrNotFactored
	}
	return writeContent(ctx, w, f.system, f.content())
}

// Save is [Factor.Save] for the factor in use, with the matrix in double precision.
func (m *mixedSolver[T, F]) Save(ctx context.Context, w io.Writer) error {
	return m.solver.Hold(func(facts F, system refine.System[T]) error {
		switch f := any(facts).(type) {
		case saveable[float32]:
			return writeContent(ctx, w, system, f.content())
		case saveable[complex64]:
			return writeContent(ctx, w, system, f.content())
		}
		return writeContent(ctx, w, system, any(facts).(saveable[T]).content())
	})
}

// A content is what a file holds of a factor, beside the matrix.
type content[S crs.Scalar] struct {
	solver   *supernodal.Solver[S]
	analysis *Analysis
	outcome  indefinite.Outcome
}

type saveable[S crs.Scalar] interface{ content() content[S] }

func (f *Factor[T]) content() content[T] { return content[T]{solver: f.solver, analysis: f.analysis} }
func (f *LDL[T]) content() content[T]    { return content[T]{f.solver, f.analysis, f.outcome} }

func writeContent[T, S crs.Scalar](ctx context.Context, w io.Writer, system refine.System[T], c content[S]) error {
	return factorfile.Write(ctx, w, system, c.solver, factorfile.Counts{NNZ: uint64(c.analysis.NNZ()), Flops: c.analysis.Flops(),
		Delays: uint64(c.outcome.Delays), Replaced: uint64(c.outcome.Replaced)})
}
