package engine

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// Supernodal is the part of an engine that follows from its storage: U, and perhaps D, of a Hermitian or complex symmetric matrix.
type Supernodal[T crs.Scalar] struct {
	Counts[T]
	Solver           *supernodal.Solver[T]
	Delays, Replaced int
}

// ErrNoTriangle is the error of a solve with one triangle of a factor that has none to offer.
var ErrNoTriangle = fmt.Errorf("%w: only a Cholesky factor on the CPU, not in mixed precision, solves with one triangle", errors.ErrUnsupported)

// Solve is that of an [Engine].
func (s *Supernodal[T]) Solve(ctx context.Context, x, b crs.Dense[T], op Op) error {
	sweeps := [...]supernodal.Sweeps{Plain: supernodal.Both, Adjoint: supernodal.Both, Forward: supernodal.Forward, Backward: supernodal.Backward}[op]
	if sweeps != supernodal.Both && s.Solver.Diagonal != nil {
		return ErrNoTriangle
	}
	if op == Adjoint && s.Solver.Unconjugated { // inv(A') b = conj(inv(A) conj(b))
		vectors.Copy(x, b)
		vectors.Conjugate(x)
		defer vectors.Conjugate(x)
		b = x
	}
	return Finite(s.Solver.Solve(ctx, x, b, sweeps))
}

// Finite returns the error of a solve that tells whether its solution is finite.
func Finite(finite bool, err error) error {
	if err == nil && !finite {
		return factor.ErrOverflow
	}
	return err
}

// Save is that of a [Saver].
func (s *Supernodal[T]) Save(ctx context.Context, w io.Writer, a factorfile.Source) error {
	return factorfile.Write(ctx, w, a, s.Solver, factorfile.Counts{NNZ: uint64(s.NNZ), Flops: s.Flops, Delays: uint64(s.Delays), Replaced: uint64(s.Replaced)})
}

// Pivots returns the rows of A in the order of elimination.
func (s *Supernodal[T]) Pivots() []int32 { return s.Solver.Perm }
