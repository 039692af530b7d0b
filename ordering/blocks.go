package ordering

import "github.com/tacho-solver/tacho/internal/symbolic"

func oneBlock(n int) []symbolic.Block {
	if n == 0 {
		return nil
	}
	return []symbolic.Block{{End: int32(n), Parent: -1}}
}

// blockDepths returns each block's depth, which is 1 at a root, and the greatest of them.
func blockDepths(blocks []symbolic.Block) (depth []int, height int) {
	depth = make([]int, len(blocks))
	for i := len(blocks) - 1; i >= 0; i-- {
		depth[i] = 1
		if p := blocks[i].Parent; p >= 0 {
			depth[i] += depth[p]
		}
		height = max(height, depth[i])
	}
	return depth, height
}

// mergeForward gives the rows of each dropped block to the next block that is kept. The parent of a kept block is kept.
func mergeForward(blocks []symbolic.Block, dropped []bool) []symbolic.Block {
	var kept []symbolic.Block
	index := make([]int32, len(blocks))
	for i, b := range blocks {
		if index[i] = int32(len(kept)); !dropped[i] {
			kept = append(kept, b)
		}
	}
	for i, b := range kept {
		if b.Parent >= 0 {
			kept[i].Parent = index[b.Parent]
		}
	}
	return kept
}

// prune merges the lowest levels into their ancestors, which follow them in postorder. The roots always stay.
func prune(blocks []symbolic.Block, levels int) []symbolic.Block {
	depth, height := blockDepths(blocks)
	dropped := make([]bool, len(blocks))
	for i, d := range depth {
		dropped[i] = d > max(1, height-levels)
	}
	return mergeForward(blocks, dropped)
}

// mergeSmallLeaves merges each leaf of under the given rows into the next block, which is its parent or a leaf
// below its parent: either has all of its ancestors. A last root that is too small joins the root before it.
func mergeSmallLeaves(blocks []symbolic.Block, rows int) []symbolic.Block {
	dropped, hasChild := make([]bool, len(blocks)), make([]bool, len(blocks))
	start, lastIsSmall := 0, false
	for i, b := range blocks {
		lastIsSmall = !hasChild[i] && int(b.End)-start < rows
		if dropped[i] = lastIsSmall && i+1 < len(blocks); !dropped[i] {
			start = int(b.End)
			if b.Parent >= 0 {
				hasChild[b.Parent] = true
			}
		}
	}
	blocks = mergeForward(blocks, dropped)
	if last := len(blocks) - 1; lastIsSmall && last > 0 {
		blocks[last-1].End = blocks[last].End
		return blocks[:last]
	}
	return blocks
}
