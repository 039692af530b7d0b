package cluster

import (
	"context"
	"errors"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/internal/backend"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/perf"
)

// ErrClosed is the error of a factor after its Close, and of a world after its [Run].
var ErrClosed = factor.ErrClosed

// A World is rank 0's hold on the ranks of the job. It is safe for concurrent use: calls take turns.
type World ranks.World

// Run starts MPI, calls body on rank 0, and ends MPI, which can start only once in a process. On rank 0 it returns
// body's error. The other ranks serve until body has returned, and then return nil unless MPI itself failed.
// A process that gets an error should exit, since that is what makes the launcher end a broken job.
//
// The library is the file TACHO_MPI_LIB, or else one beside the mpiexec on the path, or else one on the loader's path.
func Run(ctx context.Context, body func(*World) error) error {
	var result error
	err := mpi.Run(func(w mpi.World) (err error) {
		result, err = ranks.Run(ctx, w, w.Library(), func(w *ranks.World) error { return body((*World)(w)) })
		return err
	})
	if err != nil && !errors.Is(result, err) {
		return errors.Join(result, err)
	}
	return result
}

func (w *World) inner() *ranks.World { return (*ranks.World)(w) }

// Backend returns the job for [tacho.Options]. It takes every method and type. The options' threads and memory limit
// are then those of each rank, as in [WithThreads] and [WithMaxMemory].
func (w *World) Backend() *tacho.Backend { return (*tacho.Backend)(sealed.New(w.inner().Backend())) }

// Size returns the number of ranks.
func (w *World) Size() int { return w.inner().Size() }

// Library describes the MPI library that was loaded.
func (w *World) Library() string { return w.inner().Library() }

// PingPong measures half of a round trip between neighbouring ranks, by the bytes of a message, as the table of a
// [perf.Model]. With one rank it is empty.
func (w *World) PingPong() (table perf.Table, err error) { return w.inner().PingPong() }

// Usage returns each rank's usage.
func (w *World) Usage() (usage []Usage, err error) { return w.inner().Usage() }

// Traffic counts the Messages and Bytes that a rank sends. Its method Seconds gives their time by a ping-pong table.
type Traffic = ranks.Traffic

// Usage is what one rank has used: PeakBytes of resident memory, the Threads that the latest factor may use, the
// Processors that the launcher lets it run on, and the [Traffic] of the latest Factor and the latest Solve.
type Usage = ranks.Usage

// An Option changes how a matrix is factored.
type Option func(*config)

type config struct{ method.Config }

// WithAnalysis factors on an analysis of the matrix's pattern, and so with its triangle and its ordering.
// The default is that of [cholesky.Analyze].
func WithAnalysis(a *cholesky.Analysis) Option {
	return func(c *config) { c.Analysis.Structure = (*symbolic.Analysis)(a) }
}

// WithThreads sets the most threads of each rank. The default, and zero, is GOMAXPROCS divided among the ranks that
// share the same processors.
func WithThreads(n int) Option { return func(c *config) { c.Threads = n } }

// WithMaxMemory refuses, with a *crs.LimitError and before allocating it, a factor of which any rank's [Share] needs
// more bytes. The default, and zero, holds the ranks of each machine to the memory available there.
func WithMaxMemory(bytes int64) Option { return func(c *config) { c.MaxMemory = bytes } }

// A Factor is U in P A P' = U'U, spread over the ranks. It has the Solve, SolveMany, Refine, Condition, Refactorize,
// LogDet, SmallestPivot, Analysis and Permutation of a [cholesky.Factor], with their errors, and Close, which frees it
// on all ranks as the end of [Run] does. It is safe for concurrent use: calls take turns.
type Factor[T crs.Scalar] struct{ remote[T] }

type remote[T crs.Scalar] = backend.Factor[T]

// Factorize orders and analyzes a Hermitian positive definite matrix on rank 0, and factors it on all ranks.
func Factorize[T crs.Scalar](ctx context.Context, w *World, a *crs.Matrix[T], opts ...Option) (*Factor[T], error) {
	f, c := new(Factor[T]), backend.Configure(config{method.Config{Method: factor.Cholesky, Backend: new(w.inner().Backend()), Fragile: true}}, opts)
	if err := backend.Cycle(&f.remote).Factorize(ctx, a, &c.Config); err != nil {
		return nil, err
	}
	return f, nil
}
