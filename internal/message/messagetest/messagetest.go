// Package messagetest runs ranks as goroutines, for tests. Its sends always wait for their receives, and end late and
// out of order, which is the worst that MPI allows.
package messagetest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/tacho-solver/tacho/internal/message"
)

type pending struct {
	data []byte
	id   int32
}

type route struct {
	from, to int
	alarm    bool
}

type hub struct {
	mu              sync.Mutex
	sends, receives map[route][]pending
	ended           [][]int32
	err             error
}

type endpoint struct {
	*hub
	rank int
	rng  *rand.Rand
}

// Run calls body on so many ranks at once, and returns the first error, which also breaks the others' network.
func Run(ranks int, body func(message.Network) error) error {
	h := &hub{sends: map[route][]pending{}, receives: map[route][]pending{}, ended: make([][]int32, ranks)}
	var all sync.WaitGroup
	for rank := range ranks {
		all.Go(func() {
			err := body(&endpoint{h, rank, rand.New(rand.NewPCG(1, uint64(rank)))})
			h.mu.Lock()
			defer h.mu.Unlock()
			if h.err == nil {
				h.err = err
			}
		})
	}
	all.Wait()
	return h.err
}

func (e *endpoint) Rank() int { return e.rank }
func (e *endpoint) Size() int { return len(e.ended) }
func (e *endpoint) Yield()    { runtime.Gosched() }

func (e *endpoint) Start(t message.Transfer, id int32) {
	e.mu.Lock()
	defer e.mu.Unlock()
	r, queue := route{t.Peer, e.rank, t.Alarm}, e.receives
	if t.Send {
		r, queue = route{e.rank, t.Peer, t.Alarm}, e.sends
	}
	queue[r] = append(queue[r], pending{t.Data, id})
	if len(e.sends[r]) == 0 || len(e.receives[r]) == 0 {
		return
	}
	send, receive := e.sends[r][0], e.receives[r][0]
	e.sends[r], e.receives[r] = e.sends[r][1:], e.receives[r][1:]
	if len(send.data) != len(receive.data) {
		e.err = fmt.Errorf("rank %d expects %d bytes from rank %d, which sends %d", r.to, len(receive.data), r.from, len(send.data))
	}
	copy(receive.data, send.data)
	e.ended[r.from], e.ended[r.to] = append(e.ended[r.from], send.id), append(e.ended[r.to], receive.id)
}

func (e *endpoint) Poll(ended []int32) ([]int32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	own := e.ended[e.rank]
	if i := e.rng.IntN(len(own) + 1); i < len(own) {
		ended, own[i] = append(ended, own[i]), own[len(own)-1]
		e.ended[e.rank] = own[:len(own)-1]
	}
	return ended, e.err
}
