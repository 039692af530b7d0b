package supernodal

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Store is the numbers of a layout. [panel.SlackVectors] can be read on both sides of each block.
type Store[T scalar.Number] struct {
	*Layout
	Kernels *kernel.Set[T]
	Blocks  [][]T
	// Unconjugated says that U' is the plain transpose, also of complex numbers.
	Unconjugated bool

	spare []T // the slack before the first block
	lent  *atomic.Int64
	index atomic.Pointer[index]

	paging   *paging // nil for a store in memory
	diagonal []T     // if not nil, the reciprocals
}

// NewStore allocates a store for a layout that has the kernels' vector length. Its numbers are not initialized.
func NewStore[T scalar.Number](l *Layout, kernels *kernel.Set[T]) *Store[T] {
	whole := &struct {
		Store[T]
		lent  atomic.Int64
		first [1][]T
	}{}
	s := &whole.Store
	*s = Store[T]{Layout: l, Kernels: kernels, Blocks: slices.Grow(whole.first[:0], len(l.BlockSizes))[:len(l.BlockSizes)], lent: &whole.lent}
	before, after := panel.Slack, panel.SlackVectors*l.Lanes
	if l.solves.stores.Add(1) > 1 { // the workspaces of the first may serve the others
		before = after
	}
	s.spare = memory.Blocks(s.Blocks, l.BlockSizes, before, after)
	return s
}

// NewEmptyStore returns one whose blocks are nil.
func NewEmptyStore[T scalar.Number](l *Layout, kernels *kernel.Set[T]) *Store[T] {
	return &Store[T]{Layout: l, Kernels: kernels, Blocks: make([][]T, len(l.BlockSizes))}
}

// Copy returns a store of the same numbers, with a list of blocks of its own.
func (s *Store[T]) Copy() *Store[T] {
	return &Store[T]{Layout: s.Layout, Kernels: s.Kernels, Blocks: slices.Clone(s.Blocks), Unconjugated: s.Unconjugated, spare: s.spare, lent: s.lent, diagonal: s.diagonal}
}

// Workspace returns n zeros, and so much slack after them. While they fit they come from the store's own slack, whose
// values matter to no kernel: allocation is most of what a small system costs.
func (s *Store[T]) Workspace(n, slack int) []T {
	if size := (n + s.Lanes - 1) &^ (s.Lanes - 1); size <= len(s.spare) && len(s.Blocks) == 1 && cap(s.spare) >= len(s.spare)+slack {
		if end := int(s.lent.Add(int64(size))); end <= len(s.spare) {
			clear(s.spare[end-size : end])
			return s.spare[end-size:][:n+slack]
		}
	}
	return memory.Zeros[T](n + slack)
}

// Parts returns a panel's triangle, and its later columns. Those are whole strips of K rows, then, unless the panel
// is padded, one narrower strip. Both slices run on to the end of the block.
func (s *Store[T]) Parts(p *Panel) (panel.Stair[T], []T) {
	data := s.Blocks[p.Block][p.Offset:]
	tail := s.width(p, p.K) - int(p.K)&^(s.Lanes-1)
	return panel.Stair[T]{Data: data, K: int(p.K), Tail: tail}, data[s.triangleSize(p):]
}

// At returns the stored entry in row i and column j of a panel, where i <= j < K+M. On the diagonal, that is the
// reciprocal of U's. It is for code that is not in a hurry.
func (s *Store[T]) At(p *Panel, i, j int) *T {
	triangle, data := s.Parts(p)
	columns, start := s.width(p, p.K), panel.StairOffset(j/s.Lanes, s.Lanes)
	if j < triangle.K {
		data = triangle.Data
	} else {
		j -= triangle.K
		columns, start = s.width(p, p.M), j&^(s.Lanes-1)*triangle.K
	}
	return &data[start+i*min(s.Lanes, columns-j&^(s.Lanes-1))+j&(s.Lanes-1)]
}

// Reciprocals yields 1 / U(k, k) for the pivots k in turn, some hundreds at a time so that their cache misses overlap.
func (s *Store[T]) Reciprocals(yield func([]T) bool) {
	const runLength, panelsAhead = 512, 8
	if s.diagonal != nil {
		slices.Chunk(s.diagonal, runLength)(yield)
		return
	}
	run := make([]T, 0, min(len(s.Perm), runLength+symbolic.MaxPanel))
	fetch := new(kernel.Fetch[T])
	for i := range s.Panels {
		if i+panelsAhead < len(s.Panels) {
			p := &s.Panels[i+panelsAhead]
			fetch.Start, fetch.Bytes = unsafe.SliceData(s.Blocks[p.Block][p.Offset:]), min(s.triangleSize(p), 3*s.Lanes*s.Lanes)*scalar.Size[T]()
			s.Kernels.Fetch(fetch)
		}
		if run = s.appendReciprocals(run, &s.Panels[i]); len(run) >= runLength || i+1 == len(s.Panels) {
			if !yield(run) {
				return
			}
			run = run[:0]
		}
	}
}

func (s *Store[T]) appendReciprocals(run []T, p *Panel) []T {
	triangle, _ := s.Parts(p)
	for j := 0; j < triangle.K; j += s.Lanes {
		tile, width := triangle.Data[j*(j+s.Lanes)/2:], s.Lanes
		if j+s.Lanes > triangle.K {
			width = triangle.Tail
		}
		for c := range min(s.Lanes, triangle.K-j) {
			run = append(run, tile[(j+c)*width+c])
		}
	}
	return run
}

// NewEngine returns one whose products transpose as the store does.
func (s *Store[T]) NewEngine() *panel.Engine[T] {
	e := panel.NewEngine(s.Kernels)
	if s.Unconjugated {
		e.Conjugate = 0
	}
	return e
}

// Conjugates reports whether an entry differs from its mirror image.
func (s *Store[T]) Conjugates() bool { return scalar.IsComplex[T]() && !s.Unconjugated }
