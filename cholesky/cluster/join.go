package cluster

import (
	"cmp"
	"context"
	"errors"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
)

// A Joined is one rank's hold on a factor of any method, in a program that runs MPI itself. All ranks call each method
// but Dims together, from a thread that may call MPI, and all get the error of the first that has one, in its type.
// Between calls the ranks and MPI are the program's.
type Joined[T crs.Scalar] struct {
	world           *ranks.World // nil once closed
	leave           func() error
	pattern         *crs.Pattern     // of the rank's rows
	held            ranks.Rows[T]    // its copy of them
	rows, cols      int              // the rank's part of B and of X
	first, firstCol int              // where those start in the whole
	factor          *tacho.Factor[T] // on rank 0 alone
}

// Join is [tacho.Factorize] on the ranks of a communicator, which is given as MPI_Comm_c2f or MPI_Comm_toint returns it. Each rank passes
// the next rows of the matrix, in the order of the ranks, with all its columns; it may have none. Only the options of
// rank 0 count, and their threads and memory limit are for each rank. No reference to the rows' values is kept.
//
// Each rank holds a copy of its own rows, and its part of the structure and of the factor. Rank 0 has the whole pattern
// while it analyzes it, and after that a few numbers for each row. Two kinds of factor stay on it whole: the blocks of LU
// that have little fill, and the triangle of QR that an ill-conditioned fit needs.
//
// It uses the MPI library that the process has loaded and initialized, and changes nothing of that: its messages pass on
// a copy of the communicator, which Close frees.
func Join[T crs.Scalar](ctx context.Context, communicator int, rows *crs.Matrix[T], o *tacho.Options) (*Joined[T], error) {
	network, leave, err := mpi.Join(communicator)
	if err != nil {
		return nil, err
	}
	return join(ctx, ranks.NewWorld(network, network.Library()), leave, rows, o)
}

// collectedEntries make the garbage of the analysis worth a collection.
const collectedEntries = 1 << 18

func join[T crs.Scalar](ctx context.Context, w *ranks.World, leave func() error, rows *crs.Matrix[T], o *tacho.Options) (*Joined[T], error) {
	j := &Joined[T]{world: w, leave: leave, pattern: rows.Pattern()}
	err := j.hold(rows, ranks.Refusal(ctx))
	if err == nil {
		err = j.lead(ctx, func() error { return j.factorize(ctx, *cmp.Or(o, new(tacho.Options))) })
	}
	if err != nil {
		return nil, cmp.Or(err, leave())
	}
	return j, nil
}

// factorize is rank 0's part of Join.
func (j *Joined[T]) factorize(ctx context.Context, o tacho.Options) error {
	if o.Backend != nil {
		return &tacho.OptionError{Field: "Backend", Reason: "the communicator is the back end"}
	}
	backend, err := j.held.Backend(j.world, o.Threads)
	if err != nil {
		return err
	}
	a := refine.System[T]{Shares: backend.Shares.(refine.Shares[T])}
	if o.Backend = (*tacho.Backend)(sealed.New(*backend)); a.Stored() > collectedEntries {
		ctx = memory.Collecting(ctx)
	}
	j.factor, err = tacho.Factorize(ctx, a.Outline(), &o)
	return err
}

// lead runs body on rank 0, and gives all ranks its error.
func (j *Joined[T]) lead(ctx context.Context, body func() error) error {
	result, _ := j.world.Lead(ctx, body) // the link keeps its error
	return ranks.Agree(j.world.Link(), result)
}

// agreeOn returns the first rank's error, or one that names what a rank has not in common with rank 0.
func (j *Joined[T]) agreeOn(what string, own [2]int, err error) error {
	first := own
	_ = message.Broadcast(j.world.Link(), first[:]) // the link keeps its error
	if err == nil && own != first {
		err = &crs.ShapeError{Reason: what + " are not those of rank 0"}
	}
	return ranks.Agree(j.world.Link(), err)
}

// hold has each rank keep a copy of its rows, and learn where they lie.
func (j *Joined[T]) hold(rows *crs.Matrix[T], refusal error) (err error) {
	var cols int
	if j.pattern == nil {
		err = engine.NilMatrixError()
	} else {
		j.rows, cols = rows.Dims()
	}
	if err := j.agreeOn("the matrix's columns or type", [2]int{cols, int(factorfile.TypeOf[T]())}, cmp.Or(refusal, err)); err != nil {
		return err
	}
	if j.held, err = ranks.Hold(j.world, rows); err != nil {
		return err
	}
	rank, size, rowEnds := j.world.Link().Rank(), j.world.Size(), j.held.RowEnds()
	j.first = rowEnds[rank] - j.rows
	if j.firstCol, j.cols = j.first, j.rows; rowEnds[size-1] != cols {
		j.firstCol = rank * cols / size
		j.cols = (rank+1)*cols/size - j.firstCol
	}
	return nil
}

// Dims returns how many rows of B and of X the rank has. Those of B are its rows of the matrix. So are those of X, unless
// the matrix is not square: then rank r of P has the rows from r n / P on, rounded down, for n columns.
func (j *Joined[T]) Dims() (b, x int) { return j.rows, j.cols }

// Refactorize is [tacho.Factor.Refactorize] for the rank's rows. Another pattern on any rank leaves the factor as it was.
// After any other error, that of the check of symmetry too, it gives [factor.ErrNotFactored] until a later call succeeds.
func (j *Joined[T]) Refactorize(ctx context.Context, rows *crs.Matrix[T]) error {
	if j.world == nil {
		return ErrClosed
	}
	err := engine.CheckPattern(rows.Pattern(), j.pattern)
	if other, ok := errors.AsType[*factor.PatternError](err); ok && other.Row >= 0 {
		other.Row += j.first
	}
	if err := ranks.Agree(j.world.Link(), cmp.Or(ranks.Refusal(ctx), err)); err != nil {
		return err
	}
	j.held.Renew(rows.Values())
	return j.lead(ctx, func() error { return j.factor.Refactorize(ctx, nil) })
}

// Summary gives every rank that of the whole factor.
func (j *Joined[T]) Summary() (s factor.Summary, err error) {
	if j.world == nil {
		return s, ErrClosed
	}
	if err := j.lead(context.Background(), func() (err error) {
		s, err = j.factor.Summary()
		return err
	}); err != nil {
		return s, err
	}
	err = ranks.Tell(j.world.Link(), 0, &s)
	return s, err
}

// Close frees the factor and the copy of the communicator. It passes no message of its own, so it may follow MPI_Finalize.
// A second call does nothing.
func (j *Joined[T]) Close() error {
	if j.world == nil {
		return nil
	}
	if j.factor != nil {
		_ = j.factor.Close() // which finds no rank serving: each drops its own part
	}
	j.world, j.held, j.factor = nil, nil, nil
	return j.leave()
}
