package rowsort

import (
	"slices"
	"testing"
)

func TestSortKeepsTheOrderOfDuplicatesInShortAndLongRows(t *testing.T) {
	for _, n := range []int{12, 4 * insertionLimit} {
		columns, arrival := make([]int, n), make([]float64, n)
		for k := range n {
			columns[k], arrival[k] = 2-k%3, float64(k)
		}
		rowStart := []int{0, n}
		Sort(2, rowStart, columns, arrival)
		if !slices.IsSorted(columns) || !slices.IsSorted(arrival[:n/3]) || arrival[0] != 2 {
			t.Errorf("got %v from %v", columns, arrival)
		}
		columns, sums := SumDuplicates(rowStart, columns, arrival)
		if !slices.Equal(columns, []int{0, 1, 2}) || rowStart[1] != 3 || sums[0]+sums[1]+sums[2] != float64(n*(n-1)/2) {
			t.Errorf("got %v with sums %v", columns, sums)
		}
	}
}

func TestMirrorReflectsAllButTheDiagonal(t *testing.T) {
	span := func(i int) (lo, hi int) { return 2 * i, 2 + i }
	for image, want := range map[Image]complex64{Same: 1 + 2i, Conjugated: 1 - 2i, Negated: -1 - 2i} {
		rowStart, columns, values := Mirror(2, span, []int{0, 1, 1}, []complex64{5, 1 + 2i, 6}, image)
		if !slices.Equal(rowStart, []int{0, 2, 4}) || !slices.Equal(columns, []int{0, 1, 0, 1}) || !slices.Equal(values, []complex64{5, 1 + 2i, want, 6}) {
			t.Errorf("image %d: got %v %v %v", image, rowStart, columns, values)
		}
	}
}
