package ordering

import (
	"cmp"

	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An Option changes how [Order] works.
type Option func(*config)

type config struct {
	method         Method
	threads        int
	seed           uint64
	factorizations int
	treeCut        *int
	minBlockSize   int
	pruneCut       int
	bandedLeaves   bool

	permutation *[]int
	classes     *[]int
	within      *Ordering
	wish.List

	effort task.Effort // so far
}

// WithMethod chooses the method. The default is [Auto].
func WithMethod(m Method) Option { return func(c *config) { c.method = m } }

// WithPermutation takes the permutation as given: entry k is the row of A eliminated k-th, counting from 0.
// The method is ignored.
func WithPermutation(perm []int) Option { return func(c *config) { c.permutation = &perm } }

// WithThreads limits the threads, which changes the time alone. Zero or less means GOMAXPROCS, the default.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithSeed changes the random choices of a dissection. The default is 0.
func WithSeed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// WithFactorizations says how many factorizations will use the ordering: the more, the more time it is worth.
// The default is 1.
func WithFactorizations(n int) Option { return func(c *config) { c.factorizations = n } }

// WithTreeCut dissects a matrix of n rows to max(1, floor(log2 n) - cut) levels of separators, or as far as its
// graph can be cut. By default, the depth follows the work that dissection saves. It makes [Auto] dissect.
func WithTreeCut(cut int) Option { return func(c *config) { c.treeCut = &cut } }

// WithMinBlockSize makes no leaf block with fewer rows than given, unless the matrix has fewer.
func WithMinBlockSize(rows int) Option { return func(c *config) { c.minBlockSize = rows } }

// WithPruneCut merges the lowest levels of the block tree into their ancestors. The permutation stays the same.
func WithPruneCut(levels int) Option { return func(c *config) { c.pruneCut = levels } }

// WithBandedLeaves orders the leaves of a dissection by reversed breadth-first search, not by minimum fill. That suits
// an incomplete factor, and makes a complete one larger. The block tree stays the same. It makes [Auto] dissect.
func WithBandedLeaves() Option { return func(c *config) { c.bandedLeaves = true } }

// WithClasses constrains minimum degree: row i has class[i], any integer, and lower classes are eliminated first.
// The method must be [Auto] or [AMD].
func WithClasses(class []int) Option { return func(c *config) { c.classes = &class } }

// WithinBlocks constrains minimum degree to the blocks of an earlier ordering: each row stays in its block, and
// the result has the same block tree. The method must be [Auto] or [AMD].
func WithinBlocks(of *Ordering) Option { return func(c *config) { c.within = of } }

func newConfig(n int, opts []Option) (*config, error) {
	c := &config{factorizations: 1}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	if c.permutation != nil {
		c.method = Given
	}
	if err := c.checkRanges(); err != nil {
		return nil, err
	}
	return c, cmp.Or(c.checkConstraints(n), c.checkPairs(n), c.checkLast(n))
}

func (c *config) checkRanges() error {
	switch {
	case c.method < Auto || c.method > Given:
		return optionErrorf("unknown ordering %v", c.method)
	case c.method == Given && c.permutation == nil:
		return optionErrorf("the method Given needs WithPermutation")
	case c.factorizations < 1:
		return optionErrorf("the number of factorizations is %d, and must be at least 1", c.factorizations)
	case c.treeCut != nil && *c.treeCut < 0:
		return optionErrorf("the tree cut is %d, and must not be negative", *c.treeCut)
	case c.minBlockSize < 0:
		return optionErrorf("the least block size is %d, and must not be negative", c.minBlockSize)
	case c.pruneCut < 0:
		return optionErrorf("the prune cut is %d, and must not be negative", c.pruneCut)
	}
	return nil
}

func (c *config) constrained() bool { return c.classes != nil || c.within != nil }

func (c *config) checkConstraints(n int) error {
	switch {
	case c.classes != nil && c.within != nil:
		return optionErrorf("WithClasses and WithinBlocks exclude each other")
	case c.constrained() && c.method != Auto && c.method != AMD:
		return optionErrorf("only minimum degree takes constraints, and the method is %v", c.method)
	case c.classes != nil && len(*c.classes) != n:
		return optionErrorf("there are %d classes, but the matrix has %d rows", len(*c.classes), n)
	case c.within != nil && c.within.Len() != n:
		return optionErrorf("the blocks cover %d rows, but the matrix has %d", c.within.Len(), n)
	}
	return nil
}
