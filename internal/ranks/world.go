// Package ranks factors on the ranks of a job, as a back end of the life cycle. Rank 0 runs that and gives the commands; the
// others serve it, and know only their own parts. The matrix is whole on rank 0, or scattered by rows. So are the vectors.
package ranks

import (
	"cmp"
	"context"
	"runtime/debug"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/method/leastsquares"
	"github.com/tacho-solver/tacho/internal/order/dissect"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// A World is a process's hold on the ranks of the job. While rank 0 leads, its world is safe for concurrent use: calls take turns.
type World struct {
	rank    // while rank 0 leads, only jobs use it
	library string
	jobs    chan func()
	closed  chan struct{}
	factors int
	direct  opener // the latest factor that is all on the ranks, until it is closed
}

// NewWorld returns that of one rank.
func NewWorld(network message.Network, library string) *World {
	return &World{rank: rank{link: &message.Link{Network: network}, parts: map[int]method{}, held: map[name]holding{}}, library: library, jobs: make(chan func())}
}

// Run is [World.Lead] in a new world.
func Run(ctx context.Context, network message.Network, library string, body func(*World) error) (result, err error) {
	w := NewWorld(network, library)
	return w.Lead(ctx, func() error { return body(w) })
}

// Lead, which all ranks call together, runs body on rank 0 while the others serve it. It keeps the network on the calling
// goroutine. It returns the error of body, and that of the network. Factors last from one call to the next.
func (w *World) Lead(ctx context.Context, body func() error) (result, err error) {
	if w.link.Rank() > 0 {
		return nil, w.serve(ctx)
	}
	w.closed = make(chan struct{})
	go func() {
		defer close(w.closed)
		result = body()
	}()
	for {
		select {
		case job := <-w.jobs:
			job()
		case <-w.closed:
			return result, w.command(command{Op: opQuit})
		}
	}
}

// Link returns the network, for the time between two calls of Lead.
func (w *World) Link() *message.Link { return w.link }

// do runs a job on the thread that owns MPI.
func (w *World) do(job func() error) error {
	done := make(chan error, 1)
	select {
	case w.jobs <- func() { done <- job() }:
		return <-done
	case <-w.closed:
		return factor.ErrClosed
	}
}

func (w *World) command(c command) error { return message.Broadcast(w.link, message.One(&c)) }

// Size returns the number of ranks.
func (w *World) Size() int { return w.link.Size() }

// Library describes the MPI library that was loaded.
func (w *World) Library() string { return w.library }

// PingPong measures half of a round trip between neighbouring ranks, by the bytes of a message, as the table of a
// [perf.Model]. With one rank it is empty.
func (w *World) PingPong() (table perf.Table, err error) {
	if w.Size() == 1 {
		return nil, nil
	}
	err = w.do(func() error {
		if err := w.command(command{Op: opPingPong}); err != nil {
			return err
		}
		seconds, err := w.pingPong()
		for log, s := range seconds {
			table = append(table, perf.Point{Size: 1 << log, Seconds: s})
		}
		return err
	})
	return table, err
}

// orders has the ranks share the dissections under a context, if together they have more threads than rank 0.
func (w *World) orders(ctx context.Context) context.Context {
	return dissect.Sharing(ctx, func(threads int, lead func(*message.Link, int) error) (shared bool, err error) {
		err = w.do(func() error {
			states, err := w.takeCensus()
			if err != nil {
				return err
			}
			each := min(threads, fairThreads(states))
			if shared = each*w.Size() > threads; !shared {
				return nil
			}
			return cmp.Or(w.command(command{Op: opDissect}), lead(w.link, each))
		})
		return shared, err
	})
}

// A command is what rank 0 broadcasts before each step that all ranks take together.
type command struct {
	Op     operation
	Factor int

	// The name is that of a scattered matrix, or has only the Type of a whole one.
	name

	// These are of a new factor, which Pivots unless it is Cholesky's.
	Pivots, Large         bool
	Form                  frontal.Form
	Threads, Rows         int
	MaxMemory             int64
	Regularization, Floor float64

	// These are of an attempt with pivoting, which may be Rescaled, and has Changed the pivots or not.
	Rescaled, Replay, Changed bool
	Threshold                 float64
	Patience                  int64

	// A solve takes its Columns so many at a time.
	Columns, Width int
	FromTwin       bool

	// A pass over a scattered matrix has a Reading of it, and may Turn it. Its sums have a Unit, its products are Sized or not,
	// and its gathering is Valued or not. Another matrix is made of it by a Derivation.
	Pass          refine.Pass
	Derivation    leastsquares.Derivation
	Reading       refine.Form
	Turn          engine.Op
	Unit          float64
	Sized, Valued bool
}

type operation int

const (
	opQuit operation = iota
	opCensus
	opPingPong
	opDissect
	opCreate
	opFactor
	opSolve
	opDiagonal
	opOpen
	opClose

	// From here on they are of a scattered matrix.
	opDeal
	opGather
	opPick
	opCheck
	opMismatch
	opCheckFinite
	opMatrixDiagonal
	opSumRows
	opDeduct
	opPass
	opKeepExponents
	opDrift
	opRound
	opDropRounded
	opDerive
	opUpdate
	opDrop
)

// A rank is the state that every process has.
type rank struct {
	link     *message.Link
	parts    map[int]method
	held     map[name]holding
	matrices int // that have been held
	ready    any // the part, in its type, that is open for the next solve on the ranks' own rows
	usage    Usage
}

func (r *rank) serve(ctx context.Context) (err error) {
	for err == nil {
		var c command
		if err = message.Broadcast(r.link, message.One(&c)); err != nil {
			break
		}
		switch c.Op {
		case opQuit:
			return nil
		case opCensus:
			_, err = r.census()
		case opPingPong:
			_, err = r.pingPong()
		case opDissect:
			err = dissect.Serve(ctx, r.link)
			debug.FreeOSMemory()
		case opClose:
			delete(r.parts, c.Factor)
			debug.FreeOSMemory()
		case opCreate:
			err = r.receive(c)
		case opFactor, opSolve, opDiagonal, opOpen:
			err = r.parts[c.Factor].serve(ctx, c)
		case opDeal:
			newHolding(r, c.Type).serve(c)
		default:
			r.held[c.name].serve(c) // after an error the next command fails
		}
	}
	return err
}

func (r *rank) pingPong() ([]float64, error) {
	const maxLog = 21 // past the caches of a core, and still a few milliseconds
	return message.PingPong(r.link, maxLog)
}
