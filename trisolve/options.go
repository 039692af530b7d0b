package trisolve

import (
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// An Option changes how a [Compressed] shares out its work. None changes a bit of a solution.
type Option func(*config)

type config struct {
	threads, width int
	blocks         []ordering.Block
}

func configure(opts []Option) *config {
	c := new(config)
	for _, option := range opts {
		if option != nil {
			option(c)
		}
	}
	if c.threads = task.Threads(c.threads); c.width <= 0 {
		c.width = sparseblock.DefaultWidth
	}
	return c
}

// WithThreads sets the most threads that each solve uses. The default, and zero, is GOMAXPROCS.
// One thread solves row by row, without blocks or tasks.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithBlocks cuts the matrix along the block tree of the ordering that it is in, so that subtrees are solved side
// by side. Without it the matrix is one block, and threads share only the right-hand sides.
func WithBlocks(blocks []ordering.Block) Option { return func(c *config) { c.blocks = blocks } }

// WithBlockColumns solves so many right-hand sides in one pass over the matrix. The default, and zero, is 8.
func WithBlockColumns(n int) Option { return func(c *config) { c.width = n } }

// tree returns the blocks of a matrix of n rows.
func (c *config) tree(n int) ([]symbolic.Block, error) {
	if len(c.blocks) == 0 && n > 0 {
		return []symbolic.Block{{End: int32(n), Parent: -1}}, nil
	}
	tree, end := make([]symbolic.Block, len(c.blocks)), 0
	for b, block := range c.blocks {
		if block.Start != end || block.End <= end || block.Parent != -1 && (block.Parent <= b || block.Parent >= len(tree)) {
			return nil, &crs.ShapeError{Reason: fmt.Sprintf("block %d is empty, does not start where the last one ends, or has no later block as its parent", b+1)}
		}
		tree[b], end = symbolic.Block{End: int32(block.End), Parent: int32(block.Parent)}, block.End
	}
	if end != n {
		return nil, &crs.ShapeError{Reason: fmt.Sprintf("the blocks cover %d rows, and the matrix has %d", end, n)}
	}
	return tree, nil
}
