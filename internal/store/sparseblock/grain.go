package sparseblock

import "github.com/tacho-solver/tacho/internal/symbolic"

const (
	// entriesPerThread is a pass of some 50 µs, which repays waking a thread.
	entriesPerThread = 1 << 15
	// leastGrain makes a task some tens of times as long as its scheduling.
	leastGrain = 1 << 13
	// A thread gets at least partsPerThread subtrees, for balance. Up to fewThreads threads all share one layout.
	partsPerThread, fewThreads = 4, 4
)

// Threads returns how many of the threads a pass over so many entries can use.
func Threads(threads, entries int) int { return max(1, min(threads, entries/entriesPerThread)) }

// Grain returns the number of entries up to which a subtree is taken as one block. No result depends on it.
func Grain(entries, threads int) int {
	return max(leastGrain, entries/(partsPerThread*max(threads, fewThreads)))
}

// Cuts returns the bounds of a tree's blocks.
func Cuts(tree []symbolic.Block) []int32 {
	cuts := make([]int32, len(tree)+1)
	for b, block := range tree {
		cuts[b+1] = block.End
	}
	return cuts
}

// CoarseCuts is [Cuts] with each subtree of at most grain entries as one block. Very small ones join their neighbours.
func CoarseCuts(p *Pattern, tree []symbolic.Block, grain int) []int32 {
	subtree, start := make([]int, len(tree)), int32(0)
	for b, block := range tree {
		subtree[b] += p.Start[block.End] - p.Start[start]
		if start = block.End; block.Parent >= 0 {
			subtree[block.Parent] += subtree[b]
		}
	}
	cuts := []int32{0}
	for b, block := range tree {
		endsSubtree := block.Parent < 0 || subtree[block.Parent] > grain
		gathered := p.Start[block.End] - p.Start[cuts[len(cuts)-1]]
		if b+1 == len(tree) || subtree[b] > grain || subtree[b+1] > grain || endsSubtree && 4*gathered >= grain {
			cuts = append(cuts, block.End)
		}
	}
	return cuts
}
