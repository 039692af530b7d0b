// Package supernodal stores a factor U by supernodes, and solves with it.
//
// A supernode's rows are cut into panels. A panel is its triangle, as a [panel.Stair], followed by its later columns in
// strips. In a batch the last strips have their exact width, since solves are bound by the factor's size. In the top
// of the tree they are padded with zeros to whole vectors, since those panels are updated in place.
package supernodal

import (
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A Panel is K consecutive rows of U, from pivot First on, with M later columns: the rest of its supernode's front.
type Panel struct {
	First, K, M int32
	Block       int32 // the panel starts at Offset in this block of the store
	Offset      int32
	Padded      bool
}

// A Layout places the panels of a tree in blocks of memory: one for each panel of the top, and one for each batch.
type Layout struct {
	*symbolic.Tree
	Lanes      int
	Panels     []Panel
	PanelStart []int32 // the panels of supernode s are Panels[PanelStart[s]:PanelStart[s+1]]
	BlockSizes []int
}

// maxBlock starts a new block within a batch, so that offsets fit in 32 bits.
const maxBlock = 1 << 30

// NewLayout lays out a tree, which may be an outline, for vectors of the given length.
func NewLayout(t *symbolic.Tree, lanes int) *Layout {
	l := &Layout{Tree: t, Lanes: lanes, PanelStart: make([]int32, t.Len()+1), Panels: make([]Panel, 0, t.Len()+t.Len()/16)}
	for _, u := range t.Units {
		for s := u.Lo; s < u.Hi; s++ {
			k, m := t.Size(s)
			count, width := 1, k
			if u.Top {
				count, width = symbolic.Panels(k)
			}
			first, end := t.First[s], t.First[s+1]
			for later := count - 1; later >= 0; later-- {
				next := end - int32(later*width)
				l.place(Panel{First: first, K: next - first, M: int32(m) + end - next, Padded: u.Top}, s == u.Lo)
				first = next
			}
			l.PanelStart[s+1] = int32(len(l.Panels))
		}
	}
	// Narrow rows are written as whole vectors, so a block ends with one to spare.
	for b, size := range l.BlockSizes {
		l.BlockSizes[b] = (size/kernel.MaxLanes + 2) * kernel.MaxLanes
	}
	return l
}

func (l *Layout) place(p Panel, startsBlock bool) {
	if startsBlock || l.BlockSizes[len(l.BlockSizes)-1] > maxBlock {
		l.BlockSizes = append(l.BlockSizes, 0)
	}
	p.Block = int32(len(l.BlockSizes) - 1)
	p.Offset = int32(l.BlockSizes[p.Block])
	l.BlockSizes[p.Block] += l.PanelSize(&p)
	l.Panels = append(l.Panels, p)
}

// PanelsOf returns the panels of a supernode.
func (l *Layout) PanelsOf(s int32) []Panel { return l.Panels[l.PanelStart[s]:l.PanelStart[s+1]] }

// width returns how many columns the panel stores for n.
func (l *Layout) width(p *Panel, n int32) int {
	if p.Padded {
		return (int(n) + l.Lanes - 1) &^ (l.Lanes - 1)
	}
	return int(n)
}

func (l *Layout) triangleSize(p *Panel) int {
	whole := int(p.K) &^ (l.Lanes - 1)
	return whole*(whole+l.Lanes)/2 + int(p.K)*(l.width(p, p.K)-whole)
}

// PanelSize returns the elements that a panel takes.
func (l *Layout) PanelSize(p *Panel) int { return l.triangleSize(p) + int(p.K)*l.width(p, p.M) }

// Elements returns the numbers that a store takes.
func (l *Layout) Elements() int {
	size := 2 * panel.Slack
	for _, block := range l.BlockSizes {
		size += block
	}
	return size
}

// Bytes returns the memory that the layout itself holds.
func (l *Layout) Bytes() int64 { return int64(24*cap(l.Panels) + 4*len(l.PanelStart)) }

// A Store is the numbers of a layout. [panel.Slack] elements can be read on both sides of each block.
type Store[T scalar.Number] struct {
	*Layout
	Kernels *kernel.Set[T]
	Blocks  [][]T
}

// NewStore allocates a store for a layout that has the kernels' vector length. Its numbers are not initialized.
func NewStore[T scalar.Number](l *Layout, kernels *kernel.Set[T]) *Store[T] {
	s := &Store[T]{l, kernels, make([][]T, len(l.BlockSizes))}
	rest := arena.Uninitialized[T](l.Elements())[panel.Slack:]
	for b, size := range l.BlockSizes {
		s.Blocks[b], rest = rest[:size], rest[size:]
	}
	return s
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

// Reciprocals returns 1 / U(k, k) for each pivot k.
func (s *Store[T]) Reciprocals() []T {
	diagonal := make([]T, len(s.Perm))
	for i := range s.Panels {
		p := &s.Panels[i]
		triangle, _ := s.Parts(p)
		for j := 0; j < triangle.K; j += s.Lanes {
			tile, width := triangle.Data[j*(j+s.Lanes)/2:], s.Lanes
			if j+s.Lanes > triangle.K {
				width = triangle.Tail
			}
			for c := range min(s.Lanes, triangle.K-j) {
				diagonal[int(p.First)+j+c] = tile[(j+c)*width+c]
			}
		}
	}
	return diagonal
}
