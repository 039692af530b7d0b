package frontal

import "testing"

func TestAPoolsListOfGapsGrowsWithItsChunks(t *testing.T) {
	var p pool[float64]
	p.init(&Budget{limit: 1 << 30}, nil)
	for range 20_000 {
		if _, _, err := p.take(1); err != nil {
			t.Fatal(err)
		}
	}
	if cap(p.free) > 2*len(p.chunks) {
		t.Errorf("%d chunks have room for %d gaps", len(p.chunks), cap(p.free))
	}
}
