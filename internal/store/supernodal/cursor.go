package supernodal

import (
	"sort"

	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Cursor walks a store's blocks upward, and has one at a time in memory.
type Cursor[T scalar.Number] struct {
	store  *Store[T]
	fills  bool
	extent int32
}

// Walk returns a cursor that reads the store, or fills it. It is nil, and does nothing, for a store in memory.
func (s *Store[T]) Walk(fills bool) *Cursor[T] {
	if s.paging == nil {
		return nil
	}
	if s.paging.Lock(); fills {
		s.KeepsDiagonal()
	}
	return &Cursor[T]{s, fills, task.None}
}

// Reach brings a block to memory. [Cursor.Err] tells if it has.
func (c *Cursor[T]) Reach(block int32) {
	if c == nil {
		return
	}
	if p := c.store.paging; int(block) < len(p.extentOf) && p.extentOf[block] != c.extent {
		c.leave()
		if c.extent = p.extentOf[block]; c.fills {
			e := p.extents[c.extent]
			p.Claim(e.at, p.PagesOf(e.lo, e.hi))
		} else {
			_ = p.fetch(c.extent) // the space keeps its first error
		}
	}
}

func (c *Cursor[T]) leave() {
	if !c.fills || c.extent == task.None {
		return
	}
	p := c.store.paging
	for e, b := p.extents[c.extent], p.extents[c.extent].lo; b < e.hi; b++ {
		c.store.NoteDiagonal(b)
		_ = p.Write(b, e.at+p.PagesOf(e.lo, b), p.PagesOf(b, b+1)*scratch.Page) // as above
	}
}

// Err returns the first failure of the file.
func (c *Cursor[T]) Err() error {
	if c == nil {
		return nil
	}
	return c.store.paging.Err()
}

// Close ends the walk, and returns [Cursor.Err].
func (c *Cursor[T]) Close() error {
	if c != nil {
		c.leave()
		c.store.paging.Unlock()
	}
	return c.Err()
}

// KeepsDiagonal has [Store.Reciprocals] come from a copy, which [Store.NoteDiagonal] fills. Later copies of the store share it.
func (s *Store[T]) KeepsDiagonal() { s.diagonal = memory.Raw[T](len(s.Perm)) }

// NoteDiagonal copies that of a block, if the store keeps one.
func (s *Store[T]) NoteDiagonal(block int32) {
	if s.diagonal == nil {
		return
	}
	for i := sort.Search(len(s.Panels), func(i int) bool { return s.Panels[i].Block >= block }); i < len(s.Panels) && s.Panels[i].Block == block; i++ {
		p := &s.Panels[i]
		s.appendReciprocals(s.diagonal[p.First:p.First], p)
	}
}
