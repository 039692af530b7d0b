package message

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// MaxThreadRanks caps [Threads], whose mailboxes grow with the square of the ranks.
const MaxThreadRanks = 256

// spinPolls makes the clock, which a link reads between polls, rare beside the looks at a mailbox.
const spinPolls = 1024

// A mailbox passes one sequence of messages from one rank to another. Its turn is 2k while message k can be offered,
// and 2k+1 until the receiver has copied it.
type mailbox struct {
	data []byte
	turn atomic.Int64
	_    [128 - 32]byte // keeps neighbours off this pair of cache lines
}

// A posted transfer waits for its turn at a mailbox.
type posted struct {
	Transfer
	id   int32
	box  *mailbox
	turn int64
}

type threadNetwork struct {
	ctx        context.Context
	rank, size int
	crowded    bool      // there are more ranks than processors
	boxes      []mailbox // by sequence, sender and receiver
	started    []int64   // by sequence, direction and peer
	open       []posted
}

// Threads runs body on so many ranks at once, each a goroutine, and returns the first error, which ends the others'
// exchanges. Ranks wait for each other, so they cannot be tasks of a pool.
func Threads(ctx context.Context, ranks int, body func(*Link) error) error {
	if ranks < 1 || ranks > MaxThreadRanks {
		return fmt.Errorf("%d ranks are not between 1 and %d", ranks, MaxThreadRanks)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	boxes, crowded := make([]mailbox, 2*ranks*ranks), ranks > runtime.GOMAXPROCS(0)
	var all sync.WaitGroup
	for rank := range ranks {
		all.Go(func() {
			if err := body(&Link{Network: &threadNetwork{ctx, rank, ranks, crowded, boxes, make([]int64, 4*ranks), nil}}); err != nil {
				fail(err)
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

func (n *threadNetwork) Rank() int { return n.rank }
func (n *threadNetwork) Size() int { return n.size }
func (n *threadNetwork) Yield()    { runtime.Gosched() }

func (n *threadNetwork) Start(t Transfer, id int32) {
	sequence, receives, route := 0, 1, t.Peer*n.size+n.rank
	if t.Alarm {
		sequence = 1
	}
	if t.Send {
		receives, route = 0, n.rank*n.size+t.Peer
	}
	started := &n.started[(2*sequence+receives)*n.size+t.Peer]
	n.open = append(n.open, posted{t, id, &n.boxes[sequence*n.size*n.size+route], 2**started + int64(receives)})
	*started++
}

func (n *threadNetwork) Poll(ended []int32) ([]int32, error) {
	if n.ctx.Err() != nil {
		return ended, context.Cause(n.ctx)
	}
	for polls, before := 0, len(ended); polls < spinPolls && len(ended) == before; polls++ {
		for i := len(n.open) - 1; i >= 0; i-- {
			done, err := n.advance(&n.open[i])
			if err != nil {
				return ended, err
			}
			if last := len(n.open) - 1; done {
				ended = append(ended, n.open[i].id)
				n.open[i], n.open = n.open[last], n.open[:last]
			}
		}
		if n.crowded && len(ended) == before {
			n.Yield()
			break
		}
	}
	return ended, nil
}

// advance offers or takes a message, if its turn has come. A send is done once it has been taken.
func (n *threadNetwork) advance(p *posted) (done bool, err error) {
	switch turn := p.box.turn.Load(); {
	case turn != p.turn:
		return turn > p.turn+1, nil
	case p.Send:
		p.box.data = p.Data
	case len(p.box.data) != len(p.Data):
		return false, fmt.Errorf("rank %d expects %d bytes from rank %d, which sends %d", n.rank, len(p.Data), p.Peer, len(p.box.data))
	default:
		copy(p.Data, p.box.data)
	}
	p.box.turn.Store(p.turn + 1)
	return !p.Send, nil
}
