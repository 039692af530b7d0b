package transport

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"
)

// PingPong pairs ranks 0 and 1, 2 and 3 and so on. For 2^0 to 2^maxLog bytes, it returns half the time that the slowest
// pair takes to send them there and back. All ranks call it, and get the same times.
func PingPong(e Endpoint, maxLog int) ([]float64, error) {
	peer := e.Rank() ^ 1
	if peer >= e.Size() {
		return pong(e, nil, nil, maxLog, func(_, _ []Message) error { return nil })
	}
	return pong(e, []int{peer}, []int{peer}, maxLog, func(out, in []Message) error {
		if e.Rank() < peer {
			return inTurn(e, out, nil, nil, in)
		}
		return inTurn(e, nil, in, in, nil)
	})
}

// HaloPong sends 2^0 to 2^maxLog bytes to all of the ranks in to while it receives from those in from, waits, and
// returns each message to its sender. It gives half of the slowest rank's time. All ranks call it, and get the same times.
func HaloPong(e Endpoint, to, from []int, maxLog int) ([]float64, error) {
	return pong(e, to, from, maxLog, func(out, in []Message) error { return inTurn(e, out, in, in, out) })
}

func inTurn(e Endpoint, sends, receives, thenSends, thenReceives []Message) error {
	if err := e.Exchange(sends, receives); err != nil {
		return err
	}
	return e.Exchange(thenSends, thenReceives)
}

// pong times a round trip for each size. All ranks send the same mark, by which the bytes are checked.
func pong(e Endpoint, to, from []int, maxLog int, trip func(out, in []Message) error) ([]float64, error) {
	out, in := messages(to, 1<<maxLog), messages(from, 1<<maxLog)
	seconds := make([]float64, maxLog+1)
	for log := range seconds {
		size, mark := 1<<log, byte(log+1)
		for i := range out {
			out[i].Data = append(out[i].Data[:0], mark)
			for len(out[i].Data) < size {
				out[i].Data = append(out[i].Data, out[i].Data...)
			}
		}
		for i := range in {
			in[i].Data = in[i].Data[:size]
		}
		ifResident(e, (*Resident).Put, slices.Concat(out, in))
		var err error
		if seconds[log], err = bestTrip(e, size, func() error { return trip(out, in) }); err != nil {
			return nil, err
		}
		seconds[log] /= 2
		ifResident(e, (*Resident).Get, in)
		for _, m := range in {
			if bytes.Count(m.Data, []byte{mark}) != size {
				return nil, fmt.Errorf("rank %d received wrong bytes from rank %d", e.Rank(), m.Peer)
			}
		}
	}
	return seconds, nil
}

// bestTrip returns the least time of the slowest rank, from ever longer batches. On a busy machine, where each trip can
// wait for a time slice, the ranks agree to stop early.
func bestTrip(e Endpoint, size int, trip func() error) (float64, error) {
	const samples, batchBytes, patience = 8, 1 << 16, 2 * time.Millisecond
	best, begin := math.Inf(1), time.Now()
	for sample := range samples {
		trips, start := max(1, min(1<<(sample/2*2), batchBytes/size)), time.Now()
		for range trips {
			if err := trip(); err != nil {
				return 0, err
			}
		}
		agreed, err := Max(e, []float64{max(time.Since(start), 1).Seconds() / float64(trips), time.Since(begin).Seconds()})
		if err != nil {
			return 0, err
		}
		if best = min(best, agreed[0]); sample > 0 && agreed[1] > patience.Seconds() {
			break
		}
	}
	return best, nil
}

func messages(peers []int, capacity int) []Message {
	list := make([]Message, len(peers))
	for i, peer := range peers {
		list[i] = Message{peer, make([]byte, 0, capacity)}
	}
	return list
}

// Max replaces each of values by its maximum over all ranks, and returns them. It also serves as a barrier.
func Max(e Endpoint, values []float64) ([]float64, error) {
	out, in := make([]byte, 8*len(values)), make([]byte, 8*len(values))
	for step := 1; step < e.Size(); step *= 2 { // after a step, a rank has heard from the 2*step-1 before it
		for i, x := range values {
			binary.LittleEndian.PutUint64(out[8*i:], math.Float64bits(x))
		}
		next, previous := (e.Rank()+step)%e.Size(), (e.Rank()-step+e.Size())%e.Size()
		if err := e.Exchange([]Message{{next, out}}, []Message{{previous, in}}); err != nil {
			return nil, err
		}
		for i, x := range values {
			values[i] = max(x, math.Float64frombits(binary.LittleEndian.Uint64(in[8*i:])))
		}
	}
	return values, nil
}
