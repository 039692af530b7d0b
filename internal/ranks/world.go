// Package ranks is Cholesky on the ranks of a job, as a back end of the life cycle. Rank 0 holds the matrix and gives the
// commands; the others serve it.
package ranks

import (
	"context"
	"runtime/debug"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// A World is rank 0's hold on the ranks of the job. It is safe for concurrent use: calls take turns.
type World struct {
	rank    // only jobs use it
	library string
	jobs    chan func()
	closed  chan struct{}
	factors int
}

// Run calls body on rank 0, and keeps the network on the calling goroutine.
// It returns the error of body, and that of the network.
func Run(ctx context.Context, network message.Network, library string, body func(*World) error) (result, err error) {
	r := rank{link: &message.Link{Network: network}, parts: map[int]anyPart{}}
	if network.Rank() > 0 {
		return nil, r.serve(ctx)
	}
	w := &World{rank: r, library: library, jobs: make(chan func()), closed: make(chan struct{})}
	go func() {
		defer close(w.closed)
		result = body(w)
	}()
	for {
		select {
		case job := <-w.jobs:
			job()
		case <-w.closed:
			clear(w.parts)
			return result, w.command(command{Op: opQuit})
		}
	}
}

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

// A command is what rank 0 broadcasts before each step that all ranks take together.
type command struct {
	Op     operation
	Factor int
	// Type and Threads are those of a new factor, and Columns those of a solve.
	Type             factorfile.Type
	Threads, Columns int
}

type operation int

const (
	opQuit operation = iota
	opCensus
	opPingPong
	opCreate
	opFactor
	opSolve
	opDiagonal
	opClose
)

// A rank is the state that every process has.
type rank struct {
	link  *message.Link
	parts map[int]anyPart
	usage Usage
}

// An anyPart is a [part] of any scalar type.
type anyPart interface {
	serve(ctx context.Context, c command) error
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
		case opClose:
			delete(r.parts, c.Factor)
			debug.FreeOSMemory()
		case opCreate:
			r.parts[c.Factor] = newPartOfType(r, c.Type)
			fallthrough
		default:
			err = r.parts[c.Factor].serve(ctx, c)
		}
	}
	return err
}

func (r *rank) pingPong() ([]float64, error) {
	const maxLog = 21 // past the caches of a core, and still a few milliseconds
	return message.PingPong(r.link, maxLog)
}
