package definite

import (
	"math/rand/v2"
	"testing"
)

func TestAWriterWaitsForEveryEarlierReaderOfItsRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		r := ring{size: 10 + rng.IntN(40)}
		owner := make([]int32, r.size) // the last lease of each element, from 1
		for lease := int32(1); lease < 60; lease++ {
			size := 1 + rng.IntN(1+rng.IntN(r.size))
			start, readers := r.take(size)
			waits := map[int32]bool{0: true}
			for _, reader := range readers {
				waits[reader] = true
			}
			for i := start; i < start+size; i++ {
				if !waits[owner[i]] {
					t.Fatalf("lease %d overwrites lease %d without waiting for it", lease, owner[i])
				}
				owner[i] = lease
			}
			r.addReader(lease)
		}
	}
}
