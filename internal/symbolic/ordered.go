package symbolic

import "github.com/tacho-solver/tacho/crs"

// Ordered is the content of an ordering.Ordering, which converts to it: the factorizations reach the
// counts through it, and the public type shows nothing internal. It is immutable.
type Ordered struct {
	pattern     *crs.Pattern
	elimination *Elimination
	method      int
	blocks      []Block
}

// A Block is a node of the block tree. Blocks are listed in postorder, and each starts where the last one ends.
type Block struct {
	End    int32 // one past its last permuted row
	Parent int32 // -1 at a root
}

// NewOrdered keeps its arguments.
func NewOrdered(p *crs.Pattern, e *Elimination, method int, blocks []Block) *Ordered {
	return &Ordered{p, e, method, blocks}
}

// Pattern returns the pointer that the ordering was computed for.
func (o *Ordered) Pattern() *crs.Pattern { return o.pattern }

// Elimination returns the permutation with its tree and counts, which the caller must not modify.
func (o *Ordered) Elimination() *Elimination { return o.elimination }

// Method returns the value of the ordering.Method that made it.
func (o *Ordered) Method() int { return o.method }

// Blocks returns the block tree, which the caller must not modify.
func (o *Ordered) Blocks() []Block { return o.blocks }
