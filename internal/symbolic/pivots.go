package symbolic

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/hugepage"
	"github.com/tacho-solver/tacho/internal/task"
)

// minSortedPivots is the least supernode whose inner order matters: a few vectors.
const minSortedPivots = 12

// orderPivots sorts the pivots within each supernode by the first pivot outside it that they are joined to.
// That costs no fill. The columns that one subtree updates then lie side by side, so that an extend-add moves whole vectors.
func (t *Tree) orderPivots(source *entrySource) {
	// For each row of A: the first pivot of its supernode, doubled, plus 1 where the supernode is sorted.
	place := hugepage.Make[uint32](len(t.Perm))
	earliest := hugepage.Make[uint32](len(t.Perm))
	var wide []int32
	for s := range int32(t.Len()) {
		code := uint32(t.First[s]) << 1
		if k, _ := t.Size(s); k >= minSortedPivots && len(t.Children(s)) > 0 {
			wide, code = append(wide, s), code|1
		}
		for _, i := range t.Perm[t.First[s]:t.First[s+1]] {
			place[i], earliest[i] = code, math.MaxInt32
		}
	}
	source.eachRun(func(_, i, lo, hi int) {
		own := place[i]
		for _, j := range source.columns[lo:hi] {
			if other := place[j]; max(own, other)&1 == 1 && own != other {
				later := i
				if other > own {
					later = j
				}
				lowerTo(&earliest[later], min(own, other)>>1)
			}
		}
	})
	keys := make([][]uint64, source.threads)
	task.Chunks(source.threads, len(wide), 64, func(worker, lo, hi int) {
		sorted := keys[worker]
		for _, s := range wide[lo:hi] {
			pivots := t.Perm[t.First[s]:t.First[s+1]]
			sorted = sorted[:0]
			for _, i := range pivots {
				sorted = append(sorted, uint64(earliest[i])<<32|uint64(i))
			}
			slices.Sort(sorted)
			for k, key := range sorted {
				pivots[k] = int32(key)
			}
		}
		keys[worker] = sorted
	})
}

func lowerTo(x *uint32, bound uint32) {
	for old := atomic.LoadUint32(x); bound < old && !atomic.CompareAndSwapUint32(x, old, bound); {
		old = atomic.LoadUint32(x)
	}
}
