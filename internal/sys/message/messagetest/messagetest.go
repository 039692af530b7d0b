// Package messagetest runs ranks as goroutines, for tests. Its sends always wait for their receives, and end late and
// out of order, which is the worst that MPI allows.
package messagetest

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A late network holds back the transfers that have ended, and reports at most one in a poll.
type late struct {
	message.Network
	held []int32
	rng  *rand.Rand
}

// Run calls body on so many ranks at once, and returns the first error, which also breaks the others' network.
func Run(ranks int, body func(message.Network) error) error {
	return message.Threads(context.Background(), ranks, func(l *message.Link) error {
		return body(&late{Network: l.Network, rng: rand.New(rand.NewPCG(1, uint64(l.Rank())))})
	})
}

func (n *late) Poll(ended []int32) (_ []int32, err error) {
	n.held, err = n.Network.Poll(n.held)
	if i := n.rng.IntN(len(n.held) + 1); i < len(n.held) {
		ended = append(ended, n.held[i])
		n.held = slices.Delete(n.held, i, i+1)
	}
	return ended, err
}
