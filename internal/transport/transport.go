// Package transport passes messages between ranks, which may be threads or processes, and times the exchanges.
package transport

// A Message is the bytes that go to a peer, or the place for those that come from it.
type Message struct {
	Peer int
	Data []byte
}

// An Endpoint is one rank's side of a transport. One goroutine uses it at a time.
type Endpoint interface {
	// Rank numbers the endpoints from 0.
	Rank() int
	// Size returns the number of ranks.
	Size() int
	// Exchange starts all sends and receives at once, and returns when all have ended. Each list names a peer at most
	// once, and a receive has the length of its send. A send may wait for its receive.
	Exchange(sends, receives []Message) error
}
