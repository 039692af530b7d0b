package ordering_test

import (
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/ordering"
)

var dissection = ordering.WithMethod(ordering.ND)

func TestTreeCutSetsTheLevels(t *testing.T) {
	m := grid(32, 33, 1) // floor(log2 n) = 10
	for cut, levels := range map[int]int{6: 4, 9: 1, 10: 1, 1 << 30: 1} {
		o := order(t, m.pattern(t, upper), ordering.WithTreeCut(cut))
		if verify(t, m, o); o.Height() != levels+1 || o.Method() != ordering.ND {
			t.Errorf("cut %d gives %v and height %d, want %d levels over the leaves", cut, o.Method(), o.Height(), levels)
		}
	}
}

func TestAnyGraphCanBeDissectedToTheBottom(t *testing.T) {
	for name, m := range smallMeshes() {
		t.Run(name, func(t *testing.T) { verify(t, m, order(t, m.pattern(t, upper), ordering.WithTreeCut(0))) })
	}
}

func TestNoLeafIsUnderTheLeastSize(t *testing.T) {
	for name, m := range smallMeshes() {
		for _, rows := range []int{7, 150} {
			o := order(t, m.pattern(t, upper), dissection, ordering.WithMinBlockSize(rows))
			verifyBlocks(t, m, o)
			blocks := o.Blocks()
			for i, b := range blocks {
				if leaf := i == 0 || blocks[i-1].Parent != i; leaf && b.End-b.Start < min(rows, m.n) {
					t.Errorf("%s: leaf %+v is under %d rows", name, b, rows)
				}
			}
		}
	}
}

func TestBandedLeavesMoveRowsOnlyWithinLeaves(t *testing.T) {
	m := union(grid(30, 30, 1), triangulated(12))
	p := m.pattern(t, upper)
	plain, banded := order(t, p, dissection), order(t, p, ordering.WithBandedLeaves())
	verify(t, m, banded)
	if !slices.Equal(banded.Blocks(), plain.Blocks()) || banded.NNZ() <= plain.NNZ() {
		t.Fatalf("the tree differs, or %d entries are no more than minimum fill's %d", banded.NNZ(), plain.NNZ())
	}
	for _, b := range plain.Blocks() {
		rows := func(o *ordering.Ordering) []int { return slices.Sorted(slices.Values(o.Permutation()[b.Start:b.End])) }
		if !slices.Equal(rows(plain), rows(banded)) {
			t.Errorf("the block %+v holds other rows", b)
		}
	}
}

func TestPruningKeepsThePermutation(t *testing.T) {
	m := union(grid(30, 30, 1), triangulated(12))
	p := m.pattern(t, upper)
	whole := order(t, p, dissection)
	for levels := range whole.Height() + 2 {
		o := order(t, p, dissection, ordering.WithPruneCut(levels))
		verifyBlocks(t, m, o)
		if o.Height() != max(1, whole.Height()-levels) || !slices.Equal(o.Permutation(), whole.Permutation()) {
			t.Errorf("pruning %d of %d levels leaves %d, or moves rows", levels, whole.Height(), o.Height())
		}
	}
}

func TestClassesAreEliminatedInTurn(t *testing.T) {
	for name, m := range smallMeshes() {
		class := make([]int, m.n)
		for i := range class {
			class[i] = (i*i%5 - 2) << 28
		}
		o := order(t, m.pattern(t, lower), ordering.WithClasses(class))
		if verify(t, m, o); !slices.IsSortedFunc(o.Permutation(), func(i, j int) int { return class[i] - class[j] }) {
			t.Errorf("%s: the classes are mixed", name)
		}
	}
}

func TestMinimumDegreeKeepsTheBlocksOfADissection(t *testing.T) {
	m := triangulated(30).withHub()
	p := m.pattern(t, upper)
	first := order(t, p, dissection)
	o := order(t, p, ordering.WithinBlocks(first))
	if verify(t, m, o); !slices.Equal(o.Blocks(), first.Blocks()) || o.Flops() > 1.2*first.Flops() {
		t.Errorf("the blocks changed, or the flops rose from %g to %g", first.Flops(), o.Flops())
	}
	if _, err := ordering.Order(t.Context(), m.shuffled().pattern(t, upper), ordering.WithinBlocks(first)); err == nil {
		t.Error("blocks that do not dissect the matrix were accepted")
	}
}
