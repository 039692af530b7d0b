package message

import "github.com/tacho-solver/tacho/internal/transport"

// An Endpoint lets the benchmarks of package transport run on a link.
type Endpoint struct {
	*Link
	transfers []Transfer
}

// Exchange starts all receives and sends, and returns when all have ended.
func (e *Endpoint) Exchange(sends, receives []transport.Message) error {
	e.transfers = e.transfers[:0]
	for _, m := range receives {
		e.transfers = append(e.transfers, From(m.Peer, m.Data))
	}
	for _, m := range sends {
		e.transfers = append(e.transfers, To(m.Peer, m.Data))
	}
	return e.Link.Exchange(e.transfers...)
}
