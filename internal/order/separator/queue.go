package separator

import "math/bits"

const (
	buckets        = 64 // one bit of a word for each
	zeroGainBucket = 48 // losses range wider than gains
	bucketsPerUnit = 4  // the resolution of gains
)

// A gainQueue is a stack for each range of gains. A vertex whose gain rises is pushed again, and
// its old entry is skipped when it surfaces.
type gainQueue struct {
	entries  []gainEntry
	top      [buckets]int32
	occupied uint64
	scale    int64 // buckets for each unit of gain, times 2^32
}

type gainEntry struct{ vertex, under int32 }

// reset empties the queue, and sets the unit of gain to total/count.
func (q *gainQueue) reset(count int, total int32) {
	q.entries, q.top, q.occupied = append(q.entries[:0], gainEntry{}), [buckets]int32{}, 0
	q.scale = bucketsPerUnit * int64(count) << 32 / int64(total)
}

func (q *gainQueue) push(v, gain int32) {
	bucket := min(max(int64(gain)*q.scale>>32+zeroGainBucket, 0), buckets-1)
	q.entries = append(q.entries, gainEntry{v, q.top[bucket]})
	q.top[bucket] = int32(len(q.entries) - 1)
	q.occupied |= 1 << bucket
}

func (q *gainQueue) pop() int32 {
	bucket := bits.Len64(q.occupied) - 1
	entry := q.entries[q.top[bucket]]
	if q.top[bucket] = entry.under; entry.under == 0 {
		q.occupied &^= 1 << bucket
	}
	return entry.vertex
}
