package memory

import (
	"context"
	"runtime"
	"slices"
	"testing"
)

func TestLargeSlicesAreZeroEvenInReusedMemory(t *testing.T) {
	for _, n := range []int{0, 5, leastBytes / 12, pageBytes/12 + 1, pageBytes} {
		for i, used := 0, Raw[[3]int32](n); i < n; i++ {
			used[i][0] = 1
		}
		runtime.GC()
		if s := Make[[3]int32](n); len(s) != n || slices.ContainsFunc(s, func(x [3]int32) bool { return x != [3]int32{} }) {
			t.Errorf("%d entries: got %d, or not all zero", n, len(s))
		}
	}
}

func TestBlocksAreDisjointAndOutliveACollection(t *testing.T) {
	sizes := slices.Repeat([]int{16, 4096, pageBytes / 8}, 9)
	blocks := make([][]float64, len(sizes))
	Blocks(blocks, sizes, 8, 8)
	for _, touch := range Touches(t.Context(), blocks) {
		touch()
	}
	for b, block := range blocks {
		for i := range block {
			block[i] = float64(b)
		}
	}
	runtime.GC()
	Zeros[float64](pageBytes)
	for b, block := range blocks {
		if len(block) != sizes[b] || slices.Min(block) != float64(b) || slices.Max(block) != float64(b) {
			t.Errorf("block %d has lost its numbers", b)
		}
	}
}

func TestTouchesStopWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	blocks := [][]float64{slices.Repeat([]float64{1}, touchBytes/8), slices.Repeat([]float64{1}, touchBytes/8)}
	touches := Touches(ctx, blocks)
	if len(touches) == 0 {
		t.Skip("the system has no huge pages")
	}
	touches[0]()
	cancel()
	if touches[1](); blocks[0][0] != 0 || blocks[1][0] != 1 {
		t.Errorf("the blocks start with %v and %v, want 0 and 1", blocks[0][0], blocks[1][0])
	}
}
