package supernodal

import (
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// Successor returns a store for another layout of the same vector length. It keeps the blocks that it is given, which may
// be those of s, and allocates those that are nil: one by one, so that each is freed with its last store.
func (s *Store[T]) Successor(l *Layout, blocks [][]T) *Store[T] {
	slack := panel.SlackVectors * l.Lanes
	for b, size := range l.BlockSizes {
		if blocks[b] == nil {
			blocks[b] = memory.Uninitialized[T](slack + size + slack)[slack:][:size]
		}
	}
	return &Store[T]{Layout: l, Kernels: s.Kernels, Blocks: blocks, Unconjugated: s.Unconjugated, lent: new(atomic.Int64)}
}
