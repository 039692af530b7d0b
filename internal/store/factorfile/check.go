package factorfile

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// These checks establish all that a solve assumes of its indices. Checksums cannot: whatever wrote a file set them.

func checkPermutation(perm []int32) error {
	seen := make([]bool, len(perm))
	for k, i := range perm {
		if i < 0 || int(i) >= len(perm) || seen[i] {
			return invalid("entry %d of the permutation, %d, is out of range or repeated", k+1, int64(i)+1)
		}
		seen[i] = true
	}
	return nil
}

func risesTo[E int | int32](starts []E, end int) bool {
	return starts[0] == 0 && int(starts[len(starts)-1]) == end && slices.IsSorted(starts)
}

func checkSupernodes(t *symbolic.Tree) error {
	if !risesTo(t.First, len(t.Perm)) || !risesTo(t.RelStart, len(t.Rel)) {
		return invalid("the bounds of its supernodes are out of range or out of order")
	}
	var waiting []int32 // in a postorder, the children of a supernode are the last that still wait for their parent
	for s := range int32(t.Len()) {
		for len(waiting) > 0 && waiting[len(waiting)-1] == s {
			waiting = waiting[:len(waiting)-1]
		}
		parent, front := t.Parent[s], 0
		if parent != -1 {
			if parent <= s || int(parent) >= t.Len() {
				return invalid("the parent of supernode %d is out of range", s+1)
			}
			k, m := t.Size(parent)
			waiting, front = append(waiting, parent), k+m
		}
		rel := t.InParent(s)
		if len(rel) > len(t.Perm)-int(t.First[s+1]) || len(rel) > 0 && (slices.Min(rel) < 0 || int(slices.Max(rel)) >= front) {
			return invalid("a column of supernode %d is out of range", s+1)
		}
	}
	if len(waiting) > 0 {
		return invalid("its supernodes are not in postorder")
	}
	return nil
}

// setUnits takes the size of each batch, or zero for a supernode of the top.
func setUnits(t *symbolic.Tree, sizes []int32) error {
	top, lo := make([]bool, t.Len()), int32(0)
	for _, size := range sizes {
		if size < 0 || max(size, 1) > int32(t.Len())-lo {
			return invalid("the size of a unit is out of range")
		}
		t.Units = append(t.Units, symbolic.Unit{Lo: lo, Hi: lo + max(size, 1), Top: size == 0})
		top[lo], lo = size == 0, lo+max(size, 1)
	}
	if int(lo) != t.Len() {
		return invalid("the size of a unit is out of range")
	}
	for _, u := range t.Units {
		if slices.ContainsFunc(t.Parent[u.Lo:u.Hi], func(parent int32) bool { return parent >= u.Hi && !top[parent] }) {
			return invalid("a batch is not made of whole subtrees")
		}
	}
	return nil
}

func isPositive[S scalar.Number](x S) bool { return scalar.Re(x) > 0 && scalar.IsFinite(x) }

func checkDiagonal[S scalar.Number](d *supernodal.Diagonal[S], t *symbolic.Tree) error {
	for s := range t.Len() {
		paired := false
		for k := t.First[s]; k < t.First[s+1]; k++ {
			coupled := d.Coupling != nil && d.Coupling[k] != 0
			if coupled && (paired || k+1 == t.First[s+1]) {
				return invalid("the partner of pivot %d is out of range", k+1)
			}
			if !isPositive(d.Scale[k]) || !scalar.IsFinite(d.Inverse[k]) || coupled && !scalar.IsFinite(d.Coupling[k]) || d.Inverse[k] == 0 && !coupled && !paired {
				return invalid("pivot %d is zero or not finite", k+1)
			}
			paired = coupled
		}
	}
	return nil
}

// checkPivots keeps a NaN from the determinant. One anywhere else in U shows in a solve.
func checkPivots[S scalar.Number](f *supernodal.Solver[S]) error {
	first := 1
	for run := range f.Reciprocals {
		if k := slices.IndexFunc(run, func(x S) bool { return !isPositive(x) }); k >= 0 {
			return invalid("pivot %d is not positive and finite", first+k)
		}
		first += len(run)
	}
	return nil
}
