// Package message moves bytes between ranks, which may be threads or processes: one exchange at a time, or as the
// events of a task graph. It also times the exchanges.
//
// Messages have no tags. Those from one rank to another arrive in the order in which they were started,
// and a receive has the length of its send.
package message

import (
	"slices"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A Transfer is the bytes that go to a peer, or the place for those that come from it.
type Transfer struct {
	Peer int
	Send bool
	Data []byte
	// Alarm puts the message in a second sequence, which may overtake the first.
	Alarm bool
}

// A Network is one rank's side of a transport. One goroutine uses it.
type Network interface {
	// Rank numbers the ranks from 0.
	Rank() int
	// Size returns the number of ranks.
	Size() int
	// Start begins a transfer of at least one byte. A send may last until its receive has started.
	Start(t Transfer, id int32)
	// Poll appends the ids of the transfers that have ended since its last call. An error is final.
	Poll(ended []int32) ([]int32, error)
	// Yield offers the processor to another rank.
	Yield()
}

// A Link waits for the transfers of a network, and counts them. After an error it does nothing more.
type Link struct {
	Network
	// Sent counts this rank's sends.
	Sent Traffic

	err       error
	ended     []int32
	idleSince time.Time
	alarm     *alarm
	staged    []byte
	named     []byte // on rank 0, the rows of another's [Axis]
	loans     [][]byte
}

// Traffic counts messages.
type Traffic struct{ Messages, Bytes int64 }

// Add counts one message.
func (t *Traffic) Add(bytes int) { t.Messages, t.Bytes = t.Messages+1, t.Bytes+int64(bytes) }

// Err returns the network's failure.
func (l *Link) Err() error { return l.err }

const (
	// spinTime covers a short message, so that its latency includes no system call.
	spinTime = 20 * time.Microsecond
	// yieldTime covers a wait for another rank's arithmetic. A longer wait is for rank 0 to read or order a matrix,
	// which needs the processors.
	yieldTime = 50 * time.Millisecond
	napTime   = 200 * time.Microsecond
)

func (l *Link) start(t Transfer, id int32) {
	if t.Send {
		l.Sent.Add(len(t.Data))
	}
	if l.err == nil {
		l.Start(t, id)
	}
}

// poll backs off while the caller is idle and nothing ends.
func (l *Link) poll(ended []int32, idle bool) ([]int32, error) {
	before := len(ended)
	if l.err == nil {
		ended, l.err = l.Poll(ended)
	}
	if l.alarm != nil {
		ended = l.alarm.attend(l, ended)
	}
	switch {
	case !idle || len(ended) > before:
		l.idleSince = time.Time{}
	case l.idleSince.IsZero():
		l.idleSince = time.Now()
	case time.Since(l.idleSince) > yieldTime:
		time.Sleep(napTime)
	case time.Since(l.idleSince) > spinTime:
		l.Yield()
	}
	return ended, l.err
}

// Exchange starts the transfers that are not empty, and returns when all have ended.
func (l *Link) Exchange(transfers ...Transfer) error {
	started := 0
	for _, t := range transfers {
		if len(t.Data) > 0 {
			l.start(t, 0)
			started++
		}
	}
	for l.ended = l.ended[:0]; len(l.ended) < started && l.err == nil; {
		l.ended, _ = l.poll(l.ended, true)
	}
	return l.err
}

// Bytes views values, which hold no pointer, as their memory. All ranks run the same program, so they agree on it.
func Bytes[E any](values []E) []byte { return memory.Bytes(values) }

// To is the transfer of values to a peer.
func To[E any](peer int, values []E) Transfer {
	return Transfer{Peer: peer, Send: true, Data: Bytes(values)}
}

// From is the transfer of values from a peer.
func From[E any](peer int, values []E) Transfer { return Transfer{Peer: peer, Data: Bytes(values)} }

// One views a value as a slice.
func One[E any](value *E) []E { return unsafe.Slice(value, 1) }

// Broadcast copies rank 0's values to all ranks, along a binomial tree.
func Broadcast[E any](l *Link, values []E) error {
	for reach := 1; reach < l.Size(); reach *= 2 {
		if rank := l.Rank(); rank < reach && rank+reach < l.Size() {
			l.err = l.Exchange(To(rank+reach, values))
		} else if rank >= reach && rank < 2*reach {
			l.err = l.Exchange(From(rank-reach, values))
		}
	}
	return l.err
}

// BroadcastSlice is [Broadcast] where only rank 0 knows the length.
func BroadcastSlice[E any](l *Link, values *[]E) error {
	length := len(*values)
	if Broadcast(l, One(&length)) == nil && l.Rank() > 0 {
		*values = make([]E, length)
	}
	return Broadcast(l, *values)
}

// Gather returns every rank's value on rank 0, and nothing on the others.
func Gather[E any](l *Link, value E) ([]E, error) {
	if l.Rank() > 0 {
		return nil, l.Exchange(To(0, One(&value)))
	}
	values, transfers := make([]E, l.Size()), make([]Transfer, l.Size())
	values[0] = value
	for rank := 1; rank < l.Size(); rank++ {
		transfers[rank] = From(rank, values[rank:rank+1])
	}
	return values, l.Exchange(transfers...)
}

// FirstFailure tells all ranks the first one that has failed, or -1.
func FirstFailure(l *Link, failed bool) (int, error) {
	all, _ := Gather(l, failed) // the link keeps its error
	first := slices.Index(all, true)
	err := Broadcast(l, One(&first))
	return first, err
}

// Max replaces each of values by its maximum over all ranks, and returns them. It also serves as a barrier.
func Max(l *Link, values []float64) ([]float64, error) {
	heard := make([]float64, len(values))
	for step, size := 1, l.Size(); step < size; step *= 2 { // after a step, a rank has heard from the 2*step-1 before it
		l.err = l.Exchange(From((l.Rank()-step+size)%size, heard), To((l.Rank()+step)%size, values))
		for i, x := range heard {
			values[i] = max(values[i], x)
		}
	}
	return values, l.err
}

// Ends returns, on rank 0, where each rank's list ends when all are joined in the order of the ranks.
func Ends(l *Link, length int) ([]int, error) {
	ends, err := Gather(l, length)
	for rank := 1; rank < len(ends); rank++ {
		ends[rank] += ends[rank-1]
	}
	return ends, err
}

// Collect copies each rank's own list to its place in that of rank 0, which alone has all and the ends.
func Collect[E any](l *Link, own, all []E, ends []int) error {
	return moveLists(l, own, all, ends, false)
}

// Deal does the reverse.
func Deal[E any](l *Link, own, all []E, ends []int) error { return moveLists(l, own, all, ends, true) }

func moveLists[E any](l *Link, own, all []E, ends []int, deals bool) error {
	if l.err != nil {
		return l.err
	}
	if l.Rank() > 0 {
		return l.Exchange(Transfer{Send: !deals, Data: Bytes(own)})
	}
	if deals {
		copy(own, all)
	} else {
		copy(all, own)
	}
	transfers := make([]Transfer, len(ends))
	for rank := 1; rank < len(ends); rank++ {
		transfers[rank] = Transfer{Peer: rank, Send: deals, Data: Bytes(all[ends[rank-1]:ends[rank]])}
	}
	return l.Exchange(transfers...)
}

// Join is [Collect] into a new list, which rank 0 gets with its [Ends].
func Join[E any](l *Link, own []E) (all []E, ends []int, err error) {
	if ends, err = Ends(l, len(own)); err == nil && l.Rank() == 0 {
		all = make([]E, ends[len(ends)-1])
	}
	return all, ends, Collect(l, own, all, ends)
}
