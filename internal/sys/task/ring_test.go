package task

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAWriterWaitsForEveryEarlierUserOfItsRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		r := Ring{Size: 10 + rng.IntN(40)}
		owner := make([]int32, r.Size) // the last lease of each element, from 1
		for number := int32(1); number < 60; number++ {
			size, take := 1+rng.IntN(1+rng.IntN(r.Size)), r.Take
			if rng.IntN(3) == 0 {
				take = func(size int) (*Lease, []int32) { return r.TakeAt(rng.IntN(r.Size-size+1), size) }
			}
			lease, users := take(size)
			for i := lease.Start; i < lease.Start+size; i++ {
				if owner[i] != 0 && !slices.Contains(users, owner[i]) {
					t.Fatalf("lease %d overwrites lease %d without waiting for it", number, owner[i])
				}
				owner[i] = number
			}
			lease.Use(number)
		}
	}
}
