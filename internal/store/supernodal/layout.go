// Package supernodal stores a factor U by supernodes, and solves with it.
//
// A supernode's rows are cut into panels. A panel is its triangle, as a [panel.Stair], followed by its later columns in
// strips. In a batch the last strips have their exact width, since solves are bound by the factor's size. In the top
// of the tree they are padded with zeros to whole vectors, since those panels are updated in place.
//
// A panel has at most 192 rows. The factor is allocated uncleared, in pieces that fit the gaps that the ordering left, and its
// huge pages are touched while the tasks are planned; to touch them during the ordering saves under 1% on two cores. Large
// arrays share the huge pages at their ends with their neighbours: rounding each up would take a third more memory.
//
// Solves are multifrontal, so subtrees need no atomics. One right-hand side is bound by reading the factor twice, in the order
// of memory. A large panel is read by four streams at once, which draw more from memory than one; to prefetch in four and read
// in one gains nothing. A small front is one call of a kernel, which also adds to its parent's front or reads from it. Several
// right-hand sides go through the register tile, up to 48 at a time. Indices of 16 bits would spare a solve at most 2% of its
// bytes.
package supernodal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"iter"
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

	solves *plannedSolves
}

// maxBlock starts a new block within a batch, so that offsets fit in 32 bits.
const maxBlock = 1 << 30

// NewLayout lays out a tree, which may be an outline, for vectors of the given length.
func NewLayout(t *symbolic.Tree, lanes int) *Layout { return newLayout(t, lanes, maxBlock) }

// NewPagedLayout is for a store in a file. It cuts a long batch, as of a band, into blocks of which a pool holds several.
func NewPagedLayout(t *symbolic.Tree, lanes int) *Layout {
	return newLayout(t, lanes, min(maxBlock, max(LeastPagedBlock, t.Entries()/PagedShare)))
}

// A block of such a batch ends once it has so many elements, and one part in PagedShare of the factor.
const LeastPagedBlock, PagedShare = 1 << 16, 128

func newLayout(t *symbolic.Tree, lanes, blockSize int) *Layout {
	l := &Layout{solves: new(plannedSolves), Tree: t, Lanes: lanes, PanelStart: make([]int32, t.Len()+1), Panels: make([]Panel, 0, t.Len()+t.Len()/16)}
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
				l.place(Panel{First: first, K: next - first, M: int32(m) + end - next, Padded: u.Top}, s == u.Lo || l.BlockSizes[len(l.BlockSizes)-1] > blockSize)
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
	if startsBlock {
		l.BlockSizes = append(l.BlockSizes, 0)
	}
	p.Block = int32(len(l.BlockSizes) - 1)
	p.Offset = int32(l.BlockSizes[p.Block])
	l.BlockSizes[p.Block] += l.PanelSize(&p)
	l.Panels = append(l.Panels, p)
}

// PanelsOf returns the panels of a supernode.
func (l *Layout) PanelsOf(s int32) []Panel { return l.Panels[l.PanelStart[s]:l.PanelStart[s+1]] }

// Stretches cuts a batch where its panels pass to another of the first so many blocks. It yields the block, or -1.
func (l *Layout) Stretches(batch symbolic.Unit, blocks int) iter.Seq2[int32, symbolic.Unit] {
	return func(yield func(int32, symbolic.Unit) bool) {
		block, lo := int32(-1), batch.Lo
		for s := batch.Lo; s < batch.Hi; s++ {
			if b := l.Panels[l.PanelStart[s]].Block; int(b) < blocks && b != block {
				if block >= 0 {
					if !yield(block, symbolic.Unit{Lo: lo, Hi: s}) {
						return
					}
					lo = s
				}
				block = b
			}
		}
		yield(block, symbolic.Unit{Lo: lo, Hi: batch.Hi})
	}
}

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

// LaterOffset returns where a panel has its later columns from a whole strip on.
func (l *Layout) LaterOffset(p *Panel, skipped int) int { return l.triangleSize(p) + int(p.K)*skipped }

// Elements returns the numbers that a store takes.
func (l *Layout) Elements() int {
	size := panel.Slack + panel.SlackVectors*l.Lanes
	for _, block := range l.BlockSizes {
		size += block
	}
	return size
}

// Bytes returns the memory that the layout itself holds.
func (l *Layout) Bytes() int64 { return int64(24*cap(l.Panels) + 4*len(l.PanelStart)) }

// On returns the same layout for a tree that differs only in Perm and Rel.
func (l *Layout) On(t *symbolic.Tree) *Layout {
	other := *l
	other.Tree = t
	return &other
}
