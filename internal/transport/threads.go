package transport

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// MaxThreadRanks caps [Threads], whose mailboxes grow with the square of the ranks.
const MaxThreadRanks = 256

// A mailbox holds the message that one rank offers another, until the receiver has copied it.
type mailbox struct {
	data []byte
	full atomic.Bool
	_    [128 - 28]byte // keeps neighbours off this pair of cache lines
}

type threadEndpoint struct {
	ctx        context.Context
	rank, size int
	boxes      []mailbox // from*size + to
	patience   int       // polls between yields
}

// Threads runs body on so many ranks at once, each a goroutine, and returns the first error, which ends the others'
// exchanges. Ranks wait for each other, so they cannot be tasks of a pool.
func Threads(ctx context.Context, ranks int, body func(Endpoint) error) error {
	if ranks < 1 || ranks > MaxThreadRanks {
		return fmt.Errorf("%d ranks are not between 1 and %d", ranks, MaxThreadRanks)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	boxes, patience := make([]mailbox, ranks*ranks), 4096
	if ranks > runtime.GOMAXPROCS(0) {
		patience = 1
	}
	var all sync.WaitGroup
	for rank := range ranks {
		all.Go(func() {
			if err := body(&threadEndpoint{ctx, rank, ranks, boxes, patience}); err != nil {
				fail(err)
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

func (e *threadEndpoint) Rank() int { return e.rank }
func (e *threadEndpoint) Size() int { return e.size }

func (e *threadEndpoint) Exchange(sends, receives []Message) error {
	if err := e.ctx.Err(); err != nil {
		return err
	}
	for _, m := range sends {
		box := &e.boxes[e.rank*e.size+m.Peer]
		box.data = m.Data
		box.full.Store(true)
	}
	for _, m := range receives {
		box := &e.boxes[m.Peer*e.size+e.rank]
		if err := e.await(box, true); err != nil {
			return err
		}
		if len(box.data) != len(m.Data) {
			return fmt.Errorf("rank %d expects %d bytes from rank %d, which sends %d", e.rank, len(m.Data), m.Peer, len(box.data))
		}
		copy(m.Data, box.data)
		box.full.Store(false)
	}
	for _, m := range sends {
		if err := e.await(&e.boxes[e.rank*e.size+m.Peer], false); err != nil {
			return err
		}
	}
	return nil
}

func (e *threadEndpoint) await(box *mailbox, full bool) error {
	for polls := 1; box.full.Load() != full; polls++ {
		if polls%e.patience == 0 {
			if err := e.ctx.Err(); err != nil {
				return err
			}
			runtime.Gosched()
		}
	}
	return nil
}
