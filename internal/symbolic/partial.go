package symbolic

import "slices"

// Keep returns the elimination that stops short of the last count columns, whose Schur complement is dense.
// They become the last supernode of its tree: a root, in the top, that no other column joins.
func (e *Elimination) Keep(count int) *Elimination {
	n := int32(len(e.Perm))
	partial := &Elimination{Perm: e.Perm, Parent: slices.Clone(e.Parent), Counts: slices.Clone(e.Counts), Kept: int32(count)}
	for j := n - partial.Kept; j < n; j++ {
		partial.Parent[j], partial.Counts[j] = j+1, n-j
	}
	if count > 0 {
		partial.Parent[n-1] = -1
	}
	partial.Post, partial.Earliest = make([]int32, n), e.Earliest
	Postorder(partial.Post, partial.Parent, make([]int32, n))
	for _, entries := range e.Counts[:n-partial.Kept] {
		partial.NNZ += int64(entries)
		partial.Flops += float64(entries) * float64(entries)
	}
	return partial
}

func (e *Elimination) isKept(j int32) bool { return j >= int32(len(e.Perm))-e.Kept }

// IsKept reports whether a pivot is never eliminated: its rows of U receive their updates, and nothing more.
func (t *Tree) IsKept(pivot int32) bool { return pivot >= int32(len(t.Perm))-t.Kept }
