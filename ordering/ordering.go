// Package ordering finds permutations that keep the Cholesky factor of a sparse symmetric matrix small:
// nested dissection, approximate minimum degree with or without constraints, and reverse Cuthill-McKee.
//
// A result depends on the pattern of A + A' and on the options, never on the number of threads or a clock.
package ordering

import (
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// An Ordering is a permutation P with its block tree, and the size of the factor L of P A P'.
// It is immutable, and safe to share between goroutines.
type Ordering symbolic.Ordered

// A Block is a range of permuted rows: a separator of a dissection, or a leaf.
// P A P' and L couple the rows of a block only with those of its ancestors and descendants.
type Block struct {
	Start, End int // the rows [Start, End)
	Parent     int // an index into [Ordering.Blocks], or -1 at a root
}

func (o *Ordering) content() *symbolic.Ordered { return (*symbolic.Ordered)(o) }

// Len returns the number of rows.
func (o *Ordering) Len() int { return len(o.content().Elimination().Perm) }

// Permutation returns a new slice whose entry k is the row of A that is eliminated k-th.
func (o *Ordering) Permutation() []int { return graph.Widen(o.content().Elimination().Perm) }

// Inverse returns a new slice whose entry i is the step at which row i of A is eliminated.
func (o *Ordering) Inverse() []int { return graph.Widen(graph.Inverse(o.content().Elimination().Perm)) }

// Method returns the method that gave the permutation, which is never [Auto].
func (o *Ordering) Method() Method { return Method(o.content().Method()) }

// NNZ returns the exact number of entries in L, with the diagonal.
func (o *Ordering) NNZ() int64 { return o.content().Elimination().NNZ }

// Flops returns the work of a factorization: the sum of the squared column counts of L.
func (o *Ordering) Flops() float64 { return o.content().Elimination().Flops }

// Blocks returns the block tree in postorder, in a new slice. The blocks cover the rows in ascending order, and
// none is empty. A method that does not dissect gives one block; a disconnected pattern may give several roots.
func (o *Ordering) Blocks() []Block {
	blocks, start := make([]Block, len(o.content().Blocks())), 0
	for i, b := range o.content().Blocks() {
		blocks[i], start = Block{Start: start, End: int(b.End), Parent: int(b.Parent)}, int(b.End)
	}
	return blocks
}

// Height returns the number of blocks on the longest path from a root of the block tree to a leaf.
func (o *Ordering) Height() int {
	_, height := blockDepths(o.content().Blocks())
	return height
}

// EliminationHeight returns the number of rows on the longest path in the elimination tree.
func (o *Ordering) EliminationHeight() int {
	parent := o.content().Elimination().Parent
	below, height := make([]int32, len(parent)), int32(0)
	for j, p := range parent {
		height = max(height, below[j]+1)
		if p >= 0 {
			below[p] = max(below[p], below[j]+1)
		}
	}
	return int(height)
}
