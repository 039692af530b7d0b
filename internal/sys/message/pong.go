package message

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"time"
)

// PingPong pairs ranks 0 and 1, 2 and 3 and so on. For 2^0 to 2^maxLog bytes, it returns half the time that the slowest
// pair takes to send them there and back. All ranks call it, and get the same times.
func PingPong(l *Link, maxLog int) ([]float64, error) {
	var peers []int // none for an odd rank out
	if peer := l.Rank() ^ 1; peer < l.Size() {
		peers = []int{peer}
	}
	return pong(l, peers, peers, maxLog, func(out, in []Transfer) (there, back []Transfer) {
		if l.Rank()%2 == 0 {
			return out, in
		}
		return in, reversed(in)
	})
}

// HaloPong sends 2^0 to 2^maxLog bytes to all of the ranks in to while it receives from those in from, waits, and
// returns each message to its sender. It gives half of the slowest rank's time. All ranks call it, and get the same times.
func HaloPong(l *Link, to, from []int, maxLog int) ([]float64, error) {
	return pong(l, to, from, maxLog, func(out, in []Transfer) (there, back []Transfer) {
		return slices.Concat(in, out), reversed(slices.Concat(out, in))
	})
}

// reversed returns the transfers that go the other way, through the same buffers.
func reversed(transfers []Transfer) (back []Transfer) {
	for _, t := range transfers {
		back = append(back, Transfer{Peer: t.Peer, Send: !t.Send, Data: t.Data})
	}
	return back
}

// pong times a trip of two exchanges for each size. All ranks send the same mark, by which the bytes are checked.
func pong(l *Link, to, from []int, maxLog int, trip func(out, in []Transfer) (there, back []Transfer)) ([]float64, error) {
	var all []Transfer
	for i, peer := range slices.Concat(to, from) {
		all = append(all, Transfer{Peer: peer, Send: i < len(to), Data: make([]byte, 0, 1<<maxLog)})
	}
	out, in := all[:len(to)], all[len(to):]
	device, _ := l.Network.(*Resident)
	seconds := make([]float64, maxLog+1)
	for log := range seconds {
		size, mark := 1<<log, byte(log+1)
		for i := range all {
			t := &all[i]
			if t.Data = t.Data[:size]; t.Send {
				t.Data[0] = mark
				for filled := 1; filled < size; filled *= 2 {
					copy(t.Data[filled:], t.Data[:filled])
				}
			}
			if device != nil {
				device.Put(t.Data)
			}
		}
		there, back := trip(out, in)
		best, err := bestTrip(l, size, there, back)
		if err != nil {
			return nil, err
		}
		seconds[log] = best / 2
		for _, t := range in {
			if device != nil {
				device.Get(t.Data)
			}
			if bytes.Count(t.Data, []byte{mark}) != size {
				return nil, fmt.Errorf("rank %d received wrong bytes from rank %d", l.Rank(), t.Peer)
			}
		}
	}
	return seconds, nil
}

// bestTrip returns the least time of the slowest rank, from ever longer batches. On a busy machine, where each trip can
// wait for a time slice, the ranks agree to stop early.
func bestTrip(l *Link, size int, there, back []Transfer) (float64, error) {
	const samples, batchBytes, patience = 8, 1 << 16, 2 * time.Millisecond
	best, begin := math.Inf(1), time.Now()
	for sample := range samples {
		trips, start := max(1, min(1<<(sample/2*2), batchBytes/size)), time.Now()
		for range trips {
			_, _ = l.Exchange(there...), l.Exchange(back...) // the link keeps its error
		}
		agreed, err := Max(l, []float64{max(time.Since(start), 1).Seconds() / float64(trips), time.Since(begin).Seconds()})
		if err != nil {
			return 0, err
		}
		if best = min(best, agreed[0]); sample > 0 && agreed[1] > patience.Seconds() {
			break
		}
	}
	return best, nil
}
