package symbolic

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// minSortedPivots is the least supernode whose inner order matters: a few vectors.
	minSortedPivots = 12
	// supernodesPerTask repay a task.
	supernodesPerTask = 512
)

// orderPivots sorts the pivots within each supernode by the first earlier pivot that they are joined to.
// That costs no fill. The columns that one subtree updates then lie side by side, so that an extend-add moves whole vectors.
func (t *Tree) orderPivots(earliest []int32, threads int) {
	task.Chunks(threads, t.Len(), supernodesPerTask, func(_, lo, hi int) {
		var sorted []uint64
		for s := int32(lo); s < int32(hi); s++ {
			pivots := t.Perm[t.First[s]:t.First[s+1]]
			if len(pivots) < minSortedPivots || len(t.Children(s)) == 0 {
				continue
			}
			sorted = sorted[:0]
			for _, i := range pivots {
				sorted = append(sorted, uint64(earliest[i])<<32|uint64(i))
			}
			slices.Sort(sorted)
			for k, key := range sorted {
				pivots[k] = int32(key)
			}
		}
	})
}
