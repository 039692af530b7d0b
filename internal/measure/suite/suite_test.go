package suite

import (
	"slices"
	"testing"
)

func TestFullKeepsTheQuickSizesAndAddsLargerOnes(t *testing.T) {
	if few, all := new(Run).grids(), (&Run{Full: true}).grids(); len(all) <= len(few) || !slices.Equal(all[:len(few)], few) {
		t.Errorf("the quick grids are %q, and the full ones %q", few, all)
	}
}
