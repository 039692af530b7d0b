package perf

// What one thread waits for: a load that it cannot overlap, and a page that the system has yet to give.

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
)

func (c *calibration) chases() {
	const loads, line = 1 << 12, 8
	for n := 1 << 9; n <= 1<<c.log; n *= 2 {
		a, order, next := c.values[:n], make([]uint32, 16*loads), 0
		for i := range order {
			order[i] = line * shuffled(uint32(i%(n/line)), bits.Len(uint(n/line-1)))
		}
		c.set.Sum(a)
		c.measure(&c.model.Chase, 8*n, 1.0/loads, func() {
			chase(a, order[next:next+loads], 0)
			next = (next + loads) % len(order)
		})
	}
}

// chase loads in the given order. Each address waits for the last value, through a zero that the compiler cannot see.
//
//go:noinline
func chase(a []float64, order []uint32, zero uint64) (last uint64) {
	for _, i := range order {
		last = math.Float64bits(a[uint64(i)+last&zero])
	}
	return last
}

// touches enters the median piece of a fresh array, in pages that the system has just had back. Those that a virtual
// machine must first get from its host can take fifty times as long, and nothing tells beforehand which will come.
func (c *calibration) touches() {
	const piece, pieces = 1 << 18, 16
	values, free, err := probe.Allocate(min(piece*pieces, 1<<c.log/4))
	if err != nil {
		return
	}
	defer free()
	var seconds []float64
	for part := range slices.Chunk(values, piece) {
		start := time.Now()
		c.set.Fill(part, 1)
		seconds = append(seconds, max(time.Since(start), 1).Seconds())
	}
	slices.Sort(seconds)
	c.model.Touch = Table{{8 * int64(min(piece, len(values))), seconds[len(seconds)/2]}}
}
